"""The attention mechanisms of `tf.contrib.seq2seq` that are Keras layers.

One gets its memory when it is made, or from a first call with `setup_memory=True`. Later calls
take `[query, state]`. Lengths blank the memory, but only a Keras mask hides it from the scores.
"""

from __future__ import annotations

import math
from typing import Any

import tensorflow as tf

from . import contrib_attention as plain
from .contrib_monotonic_attention import _StartsAtFirstEntry, _with_noise
from .contrib_seq2seq import hardmax
from .sequence_sizes import size_along

_keras, _v1 = tf.keras, tf.compat.v1
_INNER_LAYERS = "query_layer", "memory_layer"


class _BaseAttentionMechanismV2(plain._StartsAtZero, _keras.layers.Layer):  # type: ignore[misc, name-defined]
    _settings: Any = None

    def __init__(
        self,
        memory: Any,
        probability_fn: Any,
        query_layer: Any = None,
        memory_layer: Any = None,
        memory_sequence_length: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": memory_layer and memory_layer.dtype, **kwargs})
        self.query_layer, self.memory_layer = query_layer, memory_layer
        self.probability_fn = self._unmasked_probability_fn = probability_fn
        self.score_mask_value = -math.inf
        self.keys: Any = None
        self.values: Any = None
        self.batch_size, self.supports_masking = None, True
        if memory is not None:
            lengths = memory_sequence_length
            self.values = self(memory if lengths is None else [memory, lengths], setup_memory=True)

    def __call__(self, inputs: Any, state: Any = None, **kwargs: Any) -> Any:
        inputs = inputs if state is None else [inputs, state]  # From an `AttentionWrapper`.
        if not kwargs.get("setup_memory") and self.keys is not None and len(inputs) == 2:
            inputs = [*inputs, self.values]  # A functional model must see where the memory is from.
        return super().__call__(inputs, **kwargs)

    def build(self, input_shape: Any) -> None:
        """Runs twice: for the memory, and for the first query."""
        first = input_shape[0] if isinstance(input_shape, list) else input_shape
        layer = self.memory_layer if self.keys is None else self.query_layer
        if layer is not None and not layer.built:
            layer.build(first)

    def call(self, inputs: Any, mask: Any = None, setup_memory: bool = False, **kwargs: Any) -> Any:
        if not setup_memory:
            if self.keys is None:
                raise ValueError("Attention needs its memory before the first query.")
            return self._calculate_attention(*inputs[:2])
        memory, lengths, *_ = (*inputs, None) if isinstance(inputs, list) else (inputs, None)
        self.built = self.keys is not None  # A model gives the memory again with each trace.
        self._setup_memory(memory, lengths, tf.nest.flatten(mask)[0])
        return self.values

    def _setup_memory(self, memory: Any, lengths: Any = None, mask: Any = None) -> None:
        self.values = plain._prepare_memory(memory, lengths, mask)
        self.keys = self.memory_layer(self.values) if self.memory_layer else self.values
        self.batch_size, self._alignments_size = size_along(self.keys, 0), size_along(self.keys, 1)
        self.probability_fn = lambda score, previous: self._unmasked_probability_fn(
            plain._maybe_mask_score(score, None, mask, self.score_mask_value), previous
        )

    def _calculate_attention(self, query: Any, state: Any) -> tuple[Any, Any]:
        alignments = self.probability_fn(self._score(query), state)
        return alignments, alignments

    def compute_mask(self, inputs: Any, mask: Any = None) -> tuple[None, None]:
        return None, None

    def get_config(self) -> dict[str, Any]:
        inner = {name: getattr(self, name) for name in _INNER_LAYERS}
        layers = {name: _keras.layers.serialize(layer) for name, layer in inner.items() if layer}
        own = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype, "memory": None}
        return {**own, **layers, **(self._settings or {})}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Any:
        layers = {
            name: _keras.layers.deserialize(config[name], custom_objects)
            for name in config.keys() & set(_INNER_LAYERS)
        }
        return cls(**{**config, **layers})


class _BaseMonotonicAttentionMechanismV2(_StartsAtFirstEntry, _BaseAttentionMechanismV2):
    pass


