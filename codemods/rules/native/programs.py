"""Takes whole programs off their Sessions."""

from dataclasses import replace
from functools import partial

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.rules.rule import Phase, ProjectRule


def _run(project: Project, may_redraw: bool = False) -> None:
    from .driver.groups import make_native

    make_native(project, may_redraw)


_BEFORE = """\
import tensorflow.compat.v1 as tf

x = tf.placeholder(tf.float32, [None])
w = tf.Variable(2.0)
loss = tf.square(w * x - 1)
train_op = tf.train.AdamOptimizer(0.1).minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    _, value = sess.run([train_op, loss], {x: [1, 2]})
"""
_AFTER = """\
import tensorflow.compat.v1 as tf
from tfmigrate_compat import native

native.start()

x = tf.TensorSpec([None], tf.float32)
w = tf.Variable(2.0)
optimizer = tf.train.AdamOptimizer(0.1)
variables = tf.trainable_variables()


@native.step
@tf.function(input_signature=[x], autograph=False)
def train_step(x):
    with tf.GradientTape() as tape:
        loss = tf.square(w * x - 1)
    gradients = tape.gradient(loss, variables)
    optimizer.apply_gradients(zip(gradients, variables))
    return loss


value = train_step(x=[1, 2])
"""

_NATIVE = ProjectRule(
    name="native",
    phase=Phase.NATIVE,
    is_optional=True,
    run=_run,
    summary="With --native, replace a program's Sessions by tf.function and GradientTape.",
    explanation="""\
Each distinct `run` or `eval` becomes a call of a named function, whose parameters are the
placeholders and batches that it needs. A program goes native whole, or keeps its
Session, with a finding at the line that prevented it.""",
    before=_BEFORE,
    after=_AFTER,
)
_REDRAW = replace(
    _NATIVE,
    name="native-redraw",
    run=partial(_run, may_redraw=True),
    summary="With --native --redraw, do so even where a seed then gives other draws.",
    explanation="""\
A graph seed numbers the random ops by their places in the graph. Where the source does not fix
those places, a native program's draws are still repeatable, but are other ones. Each such seed
is reported as `changed`.""",
    before=_BEFORE.replace("x = tf.p", "tf.set_random_seed(1)\nx = tf.p"),
    after=_AFTER.replace("x = tf.T", "tf.set_random_seed(1)\nx = tf.T"),
)
RULES = [_NATIVE, _REDRAW]
