"""How a rule is declared. The engine, `tfmigrate rules` and the rule reference all read this.

A rule's phase says when it runs. Its class says what it sees, and has no bearing on the order.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.programs.evidence import Weight
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Finding
from tfmigrate.codemods.formats.environment.needs import TreeNeeds
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source


class Phase(IntEnum):
    """The order of the rules. Each phase sees the text that the one before it wrote."""

    READING = auto()
    PYTHON2 = auto()
    OLD_NAMES = auto()
    PROVIDERS = auto()
    PIPELINES = auto()
    SHIM = auto()
    RUNNERS = auto()
    EAGER = auto()
    CHECKS = auto()
    NAMES = auto()
    NATIVE = auto()
    REQUIREMENTS = auto()


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    phase: Phase
    summary: str
    explanation: str
    before: str  # A whole small program; a test checks that this rule turns it into `after`.
    after: str
    example_path: str = "main.py"
    example_rules: tuple[str, ...] = ()  # Other rules that the example needs.
    ends_phase: bool = False  # Lines that it adds go below those of the phase's other rules.
    is_optional: bool = False  # It runs only where it is asked for by name.


@dataclass(frozen=True, kw_only=True)
class FileRule(Rule):
    """Edits one file at a time, perhaps in a worker. The rules of a phase share one editor."""

    # Gets the file's entry in the survey.
    run: Callable[[Editor, Any], None]
    # Gives plain facts about one file, as it was read. That costs no parse of its own.
    scan: Callable[[Module], Any] | None = None
    # Picks the files to run on, each with what it needs to know of the others. It can ask for
    # `project.scanned(scan)`. Without it, the rule runs where its scan gave something true.
    survey: Callable[[Project], Mapping[str, Any]] | None = None
    # The slow end of a survey, which follows values through the tree and changes few entries. It
    # gets the entries so far, and gives those to replace or add. Workers do not wait for it.
    amend: Callable[[Project, Mapping[str, Any]], Mapping[str, Any]] | None = None
    # Makes Python 3 of a source that does not parse, or raises SyntaxError.
    repair: Callable[[Source], Source] | None = None
    # It restores what a library did in TF1's day, which code of a later day does not expect.
    is_for_old_code: bool = False

    def files(self, project: Project) -> Mapping[str, Any]:
        """The second argument of `run` for each file to run on, before `amend`."""
        return self._of_its_day(project, self._chosen(project))

    def amended(self, project: Project, files: Mapping[str, Any]) -> Mapping[str, Any]:
        if self.amend is None:
            return files
        return {**files, **self._of_its_day(project, self.amend(project, files))}

    def _of_its_day(self, project: Project, files: Mapping[str, Any]) -> Mapping[str, Any]:
        if not (files and self.is_for_old_code):
            return files
        rulings = Dialects(project).rulings
        return {
            path: entry
            for path, entry in files.items()
            if rulings[path].dialect is not Dialect.TF2 or rulings[path].weight == Weight.HINT
        }

    def _chosen(self, project: Project) -> Mapping[str, Any]:
        if self.survey:
            return self.survey(project)
        if self.scan:
            return {path: found for path, found in project.scanned(self.scan).items() if found}
        return dict.fromkeys(project.sources)


@dataclass(frozen=True, kw_only=True)
class ProjectRule(Rule):
    """Edits a part, the files that imports connect, as one. Parts may run in workers."""

    run: Callable[[Project], None]
    triggers: Collection[str] = ()  # If given, it runs only where a file uses one of these names.

    def applies_to(self, outlines: Iterable[Outline]) -> bool:
        uses = (outline.uses for outline in outlines)
        return not self.triggers or not all(used.isdisjoint(self.triggers) for used in uses)


@dataclass(frozen=True, kw_only=True)
class Check(Rule):
    """Reads the whole tree, unconnected files included, and only reports."""

    find: Callable[[Project], Iterable[Finding]]


@dataclass(frozen=True, kw_only=True)
class FormatRule(Rule):
    """Lets files other than `.py` take part."""

    matches: Callable[[str], bool]  # Given a path.
    # For files that declare requirements: the new text and the findings of those with these paths.
    update: Callable[[TreeNeeds, set[str]], Iterable[tuple[Source, list[Finding]]]] | None = None


@dataclass(frozen=True, kw_only=True)
class RuleGroup(Rule):
    """One name for selecting or ignoring several rules."""

    includes: Callable[[Rule], bool]
