"""Layers of Keras 1 that Keras 2 still had: `Merge`, `Highway`, `MaxoutDense` and `Recurrent`."""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

from functools import reduce
from typing import Any

import tensorflow as tf
from tf_keras.src import activations, backend, layers
from tf_keras.src.engine.base_layer import Layer
from tf_keras.src.engine.input_spec import InputSpec
from tf_keras.src.utils.generic_utils import to_list

from .backend import batch_dot, int_shape

_PAIRWISE = {"sum": tf.add, "ave": tf.add, "mul": tf.multiply, "max": tf.maximum}


class Merge(Layer):  # type: ignore[misc]
    def __init__(
        self,
        layers: Any = None,
        mode: Any = "sum",
        concat_axis: int = -1,
        dot_axes: Any = -1,
        output_shape: Any = None,
        output_mask: Any = None,
        arguments: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sources, self.supports_masking = layers, True
        self.mode, self.concat_axis, self.dot_axes = mode, concat_axis, dot_axes
        self._stated_shape, self._stated_mask, self.arguments = output_shape, output_mask, arguments

    def call(self, inputs: Any) -> Any:
        if callable(self.mode):
            return self.mode(inputs, **(self.arguments or {}))
        if self.mode == "concat":
            return backend.concatenate(inputs, self.concat_axis)
        if self.mode in _PAIRWISE:
            merged = reduce(_PAIRWISE[self.mode], inputs)
            return merged / len(inputs) if self.mode == "ave" else merged
        (x, y), axes = inputs, self.dot_axes
        axes = [axes % backend.ndim(one) for one in inputs] if isinstance(axes, int) else axes
        if self.mode == "dot":
            return batch_dot(x, y, axes)
        lengths = backend.sqrt(batch_dot(x, x, axes) * batch_dot(y, y, axes))
        return tf.expand_dims(batch_dot(x, y, axes) / tf.maximum(lengths, backend.epsilon()), 1)

    def compute_output_shape(self, input_shape: Any) -> Any:
        stated = self._stated_shape
        return stated(input_shape) if callable(stated) else stated and (input_shape[0][0], *stated)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        masks = [one for one in mask or () if one is not None]
        if masks and callable(self.mode):
            return self._stated_mask(mask) if callable(self._stated_mask) else self._stated_mask
        if masks and self.mode == "concat":
            return layers.Concatenate(self.concat_axis, name=self.name).compute_mask(inputs, mask)
        return reduce(tf.logical_and, masks) if masks and self.mode in _PAIRWISE else None

    def get_config(self) -> dict[str, Any]:
        settings = {"mode": self.mode, "concat_axis": self.concat_axis, "dot_axes": self.dot_axes}
        return {**super().get_config(), **settings}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**{name: value for name, value in config.items() if not name.endswith("_type")})


def merge(inputs: Any, *args: Any, **kwargs: Any) -> Any:
    return Merge(None, *args, **kwargs)(inputs)


class _WithWeights(Layer):  # type: ignore[misc]
    def __init__(self, init: Any, bias: bool = True, **kwargs: Any) -> None:
        self._settings = {
            weight: {
                kind: kwargs.pop(f"{weight}_{kind}", None) for kind in ("regularizer", "constraint")
            }
            for weight in "Wb"
        }
        super().__init__(**{name: value for name, value in kwargs.items() if value is not None})
        self.init, self.bias = init, bias

    def _weight(self, name: str, shape: Any, initializer: Any) -> Any:
        if name.startswith("b") and not self.bias:
            return 0.0
        return self.add_weight(name, shape, initializer=initializer, **self._settings.get(name, {}))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "init": self.init, "bias": self.bias}


class Highway(_WithWeights):
    """After Srivastava, Greff and Schmidhuber, "Highway Networks"."""

    def __init__(self, init: Any = "glorot_uniform", activation: Any = None, **kwargs: Any) -> None:
        kwargs.pop("transform_bias", None)
        super().__init__(init, **kwargs)
        self.activation = activations.get(activation)

    def build(self, input_shape: Any) -> None:
        width = input_shape[1]
        self.W, self.W_carry = (
            self._weight(n, (width, width), self.init) for n in ("W", "W_carry")
        )
        self.b, self.b_carry = (
            self._weight("b", [width], "zero"),
            self._weight("b_carry", [width], "one"),
        )

    def call(self, x: Any) -> Any:
        gate = tf.sigmoid(x @ self.W_carry + self.b_carry)
        return gate * self.activation(x @ self.W + self.b) + (1 - gate) * x

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "activation": activations.serialize(self.activation)}


