"""What a check is, and the questions that several of them ask."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import given_values
from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind


class Fault(NamedTuple):
    at: Place
    cause: str
    symptom: str
    fix: str  # Code.


class Check(NamedTuple):
    name: str
    find: Callable[["Inspection"], Iterable[Fault]]


class Inspection(Facts):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.project = project

    def uses(self, near: Place) -> set[str]:
        return self.values.symbols.uses(near.module.path)

    def text_matches(self, path: str, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.project.sources[path].text))

    def calls_in(self, paths: Iterable[str]) -> Iterator[Place]:
        for module in map(self.project.module, paths):
            yield from (Place(module, call) for call in module.tree.nodes(ast.Call))

    def files_with(self, pattern: str) -> list[str]:
        """Saves parsing the files in which a check can find nothing."""
        wanted = re.compile(pattern)
        return [path for path in self.project.sources if self.text_matches(path, wanted)]

    def library_calls(self, pattern: str) -> Iterator[Place]:
        wanted = re.compile(pattern)
        outlines = self.project.outlines.items()
        paths = [path for path, outline in outlines if any(map(wanted.fullmatch, outline.uses))]
        return (call for call in self.calls_in(paths) if wanted.fullmatch(call.called_api))

    def fetches(self, near: Place) -> list[Place]:
        """The `run` and `eval` calls of the programs with this place."""
        related = self.values.symbols.related(near.module.path)
        paths = [p for p in related if self.project.outlines[p].attributes & {"run", "eval"}]
        return list(filter(is_fetch, self.calls_in(paths)))

    def program_uses(self, near: Place, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, self.uses(near)))

    def is_dataset(self, value: Place) -> bool:
        return Kind.DATASET in self.types.of(value).kinds


def argument(call: Place, signature: str) -> Place | None:
    """The argument for the last of these parameters."""
    assert isinstance(call.node, ast.Call)
    names = signature.split()
    found = (given_values(call.node, names) or {}).get(names[-1])
    return call.at(found) if found else None


def fetched_by(fetch: Place) -> Place:
    given = argument(fetch, "fetches") if fetch.called_method == "run" else None
    return given or fetch.receiver


def dataset_behind(context: Facts, get_next: Place, maker: str) -> list[tuple[Place, Place]]:
    """For `iterator.get_next()`: each call that can have made the iterator, and its dataset."""
    found = []
    for origin in context.values.origins(get_next.receiver):
        if re.fullmatch(maker, origin.called_method):
            found.append((origin, origin.receiver))
        elif re.search(maker, origin.called_api) and (dataset := argument(origin, "dataset")):
            found.append((origin, dataset))
    return found
