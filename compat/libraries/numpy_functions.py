"""NumPy's functions take ragged lists, tensors and plane vectors, and give their old types."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from types import GeneratorType
from typing import Any

import numpy as np

from .numpy_arrays import indices_with_old_ties, values_with_old_ties
from .numpy_scalars import IS_NUMPY_2, REDUCTIONS, promoted, wide_by_value
from .old_calls import renaming
from .own_code import intercept

USED_BY = ("numpy", "pylab")

_REFUSALS = ValueError, TypeError, NotImplementedError, OverflowError
_OF_CONVERSION = re.compile(r"inhomogeneous|symbolic|graph mode|eager execution|out of bounds for")
_TAKE_ARRAYS = (
    "amax amin append argmax argmin array_equal array_split ascontiguousarray average copy cumsum "
    "expand_dims flip flipud insert may_share_memory median ndim ravel repeat reshape roll save "
    "savez savez_compressed shape size sort split squeeze swapaxes take tile transpose "
    "all any apply_along_axis atleast_1d atleast_2d convolve count_nonzero diff dot empty_like "
    "moveaxis nonzero ones_like savetxt zeros_like "
    "abs absolute cos exp log log10 log2 sin sqrt square tanh"
)
_JOIN_ARRAYS = "column_stack concatenate dstack hstack stack vstack"
_CAPITALIZED_TYPES = "Bool Float16 Float32 Float64 Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32"
_MIX_TYPES = "add clip divide maximum minimum multiply power subtract true_divide"


class _Boxed:
    """Hides a tensor from NumPy, which would ask for its value."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor


def _boxed(data: Any) -> Any:
    if isinstance(data, (list, tuple)):
        return list(map(_boxed, data))
    tensorflow = sys.modules.get("tensorflow")
    return _Boxed(data) if tensorflow and tensorflow.is_tensor(data) else data


def _objects(data: Any) -> Any:
    """What NumPy no longer converts by itself, as an array of objects. The rest stays as it is."""
    try:
        np.asarray(data)
    except _REFUSALS:
        objects = np.array(_boxed(data), object)
        for index, item in np.ndenumerate(objects):
            objects[index] = item.tensor if isinstance(item, _Boxed) else _item(data, index)
        return objects
    return data


def _item(data: Any, index: tuple[int, ...]) -> Any:
    return _item(data[index[0]], index[1:]) if index else data


def _converting(present: Any, *args: Any, **options: Any) -> Any:
    try:
        return wide_by_value(present(*args, **options))
    except _REFUSALS as error:
        if not _OF_CONVERSION.search(str(error)):
            raise
    return present(*map(_objects, args), **{name: _objects(v) for name, v in options.items()})


def as_array(present: Any, *args: Any, **options: Any) -> Any:
    try:
        return present(*args, **options)
    except _REFUSALS as error:
        if not (args and _OF_CONVERSION.search(str(error))):
            raise
        if isinstance(error, OverflowError):  # A Python integer wrapped around.
            dtype = args[1] if len(args) > 1 else options.get("dtype")
            return present(np.asarray(args[0]).astype(dtype), *args[1:], **options)
    return present(_objects(args[0]), *args[1:], **options)


def _full(present: Any, shape: Any, fill_value: Any, *args: Any, **options: Any) -> Any:
    return present(shape, np.asarray(fill_value), *args, **options)


def _joining(present: Any, *args: Any, **options: Any) -> Any:
    if args and isinstance(args[0], Iterable) and not hasattr(args[0], "__getitem__"):
        args = list(args[0]), *args[1:]
    try:
        return present(*args, **options)
    except _REFUSALS as error:
        if not (args and _OF_CONVERSION.search(str(error))):
            raise
    return present(list(map(_objects, args[0])), *args[1:], **options)


def _sum(present: Any, a: Any, *args: Any, **options: Any) -> Any:
    return sum(a) if isinstance(a, GeneratorType) else _converting(present, a, *args, **options)


def _by_column(present: Any, a: Any, *args: Any, **options: Any) -> Any:
    """Without an axis, a pandas frame gave a result for each column."""
    if type(a).__name__ == "DataFrame" and not args:
        options.setdefault("axis", 0)
    return _converting(present, a, *args, **options)


def _loadtxt(present: Any, fname: Any, *args: Any, **options: Any) -> Any:
    """A delimiter could be any text."""
    delimiter = options.get("delimiter") or " "
    if len(delimiter) == 1 and delimiter not in "\r\n":
        return present(fname, *args, **options)
    is_path = isinstance(fname, (str, os.PathLike))
    with (
        np.lib._datasource.open(os.fspath(fname), "rt") if is_path else nullcontext(fname) as lines
    ):
        texts = (line.decode("latin-1") if isinstance(line, bytes) else line for line in lines)
        rows = (text.rstrip("\r\n").replace(delimiter, "\x1f") for text in texts)
        return present(rows, *args, **{**options, "delimiter": "\x1f"})


def _mixing(present: Any, *args: Any, **options: Any) -> Any:
    for each in args[:3] if IS_NUMPY_2 else ():
        if isinstance(each, np.generic) or (type(each) is int and not 0 <= each < 128):
            count = getattr(present, "nin", 3)
            args = *promoted(*args[:count]), *args[count:]
            break
    return _converting(present, *args, **options)


