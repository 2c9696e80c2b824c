"""Brings TensorFlow from before 1.0 to the spelling of 1.15."""

from tfmigrate.codemods.rules.rule import FileRule, Phase

from . import RULE_NAME, conversion

RULE = FileRule(
    name=RULE_NAME,
    phase=Phase.OLD_NAMES,
    summary="Update names and argument orders from before TensorFlow 1.0.",
    explanation=(
        "`tf.mul`, `tf.pack`, `tf.scalar_summary` and the like get their 1.x names. `concat`, "
        "`split` and the losses changed their argument order: a call is converted where its "
        "arguments or the file's other calls show the old order, and reported where they do not."
    ),
    before="import tensorflow as tf\n\nboth = tf.concat(1, [a, tf.mul(a, b)])\n",
    after="import tensorflow as tf\n\nboth = tf.concat([a, tf.multiply(a, b)], axis=1)\n",
    run=conversion.convert,
    survey=conversion.survey,
)
