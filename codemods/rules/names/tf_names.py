"""Renames the public names of TF 1.15."""

from functools import partial

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .families import TF_NAMES
from .programs import survey
from .renaming import rename

RULE = FileRule(
    name=TF_NAMES,
    phase=Phase.NAMES,
    summary="Rename public TF 1.15 names, with their keywords and argument order.",
    explanation=(
        "A name becomes its TF2 name where this call builds the same ops, and `tf.compat.v1.` "
        "otherwise. A call that both versions accept and read differently, such as "
        "`tf.nn.dropout(x, 0.8)`, keeps the TF1 meaning in a TF1 program and is left alone in TF2"
        " code."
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
    run=partial(rename, TF_NAMES),
    survey=survey,
)
