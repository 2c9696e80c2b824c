"""Reads from the source how a program parses, decodes and batches its records."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from math import prod

from tfmigrate.codemods.analysis.apis.expectations import (
    Expectations,
    FeatureSpec,
    ImageUse,
    RawUse,
)
from tfmigrate.codemods.analysis.apis.parsed_features import (
    IMAGE_DECODERS,
    origin_before,
    parsed_feature,
    sizes_of,
    tf_name,
)
from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.module import Module

FEATURES = {
    "FixedLenFeature": ("shape", "dtype", "default_value"),
    "FixedLenSequenceFeature": ("shape", "dtype", "allow_missing", "default_value"),
    "VarLenFeature": ("dtype",),
    "RaggedFeature": ("dtype", "value_key"),
}
STORED_DTYPES = ("int64", "float32", "string")
_SEQUENCE_PARSERS = {"parse_single_sequence_example", "parse_sequence_example"}
_BATCH_CALLS = {"batch", "batch_join", "shuffle_batch", "shuffle_batch_join"}


def read_expectations(facts: Facts, modules: Iterable[Module]) -> Expectations:
    return _Reader(facts, modules).read()


class _Reader:
    def __init__(self, facts: Facts, modules: Iterable[Module]) -> None:
        self._facts = facts
        self._values, self._constants = facts.values, facts.constants
        self._found = Expectations()
        self._calls = [
            Place(module, call) for module in modules for call in module.tree.nodes(ast.Call)
        ]

    def read(self) -> Expectations:
        found = self._found
        sequences = {
            origin.node
            for _, given in self._calls_of(_SEQUENCE_PARSERS, "_ _ sequence_features")
            if "sequence_features" in given
            for origin in self._values.origins(given["sequence_features"])
        }
        groups = defaultdict(list)
        for call in self._calls:
            if tf_name(call) in FEATURES and (spec := self._spec(call, sequences)):
                groups[_branch(call)].append(spec)
        found.specs = list(groups.values())
        found.raw_uses = list(self._raw_uses())
        for call, given in self._calls_of({*IMAGE_DECODERS}, "contents"):
            if feature := parsed_feature(self._facts, given.get("contents")):
                found.image_uses.append(ImageUse(*where(call), feature[0], tf_name(call)))
        for call, given in self._calls_of(_BATCH_CALLS, "_ batch_size"):
            size = self._constants.of(given.get("batch_size"))
            if isinstance(size, int) and "allow_smaller_final_batch" not in given:
                found.batch_sizes.append((*where(call), size))
        for call, given in self._calls_of({"TFRecordReader"}, "name options"):
            if "options" not in given:
                found.readers.append((*where(call), ""))
        for call, given in self._calls_of({"TFRecordDataset"}, "_ compression_type"):
            kind = (
                self._constants.of(given["compression_type"]) if "compression_type" in given else ""
            )
            if isinstance(kind, str):
                found.readers.append((*where(call), kind))
        return found

    def _calls_of(
        self, names: set[str], signature: str
    ) -> Iterator[tuple[Place, dict[str, Place]]]:
        for call in self._calls:
            if (
                tf_name(call) in names
                and (given := _arguments(call, *signature.split())) is not None
            ):
                yield call, given

    def _spec(self, call: Place, sequences: set[ast.AST]) -> FeatureSpec | None:
        form = tf_name(call)
        given = _arguments(call, *FEATURES[form])
        key, holders = self._entry(call)
        if given and "value_key" in given:
            key = self._constants.of(given["value_key"])
        if given is None or not isinstance(key, str):
            self._found.unread.append((*where(call), "the name or the arguments of a feature"))
            return None
        dtype, shape = (
            self._constants.dtype(given.get("dtype")),
            self._constants.shape(given.get("shape")),
        )
        if dtype is None or ("shape" in given and shape is None):
            what = "dtype" if dtype is None else "shape"
            self._found.unread.append((*where(call), f"the {what} of {key!r}"))
        if form == "FixedLenSequenceFeature":
            optional = _is_set(given.get("allow_missing"), False)
            in_sequence = not optional or not sequences.isdisjoint(holders)
        else:
            optional = form != "FixedLenFeature" or _is_set(given.get("default_value"))
            in_sequence = not sequences.isdisjoint(holders)
        length = prod(shape) if shape is not None and min(shape, default=0) >= 0 else None
        return FeatureSpec(*where(call), key, form, dtype, length, optional, in_sequence)

    def _entry(self, call: Place) -> tuple[object, list[ast.AST]]:
        """The key that a feature is stored under, and the dictionaries that it is stored in."""
        parent = call.parent
        if isinstance(parent, ast.Dict) and call.node in parent.values:
            key = parent.keys[parent.values.index(call.node)]
            return self._constants.of(call.at(key) if key else None), [parent]
        if isinstance(parent, ast.keyword):
            return parent.arg, [call.module.tree.parents[parent]]
        if isinstance(parent, ast.Assign) and isinstance(item := parent.targets[0], ast.Subscript):
            holders = [origin.node for origin in self._values.origins(call.at(item.value))]
            return self._constants.of(call.at(item.slice)), holders
        return None, []

    def _raw_uses(self) -> Iterator[RawUse]:
        shapes = cache(lambda: dict(self._reshaped()))  # It can lead through the whole tree.
        for call, given in self._calls_of({"decode_raw"}, "bytes out_type"):
            feature = parsed_feature(self._facts, given.get("bytes") or given.get("input_bytes"))
            dtype = self._constants.dtype(given.get("out_type"))
            if not (feature and dtype) or "fixed_length" in given:
                continue
            key, parser = feature
            # After a batched parse, a shape also counts the batch.
            is_single = parser is not None and tf_name(parser) == "parse_single_example"
            shape = shapes().get(call.node, [-1]) if is_single else [-1]
            length = abs(prod(size for size in shape if isinstance(size, int)))
            keys = tuple(size for size in shape if isinstance(size, str))
            yield RawUse(*where(call), key, dtype, length, -1 not in shape, keys)

    def _reshaped(self) -> Iterator[tuple[ast.AST, list[int | str | None]]]:
        """Each tensor that is given a known shape, seen through casts."""
        for call in self._calls:
            given: dict[str, Place] = {}
            if tf_name(call) in ("reshape", "ensure_shape"):
                given = _arguments(call, "tensor", "shape") or {}
            elif call.called_method == "set_shape":
                given = {"tensor": call.receiver, **(_arguments(call, "shape") or {})}
            tensor = origin_before(self._facts, given.get("tensor"))
            shape = sizes_of(self._facts, given.get("shape")) if tensor else []
            if tensor and shape and None not in shape:
                yield tensor.node, shape


def _arguments(call: Place, *parameters: str) -> dict[str, Place] | None:
    assert isinstance(call.node, ast.Call)
    bound = given_values(call.node, parameters)
    return None if bound is None else {name: call.at(node) for name, node in bound.items()}


def _is_set(argument: Place | None, *unset: object) -> bool:
    return argument is not None and not is_constant(argument.node, None, *unset)


def where(place: Place) -> tuple[str, int]:
    """The path, and the line as it was before the run."""
    return place.module.path, place.module.line(place.node)


def _branch(place: Place) -> ast.AST:
    """Stands for the branch of an `if` that holds the node, else for its function."""
    tree, statement = place.module.tree, place.statement
    for outer in tree.ancestors(statement):
        if outer is place.body:
            break
        if isinstance(outer, ast.If):
            return tree.block(statement)[0]
        statement = outer if isinstance(outer, ast.stmt) else statement
    return place.body
