"""How a rule is declared. The listing, the reference page and the engine all read this."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from tfmigrate.codemods.analysis.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.editor import Editor


class Phase(IntEnum):
    """Each phase sees the text that the one before it wrote."""

    PYTHON2 = 2
    ARRAYS = 4
    OLD_NAMES = 5
    PROVIDERS = 9
    PIPELINES = 10
    SHIM = 11
    ITERATORS = 20
    RUNNERS = 30
    EAGER = 40
    CHECKS = 45
    NAMES = 50


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    phase: Phase
    summary: str
    explanation: str
    before: str  # A whole small program; a test checks that this rule alone turns it into `after`.
    after: str
    ends_phase: bool = False  # Lines that it adds go below those of the phase's other rules.


@dataclass(frozen=True, kw_only=True)
class ProjectRule(Rule):
    """Sees and edits all the files that imports connect, perhaps in a worker.

    These rules run back to back, so no other kind may share their phases.
    """

    run: Callable[[Project], None]
    triggers: Collection[str] = ()  # If given, it runs only where a file uses one of these names.

    def applies_to(self, outlines: Iterable[Outline]) -> bool:
        uses = (outline.uses for outline in outlines)
        return not self.triggers or not all(used.isdisjoint(self.triggers) for used in uses)


@dataclass(frozen=True, kw_only=True)
class ModuleRule(Rule):
    """Edits one file, perhaps in a worker. Rules of a phase share one parse and one editor."""

    run: Callable[[Editor, Any], None]
    # Plain facts about the tree, by path; `run` gets its file's entry, or None.
    survey: Callable[[Project], dict[str, Any]] | None = None
