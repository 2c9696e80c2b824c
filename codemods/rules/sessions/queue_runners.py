"""Runner and coordinator code that no queue needs any more."""

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.rules.rule import Phase, ProjectRule

NAME = "queue-runners"
_STARTS = [
    "tf.train.start_queue_runners",
    "tf.train.queue_runner.start_queue_runners",
    "slim.queues.QueueRunners",
    "tf.GraphKeys.QUEUE_RUNNERS",
]


def _run(project: Project) -> None:
    from .runners import remove_runners

    remove_runners(project, NAME)


RULE = ProjectRule(
    name=NAME,
    phase=Phase.RUNNERS,
    triggers=_STARTS,
    run=_run,
    summary="Remove queue runners and coordinators once no queue is left.",
    explanation="""\
Runner start-up stays in any program that may still have a queue: one that is kept, one that uses
the shim, or one that imports a library which could make its own. A coordinator stays if the
program's own code stops it or hands it on.""",
    before="""\
import tensorflow as tf

element = tf.data.Dataset.range(3).make_one_shot_iterator().get_next()
with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coord)
    while not coord.should_stop():
        print(sess.run(element))
    coord.request_stop()
    coord.join(threads)
""",
    after="""\
import tensorflow as tf

element = tf.data.Dataset.range(3).make_one_shot_iterator().get_next()
with tf.Session() as sess:
    while True:
        print(sess.run(element))
""",
)
