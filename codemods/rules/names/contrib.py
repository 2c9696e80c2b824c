"""Replaces the rest of tf.contrib."""

from functools import partial

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .families import CONTRIB
from .programs import survey
from .renaming import rename

RULE = FileRule(
    name=CONTRIB,
    phase=Phase.NAMES,
    summary="Replace tf.contrib names with TensorFlow, tf-slim or the shim.",
    explanation=(
        "A name goes to TensorFlow if it moved there, to tf-slim if that took it over (`layers`, "
        "`framework`, `losses`, `metrics`), and to a module of `tfmigrate_compat` only where "
        "neither has it."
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
    run=partial(rename, CONTRIB),
    survey=survey,
)
