"""Repairs tf-slim in each program that uses it."""

from tfmigrate.codemods.rules.names.programs import FileFacts, survey
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from . import starts as startup


def _repair(editor: Editor, facts: FileFacts) -> None:
    if facts.slim_repairs:
        startup.import_for_effect(editor, facts, "slim_repairs")


RULE = FileRule(
    name="slim-repairs",
    phase=Phase.NAMES,
    summary="Make tf-slim work on current TensorFlow.",
    explanation=(
        "tf-slim 1.1.0 calls private TensorFlow names that have moved, which breaks `batch_norm`, "
        "the image decoder, gradient clipping and more. Each script that loads slim imports "
        "`slim_repairs`, which restores those names that are missing."
    ),
    before="""\
import tensorflow.contrib.slim as slim

decoder = slim.tfexample_decoder.Image()
""",
    after="""\
import tensorflow.contrib.slim as slim
from tfmigrate_compat import slim_repairs  # noqa: F401

decoder = slim.tfexample_decoder.Image()
""",
    run=_repair,
    survey=survey,
)
