"""Arrays and scalars that compute as they did in NumPy 1.

There, `np.uint8(200) * 2` was the int64 400, and a scalar widened an array only if its value needed
that. NumPy 2 has no switch for this, so these are subclasses that follow the old rules.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

KINDS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}
_NUMBERS = int, float, complex, np.number, np.bool_, np.ndarray
_ARITHMETIC = "add", "sub", "mul", "truediv", "floordiv", "mod", "pow"
_ARITHMETIC_AND_BITS = *_ARITHMETIC, "lshift", "rshift", "and", "or", "xor"
_COMPARISONS = "lt", "le", "gt", "ge", "eq", "ne"


def _promoted(first: Any, second: Any) -> tuple[Any, Any]:
    """Operands for which NumPy 2 picks the type that NumPy 1 picked for these."""
    if not (isinstance(first, _NUMBERS) and isinstance(second, _NUMBERS)):
        return first, second
    first, second = np.asanyarray(first), np.asanyarray(second)
    return _beside(first, second), _beside(second, first)


def _beside(scalar: Any, array: Any) -> Any:
    """Beside an array of its kind or a higher one, only a scalar's value counted."""
    own, other = KINDS.get(scalar.dtype.kind), KINDS.get(array.dtype.kind)
    if scalar.ndim or not array.ndim or own is None or other is None or own > other:
        return scalar
    if own < other:
        return scalar.astype(array.dtype)
    is_signed = array.dtype.kind == "i" and scalar >= 0
    return scalar.astype(np.min_scalar_type(-1 - scalar.item() if is_signed else scalar))


def plain(value: Any) -> Any:
    if isinstance(value, _OldArray):
        return value.view(np.ndarray)
    return np.asarray(value)[()] if isinstance(value, np.number) else value


def with_old_rules(value: Any) -> Any:
    """Arrays of floats stay plain: there the rules differ only in rounding and the final type."""
    if scalar_class := _SCALAR_CLASSES.get(type(value)):
        return scalar_class(value)
    if type(value) is np.ndarray:
        is_narrow = value.dtype.kind in "iu" and value.itemsize < 8
        differs = is_narrow or (not value.ndim and value.dtype.kind in "iuf")
        return value.view(_OldArray) if differs else value
    return value


def _ufunc(_: Any, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    inputs, given = tuple(map(plain, inputs)), options.get("out")
    if method == "__call__" and len(inputs) == 2:
        inputs = _promoted(*inputs)
    options = {n: tuple(map(plain, v)) if n == "out" else plain(v) for n, v in options.items()}
    result = getattr(ufunc, method)(*inputs, **options)
    return given[0] if given and len(given) == 1 else with_old_rules(result)


def _function(_: Any, function: Any, __: Any, args: tuple[Any, ...], kwargs: Any) -> Any:
    if function is np.where and len(args) == 3:
        args = args[0], *_promoted(*map(plain, args[1:]))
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


def _scalar_class(base: type) -> type:
    is_float = issubclass(base, np.floating)
    # Loops over the items of an array mostly compute with Python's numbers, so that is quick.
    widened = {float: np.float64, int: np.float64 if is_float or base is np.uint64 else np.int64}

    def method(name: str, reflected: bool) -> Callable[[Any, Any], Any]:
        compute = getattr(operator, f"__{name}__")

        def apply(self: Any, other: Any) -> Any:
            if wide := widened.get(type(other)):
                return compute(other, wide(self)) if reflected else compute(wide(self), other)
            pair = (plain(other), base(self)) if reflected else (base(self), plain(other))
            return with_old_rules(compute(*_promoted(*pair)))

        return apply

    members: dict[str, Any] = {"__array_ufunc__": _ufunc, "__array_function__": _function}
    members |= {"__hash__": base.__hash__, "__repr__": base.__str__}
    members |= {f"__{name}__": method(name, False) for name in _ARITHMETIC_AND_BITS}
    members |= {f"__{name}__": method(name, False) for name in _COMPARISONS if is_float}
    members |= {f"__r{name}__": method(name, True) for name in _ARITHMETIC_AND_BITS}
    members["astype"] = lambda self, *a, **k: with_old_rules(base(self).astype(*a, **k))
    members["__reduce__"] = lambda self: base(self).__reduce__()
    members["__neg__"] = lambda self: np.negative(self)
    members["__abs__"] = lambda self: np.absolute(self)
    return type(base.__name__, (base,), members)


_SCALAR_TYPES = {np.dtype(code).type for code in np.typecodes["AllInteger"] + "efd"}
_SCALAR_CLASSES = {base: _scalar_class(base) for base in _SCALAR_TYPES}
