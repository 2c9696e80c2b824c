"""Standalone Keras's initializers, which NumPy's seed makes repeatable."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from tf_keras.src import backend
from tf_keras.src.initializers.initializers import Initializer

from . import release

_TRUNCATED_DEVIATION = 0.87962566103423978  # Of a unit normal that is cut off at two.


class _Configured(Initializer):  # type: ignore[misc]
    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


class Zeros(_Configured):
    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        return backend.constant(0, dtype, shape)


class Ones(_Configured):
    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        return backend.constant(1, dtype, shape)


class Constant(_Configured):
    def __init__(self, value: Any = 0) -> None:
        self.value = value

    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        return backend.constant(self.value, dtype, shape)


class RandomUniform(_Configured):
    def __init__(self, minval: float = -0.05, maxval: float = 0.05, seed: Any = None) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        return backend.random_uniform(shape, self.minval, self.maxval, dtype, _next_seed(self))


class _Normal(_Configured):
    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: Any = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed


class RandomNormal(_Normal):
    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        return backend.random_normal(shape, self.mean, self.stddev, dtype, _next_seed(self))


class TruncatedNormal(_Normal):
    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        return backend.truncated_normal(shape, self.mean, self.stddev, dtype, _next_seed(self))


class VarianceScaling(_Configured):
    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "normal",
        seed: Any = None,
    ) -> None:
        self.scale, self.mode, self.seed = scale, mode.lower(), seed
        self.distribution = distribution.lower()

    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        fan_in, fan_out = _compute_fans(shape)
        fans = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}
        variance = self.scale / max(1.0, fans[self.mode])
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return backend.random_uniform(shape, -limit, limit, dtype, _next_seed(self))
        deviation = math.sqrt(variance) / (1 if release.is_before(2, 2) else _TRUNCATED_DEVIATION)
        return backend.truncated_normal(shape, 0.0, deviation, dtype, _next_seed(self))


class Orthogonal(_Configured):
    def __init__(self, gain: float = 1.0, seed: Any = None) -> None:
        self.gain, self.seed = gain, seed

    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        seed, source = _next_seed(self), np.random
        if seed is not None and release.is_before(2, 2, 5):
            source.seed(seed)
        elif seed is not None:
            source = np.random.RandomState(seed)  # type: ignore[assignment]
        draws = source.normal(size=(math.prod(shape[:-1]), shape[-1]))
        left, _values, right = np.linalg.svd(draws, full_matrices=False)
        return self.gain * (left if left.shape == draws.shape else right).reshape(shape)


class Identity(_Configured):
    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def __call__(self, shape: Any, dtype: Any = None, **_: Any) -> Any:
        if release.is_before(2, 3):  # Squares lay side by side.
            return self.gain * np.tile(np.eye(min(shape)), [size // min(shape) for size in shape])
        return self.gain * np.eye(*shape)


def _next_seed(initializer: Any) -> Any:
    """Since 2.3, a seeded initializer draws other numbers each time."""
    seed = initializer.seed
    if seed is not None and not release.is_before(2, 3):
        initializer.seed += 1
    return seed


def _compute_fans(shape: Any, data_format: str = "channels_last") -> tuple[float, float]:
    sizes = [int(size) for size in shape]
    if not 2 <= len(sizes) <= 5:
        return (math.sqrt(math.prod(sizes)),) * 2
    if data_format == "channels_first" and len(sizes) > 2:
        sizes = [*sizes[2:], sizes[1], sizes[0]]
    return math.prod(sizes[:-1]), math.prod(sizes[:-2]) * sizes[-1]


def _scaled(scale: float, mode: str, distribution: str) -> Any:
    return lambda seed=None: VarianceScaling(scale, mode, distribution, seed)


BY_NAME: dict[str, Any] = {
    **{
        f"{author}_{distribution}": _scaled(scale, mode, distribution)
        for author, scale, mode in (
            ("glorot", 1.0, "fan_avg"),
            ("he", 2.0, "fan_in"),
            ("lecun", 1.0, "fan_in"),
        )
        for distribution in ("normal", "uniform")
    },
    **{
        name: kind
        for kind, aliases in {
            Zeros: "zero zeros",
            Ones: "one ones",
            Constant: "constant",
            RandomUniform: "uniform random_uniform",
            RandomNormal: "normal random_normal",
            TruncatedNormal: "truncated_normal",
            VarianceScaling: "",
            Orthogonal: "orthogonal",
            Identity: "identity",
        }.items()
        for name in (kind.__name__, *aliases.split())
    },
}