class MaxoutDense(_WithWeights):
    """After Goodfellow and others, "Maxout Networks"."""

    def __init__(
        self, output_dim: int, nb_feature: int = 4, init: Any = "glorot_uniform", **kwargs: Any
    ) -> None:
        super().__init__(init, **kwargs)
        self.output_dim, self.nb_feature = output_dim, nb_feature

    def build(self, input_shape: Any) -> None:
        self.W = self._weight("W", (self.nb_feature, input_shape[1], self.output_dim), self.init)
        self.b = self._weight("b", (self.nb_feature, self.output_dim), "zero")

    def call(self, x: Any) -> Any:
        return tf.reduce_max(backend.dot(x, self.W) + self.b, 1)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "output_dim": self.output_dim,
            "nb_feature": self.nb_feature,
        }


_RECURRENT_SETTINGS = {
    **dict.fromkeys(
        ("return_sequences", "return_state", "go_backwards", "stateful", "unroll"), False
    ),
    "implementation": 0,
}


class Recurrent(Layer):  # type: ignore[misc]
    """The base of recurrent layers that define `step`, `units` and `states`."""

    states: list[Any]
    built: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        settings = {name: kwargs.pop(name, usual) for name, usual in _RECURRENT_SETTINGS.items()}
        super().__init__(**kwargs)
        for name, value in {**settings, **dict(zip(settings, args))}.items():
            setattr(self, name, value)
        self.supports_masking, self.input_spec = True, [InputSpec(ndim=3)]
        self.state_spec, self.dropout, self.recurrent_dropout = None, 0, 0

    def step(self, inputs: Any, states: Any) -> Any:
        raise NotImplementedError

    def preprocess_input(self, inputs: Any, training: Any = None) -> Any:
        return inputs

    def get_constants(self, inputs: Any, training: Any = None) -> list[Any]:
        return []

    def get_initial_state(self, inputs: Any) -> list[Any]:
        return [tf.zeros([tf.shape(inputs)[0], self.units], inputs.dtype) for _ in self.states]

    def __call__(self, inputs: Any, initial_state: Any = None, **kwargs: Any) -> Any:
        inputs = to_list(inputs) + ([] if initial_state is None else tf.nest.flatten(initial_state))
        if len(inputs) == 1:
            return super().__call__(inputs[0], **kwargs)
        if not self.built:
            with backend.name_scope(self.name):
                self.build([int_shape(one) for one in inputs])
        self.built, self.input_spec = True, [to_list(self.input_spec)[0], *[None] * len(inputs[1:])]
        try:
            return super().__call__(inputs, **kwargs)
        finally:
            self.input_spec = self.input_spec[:1]

    def call(
        self, inputs: Any, mask: Any = None, training: Any = None, initial_state: Any = None
    ) -> Any:
        inputs, *given = to_list(inputs)
        first = (
            given
            or initial_state
            or (self.states if self.stateful else self.get_initial_state(inputs))
        )
        constants = self.get_constants(inputs, training=None)
        last, outputs, states = backend.rnn(
            self.step,
            self.preprocess_input(inputs, training=None),
            list(first),
            self.go_backwards,
            to_list(mask)[0],
            constants,
            self.unroll,
            int_shape(inputs)[1],
        )
        if self.stateful:
            self.add_update(list(zip(self.states, states)))
        output = outputs if self.return_sequences else last
        return [output, *states] if self.return_state else output

    def compute_output_shape(self, input_shape: Any) -> Any:
        batch, steps, *_ = to_list(input_shape)[0]
        shape = (batch, steps, self.units) if self.return_sequences else (batch, self.units)
        return [shape, *[(batch, self.units)] * len(self.states)] if self.return_state else shape

    def compute_mask(self, inputs: Any, mask: Any) -> Any:
        mask = to_list(mask)[0] if self.return_sequences else None
        return [mask, *[None] * len(self.states)] if self.return_state else mask

    def reset_states(self, states: Any = None) -> None:
        if self.states[0] is None:
            shape = to_list(self.input_spec)[0].shape[0], self.units
            self.states = [backend.zeros(shape) for _ in self.states]
        else:
            values = (
                [backend.get_value(s) * 0 for s in self.states]
                if states is None
                else to_list(states)
            )
            backend.batch_set_value(list(zip(self.states, values)))

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            **{name: getattr(self, name) for name in _RECURRENT_SETTINGS},
        }


def dilated(convolution: Any) -> Any:
    """`AtrousConvolution2D` for `Conv2D`."""

    def make(*args: Any, atrous_rate: Any = 1, **kwargs: Any) -> Any:
        return convolution(*args, dilation_rate=atrous_rate, **kwargs)

    return make
