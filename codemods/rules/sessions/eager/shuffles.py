"""Whether a program's shuffles would give eager loops what they gave its one-shot iterators."""

import ast
from collections import Counter

from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.repetition import may_run_twice, repeats

from .drains import Drain, calls_in

_SHUFFLING = (
    *("list_files", "shuffle_and_repeat", "sample_from_datasets"),
    *("make_batched_features_dataset", "make_csv_dataset"),
)


def keeps_orders(
    facts: Facts, project: Project, files: frozenset[str], drains: list[Drain]
) -> bool:
    """A seed gives other orders eagerly, and two readers of one shuffle would share its draws."""
    shuffles = {
        call
        for file in files
        if "shuffle" in (outline := project.outlines[file]).attributes
        or any(use.endswith(_SHUFFLING) for use in outline.uses)
        for call in calls_in(project.module(file))
        if call.called_method == "shuffle" or call.called_api.endswith(_SHUFFLING)
    }
    if any(is_seeded(facts.values, shuffle) for shuffle in shuffles):
        return False
    readers, total = _Readers(facts, shuffles), Counter[Place]()
    datasets = {each.maker: each.dataset for drain in drains for each in drain.elements}
    for maker, dataset in datasets.items() if shuffles else ():
        for shuffle, count in readers.of(dataset).items():
            is_beside = shuffle.body is maker.body
            again = repeats(maker, shuffle.node) if is_beside else may_run_twice(facts, maker)
            total[shuffle] += count + again
    return all(count == 1 for count in total.values())


class _Readers:
    def __init__(self, facts: Facts, shuffles: set[Place]) -> None:
        self._facts, self._shuffles = facts, shuffles
        self._known: dict[Place, Counter[Place]] = {}

    def of(self, value: Place) -> Counter[Place]:
        """In how many ways, at most, the value is made from each shuffle."""
        most = Counter[Place]()
        for origin in self._facts.values.origins(value):
            if origin not in self._known:
                self._known[origin] = Counter()  # A loop may lead back here.
                own = Counter(self._shuffles & {origin})
                self._known[origin] = sum(map(self.of, _parts(origin)), own)
            most |= self._known[origin]
        return most


def _parts(value: Place) -> list[Place]:
    if isinstance(value.node, ast.Call):
        arguments = [*value.node.args, *(keyword.value for keyword in value.node.keywords)]
        return [*([value.receiver] if value.called_method else []), *map(value.at, arguments)]
    children = ast.iter_child_nodes(value.node) if isinstance(value.node, ast.expr) else ()
    return [value.at(child) for child in children if isinstance(child, ast.expr)]
