"""Moves a program from standalone Keras 2 to tf-keras, or says why it stays."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.old_keras import is_standalone, old_name
from tfmigrate.codemods.analysis.programs.evidence import Ruling
from tfmigrate.codemods.analysis.programs.keras_programs import KERAS_RULE
from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.programs.weighing import TENSORFLOW
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from .renaming import KerasRenaming

# Libraries that import `keras` themselves.
_ADD_ONS = re.compile(
    r"(keras_(?!applications|preprocessing)\w+|rl|vis|recurrentshop|seq2seq|hyperas|kapre|tcn"
    r"|segmentation_models|classification_models|efficientnet|mrcnn|innvestigate|horovod(?=\.keras))"
    r"(?!\w|\.tfkeras)"
)


class _Situation(NamedTuple):
    ruling: Ruling
    is_plain: bool = False
    pin: str = ""  # What pins Keras 2.3 or an older one.
    mixes_models: bool = False
    add_ons: frozenset[str] = frozenset()


def _survey(project: Project) -> dict[str, _Situation]:
    programs, graph = programs_of(project), project.graph
    keras, found = programs.keras, {}
    for path in graph.programs_with(keras.files):
        outline, ruling = project.outlines[path], programs.versions.reading(KERAS_RULE, path)
        add_ons = frozenset(
            name
            for name in outline.imports
            if _ADD_ONS.match(name) and not graph.locate(path, name)
        )
        if programs.dialects[path] is not Dialect.TF1:
            add_ons = frozenset()
        if path in keras.files:
            pin = (keras.pinned(path) or ("", ""))[1]
            found[path] = _Situation(
                ruling, keras.is_plain(path), pin, keras.mixes_models(path), add_ons
            )
        elif add_ons or (ruling.dialect is Dialect.TF1 and any(map(is_standalone, outline.uses))):
            is_borrowed = not any(map(is_standalone, outline.imports))
            found[path] = _Situation(
                ruling if is_borrowed else Ruling(Dialect.TF2), add_ons=add_ons
            )
    return found


def _run(editor: Editor, situation: _Situation) -> None:
    module, dialect = editor.module, situation.ruling.dialect
    imported = [(alias, module.import_target(alias)) for alias in module.tree.nodes(ast.alias)]
    own = [(node, name) for node, name in (*imported, *module.references) if is_standalone(name)]
    _report_add_ons(editor, [(a, name) for a, name in imported if name in situation.add_ons])
    if dialect is Dialect.TF1:
        KerasRenaming(editor).run()
        if own and situation.mixes_models:
            message = "This program builds models with `tf.keras` too, which now act as Keras 2's."
            fix = "Import every layer and model from one of the two, and rewrite again."
            editor.report(own[0][0], Status.LEFT, message, fix)
    elif own and dialect is Dialect.UNKNOWN:
        if not (situation.is_plain and all(old_name(name).is_in_keras_3 for _, name in own)):
            doubt = TENSORFLOW.doubt(situation.ruling)
            message = (
                f"`keras` is now Keras 3, which gives other results than Keras 2. Here {doubt}."
            )
            editor.report(own[0][0], Status.LEFT, message, TENSORFLOW.fix)
    elif own and situation.ruling.evidence:
        _report_on_tf2(editor, own, situation.pin)


def _report_on_tf2(editor: Editor, own: Sequence[tuple[ast.AST, str]], pin: str) -> None:
    lost = (f"`{old_name(name).module}`" for _, name in own if old_name(name).is_in_lost_module)
    if sign := pin or next(lost, ""):
        message = f"`keras` is now Keras 3, but {sign} shows that this TF2 program had Keras 2."
        fix = (
            "Import the same names from `tf_keras`. If it has Keras 2.3 or older and runs on "
            "TensorFlow 1.15 too, rewrite again with `--from tf1`."
        )
        editor.report(own[0][0], Status.LEFT, message, fix)


def _report_add_ons(editor: Editor, imported: list[tuple[ast.alias, str]]) -> None:
    first = {name.partition(".")[0]: alias for alias, name in reversed(imported)}
    for library, alias in first.items():
        message = f"`{library}` imports `keras`, and so gets Keras 3, unlike this program."
        fix = "Copy the package, in the version that you used, into your project and rewrite again."
        editor.report(alias, Status.LEFT, message, fix)


RULE = FileRule(
    name=KERAS_RULE,
    phase=Phase.NAMES,
    summary="Import standalone Keras 2 from tf-keras.",
    explanation=(
        "`keras` is now Keras 3. In a TF1 program, its names and those of `keras_applications` and "
        "`keras_preprocessing`, go to the public modules of `tf_keras`. The start-up call gives "
        "those the names and the results of the version that the program had."
    ),
    before="""\
from keras.layers.core import Dense
from keras.utils import np_utils

labels = np_utils.to_categorical([0, 2])
""",
    after="""\
from tf_keras.layers import Dense
from tf_keras import utils as np_utils

labels = np_utils.to_categorical([0, 2])
""",
    run=_run,
    survey=_survey,
)
