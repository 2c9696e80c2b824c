"""A loop of epochs over a one-shot iterator that gives only one."""

import ast
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.datasets import building_calls
from tfmigrate.codemods.analysis.effects import Effect, is_fetch
from tfmigrate.codemods.analysis.place import Place

from .inspection import Check, Fault, Inspection, dataset_behind, fetched_by

_FINITE_SOURCES = ("from_tensor_slices", "from_tensors", "range", "list_files", "RecordDataset")
# Saves parsing most files. A loop's header may go on after an open bracket or a comma.
_EPOCH_LOOP = re.compile(r"for\s(?:.|(?<=[(\[,\\])\n){0,300}?(?i:epoch)")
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
    related = inspection.project.graph.programs_with(makers)
    looping = [path for path in sorted(related) if inspection.text_matches(path, _EPOCH_LOOP)]
    for fetch in filter(is_fetch, inspection.calls_in(looping)):
        if not (loops := list(_epoch_loops(fetch))):
            continue
        for source in inspection.effects.all_behind([fetched_by(fetch)], Effect.SOURCE):
            is_element = source.called_method == "get_next"
            made = (
                dataset_behind(inspection, source, "make_one_shot_iterator") if is_element else []
            )
            for maker, dataset in made:
                if not _is_one_pass(inspection, dataset):
                    continue
                # Asked last, as the count can come from anywhere in the tree.
                epochs = next((loop for loop in loops if not _runs_once(inspection, loop)), None)
                if epochs and _is_made_before(maker, epochs):
                    yield Fault(
                        maker,
                        f"The dataset has no `repeat`, but {epochs} loops over epochs of it",
                        "`OutOfRangeError: End of sequence` in the second epoch, or empty epochs",
                        f"{dataset.code}.repeat()"
                        if "\n" not in dataset.code
                        else "dataset.repeat()",
                    )


def _epoch_loops(fetch: Place) -> Iterator[Place]:
    """The loops of epochs around a loop of steps, unless each epoch starts a new Session."""
    around = list(fetch.module.tree.ancestors(fetch.node))
    loops = [node for node in around if isinstance(node, ast.For | ast.While)]
    for loop in map(fetch.at, loops[1:]):
        if isinstance(node := loop.node, ast.For) and loop.body is fetch.body:
            header = loop.at(node.target).code + loop.at(node.iter).code
            restarts = (loop.at(n).called_api.endswith("Session") for n in ast.walk(node))
            if "epoch" in header.lower() and not any(restarts):
                yield loop


def _runs_once(inspection: Inspection, loop: Place) -> bool:
    assert isinstance(loop.node, ast.For)
    bounds = map(loop.at, getattr(loop.node.iter, "args", []))
    return list(map(inspection.constants.of, bounds)) == [1]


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
