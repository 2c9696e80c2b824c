"""The folders that can be all that a program has on `sys.path` when it imports the shim."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.outline import Outline


def search_folders(
    users: Collection[str], graph: ImportGraph, outlines: Mapping[str, Outline]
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
        if not is_module or (may_be_script and outlines[path].acts):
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
