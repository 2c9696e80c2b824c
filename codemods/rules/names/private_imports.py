"""Follows names of tensorflow.python that moved."""

from functools import partial

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .families import PRIVATE
from .programs import survey
from .renaming import rename

RULE = FileRule(
    name=PRIVATE,
    phase=Phase.NAMES,
    summary="Follow private tensorflow.python names that moved.",
    explanation=(
        "A private name that still exists stays. One that moved becomes its public name, or else "
        "its new private one. `tensorflow.python.keras` becomes `tensorflow.keras`."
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
    run=partial(rename, PRIVATE),
    survey=survey,
)
