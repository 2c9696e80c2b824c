"""Points imports and uses of a library name at the place where it lives now."""

import ast
from collections.abc import Callable, Iterator

from tfmigrate.codemods.syntax.builtin_names import is_builtin
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import Item
from tfmigrate.codemods.syntax.scopes import bound_name
from tfmigrate.codemods.syntax.tree import position

# Given a resolved name, its new place as "module:attribute", or "module:" for a whole module.
# Where only a module can be meant, it is first asked for with ".*" after the name.
Moves = Callable[[str], str | None]


def move_names(
    editor: Editor, moves: Moves, skip: Callable[[ast.AST], bool] = lambda _: False
) -> list[tuple[ast.AST, str]]:
    """Returns each node that was moved, with its old name.

    Where other files take over the imports, each of these still binds what it bound.
    """
    module, are_shared = editor.module, editor.imports.are_shared
    moved: list[tuple[ast.AST, str]] = []
    uses: dict[str, list[ast.Name]] = {}  # Of the variables that stay in the text.
    replaced: set[str] = set()
    for reference in module.references:
        *attributes, root = _prefixes(reference.node)
        assert isinstance(root, ast.Name)
        variable = root.id
        for node in () if skip(reference.node) else attributes:
            old = module.resolve(node) or ""
            if (new := moves(old)) and isinstance(getattr(node, "ctx", None), ast.Load):
                editor.replace(node, spelling := spell(editor, new, node))
                moved.append((node, old))
                variable = spelling.partition(".")[0]
                break
        if variable == root.id:
            uses.setdefault(variable, []).append(root)
        else:
            replaced.add(root.id)

    for alias in sorted(module.tree.nodes(ast.alias), key=position):
        statement = module.tree.statement(alias)
        old, variable = module.import_target(alias), bound_name(alias)
        is_needed = are_shared or variable in uses
        if skip(statement) or (new := _moved_item(statement, alias, old, moves)) is None:
            continue
        if alias.name == "*":
            items = [Item(new[:-1], "*")]
        elif "." in alias.name and not alias.asname:
            is_bound = any(
                isinstance(other, ast.alias) and not moves(module.import_target(other))
                for other in module.scopes.bindings(variable, alias)
                if other is not alias
            )
            items = [Item("", variable)] if is_needed and not is_bound else []
        elif variable in replaced and not is_needed:
            items = []
        else:
            if not (are_shared or alias.asname):
                variable = _rename(editor, alias, new, uses.get(variable, []))
            item = Item.of(new.replace(":", ".").rstrip("."), variable)
            items = [] if item == ("builtins", variable, variable) else [item]
        editor.imports.replace(alias, *items)
        moved.append((alias, old))
    return moved


def _prefixes(node: ast.expr) -> Iterator[ast.expr]:
    """`a.b.c`, `a.b`, `a`."""
    yield node
    while isinstance(node, ast.Attribute):
        node = node.value
        yield node


def _moved_item(statement: ast.stmt, alias: ast.alias, old: str, moves: Moves) -> str | None:
    """The new place of what one item of an import statement loads."""
    if alias.name == "*":
        home = moves(old) or moves(old[:-2])
        return home if home and home.endswith(":") else None
    if not isinstance(statement, ast.ImportFrom):
        return moves(old) if alias.asname else moves(f"{old}.*") or moves(old)
    home = None if statement.level else moves(statement.module or "")
    return moves(old) or (home and home + ("" if home.endswith(":") else ".") + alias.name)


def spell(editor: Editor, place: str, at: ast.AST) -> str:
    """An expression for "module:attribute" at this node; imports what it needs."""
    home, _, attribute = place.partition(":")
    if home == "builtins" and is_builtin(editor.module, attribute, at):
        return attribute
    base = editor.imports.tf(at) if home == "tensorflow" else editor.imports.name_for(home, at)
    return f"{base}.{attribute}" if attribute else base


def _rename(editor: Editor, alias: ast.alias, new: str, uses: list[ast.Name]) -> str:
    """`import cPickle` reads better as `import pickle` than as `import pickle as cPickle`."""
    scopes, name = editor.module.scopes, new.removesuffix(":")
    is_plain = name.isidentifier() and isinstance(editor.module.tree.parents[alias], ast.Import)
    if not is_plain or scopes.is_bound(name) or len(scopes.bindings(alias.name, alias)) > 1:
        return alias.name
    for use in uses:
        if scopes.bindings(alias.name, use) == [alias]:
            editor.rename(use, name)
    return name
