"""A `py_func` callback computes with its arguments as NumPy 1 did, and gives the same results."""

from types import FunctionType
from typing import Any

import numpy as np
from tensorflow.python.eager import context
from tensorflow.python.framework import dtypes, ops
from tensorflow.python.ops import script_ops

from ..libraries.numpy_scalars import KINDS
from .promotion import plain, with_old_rules

_register = script_ops._internal_py_func
_py_func_in_any_mode = script_ops.py_func_common


def _py_func(*args: Any, **kwargs: Any) -> Any:
    """A callback lived as long as the outermost graph. It now dies with a dataset's function."""
    results = _register(*args, **kwargs)
    outermost = inner = ops.get_default_graph()
    while getattr(outermost, "outer_graph", None):
        outermost = outermost.outer_graph
    if outermost is not inner and (kept := getattr(inner, "_py_funcs_used_in_graph", None)):
        outermost.tf1_callbacks = getattr(outermost, "tf1_callbacks", [])
        outermost.tf1_callbacks.append(kept[-1])
    return results


def _declared(result: Any, dtype: Any) -> Any:
    """TF1 rejected any other width than the declared one, so NumPy 1 must have given that."""
    if not isinstance(result, np.ndarray | np.number):
        return result
    result, wanted = np.asarray(plain(result)), np.dtype(dtype.as_numpy_dtype)
    is_same_kind = KINDS.get(result.dtype.kind, -1) == KINDS.get(wanted.kind)
    return result.astype(wanted, copy=False) if is_same_kind else result


def _reaches_the_program(func: Any) -> bool:
    """Of TensorFlow's own callbacks, one passes its arguments on to a dataset's generator."""
    is_tensorflows = str(getattr(func, "__module__", "")).startswith("tensorflow.")
    return getattr(func, "__name__", "") == "get_next_id" if is_tensorflows else callable(func)


def _at_once(func: Any, *args: Any, **kwargs: Any) -> Any:
    """Eagerly, the function is just called, and `Tout` is not looked at."""

    def callback(*arguments: Any) -> Any:
        return func(*map(with_old_rules, arguments))

    return _py_func_in_any_mode(callback if context.executing_eagerly() else func, *args, **kwargs)


def _with_numpy_1(func: Any, inp: Any, Tout: Any, **options: Any) -> Any:
    if options.get("use_eager_py_func") or not _reaches_the_program(func):
        return _py_func(func, inp, Tout, **options)
    types = list(map(dtypes.as_dtype, Tout if isinstance(Tout, list | tuple) else [Tout]))

    def callback(*arguments: Any) -> Any:
        results = func(*map(with_old_rules, arguments))
        if not isinstance(results, list | tuple):
            return _declared(results, types[0]) if types else results
        return [*map(_declared, results, types), *results[len(types) :]]

    # A graph that is imported after this one has gone finds the callback while `func` lives.
    if isinstance(func, FunctionType):
        vars(func).setdefault("_tf1_callbacks", []).append(callback)
    return _py_func(callback, inp, Tout, **options)


def restore() -> None:
    script_ops._internal_py_func = _py_func
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        script_ops._internal_py_func = _with_numpy_1
        script_ops.py_func_common = _at_once
