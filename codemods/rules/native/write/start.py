"""Keeps a native program eager from its first line."""

import ast
from collections.abc import Collection

from tfmigrate.codemods.analysis.programs.sessions import NATIVE_START
from tfmigrate.codemods.analysis.programs.usage import START_UP
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import Item, import_lines
from tfmigrate.codemods.syntax.scopes import bound_name
from tfmigrate.codemods.syntax.tree import position

from .desk import SUPPORT


def start_eagerly(draft: Project, scripts: Collection[str], others: Collection[str]) -> None:
    """A file that other scripts load too keeps its call, which a native program then ignores."""
    shared, graph = draft.graph.loaded_by(*others), draft.graph
    starting = {path for path, outline in draft.outlines.items() if START_UP in outline.uses}
    fixed = (shared | draft.read_only) & starting
    for path in sorted(graph.loaded_by(*scripts) - fixed - draft.read_only):
        if path in starting or path in scripts:
            editor = draft.editor(path)
            _start(editor, _first_import_of(draft, path, graph.loading(fixed)))
            draft.commit(editor)


def _first_import_of(draft: Project, path: str, files: Collection[str]) -> ast.stmt | None:
    module = draft.module(path)
    for alias in sorted(module.tree.nodes(ast.alias), key=position):
        found = draft.graph.locate(path, module.import_target(alias))
        if found and found[0] in files:
            return _top(module.tree.root, alias)
    return None


def _top(root: ast.Module, node: ast.AST) -> ast.stmt:
    return [statement for statement in root.body if position(statement) <= position(node)][-1]


def _start(editor: Editor, early_import: ast.stmt | None) -> None:
    module, root = editor.module, editor.module.tree.root
    named = (module.tree.call_of(node) for node, name in module.references if name == START_UP)
    calls = list(filter(None, named))
    for call in (call for call in calls if not call.keywords):
        editor.arguments(call).add("True", "eager")
    if any(name == NATIVE_START for _, name in module.references):
        return
    if calls and not (early_import and position(early_import) < position(calls[0])):
        line = f"{editor.imports.name_for(SUPPORT, calls[0])}.start()"
        editor.statements.after(module.tree.statement(calls[0]), line)
        return
    work = (
        s for s in root.body if not isinstance(s, ast.Import | ast.ImportFrom) and not _is_text(s)
    )
    first = min(filter(None, [early_import, next(work, None)]), key=position)
    later = (a for a in module.tree.nodes(ast.alias) if module.import_target(a) == SUPPORT)
    for alias in later:
        if module.tree.statement(alias) in root.body and position(alias) > position(first):
            editor.imports.replace(alias)
            lines = import_lines([Item.of(SUPPORT, name := bound_name(alias))])
            editor.statements.above(first, *lines, "", f"{name}.start()", gap=1)
            return
    editor.statements.above(first, f"{editor.imports.name_for(SUPPORT, first)}.start()", gap=1)


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
