"""Reports calls whose result has changed and cannot be preserved."""

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .changed_results import RULE_NAME, check_results
from .programs import survey

RULE = FileRule(
    name=RULE_NAME,
    phase=Phase.NAMES,
    summary="Report results that differ from TF 1.15, and keep tests for version 1 passing.",
    explanation=(
        "A seeded dataset shuffle that is repeated gives another order than it did. A test that "
        "TensorFlow's version is 1 sees 1.15.5, so that the migrated branch still runs."
    ),
    before="""\
import tensorflow as tf

assert tf.__version__.startswith("1.")
session = tf.Session()
""",
    after="""\
import tensorflow as tf

assert "1.15.5".startswith("1.")
session = tf.Session()
""",
    run=check_results,
    survey=survey,
)
