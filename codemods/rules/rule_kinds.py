"""Rules that the engine treats specially."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding
from tfmigrate.codemods.rules.rule import ModuleRule, Rule
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source


@dataclass(frozen=True, kw_only=True)
class SparseRule(ModuleRule):
    """Runs only on the files that its survey lists; no other file is parsed for it."""


@dataclass(frozen=True, kw_only=True)
class ReadingRule(SparseRule):
    """Also takes part while the files are read, before any phase."""

    # Makes Python 3 of a source that does not parse, or raises SyntaxError.
    repair: Callable[[Source], Source] | None = None
    # Plain facts about a file, given the first line that needed repair, if any.
    scan: Callable[[Module, int | None], Any]
    # Stands in for `survey`, and also gets each file's scan.
    plan: Callable[[Project, Mapping[str, Any]], dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class TreeRule(Rule):
    """Reads the whole tree, unconnected programs included, and only reports."""

    find: Callable[[Project], list[Finding]]


@dataclass(frozen=True, kw_only=True)
class FileRule(Rule):
    """Lets a kind of file other than `.py` take part."""

    matches: Callable[[str], bool]  # Given a path.
    example_path: str  # The name of the file in `before` and `after`.
    example_rules: tuple[str, ...] = ()  # Other rules that the example needs.
