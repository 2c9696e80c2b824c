"""The folders that can be all that a program has on `sys.path` when it imports the shim."""

from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from codemods.import_graph import ImportGraph


def search_folders(users: Collection[str], graph: ImportGraph) -> set[PurePosixPath]:
    """`users` are the files that import the shim themselves."""
    loading = graph.loading(users)
    occupied = {PurePosixPath(path).parent for path in graph.outlines}
    folders = set()
    for path in loading:
        file = PurePosixPath(path)
        is_imported = bool(graph.importers[path])
        is_script = graph.outlines[path].runs_code and file.stem != "__init__"
        if is_script or not is_imported:
            outside_package = _outside_package(file, graph)
            folders.add(outside_package)  # `python -m package.module`
            if is_script or file.suffix != ".py":
                folders.add(file.parent)  # `python folder/script.py`, or a notebook
            if not is_imported and outside_package == file.parent and file.suffix == ".py":
                # `importlib` can load it by a computed name from a script further up.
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
