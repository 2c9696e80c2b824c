"""What the tree's own code writes into its records."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.place import Place

from .inspection import Inspection, argument

_LISTS = {"int64_list": "int64", "float_list": "float32", "bytes_list": "string"}
_NUMPY_DTYPES = {"float": "float64", "double": "float64", "int": "int64", "bool_": "bool"}


class Written(NamedTuple):
    at: Place
    dtype: str | None  # None, here and below, where the source does not show it.
    length: int | None
    raw_dtype: str | None  # Of the array whose bytes these are.


def writers(inspection: Inspection) -> Iterator[dict[object, Written]]:
    for call in inspection.library_calls(r"tf\.train\.Features"):
        given = argument(call, "feature")
        for origin in inspection.values.origins(given) if given else ():
            if isinstance(origin.node, ast.Dict):
                keys = (key and inspection.constants.of(origin.at(key)) for key in origin.node.keys)
                entries = zip(keys, map(origin.at, origin.node.values), strict=True)
                yield {key: _written(inspection, value) for key, value in entries}


def _written(inspection: Inspection, entry: Place) -> Written:
    feature = inspection.values.origin(entry)
    keywords = getattr(feature.node, "keywords", []) if feature else []
    if not feature or feature.called_api != "tf.train.Feature" or len(keywords) != 1:
        return Written(entry, None, None, None)
    holder = feature.at(keywords[0].value)
    values = argument(holder, "value") if isinstance(holder.node, ast.Call) else None
    items = _at_this_call(inspection, entry, values) if values else None
    listed = items and inspection.values.origin(items)
    is_written_out = (
        listed and isinstance(listed.node, ast.List) and not inspection.values.mutations(listed)
    )
    elements = (
        list(map(listed.at, getattr(listed.node, "elts", []))) if listed and is_written_out else []
    )
    is_counted = bool(elements) and not any(type(e.node) is ast.Starred for e in elements)
    raw = (
        _raw_dtype(inspection, _at_this_call(inspection, entry, elements[0])) if elements else None
    )
    return Written(entry, _LISTS.get(keywords[0].arg), len(elements) if is_counted else None, raw)


def _at_this_call(inspection: Inspection, entry: Place, value: Place) -> Place:
    """What a helper such as `_bytes_feature(value)` was given here, and not by other callers."""
    in_helper = value.body is not entry.body and isinstance(value.body, ast.FunctionDef)
    if not (in_helper and isinstance(entry.node, ast.Call) and isinstance(value.node, ast.Name)):
        return value
    given = (inspection.values.bound(entry, value.at(value.body)) or {}).get(value.node.id)
    is_unchanged = [type(earlier.node) for earlier in inspection.values.step(value)] == [ast.arg]
    return entry.at(given) if given and is_unchanged else value


def _raw_dtype(inspection: Inspection, data: Place) -> str | None:
    """`array.astype(np.float32).tobytes()`, or the like."""
    call = inspection.values.origin(data)
    if call is None or call.called_method not in ("tostring", "tobytes"):
        return None
    array = inspection.values.origin(call.receiver)
    dtype = None
    if array and array.called_method == "astype":
        dtype = argument(array, "dtype")
    elif array and array.called_api in ("numpy.array", "numpy.asarray", "numpy.zeros"):
        dtype = argument(array, "_ dtype")
    if dtype is None:
        return None
    name = dtype.module.api(dtype.node).partition("numpy.")[2] or inspection.constants.of(dtype)
    return _NUMPY_DTYPES.get(name, name) if isinstance(name, str) and len(name) > 2 else None
