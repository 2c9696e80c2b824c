"""How to spell a library in a module, importing it where the module does not yet."""

import ast
from functools import cached_property
from itertools import chain, count

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.splicing import Edit
from tfmigrate.codemods.syntax.tree import position

_USUAL_NAMES = {"tensorflow": "tf", "tf_slim": "slim", "numpy": "np"}
_V1 = "tensorflow.compat.v1"


class Imports:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._added: dict[str, str] = {}  # By the variable.
        self._first_use: tuple[int, int] | None = None
        self._visible: dict[tuple[str, ast.AST], str | None] = {}
        self._setting: list[str] = []
        self._setting_edits: list[Edit] = []

    def set_first(self, lines: list[str], edits: list[Edit]) -> None:
        """Make these edits; or, if new imports would run before them, put the lines above those."""
        self._setting, self._setting_edits = lines, edits

    def existing(self, qualified: str, at: ast.AST) -> str | None:
        """The variable that already means `qualified` at this node."""
        module = self._module
        key = (qualified, module.scopes.of(at))
        known = self._visible.get(key)
        if known is None or module.meaning(known, at) != qualified:
            self._visible[key] = next(
                (name for name in self._candidates if self._holds(name, qualified, at)), None
            )
        return self._visible[key]

    @cached_property
    def _candidates(self) -> list[str]:
        return sorted(self._module.import_names, key=lambda name: (len(name), name))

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
        self._first_use = min(self._first_use or position(at), position(at))
        usual = _USUAL_NAMES.get(qualified, qualified.rpartition(".")[2])
        spelled_out = (qualified.replace(".", "_") + "_" * extra for extra in count())
        name = next(n for n in chain([usual], spelled_out) if self._is_free(n, qualified, at))
        self._added[name] = qualified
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

    def edits(self) -> list[Edit]:
        """New imports go after the first run of imports, and before their first use."""
        if self._first_use is None:
            return self._setting_edits
        lines = _import_lines(self._added)
        edit = self._insertion(lines, self._first_use)
        if self._setting_edits and edit.start <= self._setting_edits[0].start:
            return [self._insertion([*self._setting, *lines], self._first_use)]
        return [*self._setting_edits, edit]

    def _insertion(self, lines: list[str], first_use: tuple[int, int]) -> Edit:
        module = self._module
        body = module.tree.root.body
        anchor = body[0] if ast.get_docstring(module.tree.root, clean=False) is not None else None
        for statement in body:
            if (statement.end_lineno or 0, statement.end_col_offset or 0) > first_use:
                break
            if isinstance(statement, ast.Import | ast.ImportFrom) or self._tries_tf(statement):
                anchor = statement
            elif anchor and not isinstance(anchor, ast.Expr) and self._loaded_tf(statement):
                break
        if anchor is not None:
            return layout.insertion_after(module, anchor, lines)
        start = layout.line_span(module, body[0])[0]
        return Edit(start, start, "".join(f"{line}\n" for line in lines))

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


def _import_lines(added: dict[str, str]) -> list[str]:
    by_package: dict[str, list[str]] = {}
    for name, qualified in sorted(added.items(), key=lambda item: item[::-1]):
        package, _, last = qualified.rpartition(".")
        by_package.setdefault(package, []).append(last if name == last else f"{last} as {name}")
    lines = [f"import {item}" for item in by_package.pop("", [])]
    return lines + [f"from {name} import {', '.join(items)}" for name, items in by_package.items()]
