"""Names that current TensorFlow lacks: when they matter, and what the owner is told."""

import ast
import re

from tfmigrate.codemods.analysis.catalog import TF
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function

from .advice import ESTIMATOR_FIX, way_out
from .families import NO_SUCCESSOR
from .spelling import REMOVED, short

_FALLBACK_LENGTH = 12  # Statements. A longer `try` is no test of whether a name exists.
_CATCHES_MISSING = re.compile(r"\b(Attribute|Import|ModuleNotFound)Error\b|^Exception$")


def is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether the owner already tests that the name exists, and has a fallback."""
    inner = node
    for outer in module.tree.ancestors(node):
        if isinstance(outer, Function):
            break
        if isinstance(outer, ast.If | ast.IfExp) and "hasattr(" in module.code(outer.test):
            return True
        if isinstance(outer, ast.Try) and inner in outer.body and _has_fallback(module, outer):
            return True
        inner = outer
    return False


def _has_fallback(module: Module, attempt: ast.Try) -> bool:
    simple = all(isinstance(s, ast.Import | ast.ImportFrom | ast.Assign) for s in attempt.body)
    return (
        simple
        and len(attempt.body) <= _FALLBACK_LENGTH
        and any(
            (handler.type is None or _CATCHES_MISSING.search(module.code(handler.type)))
            and not isinstance(handler.body[-1], ast.Raise)
            and not any(
                isinstance(node, ast.alias)
                and module.import_target(node).startswith(f"{TF}.contrib")
                for node in ast.walk(handler)
            )
            for handler in attempt.handlers
        )
    )


def runs_on_import(module: Module, node: ast.AST) -> bool:
    scope = module.scopes.of(node)
    while scope is not module.tree.root:
        if isinstance(scope, Function | ast.Lambda):
            return False
        scope = module.scopes.of(scope)
    return True


def report_missing(editor: Editor, qualified: str, at: ast.AST) -> None:
    name = short(qualified)
    message = f"{name} has no successor in current TensorFlow; the code that uses it fails."
    editor.report(NO_SUCCESSOR, at, Status.LEFT, message, way_out(name))


def report_scattered(editor: Editor, qualified: str, at: ast.AST) -> None:
    name = short(qualified)
    message = (
        f"{name} is passed on as a value, and its successor here has only some of its members."
    )
    fix = f"Write {name}.MEMBER where each member is used, and rewrite again."
    editor.report(NO_SUCCESSOR, at, Status.LEFT, message, fix)


def report_placeholders(editor: Editor) -> None:
    """What an earlier run could not migrate is still left."""
    for node, qualified in editor.module.references:
        if qualified == f"{REMOVED}.name":
            match editor.module.tree.call_of(node):
                case ast.Call(args=[ast.Constant(str(name))]) if "v1.estimator" not in name:
                    report_missing(editor, name, node)


def report_estimator(editor: Editor, at: ast.AST) -> None:
    message = "tf.estimator left TensorFlow in 2.16; this file is migrated for 2.15."
    editor.report(NO_SUCCESSOR, at, Status.LEFT, message, ESTIMATOR_FIX)


def report_standalone_keras(editor: Editor) -> None:
    module = editor.module
    for alias in module.tree.nodes(ast.alias):
        if module.import_target(alias).partition(".")[0] == "keras":
            message = "`keras` is now Keras 3, which cannot build a TF1 graph."
            fix = "Import the same names from tensorflow.keras, and rewrite again."
            editor.report(NO_SUCCESSOR, alias, Status.LEFT, message, fix)
            return
