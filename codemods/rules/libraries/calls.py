"""Passes an old call's arguments as its library takes them now, by generated tables."""

import ast
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import Argument, bind, is_spread, text_of, values_of
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.programs.weighing import PYTHON
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell
from tfmigrate.codemods.syntax.tree import dotted

from .other_names import present_name

_NAME = "library-arguments"
_TABLES = Path(__file__).parent / "tables" / "calls"


@dataclass(frozen=True)
class _Changes:
    """Of one function. scripts/library_changes.py explains the fields that it fills."""

    order: str  # The old parameters that went by position.
    kept: int  # So many of them have kept their places,
    takes: int  # and so many positions there are now.
    renamed: Mapping[str, str] = field(default_factory=dict)
    idle: tuple[str, ...] = ()
    lost: Mapping[str, str] = field(default_factory=dict)  # Each with its default.
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    defaults: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    needs: Mapping[str, str] = field(default_factory=dict)
    note: tuple[str, ...] = ()


@cache
def _table(library: str) -> dict[str, _Changes]:
    path = _TABLES / f"{library}.json"
    rows = json.loads(path.read_text("ascii")) if library.isalpha() and path.exists() else {}
    return {
        f"{home}.{name}": changes
        for key, row in rows.items()
        for changes, (name, *homes) in [(_Changes(**row), key.split())]
        for home in homes
    }


class _Age(NamedTuple):
    is_old: bool  # Else only a call that the library now refuses is taken for an old one.
    is_python2: bool = False


class _Call:
    def __init__(self, call: ast.Call, function: str, changes: _Changes) -> None:
        self.node, self.function, self.changes = call, function, changes
        self.bound = bind(call, [*changes.order.split(), "*", "**"]) or {}
        self.given = values_of(self.bound)
        spread = (keyword.value for keyword in call.keywords if not keyword.arg)
        self._spread_names = {text_of(key) for each in spread for key in getattr(each, "keys", ())}
        self.displaced = [node for node in call.args[changes.kept :] if node in self.given.values()]

    def literal(self, name: str) -> str | None:
        node = self.given.get(name)
        return repr(node.value) if isinstance(node, ast.Constant) else None

    @property
    def is_refused(self) -> bool:
        changes = self.changes
        gone = {*changes.renamed, *changes.idle, *changes.lost}
        return (
            len(self.node.args) > changes.takes
            or any(keyword.arg in gone for keyword in self.node.keywords)
            or any(self.is_unmet(name) for name in changes.needs)
        )

    def is_unmet(self, name: str) -> bool:
        """Whether the call has this argument, and not the switch that it needs."""
        switch = self.changes.needs.get(name, "")
        is_off = switch not in self.given or self.literal(switch) == "False"
        return bool(switch) and name in self.given and is_off and not is_spread(self.node)

    def open_switch(self, name: str) -> ast.expr | None:
        """The variable that decides at run time whether this argument is allowed."""
        switch = self.given.get(self.changes.needs.get(name, ""))
        is_settled = isinstance(self.given[name], ast.IfExp) or self.literal(name) == "None"
        return switch if switch and dotted(switch) and not is_settled else None

    def replacement(self, name: str) -> str | None:
        """The argument that stands for this one's old value."""
        return self.changes.values.get(name, {}).get(self.literal(name) or "")

    def missing_defaults(self, age: _Age) -> dict[str, str]:
        return {
            name: value
            for name, (value, condition) in self.changes.defaults.items()
            if name not in self.given and name not in self._spread_names and self._meets(condition)
            if not (age.is_python2 and value == "'bytes'")  # Its bytes were text too.
        }

    def _meets(self, condition: str) -> bool:
        words = set(condition.split())
        shown = {*self.given, *(f"{name}={self.literal(name)}" for name in self.given)}
        return not words or words.isdisjoint(shown) == ("!" in words)

    def needs_edit(self, age: _Age) -> bool:
        return self.is_refused or (
            age.is_old
            and bool(
                self.displaced
                or (self.changes.note and self.changes.note[0] in ("", *self.given))
                or self.missing_defaults(age)
                or any(self.replacement(name) is not None for name in self.given)
                or any(map(self.open_switch, self.given))
            )
        )


def _outdated_calls(module: Module, age: _Age) -> Iterator[_Call]:
    for node, name in module.references:
        function = present_name(name, age.is_old)
        changes = _table(function.partition(".")[0]).get(function)
        called = module.tree.call_of(node) if changes else None
        if changes and called and (call := _Call(called, function, changes)).needs_edit(age):
            yield call


