"""A module's imports: how it spells a library, what it must newly import, and what changes."""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain, count

from tfmigrate.codemods.syntax.expressions import names_in
from tfmigrate.codemods.syntax.import_items import (
    ImportStatement,
    Item,
    change_items,
    import_lines,
    run_from,
)
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import bound_name
from tfmigrate.codemods.syntax.splicing import Edit
from tfmigrate.codemods.syntax.statements import Statements
from tfmigrate.codemods.syntax.tree import position

_USUAL_NAMES = {"tensorflow": "tf", "tf_slim": "slim", "numpy": "np"}
_V1 = "tensorflow.compat.v1"


class Imports:
    def __init__(
        self, module: Module, statements: Statements, rule: Callable[[], str], are_shared: bool
    ) -> None:
        self._module, self._statements, self._rule = module, statements, rule
        self.are_shared = are_shared  # Another file takes over what they bind, by `import *`.
        self._added: dict[str, str] = {}  # By the variable.
        self._first_use: tuple[int, int] | None = None
        self.changes: dict[ImportStatement, dict[ast.alias, Sequence[Item | str]]] = {}
        self._rules: dict[ImportStatement, str] = {}
        self._below: dict[ast.stmt, list[str]] = {}  # Assignments, by the import that they follow.
        self._setting: Sequence[str] = ()
        self._setting_places: Mapping[ast.stmt, Sequence[str]] = {}

    def replace(self, alias: ast.alias, *new: Item | str) -> None:
        """Puts other items, or statements, in place of one item. With none, it just goes."""
        statement = self._module.tree.parents[alias]
        assert isinstance(statement, ImportStatement)
        self.changes.setdefault(statement, {})[alias] = new
        self._rules[statement] = self._rule()

    def assign(self, alias: ast.alias, variable: str, code: str) -> list[str]:
        """Binds a variable that the item brought, below the imports if it can wait until then.

        Otherwise returns the statement, for `replace`.
        """
        module, line = self._module, f"{variable} = {code}"
        run = run_from(module, module.tree.statement(alias))
        later = {bound_name(item) for statement in run[1:] for item in statement.names}
        if not later.isdisjoint(["*", variable, *names_in(code)]):
            return [line]
        self._below.setdefault(run[-1], []).append(line)
        return []

    def assigns_after(self, statement: ast.stmt) -> bool:
        return statement in self._below

    def is_leaving(self, statement: ast.stmt) -> bool:
        """Whether this is an import of which nothing will stand in its place."""
        if not isinstance(statement, ImportStatement):
            return False
        changes = self.changes.get(statement, {})
        return not any(changes.get(alias, [alias]) for alias in statement.names)

    def add(self, qualified: str, variable: str, at: ast.AST) -> None:
        """Imports a module under this name, among the file's imports above the node."""
        self._first_use = min(self._first_use or position(at), position(at))
        self._added[variable] = qualified

    def set_first(self, places: Mapping[ast.stmt, Sequence[str]], alone: Sequence[str]) -> None:
        """Adds lines before these statements, or `alone` above new imports that come sooner."""
        self._setting, self._setting_places = alone, places

    def existing(self, qualified: str, at: ast.AST) -> str | None:
        """The variable that already means `qualified` at this node."""
        for name in self.holders.get(qualified, ()):
            if self._holds(name, qualified, at):
                return name
        return None

    @cached_property
    def holders(self) -> dict[str, list[str]]:
        """For each imported name, the variables that hold it somewhere, the shortest first."""
        module, names = self._module, self._module.import_names
        pairs = {(bound_name(a), module.imported_by(a)) for a in module.tree.nodes(ast.alias)}
        pairs |= {(name, meaning) for name, meaning in module.borrowed.items() if name in names}
        for node in module.tree.nodes(ast.Name):
            if node.id in names and type(node.ctx) is ast.Store:
                pairs.add((node.id, module.imported_by(node)))
        holders: dict[str, list[str]] = {}
        for name, meaning in sorted(pairs, key=lambda pair: (len(pair[0]), pair[0])):
            holders.setdefault(meaning or "", []).append(name)
        return holders

    def _holds(self, name: str, qualified: str, at: ast.AST) -> bool:
        module = self._module
        if module.meaning(name, at) != qualified:
            return False
        bindings = module.scopes.bindings(name, at)
        if bindings and module.scopes.of(bindings[0]) is module.scopes.of(at):
            return position(bindings[0]) < position(at)
        return True

    def name_for(self, qualified: str, at: ast.AST) -> str:
        """A variable that means the module `qualified` at this node; imports it if none does."""
        if name := self.existing(qualified, at):
            return name
        usual = _USUAL_NAMES.get(qualified, qualified.rpartition(".")[2])
        spelled_out = (qualified.replace(".", "_") + "_" * extra for extra in count())
        name = next(n for n in chain([usual], spelled_out) if self._is_free(n, qualified, at))
        self.add(qualified, name, at)
        return name

    def _is_free(self, name: str, qualified: str, at: ast.AST) -> bool:
        module = self._module
        is_bound = module.scopes.owner(name, at) or module.scopes.owner(name, module.tree.root)
        if is_bound or name in module.borrowed or self._added.get(name, qualified) != qualified:
            return False
        # An unbound name comes from a star import, or is the usual name with its import missing.
        return name in _USUAL_NAMES.values() or name not in self._unbound

    @cached_property
    def _unbound(self) -> set[str]:
        module = self._module
        if not any(alias.name == "*" for alias in module.tree.nodes(ast.alias)):
            return set()
        return {n.id for n in module.tree.nodes(ast.Name) if not module.scopes.owner(n.id, n)}

    def tf(self, at: ast.AST) -> str:
        """TensorFlow, for names that TF2 and `compat.v1` share."""
        name = self.existing("tensorflow", at) or self.existing(_V1, at)
        return name or self.name_for("tensorflow", at)

    def v1(self, at: ast.AST) -> str:
        return self.existing(_V1, at) or f"{self.name_for('tensorflow', at)}.compat.v1"

    def finish(self) -> list[Edit]:
        """Writes the changes and the new imports. Returns the edits inside statements."""
        module, statements, places = self._module, self._statements, self._setting_places
        if self._first_use is not None:
            new = sorted(Item.of(qualified, name) for name, qualified in self._added.items())
            lines, anchor = import_lines(new), self._anchor(self._first_use)
            if places and (anchor is None or position(anchor) < min(map(position, places))):
                lines, places = [*self._setting, *lines], {}
            if anchor is None:
                first = module.tree.root.body[0]
                is_definition = isinstance(first, ast.FunctionDef | ast.ClassDef)
                statements.above(first, *lines, gap=2 * is_definition)
            else:
                statements.after(anchor, *lines, first=True)
        for statement, assignments in self._below.items():
            is_alone = module.tree.block(statement) == [statement] and self.is_leaving(statement)
            statements.after(statement, *[""] * (not is_alone), *assignments)
        for statement, setting in places.items():
            statements.before(statement, *setting, first=True)
        return [
            edit
            for statement, changes in self.changes.items()
            for edit in change_items(module, statements, statement, changes, self._rules[statement])
        ]

    def _anchor(self, first_use: tuple[int, int]) -> ast.stmt | None:
        """New imports go after the first run of imports, and before their first use."""
        root = self._module.tree.root
        anchor = root.body[0] if ast.get_docstring(root, clean=False) is not None else None
        for statement in root.body:
            if (statement.end_lineno or 0, statement.end_col_offset or 0) > first_use:
                break
            if isinstance(statement, ImportStatement) or self._tries_tf(statement):
                anchor = statement
            elif anchor and not isinstance(anchor, ast.Expr) and self._loaded_tf(statement):
                break
        return anchor

    def _tries_tf(self, statement: ast.stmt) -> bool:
        """Whether this is the `try` that first imports TensorFlow."""
        return (
            isinstance(statement, ast.Try)
            and not self._loaded_tf(statement)
            and any(
                self._module.import_target(node).startswith("tensorflow")
                for node in ast.walk(statement)
                if isinstance(node, ast.alias)
            )
        )

    def _loaded_tf(self, before: ast.stmt) -> bool:
        """Settings such as `os.environ[...]` stay ahead of whatever imports TensorFlow."""
        return isinstance(before, ast.FunctionDef | ast.ClassDef) or any(
            self._module.import_target(alias).startswith("tensorflow")
            for alias in self._module.tree.nodes(ast.alias)
            if position(alias) < position(before)
        )
