"""Writes a target as an expression or as an import."""

import ast

from codemods.names import catalog
from codemods.names.catalog import TF, V1, Target
from codemods.syntax import layout
from codemods.syntax.editor import Editor

REMOVED = "tfmigrate_compat.removed"


def expression(editor: Editor, target: Target, at: ast.AST, aliases: dict[str, str]) -> str:
    """`aliases` maps a new module to the old one that a variable may hold in its place."""
    imports = editor.imports
    if target.module == TF and f"{target.dotted}.".startswith(f"{V1}."):
        return imports.v1(at) + target.dotted.removeprefix(V1)
    old = aliases.get(target.module)
    name = (old and imports.existing(old, at)) or imports.name_for(target.module, at)
    return f"{name}.{target.path}" if target.path else name


def placeholder(editor: Editor, qualified: str, at: ast.AST) -> str:
    """Stands for a missing name, and fails only when it is used."""
    quote = layout.quote_of(editor.module)
    name = "tf" + qualified.removeprefix(TF) if qualified.startswith(TF) else qualified
    return f"{editor.imports.name_for(REMOVED, at)}.name({quote}{name}{quote})"


def import_parts(target: Target, name: str) -> tuple[str, str] | None:
    """The package, if any, and the item that import the target as `name`; None if no import can."""
    package, _, last = target.dotted.rpartition(".")
    if target.module == TF:
        # Importing rnn_cell finds a module that has none of the cells.
        if package and (not catalog.is_importable(package) or target.path.endswith("nn.rnn_cell")):
            return None
    elif "." in target.path and target.module != "tf_slim" or target.path.count(".") and package not in catalog.table("slim"):
        return None
    return package, last if last == name else f"{last} as {name}"


def import_line(package: str, items: list[str]) -> str:
    return f"from {package} import {', '.join(items)}" if package else f"import {', '.join(items)}"
