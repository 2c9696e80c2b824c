"""Seeded programs give the numbers of TF 1.15.5. Running this module records those anew."""

from pathlib import Path

import pytest

from .recordings import read_recording, record
from .running import migrate, mismatch
from .seeded import calls, models, shuffles

RECORDED = Path(__file__).with_name("seeded") / "recorded"
EAGER = """\
import tensorflow as tf

tf.enable_eager_execution()
rows = tf.data.Dataset.range(50).shuffle(50)
held_out, rest = ({int(row) for row in part} for part in (rows.take(20), rows.skip(20)))
print("shared", len(held_out & rest))
print("paired", all(int(a) == int(b) for a, b in tf.data.Dataset.zip((rows, rows.map(abs)))))
seeded = tf.data.Dataset.range(9).shuffle(9, seed=2)
print("passes", [[int(row) for row in seeded] for _ in range(2)])
"""
OWN_SEEDS = """\
import tensorflow as tf

x, layer = tf.ones([2, 6]), tf.layers.Dropout(0.5, seed=3)
draws = [layer(x, training=True), layer(x, training=True), tf.nn.dropout(x, 0.7, seed=4)]
draws += [tf.random_gamma([3], 2.0, seed=5), tf.random_poisson(3.0, [3], seed=6)]
draws += [tf.multinomial(x, 4, seed=7), tf.keras.initializers.glorot_normal(8)([2, 2])]
print("draws", *tf.Session().run(draws))
"""
LATE_SEED = """\
import tensorflow as tf

w = tf.Variable([[1.0, -2.0], [3.0, 0.5]])
slopes = tf.gradients(tf.reduce_sum(tf.reduce_mean(tf.maximum(w / 2, 0.1) ** 2, 0)), w)
rows = tf.einsum("ij,jk->ik", w, w)
tf.set_random_seed(66)
with tf.Session() as session:
    session.run(w.initializer)
    print("results", *session.run([slopes[0], tf.random_normal([3])]))
"""
UNKNOWN_RANK = """\
import tensorflow as tf

tf.set_random_seed(5)
x = tf.placeholder(tf.int32)
print("columns", tf.Session().run(tf.random_shuffle(tf.transpose(x)), {x: [range(9)]}))
"""
PROGRAMS = {
    "unknown_rank": {"main.py": UNKNOWN_RANK},
    "late_seed": {"main.py": LATE_SEED},
    "calls": calls.program(calls.EXACT[::11]),
    "clipping": calls.program([call for call in calls.EXACT if "clip_by_global" in call]),
    "shuffles": shuffles.program(shuffles.TRIALS[::37]),
    "eager": {"main.py": EAGER},
    "own_seeds": {"main.py": OWN_SEEDS},
    **{f"model_{seed}": models.model(seed) for seed in (4, 5, 9, 10)},
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_migration_prints_what_the_original_did(name, tf2):
    expected = read_recording(RECORDED / f"{name}.json.gz")
    assert mismatch(expected, tf2.run(migrate(PROGRAMS[name])[0])) is None


ORDERS = """\
import tensorflow as tf

told = []
tf.get_logger().setLevel("WARNING")
tf.get_logger().addFilter(lambda entry: told.append(entry.getMessage()))
rows = tf.data.Dataset.range(9)
dataset = {dataset}
{start}
print("told", *[text.split(": ")[0].split("/")[-1] for text in told if "another order" in text])
"""
ONE_SHOT = "dataset.make_one_shot_iterator()"
SHARED = "tf.data.Iterator.from_structure(tf.int64).make_initializer(dataset)"
TWICE = "rows.shuffle(3, 1).shuffle(5, 2)"
NESTED = "rows.flat_map(lambda n: tf.data.Dataset.range(n).shuffle(3, 1).repeat(2))"


@pytest.mark.parametrize(
    ("dataset", "start", "line"),
    [
        (f"{TWICE}.map(abs).repeat()", ONE_SHOT, "dataset ="),
        (f"{TWICE}.repeat()", SHARED, "from_structure"),
        (NESTED, SHARED, "from_structure"),
        (f"{TWICE}.repeat()", ONE_SHOT, None),
        (f"{TWICE}.map(abs).repeat(1)", SHARED, None),
        ("rows.shuffle(3).shuffle(5).map(abs).repeat()", ONE_SHOT, None),
        (NESTED, ONE_SHOT, None),
    ],
)
def test_a_seeded_order_that_differs_is_told_with_its_line(dataset, start, line, tf2):
    files = migrate({"main.py": ORDERS.format(dataset=dataset, start=start)})[0]
    lines = enumerate(files["main.py"].splitlines(), 1)
    places = [f"main.py:{number}" for number, text in lines if line and line in text]
    expected = tf2.run({"main.py": f"print('told', *{places})"})
    assert mismatch(expected.printed, tf2.run(files)) is None


@pytest.mark.tf1
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_recording_is_true(name, tf1):
    assert mismatch(read_recording(RECORDED / f"{name}.json.gz"), tf1.run(PROGRAMS[name])) is None


if __name__ == "__main__":
    from .running import TF1_PYTHON, Runner

    with Runner(TF1_PYTHON) as runner:
        for label, files in PROGRAMS.items():
            record(RECORDED / f"{label}.json.gz", files, runner)
