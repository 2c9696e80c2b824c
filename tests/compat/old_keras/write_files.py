"""Writes the files beside it. Run it from this folder on TF 1.15.5 with Keras 2.2.4.

PYTHONPATH must have migrator/verify.
"""

import json
import pickle

import keras
import numpy as np
import tensorflow as tf
from probe.model import keras_races

keras_races.fix()
WORDS, TAGS = np.array([[1, 4, 2, 0], [3, 1, 0, 0], [2, 2, 1, 4]]), np.eye(3)
expected = {}
for name, library in (("standalone", keras), ("tf_keras", tf.keras)):
    layers = library.layers
    inner = library.Sequential([layers.Dense(2, input_shape=(4,)), layers.BatchNormalization()])
    words = layers.Input((4,))
    read = layers.Bidirectional(layers.GRU(2, unroll=True))(
        layers.Embedding(5, 2, mask_zero=True)(words)
    )
    model = library.Model(words, layers.Dense(3, activation="softmax")(inner(read)))
    model.compile(library.optimizers.SGD(0.05, 0.9), "categorical_crossentropy", ["accuracy"])
    model.fit(WORDS, TAGS, epochs=3, verbose=0)
    model.save(f"{name}.h5")
    model.save_weights(f"{name}_weights.h5")
    expected[name] = {"predictions": model.predict(WORDS).tolist()}
    model = library.models.load_model(f"{name}.h5")
    model.train_on_batch(WORDS, TAGS)
    expected[name]["after a step"] = model.predict(WORDS).tolist()

    model = library.Sequential([layers.Lambda(lambda x: x / 2, input_shape=(4,), name="half")])
    model.add(layers.Dense(1))
    model.save(f"{name}_lambda.h5")
    expected[name]["with a Lambda"] = model.predict(WORDS).tolist()

tokenizer = keras.preprocessing.text.Tokenizer()
tokenizer.fit_on_texts(["to be or not to be"])
with open("tokenizer.pickle", "wb") as file:
    pickle.dump(tokenizer, file)
with open("expected.json", "w") as file:
    json.dump(expected, file)
