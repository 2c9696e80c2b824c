"""Scalars compute and print as they did in NumPy 1.

There, `np.uint8(200) * 2` was the int64 400, and a scalar widened an array only if its value needed
that. NumPy 2 has no switch for this. So narrow scalars get the old operators, and computed ones are
of subclasses that count by their value.
"""

import operator
from collections.abc import Callable
from sys import _getframe
from typing import Any

import numpy as np

from .own_code import intercept, is_own, set_member

KINDS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}
IS_NUMPY_2 = np.lib.NumpyVersion(np.__version__) >= "2.0.0"
REDUCTIONS = "max mean min prod std sum var"
_NUMBERS = int, float, complex, np.number, np.bool_, np.ndarray
_ARITHMETIC = "add", "sub", "mul", "truediv", "floordiv", "mod", "pow"
_BITS = "lshift", "rshift", "and", "or", "xor"
_COMPARISONS = "lt", "le", "gt", "ge", "eq", "ne"


def promoted(*operands: Any) -> list[Any]:
    """Operands for which NumPy 2 picks the type that NumPy 1 picked for these."""
    if len(operands) == 2:  # Mostly a number meets an array of floats, and that must be quick.
        first, second = operands
        if _is_lost_in(first, second):
            return [first, float(second)]
        if _is_lost_in(second, first):
            return [float(first), second]
    arrays = [each for each in operands if isinstance(each, np.ndarray) and each.ndim]
    if not all(isinstance(each, _NUMBERS) for each in operands):
        return list(operands)
    if not arrays:
        return list(map(np.asanyarray, operands))
    if len(arrays) == len(operands) or any(each.dtype.kind not in KINDS for each in arrays):
        return list(operands)
    dtype = np.result_type(*arrays)
    return [each if np.ndim(each) else _beside(np.asarray(each), dtype) for each in operands]


def _is_lost_in(array: Any, number: Any) -> bool:
    """Whether the array's floats are wide enough for the number."""
    if type(array) is not np.ndarray or array.dtype.char not in "fd" or not array.ndim:
        return False
    return isinstance(number, (float, int, np.integer)) and -1e38 < float(number) < 1e38


def _beside(scalar: Any, dtype: Any) -> Any:
    """Beside an array of its kind or a higher one, only a scalar's value counted."""
    own = KINDS.get(scalar.dtype.kind, len(KINDS))
    if own != KINDS[dtype.kind]:
        return scalar.astype(dtype) if own < KINDS[dtype.kind] else scalar
    is_signed = dtype.kind == "i" and scalar >= 0
    needed = np.min_scalar_type(-1 - scalar.item() if is_signed else scalar)
    return scalar.astype(np.promote_types(needed, dtype))


def by_value(value: Any) -> Any:
    """A scalar as one that leaves an array its type. Anything else stays as it is."""
    subclass = _SUBCLASSES.get(id(type(value)))
    return subclass(value) if subclass else value


def plain_scalar(value: Any) -> Any:
    kind = type(value)
    return kind.__mro__[1](value) if type(kind) is _PassingForBase else value


def wide_by_value(value: Any) -> Any:
    """Like `by_value`, for the two types that would widen every narrow array."""
    kind = type(value)
    return by_value(value) if kind is np.float64 or kind is np.int64 else value


def _ufunc(_: Any, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    given = promoted(*inputs) if method == "__call__" and len(inputs) > 1 else inputs
    return by_value(getattr(ufunc, method)(*map(plain_scalar, given), **options))


def _operator(base: Any, name: str, is_reflected: bool, is_subclass: bool) -> Callable[..., Any]:
    present = getattr(base, f"__{'r' * is_reflected}{name}__")
    compute = getattr(operator, f"__{name}__")
    is_float = issubclass(base, np.floating) or base is np.uint64
    widened = {float: np.float64, int: np.float64 if is_float else np.int64}

    def of_base(self: Any, other: Any) -> Any:
        if type(other) in widened and is_own(_getframe(1).f_globals):
            return of_subclass(self, other)
        return present(self, other)

    def of_subclass(self: Any, other: Any) -> Any:
        if wide := widened.get(type(other)):
            self = wide(self)
        elif isinstance(other, np.ndarray):
            self, other = promoted(base(self), other)
        else:
            self, other = base(self), plain_scalar(other)
        return by_value(compute(other, self) if is_reflected else compute(self, other))

    return of_subclass if is_subclass else of_base


def _operators(base: Any, is_subclass: bool) -> dict[str, Any]:
    is_float = issubclass(base, np.floating)
    names = _ARITHMETIC if is_float else (*_ARITHMETIC, *_BITS)
    rounded = _COMPARISONS if base in (np.float16, np.float32) else ()
    found = {f"__{name}__": _operator(base, name, False, is_subclass) for name in names + rounded}
    return found | {f"__r{name}__": _operator(base, name, True, is_subclass) for name in names}


class _PassingForBase(type):
    """Keeps `type(x) == np.float64` true, and tables that go by a value's type working."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.__base__

    def __ne__(cls, other: object) -> bool:
        return not cls == other

    def __hash__(cls) -> int:
        return hash(cls.__base__)


def _subclass(base: Any) -> type:
    members = _operators(base, is_subclass=True)
    members |= {"__array_ufunc__": _ufunc, "__hash__": base.__hash__, "__repr__": base.__str__}
    members |= {"__slots__": (), "__module__": "numpy"}
    members["__reduce__"] = lambda self: base(self).__reduce__()
    members["__neg__"] = lambda self: by_value(-base(self))
    members["__abs__"] = lambda self: by_value(abs(base(self)))
    members["astype"] = lambda self, *a, **k: by_value(base(self).astype(*a, **k))
    return _PassingForBase(base.__name__, (base,), members)


_TYPES = {np.dtype(code).type for code in np.typecodes["AllInteger"] + "efd"}
_SUBCLASSES = {id(base): _subclass(base) for base in _TYPES if IS_NUMPY_2}


def restore() -> None:
    if not IS_NUMPY_2:
        return
    np.set_printoptions(legacy="1.25")  # `[0.5]`, and not `[np.float32(0.5)]`.
    intercept(np.ndarray, REDUCTIONS, lambda present, *a, **k: wide_by_value(present(*a, **k)))
    for base in _TYPES:
        if np.dtype(base).itemsize < 8:
            for name, method in _operators(base, is_subclass=False).items():
                set_member(base, name, method)