def _where(present: Any, condition: Any, *choices: Any) -> Any:
    return _mixing(lambda *given: present(condition, *given), *choices)


def _rounding(present: Any, x: Any, *args: Any, **options: Any) -> Any:
    """Integers became floats."""
    result = present(x, *args, **options)
    if not (args or options) and getattr(result, "dtype", np.dtype(float)).kind in "biu":
        result = result.astype(np.promote_types(result.dtype, np.float16))
    return wide_by_value(result)


def _cross(present: Any, a: Any, b: Any, *args: Any, **options: Any) -> Any:
    """A vector of two components lies in the plane z = 0. Two such give only that component."""
    given = dict(zip(("axisa", "axisb", "axisc", "axis"), args), **options)  # noqa: B905
    axes = [given.get(name, -1) for name in ("axisa", "axisb", "axisc")]
    axes = axes if given.get("axis") is None else [given["axis"]] * 3
    a, b = np.asarray(a), np.asarray(b)
    sizes = a.shape[axes[0]], b.shape[axes[1]]
    if 2 not in sizes:
        return present(a, b, *axes)
    a, b = a if axes[0] == -1 else np.moveaxis(a, axes[0], -1), np.moveaxis(b, axes[1], -1)
    if sizes == (2, 2):
        return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])
    a, b = (np.insert(each, 2, 0, -1) if each.shape[-1] == 2 else each for each in (a, b))
    return present(a, b, axisc=axes[2])


def _delete(present: Any, arr: Any, obj: Any, axis: Any = None) -> Any:
    """Several positions were cast to integers, and those outside the array were ignored."""
    arr = _objects(arr)
    if not isinstance(obj, slice) and np.ndim(obj):
        obj = np.asarray(obj).astype(np.intp)
        obj = obj[(obj >= 0) & (obj < np.size(arr, axis))]
    return present(arr, obj, axis)


def _unique(present: Any, ar: Any, *args: Any, **options: Any) -> Any:
    """The inverse was flat."""
    result = _converting(present, ar, *args, **options)
    return (result[0], *map(np.ravel, result[1:])) if isinstance(result, tuple) else result


def _linspace(present: Any, start: Any, stop: Any, num: Any = 50, *args: Any, **rest: Any) -> Any:
    """It computed in float64, and until 1.18 its count could be a float."""
    start, stop = (
        end if np.ndim(end) else np.asarray(end) * np.float64(1) for end in (start, stop)
    )
    return present(start, stop, int(num), *args, **rest)


def _issubdtype(present: Any, arg1: Any, arg2: Any) -> Any:
    """What is no scalar type, such as `float`, stood for its whole family."""
    is_scalar_type = isinstance(arg2, type) and issubclass(arg2, np.generic)
    return present(arg1, arg2 if is_scalar_type else np.dtype(arg2).type.mro()[1])


def _bincount(present: Any, x: Any, *args: Any, **options: Any) -> Any:
    return present(np.array(x, np.intp) if isinstance(x, Sequence) else x, *args, **options)


def _as_list(present: Any, *args: Any, **options: Any) -> Any:
    result = present(*args, **options)
    return list(result) if isinstance(result, tuple) else result


def _solve(present: Any, a: Any, b: Any) -> Any:
    """With one axis fewer than the matrices, `b` was a stack of vectors."""
    if np.ndim(b) == np.ndim(a) - 1 > 1:
        return present(a, np.asarray(b)[..., None])[..., 0]
    return present(a, b)


def _in_double(present: Any, a: Any, *args: Any, **options: Any) -> Any:
    a = np.asarray(a)
    return present(a.astype(np.promote_types(a.dtype, np.float64), copy=False), *args, **options)


def _argsort(present: Any, a: Any, *args: Any, **options: Any) -> Any:
    return indices_with_old_ties(present, _objects(a), *args, **options)


def restore() -> None:
    intercept(np, f"{_TAKE_ARRAYS} {REDUCTIONS}", _converting)
    intercept(np, "amax amin max mean min", _by_column)
    intercept(np, "loadtxt", _loadtxt)
    intercept(np, "unravel_index", renaming(dims="shape"))
    intercept(np, "array asanyarray asarray", as_array)
    intercept(np, _JOIN_ARRAYS, _joining)
    intercept(np, _MIX_TYPES, _mixing)
    intercept(np, "argpartition argsort", _argsort)
    intercept(np, "partition", values_with_old_ties)
    intercept(np, "ceil floor trunc", _rounding)
    intercept(np, "broadcast_arrays gradient meshgrid", _as_list)
    wrappers = _bincount, _cross, _delete, _full, _issubdtype, _linspace, _sum, _unique, _where
    for wrapper in wrappers:
        intercept(np, wrapper.__name__[1:], wrapper)
    intercept(np.linalg, "norm", _converting)
    intercept(np.linalg, "solve", _solve)
    for name in _CAPITALIZED_TYPES.split():
        np.sctypeDict[name] = np.dtype(name.lower()).type
    transforms = (name for name in np.fft.__all__ if re.search(r"fft[2n]?$", name))
    intercept(np.fft, " ".join(transforms), _in_double)
