"""Where an entry point prepares TensorFlow: before it is loaded, and before it is used."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.catalog import TF, V1, is_tensorflow
from tfmigrate.codemods.analysis.usage import callees
from tfmigrate.codemods.rules.names.programs import FileFacts, calls_tensorflow
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function, bound_name
from tfmigrate.codemods.syntax.tree import position

Import = ast.Import | ast.ImportFrom
_SLIM = "tensorflow.contrib.slim"
_LOADING_SHIM = re.compile(r"tfmigrate_compat\.(?!mnist|numpy1|old_|python2|removed|scipy_misc)")


class Start(NamedTuple):
    """One way in which the file first loads TensorFlow."""

    first: ast.stmt  # The import that loads it.
    last: ast.stmt | None  # The last import before anything can use it; None if `first` does.

    def add(self, editor: Editor, lines: list[str]) -> None:
        """Add statements where nothing has used TensorFlow yet."""
        compact = list(filter(None, lines))
        if self.last is None:
            editor.insert_before(self.first, compact)
        else:
            has_room = layout.owns_its_lines(editor.module, self.last)
            editor.insert_after(self.last, lines if has_room else compact)

    @property
    def end(self) -> tuple[int, int]:
        """Bindings before this position have run by then."""
        return position(self.first) if self.last is None else (self.last.end_lineno or 0, 1 << 30)


def starts(module: Module, facts: FileFacts) -> list[Start]:
    """One, unless TensorFlow is imported in several branches or functions."""
    return list(_starts_in(module, facts, module.tree.root.body))


def _starts_in(module: Module, facts: FileFacts, block: list[ast.stmt]) -> Iterator[Start]:
    first = next((statement for statement in block if _loads(module, facts, statement)), None)
    earlier = block[: block.index(first)] if first else block
    for statement in earlier:
        if first is None or not isinstance(statement, Function | ast.ClassDef):
            for inner in _blocks(statement):
                found = list(_starts_in(module, facts, inner))
                yield from found
                # A handler's import is the fallback for an older TensorFlow.
                if found and isinstance(statement, ast.Try):
                    break
    if first is not None:
        last = None
        for statement in block[len(earlier) :]:
            if _may_use_tensorflow(module, facts, statement):
                break
            if isinstance(statement, Import) or _becomes_import(module, statement):
                last = statement
        yield Start(first, last)


def _becomes_import(module: Module, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and module.resolve(statement.value) == _SLIM


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    for owner in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        for field in ("body", "orelse", "finalbody"):
            yield getattr(owner, field, [])


def _targets(module: Module, statement: ast.AST) -> list[str]:
    return list(map(module.import_target, statement.names)) if isinstance(statement, Import) else []


def _loads(module: Module, facts: FileFacts, statement: ast.stmt) -> bool:
    targets = _targets(module, statement)
    return any(
        is_tensorflow(target) or target in facts.loading_imports or _LOADING_SHIM.match(target)
        for target in targets
    )


def _may_use_tensorflow(module: Module, facts: FileFacts, statement: ast.stmt) -> bool:
    if isinstance(statement, Function | ast.ClassDef):
        return True
    if not isinstance(statement, Import | ast.Expr | ast.Assign | ast.Try):
        return True
    imported = {target for node in ast.walk(statement) for target in _targets(module, node)}
    return bool(imported & facts.working_imports) or any(
        not callee or calls_tensorflow(callee) or callee in facts.tree_callees
        for callee in callees(module, statement)
    )


def imported_name(module: Module, qualified: str, start: Start, end: tuple[int, int]) -> str | None:
    """A variable that an import before `end` has certainly bound to this module."""
    around = [start.first, *module.tree.ancestors(start.first)]
    blocks = [module.tree.block(node) for node in around if isinstance(node, ast.stmt)]
    for statement in (s for block in blocks for s in block if isinstance(s, Import)):
        if position(statement) < end:
            for alias in statement.names:
                if module.imported_by(alias) == qualified and "contrib" not in alias.name:
                    return bound_name(alias)
    return None


def v1_at(editor: Editor, start: Start) -> tuple[list[str], str]:
    """How to spell `compat.v1` where `Start.add` writes, after any imports that it needs."""
    module = editor.module
    if name := imported_name(module, V1, start, start.end):
        return [], name
    if name := imported_name(module, TF, start, start.end):
        return [], f"{name}.compat.v1"
    body = module.tree.root.body
    if start.last in body[:-1] and "tf" not in module.borrowed:
        # Other rules may need the same import.
        return [], editor.imports.v1(body[body.index(start.last) + 1])
    meanings = {module.imported_by(b) for b in module.scopes.bindings("tf", start.first)}
    if meanings | {module.borrowed.get("tf", TF)} == {TF}:
        return ["import tensorflow as tf"], "tf.compat.v1"
    return ["import tensorflow"], "tensorflow.compat.v1"


def import_for_effect(editor: Editor, facts: FileFacts, shim_module: str) -> None:
    """Load a module of the shim that repairs TensorFlow, before anything uses it."""
    module = editor.module
    imported = map(module.import_target, module.tree.nodes(ast.alias))
    if f"tfmigrate_compat.{shim_module}" not in imported:
        for start in starts(module, facts):
            start.add(editor, [f"from tfmigrate_compat import {shim_module}  # noqa: F401"])


def is_switched(module: Module, facts: FileFacts) -> bool:
    """Whether the file switches TF1 behaviour on by itself, and in time."""
    switches = [n for n, name in module.references if name.endswith(".disable_v2_behavior")]
    working = [
        alias
        for alias in module.tree.nodes(ast.alias)
        if module.import_target(alias) in facts.working_imports
        and module.tree.parents[module.tree.parents[alias]] is module.tree.root
    ]
    return bool(switches) and all(position(switches[0]) < position(alias) for alias in working)
