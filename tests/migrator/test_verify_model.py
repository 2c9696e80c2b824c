"""`tfmigrate verify` on programs that train."""

import json
from dataclasses import replace

import pytest

from tests.migrator.test_verify import migrated, needs_tensorflow, on_both_tensorflows, verify
from tfmigrate.verify.capture import Capture
from tfmigrate.verify.model import Gap, TakenStep, read_step
from tfmigrate.verify.page import html_page
from tfmigrate.verify.report import Report
from tfmigrate.verify.status import activity
from tfmigrate.verify.verdict import decide

# Only its last step can differ, so one run shows that all before it agree.
PROGRAM = """\
import os, random
import numpy as np
import tensorflow as tf

data = np.random.RandomState().randn(32, 3, 4).astype("float32") + os.urandom(1)[0] / 256
layers = tf.keras.layers
model = tf.keras.Sequential(
    [layers.Flatten(input_shape=(3, 4)), layers.Dense(8), layers.Dropout(0.5), layers.Dense(1)]
)
model.compile(tf.keras.optimizers.Adam(), "mse")
model.fit(data, data[:, 0, 0], batch_size=16, verbose=0)
model.predict(data)

with tf.Graph().as_default():
    rows = tf.data.Dataset.from_tensor_slices(data).shuffle(32).repeat(2).repeat().batch(4)
    x = rows.make_one_shot_iterator().get_next()
    scale = tf.placeholder(tf.float32, [])
    cell = tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.GRUCell(4), output_keep_prob=0.5)
    outputs, _ = tf.nn.dynamic_rnn(cell, x * scale, dtype=tf.float32)
    noise = tf.py_func(lambda: np.float32(np.random.rand()), [], tf.float32)
    loss = tf.reduce_mean(tf.square(outputs - noise))
    train = tf.train.AdamOptimizer(0.01).minimize(loss)
    last = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        sess.make_callable(train, [scale])(random.random())
        loss.eval({scale: random.choice(range(9)) + random.randint(0, 99) / 99})
        train.run({scale: np.random.rand()})
        sess.run(last, {scale: 1})
"""


@needs_tensorflow
@on_both_tensorflows
def test_an_unseeded_program_agrees_up_to_a_changed_rate(tree, tf1_python):
    migrated(tree, {"train.py": PROGRAM})
    text = (tree / "train.py").read_text().replace("Optimizer(0.5)", "Optimizer(0.55)")
    (tree / "train.py").write_text(text)
    options = ["--tf1-python", tf1_python] if tf1_python else []
    options += ["--steps", "5", "--format", "json", "--report", "page.html"]
    result = verify(".", *options, "--", "train.py")

    assert result.exit_code == 1, result.output
    report = json.loads(result.stdout)
    assert [pipeline["same"] for pipeline in report["pipelines"]] == [True], report
    model, line = report["model"], text[: text.index("0.55")].count("\n") + 1
    assert (model["steps"], model["evaluations"], report["notes"]) == (5, 2, [])
    assert model["losses"]["migrated"] == pytest.approx(model["losses"]["original"], rel=1e-4)
    found = [model["difference"][field] for field in ("step", "role", "place")]
    assert found == ["step 5", "optimizer setting", f"train.py:{line}"]
    assert (tree / "page.html").read_text().count("<circle") == 10


STANDALONE = """\
import numpy as np
import keras

model = keras.Sequential([keras.layers.Dropout(0.5, input_shape=(64,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.train_on_batch(np.ones((4, 64)), np.ones(4))
"""


@needs_tensorflow
def test_the_seeds_that_the_shim_gives_dropout_leave_the_programs_draws_alone(tree):
    """Standalone Keras takes them from NumPy too, and is a library."""
    migrated(
        tree, {"train.py": STANDALONE.replace("np.ones(4)", "np.random.rand(4)")}, "--from", "tf1"
    )
    text = (tree / "train.py").read_text()
    (tree / "train.py").write_text(
        text.replace("model = ", "keras.layers.Dropout(0.5)(keras.Input((1,)), True)\nmodel = ")
    )
    result = verify(".", "--", "train.py")
    assert result.exit_code == 0, result.output


def step(number, loss=1.0, first=None, kind="training"):
    return TakenStep(
        kind, number, "a.py:9", None, False, loss, 2, True, first, [first] * bool(first)
    )


def report(old, new):
    sides = Capture(steps=old, tensorflow="1.15.5"), Capture(steps=new, tensorflow="2.22.1")
    return Report(decide(*sides), *sides, True, False)


def test_steps_alone_are_enough_to_agree():
    steps = [step(1), step(2), step(3, kind="evaluation")]
    same = report(steps, steps)
    assert same.verdict.is_same
    assert same.as_plain_text().endswith("The same model in 2 training steps and 1 evaluation.")
    assert "equal to the last bit" in html_page(same, "a.py")


@pytest.mark.parametrize(("old", "new", "said"), [(2, 1, "got not taken"), (1, 2, "got taken")])
def test_a_step_that_only_one_side_takes_is_a_difference(old, new, said):
    verdict = report(*([step(n + 1) for n in range(count)] for count in (old, new))).verdict
    assert not verdict.is_same
    assert str(verdict.model.difference).startswith("step 2")
    assert str(verdict.model.difference).endswith(said)


def test_the_page_and_the_json_hold_any_name_and_number():
    gap = Gap("step 1", "variable", "<script>", "<b>.py:1", "value", 1.0, float("inf"), [0])
    different = report([step(1, None)], [step(1, float("inf"), gap)])
    page = html_page(different, "<i>.py")
    assert not any(tag in page for tag in ("<script>", "<b>", "<i>", "<svg"))
    assert "variable &lt;script&gt; (&lt;b&gt;.py:1), value at [0]" in page
    assert json.loads(different.as_json(), parse_constant=pytest.fail)["model"]["same"] is False
    assert "The model first differs in step 1." in different.as_text()


def test_the_page_draws_both_curves_from_the_probes_events():
    gap = {"role": "fetch", "name": "loss:0", "place": None, "aspect": "value", "share": 0.25}
    fields = vars(step(1)) | {"largest": [gap | {"expected": 1.0, "actual": 1.00001}]}
    page = html_page(report([step(1), step(2, 0.5)], [read_step(fields), step(2, 0.5)]), "a.py")
    assert page.count('<polyline points="80.0,28.0 692.0,224.0"/>') == 2
    assert "<td>fetch loss:0, value</td>" in page and "<td>25.0%</td>" in page


def test_the_default_mode_says_what_it_does_not_show():
    on_tf1 = report([step(1)], [step(1)])
    assert "Not shown" not in on_tf1.as_text()
    assert "Not shown: that TensorFlow 1" in replace(on_tf1, on_tf1=False).as_text()


def test_other_starting_values_do_not_hide_whether_the_steps_agree():
    gap = Gap("step 1", "starting value", "w", "a.py:1", "value", 1.0, 2.0)
    different = report([step(1)], [replace(step(1), start=gap)])
    assert different.verdict.model.difference is gap
    assert "starting values: the same in 1 training step" in different.as_text()


def test_the_terminal_shows_the_step(tmp_path):
    events, said = tmp_path / "events", []
    for event in ({"event": "started"}, {"event": "draining"}, {"event": "step", "number": 2}):
        with events.open("a") as file:
            print(json.dumps(event), file=file)
        said.append(activity(events, "original", 3).removesuffix(" the original program"))
    assert said == ["Running", "Reading from", "Step 2 of 3 of"]
