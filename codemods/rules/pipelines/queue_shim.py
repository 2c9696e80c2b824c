"""The fallback for pipelines that did not become plain tf.data."""

from tfmigrate.codemods.analysis.apis.queue_api import HAND_QUEUES, SIGNATURES
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.rules.rule import Phase, ProjectRule


def _run(project: Project) -> None:
    from .driver.fallback import Fallback

    Fallback(project).run()


RULE = ProjectRule(
    name="queue-shim",
    phase=Phase.SHIM,
    triggers=[*SIGNATURES, *HAND_QUEUES],
    run=_run,
    summary="Run the remaining queue pipelines on tf.data through the shim.",
    explanation="""\
Where the source cannot show the dataflow, the queue calls become calls of the same signature in
`tfmigrate_compat.queues`, which builds tf.data when the graph is built. Queues that the program
fills itself, or uses as state, stay on `tf.compat.v1`. Each finding names the line that prevented
plain code.""",
    before="""\
import tensorflow as tf


def inputs(files, reader):
    queue = tf.train.string_input_producer(files)
    return tf.train.batch(reader.prepare(queue), 32)
""",
    after="""\
import tensorflow as tf
from tfmigrate_compat import queues


def inputs(files, reader):
    queue = queues.string_input_producer(files)
    return queues.batch(reader.prepare(queue), 32)
""",
)
