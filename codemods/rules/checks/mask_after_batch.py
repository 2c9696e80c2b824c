"""A mask shortens a batch by a number that varies, so a fixed index may be past its end."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.datasets import ONE_SHOT, building_calls, iterated_dataset
from tfmigrate.codemods.analysis.apis.queue_api import BATCHES
from tfmigrate.codemods.analysis.arguments import text_of
from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.place import Place

from .faults import Fault, check
from .inspection import Inspection, argument, unpacked_from

_MASK = ".boolean_mask"


def _find(inspection: Inspection) -> Iterator[Fault]:
    masking = inspection.files_using(_MASK)
    paths = {*inspection.files_with(masking, "batch", "padded_batch", "get_next", "map")}
    paths |= {*masking} & {*inspection.files_using(*BATCHES)}
    masks = {call for call in inspection.calls_in(paths) if call.called_api.endswith(_MASK)}
    for module in {mask.module for mask in masks}:
        for node in module.tree.nodes(ast.Subscript):
            item = Place(module, node)
            is_fixed = _is_fixed(inspection, item.at(node.slice))
            behind = _values_behind(inspection, item.at(node.value)) if is_fixed else ()
            mask = next((value for value in behind if value in masks), None)
            if mask and _masks_a_batch(inspection, mask):
                fix = "dataset = dataset.filter(keep).batch(batch_size)  # Filter before batching."
            elif mask and _follows_unfiltered(inspection, item.at(node.value)):
                fix = "dataset = dataset.filter(has_enough_rows)  # Between the two maps."
            else:
                continue
            yield Fault(
                item,
                f"`boolean_mask` at {mask} leaves a varying number of rows to index",
                "`slice index ... of dimension 0 out of bounds` once too few are left",
                fix,
            )


def _follows_unfiltered(inspection: Inspection, value: Place) -> bool:
    """Whether it is the parameter of a later map, and no filter can have dropped short ones."""
    parameters = [o for o in _values_behind(inspection, value) if isinstance(o.node, ast.arg)]
    chains = [chain for parameter in parameters[:1] for chain in _chains(inspection, parameter)]
    methods = {call.called_method for chain in chains for call in chain}
    return "map" in methods and "filter" not in methods


def _is_fixed(inspection: Inspection, index: Place) -> bool:
    """A number, or the counter of a loop whose length does not come from the masked batch."""
    if isinstance(index.node, ast.Tuple) and index.node.elts:
        index = index.at(index.node.elts[0])
    counter = inspection.values.origin(index)
    if isinstance(loop := counter and counter.parent, ast.For | ast.comprehension):
        limits = (node for limit in getattr(loop.iter, "args", []) for node in ast.walk(limit))
        is_range = index.at(loop.iter).called_builtin in ("range", "xrange")
        return is_range and not any(isinstance(node, ast.Call | ast.Subscript) for node in limits)
    return isinstance(inspection.constants.of(index), int)


def _values_behind(inspection: Inspection, value: Place) -> Iterator[Place]:
    """The origins of a value, also those beyond a fetch, or beyond an iterator and its last map."""
    # Each value is paired with the key that is wanted of it, if it is a dict.
    pending: list[tuple[Place, object]] = [(value, None)]
    seen = defaultdict[object, set[Place]](set)
    for current, key in pending:
        for origin in inspection.values.new_origins(current, seen[key]):
            node = origin.node
            yield origin
            passes_on = is_fetch(origin) or origin.called_api == "tf.cast"
            if passes_on and (given := argument(origin, 0, "fetches")):
                pending.append((given, key))
            elif isinstance(node, ast.Subscript) and (wanted := text_of(node.slice)):
                pending.append((origin.at(node.value), wanted))
            elif isinstance(node, ast.Dict):
                items = zip(node.keys, node.values, strict=True)
                pending += ((origin.at(item), None) for name, item in items if text_of(name) == key)
            pending += ((result, key) for result in _last_map_results(inspection, origin))


def _last_map_results(inspection: Inspection, element: Place) -> Iterator[Place]:
    call, index = _position_of(element)
    for chain in _chains(inspection, call):
        last = next((c for c in chain if c.called_method.endswith(("map", "batch"))), call)
        function = argument(last, 0, "map_func") if last.called_method == "map" else None
        for result in inspection.values.results(function) if function else ():
            items = [] if index is None else getattr(result.node, "elts", [])[index:]
            yield result.at(items[0]) if items else result


def _position_of(origin: Place) -> tuple[Place, int | None]:
    """As `unpacked_from`. A map function with several parameters unpacks its element too."""
    if isinstance(signature := origin.parent, ast.arguments) and origin.node in signature.args:
        names = [p for p in signature.args if p.arg != "self"]
        return origin, names.index(origin.node) if names[1:] and origin.node in names else None
    return unpacked_from(origin)


def _masks_a_batch(inspection: Inspection, call: Place) -> bool:
    tensor = argument(call, 0, "tensor")
    pending, seen = [tensor] if tensor else [], set[Place]()
    for current in pending:
        for origin in inspection.values.new_origins(current, seen):
            if isinstance(origin.node, ast.Subscript):
                pending.append(origin.at(origin.node.value))
            whole = unpacked_from(origin)[0]
            if whole.called_api in BATCHES or any(map(_batches, _chains(inspection, whole))):
                return True
    return False


def _chains(inspection: Inspection, element: Place) -> list[list[Place]]:
    """How each dataset was built that a `get_next()`, or a map function's parameter, comes from."""
    values, datasets = inspection.values, list[Place | None]()
    if element.called_method == "get_next":
        for maker in values.origins(element.receiver):
            datasets += (
                iterated_dataset(maker, m) for m in (ONE_SHOT, "make_initializable_iterator")
            )
    elif isinstance(element.node, ast.arg):
        parents = element.module.tree.parents
        function = element.at(parents[parents[element.node]])
        is_lambda = isinstance(function.node, ast.Lambda)
        mentions = [function] if is_lambda else values.callers(function).others
        calls = (mention.at(mention.parent or mention.node) for mention in mentions)
        datasets += (call.receiver for call in calls if call.called_method == "map")
    return [building_calls(inspection, dataset) for dataset in datasets if dataset]


def _batches(chain: list[Place]) -> bool:
    methods = [call.called_method for call in chain if call.called_method.endswith("batch")]
    return bool(methods) and methods[0] != "unbatch"


RULE = check(
    "mask-after-batch",
    _find,
    summary="Report a fixed index into a batch or a map's result that a mask has shortened.",
    explanation="""\
The mask leaves a number of rows that varies. Once a batch has too few, you would see `slice index
... out of bounds`. Call `filter` before `batch`, so that each batch is full.""",
    example="""\
dataset = tf.data.Dataset.range(100).batch(4)
numbers = dataset.make_one_shot_iterator().get_next()
large = tf.boolean_mask(numbers, numbers > 10)
first = large[0]
""",
)
