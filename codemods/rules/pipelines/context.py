"""What the analysis knows about one state of the draft."""

import ast
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.queue_api import BATCHES, SOURCES
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.tree import position

from .links import PREFIX, Link, Marker, Site, link_number, marker_of, site_of

HEAD_MARKERS = (Marker.NEXT, Marker.QUEUE, Marker.PROVIDE)


def _may_call(place: Place, functions: Container[str]) -> bool:
    """Also through a variable that holds one of the functions on some path only."""
    module, callee = place.module, getattr(place.node, "func", None)
    if place.called_api or not isinstance(callee, ast.Name):
        return place.called_api in functions
    meanings = map(module.imported_by, module.scopes.bindings(callee.id, callee))
    return any(api_name(meaning) in functions for meaning in meanings if meaning)


def is_head(place: Place) -> bool:
    """A call at which examples, or a queue of them, enter a function."""
    return _may_call(place, SOURCES) or marker_of(place) in HEAD_MARKERS


def is_sink(place: Place) -> bool:
    """A call at which single examples end."""
    return _may_call(place, BATCHES) or marker_of(place) is Marker.EXAMPLES


def legacy_calls(module: Module) -> list[Place]:
    """The module's heads, sinks and other markers, in source order."""
    if "legacy calls" not in module.analyses:
        callees = [reference.node for reference in module.references]
        callees += [
            name
            for name in module.tree.nodes(ast.Name)
            if name.id.startswith(PREFIX)
            or (name.id in module.import_names and not module.resolve(name))
        ]
        calls = filter(None, map(module.tree.call_of, callees))
        places = (Place(module, call) for call in sorted(calls, key=position))
        module.analyses["legacy calls"] = [
            place for place in places if is_head(place) or is_sink(place) or marker_of(place)
        ]
    found: list[Place] = module.analyses["legacy calls"]
    return found


@dataclass
class Memory:
    """What one round of edits to a draft leaves for the next."""

    links: list[Link] = field(default_factory=list)
    record_takers: set[tuple[str, str]] = field(default_factory=set)  # Helpers, by file and name.


class Context(Facts):
    def __init__(self, project: Project, memory: Memory | None = None) -> None:
        super().__init__(project, is_source=lambda call: marker_of(call) in HEAD_MARKERS)
        self.project = project
        memory = memory or Memory()
        self.links, self.record_takers = memory.links, memory.record_takers
        self._marked_kinds = self.values.gathering(self._marked_kind)
        self.batching: dict[tuple[ast.AST, ...], bool] = {}
        self._by_body: dict[str, dict[ast.AST, list[Place]]] = {}
        self._matches: dict[tuple[str, re.Pattern[str]], bool] = {}

    def calls(self) -> Iterator[Place]:
        """`legacy_calls` of every file."""
        names = SOURCES.keys() | BATCHES.keys()
        for path, source in self.project.sources.items():
            if PREFIX in source.text or not names.isdisjoint(self.project.outlines[path].uses):
                yield from legacy_calls(self.project.module(path))

    def calls_beside(self, place: Place) -> list[Place]:
        """`legacy_calls` of the same function."""
        if place.module.path not in self._by_body:
            by_body = self._by_body[place.module.path] = {}
            for call in legacy_calls(place.module):
                by_body.setdefault(call.body, []).append(call)
        return self._by_body[place.module.path].get(place.body, [])

    def link(self, marker: Place) -> Link:
        return self.links[link_number(marker)]

    def owners(self, head: Place) -> set[Site]:
        return self.link(head).owners if marker_of(head) else {site_of(head)}

    def kinds(self, place: Place) -> set[Kind]:
        marked = self._marked_kinds(place)
        return set(marked) if marked and Kind.UNKNOWN not in marked else self.types.of(place).kinds

    def _marked_kind(self, origin: Place) -> list[Kind]:
        if marker_of(origin) is not Marker.NEXT:
            return [Kind.UNKNOWN]
        return [Kind.TUPLE if self.link(origin).layout.is_tuple else Kind.TENSOR]

    def uses(self, place: Place) -> set[str]:
        """Library names used anywhere in a program with this place."""
        return self.values.symbols.uses(place.module.path)

    def seeds_python(self, place: Place) -> bool:
        """Whether a program with this place seeds Python's or NumPy's random numbers."""
        return any(use.endswith("random.seed") for use in self.uses(place))

    def mentions_text(self, place: Place, pattern: re.Pattern[str]) -> bool:
        """Whether the text of a file in a program with this place has a match."""
        related = self.values.symbols.related(place.module.path)
        return any(self.text_matches(path, pattern) for path in related)

    def text_matches(self, path: str, pattern: re.Pattern[str]) -> bool:
        if (path, pattern) not in self._matches:
            self._matches[path, pattern] = bool(pattern.search(self.project.sources[path].text))
        return self._matches[path, pattern]
