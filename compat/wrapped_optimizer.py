"""The base of the optimizers that add something to another optimizer's step."""

from __future__ import annotations

from typing import Any

from tensorflow.python.training.optimizer import Optimizer


class WrappedOptimizer(Optimizer):  # type: ignore[misc]
    def __init__(self, optimizer: Any, use_locking: bool, name: str) -> None:
        super().__init__(use_locking, name)
        self._optimizer = optimizer

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._optimizer.compute_gradients(*args, **kwargs)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._optimizer.get_slot(var, name)

    def get_slot_names(self) -> Any:
        return self._optimizer.get_slot_names()

    def variables(self) -> Any:
        return self._optimizer.variables()
