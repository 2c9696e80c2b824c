"""The seeded shuffles whose order of TF 1.15 the shim cannot give."""

from typing import Any

from ..notices import warn

_SAME_DATA = "It holds the same examples, and its order is the same in every run."


def _steps(datasets: list[Any]) -> list[Any]:
    """These datasets and all that they read, each once."""
    found, waiting = {}, list(datasets)
    while waiting:
        step = waiting.pop()
        step = getattr(step, "_dataset", step)
        if id(step) not in found:
            found[id(step)] = step
            waiting += step._inputs()
    return list(found.values())


def check_repeated(dataset: Any) -> None:
    """At its input's end, a shuffle opened it once more, which used up an earlier one's order."""
    seeded = [step for step in _steps([dataset]) if hasattr(step, "repeats_by_seed")]
    earlier = _steps([source for step in seeded for source in step._inputs()])
    if any(getattr(step, "repeats_by_seed", False) for step in earlier):
        warn(
            "a seeded shuffle feeds another, so each epoch after the first has another order than "
            f"on TensorFlow 1. {_SAME_DATA}"
        )


def check_unfused(dataset: Any) -> None:
    """For an iterator that made no shuffle and repeat one step."""
    steps = _steps([dataset])
    functions = [wrapper.function for step in steps for wrapper in step._functions()]
    graphs = [getattr(function, "graph", None) for function in functions]  # Legacy ones have none.
    if any(hasattr(graph, "fuses_shuffle") for graph in graphs):
        warn(
            "under Iterator.from_structure, a seeded shuffle and repeat inside a function have "
            f"another order than on TensorFlow 1. {_SAME_DATA}"
        )
    for step in steps:
        if getattr(step, "is_fused", False):
            check_repeated(step._input_dataset)
