"""Names that current TensorFlow lacks: when they matter, and what the owner is told."""

import ast

from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function

from .advice import ESTIMATOR_FIX, way_out
from .families import NO_SUCCESSOR
from .spelling import REMOVED, short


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
