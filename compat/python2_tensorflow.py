"""TensorFlow gives a Python 2 program the strings that it did, and takes them back."""

from __future__ import annotations  # `verify` also imports it on Python 3.7, with TF 1.15.

from collections.abc import Callable, MutableSequence
from functools import lru_cache, wraps
from typing import Any

import numpy as np
from tensorflow.core.example import example_pb2, feature_pb2
from tensorflow.core.framework import summary_pb2
from tensorflow.python.client import session
from tensorflow.python.framework import ops, tensor_util
from tensorflow.python.lib.io import tf_record
from tensorflow.python.ops import script_ops
from tensorflow.python.summary.writer import writer

from .python2_strings import binary, native


@lru_cache(maxsize=1)
def restore_python2_strings() -> None:
    """It holds for the process; calling again is harmless."""
    _around(session.BaseSession, "_call_tf_sessionrun", _run)
    _around(session.BaseSession._Callable, "__call__", _giving_strings)
    _around(ops._EagerTensorBase, "numpy", _giving_strings)
    _around(script_ops.FuncRegistry, "__call__", _call_back)
    convert = script_ops.FuncRegistry._convert
    script_ops.FuncRegistry._convert = staticmethod(lambda v, dtype=None: convert(_in(v), dtype))
    _around(tensor_util, "make_tensor_proto", _make_constant)
    _around(writer.SummaryToEventTransformer, "add_summary", _add_summary)
    if hasattr(tf_record, "_pywrap_record_io"):
        _around(tf_record._pywrap_record_io.RecordIterator, "__next__", _giving_strings)
    else:  # TF 1.15.
        _around(tf_record.pywrap_tensorflow.PyRecordReader, "record", _giving_strings)
    _around(tf_record.TFRecordWriter, "write", _taking_strings)
    _around(feature_pb2.BytesList, "__init__", _start_list)
    _around(feature_pb2.BytesList, "__getattribute__", _list_attribute)
    for message in (example_pb2.Example, example_pb2.SequenceExample, summary_pb2.Summary):
        _around(message, "ParseFromString", _taking_strings)
        message.FromString = staticmethod(lambda s, parse=message.FromString: parse(binary(s)))


def _around(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    method = getattr(owner, name)
    setattr(owner, name, wraps(method)(lambda *a, **k: wrapper(method, *a, **k)))


def _each(change: Callable[[Any], Any], value: Any) -> Any:
    """Changes a string, or each one in an array of objects."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.frompyfunc(change, 1, 1)(value, out=np.empty_like(value))
    return change(value)


def _out(value: Any) -> Any:
    return list(map(_out, value)) if isinstance(value, list) else _each(native, value)


def _in(value: Any) -> Any:
    """NumPy cannot make one array of both kinds."""
    first = value
    while isinstance(first, (list, tuple)) and first:
        first = first[0]
    if first is not value and isinstance(first, (str, bytes)):
        return list(map(_in, value))
    return _each(binary, value)


def _giving_strings(method: Any, *arguments: Any, **keywords: Any) -> Any:
    return _out(method(*arguments, **keywords))


def _taking_strings(method: Any, self: Any, *arguments: Any, **keywords: Any) -> Any:
    return method(self, *map(binary, arguments), **{k: binary(v) for k, v in keywords.items()})


def _run(method: Any, self: Any, options: Any, feeds: Any, *others: Any) -> Any:
    return _out(method(self, options, {key: _each(binary, feeds[key]) for key in feeds}, *others))


def _call_back(method: Any, self: Any, token: Any, device: Any, args: Any) -> Any:
    return method(self, token, device, list(map(_out, args)))


def _make_constant(function: Any, values: Any, *arguments: Any, **keywords: Any) -> Any:
    return function(_in(values), *arguments, **keywords)


def _add_summary(method: Any, self: Any, summary: Any, *arguments: Any, **keywords: Any) -> Any:
    return method(self, binary(summary), *arguments, **keywords)


def _start_list(method: Any, self: Any, **fields: Any) -> None:
    method(self, **{k: v if v is None else list(map(binary, v)) for k, v in fields.items()})


def _list_attribute(method: Any, self: Any, name: str) -> Any:
    return _Values(method(self, name)) if name == "value" else method(self, name)


class _Values(MutableSequence):  # type: ignore[type-arg]
    """The `value` of a `BytesList`."""

    def __init__(self, field: Any) -> None:
        self._field = field

    def __len__(self) -> int:
        return len(self._field)

    def __getitem__(self, key: Any) -> Any:
        return native(self._field[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._field[key] = list(map(binary, value)) if isinstance(key, slice) else binary(value)

    def __delitem__(self, key: Any) -> None:
        del self._field[key]

    def insert(self, index: int, value: Any) -> None:
        self._field.insert(index, binary(value))

    def __eq__(self, other: object) -> bool:
        return bool(self[:] == other)

    def __repr__(self) -> str:
        return repr(self[:])
