"""Loads the old files as a migrated program of one kind of Keras does, and checks them."""

import json
import pickle
import sys

import numpy as np
import pytest

from tfmigrate.compat.tf1 import restore_tf1_behavior

kind = sys.argv[1]
restore_tf1_behavior(keras="2.2.4" if kind == "standalone" else "")
import tensorflow as tf  # noqa: E402
import tf_keras  # noqa: E402

keras = tf_keras if kind == "standalone" else tf.compat.v1.keras
WORDS, TAGS = np.array([[1, 4, 2, 0], [3, 1, 0, 0], [2, 2, 1, 4]]), np.eye(3)
with open("expected.json") as file:
    expected = json.load(file)


def check(model, writer, stage):
    np.testing.assert_allclose(
        model.predict(WORDS), expected[writer][stage], atol=2e-4, err_msg=f"{writer}: {stage}"
    )


for writer in ("standalone", "tf_keras"):
    model = keras.models.load_model(f"{writer}.h5")
    check(model, writer, "predictions")
    if writer == kind:  # The next step shows that the optimizer has its state.
        model.train_on_batch(WORDS, TAGS)
        assert model.metrics_names == ["loss", "acc"]
        trained = model.get_weights()
        model.load_weights(f"{writer}_weights.h5")
        check(model, writer, "predictions")
        model.set_weights(trained)
        check(model, writer, "after a step")

    path = f"{writer}_lambda.h5"
    with pytest.raises(ValueError, match='"half" was saved .* bytecode .*load_weights'):
        keras.models.load_model(path)
    check(keras.models.load_model(path, {"half": lambda x: x / 2}), writer, "with a Lambda")
    half = keras.layers.Lambda(lambda x: x / 2, input_shape=(4,))
    rebuilt = keras.Sequential([half, keras.layers.Dense(1)])
    rebuilt.load_weights(path)
    check(rebuilt, writer, "with a Lambda")

with open("tokenizer.pickle", "rb") as file:
    assert pickle.load(file).texts_to_sequences(["not to be"]) == [[4, 1, 2]]
