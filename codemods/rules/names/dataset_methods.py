"""Rewrites the methods and attributes that TF2 datasets lack."""

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .datasets import rewrite_members
from .programs import survey

RULE = FileRule(
    name="dataset-methods",
    phase=Phase.NAMES,
    summary="Replace the iterator methods and output_* attributes of datasets.",
    explanation=(
        "`make_one_shot_iterator`, `make_initializable_iterator`, `output_types`, `output_shapes` "
        "and `output_classes` are functions of `tf.compat.v1.data` now. Iterators kept their "
        "`output_*` attributes, and are left alone."
    ),
    before="""\
import tensorflow as tf

dataset = tf.data.Dataset.range(5)
print(dataset.output_types)
iterator = dataset.batch(2).make_initializable_iterator()
print(iterator.output_shapes)
""",
    after="""\
import tensorflow as tf

dataset = tf.data.Dataset.range(5)
print(tf.compat.v1.data.get_output_types(dataset))
iterator = tf.compat.v1.data.make_initializable_iterator(dataset.batch(2))
print(iterator.output_shapes)
""",
    run=rewrite_members,
    survey=survey,
)
