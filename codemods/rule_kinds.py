"""Rules that the engine treats specially."""

from collections.abc import Callable
from dataclasses import dataclass

from codemods.rule import ModuleRule, Rule
from codemods.syntax.source import Source


@dataclass(frozen=True, kw_only=True)
class SparseRule(ModuleRule):
    """Runs only on the files that its survey lists; no other file is parsed for it."""

    # Makes Python 3 of a source that does not parse, or returns None. It runs before any phase,
    # and leaves a finding of this rule at the line that did not parse.
    repair: Callable[[Source], Source | None] | None = None


@dataclass(frozen=True, kw_only=True)
class FileRule(Rule):
    """Lets a kind of file other than `.py` take part."""

    matches: Callable[[str], bool]  # Given a path.
    example_path: str  # The name of the file in `before` and `after`.
    example_rules: tuple[str, ...] = ()  # Other rules that the example needs.
