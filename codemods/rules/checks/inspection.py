"""The facts that all checks share, and the questions that several of them ask."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from weakref import WeakKeyDictionary

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.effects import FETCHES, is_fetch
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind

_LIBRARIES = ("tf.", "slim.", "tfmigrate_compat.")


class Inspection(Facts):
    """A file is parsed only if its outline has the names that a check asks for."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.project = project
        self._uses = {
            path: uses
            for path, outline in project.outlines.items()
            if (uses := [use for use in outline.uses if use.startswith(_LIBRARIES)])
        }

    def files_using(self, *endings: str) -> list[str]:
        """The files that use a library name with one of these endings."""
        return [path for path, uses in self._uses.items() if any(u.endswith(endings) for u in uses)]

    def files_with(self, paths: Iterable[str], *attributes: str) -> list[str]:
        outlines = self.project.outlines
        return [path for path in paths if not outlines[path].attributes.isdisjoint(attributes)]

    def files_with_datasets(self) -> list[str]:
        return [path for path, uses in self._uses.items() if any(".data." in use for use in uses)]

    def calls_in(self, paths: Iterable[str]) -> Iterator[Place]:
        for module in map(self.project.module, paths):
            yield from (Place(module, call) for call in module.tree.nodes(ast.Call))

    def calls_of(self, *endings: str) -> Iterator[Place]:
        """The calls of library names with one of these endings."""
        for call in self.calls_in(self.files_using(*endings)):
            if call.called_api.endswith(endings) and call.called_api.startswith(_LIBRARIES):
                yield call

    def fetches(self, paths: Iterable[str]) -> Iterator[tuple[Place, Place]]:
        """Each `run` and `eval` call, with what it fetches, in the programs with these files."""
        related = sorted(self.project.graph.programs_with(paths))
        for call in filter(is_fetch, self.calls_in(self.files_with(related, *FETCHES))):
            yield call, fetched_by(call)

    def fetches_near(self, paths: set[str]) -> Iterator[Place]:
        """Those in these files, and in the importers of one that leaves the fetching to others.

        Following every fetch of a large program back through its model would take minutes.
        """
        fetching = self.files_with(self.project.outlines, *FETCHES)
        builders, imports = paths.difference(fetching), self.project.graph.imports
        near = (
            path for path in fetching if path in paths or not builders.isdisjoint(imports[path])
        )
        return filter(is_fetch, self.calls_in(near))

    def program_uses(self, path: str, pattern: str) -> bool:
        return any(re.search(pattern, use) for use in self.values.symbols.uses(path))

    def is_dataset(self, value: Place) -> bool:
        return Kind.DATASET in self.types.of(value).kinds


_inspections: WeakKeyDictionary[Project, Inspection] = WeakKeyDictionary()


def inspection_of(project: Project) -> Inspection:
    """The same one for as long as the project's sources stay the same."""
    if project not in _inspections or _inspections[project].project.sources != project.sources:
        _inspections[project] = Inspection(project.draft())  # A copy, so that the key can die.
    return _inspections[project]


def argument(call: Place, index: int, keyword: str) -> Place | None:
    found = argument_at(call.node, index, keyword) if isinstance(call.node, ast.Call) else None
    return call.at(found) if found else None


def fetched_by(fetch: Place) -> Place:
    given = argument(fetch, 0, "fetches") if fetch.called_method == "run" else None
    return given or fetch.receiver


def unpacked_from(origin: Place) -> tuple[Place, int | None]:
    """The value that a variable was unpacked from, and its position there."""
    targets = origin.parent
    if isinstance(targets, ast.Tuple | ast.List) and (
        value := origin.module.assigned_value(targets)
    ):
        return origin.at(value), [*map(origin.at, targets.elts)].index(origin)
    return origin, None


def around(place: Place) -> list[ast.AST]:
    """The nodes that hold it inside its function, from the innermost."""
    body = place.body
    return list(takewhile(lambda node: node is not body, place.module.tree.ancestors(place.node)))


def is_loop(node: ast.AST) -> bool:
    return isinstance(node, ast.For | ast.While)
