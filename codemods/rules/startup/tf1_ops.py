"""Restores two operations in each program that can tell the difference."""

from tfmigrate.codemods.rules.names.programs import FileFacts, survey
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from . import starts as startup


def _restore(editor: Editor, facts: FileFacts) -> None:
    if facts.tf1_ops:
        startup.import_for_effect(editor, facts, "tf1_ops")


RULE = FileRule(
    name="tf1-ops",
    phase=Phase.NAMES,
    summary="Keep the numbers of batch norm and the shape of transposed convolutions.",
    explanation=(
        "TF 1.15 raised the epsilon of a fused batch normalization to at least 1.001e-5, kept a "
        "plain moving variance for 5-D input, and gave `conv2d_transpose` the static batch size of "
        "its `output_shape`. Each script that can tell imports `tf1_ops`, which restores these."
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
    run=_restore,
    survey=survey,
)
