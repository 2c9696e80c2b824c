"""A loop of epochs over an iterator that gives only one."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.datasets import ONE_SHOT, building_calls, iterated_dataset
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted, position

from .faults import Fault, check
from .inspection import Inspection, argument, around, fetched_by, is_loop

_INITIALIZABLE, _RESTARTABLE = "make_initializable_iterator", "make_initializer"
_MAKERS = (ONE_SHOT, _INITIALIZABLE, _RESTARTABLE)
_SYMPTOM = "`OutOfRangeError: End of sequence` in the second epoch, or empty epochs"
_FINITE = (
    "from_tensor_slices",
    "from_tensors",
    "range",
    "list_files",
    "RecordDataset",
    "LineDataset",
)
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
    paths = {*inspection.files_with(inspection.project.outlines, *_MAKERS)}
    paths.update(inspection.files_using(*_MAKERS))
    for fetch in inspection.fetches_near(paths):
        loops = list(_epoch_loops(fetch))
        source = loops and inspection.effects.first_behind([fetched_by(fetch)], {Effect.SOURCE})
        if not source or source.called_method != "get_next":
            continue
        for maker in inspection.values.origins(source.receiver):
            epochs = next((loop for loop in loops if not _runs_once(inspection, loop)), None)
            if not epochs or _runs_in(inspection, maker, epochs):
                continue
            if dataset := iterated_dataset(maker):
                if _is_one_pass(inspection, dataset):
                    cause = f"The dataset has no `repeat`, but {epochs} loops over epochs of it"
                    fix = f"{dotted(dataset.node) or 'dataset'}.repeat()"
                    yield Fault(maker, cause, _SYMPTOM, fix)
            elif start := _last_start(inspection, maker, epochs):
                cause = f"The iterator is initialised here, and not in the epochs at {epochs}"
                yield Fault(start, cause, _SYMPTOM, f"{start.code}  # At the top of each epoch.")


def _last_start(inspection: Inspection, maker: Place, epochs: Place) -> Place | None:
    """The fetch that starts the one pass which the loop gets, if no other starts one within it."""
    datasets = dict(_initializers(inspection, maker))
    runs: dict[Place, Place] = {}
    for fetch, fetched in inspection.fetches([maker.module.path]) if datasets else ():
        for part in map(fetched.at, getattr(fetched.node, "elts", [fetched.node])):
            runs.update((fetch, o) for o in inspection.values.origins(part) if o in datasets)
    if datasets.keys() - runs.values() or any(_runs_in(inspection, run, epochs) for run in runs):
        return None
    before = [r for r in runs if r.body is epochs.body and position(r.node) < position(epochs.node)]
    last = max(before, key=lambda run: position(run.node), default=None)
    return last if last and _is_one_pass(inspection, datasets[runs[last]]) else None


def _initializers(inspection: Inspection, maker: Place) -> Iterator[tuple[Place, Place]]:
    """Each expression that gives an initializer of this iterator, with its dataset."""
    program = sorted(inspection.project.graph.programs_with([maker.module.path]))
    for path in inspection.files_with(program, "initializer", _RESTARTABLE):
        module = inspection.project.module(path)
        for node in module.tree.nodes(ast.Attribute):
            start, dataset = Place(module, node), None
            if node.attr == "initializer":
                dataset = iterated_dataset(maker, _INITIALIZABLE)
            elif node.attr == _RESTARTABLE and (call := module.tree.call_of(node)):
                start = start.at(call)
                dataset = argument(start, 0, "dataset")
            if dataset and maker in inspection.values.origins(start.at(node.value)):
                yield start, dataset


def _is_one_pass(inspection: Inspection, dataset: Place) -> bool:
    *methods, source = building_calls(inspection, dataset) or [dataset]
    return source.called_api.endswith(_FINITE) and all(
        m.called_method in _ONE_PASS for m in methods
    )


def _epoch_loops(fetch: Place) -> Iterator[Place]:
    """The loops of epochs around a loop of steps, unless each epoch starts a new Session.

    Such a loop has "epoch" in a name, or its steps go on until the data ends.
    """
    pending, seen = [(fetch, False, False)], set[ast.AST]()
    for place, has_steps, is_drained in pending:
        for loop in filter(is_loop, around(place)):
            if has_steps and isinstance(loop, ast.For):
                restarts = (place.at(n).called_api.endswith("Session") for n in ast.walk(loop))
                words = _words_in(loop.target) | _words_in(loop.iter)
                is_named = any("epoch" in word.lower() for word in words)
                if (is_named or is_drained) and not any(restarts):
                    yield place.at(loop)
            has_steps, is_drained = True, _ends_with_the_data(loop)
        if isinstance(place.body, Function) and place.body not in seen:
            seen.add(place.body)
            # Only in this file: a loop further off is seldom about this iterator.
            calls = Facts.of(place.module).values.callers(place.at(place.body)).calls
            pending += ((call, has_steps, is_drained) for call in calls)


def _ends_with_the_data(loop: ast.AST) -> bool:
    """`while True`, with no way out but through an exception's handler."""
    if not (isinstance(loop, ast.While) and is_constant(loop.test, True)):
        return False
    handlers = (node for node in ast.walk(loop) if isinstance(node, ast.ExceptHandler))
    handled = {node for handler in handlers for node in ast.walk(handler)}
    return all(
        node in handled for node in ast.walk(loop) if isinstance(node, ast.Break | ast.Return)
    )


def _words_in(outer: ast.AST) -> set[str]:
    """Its variables, attributes and strings."""
    fields = (getattr(node, f, None) for node in ast.walk(outer) for f in ("id", "attr", "value"))
    return {field for field in fields if isinstance(field, str)}


def _runs_once(inspection: Inspection, loop: Place) -> bool:
    assert isinstance(loop.node, ast.For)
    bounds = map(loop.at, getattr(loop.node.iter, "args", []))
    return list(map(inspection.constants.of, bounds)) == [1]


def _runs_in(inspection: Inspection, place: Place, loop: Place) -> bool:
    """Whether the loop holds it, or calls a function that does."""
    holders = set(place.module.tree.ancestors(place.node))
    return getattr(place.body, "name", None) in _words_in(loop.node) or any(
        code.node in holders
        for facts in (Facts.of(loop.module), inspection)  # The file alone often settles it.
        for code in facts.effects.reached([loop])
    )


RULE = check(
    "exhausted-iterator",
    _find,
    summary="Report a loop of epochs over an iterator that gives only one.",
    explanation="""\
The iterator is one-shot, or is initialised once, and its dataset has no `repeat`. You would see
`OutOfRangeError: End of sequence` in the second epoch, or empty epochs if that error is caught. Add
`.repeat()` to the dataset, or run the initializer in each epoch.""",
    example="""\
dataset = tf.data.Dataset.range(8).batch(2)
batch = dataset.make_one_shot_iterator().get_next()
with tf.Session() as sess:
    for epoch in range(3):
        for step in range(4):
            print(sess.run(batch))
""",
)
