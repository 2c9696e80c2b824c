"""Gives the unseeded draws of Keras's layers the same numbers on both sides.

One side may run them in a Session and the other in a function, where nothing can be fed. So each
becomes a stateless op with a fixed seed: a dropout mask then depends only on its shape and rate.
"""

from __future__ import annotations

from typing import Any

from tensorflow.python.ops import gen_random_ops, gen_stateless_random_ops

from ..patching import replace
from .places import frames

_STATELESS = {
    "random_uniform": "stateless_random_uniform",
    "random_standard_normal": "stateless_random_normal",
    "truncated_normal": "stateless_truncated_normal",
}
_COMPUTING = ("call", "tf__call", "compile", "train_step", "tf__train_step")
_BUILDING = ("build", "add_weight")


def fix() -> None:
    for name, twin in _STATELESS.items():
        replace(gen_random_ops, name, _fixed(getattr(gen_stateless_random_ops, twin)))


def _fixed(stateless: Any) -> Any:
    def draw(real: Any, shape: Any, dtype: Any, seed: Any = 0, seed2: Any = 0, **kw: Any) -> Any:
        if seed or seed2 or not _is_in_layer():
            return real(shape, dtype, seed=seed, seed2=seed2, **kw)
        return stateless(shape, [7, 11], dtype, **kw)

    return draw


def _is_in_layer() -> bool:
    """`tf.layers` and RNN cells are Keras layers too, but run in a Session on both sides."""
    for frame in frames():
        name = frame.f_code.co_name
        if name in _COMPUTING + _BUILDING:
            layer = frame.f_locals.get("self")
            if any(c.__name__ == "Layer" and "keras" in c.__module__ for c in type(layer).__mro__):
                return name in _COMPUTING and not hasattr(layer, "_keras_style")
    return False
