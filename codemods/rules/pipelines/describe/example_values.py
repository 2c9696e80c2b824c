"""What an expression can hold for one example, as far as batching it first is concerned."""

import ast
from dataclasses import dataclass

from tfmigrate.codemods.analysis.arguments import given_values
from tfmigrate.codemods.analysis.place import Place

from .context import Context

FAR_RANK = 1000


class NotRowWiseError(Exception):
    pass


@dataclass(frozen=True)
class Tensor:
    rank: int  # Or `unknown_rank`, which equals only itself.
    even: bool = True  # Every example has the same size, or the old code failed too.
    is_fixed_record: bool = False


@dataclass(frozen=True)
class Sparse:
    """A `VarLenFeature`. Parsing a batch gives what batching the parsed examples gave."""


@dataclass(frozen=True)
class Padded:
    """Of any length. A parsed batch is filled up with zeros, as `dynamic_pad` did."""


@dataclass(frozen=True)
class Features:
    values: dict[object, "Value"]


class Columns:
    """The scalars that `decode_csv` gives."""


@dataclass(frozen=True)
class Items:
    values: tuple["Value", ...]


@dataclass(frozen=True)
class Holder:
    """An object that only holds attributes. These are the ones that depend on the example."""

    fields: dict[str, "Value"]


Value = Tensor | Sparse | Padded | Features | Columns | Items | Holder


def unknown_rank(column: int) -> int:
    return FAR_RANK * 2 * (column + 1)


def features_of(context: Context, argument: Place) -> Features:
    """What a parser gives for this spec, which must be written out."""
    specs = context.values.origins(argument)
    require(len(specs) == 1 and not context.values.may_change(specs[0]))
    spec = specs[0].node
    require(isinstance(spec, ast.Dict) and all(type(key) is ast.Constant for key in spec.keys))
    assert isinstance(spec, ast.Dict)
    keys = (getattr(key, "value", None) for key in spec.keys)
    return Features(dict(zip(keys, map(_feature, map(specs[0].at, spec.values)), strict=True)))


def _feature(feature: Place) -> Value:
    kind = feature.called_api.rpartition(".")[2]
    if kind == "VarLenFeature":
        return Sparse()
    require(kind in ("FixedLenFeature", "FixedLenSequenceFeature"))
    assert isinstance(feature.node, ast.Call)
    if kind == "FixedLenSequenceFeature":
        # A batch would be filled up with its `default_value`.
        given = given_values(feature.node, ["shape", "dtype", "allow_missing", "default_value"])
        require(given is not None and "default_value" not in given)
        return Padded()
    shape = (given_values(feature.node, ["shape"]) or {}).get("shape")
    require(isinstance(shape, ast.List | ast.Tuple))
    return Tensor(len(getattr(shape, "elts", [])))


def require(condition: bool) -> None:
    if not condition:
        raise NotRowWiseError
