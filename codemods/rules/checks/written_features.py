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
    dtype: str | None = None  # None, here and below, where the source does not show it.
    length: int | None = None
    raw_dtype: str | None = None  # Of the array whose bytes these are.


def writers(inspection: Inspection) -> Iterator[dict[object, Written]]:
    for call in inspection.calls_of("tf.train.Features"):
        given = argument(call, 0, "feature")
        for origin in inspection.values.origins(given) if given else ():
            if isinstance(origin.node, ast.Dict):
                keys = (key and inspection.constants.of(origin.at(key)) for key in origin.node.keys)
                entries = zip(keys, map(origin.at, origin.node.values), strict=True)
                yield {key: _written(inspection, value) for key, value in entries}


def _written(inspection: Inspection, entry: Place) -> Written:
    feature = inspection.values.origin(entry)
    keywords = getattr(feature.node, "keywords", []) if feature else []
    if not feature or feature.called_api != "tf.train.Feature" or len(keywords) != 1:
        return Written(entry)
    dtype = _LISTS.get(keywords[0].arg)
    values = argument(feature.at(keywords[0].value), 0, "value")
    listed = inspection.values.origin(values and _at_this_call(inspection, entry, values))
    items = listed.node.elts if listed and isinstance(listed.node, ast.List) else []
    if not (listed and items) or inspection.values.mutations(listed):
        return Written(entry, dtype)
    length = None if any(isinstance(item, ast.Starred) for item in items) else len(items)
    first = _at_this_call(inspection, entry, listed.at(items[0]))
    return Written(entry, dtype, length, _raw_dtype(inspection, first))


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
        dtype = argument(array, 0, "dtype")
    elif array and array.called_api in ("numpy.array", "numpy.asarray", "numpy.zeros"):
        dtype = argument(array, 1, "dtype")
    name = inspection.constants.dtype(dtype) or ""
    name = _NUMPY_DTYPES.get(name, name)
    return name if name.startswith(("int", "uint", "float", "bool")) else None
