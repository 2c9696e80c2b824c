"""The versions of a variable: its definitions, and merges of them where paths join, as in SSA form.

N optional steps have N² pairs of a definition and a read, but only N merges. So ask `reads_of` and
`definitions_of` about many at once, and not each definition or read about itself.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from tfmigrate.codemods.syntax.tree import position


@dataclass(eq=False)
class Definition:
    variable: str  # A local name, or `self.name` in a method.
    node: ast.AST | None  # None for what the variable held, if anything, on entry.
    statement: ast.stmt | None  # None on entry.
    mutates: bool = False  # Changes the object rather than rebinding the variable.
    may_be_unset: bool = False
    may_be_container: bool = False  # A list or dict that was written out.
    # `Flow` adds the merges that it is a source of, and the reads of this very version.
    merges: list["Merge"] = field(default_factory=list)
    readers: list["Read"] = field(default_factory=list)

    @cached_property
    def reads(self) -> list["Read"]:
        return reads_of([self])


class Merge(ast.AST):
    """Any of several versions. It is a node so that a `Place` can hold it."""

    def __init__(self, sources: Iterable["Version"]) -> None:
        self.sources: list[Version] = []
        self.merges: list[Merge] = []
        self.readers: list[Read] = []
        self.may_be_unset = self.may_be_container = False
        for source in sources:
            self.add(source)

    def add(self, source: "Version") -> None:
        self.sources.append(source)
        self.may_be_unset |= source.may_be_unset
        self.may_be_container |= source.may_be_container


Version = Definition | Merge


@dataclass(eq=False)
class Read:
    variable: str
    node: ast.expr
    statement: ast.stmt  # For a closure's read: its `def`, and each statement that names it.
    number: int  # Among the reads of its scope.
    versions: dict[Version, None] = field(default_factory=dict)

    @cached_property
    def definitions(self) -> list[Definition]:
        return merged_in(self.versions)


def merged_in(versions: Iterable[Version]) -> list[Definition]:
    """The definitions that these versions stand for, in source order."""
    pending = list(dict.fromkeys(versions))
    seen, found = set(pending), []
    for version in pending:
        if isinstance(version, Merge):
            pending += [source for source in dict.fromkeys(version.sources) if source not in seen]
            seen.update(version.sources)
        elif version.node or "." in version.variable:  # Only an attribute has a value on entry.
            found.append(version)
    return sorted(found, key=lambda definition: position(definition.node))


def definitions_of(reads: Iterable[Read]) -> list[Definition]:
    """The definitions that reach any of these reads."""
    return merged_in(version for read in reads for version in read.versions)


def reads_of(definitions: Iterable[Definition], seen: set[Version] | None = None) -> list[Read]:
    """The reads that any of these reach. Calls that share `seen` do not go the same way twice."""
    seen = set() if seen is None else seen
    pending: list[Version] = list(definitions)
    found: set[Read] = set()
    for version in pending:
        if version not in seen:
            seen.add(version)
            pending += version.merges
            found.update(version.readers)
    return sorted(found, key=attrgetter("number"))
