"""Arrays of one element pass as numbers, and sorting leaves ties in their old order."""

from sys import _getframe
from typing import Any

import numpy as np

from .own_code import give_back, intercept, is_own, set_member

_VERSION = np.lib.NumpyVersion(np.__version__)
_HOLDS_ANY_INTEGER = np.finfo(np.longdouble).nmant >= 63
_SORTS_TABLES = "pandas.core.sorting"  # The order of a table's rows is the program's data too.


def _as_number(name: str) -> Any:
    """`%f`, `math` and storing into an element come here. Libraries get it too, as until 2.4."""
    present = getattr(np.ndarray, name)
    return lambda array: present(np.asarray(array).reshape(()) if array.size == 1 else array)


def _truth(array: Any, present: Any = np.ndarray.__bool__) -> bool:
    return bool(array.size or not is_own(_getframe(1).f_globals)) and present(array)


def _comparison(name: str, when_shapes_differ: bool) -> Any:
    present = getattr(np.ndarray, name)

    def compare(array: Any, other: Any) -> Any:
        try:
            return present(array, other)
        except ValueError as error:
            if "be broadcast" in str(error) and is_own(_getframe(1).f_globals):
                return when_shapes_differ
            raise

    return compare


def _sortable(array: Any) -> Any:
    """The same values, in a type that NumPy still sorts without vector instructions."""
    is_exact = array.itemsize < 8 or array.dtype.kind == "f" or _HOLDS_ANY_INTEGER
    return array.astype(np.longdouble) if array.dtype.kind in "fiu" and is_exact else array


def indices_with_old_ties(present: Any, a: Any, *args: Any, **options: Any) -> Any:
    if not isinstance(a, (np.ndarray, list, tuple)):  # A Series has an `argsort` of its own.
        return present(a, *args, **options)
    return present(_sortable(np.asanyarray(a)), *args, **options)


def values_with_old_ties(present: Any, a: Any, *args: Any, **options: Any) -> Any:
    a = np.asanyarray(a)
    return present(_sortable(a), *args, **options).astype(a.dtype)


def _itemset(array: Any, *index_and_value: Any) -> None:
    *index, value = index_and_value
    if len(index) == 1 and isinstance(index[0], tuple):
        index = list(index[0])
    if len(index) > 1:
        array[tuple(index)] = value
    else:
        array.flat[index[0] if index else 0] = value


def restore() -> None:
    intercept(np.ndarray, "argsort", indices_with_old_ties, also=_SORTS_TABLES)
    intercept(np.ndarray, "argpartition", indices_with_old_ties)
    set_member(np.ndarray, "__eq__", _comparison("__eq__", False))
    set_member(np.ndarray, "__ne__", _comparison("__ne__", True))
    if _VERSION >= "2.0.0":
        give_back(np.ndarray, "ptp", lambda array, *args, **kwargs: np.ptp(array, *args, **kwargs))
        give_back(np.ndarray, "itemset", _itemset)
        give_back(np.ndarray, "tostring", np.ndarray.tobytes)
        give_back(np.ndarray, "newbyteorder", lambda a, to="S": a.view(a.dtype.newbyteorder(to)))
    if _VERSION >= "2.2.0":
        set_member(np.ndarray, "__bool__", _truth)
    if _VERSION >= "2.4.0":
        for name in ("__float__", "__int__", "__complex__"):
            set_member(np.ndarray, name, _as_number(name))
