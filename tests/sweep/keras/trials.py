"""What the recipes call. It runs on both sides, and so on Python 3.7."""

import json
import sys
import traceback
import warnings
import zlib

import numpy as np

keras = K = None  # The program sets these.


def numbers(*shape, seed=0, scale=1.0):
    return (scale * np.random.RandomState(seed).randn(*shape)).astype("float32")


def shares(*shape, seed=1):
    powers = np.exp(numbers(*shape, seed=seed))
    return powers / powers.sum(-1, keepdims=True)


def classes(*shape, count=3):
    return np.random.RandomState(2).randint(count, size=shape)


def one_hot(*shape):
    return np.eye(shape[-1], dtype="float32")[classes(*shape[:-1], count=shape[-1])]


WORDS = np.array([[1, 4, 2, 0], [3, 0, 0, 0], [2, 2, 1, 4]])


def x(*shape, seed=0):
    return K.constant(numbers(*shape, seed=seed))


def fixed(model, scale=0.5):
    """With weights that depend on nothing but their shapes and places."""
    weights = [numbers(*w.shape, seed=i, scale=scale) for i, w in enumerate(model.get_weights())]
    names = [w.name for layer in model.layers for w in layer.weights]
    model.set_weights([abs(w) if "variance" in names[i] else w for i, w in enumerate(weights)])
    return model


def value(tensor):
    tensors = list(tensor) if isinstance(tensor, (list, tuple)) else [tensor]
    return [K.get_session().run(one) if hasattr(one, "graph") else one for one in tensors]


def slope(function, *shape):
    """A function's values and gradient, also at 0 and far from it."""
    inputs = numbers(*shape) * 3
    inputs.flat[:3] = 0, 30, -30
    source = K.constant(inputs)
    result = function(source)
    return value([result, *K.gradients(K.sum(result * result), [source])])


def trained(model, inputs, targets=None, loss="mse", optimizer=None, steps=2, **settings):
    """The outputs, the logs of some steps, and the weights and outputs after them."""
    fed = {
        name: settings.pop(name) for name in ("sample_weight", "class_weight") if name in settings
    }
    before = fixed(model).predict(inputs, batch_size=len(WORDS))
    if targets is None:
        targets = [numbers(*o.shape) for o in (before if isinstance(before, list) else [before])]
    model.compile(optimizer or keras.optimizers.SGD(0.1), loss, **settings)
    logs = [model.train_on_batch(inputs, targets, **fed) for _ in range(steps)]
    after = model.test_on_batch(inputs, targets)
    return [before, logs, after, model.get_weights(), model.metrics_names]


def layer(make, *shapes, batch=None):
    """Behind a scaling with weights, so that the gradient of its input counts too."""
    inputs = [keras.layers.Input(batch_shape=(batch, *shape)) for shape in shapes]
    scaled = [keras.layers.PReLU()(one) for one in inputs]
    model = keras.models.Model(inputs, make(scaled if len(scaled) > 1 else scaled[0]))
    arrays = [numbers(3, *shape, seed=seed) for seed, shape in enumerate(shapes)]
    return [trained(model, arrays), str(model.output_shape), [one.name for one in model.layers]]


def masked(*layers, **settings):
    embedding = keras.layers.Embedding(5, 3, mask_zero=True, input_length=4)
    return trained(keras.models.Sequential([embedding, *layers]), WORDS, **settings)


def head(activation, targets, loss, width=3, rank=2, scale=1.0, **settings):
    shape = (4, 2)[3 - rank :]
    dense = keras.layers.Dense(width, activation=activation, input_shape=shape)
    inputs = numbers(3, *shape, scale=scale)
    return trained(keras.models.Sequential([dense]), inputs, targets, loss, **settings)


def stepped(optimizer):
    """Some rows of the embedding have a gradient in the first step only."""
    parts = keras.layers
    model = keras.models.Sequential(
        [
            parts.Embedding(5, 3, input_length=4),
            parts.Flatten(),
            parts.Dense(2, kernel_constraint="non_neg"),
        ]
    )
    fixed(model).compile(optimizer, "mse")
    logs = [model.train_on_batch(WORDS % rows, numbers(3, 2)) for rows in (5, 2, 3, 2)]
    return [logs, model.get_weights(), len(model.optimizer.get_weights())]


def small(*more, **settings):
    first = keras.layers.Dense(3, input_shape=(2,), activation="tanh")
    model = fixed(
        keras.models.Sequential([first, *more, keras.layers.Dense(3, activation="softmax")])
    )
    model.compile(
        **{"optimizer": keras.optimizers.SGD(0.3), "loss": "categorical_crossentropy", **settings}
    )
    return model


def batches(size=3, kind=tuple):
    for seed in range(10**6):
        yield kind([numbers(size + seed % 2, 2, seed=seed), one_hot(size + seed % 2, 3)])


def _plain(result):
    if isinstance(result, dict):
        return [[str(key), _plain(result[key])] for key in sorted(result)]
    if isinstance(result, (list, tuple)):
        return list(map(_plain, result))
    if isinstance(result, (np.ndarray, np.generic)):
        return _plain(result.tolist())
    return result if isinstance(result, (int, float, str, type(None))) else str(result)


def run(recipes, path):
    """Writes a line for each recipe, with its result or its error."""
    warnings.simplefilter("ignore")
    for name, recipe in recipes.items():
        K.clear_session()
        np.random.seed(zlib.crc32(name.encode()))
        try:
            result = {"value": _plain(recipe())}
        except Exception:
            result = {"error": "".join(traceback.format_exception(*sys.exc_info())[-3:])[-900:]}
        with open(path, "a") as file:
            print(json.dumps([name, result]), file=file)
