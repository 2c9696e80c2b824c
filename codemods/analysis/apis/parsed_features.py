"""Which feature of a record a tensor is."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place

IMAGE_DECODERS = ("decode_jpeg", "decode_png", "decode_gif", "decode_bmp", "decode_image")
_CASTS = ("cast", "to_float", "to_int32", "to_int64")
_STACKS = ("stack", "pack", "parallel_stack", "convert_to_tensor")


def tf_name(call: Place) -> str:
    """The last part of the TensorFlow name that is called, whichever version spells it."""
    name = call.called_api
    return name.rpartition(".")[2] if name.startswith("tf.") else ""


def origin_before(
    facts: Facts, value: Place | None, calls: tuple[str, ...] = _CASTS
) -> Place | None:
    """The value's only origin, seen through one of these calls."""
    origin = facts.values.origin(value)
    if origin and tf_name(origin) in calls and isinstance(origin.node, ast.Call):
        given = argument_at(origin.node, 0, "x", "values", "value")
        return facts.values.origin(origin.at(given)) if given else None
    return origin


def parsed_feature(facts: Facts, value: Place | None) -> tuple[str, Place | None] | None:
    """The key of `features[key]`, perhaps cast, and the only origin of `features`."""
    item = origin_before(facts, value)
    if item and isinstance(item.node, ast.Subscript):
        key = facts.constants.of(item.at(item.node.slice))
        if isinstance(key, str):
            return key, facts.values.origin(item.at(item.node.value))
    return None


def sizes_of(facts: Facts, shape: Place | None) -> list[int | str | None]:
    """Each size of a shape: a number, the key of the feature that gives it, or None."""
    if (fixed := facts.constants.shape(shape)) is not None:
        return [*fixed]
    listed = origin_before(facts, shape, _STACKS)
    if not (listed and isinstance(listed.node, ast.List | ast.Tuple)):
        return [None]
    return [_size(facts, listed.at(item)) for item in listed.node.elts]


def _size(facts: Facts, size: Place) -> int | str | None:
    if isinstance(number := facts.constants.of(size), int):
        return number
    key, parser = parsed_feature(facts, size) or (None, None)
    return key if parser and tf_name(parser) == "parse_single_example" else None
