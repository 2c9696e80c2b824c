"""Fixed numbers for the models."""

import numpy as np
import tensorflow as tf


def numbers(*shape, seed=0):
    return np.random.RandomState(seed + sum(shape)).uniform(-1, 1, shape).astype("float32")


def data(*shape, seed=0):
    return tf.constant(numbers(*shape, seed=seed))


def with_gradients(result, *inputs):
    weighted = result * tf.cos(tf.cast(tf.cumsum(tf.ones_like(result), -1), result.dtype))
    return [result, *map(tf.convert_to_tensor, tf.gradients(weighted, list(inputs)))]


def error_of(build):
    """The class of the error, whether it comes as the graph is built or as it runs."""

    def attempt(session):
        try:
            session.run(build())
        except Exception as error:
            return type(error).__name__
        return "none"

    return attempt
