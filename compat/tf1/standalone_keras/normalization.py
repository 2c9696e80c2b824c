"""Standalone Keras's batch normalization, whose moving averages are not those of `tf.keras`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import backend, constraints, initializers, regularizers
from tf_keras.src.engine.base_layer import Layer

from . import release
from .backend import int_shape, moving_average_update

_KINDS = {"initializer": initializers, "regularizer": regularizers, "constraint": constraints}
_SETTINGS = {
    "beta_initializer": "zeros",
    "gamma_initializer": "ones",
    "moving_mean_initializer": "zeros",
    "moving_variance_initializer": "ones",
    **{f"{w}_{kind}": None for kind in ("regularizer", "constraint") for w in ("beta", "gamma")},
}


class BatchNormalization(Layer):  # type: ignore[misc]
    def __init__(
        self,
        axis: Any = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **kwargs: Any,
    ) -> None:
        settings = {name: kwargs.pop(name, usual) for name, usual in _SETTINGS.items()}
        super().__init__(**kwargs)
        self.supports_masking = True
        self.axis = axis[0] if isinstance(axis, list) and len(axis) == 1 else axis
        self.momentum, self.epsilon, self.center, self.scale = momentum, epsilon, center, scale
        for name, setting in settings.items():
            setattr(self, name, _KINDS[name.rpartition("_")[2]].get(setting))

    def build(self, input_shape: Any) -> None:
        def weight(name: str, trainable: bool) -> Any:
            settings = {kind: getattr(self, f"{name}_{kind}", None) for kind in _KINDS}
            return self.add_weight(name, (input_shape[self.axis],), trainable=trainable, **settings)

        self.gamma = weight("gamma", True) if self.scale else None
        self.beta = weight("beta", True) if self.center else None
        self.moving_mean = weight("moving_mean", False)
        self.moving_variance = weight("moving_variance", False)
        self.built = True

    def call(self, inputs: Any, training: Any = None) -> Any:
        rank = len(int_shape(inputs))
        others = [axis for axis in range(rank) if axis != self.axis % rank]

        def with_averages() -> Any:
            shape = [1 if axis in others else -1 for axis in range(rank)]
            weights = self.moving_mean, self.moving_variance, self.beta, self.gamma
            spread = [weight if weight is None else tf.reshape(weight, shape) for weight in weights]
            return tf.nn.batch_normalization(inputs, *spread, self.epsilon)

        if training is not None and not tf.is_tensor(training) and not training:
            return with_averages()
        normalized, mean, variance = backend.normalize_batch_in_training(
            inputs, self.gamma, self.beta, others, self.epsilon
        )
        if not release.is_before(2, 1, 4):
            count = tf.cast(tf.reduce_prod(tf.gather(tf.shape(inputs), others)), inputs.dtype)
            variance *= count / (count - (1 + self.epsilon))
        for average, value in ((self.moving_mean, mean), (self.moving_variance, variance)):
            self.add_update(moving_average_update(average, value, self.momentum))
        return backend.in_train_phase(normalized, with_averages, training)

    def get_config(self) -> dict[str, Any]:
        plain = ("axis", "momentum", "epsilon", "center", "scale")
        config = {**super().get_config(), **{name: getattr(self, name) for name in plain}}
        for name in _SETTINGS:
            config[name] = _KINDS[name.rpartition("_")[2]].serialize(getattr(self, name))
        return config
