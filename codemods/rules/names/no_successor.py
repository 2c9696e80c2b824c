"""Reports names that current TensorFlow lacks, and keeps their modules importable."""

from functools import partial

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .families import NO_SUCCESSOR
from .programs import survey
from .renaming import rename

RULE = FileRule(
    name=NO_SUCCESSOR,
    phase=Phase.NAMES,
    summary="Report names without a successor, and keep their module importable.",
    explanation=(
        "Each such name is a finding with the way out. Where it would stop the import of its "
        "module, in an import, a base class or a default value, a placeholder stands in that "
        "fails only when it is called. Estimator programs are migrated for TF 2.15."
    ),
    before="""\
from tensorflow.contrib.crf import crf_decode


def tags(scores, transitions, lengths):
    return crf_decode(scores, transitions, lengths)[0]
""",
    after="""\
from tfmigrate_compat import removed
crf_decode = removed.name("tf.contrib.crf.crf_decode")


def tags(scores, transitions, lengths):
    return crf_decode(scores, transitions, lengths)[0]
""",
    run=partial(rename, NO_SUCCESSOR),
    survey=survey,
)
