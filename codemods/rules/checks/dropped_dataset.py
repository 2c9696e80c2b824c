"""A dataset's methods give a new dataset, and leave the old one as it was."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.datasets import SAME_ELEMENTS
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.tree import dotted

from .faults import Fault, check
from .inspection import Inspection

_METHODS = {*SAME_ELEMENTS, "map", "flat_map", "interleave", "apply", "concatenate", "window"}
_SLOWER = "the same data, no sooner than without this line"


def _find(inspection: Inspection) -> Iterator[Fault]:
    users = inspection.project.graph.programs_with(inspection.files_with_datasets())
    for call in inspection.calls_in(inspection.files_with(sorted(users), *_METHODS)):
        if call.called_method not in _METHODS or not isinstance(call.parent, ast.Expr):
            continue
        kinds = inspection.types.of(call.receiver).kinds
        if kinds == {Kind.DATASET} and not _is_meant_to_raise(call):
            first, methods = call, set()
            while first.called_method:
                methods.add(first.called_method)
                first = first.receiver
            name = dotted(first.node) or "dataset"
            is_only_slower = methods == {"prefetch"}
            yield Fault(
                call,
                f"`{call.called_method}` gives a new dataset, which nothing keeps",
                _SLOWER if is_only_slower else "no error, and data as if this line were not there",
                f"{name} = {name}.{call.called_method}(...)",
                Status.KEPT if is_only_slower else Status.LEFT,
            )


def _is_meant_to_raise(call: Place) -> bool:
    around = call.module.tree.ancestors(call.node)
    items = (item for node in around if isinstance(node, ast.With) for item in node.items)
    names = (dotted(getattr(item.context_expr, "func", item.context_expr)) for item in items)
    return any("raises" in (name or "").lower() for name in names)


RULE = check(
    "dropped-dataset",
    _find,
    summary="Report a dataset method whose result is not kept.",
    explanation="""\
`shuffle`, `batch`, `map` and the others change nothing in place. You would see no error, and data
that is not shuffled, batched or mapped. Assign the result. A lost `prefetch` costs only time, and
does not cause exit 1.""",
    example="""\
dataset = tf.data.Dataset.range(100)
dataset.shuffle(100)
""",
)
