"""AddSign and PowerSign of `tf.contrib.opt` (Bello et al., 2017)."""

from __future__ import annotations

import math
from typing import Any

import tensorflow as tf
from tensorflow.python.training.optimizer import Optimizer

from .variable_updates import Updates, cast_for


class _SignOptimizer(Updates, Optimizer):  # type: ignore[misc]
    """Takes a longer step where the gradient has the sign of its moving average."""

    _KERNEL: str
    _STRENGTH: str  # The kernel's name for `strength`.

    def __init__(
        self, rate: Any, strength: Any, beta: Any, schedule: Any, use_locking: bool, name: str
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._strength, self._beta, self._sign_decay_fn = rate, strength, beta, schedule

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None
    ) -> Any:
        self._sign_decay = self._sign_decay_fn(global_step) if self._sign_decay_fn else 1.0
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _create_slots(self, var_list: Any) -> None:
        for var in var_list:
            self._zeros_slot(var, "m", self._name)

    def _rates(self, var: Any) -> list[Any]:
        return cast_for(var, self._lr, self._strength, self._sign_decay, self._beta)

    def _dense(self, grad: Any, var: Any) -> Any:
        rates = dict(zip(("lr", self._STRENGTH, "sign_decay", "beta"), self._rates(var)))
        state = {"var": var, "m": self.get_slot(var, "m")}
        return self._kernel(self._KERNEL, state, **rates, grad=grad)

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        lr, strength, decay, beta = self._rates(var)
        m = self.get_slot(var, "m")
        with tf.control_dependencies([m.assign(m * beta, self._use_locking)]):
            average = self._rows_with(m, rows, values * (1 - beta))
        factor = self._factor(strength, decay * tf.sign(average) * tf.sign(values))
        return self._add_to_rows(var, rows, -lr * factor * values)

    def _factor(self, strength: Any, agreement: Any) -> Any:
        raise NotImplementedError


class AddSignOptimizer(_SignOptimizer):
    _KERNEL, _STRENGTH = "ApplyAddSign", "alpha"

    def __init__(
        self,
        learning_rate: Any = 0.1,
        alpha: Any = 1.0,
        beta: Any = 0.9,
        sign_decay_fn: Any = None,
        use_locking: bool = False,
        name: str = "AddSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, alpha, beta, sign_decay_fn, use_locking, name)

    def _factor(self, strength: Any, agreement: Any) -> Any:
        return strength + agreement


class PowerSignOptimizer(_SignOptimizer):
    _KERNEL, _STRENGTH = "ApplyPowerSign", "logbase"

    def __init__(
        self,
        learning_rate: Any = 0.1,
        base: float = math.e,
        beta: Any = 0.9,
        sign_decay_fn: Any = None,
        use_locking: bool = False,
        name: str = "PowerSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, math.log(base), beta, sign_decay_fn, use_locking, name)

    def _factor(self, strength: Any, agreement: Any) -> Any:
        return tf.exp(strength * agreement)
