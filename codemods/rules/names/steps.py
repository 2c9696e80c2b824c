"""What the five renaming rules share while they plan one file: its setting, and their steps."""

import ast
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from tfmigrate.codemods.analysis.apis.catalog import TF, without_v1
from tfmigrate.codemods.analysis.programs.dialects import RENAMING_RULE, Upgrade
from tfmigrate.codemods.analysis.programs.evidence import Ruling
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.syntax.editor import Editor

TF_NAMES, SLIM, CONTRIB, PRIVATE = RENAMING_RULE, "slim", "contrib", "private-imports"
NO_SUCCESSOR = "no-successor"


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the tree means for one file's names."""

    ruling: Ruling  # How to read a name that both versions have.
    answer: Dialect  # From `--from`, or unknown.
    upgrade: Upgrade
    in_graph_mode: bool
    has_saver: bool  # Its program saves or restores variables by name.
    has_estimator: bool
    names_casts: bool  # Some file of the tree may look up a cast by its op's name.
    exported: frozenset[str]  # Its aliases that other files use; "*" if one imports them all.
    first_uses: frozenset[str]  # `Outline.uses` before any run.
    read_uses: frozenset[str]  # The same, before this run.
    origin: Dialect  # What it was written for, even if an earlier run has converted it.

    @property
    def dialect(self) -> Dialect:
        return self.ruling.dialect


class PendingEdits(defaultdict[str, list[Callable[[], object]]]):
    """Edits and reports, by the rule that makes them if it is selected."""

    def add(self, rule: str, step: Callable[..., object], *given: object) -> None:
        self[rule].append(partial(step, *given))


@cache
def rule_for(qualified: str) -> str:
    """The rule that renames this name."""
    name = f"{without_v1(qualified)}."
    if name.startswith(("tensorflow.contrib.slim.", "tf_slim.")):
        return SLIM
    if name.startswith("tensorflow.contrib."):
        return CONTRIB
    return PRIVATE if name.startswith(("tensorflow.python.", "tensorflow.core.")) else TF_NAMES


@cache
def short(qualified: str) -> str:
    """As people write it: `tf.contrib.crf`."""
    return "tf" + qualified.removeprefix(TF) if qualified.startswith(f"{TF}.") else qualified


def note_rename(editor: Editor, at: ast.AST, old: str, new: str) -> None:
    change = "is bound in another way" if old == new else f"is now {short(new)}"
    editor.report(at, Status.CONVERTED, f"{short(old)} {change}.")
