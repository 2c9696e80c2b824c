"""Writes a target as an expression or as an import."""

import ast

from tfmigrate.codemods.analysis import catalog
from tfmigrate.codemods.analysis.catalog import TF, V1, Target
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

REMOVED = "tfmigrate_compat.removed"


def expression(editor: Editor, target: Target, at: ast.AST, aliases: dict[str, str]) -> str:
    """`aliases` maps a new module to the old one that a variable may hold in its place."""
    imports = editor.imports
    if target.module == TF and f"{target.dotted}.".startswith(f"{V1}."):
        return imports.v1(at) + target.dotted.removeprefix(V1)
    if target.module not in aliases:
        target = catalog.through_slim(target)
    old = aliases.get(target.module)
    name = (old and imports.existing(old, at)) or imports.name_for(target.module, at)
    return f"{name}.{target.path}" if target.path else name


def short(qualified: str) -> str:
    """As people write it: `tf.contrib.crf`."""
    return "tf" + qualified.removeprefix(TF) if qualified.startswith(TF) else qualified


def quoted(module: Module, text: str, at: ast.AST) -> str:
    """A string in the file's usual quotes; inside an f-string, in the other kind."""
    if quoted not in module.analyses:
        module.analyses[quoted] = layout.quote_of(module)
    quote = module.analyses[quoted]
    for outer in module.tree.ancestors(at):
        if isinstance(outer, ast.JoinedStr):
            quote = "'" if module.code(outer).endswith('"') else '"'
    return f"{quote}{text}{quote}"


def placeholder(editor: Editor, qualified: str, at: ast.AST) -> str:
    """Stands for a missing name, and fails only when it is used."""
    name = quoted(editor.module, short(qualified), at)
    return f"{editor.imports.name_for(REMOVED, at)}.name({name})"


def import_parts(target: Target, name: str) -> tuple[str, str] | None:
    """The package, if any, and the item that import the target as `name`; None if no import can."""
    if target.module == "tf_slim" and "." in target.path:
        target = catalog.in_slim(target, [])
    package, _, last = target.dotted.rpartition(".")
    if package and not (
        catalog.is_importable(package) if target.module == TF else "." not in target.path
    ):
        return None
    return package, last if last == name else f"{last} as {name}"


def import_line(package: str, items: list[str]) -> str:
    return f"from {package} import {', '.join(items)}" if package else f"import {', '.join(items)}"
