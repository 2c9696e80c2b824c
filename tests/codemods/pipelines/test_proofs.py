"""What must be proved before a statement moves, stays, goes batch first or runs in parallel."""

from textwrap import dedent

import pytest

from tests.proof.corner_cases import outcomes_of
from tfmigrate.codemods.analysis.effects import Effect, effects_of_name
from tfmigrate.codemods.engine.rewrite import rewrite_sources

START = """\
import collections, functools, os
import numpy as np
import tensorflow as tf
FLAGS = tf.app.flags.FLAGS
"""
READ = "x, = tf.train.slice_input_producer([rows])\n"
BATCH = "b = tf.train.batch([x], 4)\n"


def rewritten(steps, above="rows = np.load('rows')", batch=BATCH):
    source = f"{START}{dedent(above)}\n{READ}{dedent(steps)}\n{batch}"
    result = rewrite_sources({"main.py": source})
    (outcome,) = outcomes_of(result)
    return result.changed["main.py"].text, outcome


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("tf.nn.learned_unigram_candidate_sampler", Effect.RANDOM),
        ("tf.contrib.distributions.Normal", Effect.RANDOM),
        ("tf.python.ops.random_ops.random_uniform", Effect.RANDOM),
        ("tf.train.noisy_linear_cosine_decay", Effect.RANDOM),
        ("tf.scatter_add", Effect.STATEFUL),
        ("tf.train.get_global_step", Effect.STATEFUL),
        ("tf.image.central_crop", Effect.RAISES),
        ("slim.batch_norm", Effect.VARIABLE),
        ("tf.losses.add_loss", Effect.COLLECTION),
        ("tf.contrib.lookup.index_table_from_tensor", Effect.TABLE),
        ("tf.keras.layers.GaussianNoise", Effect.UNTRACED),
        ("tensorflow_probability.distributions.Normal", Effect.UNTRACED),
    ],
)
def test_the_table_knows_what_a_name_does(name, effect):
    assert effect in effects_of_name(name)


@pytest.mark.parametrize(
    "name", ["tf.random.stateless_uniform", "tf.contrib.image.rotate", "slim.one_hot_encoding"]
)
def test_the_table_knows_pure_functions(name):
    assert set(effects_of_name(name)) <= {Effect.TENSOR_OP}


CROP = "c = tf.random_crop(x, [2])\n"
NEEDED = [
    "x = c",
    "x += c",
    "x = c if FLAGS.a else -c",
    "if FLAGS.a:\n    x = c\nelse:\n    raise ValueError",
    "if FLAGS.a:\n    x = c\nelse:\n    x = c * 2",
    "x = {'a': c, 'b': x}['a']",
    "views = {}\nviews['a'] = c\nx = views['a']",
    "views = []\nviews.append(c)\nx = tf.add_n(views)",
    "x = tf.add_n([v * 2 for v in [c, x]])",
    "x = tf.add_n(list({'a': c}.values()))",
    "for v in [c, x]:\n    x = x + v",
    "x, _ = c, x",
    "x = (lambda v: v)(c)",
    "def same(v, **rest):\n    return v\nx = same(c, **{})",
    "x = tf.cond(x[0] > 0, lambda: c, lambda: x)",
    "def pick():\n    return c\nx = tf.cond(x[0] > 0, pick, pick)",
    "with tf.control_dependencies([c]):\n    x = tf.identity(x)",
    "x = collections.namedtuple('View', 'a b')(a=c, b=x).a",
    "for _ in range(FLAGS.n):\n    c = c * 2\nx = c",
]
IDLE = [
    "",
    "x = c if FLAGS.a else x",
    "x = FLAGS.a and c",
    "x = tf.reshape(x, tf.shape(c))",
    "x = tf.reshape(x, c.get_shape())",
    "x = {'a': c, 'b': x}['b']",
    "x = [c, x][FLAGS.n]",
    "_, x = c, x",
    "if FLAGS.a:\n    c = x\nx = c",
    "for _ in range(FLAGS.n):\n    x = c",
    "for _ in range(FLAGS.n):\n    c = x\nx = c",
    "try:\n    c = x\nexcept ValueError:\n    pass\nx = c",
    "x = tf.add_n([v for v in [c, x] if FLAGS.a])",
    "def second(u, v):\n    return v\nx = second(c, x)",
    "def early(u, v):\n    if FLAGS.a:\n        return v\n    return u\nx = early(c, x)",
]


@pytest.mark.parametrize("steps", NEEDED + IDLE)
def test_a_map_is_pruned_unless_the_batch_surely_needs_each_op_that_can_fail(steps):
    text, outcome = rewritten(CROP + steps)
    assert outcome == "plain"
    assert ("only_needed" in text) is (steps in IDLE)


def test_an_unused_draw_of_constants_needs_no_pruning():
    text, _ = rewritten("coin = tf.random_uniform([])\nx = x * coin if FLAGS.a else x")
    assert "only_needed" not in text


CHANGES = [
    "rows[0] = 1",
    "rows.T[0] += 1",
    "rows.fill(0)",
    "view = rows.reshape(-1)\nview *= 2",
    "np.copyto(rows, 0)",
    "np.add(rows, 1, rows)",
    "y = np.clip(rows, 0, 1, out=rows)",
    "for row in rows:\n    row -= 1",
    "held = {'a': rows}\nheld['a'][0] = 1",
    "def clear(table):\n    table[:] = 0\nclear(rows)",
    "import other\nother.prepare(rows)",
]
LOOKS = [
    "print(rows.mean(), len(rows))",
    "other = rows + 1\nother[0] = 1\nprint(other)",
    "other = np.array(rows)\nother.sort()",
    "np.save('copy', rows)",
    "def fresh(table):\n    new = table.copy()\n    new[0] = 1\n    return new\nprint(fresh(rows))",
    "class Box:\n    def __init__(self):\n        self.load = 1\nprint(Box())",
]


