"""Keeps a program's tests of its TensorFlow on the branch that was migrated."""

import ast
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.guards import TF1, TF2, TF_VERSION_NAMES, outcome, refuses
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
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
        elif stopping == {TF2} and (guard := _bare_guard(module, version)):
            editor.statements.remove(guard)
            message = "The test that stopped the program on TensorFlow 2 is gone."
            editor.report(version, Status.CHANGED, message)
        elif stopping == {TF2} or changes:
            _pin(editor, version, reached)
            message = (
                "This test for TensorFlow 1 now sees 1.15.5, whose behaviour the program keeps."
            )
            editor.report(version, Status.CHANGED, message, _FIX)


def _bare_guard(module: Module, version: ast.expr) -> ast.stmt | None:
    """The statement around the version, if on TensorFlow 1 it did nothing but look at that."""
    match statement := module.tree.statement(version):
        case ast.Assert(test) | ast.If(test, orelse=[]) if _only_tests(module, test, version):
            is_passed = outcome(module, test, TF1) is isinstance(statement, ast.Assert)
            return statement if is_passed and not layout.is_elif(module, statement) else None
    return None


def _only_tests(module: Module, test: ast.expr, version: ast.expr) -> bool:
    """Whether the test holds the version, and nothing that its other outcome leaves open."""
    inside = list(ast.walk(test))
    is_plain = not any(isinstance(node, ast.BoolOp | ast.NamedExpr) for node in inside)
    return is_plain and version in inside and outcome(module, test, TF1) is not None


def _pin(editor: Editor, version: ast.expr, reached: list[ast.AST]) -> None:
    """Writes the result that a test had on TensorFlow 1.15.5, or else that version."""
    module, place, code = editor.module, version, editor.string("1.15.5", version)
    for test in _tests(reached):
        is_boolean = isinstance(test, ast.Compare) or _method(test) == "startswith"
        if is_boolean and _only_tests(module, test, version):
            place, code = test, str(outcome(module, test, TF1))
    # Given the node as a part, the template also takes the place of the new names in it.
    editor.rewrite(place, code, place)


def _tests(reached: list[ast.AST]) -> list[ast.expr]:
    calls = (node for node in reached if isinstance(node, ast.Call) and _method(node) in _MATCHES)
    return [*calls, *(node for node in reached if isinstance(node, ast.Compare))]


def _method(call: ast.expr) -> str:
    return getattr(getattr(call, "func", None), "attr", "")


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
    if not (tests := _tests(reached)):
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
