"""A `py_func` callback computes with its arguments as NumPy 1 did, and gives the same results."""

from types import FunctionType
from typing import Any

import numpy as np
from tensorflow.python.eager import context
from tensorflow.python.framework import dtypes, ops
from tensorflow.python.ops import script_ops

from ..libraries.numpy_scalars import IS_NUMPY_2, KINDS
from .promotion import plain, with_old_rules

_register = script_ops._internal_py_func
_py_func_in_any_mode = script_ops.py_func_common
_convert = script_ops.FuncRegistry._convert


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


def _declared(result: Any, wanted: Any) -> Any:
    """TF1 rejected any other width than the declared one, so NumPy 1 must have given that."""
    if not isinstance(result, (np.ndarray, np.number)):
        return result
    result = np.asarray(plain(result))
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


def _under_old_rules(func: Any, Tout: Any) -> Any:
    declared = Tout if isinstance(Tout, list | tuple) else [Tout]
    types = [np.dtype(dtypes.as_dtype(dtype).as_numpy_dtype) for dtype in declared]

    def callback(*arguments: Any) -> Any:
        results = func(*map(with_old_rules, arguments))
        if not isinstance(results, (list, tuple)):
            return _declared(results, types[0]) if types else results
        return [*map(_declared, results, types), *results[len(types) :]]

    return callback


def results_by_row(func: Any, Tout: Any) -> Any:
    """A function of whole batches. It gives the arrays that a `py_func` would, for each row."""
    callback = _under_old_rules(func, Tout) if IS_NUMPY_2 else func
    return lambda *batches: [row_results(callback, row) for row in zip(*batches, strict=True)]


def row_results(callback: Any, row: Any) -> list[Any]:
    results = callback(*row)
    listed = results if isinstance(results, (list, tuple)) else [results]
    return [_as_array(result).copy() for result in listed]  # The next call may reuse one.


def _as_array(value: Any, dtype: Any = None) -> Any:
    """TensorFlow parses NumPy's version for each result, which outlasts a small callback."""
    is_ready = type(value) is np.ndarray and value.dtype.kind in KINDS and value.flags.c_contiguous
    return value if is_ready and dtype is None else _convert(value, dtype)


def _with_numpy_1(func: Any, inp: Any, Tout: Any, **options: Any) -> Any:
    if options.get("use_eager_py_func") or not _reaches_the_program(func):
        return _py_func(func, inp, Tout, **options)
    callback = _under_old_rules(func, Tout)
    # A graph that is imported after this one has gone finds the callback while `func` lives.
    if isinstance(func, FunctionType):
        vars(func).setdefault("_tf1_callbacks", []).append(callback)
    return _py_func(callback, inp, Tout, **options)


def restore() -> None:
    script_ops._internal_py_func = _py_func
    script_ops.FuncRegistry._convert = staticmethod(_as_array)
    if IS_NUMPY_2:
        script_ops._internal_py_func = _with_numpy_1
        script_ops.py_func_common = _at_once
