"""A variable's regularizer runs once, and its loss is a tensor.

TensorFlow now collects a stand-in, which builds the loss again wherever it is used.
"""

from typing import Any

from tensorflow.python.framework import ops
from tensorflow.python.ops.variable_scope import _VariableStore

_get_variable = _VariableStore._get_single_variable


def _with_loss(store: Any, name: str, *args: Any, regularizer: Any = None, **kwargs: Any) -> Any:
    is_new = name not in store._vars
    variable = _get_variable(store, name, *args, **kwargs)
    if regularizer and is_new:
        with ops.colocate_with(variable), ops.name_scope(f"{name}/Regularizer/"), ops.init_scope():
            loss = regularizer(variable)
        if loss is not None:
            ops.add_to_collection(ops.GraphKeys.REGULARIZATION_LOSSES, loss)
    return variable


def restore() -> None:
    _VariableStore._get_single_variable = _with_loss