def _scan(module: Module) -> frozenset[bool]:
    """The values of `is_old` for which the file has something to edit."""
    if not any(_table(name.partition(".")[0]).get(name) for name in _callees(module)):
        return frozenset()
    return frozenset(old for old in (False, True) if any(_outdated_calls(module, _Age(old))))


def _callees(module: Module) -> set[str]:
    return {present_name(name, is_old=False) for name in {name for _, name in module.references}}


def _survey(project: Project) -> dict[str, _Age]:
    scans = {path: ages for path, ages in project.scanned(_scan).items() if ages}
    old = Dialects(project).with_old_libraries(_NAME) if scans else set()
    rulings = project.rulings.get(PYTHON.subject, {})
    python2 = {path for path, ruling in rulings.items() if ruling.dialect is Dialect.PY2}
    return {
        path: _Age(path in old, path in python2)
        for path, ages in scans.items()
        if (path in old) in ages
    }


def _run(editor: Editor, age: _Age) -> None:
    for call in _outdated_calls(editor.module, age):
        _convert(editor, call, age)


def _convert(editor: Editor, call: _Call, age: _Age) -> None:
    node, changes, function = call.node, call.changes, f"`{call.function.rpartition('.')[2]}`"
    for name in call.given.keys() & changes.lost:
        if call.replacement(name) is None and call.literal(name) != changes.lost[name]:
            fix = f"Look up `{name}` in the library's release notes, and do its work by hand."
            editor.report(node, Status.LEFT, f"{function} no longer takes `{name}`.", fix)
            return
    if any(isinstance(each, ast.Starred) for each in node.args) and len(node.args) > changes.kept:
        message = f"{function} now takes only {changes.kept} of its arguments by position."
        editor.report(node, Status.LEFT, message, "Pass the others by keyword.")
        return
    edited = [_pass(editor, call, name, argument) for name, argument in call.bound.items()]
    if any(edited):
        editor.report(
            node, Status.CONVERTED, f"{function} gets its arguments as it takes them now."
        )
    if defaults := call.missing_defaults(age):
        _add_defaults(
            editor, node, {n: _code(editor, value, node) for n, value in defaults.items()}
        )
        names = " and ".join(f"`{name}`" for name in defaults)
        editor.report(node, Status.CONVERTED, f"{function} keeps its old default for {names}.")
    if changes.note and changes.note[0] in ("", *call.given):
        editor.report(node, Status.CHANGED, *changes.note[1:])


def _add_defaults(editor: Editor, call: ast.Call, defaults: Mapping[str, str]) -> None:
    """Arguments that `**` hides come after them, and so override them."""
    if hidden := next((keyword.value for keyword in call.keywords if not keyword.arg), None):
        items = ", ".join(f"{editor.string(name, call)}: {code}" for name, code in defaults.items())
        editor.rewrite(hidden, "{{" + items + ", **{}}}", hidden)
    else:
        for name, code in defaults.items():
            editor.arguments(call).add(code, name)


def _pass(editor: Editor, call: _Call, name: str, argument: Argument) -> bool:
    """Passes one argument in today's way. Returns whether that took an edit."""
    changes, value, replacement = call.changes, call.given[name], call.replacement(name)
    keyword = changes.renamed.get(name, name)
    is_labelled = argument in call.displaced or (argument is not value and keyword != name)
    if replacement:
        keyword, _, code = replacement.partition("=")
        editor.replace(value, _code(editor, code, value))
        is_labelled |= keyword != name
    elif replacement == "" or name in (*changes.idle, *changes.lost) or call.is_unmet(name):
        if argument is value and argument not in call.displaced:
            return False
        editor.arguments(call.node).remove(argument)
        return True
    elif switch := call.open_switch(name):
        editor.rewrite(value, "{} if {} else None", value, editor.module.code(switch))
        replacement = name
    if is_labelled:
        editor.arguments(call.node).label(argument, keyword)
    return is_labelled or bool(replacement)


def _code(editor: Editor, value: str, at: ast.AST) -> str:
    if value.startswith("'"):
        return editor.string(value[1:-1], at)
    return spell(editor, value, at) if ":" in value else value


RULE = FileRule(
    name=_NAME,
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Pass arguments as librosa, scikit-learn and other libraries take them now.",
    explanation=(
        "Arguments that lost their position get their keyword, and renamed ones their new name. "
        "In TF1 code, a default that has changed the result is written into the call. An argument "
        "without a successor is reported."
    ),
    before="import librosa\n\nbank = librosa.filters.mel(16000, 512, n_mels=40)\n",
    after="import librosa\n\nbank = librosa.filters.mel(sr=16000, n_fft=512, n_mels=40)\n",
    run=_run,
    scan=_scan,
    survey=_survey,
)
