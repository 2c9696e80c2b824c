"""`tf.contrib.mixed_precision`: loss scaling, which keeps float16 gradients from vanishing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import tensorflow as tf

from .wrapped_optimizer import WrappedOptimizer


class LossScaleManager(ABC):
    @abstractmethod
    def get_loss_scale(self) -> Any: ...

    @abstractmethod
    def update_loss_scale(self, finite_grads: Any) -> Any: ...


class FixedLossScaleManager(LossScaleManager):
    def __init__(self, loss_scale: float) -> None:
        if loss_scale < 1:
            raise ValueError("loss scale must be at least 1.")
        self._loss_scale = tf.convert_to_tensor(loss_scale, tf.float32)

    def get_loss_scale(self) -> Any:
        return self._loss_scale

    def update_loss_scale(self, finite_grads: Any) -> Any:
        return tf.no_op()


class ExponentialUpdateLossScaleManager(LossScaleManager):
    """Raises the scale after a run of finite steps, and lowers it after some that were not."""

    def __init__(
        self,
        init_loss_scale: Any,
        incr_every_n_steps: int,
        decr_every_n_nan_or_inf: int = 2,
        incr_ratio: float = 2,
        decr_ratio: float = 0.8,
    ) -> None:
        self._good_limit, self._bad_limit = incr_every_n_steps, decr_every_n_nan_or_inf
        self._incr_ratio, self._decr_ratio = incr_ratio, decr_ratio
        start = tf.convert_to_tensor(init_loss_scale, tf.float32)
        self._loss_scale = tf.compat.v1.Variable(start, False, name="loss_scale")
        self._num_good_steps = tf.compat.v1.Variable(0, False, name="good_steps")
        self._num_bad_steps = tf.compat.v1.Variable(0, False, name="bad_steps")

    def get_loss_scale(self) -> Any:
        return self._loss_scale

    def update_loss_scale(self, finite_grads: Any) -> Any:
        is_good = tf.convert_to_tensor(finite_grads)
        good = tf.where(is_good, self._num_good_steps + 1, 0)
        bad = self._num_bad_steps + tf.cast(~is_good, tf.int32)
        is_due = tf.where(is_good, good >= self._good_limit, bad >= self._bad_limit)
        scale = self._loss_scale
        changed = tf.where(
            is_good, scale * self._incr_ratio, tf.maximum(1.0, scale * self._decr_ratio)
        )
        return tf.group(
            scale.assign(tf.where(is_due & tf.math.is_finite(changed), changed, scale)),
            self._num_good_steps.assign(tf.where(is_due, 0, good)),
            self._num_bad_steps.assign(tf.where(is_due, 0, bad)),
        )


class LossScaleOptimizer(WrappedOptimizer):
    """Differentiates the scaled loss, and skips a step whose gradients are not all finite."""

    def __init__(self, opt: Any, loss_scale_manager: LossScaleManager) -> None:
        super().__init__(opt, False, "LossScale")
        self._loss_scale_manager = loss_scale_manager

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> Any:
        scale = self._loss_scale_manager.get_loss_scale()

        def scaled() -> Any:
            return _times(loss() if callable(loss) else loss, scale)

        wanted = scaled if tf.executing_eagerly() else scaled()
        inverse, pairs = 1 / scale, super().compute_gradients(wanted, *args, **kwargs)
        return [(None if grad is None else _times(grad, inverse), var) for grad, var in pairs]

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        checks = [tf.reduce_all(tf.math.is_finite(grad)) for grad, _ in pairs if grad is not None]
        is_finite = tf.reduce_all(checks)
        step = tf.compat.v1.cond(
            is_finite, lambda: self._optimizer.apply_gradients(pairs, global_step, name), tf.no_op
        )
        return tf.group(step, self._loss_scale_manager.update_loss_scale(is_finite))


def _times(value: Any, factor: Any) -> Any:
    """Makes a sparse gradient dense, as TF 1.15 did."""
    return tf.convert_to_tensor(value) * tf.cast(factor, value.dtype.base_dtype)
