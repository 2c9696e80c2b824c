"""A loop of epochs over a one-shot iterator that gives only one."""

import ast
from collections.abc import Iterator

from codemods.checks.inspection import Check, Fault, Inspection, dataset_behind, fetched_by
from codemods.dataflow.effects import Effect, is_fetch
from codemods.dataflow.place import Place
from codemods.pipelines.analysis.datasets import building_calls

_FINITE_SOURCES = ("from_tensor_slices", "from_tensors", "range", "list_files", "RecordDataset")
_ONE_PASS = {
    "map",
    "filter",
    "batch",
    "padded_batch",
    "shuffle",
    "prefetch",
    "cache",
    "skip",
    "take",
}


def _find(inspection: Inspection) -> Iterator[Fault]:
    makers = inspection.files_with("make_one_shot_iterator")
    related = inspection.project.graph.programs_with(makers) & {*inspection.files_with("(?i)epoch")}
    for fetch in filter(is_fetch, inspection.calls_in(sorted(related))):
        if not (epochs := _epoch_loop(inspection, fetch)):
            continue
        for source in inspection.effects.all_behind([fetched_by(fetch)], Effect.SOURCE):
            is_element = source.called_method == "get_next"
            made = (
                dataset_behind(inspection, source, "make_one_shot_iterator") if is_element else []
            )
            for maker, dataset in made:
                if _is_one_pass(inspection, dataset) and _is_made_before(maker, epochs):
                    yield Fault(
                        maker,
                        f"The dataset has no `repeat`, but {epochs} loops over epochs of it",
                        "`OutOfRangeError: End of sequence` in the second epoch, or empty epochs",
                        f"{dataset.code}.repeat()"
                        if "\n" not in dataset.code
                        else "dataset.repeat()",
                    )


def _epoch_loop(inspection: Inspection, fetch: Place) -> Place | None:
    """The loop of epochs around a loop of steps, unless each epoch starts a new Session."""
    around = list(fetch.module.tree.ancestors(fetch.node))
    loops = [node for node in around if isinstance(node, ast.For | ast.While)]
    for loop in map(fetch.at, loops[1:]):
        if isinstance(node := loop.node, ast.For) and loop.body is fetch.body:
            counts = [inspection.known.constant(loop.at(a)) for a in getattr(node.iter, "args", [])]
            header = loop.at(node.target).code + loop.at(node.iter).code
            restarts = any(loop.at(n).called_api.endswith("Session") for n in ast.walk(node))
            if "epoch" in header.lower() and counts != [1] and not restarts:
                return loop
    return None


def _is_one_pass(inspection: Inspection, dataset: Place) -> bool:
    *methods, source = building_calls(inspection, dataset) or [dataset]
    is_finite = source.called_api.endswith((*_FINITE_SOURCES, "TextLineDataset"))
    return is_finite and all(call.called_method in _ONE_PASS for call in methods)


def _is_made_before(maker: Place, epochs: Place) -> bool:
    """False if the loop holds the call, or calls any function that might."""
    inside = set(ast.walk(epochs.node))
    name = getattr(maker.body, "name", None)
    called = {getattr(node, "id", None) or getattr(node, "attr", None) for node in inside}
    return maker.node not in inside and (name is None or name not in called)


CHECK = Check("exhausted-iterator", _find)
