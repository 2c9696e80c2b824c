"""Selects tf-keras in each program that needs Keras 2."""

import ast

from tfmigrate.codemods.rules.names.programs import FileFacts, survey
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.tree import position

from . import starts as startup

_VARIABLE = "TF_USE_LEGACY_KERAS"


def _select(editor: Editor, facts: FileFacts) -> None:
    module = editor.module
    if not facts.legacy_keras or any(c.value == _VARIABLE for c in module.tree.nodes(ast.Constant)):
        return
    quote = layout.quote_of(module)
    setting = f"environ[{quote}{_VARIABLE}{quote}] = {quote}1{quote}"
    with_import = ["import os", f"os.{setting}"]
    places = {}
    for start in startup.starts(module, facts):
        os = startup.imported_name(module, "os", start, position(start.first))
        places[start.first] = [f"{os}.{setting}"] if os else with_import
    editor.imports.set_first(places, with_import)


RULE = FileRule(
    name="legacy-keras",
    phase=Phase.NAMES,
    summary="Run tf.layers, rnn_cell and tf.keras on tf-keras.",
    explanation=(
        "Keras 3 has no `tf.layers` and no `rnn_cell`, and reads neither old weights nor old "
        "arguments. Each script that loads such code sets `TF_USE_LEGACY_KERAS` before it imports "
        "TensorFlow, so that nobody has to export it."
    ),
    before="""\
import os

import tensorflow as tf

layer = tf.layers.Dense(10)
""",
    after="""\
import os

os.environ["TF_USE_LEGACY_KERAS"] = "1"
import tensorflow as tf

layer = tf.layers.Dense(10)
""",
    run=_select,
    survey=survey,
)
