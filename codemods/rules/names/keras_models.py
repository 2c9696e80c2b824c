"""Keeps what TF1 programs expect of a `tf.keras` model."""

import ast

from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from .methods import method_to_function
from .programs import FileFacts, survey
from .successors import Dialect

_SHIM = "tfmigrate_compat.tf1_models"


def _rewrite(editor: Editor, facts: FileFacts) -> None:
    if not facts.uses_keras:
        return
    tree = editor.module.tree
    for node in tree.nodes(ast.Attribute):
        if node.attr == "predict_classes" and node.attr not in facts.own_members:
            if editor.module.resolve(node.value) != _SHIM:
                method_to_function(
                    editor, node, f"{editor.imports.name_for(_SHIM, node)}.{node.attr}"
                )
        elif node.attr == "compile" and facts.dialect is Dialect.TF1 and not facts.graph_mode:
            _keep_accuracy_key(editor, tree.call_of(node))


def _keep_accuracy_key(editor: Editor, call: ast.Call | None) -> None:
    given = [*call.args[2:3], *(k for k in call.keywords if k.arg == "metrics")] if call else []
    for node in (node for metrics in given for node in ast.walk(metrics)):
        if isinstance(node, ast.Constant) and node.value == "accuracy":
            editor.replace(node, lambda text: text.replace("accuracy", "acc"))


RULE = FileRule(
    name="keras-models",
    phase=Phase.NAMES,
    summary="Keep predict_classes and the history key 'acc' of tf.keras models.",
    explanation=(
        "`predict_classes` is gone, and comes from the shim. TF1 logged the metric `accuracy` as "
        "`acc`; outside graph mode it must be asked for by that name, or a callback that monitors "
        "`val_acc` quietly saves nothing."
    ),
    before="""\
import tensorflow as tf

model.compile(tf.keras.optimizers.SGD(lr=0.1), "mse", metrics=["accuracy"])
digits = model.predict_classes(images)
""",
    after="""\
import tensorflow as tf
from tfmigrate_compat import tf1_models

model.compile(tf.keras.optimizers.SGD(lr=0.1), "mse", metrics=["acc"])
digits = tf1_models.predict_classes(model, images)
""",
    run=_rewrite,
    survey=survey,
)
