"""The optimizers of `tf.contrib.opt` that wrap another: averaging, clipping and skipping."""

from __future__ import annotations

from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow.python.training.optimizer import Optimizer
from tensorflow.python.training.saving.saveable_object_util import op_list_to_dict

from .wrapped_optimizer import WrappedOptimizer


class MovingAverageOptimizer(WrappedOptimizer):
    """Also keeps an exponential moving average of each variable that it updates."""

    def __init__(
        self,
        opt: Any,
        average_decay: Any = 0.9999,
        num_updates: Any = None,
        sequential_update: bool = True,
    ) -> None:
        super().__init__(opt, False, "MovingAverage")
        self._ema = tf.compat.v1.train.ExponentialMovingAverage(average_decay, num_updates)
        self._sequential_update = sequential_update
        self._partners: dict[str, str] | None = None  # A variable and its average, both ways.

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        step = self._optimizer.apply_gradients(pairs, global_step=global_step, name=name)
        updated = [var for grad, var in pairs if grad is not None]
        with tf.control_dependencies([step] if self._sequential_update else []):
            averaging = self._ema.apply(updated)
        averages = {var.op.name: self._ema.average(var).op.name for var in updated}
        self._partners = {**averages, **{average: own for own, average in averages.items()}}
        return tf.group(step, averaging, name="train_with_avg")

    def swapping_saver(
        self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any
    ) -> Any:
        """Saves each average under its variable's name, and the reverse."""
        if (partners := self._partners) is None:
            raise RuntimeError("Call apply_gradients or minimize before swapping_saver.")
        saved = tf.compat.v1.global_variables() if var_list is None else var_list
        saved = saved if isinstance(saved, dict) else op_list_to_dict(saved)
        pieces = {key: _by_name(key, value) for key, value in saved.items()}
        everything = {own: var for group in pieces.values() for own, var in group.items()}

        def swapped(own: str) -> Any:
            if (partner := partners.get(own, own)) not in everything:
                raise ValueError(f"Variable to swap {partner} is not among those to save.")
            return everything[partner]

        return tf.compat.v1.train.Saver(
            {
                key: list(map(swapped, pieces[key])) if _is_sliced(value) else swapped(key)
                for key, value in saved.items()
            },
            name=name,
            **kwargs,
        )


def _is_sliced(saved: Any) -> bool:
    return not tf.is_tensor(saved) and hasattr(saved, "__len__")


def _by_name(key: str, saved: Any) -> dict[str, Any]:
    return {piece.op.name: piece for piece in saved} if _is_sliced(saved) else {key: saved}


class VariableClippingOptimizer(WrappedOptimizer):
    """After each step, limits the L2 norm of some variables along the given axes."""

    def __init__(
        self,
        opt: Any,
        vars_to_clip_dims: Any,
        max_norm: Any,
        use_locking: bool = False,
        colocate_clip_ops_with_vars: bool = False,
        name: str = "VariableClipping",
    ) -> None:
        super().__init__(opt, use_locking, name)
        self._axes = {var: list(axes) for var, axes in vars_to_clip_dims.items()}
        self._max_norm, self._colocates = max_norm, colocate_clip_ops_with_vars

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        with tf.compat.v1.name_scope(name, self._name) as scope:
            step = self._optimizer.apply_gradients(pairs, global_step=global_step)
            with tf.control_dependencies([step]):
                clips = [self._clip(g, v) for g, v in pairs if g is not None and v in self._axes]
            return tf.group(step, *clips, name=scope)

    def _clip(self, grad: Any, var: Any) -> Any:
        axes = self._axes[var]
        is_by_row = isinstance(grad, tf.IndexedSlices) and 0 not in axes
        with tf.compat.v1.device(var.device if self._colocates else ""):
            now = tf.gather(var, grad.indices) if is_by_row else var.read_value()
            excess = now - tf.clip_by_norm(now, self._max_norm, axes)
        if is_by_row:
            return var.scatter_sub(tf.IndexedSlices(excess, grad.indices), self._use_locking)
        return var.assign_sub(excess, self._use_locking)


class DropStaleGradientOptimizer(WrappedOptimizer):
    """Drops a gradient if the global step has advanced by more than `staleness` meanwhile."""

    def __init__(
        self, opt: Any, staleness: int, use_locking: bool = False, name: str = "DropStaleGradient"
    ) -> None:
        super().__init__(opt, use_locking, name)
        self._staleness = staleness

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> Any:
        with tf.compat.v1.colocate_with(loss):
            self._step_at_start = tf.compat.v1.train.get_global_step() + 0
        with tf.control_dependencies([self._step_at_start]):
            return super().compute_gradients(tf.identity(loss), *args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        with tf.compat.v1.colocate_with(global_step):
            zeros = tf.compat.v1.zeros_initializer()
            dropped = tf.compat.v1.get_variable("stale_counter", [], None, zeros, trainable=False)
            with tf.control_dependencies([grad for grad, _ in pairs if grad is not None]):
                age = tf.reshape(global_step - self._step_at_start, [])

        def accept() -> Any:
            step = self._optimizer.apply_gradients(pairs, global_step=global_step, name=name)
            with tf.control_dependencies([step]):
                return tf.identity(0.0)

        counted = dropped.assign_add(tf.compat.v1.cond(age <= self._staleness, accept, lambda: 1.0))
        share = dropped / tf.cast(global_step + 1, tf.float32)
        tf.compat.v1.summary.scalar("Gradient staleness percentage", share)
        return counted


class MultitaskOptimizerWrapper:
    """Leaves a variable and its slots alone in each step where its gradient is all zeros."""

    def __init__(self, opt: Any) -> None:
        if not isinstance(opt, Optimizer):
            raise TypeError("MultitaskOptimizerWrapper needs a tf.compat.v1.train.Optimizer.")
        self._opt = opt
        for kind in ("", "_resource"):
            for hook in (f"{kind}_apply_dense", f"{kind}_apply_sparse"):
                setattr(opt, hook, partial(_unless_zero, getattr(opt, hook)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._opt, name)


def _unless_zero(update: Any, grad: Any, *args: Any, **kwargs: Any) -> Any:
    values = grad.values if isinstance(grad, tf.IndexedSlices) else grad
    is_needed = tf.math.count_nonzero(values) > 0
    return tf.compat.v1.cond(is_needed, lambda: tf.group(update(grad, *args, **kwargs)), tf.no_op)


def clip_gradients_by_global_norm(gradients_variables: Any, clip_norm: Any = 20.0) -> Any:
    """The clipped pairs, and the norm before clipping."""
    gradients, variables = zip(*gradients_variables)
    clipped, norm = tf.clip_by_global_norm(gradients, clip_norm)
    return list(zip(clipped, variables)), norm