class _Scored(_BaseAttentionMechanismV2):
    """Multiplicative or additive, by its settings; and monotonic if these have a `mode`."""

    def _set_up(
        self, given: tuple[Any, Any, Any, str], kwargs: dict[str, Any], **settings: Any
    ) -> None:
        memory, lengths, dtype, name = given
        dtype, units = dtype or tf.float32, settings["units"]
        for layer in _INNER_LAYERS["scale" in settings :]:
            if not kwargs.get(layer):
                kwargs[layer] = _keras.layers.Dense(units, name=layer, use_bias=False, dtype=dtype)
        if "mode" in settings:
            noise = settings["sigmoid_noise"], settings["sigmoid_noise_seed"]
            probability_fn = _with_noise(*noise, settings["mode"])
        else:
            functions = {"softmax": tf.nn.softmax, "hardmax": hardmax}
            probability_fn = plain._of_score_alone(functions[settings["probability_fn"]])
        self.__dict__.update(
            settings, _settings=settings, _own={}
        )  # The first call builds on them.
        kwargs.update(memory_sequence_length=lengths, name=name, dtype=dtype)
        _BaseAttentionMechanismV2.__init__(self, memory, probability_fn, **kwargs)

    def _wanted_weights(self) -> Any:
        """The name, shape and initializer of each, in the order that saved weights have."""
        settings, constant = self._settings, _v1.constant_initializer
        if settings.get("scale"):
            yield "attention_g", (), constant(1)
        if "normalize" in settings:
            yield "attention_v", [self.units], settings["kernel_initializer"]
        if "mode" in settings:
            yield "attention_score_bias", (), constant(settings["score_bias_init"])
        if settings.get("normalize"):
            yield "attention_g", (), constant(self.units**-0.5)
            yield "attention_b", [self.units], constant(0)

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        for name, shape, start in self._wanted_weights():
            if name not in self._own:
                self._own[name] = self.add_weight(name, shape, initializer=start)
                setattr(self, name, self._own[name])
        self.built = True

    def _score(self, query: Any) -> Any:
        v, g, b, bias = (self._own.get(f"attention_{x}") for x in ("v", "g", "b", "score_bias"))
        if v is None:
            score = plain._luong_score(query, self.keys, g)
        else:
            score = plain._bahdanau_score(self.query_layer(query), self.keys, v, g, b)
        return score if bias is None else score + bias


class LuongAttentionV2(_Scored):
    def __init__(
        self,
        units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: str = "softmax",
        dtype: Any = None,
        name: str = "LuongAttention",
        **kwargs: Any,
    ) -> None:
        given = memory, memory_sequence_length, dtype, name
        self._set_up(given, kwargs, units=units, scale=scale, probability_fn=probability_fn)


class BahdanauAttentionV2(_Scored):
    def __init__(
        self,
        units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: str = "softmax",
        kernel_initializer: Any = "glorot_uniform",
        dtype: Any = None,
        name: str = "BahdanauAttention",
        **kwargs: Any,
    ) -> None:
        self._set_up(
            (memory, memory_sequence_length, dtype, name),
            kwargs,
            units=units,
            normalize=normalize,
            probability_fn=probability_fn,
            kernel_initializer=kernel_initializer,
        )


class LuongMonotonicAttentionV2(_Scored, _BaseMonotonicAttentionMechanismV2):
    def __init__(
        self,
        units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "LuongMonotonicAttention",
        **kwargs: Any,
    ) -> None:
        self._set_up(
            (memory, memory_sequence_length, dtype, name),
            kwargs,
            units=units,
            scale=scale,
            sigmoid_noise=sigmoid_noise,
            sigmoid_noise_seed=sigmoid_noise_seed,
            score_bias_init=score_bias_init,
            mode=mode,
        )


class BahdanauMonotonicAttentionV2(_Scored, _BaseMonotonicAttentionMechanismV2):
    def __init__(
        self,
        units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        kernel_initializer: Any = "glorot_uniform",
        dtype: Any = None,
        name: str = "BahdanauMonotonicAttention",
        **kwargs: Any,
    ) -> None:
        self._set_up(
            (memory, memory_sequence_length, dtype, name),
            kwargs,
            units=units,
            normalize=normalize,
            sigmoid_noise=sigmoid_noise,
            sigmoid_noise_seed=sigmoid_noise_seed,
            score_bias_init=score_bias_init,
            mode=mode,
            kernel_initializer=kernel_initializer,
        )
