"""The lines that an entry point gets, each only if the code that it loads needs it."""

import ast
import re
from collections.abc import Callable
from functools import partial

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.programs.starts import Paths, programs_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import position

from .changed_ops import plain_batch_norms, seeing_changed_ops
from .starts import Reach, reaches, starts

_VARIABLE = "TF_USE_LEGACY_KERAS"
_SHIM_CELLS = ("contrib_attention", "contrib_legacy_seq2seq", "contrib_rnn")
_KERAS_2_ONLY = re.compile(
    r"(layers|nn\.rnn_cell|estimator|feature_column\.(input_layer|linear_model))\b"
)


def _preparing_for(users: Callable[[Project], Paths], project: Project) -> dict[str, Reach]:
    return reaches(project, programs_of(project).starts_for(users(project)))


def _new_module(qualified: str) -> str:
    target = catalog.lookup(qualified).target
    return target.module if target else ""


def _using_slim(project: Project) -> Paths:
    homes = ("tf_slim", "tfmigrate_compat.contrib_layers")
    return programs_of(project).using(lambda name: _new_module(name).startswith(homes))


def _using_keras_2(project: Project) -> Paths:
    programs = programs_of(project)
    keras = programs.using(lambda name: catalog.public_name(name).startswith("keras"))
    return programs.of_dialect(keras, Dialect.TF1) | programs.using(
        lambda name: (
            name.startswith(f"{catalog.V1}.keras")
            or _KERAS_2_ONLY.match(catalog.public_name(name))
            or _new_module(name).endswith(_SHIM_CELLS)
        )
    )


def _is_set(module: Module, key: ast.Constant) -> bool:
    match module.tree.parents[key]:
        case ast.Subscript(ctx=ast.Store()) | ast.Dict():
            return True
        case ast.Call(ast.Attribute(attr="setdefault" | "putenv")):
            return True
    return False


def _select_keras(editor: Editor, reach: Reach) -> None:
    module = editor.module
    if any(c.value == _VARIABLE and _is_set(module, c) for c in module.tree.nodes(ast.Constant)):
        return
    variable, value = (editor.string(text, module.tree.root) for text in (_VARIABLE, "1"))
    setting = f"environ[{variable}] = {value}"
    with_import, places = ["import os", f"os.{setting}"], {}
    for start in starts(module, reach):
        os = start._replace(last=None).variable(module, "os")
        places[start.first] = [f"{os}.{setting}"] if os else with_import
        editor.report(start.first, Status.CONVERTED, f"Set {_VARIABLE}, which selects Keras 2.")
    editor.imports.set_first(places, with_import)


def _import_repairs(shim_module: str, editor: Editor, reach: Reach) -> None:
    """Loads a module of the shim that repairs TensorFlow, before anything uses it."""
    module = editor.module
    imported = map(module.import_target, module.tree.nodes(ast.alias))
    if f"tfmigrate_compat.{shim_module}" not in imported:
        for start in starts(module, reach):
            start.add(editor, f"from tfmigrate_compat import {shim_module}  # noqa: F401")
            editor.report(start.first, Status.CONVERTED, f"Imported the shim's {shim_module}.")


def _switch(editor: Editor, reach: Reach) -> None:
    module = editor.module
    switches = [
        node
        for node, name in module.references
        if name.endswith(".disable_v2_behavior") and catalog.is_tensorflow(name)
    ]
    is_in_time = switches and all(
        position(switches[0]) < position(alias)
        for alias in module.tree.nodes(ast.alias)
        if module.import_target(alias) in reach.working_imports
        and module.tree.parents[module.tree.statement(alias)] is module.tree.root
    )
    for start in () if is_in_time else starts(module, reach):
        imports, v1 = start.v1(editor)
        start.add(editor, *imports, "", f"{v1}.disable_v2_behavior()")
        editor.report(start.first, Status.CONVERTED, "Switched TF1 behaviour on.")


RULES = (
    FileRule(
        name="legacy-keras",
        phase=Phase.NAMES,
        summary="Run tf.layers, rnn_cell and tf.keras on tf-keras.",
        explanation=(
            "Keras 3 has no `tf.layers` and no `rnn_cell`, and reads neither old weights nor old "
            "arguments. Each script that loads such code sets `TF_USE_LEGACY_KERAS` before it "
            "imports TensorFlow, so that nobody has to export it."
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
        run=_select_keras,
        survey=partial(_preparing_for, _using_keras_2),
    ),
    FileRule(
        name="slim-repairs",
        phase=Phase.NAMES,
        summary="Make tf-slim work on current TensorFlow.",
        explanation=(
            "tf-slim 1.1.0 calls private TensorFlow names that have moved, which breaks "
            "`batch_norm`, the image decoder, gradient clipping and more. Each script that loads "
            "slim imports `slim_repairs`, which restores those names that are missing."
        ),
        before="""\
import tensorflow.contrib.slim as slim

decoder = slim.tfexample_decoder.Image()
""",
        after="""\
import tensorflow.contrib.slim as slim
from tfmigrate_compat import slim_repairs  # noqa: F401

decoder = slim.tfexample_decoder.Image()
""",
        run=partial(_import_repairs, "slim_repairs"),
        survey=partial(_preparing_for, _using_slim),
    ),
    FileRule(
        name="tf1-ops",
        phase=Phase.NAMES,
        summary="Keep the numbers of batch norm and the shape of transposed convolutions.",
        explanation=(
            "TF 1.15 raised the epsilon of a fused batch normalization to at least 1.001e-5, kept "
            "a plain moving variance for 5-D input, and gave `conv2d_transpose` the static batch "
            "size of its `output_shape`. Each script that can tell imports `tf1_ops`, which "
            "restores these."
        ),
        before="""\
import tensorflow as tf

layer = tf.layers.BatchNormalization(epsilon=1e-5)
""",
        after="""\
import tensorflow as tf
from tfmigrate_compat import tf1_ops  # noqa: F401

layer = tf.layers.BatchNormalization(epsilon=1e-5)
""",
        run=partial(_import_repairs, "tf1_ops"),
        scan=plain_batch_norms,
        survey=partial(_preparing_for, seeing_changed_ops),
    ),
    FileRule(
        name="tf1-behavior",
        phase=Phase.NAMES,
        ends_phase=True,
        summary="Switch TF1 behaviour on before a program builds its graph.",
        explanation=(
            "Each script that loads graph code calls `disable_v2_behavior()` after its imports, or "
            "ahead of an import that already builds something. A library with no script in the "
            "tree calls it itself. Eager programs, and programs that use no graph API, get no "
            "switch."
        ),
        before="""\
import tensorflow as tf

x = tf.placeholder(tf.float32)
""",
        after="""\
import tensorflow as tf

tf.compat.v1.disable_v2_behavior()

x = tf.placeholder(tf.float32)
""",
        run=_switch,
        survey=lambda project: reaches(project, programs_of(project).switching),
    ),
)
