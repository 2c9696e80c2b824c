"""What a TF2 program needs in order to go on using tf-slim, Estimator or `compat.v1` layers."""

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

from .starts import Reach, reaches, starts

_VARIABLE = "TF_USE_LEGACY_KERAS"
_NOT_TF1 = Dialect.TF2, Dialect.UNKNOWN  # A TF1 program has all this from the start-up call.
_KERAS_2_ONLY = re.compile(r"(layers|nn\.rnn_cell|feature_column\.(input_layer|linear_model))\b")


def _preparing_for(users: Callable[[Project], Paths], project: Project) -> dict[str, Reach]:
    programs = programs_of(project)
    scripts = programs.of_dialect(programs.starts_for(users(project)), *_NOT_TF1)
    return reaches(project, scripts - programs.versions.started)


def _using_slim(project: Project) -> Paths:
    return programs_of(project).using(lambda name: name.startswith("tf_slim"))


def _using_estimator(project: Project) -> Paths:
    programs = programs_of(project)
    return programs.estimating | programs.using(lambda name: name.endswith(".model_to_estimator"))


def _using_keras_2(project: Project) -> Paths:
    return _using_estimator(project) | programs_of(project).using(
        lambda name: (
            name.startswith(f"{catalog.V1}.keras") or _KERAS_2_ONLY.match(catalog.public_name(name))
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
    for start in starts(editor, reach):
        os = start._replace(last=None).variable(module, "os")
        places[start.first] = [f"{os}.{setting}"] if os else with_import
        editor.report(start.first, Status.CONVERTED, f"Set {_VARIABLE}, which selects Keras 2.")
    editor.imports.set_first(places, with_import)


def _import_repairs(repairs: str, editor: Editor, reach: Reach) -> None:
    """Loads the repairs before anything uses TensorFlow."""
    module = editor.module
    imported = map(module.import_target, module.tree.nodes(ast.alias))
    if f"tfmigrate_compat.{repairs}" not in imported:
        for start in starts(editor, reach):
            start.add(editor, f"from tfmigrate_compat import {repairs}  # noqa: F401")
            editor.report(start.first, Status.CONVERTED, f"Imported the shim's {repairs}.")


RULES = (
    FileRule(
        name="legacy-keras",
        phase=Phase.NAMES,
        summary="Run the compat.v1 layers and cells of a TF2 program on tf-keras.",
        explanation=(
            "Keras 3 has no `compat.v1.layers` and no `rnn_cell`. Each TF2 script that loads such "
            "code sets `TF_USE_LEGACY_KERAS` before it imports TensorFlow, so that nobody has to "
            "export it. A TF1 program gets Keras 2 from `tf1-behavior`."
        ),
        before="""\
import os

import tensorflow as tf

print(tf.compat.v1.layers.Dense(10)(batch).numpy(), tf.data.AUTOTUNE)
""",
        after="""\
import os

os.environ["TF_USE_LEGACY_KERAS"] = "1"
import tensorflow as tf

print(tf.compat.v1.layers.Dense(10)(batch).numpy(), tf.data.AUTOTUNE)
""",
        run=_select_keras,
        survey=partial(_preparing_for, _using_keras_2),
    ),
    FileRule(
        name="slim-repairs",
        phase=Phase.NAMES,
        summary="Make tf-slim work in a TF2 program.",
        explanation=(
            "tf-slim 1.1.0 calls private TensorFlow names that have moved, which breaks "
            "`batch_norm`, the image decoder, gradient clipping and more. Each TF2 script that "
            "loads slim imports `slim_repairs`, which restores those names that are missing. A TF1 "
            "program gets them from `tf1-behavior`."
        ),
        before="""\
import tf_slim as slim

print(slim.one_hot_encoding([1], 3).numpy())
""",
        after="""\
import tf_slim as slim
from tfmigrate_compat import slim_repairs  # noqa: F401

print(slim.one_hot_encoding([1], 3).numpy())
""",
        run=partial(_import_repairs, "slim_repairs"),
        survey=partial(_preparing_for, _using_slim),
    ),
    FileRule(
        name="estimator-repairs",
        phase=Phase.NAMES,
        summary="Bring tf.estimator back in a TF2 program.",
        explanation=(
            "TensorFlow dropped Estimator in 2.16. Each TF2 script that loads such code imports "
            "`estimator_repairs`, which makes the tensorflow-estimator package run, and puts it "
            "where it was. A TF1 program gets that from `tf1-behavior`."
        ),
        before="""\
import tensorflow as tf

tf.random.set_seed(1)
model = tf.estimator.LinearRegressor(columns)
""",
        after="""\
import tensorflow as tf
from tfmigrate_compat import estimator_repairs  # noqa: F401

tf.random.set_seed(1)
model = tf.estimator.LinearRegressor(columns)
""",
        run=partial(_import_repairs, "estimator_repairs"),
        survey=partial(_preparing_for, _using_estimator),
    ),
)
