"""A loop of epochs over a one-shot iterator that gives only one."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.datasets import ONE_SHOT, building_calls, iterated_dataset
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import dotted

from .faults import Fault, check
from .inspection import Inspection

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
    paths = inspection.files_with(inspection.project.outlines, ONE_SHOT)
    datasets = {
        maker: dataset
        for maker in inspection.calls_in({*paths, *inspection.files_using(ONE_SHOT)})
        if (dataset := iterated_dataset(maker))
    }
    for fetch, fetched in inspection.fetches(maker.module.path for maker in datasets):
        loops = list(_epoch_loops(fetch))
        sources = inspection.effects.all_behind([fetched], Effect.SOURCE) if loops else []
        iterators = (source.receiver for source in sources if source.called_method == "get_next")
        for maker in datasets.keys() & {o for i in iterators for o in inspection.values.origins(i)}:
            # Asked last, as the dataset and the count can come from anywhere in the tree.
            if not _is_one_pass(inspection, datasets[maker]):
                continue
            epochs = next((loop for loop in loops if not _runs_once(inspection, loop)), None)
            if epochs and _is_made_before(maker, epochs):
                yield Fault(
                    maker,
                    f"The dataset has no `repeat`, but {epochs} loops over epochs of it",
                    "`OutOfRangeError: End of sequence` in the second epoch, or empty epochs",
                    f"{dotted(datasets[maker].node) or 'dataset'}.repeat()",
                )


def _is_one_pass(inspection: Inspection, dataset: Place) -> bool:
    *methods, source = building_calls(inspection, dataset) or [dataset]
    return source.called_api.endswith(_FINITE) and all(
        m.called_method in _ONE_PASS for m in methods
    )


def _epoch_loops(fetch: Place) -> Iterator[Place]:
    """The loops of epochs around a loop of steps, unless each epoch starts a new Session."""
    around = fetch.module.tree.ancestors(fetch.node)
    for loop in [node for node in around if isinstance(node, ast.For | ast.While)][1:]:
        if isinstance(loop, ast.For) and fetch.at(loop).body is fetch.body:
            restarts = (fetch.at(node).called_api.endswith("Session") for node in ast.walk(loop))
            words = _words_in(loop.target) | _words_in(loop.iter)
            if any("epoch" in word.lower() for word in words) and not any(restarts):
                yield fetch.at(loop)


def _words_in(outer: ast.AST) -> set[str]:
    """Its variables, attributes and strings."""
    fields = (getattr(node, f, None) for node in ast.walk(outer) for f in ("id", "attr", "value"))
    return {field for field in fields if isinstance(field, str)}


def _runs_once(inspection: Inspection, loop: Place) -> bool:
    assert isinstance(loop.node, ast.For)
    bounds = map(loop.at, getattr(loop.node.iter, "args", []))
    return list(map(inspection.constants.of, bounds)) == [1]


def _is_made_before(maker: Place, epochs: Place) -> bool:
    """False if the loop holds the call, or names the function that does."""
    is_inside = epochs.node in maker.module.tree.ancestors(maker.node)
    return not is_inside and getattr(maker.body, "name", None) not in _words_in(epochs.node)


RULE = check(
    "exhausted-iterator",
    _find,
    summary="Report a loop of epochs over a one-shot iterator that gives only one.",
    explanation="""\
A one-shot iterator cannot start again, and its dataset has no `repeat`. You would see
`OutOfRangeError: End of sequence` in the second epoch, or empty epochs if that error is caught. Add
`.repeat()` to the dataset.""",
    example="""\
dataset = tf.data.Dataset.range(8).batch(2)
batch = dataset.make_one_shot_iterator().get_next()
with tf.Session() as sess:
    for epoch in range(3):
        for step in range(4):
            print(sess.run(batch))
""",
)
