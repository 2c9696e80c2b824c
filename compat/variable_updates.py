"""Lets an optimizer state each update once, for reference and for resource variables."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops.resource_variable_ops import is_resource_variable


class Updates:
    """A mix-in that leads the four update hooks of `Optimizer` to `_dense` and `_sparse`."""

    _use_locking: bool

    def _dense(self, grad: Any, var: Any) -> Any:
        """The op that updates the whole variable."""
        base: Any = super()
        hook = base._resource_apply_dense if is_resource_variable(var) else base._apply_dense
        return hook(grad, var)

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        """The op that updates from the gradients of some rows, none of them given twice."""
        base: Any = super()
        if is_resource_variable(var):
            return base._resource_apply_sparse(values, var, rows)
        return base._apply_sparse(tf.IndexedSlices(values, rows, tf.shape(var)), var)

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return self._dense(grad, var)

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        return self._dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._sparse(grad.values, var, grad.indices)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        return self._sparse(grad, var, indices)

    def _kernel(self, op_type: str, state: dict[str, Any], **inputs: Any) -> Any:
        """Runs a fused update such as `ApplyAdam`. `state` has the variables that it changes."""
        if is_resource_variable(state["var"]):
            op_type, state = f"Resource{op_type}", {key: v.handle for key, v in state.items()}
        return getattr(tf.raw_ops, op_type)(**state, **inputs, use_locking=self._use_locking)

    def _set_rows(self, var: Any, rows: Any, values: Any) -> Any:
        return tf.compat.v1.scatter_update(var, rows, values, self._use_locking)

    def _add_to_rows(self, var: Any, rows: Any, values: Any) -> Any:
        return tf.compat.v1.scatter_add(var, rows, values, self._use_locking)

    def _rows_with(self, var: Any, rows: Any, values: Any) -> Any:
        """Adds to some rows, and reads them afterwards."""
        added = self._add_to_rows(var, rows, values)
        with tf.control_dependencies([added]):
            return tf.gather(var if is_resource_variable(var) else added, rows)


def cast_for(var: Any, *values: Any) -> list[Any]:
    """Hyperparameters in the dtype of a variable."""
    return [tf.cast(value, var.dtype.base_dtype) for value in values]
