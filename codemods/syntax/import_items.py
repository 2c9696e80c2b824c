"""Changes single items of import statements."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple, cast

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.splicing import Edit
from tfmigrate.codemods.syntax.statements import Statements
from tfmigrate.codemods.syntax.tokens import tokens

ImportStatement = ast.Import | ast.ImportFrom


class Item(NamedTuple):
    """`from package import name as variable`, or without a package `import name as variable`."""

    package: str
    name: str
    variable: str = ""

    @classmethod
    def of(cls, qualified: str, variable: str) -> "Item":
        """The item that binds a dotted name to the variable."""
        package, _, name = qualified.rpartition(".")
        return cls(package, name, variable)

    def __str__(self) -> str:
        return self.name if self.variable in ("", self.name) else f"{self.name} as {self.variable}"


def import_lines(items: Iterable[Item], width: int = layout.WIDTH, unit: str = "    ") -> list[str]:
    """Statements that import these, one for the items of each package."""
    groups: dict[tuple[str, str], list[str]] = {}
    for item in dict.fromkeys(items):
        stands_alone = item.name == "*" or not item.package
        groups.setdefault((item.package, str(item) * stands_alone), []).append(str(item))
    lines = []
    for (package, _), names in groups.items():
        head = f"from {package} import" if package else "import"
        line = f"{head} {', '.join(names)}"
        if len(line) > width and len(names) > 1:
            line = "\n".join([f"{head} (", *(f"{unit}{name}," for name in names), ")"])
        lines.append(line)
    return lines


def joins_imports(module: Module, alias: ast.Assign) -> bool:
    """Whether an import at the top of the file can stand for `slim = tf.contrib.slim`."""
    body, variable = module.tree.root.body, getattr(alias.targets[0], "id", "")
    if module.tree.block(alias) is not body or not module.scopes.is_bound_once(variable):
        return False
    above = body[: layout.index_in(body, alias)]
    return not any(isinstance(s, ast.ImportFrom) and s.names[0].name == "*" for s in above)


def run_from(module: Module, statement: ast.stmt) -> list[ImportStatement]:
    """This import, and those that follow it without another statement between."""
    block = module.tree.block(statement)
    rest = block[layout.index_in(block, statement) :]
    return cast(list[ImportStatement], [*takewhile(lambda s: isinstance(s, ImportStatement), rest)])


def change_items(
    module: Module,
    statements: Statements,
    statement: ImportStatement,
    changes: Mapping[ast.alias, Sequence[Item | str]],
    rule: str,
) -> list[Edit]:
    """Puts other items, or statements, in place of some items. The rest keeps its layout."""
    home = _package(statement)
    own = {alias: Item(home, alias.name, alias.asname or "") for alias in statement.names}
    new = {alias: list(changes.get(alias, [own[alias]])) for alias in statement.names}
    packages = {item.package for items in new.values() for item in items if isinstance(item, Item)}
    # If all go to one other package, the statement itself goes there.
    target = packages.pop() if len(packages) == 1 and home and "" not in packages else home

    kept: list[int] = []
    edits: list[Edit] = []
    for index, (alias, items) in enumerate(new.items()):
        first = items[0] if items else None
        stays = isinstance(first, Item) and first.package == target
        if stays and isinstance(first, Item) and (first.name == "*") == (alias.name == "*"):
            kept.append(index)
            if str(items.pop(0)) != str(own[alias]):
                edits.append(Edit(*module.span(alias), str(first), rule))

    rest = [item for items in new.values() for item in items]
    width = layout.WIDTH - len(layout.indent_of(module, statement))
    items_left = (item for item in rest if isinstance(item, Item))
    lines = import_lines(items_left, width, layout.indent_unit(module)) if rest else []
    lines += [item for item in rest if isinstance(item, str)]
    if not kept:
        statements.replace(statement, *lines) if lines else statements.remove(statement)
        return []
    if lines:
        statements.after(statement, *lines, first=True)
    if len(kept) == len(new) and target != home:
        edits.append(Edit(*_package_span(module, statement), f" {target} ", rule))
    elif len(kept) < len(new):
        change = partial(_edited, kept, target if target != home else None)
        edits.append(Edit(*module.span(statement), change, rule))
    return edits


def _package(statement: ImportStatement) -> str:
    if isinstance(statement, ast.Import):
        return ""
    return "." * statement.level + (statement.module or "")


def _package_span(module: Module, statement: ImportStatement) -> Span:
    """What stands between `from` and `import`. To change only that needs no libcst."""
    start, words = module.span(statement)[0], tokens(module.code(statement))
    return start + len("from"), start + next(t.start for t in words if t.text == "import")


def _edited(kept: list[int], package: str | None, code: str) -> str:
    from tfmigrate.codemods.syntax.commas import edit_import

    return edit_import(code, kept, package)
