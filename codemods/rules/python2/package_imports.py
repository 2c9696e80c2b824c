"""Inside a package, Python 2 looked beside the importing file first."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import indent

from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.programs.evidence import Evidence, Weight
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import ImportStatement, Item, import_lines
from tfmigrate.codemods.syntax.layout import indent_unit
from tfmigrate.codemods.syntax.tree import dotted

from .signs import has_future


@dataclass(frozen=True)
class Siblings:
    names: frozenset[str]
    also_top_level: bool  # The file also runs as a script, or is imported without its package.


def package_members(project: Project) -> dict[str, Siblings]:
    """The files that are loaded as part of a package; `__init__.py` alone does not show that."""
    graph, beside = project.graph, defaultdict(set)
    for path in project.sources:
        stem = path.removesuffix("/__init__.py").removesuffix(".py")
        beside[stem.rpartition("/")[0]].add(stem.rpartition("/")[2])

    def siblings(path: str) -> set[str]:
        folder, _, name = path.rpartition("/")
        is_package = f"{folder}/__init__.py".lstrip("/") in project.sources
        return beside[folder] - {name.removesuffix(".py")} if is_package else set()

    def loads(path: str, as_member: bool) -> Iterator[tuple[str, bool]]:
        yield from ((file, True) for file in graph.imports[path] if file.endswith("__init__.py"))
        for target in project.outlines[path].imports:
            if place := graph.locate(path, target):
                names = target.split(".")
                is_dotted = len(names) - len(place[1]) > 1 or place[0].endswith("__init__.py")
                yield place[0], is_dotted or (as_member and names[0] in siblings(path))

    def is_script(path: str) -> bool:
        outline = project.outlines[path]
        if path.endswith("__init__.py") or any(name[0] == "." for name in outline.imports):
            return False
        return outline.usage.has_main_guard or not graph.importers[path]

    pending = [(path, False) for path in project.sources if is_script(path)]
    pending += [(p, True) for p in project.sources if not is_script(p) and not graph.importers[p]]
    seen = set(pending)
    while pending:
        new = set(loads(*pending.pop())) - seen
        seen |= new
        pending += new
    return {
        path: Siblings(frozenset(siblings(path)), (path, False) in seen)
        for path, as_member in seen
        if as_member
    }


def implicit_imports(project: Project, path: str) -> list[Evidence]:
    """An `__init__.py` that imports its own module by a bare name needs Python 2, or a path."""
    if not path.endswith("/__init__.py"):
        return []
    outlines, folder = project.original_outlines, path.removesuffix("__init__.py")
    roots = {target.partition(".")[0] for target in outlines[path].imports}
    # What the module defines tells it from a library of the same name.
    own = (
        root
        for root, _, item in sorted(target.partition(".") for target in outlines[path].imports)
        if (sibling := outlines.get(f"{folder}{root}.py")) and item in {"*", *sibling.definitions}
    )
    name = next((root for root in own if root not in sys.stdlib_module_names), None)
    if not name or "" in roots or "__future__.absolute_import" in outlines[path].imports:
        return []
    is_found_otherwise = f"{name}.py" in outlines or name == folder.split("/")[-2]
    if is_found_otherwise or any(
        outlines[f].reaches("sys.path") for f in project.graph.related(path)
    ):
        return []
    return [Evidence(Dialect.PY2, Weight.HINT, f"`import {name}`", path)]


def make_explicit(editor: Editor, siblings: Siblings) -> None:
    """Makes the imports of siblings relative; in a file that is also a script, if need be."""
    module, tree = editor.module, editor.module.tree
    statements: list[ImportStatement] = [*tree.nodes(ast.Import), *tree.nodes(ast.ImportFrom)]
    for statement in () if has_future(module, "absolute_import") else statements:
        items = {
            alias: Item(getattr(statement, "module", ""), alias.name, alias.asname or "")
            for alias in statement.names
            if module.import_target(alias).partition(".")[0] in siblings.names
        }
        is_done = dotted(getattr(tree.parents[statement], "test", statement)) == "__package__"
        if not items or is_done or is_for_one_python(module, statement):
            continue
        editor.report(statement, Status.CONVERTED, "Made a relative import explicit.")
        for alias, item in items.items():
            editor.imports.replace(alias, *([] if siblings.also_top_level else _relative(item)))
        if siblings.also_top_level:
            both = _either_way(list(items.values()), indent_unit(module))
            editor.imports.replace(next(iter(items)), both)


def _relative(item: Item) -> list[Item]:
    if item.package:
        return [item._replace(package=f".{item.package}")]
    package, _, name = item.name.rpartition(".")
    if package and not item.variable:  # `import a.b` loads `b` and binds `a`.
        return [Item(f".{package}", name, f"_{name}"), Item(".", package.partition(".")[0])]
    return [Item(f".{package}", name, item.variable)]


def _either_way(items: list[Item], unit: str) -> str:
    def block(items: Iterable[Item]) -> str:
        return indent("\n".join(import_lines(items, unit=unit)), unit)

    relative = (new for item in items for new in _relative(item))
    return f"if __package__:\n{block(relative)}\nelse:\n{block(items)}"
