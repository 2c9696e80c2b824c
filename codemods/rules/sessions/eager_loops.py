"""Turns Sessions that only drain data into eager loops."""

from tfmigrate.codemods.analysis.apis.graph_api import SESSIONS
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.rules.rule import Phase, ProjectRule


def _run(project: Project) -> None:
    from .eager.programs import make_eager

    make_eager(project)


RULE = ProjectRule(
    name="eager-loops",
    phase=Phase.EAGER,
    triggers=SESSIONS,
    run=_run,
    summary="Turn a Session that only drains a one-shot iterator into an eager loop.",
    explanation="""\
The loop still gets writable NumPy values. A program with any other use for a graph keeps its
Session, as does one whose results would change eagerly: a shuffle that is seeded or read twice, or
`==` on tensors.""",
    before="""\
import tensorflow as tf

dataset = tf.data.Dataset.range(10).batch(4)
element = dataset.make_one_shot_iterator().get_next()
with tf.Session() as sess:
    while True:
        try:
            batch = sess.run(element)
        except tf.errors.OutOfRangeError:
            break
        print(batch.sum())
""",
    after="""\
import tensorflow as tf

dataset = tf.data.Dataset.range(10).batch(4)
for element in dataset:
    batch = element.numpy()
    print(batch.sum())
""",
)
