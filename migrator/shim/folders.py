"""The folders that can be all that a program has on `sys.path` when it imports the shim."""

import ast
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.syntax.parsing import parse

_BLOCKS = ast.If | ast.For | ast.While | ast.With | ast.Try | ast.TryStar | ast.Match
_SETTINGS = ("DEFINE_", "disable_v2", "restore_tf1_behavior")


def search_folders(
    users: Collection[str],
    graph: ImportGraph,
    outlines: Mapping[str, Outline],
    code: Mapping[str, str],
) -> set[PurePosixPath]:
    """`users` are the files that import the shim themselves."""
    loading = graph.loading(users)
    occupied = {PurePosixPath(path).parent for path in graph.outlines}
    folders = set()
    for path in loading:
        file = PurePosixPath(path)
        is_module, is_imported = file.suffix == ".py", bool(graph.importers[path])
        outside_package = _outside_package(file, graph)
        may_be_script = file.stem != "__init__" and outlines[path].runs_code
        # Parsing comes last, and so is spared for all but a few files.
        if file.parent not in folders and (not is_module or (may_be_script and _acts(code[path]))):
            folders.add(file.parent)  # `python folder/script.py`, or a notebook
        if outside_package != file.parent:
            folders.add(outside_package)  # `python -m package.module`
        elif is_module and not is_imported:
            # It is a script, or one further up loads it by a computed name.
            folders |= occupied.intersection(file.parents)
        for target, root in _import_roots(path, graph):
            if target in loading or root in file.parents:
                folders.add(root)
    return folders


def _acts(code: str) -> bool:
    """Whether the top level does something, other than defining a flag or setting the mode."""
    for statement in parse(code).body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr=name) | ast.Name(id=name))):
                if not name.startswith(_SETTINGS):
                    return True
            case ast.Expr(ast.Call()):
                return True
            case _ if isinstance(statement, _BLOCKS):
                return True
    return False


def _outside_package(file: PurePosixPath, graph: ImportGraph) -> PurePosixPath:
    plain = (up for up in file.parents if str(up / "__init__.py") not in graph.outlines)
    return next(plain, PurePosixPath())


def _import_roots(path: str, graph: ImportGraph) -> Iterator[tuple[str, PurePosixPath]]:
    """Each file that this one imports, with the folder that must be on `sys.path` for that."""
    for name in graph.outlines[path].imports:
        if not name.startswith(".") and (place := graph.locate(path, name)):
            target, attributes = place
            module = PurePosixPath(target.removesuffix("/__init__.py"))
            yield target, module.parents[name.count(".") - len(attributes)]
