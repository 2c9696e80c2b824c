"""Keeps a program's tests of its TensorFlow on the branch that was migrated."""

import ast
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.guards import TF1, TF2, TF_VERSION_NAMES, outcome, refuses
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

_MAJOR = re.compile(r"\W*[12](\D.*)?")
_SORTS_AFTER_1_15 = re.compile(r"1\.[2-9](\..*)?")
_MATCHES = ("startswith", "match", "search", "fullmatch")
_BUILDS_TEXT = ast.BinOp | ast.JoinedStr | ast.Dict  # As for a message, or a log.
_FIX = "Remove the test."


def pin_versions(editor: Editor, knows_tf2: bool) -> None:
    """A file that knows TF2 chooses its own branch, unless that stops it."""
    module = editor.module
    for version in _versions(module):
        reached = _reached(module, version)
        statements = set(map(module.tree.statement, reached))
        stopping = {tf for tf in (TF1, TF2) for s in statements if refuses(module, s, tf)}
        changes = not (stopping or knows_tf2) and _may_divert(module, reached)
        if stopping == {TF1, TF2}:
            message = "This test of TensorFlow's version stops the program."
            editor.report(version, Status.LEFT, message, _FIX)
        elif stopping == {TF2} or changes:
            # Given the node as a part, the template also takes the place of that node's new name.
            editor.rewrite(version, editor.string("1.15.5", version), version)
            message = (
                "This test for TensorFlow 1 now sees 1.15.5, whose behaviour the program keeps."
            )
            editor.report(version, Status.CHANGED, message, _FIX)


def _versions(module: Module) -> Iterator[ast.expr]:
    for reference, qualified in module.references:
        node: ast.expr = reference
        if "version" in qualified.lower():
            while module.api(node) not in TF_VERSION_NAMES and isinstance(node, ast.Attribute):
                node = node.value
            if module.api(node) in TF_VERSION_NAMES:
                yield node


def _reached(module: Module, version: ast.expr) -> list[ast.AST]:
    """The expressions that the version goes into, also through variables and attributes."""
    reached: list[ast.AST] = [version]
    holders: set[str] = set()
    for node in reached:
        outer = module.tree.parents[node]
        if isinstance(outer, ast.Assign) and node is outer.value:
            stored = (n for target in outer.targets for n in getattr(target, "elts", [target]))
            new = set(filter(None, map(_holder, stored))) - holders
            holders |= new
            uses = [*module.tree.nodes(ast.Name), *module.tree.nodes(ast.Attribute)]
            # An alias counts as the version, and is pinned where it is tested.
            reached += [use for use in uses if _holder(use) in new and not module.api(use)]
        elif isinstance(outer, ast.expr | ast.comprehension) and not isinstance(
            outer, _BUILDS_TEXT
        ):
            reached.append(outer)
    return reached


def _holder(node: ast.AST) -> str:
    return f".{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _may_divert(module: Module, reached: list[ast.AST]) -> bool:
    """A version that is taken apart, and not tested here, is tested by a caller or an importer."""
    calls = (
        n for n in reached if isinstance(n, ast.Call) and getattr(n.func, "attr", "") in _MATCHES
    )
    tests: list[ast.expr] = [*calls, *(n for n in reached if isinstance(n, ast.Compare))]
    if not tests:
        return any(isinstance(node, ast.Subscript) and node.value in reached for node in reached)
    return any(_changes(module, test) for test in tests)


def _changes(module: Module, test: ast.expr) -> bool:
    """Whether TF2 can give the test another result than its owner saw."""
    constants = [str(node.value) for node in ast.walk(test) if isinstance(node, ast.Constant)]
    old, new = outcome(module, test, TF1), outcome(module, test, TF2)
    if old is None:
        return any(map(_MAJOR.fullmatch, constants))
    # As text, "1.15" is less than "1.4", which the owner did not mean.
    is_order = isinstance(test, ast.Compare) and type(test.ops[0]) not in (ast.Eq, ast.NotEq)
    return old != new and not (is_order and any(map(_SORTS_AFTER_1_15.fullmatch, constants)))


def pin_existence(editor: Editor) -> None:
    """`hasattr(tf, "Session")` is false now, though the code that it guards was migrated."""
    module = editor.module
    for call in module.tree.nodes(ast.Call):
        match call:
            case ast.Call(ast.Name("hasattr"), [holder, ast.Constant(str(name))]):
                tested = f"{module.resolve(holder)}.{name}"
                if builtin_called(module, call) and _has_moved(module, tested, call):
                    editor.rewrite(call, "True", call)
                    message = f"The test for `{name}` is always true, as it was in TF 1.15."
                    editor.report(call, Status.CHANGED, message, _FIX)


def _has_moved(module: Module, qualified: str, test: ast.Call) -> bool:
    if f"{qualified}.".startswith(f"{catalog.TF}.contrib."):
        guarded = set(ast.walk(module.tree.statement(test)))
        names = (name for node, name in module.references if node in guarded)
        used = [name for name in names if name.startswith(f"{qualified}.")]
        return bool(used) and not any(catalog.lookup(name).is_gone for name in used)
    public = qualified.removeprefix(f"{catalog.TF}.")
    return public != qualified and catalog.fate(public).startswith(("v1", "="))
