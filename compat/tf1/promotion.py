"""Arrays that compute as they did in NumPy 1, for the arguments of callbacks.

There, `uint8_array * 256` was a uint16 array, and the items of an array widened as scalars do.
"""

from typing import Any

import numpy as np

from ..libraries.numpy_scalars import by_value, plain_scalar, promoted


def plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, _OldArray) else plain_scalar(value)


def with_old_rules(value: Any) -> Any:
    """Arrays of floats stay plain: there the rules differ only in rounding and the final type."""
    if type(value) is np.ndarray:
        is_narrow = value.dtype.kind in "iu" and value.itemsize < 8
        differs = is_narrow or (not value.ndim and value.dtype.kind in "iuf")
        return value.view(_OldArray) if differs else value
    return by_value(value)


def _ufunc(_: Any, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    operands, given = list(map(plain, inputs)), options.get("out")
    if method == "__call__" and len(operands) == 2:
        operands = promoted(*operands)
    options = {n: tuple(map(plain, v)) if n == "out" else plain(v) for n, v in options.items()}
    result = getattr(ufunc, method)(*operands, **options)
    return given[0] if given and len(given) == 1 else with_old_rules(result)


def _function(_: Any, function: Any, __: Any, args: tuple[Any, ...], kwargs: Any) -> Any:
    if function is np.where and len(args) == 3:
        args = args[0], *promoted(*map(plain, args[1:]))
    # The function itself would hand these arguments back to this one.
    return with_old_rules(getattr(function, "_implementation", function)(*args, **kwargs))


class _OldArray(np.ndarray):
    __array_ufunc__ = _ufunc
    __array_function__: Any = _function

    def __getitem__(self, key: Any) -> Any:
        return with_old_rules(np.ndarray.__getitem__(self, key))

    def __iter__(self) -> Any:
        return map(with_old_rules, plain(self))

    def __repr__(self) -> str:
        return repr(plain(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return plain(self).__reduce_ex__(protocol)
