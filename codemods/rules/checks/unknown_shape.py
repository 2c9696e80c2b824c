"""A batch queue needs every size of an example while the graph is built."""

import ast
from collections.abc import Iterator
from enum import Flag, auto
from functools import cache, partial

from tfmigrate.codemods.analysis.apis.parsed_features import IMAGE_DECODERS, sizes_of, tf_name
from tfmigrate.codemods.analysis.apis.queue_api import BATCHES
from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.syntax.tree import dotted

from .faults import Fault, check
from .inspection import Inspection, argument, unpacked_from


class _Unknown(Flag):
    NOTHING = 0
    SIZE = auto()
    CHANNELS = auto()


_ANY_SIZE = ("decode_raw", "py_func", "numpy_function", "py_function", "sparse_tensor_to_dense")
_RESIZES = ("resize", "resize_images", "resize_image_with_crop_or_pad", "resize_with_crop_or_pad")
_KEEPS_SHAPE = (
    *("cast", "to_float", "identity", "convert_image_dtype", "per_image_standardization"),
    *("per_image_whitening", "random_brightness", "random_contrast", "random_flip_left_right"),
)


def _find(inspection: Inspection) -> Iterator[Fault]:
    shapes_for = cache(partial(_Shapes, inspection))  # Each searches a program for `set_shape`.
    for call in inspection.calls_of(*BATCHES):
        assert isinstance(call.node, ast.Call)
        given = given_values(call.node, BATCHES.get(call.called_api, "").split()) or {}
        settings = (given[name] for name in ("shapes", "dynamic_pad") if name in given)
        examples = [call.at(given["tensors"])] if "tensors" in given else []
        if "tensors_list" in given:
            examples = _parts_of(inspection, call.at(given["tensors_list"]))
        if not all(is_constant(s, None, False) for s in settings):
            continue
        shapes = shapes_for(call.module.path)
        for part in (part for example in examples for part in _parts_of(inspection, example)):
            if unknown := shapes.unknown_in(part):
                what = "size" if _Unknown.SIZE in unknown else "number of channels"
                yield Fault(
                    call,
                    f"The {what} of the tensor at {part} is not known until the data is read",
                    "`ValueError: All shapes must be fully defined`",
                    f"{dotted(part.node) or 'tensor'}.set_shape([...])  # Or resize it.",
                )


def _parts_of(inspection: Inspection, tensors: Place) -> list[Place]:
    holder = inspection.values.origin(tensors) or tensors
    if isinstance(holder.node, ast.ListComp):
        return [holder.at(holder.node.elt)]
    parts = holder.node.values if isinstance(holder.node, ast.Dict) else []
    return list(map(holder.at, getattr(holder.node, "elts", parts)))


class _Shapes:
    """Only what is surely unknown counts: on every path, and with no `set_shape` on the way."""

    def __init__(self, inspection: Inspection, path: str) -> None:
        self._facts = inspection
        self._values, self._constants = inspection.values, inspection.constants
        program = sorted(inspection.project.graph.programs_with([path]))
        calls = inspection.calls_in(inspection.files_with(program, "set_shape"))
        told = (call.receiver for call in calls if call.called_method == "set_shape")
        self._told = {origin for tensor in told for origin in self._values.origins(tensor)}
        self.unknown_in = Solver().question(self._find, _Unknown.NOTHING, _Unknown.__or__)

    def _find(self, value: Place) -> _Unknown:
        unknown = ~_Unknown.NOTHING
        for origin in self._values.origins(value):
            unknown &= _Unknown.NOTHING if origin in self._told else self._made_at(origin)
        return unknown

    def _made_at(self, origin: Place) -> _Unknown:
        node = origin.node
        if isinstance(node, ast.BinOp):
            sides = [origin.at(node.left), origin.at(node.right)]
            tensors = [side for side in sides if self._facts.types.of(side).exact_rank != 0]
            return self._of(tensors[0]) if len(tensors) == 1 else _Unknown.NOTHING
        name = tf_name(origin)
        if name in IMAGE_DECODERS:
            channels = argument(origin, 1, "channels")
            is_open = channels is None or self._constants.of(channels) == 0
            return _Unknown.SIZE | _Unknown.CHANNELS if is_open else _Unknown.SIZE
        if name in _ANY_SIZE or tf_name(unpacked_from(origin)[0]) in _ANY_SIZE:
            return _Unknown.SIZE
        if name == "reshape":
            sizes = sizes_of(self._facts, argument(origin, 1, "shape"))
            return _Unknown.SIZE if str in map(type, sizes) else _Unknown.NOTHING
        first = argument(origin, 0, "image") or argument(origin, 0, "images")
        if name in _RESIZES:
            return self._of(first) & _Unknown.CHANNELS
        return self._of(first) if name in _KEEPS_SHAPE else _Unknown.NOTHING

    def _of(self, value: Place | None) -> _Unknown:
        return self.unknown_in(value) if value else _Unknown.NOTHING


RULE = check(
    "unknown-shape",
    _find,
    summary="Report a tensor of unknown shape that goes into a batch queue.",
    explanation="""\
A decoded image, raw bytes and the result of a `py_func` have no static shape. You would see
`ValueError: All shapes must be fully defined`. Resize the tensor, or call `set_shape`.""",
    example="""\
image = tf.image.decode_jpeg(tf.read_file(path), channels=3)
images = tf.train.batch([image], 4)
""",
)
