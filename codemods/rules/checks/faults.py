"""Mentions the faults that `tfmigrate check` finds, once the pipelines are converted."""

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding
from tfmigrate.codemods.rules.rule import Check, Phase

_HINTS = ("tf.data.", "tf.contrib.data.", "tf.train.", "slim.data")
_EXAMPLE = """\
import tensorflow as tf

FEATURES = {"label": tf.io.FixedLenFeature([], tf.uint8)}
"""


def _find(project: Project) -> list[Finding]:
    uses = (use for outline in project.outlines.values() for use in outline.uses)
    if any(use.startswith(_HINTS) or use.endswith("Feature") for use in uses):
        from . import faults_in

        return faults_in(project)
    return []


RULE = Check(
    name="faults",
    phase=Phase.CHECKS,
    find=_find,
    summary="Report the faults in input pipelines that `tfmigrate check` knows.",
    explanation="""\
These were faults on TensorFlow 1 as well. Nothing is edited; each finding gives the cause, the
error that you would see, and the fix.""",
    before=_EXAMPLE,
    after=_EXAMPLE,
)
