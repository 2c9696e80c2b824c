"""An HDF5 dataset has `value`, and strings are read as text or as bytes as in h5py 2."""

import sys
from typing import Any

import h5py
import numpy as np

from .own_code import SHIM, give_back, intercept

USED_BY = ("h5py",)


class _Ascii(str):
    """An attribute that was bytes to Python 3 and a `str` to Python 2. It serves as both."""

    __slots__ = ()
    __hash__ = str.__hash__

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self.encode("utf-8", "surrogateescape").decode(encoding, errors)

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other.decode("latin-1") if isinstance(other, bytes) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> Any:
        return str, (str(self),)


def _each(convert: Any, value: Any) -> Any:
    return np.frompyfunc(convert, 1, 1)(value) if isinstance(value, np.ndarray) else convert(value)


def _encoding(dtype: Any) -> str:
    """That of strings of any length. Empty for any other type."""
    strings = h5py.check_string_dtype(dtype)
    return strings.encoding if strings and strings.length is None else ""


def _as_stored(dataset: Any, value: Any) -> Any:
    encoding = _encoding(dataset.dtype)
    if encoding == "utf-8":
        return _each(bytes.decode, value)
    python2 = sys.modules.get(f"{SHIM}python2_strings") if encoding else None
    return _each(python2.native, value) if python2 else value


def _read(present: Any, dataset: Any, *args: Any, **options: Any) -> Any:
    return _as_stored(dataset, present(dataset, *args, **options))


def _rows(present: Any, dataset: Any) -> Any:
    return (_as_stored(dataset, row) for row in present(dataset))


def _attribute(present: Any, attributes: Any, name: Any, *default: Any, **options: Any) -> Any:
    value = present(attributes, name, *default, **options)
    is_ascii = name in attributes and _encoding(attributes.get_id(name).dtype) == "ascii"
    return _each(_Ascii, value) if is_ascii else value


def _attributes(_present: Any, attributes: Any) -> Any:
    return [(name, _attribute(type(attributes).get, attributes, name)) for name in attributes]


def restore() -> None:
    give_back(h5py.Dataset, "value", property(lambda dataset: _as_stored(dataset, dataset[()])))
    intercept(h5py.Dataset, "__getitem__", _read)
    intercept(h5py.Dataset, "__array__", _read, also=f"{SHIM}libraries.numpy_functions")
    intercept(h5py.Dataset, "__iter__", _rows)
    intercept(h5py.AttributeManager, "__getitem__ get", _attribute)
    intercept(h5py.AttributeManager, "items", _attributes)
