"""`tfmigrate verify` on an Estimator program."""

import json

from tests.migrator.test_verify import migrated, needs_tensorflow, on_both_tensorflows, verify

# Only its predictions can differ, so one run shows that training and evaluation agree.
PROGRAM = """\
import numpy as np
import tensorflow as tf


def model_fn(features, labels, mode):
    hidden = tf.layers.dropout(tf.layers.dense(features, 3), training=mode == "train")
    guess = tf.layers.dense(hidden, 1)
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.estimator.EstimatorSpec(mode, guess * 2.0)
    loss = tf.losses.mean_squared_error(labels, guess)
    step = tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)


x = np.random.RandomState(0).randn(6, 2).astype("float32")
feed, model = tf.estimator.inputs.numpy_input_fn, tf.estimator.Estimator(model_fn, "model")
model.train(feed(x, x[:, :1], 3, 1, shuffle=True))
model.evaluate(feed(x, x[:, :1], 6, 1, shuffle=False))
print(list(model.predict(feed(x, None, 6, 1, shuffle=False))))
"""


@needs_tensorflow
@on_both_tensorflows
def test_an_estimator_agrees_up_to_a_changed_prediction(tree, tf1_python):
    migrated(tree, {"train.py": PROGRAM})
    script = tree / "train.py"
    script.write_text(script.read_text().replace("guess * 2.0", "guess * 2.1"))
    options = ["--tf1-python", tf1_python] if tf1_python else []
    result = verify(".", *options, "--steps", "5", "--format", "json", "--", "train.py")

    assert result.exit_code == 1, result.output
    report = json.loads(result.stdout)
    assert [pipeline["same"] for pipeline in report["pipelines"]] == [True] * 3, report
    line = script.read_text().partition("guess * 2.1")[0].count("\n") + 1
    assert report["model"]["steps"] == 2
    assert report["model"]["difference"]["place"] == f"train.py:{line}"
    assert not (tree / "model").exists()
