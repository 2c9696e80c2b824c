"""Moves tf.contrib.slim to the tf-slim package."""

from functools import partial

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .families import SLIM
from .programs import survey
from .renaming import rename

RULE = FileRule(
    name=SLIM,
    phase=Phase.NAMES,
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
    run=partial(rename, SLIM),
    survey=survey,
)
