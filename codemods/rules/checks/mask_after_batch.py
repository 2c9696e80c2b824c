"""A mask shortens a batch by a number that varies, so a fixed index may be past its end."""

import ast
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.datasets import building_calls
from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import BATCHES

from .inspection import Check, Fault, Inspection, argument, dataset_behind

_ITERATOR = r"make_\w+_iterator"
_BATCHING = re.compile(r"\.\w*batch(_join)?\(|\.get_next\(")


def _find(inspection: Inspection) -> Iterator[Fault]:
    for path in inspection.files_with(r"boolean_mask"):
        if not inspection.text_matches(path, _BATCHING):
            continue
        masks = (call for call in inspection.calls_in([path]) if _masks_a_batch(inspection, call))
        module = inspection.project.module(path)
        for node in module.tree.nodes(ast.Subscript) if any(masks) else ():
            item = Place(module, node)
            mask = _is_fixed(inspection, item.at(node.slice)) and _mask_behind(
                inspection, item.at(node.value)
            )
            if mask:
                yield Fault(
                    item,
                    f"`boolean_mask` at {mask} leaves a varying number of rows to index",
                    "`slice index ... of dimension 0 out of bounds` once a batch has too few left",
                    "dataset = dataset.filter(keep).batch(batch_size)  # Filter before batching.",
                )


def _is_fixed(inspection: Inspection, index: Place) -> bool:
    """A number, or the counter of a loop whose length does not come from the masked batch."""
    if isinstance(index.node, ast.Tuple) and index.node.elts:
        index = index.at(index.node.elts[0])
    counter = inspection.values.origin(index)
    loop = counter.parent if counter else None
    if isinstance(loop, ast.For | ast.comprehension):
        limits = getattr(loop.iter, "args", [])
        is_range = index.at(loop.iter).called_builtin in ("range", "xrange")
        return is_range and not any(
            type(n) in (ast.Call, ast.Subscript) for a in limits for n in ast.walk(a)
        )
    return isinstance(inspection.constants.of(index), int)


def _mask_behind(inspection: Inspection, value: Place) -> Place | None:
    for origin in inspection.values.origins(value):
        fetched = argument(origin, "fetches") if is_fetch(origin) else None
        if fetched and (mask := _mask_behind(inspection, fetched)):
            return mask
        if _masks_a_batch(inspection, origin):
            return origin
        if mask := _masked_in_map(inspection, origin):
            return mask
    return None


def _masks_a_batch(inspection: Inspection, call: Place) -> bool:
    tensor = argument(call, "tensor") if call.called_api.endswith(".boolean_mask") else None
    origins = inspection.values.origins(tensor) if tensor else []
    return any(_is_batch(inspection, origin) for origin in origins)


def _whole(origin: Place) -> tuple[Place, int | None]:
    """The value that a variable was unpacked from, and its position there."""
    parent = origin.parent
    value = (
        origin.module.assigned_value(parent) if isinstance(parent, ast.Tuple | ast.List) else None
    )
    return (origin.at(value), parent.elts.index(origin.node)) if value else (origin, None)  # type: ignore


def _chains(inspection: Inspection, element: Place) -> list[list[Place]]:
    made = (
        dataset_behind(inspection, element, _ITERATOR)
        if element.called_method == "get_next"
        else []
    )
    return [building_calls(inspection, dataset) for _, dataset in made]


def _batches(chain: list[Place]) -> bool:
    methods = [call.called_method for call in chain if call.called_method.endswith("batch")]
    return bool(methods) and methods[0] != "unbatch"


def _is_batch(inspection: Inspection, origin: Place) -> bool:
    if isinstance(origin.node, ast.Subscript):
        return any(
            _is_batch(inspection, o)
            for o in inspection.values.origins(origin.at(origin.node.value))
        )
    if isinstance(origin.node, ast.arg):
        parents = origin.module.tree.parents
        return any(
            _batches(building_calls(inspection, m.receiver))
            for m in _maps_of(inspection, origin.at(parents[parents[origin.node]]))
        )
    call = _whole(origin)[0]
    return call.called_api in BATCHES or any(map(_batches, _chains(inspection, call)))


def _maps_of(inspection: Inspection, function: Place) -> list[Place]:
    is_lambda = isinstance(function.node, ast.Lambda)
    mentions = [function] if is_lambda else inspection.values.callers(function).others
    calls = (mention.at(mention.parent or mention.node) for mention in mentions)
    return [call for call in calls if call.called_method == "map"]


def _masked_in_map(inspection: Inspection, origin: Place) -> Place | None:
    call, position = _whole(origin)
    for chain in _chains(inspection, call):
        last = next(
            (c for c in chain if c.called_method == "map" or c.called_method.endswith("batch")),
            None,
        )
        function = argument(last, "map_func") if last and last.called_method == "map" else None
        for result in inspection.values.results(function) if function else ():
            items = getattr(result.node, "elts", [])
            part = (
                result.at(items[position])
                if position is not None and position < len(items)
                else result
            )
            if mask := _mask_behind(inspection, part):
                return mask
    return None


CHECK = Check("mask-after-batch", _find)
