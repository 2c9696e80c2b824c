"""`LARSOptimizer` of `tf.contrib.opt`: momentum with a rate for each layer (You et al., 2017)."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.training.optimizer import Optimizer

from .variable_updates import Updates, cast_for


class LARSOptimizer(Updates, Optimizer):  # type: ignore[misc]
    """A sparse gradient, or a variable whose name holds an item of `skip_list`, is not scaled."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: float = 0.9,
        weight_decay: float = 0.0001,
        eeta: float = 0.001,
        epsilon: float = 0.0,
        name: str = "LARSOptimizer",
        skip_list: Any = None,
        use_nesterov: bool = False,
    ) -> None:
        if momentum < 0 or weight_decay < 0:
            raise ValueError(f"momentum {momentum} or weight_decay {weight_decay} is negative.")
        super().__init__(False, name)
        self._learning_rate, self._momentum = learning_rate, momentum
        self._weight_decay, self._eeta, self._epsilon = weight_decay, eeta, epsilon
        self._skip_list, self._use_nesterov = skip_list or (), use_nesterov

    def _create_slots(self, var_list: Any) -> None:
        for var in var_list:
            self._zeros_slot(var, "momentum", self._name)

    def compute_lr(self, grad: Any, var: Any) -> tuple[Any, Any]:
        """The variable's own learning rate, and its gradient with the weight decay."""
        rate = self._call_if_callable(self._learning_rate)
        if any(part in var.name for part in self._skip_list):
            return rate, grad
        size, pull = tf.norm(var), tf.norm(grad)
        trust = self._eeta * size / (pull + self._weight_decay * size + self._epsilon)
        trust = tf.where((size > 0) & (pull > 0), trust, tf.ones_like(trust))
        return rate * trust, grad + self._weight_decay * var

    def _with_momentum(self, op_type: str, var: Any, **inputs: Any) -> Any:
        state = {"var": var, "accum": self.get_slot(var, "momentum")}
        return self._kernel(op_type, state, **inputs, use_nesterov=self._use_nesterov)

    def _dense(self, grad: Any, var: Any) -> Any:
        rate, grad = self.compute_lr(grad, var)
        return self._with_momentum(
            "ApplyMomentum", var, lr=1.0, grad=grad * rate, momentum=self._momentum
        )

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        lr, momentum = cast_for(var, self._call_if_callable(self._learning_rate), self._momentum)
        return self._with_momentum(
            "SparseApplyMomentum", var, lr=lr, grad=values, indices=rows, momentum=momentum
        )
