"""The bijectors of `tf.contrib.distributions` that act on each number, or combine other ones.

The base class derives a missing log-determinant from the other one.
"""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import tensorflow as tf
from tensorflow.python.ops.distributions.bijector_impl import Bijector
from tensorflow.python.ops.distributions.util import softplus_inverse

from .distribution_base import checked, non_negative, nonzero, optional, positive

_log, _log1p = tf.math.log, tf.math.log1p


class _Elementwise(Bijector):  # type: ignore[misc]
    def __init__(self, validate_args: bool = False, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(
            forward_min_event_ndims=0, validate_args=validate_args, name=name, **kwargs
        )


class PowerTransform(_Elementwise):
    """`(1 + power * x) ** (1 / power)`, which is `exp(x)` at power 0."""

    def __init__(
        self, power: Any = 0.0, validate_args: bool = False, name: str = "power_transform"
    ) -> None:
        self.power = tf.get_static_value(power)
        if self.power is None or self.power < 0:
            raise ValueError("`power` must be a non-negative constant.")
        super().__init__(validate_args, name)

    def _log_forward(self, x: Any) -> Any:
        x = checked(x, self.validate_args, lambda x: non_negative(1 + self.power * x))
        return _log1p(x * self.power) / self.power if self.power else x

    def _forward(self, x: Any) -> Any:
        return tf.exp(self._log_forward(x))

    def _inverse(self, y: Any) -> Any:
        log = _log(checked(y, self.validate_args, positive))
        return tf.math.expm1(log * self.power) / self.power if self.power else log

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return (1 - self.power) * self._log_forward(x)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return (self.power - 1) * _log(checked(y, self.validate_args, positive))


class Exp(PowerTransform):
    def __init__(self, validate_args: bool = False, name: str = "exp") -> None:
        super().__init__(0.0, validate_args, name)


class Sigmoid(_Elementwise):
    def _forward(self, x: Any) -> Any:
        return tf.sigmoid(x)

    def _inverse(self, y: Any) -> Any:
        return _log(y) - _log1p(-y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return tf.math.log_sigmoid(x) + tf.math.log_sigmoid(-x)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -_log(y) - _log1p(-y)


class Softplus(_Elementwise):
    def __init__(
        self, hinge_softness: Any = None, validate_args: bool = False, name: str = "softplus"
    ) -> None:
        self.hinge_softness = optional(hinge_softness)
        self._softness = checked(
            1.0 if hinge_softness is None else hinge_softness, validate_args, nonzero
        )
        super().__init__(validate_args, name)

    def _in_units(self, value: Any) -> Any:
        return value / tf.cast(self._softness, value.dtype)

    def _forward(self, x: Any) -> Any:
        return tf.cast(self._softness, x.dtype) * tf.nn.softplus(self._in_units(x))

    def _inverse(self, y: Any) -> Any:
        return tf.cast(self._softness, y.dtype) * softplus_inverse(self._in_units(y))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return tf.math.log_sigmoid(self._in_units(x))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -_log(-tf.math.expm1(-self._in_units(y)))


class Softsign(_Elementwise):
    def _gap(self, y: Any) -> Any:
        return checked(1 - abs(y), self.validate_args, positive)

    def _forward(self, x: Any) -> Any:
        return tf.nn.softsign(x)

    def _inverse(self, y: Any) -> Any:
        return y / self._gap(y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -2 * _log1p(abs(x))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -2 * _log(self._gap(y))


class Square(_Elementwise):
    def _forward(self, x: Any) -> Any:
        return tf.square(checked(x, self.validate_args, non_negative))

    def _inverse(self, y: Any) -> Any:
        return tf.sqrt(checked(y, self.validate_args, non_negative))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return math.log(2) + _log(x)


class AbsoluteValue(_Elementwise):
    """Not injective: the inverse is a pair."""

    _is_injective = False

    def __init__(self, validate_args: bool = False, name: str = "absolute_value") -> None:
        super().__init__(validate_args, name, is_constant_jacobian=True)

    def _forward(self, x: Any) -> Any:
        return abs(x)

    def _inverse(self, y: Any) -> Any:
        y = checked(y, self.validate_args, non_negative)
        return -y, y

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return (tf.zeros([], y.dtype),) * 2


class AffineScalar(_Elementwise):
    def __init__(
        self,
        shift: Any = None,
        scale: Any = None,
        validate_args: bool = False,
        name: str = "affine_scalar",
    ) -> None:
        self.shift = optional(shift)
        self.scale = None if scale is None else checked(scale, validate_args, nonzero)
        self._shift, self._scale = (
            0 if shift is None else self.shift,
            1 if scale is None else self.scale,
        )
        super().__init__(validate_args, name, is_constant_jacobian=True)

    def _forward(self, x: Any) -> Any:
        return x * self._scale + self._shift

    def _inverse(self, y: Any) -> Any:
        return (y - self._shift) / self._scale

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return _log(abs(tf.cast(self._scale, x.dtype)))


class SinhArcsinh(_Elementwise):
    def __init__(
        self,
        skewness: Any = None,
        tailweight: Any = None,
        validate_args: bool = False,
        name: str = "SinhArcsinh",
    ) -> None:
        self.skewness = tf.convert_to_tensor(0.0 if skewness is None else skewness)
        weight = tf.convert_to_tensor(
            1.0 if tailweight is None else tailweight, self.skewness.dtype
        )
        self.tailweight = checked(weight, validate_args, positive)
        super().__init__(validate_args, name)

    def _forward(self, x: Any) -> Any:
        return tf.sinh((tf.asinh(x) + self.skewness) * self.tailweight)

    def _inverse(self, y: Any) -> Any:
        return tf.sinh(tf.asinh(y) / self.tailweight - self.skewness)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        angle = tf.asinh(x)
        return _log(
            tf.cosh((angle + self.skewness) * self.tailweight) / tf.cosh(angle) * self.tailweight
        )


class Inline(Bijector):  # type: ignore[misc]
    """Made of the functions that are given."""

    def __init__(
        self,
        forward_fn: Any = None,
        inverse_fn: Any = None,
        inverse_log_det_jacobian_fn: Any = None,
        forward_log_det_jacobian_fn: Any = None,
        forward_event_shape_fn: Any = None,
        forward_event_shape_tensor_fn: Any = None,
        inverse_event_shape_fn: Any = None,
        inverse_event_shape_tensor_fn: Any = None,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        forward_min_event_ndims: int | None = None,
        inverse_min_event_ndims: int | None = None,
        name: str = "inline",
    ) -> None:
        for parameter, function in dict(locals()).items():
            if parameter.endswith("_fn") and function is not None:
                setattr(self, f"_{parameter.removesuffix('_fn')}", function)
        ranks = forward_min_event_ndims, inverse_min_event_ndims
        super().__init__(None, is_constant_jacobian, validate_args, None, *ranks, name)


def _require_injective(*bijectors: Any) -> None:
    if not all(bijector._is_injective for bijector in bijectors):
        raise NotImplementedError("This needs injective bijectors.")


class Invert(Bijector):  # type: ignore[misc]
    def __init__(self, bijector: Any, validate_args: bool = False, name: str | None = None) -> None:
        _require_injective(bijector)
        self.bijector = bijector
        for hook in ("", "_log_det_jacobian", "_event_shape", "_event_shape_tensor"):
            for own, other in (("_forward", "_inverse"), ("_inverse", "_forward")):
                setattr(self, own + hook, getattr(bijector, other + hook))
        ranks = bijector.inverse_min_event_ndims, bijector.forward_min_event_ndims
        settings = bijector.is_constant_jacobian, validate_args, bijector.dtype
        super().__init__(None, *settings, *ranks, name or f"invert_{bijector.name}")


def _added_axes(bijector: Any) -> int:
    return int(bijector.inverse_min_event_ndims - bijector.forward_min_event_ndims)


class Chain(Bijector):  # type: ignore[misc]
    """Forward, it applies the last one first."""

    def __init__(
        self, bijectors: Any = None, validate_args: bool = False, name: str | None = None
    ) -> None:
        self.bijectors = parts = bijectors or ()
        _require_injective(*parts)
        needed = added = 0
        for part in reversed(parts):
            needed, added = (
                max(needed, part.forward_min_event_ndims - added),
                added + _added_axes(part),
            )
        is_constant = all(part.is_constant_jacobian for part in parts)
        dtype = next((part.dtype for part in parts if part.dtype), None)
        name = name or "_of_".join(
            ["chain" if parts else "identity", *(part.name for part in parts)]
        )
        super().__init__(None, is_constant, validate_args, dtype, needed, needed + added, name)

    def _through(self, method: str, value: Any) -> Any:
        parts = reversed(self.bijectors) if method.startswith("forward") else self.bijectors
        return reduce(lambda value, part: getattr(part, method)(value), parts, value)

    def _forward(self, x: Any) -> Any:
        return self._through("forward", x)

    def _inverse(self, y: Any) -> Any:
        return self._through("inverse", y)

    def _forward_event_shape(self, shape: Any) -> Any:
        return self._through("forward_event_shape", shape)

    def _inverse_event_shape(self, shape: Any) -> Any:
        return self._through("inverse_event_shape", shape)

    def _forward_event_shape_tensor(self, shape: Any) -> Any:
        return self._through("forward_event_shape_tensor", shape)

    def _inverse_event_shape_tensor(self, shape: Any) -> Any:
        return self._through("inverse_event_shape_tensor", shape)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        total, rank = tf.zeros([], x.dtype), self.forward_min_event_ndims
        for part in reversed(self.bijectors):
            total += part.forward_log_det_jacobian(x, rank)
            x, rank = part.forward(x), rank + _added_axes(part)
        return total

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        total, rank = tf.zeros([], y.dtype), self.inverse_min_event_ndims
        for part in self.bijectors:
            total += part.inverse_log_det_jacobian(y, rank)
            y, rank = part.inverse(y), rank - _added_axes(part)
        return total