@pytest.mark.parametrize("between", CHANGES + LOOKS)
def test_rows_that_may_change_after_their_producer_go_to_the_shim(between):
    _, outcome = rewritten(between)
    assert ("is changed between" in outcome or "reassigned" in outcome) is (between in CHANGES)
    assert (outcome == "plain") is (between in LOOKS)


@pytest.mark.parametrize(
    ("above", "steps"),
    [
        ("sizes = iter([1, 2])", "x = x * next(sizes)\nprint(next(sizes))"),
        ("file = open('a')", "x = x * int(file.read(1))\nprint(file.read(1))"),
        ("k = 1\ndef bump():\n    global k\n    k += 1", "x = x * k\nbump()"),
    ],
)
def test_a_statement_that_stays_must_not_overtake_a_step_that_shares_its_state(above, steps):
    assert "is changed between" in rewritten(steps, f"rows = [1]\n{above}")[1]


STEP = "step = tf.Variable(0)\n"
CHANGING = [
    "k = tf.get_default_graph().get_tensor_by_name('gain:0')",
    "with tf.control_dependencies([tf.assign_add(step, 1)]):\n    k = tf.constant(1)",
    "k = tf.while_loop(lambda i: i < 2, lambda i: i + step, [0])",
    "k = collections.namedtuple('Gains', 'a b')(a=1, b=2)._replace(a=step).a",
    "k = collections.namedtuple('Gains', 'a b')(step, 2).a",
    "FLAGS.gain = step\nk = getattr(FLAGS, 'gain')",
    "def scaled(v):\n    return v * 2\nk = functools.partial(scaled, step)()",
    "def first(*values):\n    return values[0]\nk = first(step)",
    "def same(v):\n    return v\nk = {'a': same}['a'](step)",
    "k = (lambda v: v)(step)",
    "k = list(map(lambda v: v, [step]))[0]",
]
STEADY = [
    "k = collections.namedtuple('Gains', 'a b')(a=1, b=step).a",
    "k = collections.namedtuple('Gains', 'a b')(a=1, b=2)._replace(b=step).a",
    "k = step.get_shape().as_list()",
    "k = tf.Session().run(step)",
    "k = os.path.getsize(str(step))",
    "def same(v):\n    return v\nk = {'a': same}['a'](2)",
]


@pytest.mark.parametrize("above", CHANGING + STEADY)
def test_only_a_steady_value_is_captured(above):
    _, outcome = rewritten("x = x * k", f"rows = [1]\n{STEP}{above}")
    assert ("state that can change" in outcome) is (above in CHANGING)
    assert (outcome == "plain") is (above in STEADY)


@pytest.mark.parametrize(
    "above",
    [
        "import tflearn\nk = tflearn.get_training_mode()",
        "from elsewhere import *\nk = schedule()",
        "def same(v):\n    return v\nHOOKS = [same]\nk = same(1)",
    ],
)
def test_a_value_from_unknown_code_is_not_captured(above):
    assert rewritten("x = x * k", f"rows = [1]\n{above}")[1].startswith("shim")


@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        ("class Twice:\n    def __call__(self, v):\n        return v * 2\nx = Twice()(x)", "plain"),
        ("class Layer(tf.keras.Model):\n    pass\nx = Layer()(x)", "shim"),
        ("STEPS = {}\nSTEPS['a'] = tf.abs\nx = STEPS['a'](x)", "plain"),
        ("STEPS = [tf.abs]\nSTEPS.insert(0, FLAGS.f)\nx = STEPS[0](x)", "shim"),
    ],
)
def test_a_step_that_cannot_be_followed_does_not_move(steps, outcome):
    *above, last = steps.split("\n")
    assert rewritten(last, "\n".join(["rows = [1]", *above]))[1].startswith(outcome)


@pytest.mark.parametrize("step", ["given(x)", "given.apply(x)"])
def test_a_step_from_outside_the_tree_does_not_move(step):
    source = f"{START}def inputs(rows, given):\n    {READ}    x = {step}\n    {BATCH}"
    assert "not known" in outcomes_of(rewrite_sources({"main.py": source}))[0]


def test_a_handler_that_draws_is_seen_through_its_decoder():
    above = """
        rows = ["a"]
        class Noise(tf.contrib.slim.tfexample_decoder.ItemHandler):
            def tensors_to_item(self, tensors):
                return tf.random_uniform([], seed=1)
        decoder = tf.contrib.slim.tfexample_decoder.TFExampleDecoder({}, {"a": Noise([])})
        print(decoder)"""
    assert "random tensor" in rewritten("x, = decoder.decode(x, ['a'])", above)[1]


@pytest.mark.parametrize(
    ("step", "threads", "calls"),
    [
        ("tf.py_func(abs, [x], tf.int32)", "FLAGS.threads", "FLAGS.threads"),
        ("x + tf.random_gamma([], 1.0, None, tf.float32, 7)", "3", "3"),
        ("tf.py_func(abs, [x], tf.int32)", "1", None),
        ("x + tf.random_gamma([], 1.0)", "1", "32"),
    ],
)
@pytest.mark.parametrize("is_upstream", [False, True])
def test_a_map_keeps_the_threads_where_order_shows(step, threads, calls, is_upstream):
    source = f"{READ}x = {step}\n"
    if is_upstream:
        source = f"def read():\n    {READ}    return {step}\nx = read()\n"
    source = f"{START}rows = [1]\n{source}b = tf.train.batch([x], 4, {threads})\n"
    text = rewrite_sources({"main.py": source}).changed["main.py"].text
    assert f"num_parallel_calls={calls})" in text if calls else "num_parallel_calls" not in text
