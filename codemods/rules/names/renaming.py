"""The five rules that rename. They share one plan of a file, and each makes its own steps."""

import re
from functools import partial
from weakref import WeakKeyDictionary

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.programs.dialects import Upgrade, find_upgrades
from tfmigrate.codemods.analysis.programs.lookups import names_a_cast
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from .missing import REMOVED
from .questions import about_programs
from .steps import CONTRIB, NO_SUCCESSOR, PRIVATE, SLIM, TF_NAMES, Surroundings
from .uses import Renaming, is_settled

_SAVES = re.compile(
    r"\.(Saver|Supervisor|MonitoredTrainingSession|\w+_from_checkpoint\w*|Estimator)$"
)
_surveys: WeakKeyDictionary[Project, dict[str, Surroundings]] = WeakKeyDictionary()


def _survey(project: Project) -> dict[str, Surroundings]:
    if project not in _surveys:
        programs, first = programs_of(project), project.original_outlines
        upgrades = find_upgrades(first, project.graph)
        saving = programs.beside(_SAVES.search)
        names_casts = any(map(names_a_cast, project.outlines.values()))
        project.findings += about_programs(project)
        _surveys[project] = {
            path: Surroundings(
                ruling=programs.versions.reading(TF_NAMES, path),
                answer=programs.versions.answer(path),
                upgrade=upgrades.get(path, Upgrade.NONE),
                in_graph_mode=path in programs.in_graph_mode,
                has_saver=path in saving,
                has_estimator=path in programs.with_estimator,
                names_casts=names_casts,
                exported=_exported(project, path),
                first_uses=first[path].uses,
                read_uses=project.first_outlines[path].uses,
                origin=programs.dialects[path],
            )
            for path, outline in project.outlines.items()
            if REMOVED in outline.imports or (path in programs.files and _may_change(outline))
        }
    return _surveys[project]


def _may_change(outline: Outline) -> bool:
    return (
        "tf" in outline.uses
        or not all(map(is_settled, outline.usage.names - {catalog.TF}))
        or any(name.startswith("tensorflow.") for name in outline.imports)
    )


def _exported(project: Project, path: str) -> frozenset[str]:
    graph, aliases = project.graph, project.outlines[path].aliases
    if not any(".contrib" in meaning or ".python" in meaning for meaning in aliases.values()):
        return frozenset()
    places = (
        graph.locate(importer, name)
        for importer in graph.importers[path]
        for name in project.outlines[importer].imports
    )
    # A file that imports the module itself can reach every name in it.
    return frozenset((place[1] or ["*"])[0] for place in places if place and place[0] == path)


def _rename(editor: Editor, around: Surroundings) -> None:
    analyses = editor.module.analyses
    if (Renaming, editor) not in analyses:
        analyses[Renaming, editor] = Renaming(editor, around).steps
    # Steps point back at their plan: taking them out lets it go without the collector of cycles.
    for step in analyses[Renaming, editor].pop(editor.rule, ()):
        step()


_renaming = partial(FileRule, phase=Phase.NAMES, run=_rename, survey=_survey)
RULES = (
    _renaming(
        name=TF_NAMES,
        summary="Rename public TF 1.15 names, with their keywords and argument order.",
        explanation=(
            "A name becomes its TF2 name where this call builds the same ops, and `tf.compat.v1.` "
            "otherwise. A call that both versions accept and read differently, such as "
            "`tf.nn.dropout(x, 0.8)`, keeps the TF1 meaning in a TF1 program and is left alone in "
            "TF2 code."
        ),
        before="""\
import tensorflow as tf

pixels = tf.decode_raw(bytes=record, out_type=tf.uint8)
ink = tf.reduce_sum(tf.to_float(pixels), reduction_indices=0)
small = tf.image.resize_images(image, [32, 32])
""",
        after="""\
import tensorflow as tf

pixels = tf.io.decode_raw(input_bytes=record, out_type=tf.uint8)
ink = tf.reduce_sum(tf.cast(pixels, tf.float32), axis=0)
small = tf.compat.v1.image.resize_images(image, [32, 32])
""",
    ),
    _renaming(
        name=SLIM,
        summary="Import slim from the tf-slim package.",
        explanation=(
            "Every import and alias of `tensorflow.contrib.slim`, its nets and its deep modules "
            "included, becomes the same module of `tf_slim`."
        ),
        before="""\
import tensorflow as tf
from tensorflow.contrib.slim.python.slim.nets import resnet_v2

slim = tf.contrib.slim
with slim.arg_scope(resnet_v2.resnet_arg_scope()):
    pass
""",
        after="""\
import tensorflow as tf
from tf_slim.nets import resnet_v2
import tf_slim as slim

with slim.arg_scope(resnet_v2.resnet_arg_scope()):
    pass
""",
    ),
    _renaming(
        name=CONTRIB,
        summary="Replace tf.contrib names with TensorFlow, tf-slim or the shim.",
        explanation=(
            "A name goes to TensorFlow if it moved there, to tf-slim if that took it over "
            "(`layers`, `framework`, `losses`, `metrics`), and to a module of `tfmigrate_compat` "
            "only where neither has it."
        ),
        before="""\
import tensorflow as tf

cell = tf.contrib.rnn.GRUCell(64)
start = tf.contrib.layers.xavier_initializer()
settings = tf.contrib.training.HParams(units=64)
""",
        after="""\
import tensorflow as tf
import tf_slim as slim
from tfmigrate_compat import contrib_training

cell = tf.compat.v1.nn.rnn_cell.GRUCell(64)
start = slim.xavier_initializer()
settings = contrib_training.HParams(units=64)
""",
    ),
    _renaming(
        name=PRIVATE,
        summary="Follow private tensorflow.python names that moved.",
        explanation=(
            "A private name that still exists stays. One that moved becomes its public name, or "
            "else its new private one. `tensorflow.python.keras` becomes `tensorflow.keras`."
        ),
        before="""\
import tensorflow as tf
from tensorflow.python.ops import array_ops

size = array_ops.shape(array_ops.stack([1, 2]))
""",
        after="""\
import tensorflow as tf
from tensorflow.python.ops import array_ops

size = array_ops.shape(tf.stack([1, 2]))
""",
    ),
    _renaming(
        name=NO_SUCCESSOR,
        summary="Report names without a successor, and keep their module importable.",
        explanation=(
            "Each such name is a finding with the way out. Where it would stop the import of its "
            "module, in an import, a base class or a default value, a placeholder stands in that "
            "fails only when it is called."
        ),
        before="""\
from tensorflow.contrib.kafka import KafkaDataset


def messages(topics):
    return KafkaDataset(topics).batch(10)
""",
        after="""\
from tfmigrate_compat import removed

KafkaDataset = removed.name("tf.contrib.kafka.KafkaDataset")


def messages(topics):
    return KafkaDataset(topics).batch(10)
""",
    ),
)
