"""`h5py.File(path)` opened a file for writing if it could. It now opens it for reading."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor

_WRITERS = {"create_dataset", "create_group", "require_dataset", "require_group"}
_CHANGERS = {*_WRITERS, "create", "modify", "move", "resize", "write_direct"}
_GIVES_DATA = ast.Slice | ast.Tuple


def restore_mode(editor: Editor, call: ast.Call) -> None:
    """Adds the mode where the file is written, or is handed on in a module that writes some."""
    module = editor.module
    handles = _handles(Place(module, call))
    if any(map(_is_written, handles)):
        editor.report(call, Status.CONVERTED, "`h5py.File` still opens its file for writing.")
    elif any(map(_is_handed_on, handles)) and any(
        node.attr in _WRITERS for node in module.tree.nodes(ast.Attribute)
    ):
        message = "`h5py.File` still opens its file for writing, as other code may write to it."
        editor.report(call, Status.CHANGED, message, 'If it is only read, pass `mode="r"`.')
    else:
        return
    editor.arguments(call).add(editor.string("a", call), "mode")


def _handles(file: Place) -> list[Place]:
    """The expressions that hold the file, or a group, dataset or attribute table of it."""
    handles, seen = [file], {file}
    for handle in handles:
        new = [found for found in map(file.at, _derived(handle)) if found not in seen]
        handles += new
        seen.update(new)
    return handles


def _derived(handle: Place) -> Iterator[ast.AST]:
    match parent := handle.parent:
        case ast.Subscript(whole, index, ast.Load()) if whole is handle.node:
            if not isinstance(index, _GIVES_DATA):
                yield parent
        case ast.Attribute(attr="attrs" | "get"):
            yield parent
        case ast.Call(callee) if callee is handle.node:
            yield parent
        case ast.Assign([ast.Attribute(attr=name)]):
            loads = handle.module.tree.nodes(ast.Attribute)
            yield from (n for n in loads if n.attr == name and isinstance(n.ctx, ast.Load))
        case ast.Assign([ast.Name() as target]) | ast.withitem(_, ast.Name() as target):
            definition = handle.flow.definition_at.get(target)
            yield from (read.node for read in definition.reads) if definition else ()


def _is_written(handle: Place) -> bool:
    if isinstance(use := handle.parent, ast.Subscript):
        return use.value is handle.node and not isinstance(use.ctx, ast.Load)
    return isinstance(use, ast.Attribute) and use.attr in _CHANGERS


def _is_handed_on(handle: Place) -> bool:
    use = handle.at(handle.parent or handle.node)
    if isinstance(use.node, ast.Call) and use.node.func is not handle.node:
        return not (use.called_builtin or use.called_api.startswith(("numpy.", "tf.")))
    return isinstance(use.node, ast.Return | ast.keyword | ast.Tuple | ast.List | ast.Dict)
