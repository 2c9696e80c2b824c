"""What the source shows of a `tf.data.Dataset` that the program builds itself."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind

ONE_SHOT = "make_one_shot_iterator"
SAME_ELEMENTS = {"batch", "padded_batch", "unbatch", "shuffle", "repeat", "prefetch", "cache"}
SAME_ELEMENTS |= {"take", "skip", "filter", "shard"}
_GIVES_TENSORS = ("Dataset.range", "RecordDataset", "TextLineDataset")


def iterated_dataset(call: Place, maker: str = ONE_SHOT) -> Place | None:
    """`dataset`, for `dataset.maker()` and for TensorFlow's `maker(dataset)`."""
    if call.called_method == maker:
        return call.receiver
    is_maker = call.called_api.startswith("tf.") and call.called_api.endswith(f".{maker}")
    if is_maker and isinstance(call.node, ast.Call):
        dataset = argument_at(call.node, 0, "dataset")
        return call.at(dataset) if dataset else None
    return None


def building_calls(facts: Facts, dataset: Place) -> list[Place]:
    """The calls that built the value, last first; none unless it is a dataset built in one way."""
    calls: dict[Place, None] = {}
    call = facts.values.origin(dataset) if facts.types.of(dataset).kinds == {Kind.DATASET} else None
    while call and call.called_method and call not in calls:
        calls[call] = None
        call = facts.values.origin(call.receiver)
    return [*calls, call] if call and call.called_api else []


def element_of(facts: Facts, dataset: Place) -> Place | None:
    """An expression with the structure of the dataset's elements."""
    for call in building_calls(facts, dataset):
        assert isinstance(call.node, ast.Call)
        if call.called_method in SAME_ELEMENTS:
            continue
        if call.called_api.endswith(_GIVES_TENSORS):
            return call
        if not call.node.args:
            break
        first = call.at(call.node.args[0])
        if call.called_api.endswith(("from_tensor_slices", "from_tensors")):
            return first
        results = facts.values.results(first) if call.called_method == "map" else []
        return results[0] if len(results) == 1 else None
    return None


def tensor_names(facts: Facts, dataset: Place, target: ast.expr) -> set[str]:
    """Those names in the target of an element that surely get one dense tensor."""
    element = element_of(facts, dataset)
    pairs = [(target, element)] if element else []
    if element and isinstance(target, ast.Tuple | ast.List) and isinstance(element.node, ast.Tuple):
        pairs = list(zip(target.elts, map(element.at, element.node.elts), strict=False))
    return {
        name.id
        for name, value in pairs
        if isinstance(name, ast.Name)
        and (
            value.called_api.endswith(_GIVES_TENSORS)
            or facts.types.of(value).kinds == {Kind.TENSOR}
        )
    }
