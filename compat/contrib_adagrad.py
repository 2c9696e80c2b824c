"""The variants of Adagrad in `tf.contrib.opt`: RegAdagrad, and Shampoo (Gupta et al., 2018)."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf
from tensorflow.python.training.adagrad import AdagradOptimizer
from tensorflow.python.training.optimizer import Optimizer

from .variable_updates import Updates, cast_for


class RegAdagradOptimizer(Updates, AdagradOptimizer):  # type: ignore[misc]
    """Can apply a regularizer's gradient without adding it to the accumulator."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "RegAdagrad",
    ) -> None:
        super().__init__(learning_rate, initial_accumulator_value, use_locking, name)
        self._accumulates = True

    @contextmanager
    def avoid_updating_slots(self) -> Iterator[None]:
        before, self._accumulates = self._accumulates, False
        try:
            yield
        finally:
            self._accumulates = before

    def _step(self, op_type: str, var: Any, **inputs: Any) -> Any:
        state = {"var": var, "accum": self.get_slot(var, "accumulator")}
        [lr] = cast_for(var, self._learning_rate_tensor)
        return self._kernel(op_type, state, **inputs, lr=lr, update_slots=self._accumulates)

    def _dense(self, grad: Any, var: Any) -> Any:
        return self._step("ApplyAdagrad", var, grad=grad)

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        return self._step("SparseApplyAdagrad", var, grad=values, indices=rows)


class ShampooOptimizer(Updates, Optimizer):  # type: ignore[misc]
    """Preconditions each axis by a matrix, or by a diagonal if it is over `max_matrix_size`.

    A rate may be a function of the step. Roots come from an SVD, also with `use_iterative_root`,
    whose iteration converged to the same matrix.
    """

    def __init__(
        self,
        global_step: Any = 0,
        max_matrix_size: int = 768,
        gbar_decay: Any = 0.0,
        gbar_weight: Any = 1.0,
        mat_gbar_decay: Any = 1.0,
        mat_gbar_weight: Any = 1.0,
        learning_rate: Any = 1.0,
        svd_interval: Any = 1,
        precond_update_interval: Any = 1,
        epsilon: float = 1e-4,
        alpha: Any = 0.5,
        use_iterative_root: bool = False,
        use_locking: bool = False,
        name: str = "Shampoo",
    ) -> None:
        super().__init__(use_locking, name)
        self._step = tf.cast(global_step, tf.float32) + 1
        self._max_matrix_size, self._epsilon, self._alpha = max_matrix_size, epsilon, alpha
        self._gbar_decay, self._gbar_weight = gbar_decay, gbar_weight
        self._mat_gbar_decay, self._mat_gbar_weight = mat_gbar_decay, mat_gbar_weight
        self._svd_interval, self._precond_update_interval = svd_interval, precond_update_interval
        self._learning_rate = learning_rate

    def _now(self, rate: Any) -> Any:
        return rate(self._step) if callable(rate) else rate

    def _create_slots(self, var_list: Any) -> None:
        for var in var_list:
            self._zeros_slot(var, "gbar", self._name)
            for axis, size in enumerate(var.shape.as_list()):
                is_matrix = size <= self._max_matrix_size
                if is_matrix and self._svd_interval != 1:
                    self._get_or_make_slot(var, tf.eye(size), f"H_{axis}", self._name)
                empty = tf.zeros([size, size] if is_matrix else [size])
                self._get_or_make_slot(var, empty, f"Gbar_{axis}", self._name)

    def _averaged(self, slot: Any, decay: Any, fresh: Any) -> Any:
        if decay == 0.0:
            return fresh
        return tf.identity(slot.assign_add((self._now(decay) - 1) * slot + fresh))

    def _every(self, interval: Any, update: Any, slot: Any) -> Any:
        is_due = self._step % self._now(interval) < 1
        return tf.compat.v1.cond(is_due, update, lambda: tf.identity(slot))

    def _matrix(self, grad: Any, var: Any, axis: int, others: list[int], exponent: Any) -> Any:
        statistic, size = self.get_slot(var, f"Gbar_{axis}"), var.shape.as_list()[axis]
        interval = self._precond_update_interval

        def updated() -> Any:
            weight = self._now(self._mat_gbar_weight) * self._now(interval)
            fresh = weight * tf.tensordot(grad, grad, [others, others])
            return self._averaged(statistic, self._mat_gbar_decay, fresh)

        damped = self._every(interval, updated, statistic) / size + self._epsilon * tf.eye(size)

        def root() -> Any:
            values, left, right = tf.linalg.svd(damped, full_matrices=True)
            scaled = right * tf.maximum(values, self._epsilon) ** exponent
            return tf.matmul(scaled, left, transpose_b=True)

        if (kept := self.get_slot(var, f"H_{axis}")) is None:
            return root()
        return self._every(self._svd_interval, lambda: tf.identity(kept.assign(root())), kept)

    def _diagonal(self, grad: Any, var: Any, axis: int, others: list[int], rows: Any) -> Any:
        statistic, size = self.get_slot(var, f"Gbar_{axis}"), var.shape.as_list()[axis]
        squares = tf.reduce_sum(grad * grad, others) / (size if others and rows is None else 1)
        fresh = self._now(self._mat_gbar_weight) * squares
        if axis == 0 and rows is not None:
            return self._rows_with(statistic, rows, fresh)
        return self._averaged(statistic, self._mat_gbar_decay, fresh)

    def _change(self, step: Any, grad: Any, var: Any, rows: Any = None) -> Any:
        """Each round preconditions the first axis and makes it the last."""
        sizes = var.shape.as_list()
        for axis, size in enumerate(sizes):
            others = [other for other in range(len(sizes)) if other != axis]
            exponent = -self._now(self._alpha) / len(sizes)
            if size <= self._max_matrix_size:
                step = tf.tensordot(
                    step, self._matrix(grad, var, axis, others, exponent), [[0], [0]]
                )
            else:
                diagonal = self._diagonal(grad, var, axis, others, rows)
                scale = tf.where(diagonal > 0, diagonal**exponent, 0.0)
                step = tf.transpose(step, [*range(1, len(sizes)), 0]) * scale
        return -self._now(self._learning_rate) * step

    def _dense(self, grad: Any, var: Any) -> Any:
        fresh = self._now(self._gbar_weight) * grad
        step = self._averaged(self.get_slot(var, "gbar"), self._gbar_decay, fresh)
        return var.assign_add(self._change(step, grad, var))

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        if var.shape[0] > self._max_matrix_size and self._gbar_decay == 0.0:
            return self._add_to_rows(var, rows, self._change(values, values, var, rows))
        return self._dense(tf.scatter_nd(rows[:, None], values, tf.shape(var, rows.dtype)), var)
