"""A native program writes no `.meta` file, which another script of the tree may be waiting for."""

import ast
from collections.abc import Sequence
from posixpath import basename

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.lookups import GraphReader

from .code import ProgramCode
from .obstacles import Why, require


def check_saved_graphs(code: ProgramCode, readers: Sequence[GraphReader]) -> None:
    for call in code.saves if readers else ():
        assert isinstance(call.node, ast.Call)
        if not is_constant(argument_at(call.node, None, "write_meta_graph"), False):
            path = argument_at(call.node, 1, "save_path") if call.called_method else None
            name = _file_name(code, call.at(path)) if path else ""
            is_numbered = argument_at(call.node, 2, "global_step") or not call.called_method
            start = name and name + ("-" if is_numbered else ".meta")
            for reader in (each for each in readers if _is_near(code, each)):
                may_read = not reader.files or any(file.startswith(start) for file in reader.files)
                require(not may_read, Why.META_GRAPH, call, reader.path)


def _is_near(code: ProgramCode, reader: GraphReader) -> bool:
    """In a collection of projects, a reader is for the checkpoints of its own."""
    folders = (path[: path.rfind("/") + 1] for path in code.files)
    return any(f.startswith(reader.folder) or reader.folder.startswith(f) for f in folders)


def _file_name(code: ProgramCode, path: Place) -> str:
    """Empty unless the source shows it."""
    origin = code.values.origin(path) or path
    if origin.called_api == "os.path.join":
        return _file_name(code, origin.arguments[-1])
    text = code.facts.constants.of(origin)
    return basename(text) if isinstance(text, str) else ""
