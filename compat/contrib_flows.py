"""The bijectors of `tf.contrib.distributions` on vectors: affine maps and normalizing flows."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops.distributions.bijector_impl import Bijector

from .distribution_base import checked, nonzero, optional
from .scale_operators import applied, perturbed, scale_operator, solved

_v1 = tf.compat.v1


class _OnVectors(Bijector):  # type: ignore[misc]
    def __init__(self, validate_args: bool = False, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(
            forward_min_event_ndims=1, validate_args=validate_args, name=name, **kwargs
        )


class AffineLinearOperator(_OnVectors):
    def __init__(
        self,
        shift: Any = None,
        scale: Any = None,
        validate_args: bool = False,
        name: str = "affine_linear_operator",
    ) -> None:
        self.shift, self.scale = optional(shift), scale
        super().__init__(validate_args, name, is_constant_jacobian=True)

    def _operator(self, x: Any) -> Any:
        """A plain number needs the size of the vectors."""
        return (
            self.scale
            if isinstance(self.scale, tf.linalg.LinearOperator)
            else scale_operator(x, self.scale)
        )

    def _forward(self, x: Any) -> Any:
        return applied(self._operator(x), x) + (0 if self.shift is None else self.shift)

    def _inverse(self, y: Any) -> Any:
        return solved(self._operator(y), y - (0 if self.shift is None else self.shift))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return self._operator(x).log_abs_determinant()


class Affine(AffineLinearOperator):
    def __init__(
        self,
        shift: Any = None,
        scale_identity_multiplier: Any = None,
        scale_diag: Any = None,
        scale_tril: Any = None,
        scale_perturb_factor: Any = None,
        scale_perturb_diag: Any = None,
        validate_args: bool = False,
        name: str = "affine",
    ) -> None:
        scale, factor = scale_identity_multiplier, optional(scale_perturb_factor)
        if factor is None and scale_perturb_diag is not None:
            raise ValueError("scale_perturb_diag needs a scale_perturb_factor.")
        if any(part is not None for part in (scale_diag, scale_tril, factor)):
            base = scale_operator(
                None if factor is None else factor[..., 0], scale, scale_diag, scale_tril
            )
            scale = perturbed(base, factor, scale_perturb_diag)
        elif scale is not None:
            scale = checked(scale, validate_args, nonzero)
        super().__init__(shift, scale, validate_args, name)


class Permute(_OnVectors):
    def __init__(
        self, permutation: Any, validate_args: bool = False, name: str | None = None
    ) -> None:
        self.permutation = tf.convert_to_tensor(permutation)
        known = tf.get_static_value(self.permutation)
        if known is not None and sorted(known) != list(range(len(known))):
            raise ValueError(f"{known} is no permutation.")
        super().__init__(validate_args, name, is_constant_jacobian=True)

    def _forward(self, x: Any) -> Any:
        return tf.gather(x, self.permutation, axis=-1)

    def _inverse(self, y: Any) -> Any:
        return tf.gather(y, tf.math.invert_permutation(self.permutation), axis=-1)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return tf.zeros([], y.dtype)

    _forward_log_det_jacobian = _inverse_log_det_jacobian


class SoftmaxCentered(_OnVectors):
    """The softmax of the vector with a zero appended."""

    def _forward(self, x: Any) -> Any:
        return tf.nn.softmax(tf.concat([x, tf.zeros_like(x[..., :1])], -1))

    def _inverse(self, y: Any) -> Any:
        return tf.math.log(y[..., :-1]) - tf.math.log(y[..., -1:])

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -tf.reduce_sum(tf.math.log(y), -1)

    def _forward_event_shape(self, shape: Any) -> Any:
        return _resized(shape, 1)

    def _inverse_event_shape(self, shape: Any) -> Any:
        return _resized(shape, -1)

    def _forward_event_shape_tensor(self, shape: Any) -> Any:
        return shape[-1:] + 1

    def _inverse_event_shape_tensor(self, shape: Any) -> Any:
        return shape[-1:] - 1


def _resized(shape: Any, more: int) -> Any:
    size = tf.compat.dimension_value(shape[-1])
    return shape if size is None else tf.TensorShape([size + more])


def _width(x: Any) -> int:
    if (size := tf.compat.dimension_value(x.shape[-1])) is None:
        raise NotImplementedError("The last dimension must be known when the graph is built.")
    return int(size)


def _moved(x: Any, shift: Any, log_scale: Any) -> Any:
    return (x if log_scale is None else x * tf.exp(log_scale)) + (0 if shift is None else shift)


def _moved_back(y: Any, shift: Any, log_scale: Any) -> Any:
    return (y - (0 if shift is None else shift)) * (1 if log_scale is None else tf.exp(-log_scale))


def _log_volume(x: Any, _shift: Any, log_scale: Any) -> Any:
    return tf.zeros([], x.dtype) if log_scale is None else tf.reduce_sum(log_scale, -1)


class RealNVP(_OnVectors):
    """The first components stay, and say how to shift and scale the rest (Dinh et al., 2017)."""

    def __init__(
        self,
        num_masked: int,
        shift_and_log_scale_fn: Any,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        if num_masked <= 0:
            raise ValueError("num_masked must be a positive integer.")
        self._kept, self._network = num_masked, shift_and_log_scale_fn
        super().__init__(
            validate_args, name or "real_nvp", is_constant_jacobian=is_constant_jacobian
        )

    def _rest(self, x: Any) -> tuple[Any, ...]:
        if self._kept >= _width(x):
            raise ValueError("num_masked must be less than the size of an event.")
        return x[..., self._kept :], *self._network(x[..., : self._kept], _width(x) - self._kept)

    def _forward(self, x: Any) -> Any:
        return tf.concat([x[..., : self._kept], _moved(*self._rest(x))], -1)

    def _inverse(self, y: Any) -> Any:
        return tf.concat([y[..., : self._kept], _moved_back(*self._rest(y))], -1)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return _log_volume(*self._rest(x))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -_log_volume(*self._rest(y))


def real_nvp_default_template(
    hidden_layers: Any,
    shift_only: bool = False,
    activation: Any = tf.nn.relu,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    def network(x: Any, output_units: int) -> Any:
        for units in hidden_layers:
            x = _v1.layers.dense(x, units, activation, **kwargs)
        x = _v1.layers.dense(x, output_units * (1 if shift_only else 2), **kwargs)
        return (x, None) if shift_only else tuple(tf.split(x, 2, -1))

    return _v1.make_template("real_nvp_default_template", network)


class MaskedAutoregressiveFlow(_OnVectors):
    """Each component is shifted and scaled by those before it (Papamakarios et al., 2017)."""

    def __init__(
        self,
        shift_and_log_scale_fn: Any,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        unroll_loop: bool = False,
        name: str | None = None,
    ) -> None:
        self._network, self._unrolls = shift_and_log_scale_fn, unroll_loop
        name = name or "masked_autoregressive_flow"
        super().__init__(validate_args, name, is_constant_jacobian=is_constant_jacobian)

    def _forward(self, x: Any) -> Any:
        def settle_one_more(y: Any) -> Any:
            return _moved(x, *self._network(y))

        y = settle_one_more(tf.zeros_like(x))  # Outside the loop, since it makes the variables.
        if not self._unrolls:
            rounds = tf.shape(x)[-1] - 1
            return tf.while_loop(
                lambda _: True, lambda y: [settle_one_more(y)], [y], maximum_iterations=rounds
            )[0]
        for _ in range(_width(x) - 1):
            y = settle_one_more(y)
        return y

    def _inverse(self, y: Any) -> Any:
        return _moved_back(y, *self._network(y))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -_log_volume(y, *self._network(y))


def masked_dense(
    inputs: Any,
    units: int,
    num_blocks: Any = None,
    exclusive: bool = False,
    kernel_initializer: Any = None,
    reuse: Any = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """A block of outputs sees the input blocks up to its own, or if exclusive, those before it."""
    mask = np.zeros((_width(inputs), units), np.float32)
    height, width = _width(inputs) // num_blocks, units // num_blocks
    for block in range(num_blocks):
        mask[block * height : (block + 1) * height, (block + exclusive) * width :] = 1
    draw = kernel_initializer or _v1.glorot_normal_initializer()

    def start(shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return draw(shape, dtype, partition_info) * mask

    masking = {"kernel_initializer": start, "kernel_constraint": lambda kernel: kernel * mask}
    return _v1.layers.dense(inputs, units, **masking, name=name, reuse=reuse, **kwargs)


def masked_autoregressive_default_template(
    hidden_layers: Any,
    shift_only: bool = False,
    activation: Any = tf.nn.relu,
    log_scale_min_clip: float = -5.0,
    log_scale_max_clip: float = 3.0,
    log_scale_clip_gradient: bool = False,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    def network(x: Any) -> Any:
        size, hidden = _width(x), x
        for depth, units in enumerate(hidden_layers):
            hidden = masked_dense(hidden, units, size, depth == 0, activation=activation, **kwargs)
        out = masked_dense(hidden, size * (1 if shift_only else 2), size, **kwargs)
        if shift_only:
            return out, None
        shift, log_scale = out[..., 0::2], out[..., 1::2]
        clipped = tf.clip_by_value(log_scale, log_scale_min_clip, log_scale_max_clip)
        return shift, clipped if log_scale_clip_gradient else log_scale + tf.stop_gradient(
            clipped - log_scale
        )

    return _v1.make_template(name or "masked_autoregressive_default_template", network)


class BatchNormalization(_OnVectors):
    """The inverse normalizes the last axis; forward, the moving statistics undo that."""

    def __init__(
        self,
        batchnorm_layer: Any = None,
        training: bool = True,
        validate_args: bool = False,
        name: str = "batch_normalization",
    ) -> None:
        self.batchnorm = batchnorm_layer or _v1.layers.BatchNormalization(
            gamma_constraint=lambda gamma: tf.nn.relu(gamma) + 1e-6
        )
        if self.batchnorm.axis not in (-1, [-1]):
            raise NotImplementedError("The layer must normalize the last axis.")
        self._training = training
        super().__init__(validate_args, name)

    def _layer(self, x: Any) -> Any:
        if not self.batchnorm.built:
            self.batchnorm.build(x.shape)
        return self.batchnorm

    def _log_gain(self, x: Any, variance: Any = None) -> Any:
        layer = self._layer(x)
        variance = layer.moving_variance if variance is None else variance
        return tf.reduce_sum(tf.math.log(layer.gamma) - 0.5 * tf.math.log(variance + layer.epsilon))

    def _forward(self, x: Any) -> Any:
        layer = self._layer(x)
        standard = (x - (layer.beta if layer.center else 0)) / (layer.gamma if layer.scale else 1)
        return standard * tf.sqrt(layer.moving_variance + layer.epsilon) + layer.moving_mean

    def _inverse(self, y: Any) -> Any:
        return self.batchnorm(y, training=self._training)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -self._log_gain(x)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        batch_axes = list(range(y.shape.rank - 1))
        return self._log_gain(y, tf.nn.moments(y, batch_axes)[1] if self._training else None)
