"""Re-points the imports and aliases of one file at the successors of what they held."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from tfmigrate.codemods.analysis import catalog
from tfmigrate.codemods.analysis.catalog import TF, V1, Target
from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.analysis.usage import unbound_names
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.scopes import bound_name

from . import spelling, successors
from .families import NO_SUCCESSOR, family_of
from .missing import report_missing
from .programs import FileFacts
from .successors import Dialect

Import = ast.Import | ast.ImportFrom
_LINE_LENGTH = 100


class _Binding(NamedTuple):
    name: str
    target: Target | None  # None for a placeholder.
    old: str


class Bindings:
    def __init__(
        self, editor: Editor, facts: FileFacts, steps: dict[str, list[Callable[[], None]]]
    ) -> None:
        self._editor, self._module, self._facts, self._steps = editor, editor.module, facts, steps
        self._targets: dict[str, Target | None] = {}
        self._dead_aliases: list[tuple[ast.Assign, str, str]] = []
        self.estimator_imports: list[ast.AST] = []

    def stays(self, qualified: str) -> bool:
        """tf-slim's own names, and TF2 code's use of the Keras copy inside TensorFlow."""
        is_tf2 = self._facts.dialect is Dialect.TF2
        return qualified.startswith("tf_slim") or (is_tf2 and ".python.keras" in qualified)

    def checkpoint_layer(self, public: str | None) -> Target | None:
        is_needed = self._facts.has_saver and self._facts.dialect is Dialect.TF1
        return successors.with_old_variable_names(public) if is_needed else None

    def target_of(self, qualified: str) -> Target | None:
        """What a variable that held this name will hold."""
        if qualified not in self._targets:
            self._targets[qualified] = self._find_target(qualified)
        return self._targets[qualified]

    def _find_target(self, qualified: str) -> Target | None:
        entry = catalog.lookup(qualified)
        if self.stays(qualified) and not entry.is_gone:
            return Target(qualified)
        target = entry.target
        if entry.public is not None and qualified.startswith(V1) and ".contrib" not in qualified:
            target = successors.in_v1(entry.public)
        elif entry.public is not None:
            is_public = family_of(qualified) == family_of(TF)
            dialect = self._facts.dialect if is_public else Dialect.TF1
            target = successors.for_value(entry.public, entry.is_module, dialect)
        target = self.checkpoint_layer(entry.public) or target
        rest = qualified.split(".")[entry.length :]
        return target and target._replace(path=".".join([target.path, *rest]).lstrip("."))

    @cached_property
    def _old_modules(self) -> dict[str, str]:
        module = self._module
        binders = [
            *module.tree.nodes(ast.alias),
            *(a.targets[0] for a in module.tree.nodes(ast.Assign)),
        ]
        held = {*filter(None, map(module.imported_by, binders)), *module.borrowed.values()}
        old = sorted((name for name in held if name.startswith(f"{TF}.contrib")), key=_preference)
        return {t.module: name for name in old if (t := self.target_of(name)) and not t.path}

    def spell(self, target: Target, at: ast.AST) -> str:
        aliases = {} if target.module == TF else self._old_modules
        return spelling.expression(self._editor, target, at, aliases)

    @cached_property
    def assigned_attributes(self) -> set[str]:
        """Names that the file supplies itself, as in `tf.mul = tf.multiply`."""
        return {name for node, name in self._module.references if type(node.ctx) is ast.Store}

    def _alias_statement(self, value: ast.expr) -> tuple[ast.Assign, str] | None:
        match parent := self._module.tree.parents[value]:
            case ast.Assign([ast.Name(name)]):
                return parent, name
        return None

    def import_instead(self, family: str, value: ast.expr, target: Target) -> bool:
        """`slim = tf.contrib.slim` becomes an import."""
        alias = self._alias_statement(value)
        if alias is None or target.path or target.module == TF:
            return False
        package, item = spelling.import_parts(target, alias[1]) or ("", "")
        line = spelling.import_line(package, [item])
        self._steps[family].append(partial(self._editor.replace, alias[0], line))
        return True

    def drop_alias_later(self, value: ast.expr, qualified: str) -> bool:
        """An alias of a module without successor goes if every use of it finds another way."""
        if alias := self._alias_statement(value):
            self._dead_aliases.append((*alias, qualified))
        return alias is not None

    def plan(self, kept: Counter[str], respelled: Counter[str]) -> None:
        self._kept, self._respelled = kept, respelled
        editor = self._editor
        for statement, name, qualified in self._dead_aliases:
            if kept[name] or name in self._facts.exported:
                step = partial(self._write, statement, [], [_Binding(name, None, qualified)])
                self._steps[NO_SUCCESSOR].append(step)
            else:
                self._steps[family_of(qualified)].append(partial(editor.remove, statement))
        tree = self._module.tree
        statements: list[Import] = [*tree.nodes(ast.Import), *tree.nodes(ast.ImportFrom)]
        for imports in statements:
            self._plan_import(imports)

    def _plan_import(self, statement: Import) -> None:
        unchanged, changed, families = [], [], []
        for alias in statement.names:
            old = self._module.import_target(alias)
            new = self._successors(alias, old) if catalog.is_tensorflow(old) else None
            if new is None:
                unchanged.append(alias)
                continue
            changed += new
            missing = [binding.old for binding in new if binding.target is None]
            families.append(NO_SUCCESSOR if missing else family_of(old))
            for name in missing:
                if not (catalog.lookup(name).is_module and self._kept[bound_name(alias)]):
                    step = partial(report_missing, self._editor, name, statement)
                    self._steps[NO_SUCCESSOR].append(step)
        if families:
            self._steps[families[0]].append(partial(self._write, statement, unchanged, changed))

    def _successors(self, alias: ast.alias, old: str) -> list[_Binding] | None:
        """What takes the place of one imported item; None if it stays."""
        name = bound_name(alias)
        if name == "*":
            return self._star_successors(old[:-2])
        target = self.target_of(old)
        if target is None and is_guarded(self._module, alias):
            return None
        if target and target.path.startswith("compat.v1.estimator"):
            self.estimator_imports.append(alias)
        statement = self._module.tree.parents[alias]
        exported = self._facts.exported
        if isinstance(statement, ast.Import) and not alias.asname:
            if (
                target
                and target.dotted == old
                and (target.module != TF or catalog.is_importable(old))
            ):
                return None
            is_used = self._kept[name] or self._respelled[name]
            return [_Binding(name, Target(name), old)] if is_used else []
        if not self._kept[name] and name not in exported:
            if target is None and (catalog.lookup(old).is_module or "*" not in exported):
                return []
            is_stale = self._respelled[name] and "*" not in exported
            if is_stale and target and target.dotted == old and family_of(old) != family_of(TF):
                return []
        if target and target.dotted == old and self._still_imports(statement, target, name):
            return None
        return [_Binding(name, target, old)]

    def _still_imports(self, statement: ast.AST, target: Target, name: str) -> bool:
        if target.module != TF or (
            self._facts.dialect is Dialect.TF2 and "rnn_cell" not in target.path
        ):
            return True
        if isinstance(statement, ast.Import):
            return catalog.is_importable(target.dotted)
        return spelling.import_parts(target, name) is not None

    def _star_successors(self, package: str) -> list[_Binding] | None:
        """The star moves to the closest module; names that it no longer brings follow by name."""
        home = self.target_of(package)
        if home and home.module == TF and self._facts.dialect is Dialect.TF1:
            home = successors.in_v1(catalog.lookup(package).public or "")
        if home and not spelling.import_parts(
            home._replace(path=f"{home.path}.*".lstrip(".")), "*"
        ):
            home = None
        found = (
            [_Binding("*", home._replace(path=f"{home.path}.*".lstrip(".")), package)]
            if home
            else []
        )
        for name in sorted({use.partition(".")[0] for use in unbound_names(self._module)}):
            old = f"{package}.{name}"
            if name.startswith("_") or not (target := self.target_of(old)):
                continue
            public = catalog.lookup(old).public
            brought = [target.dotted, successors.in_v1(public).dotted if public else ""]
            if not home or f"{home.dotted}.{name}" not in brought or catalog.lookup(old).is_module:
                found.append(
                    _Binding(name, target if not public else successors.in_v1(public), old)
                )
        is_same = home is not None and home.dotted == package
        if is_same and all(b.name == "*" or b.target and b.target.dotted == b.old for b in found):
            return None
        return found

    def _write(self, statement: ast.stmt, unchanged: list[ast.alias], new: list[_Binding]) -> None:
        editor, module = self._editor, self._module
        by_package: dict[str, list[str]] = defaultdict(list)
        home = (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
        by_package[home] += [module.code(alias) for alias in unchanged]
        assignments = []
        for name, target, old in new:
            if target is None:
                assignments.append(f"{name} = {spelling.placeholder(editor, old, statement)}")
            elif parts := spelling.import_parts(target, name):
                by_package[parts[0]].append(parts[1])
            else:
                assignments.append(f"{name} = {self.spell(target, statement)}")
        groups = [(package, items) for package, items in by_package.items() if items]
        if not groups and not assignments:
            editor.remove(statement)
        elif isinstance(statement, ast.ImportFrom) and _only_moves(statement, groups, assignments):
            editor.replace(
                statement, partial(re.sub, r"(?<=from)\s+[\w.]+", f" {groups[0][0]}", count=1)
            )
        else:
            editor.replace(statement, self._lay_out(statement, groups, assignments))

    def _lay_out(
        self, statement: ast.stmt, groups: list[tuple[str, list[str]]], assignments: list[str]
    ) -> str:
        module = self._module
        indent, alone = (
            layout.indent_of(module, statement),
            layout.owns_its_lines(module, statement),
        )
        lines = re.findall(r"#.*", module.code(statement)) if alone else []
        for package, items in groups:
            if "*" in items:
                items.remove("*")
                lines.append(spelling.import_line(package, ["*"]))
            line = spelling.import_line(package, items)
            if package and alone and len(items) > 1 and len(indent + line) > _LINE_LENGTH:
                inner = indent + layout.indent_unit(module)
                listed = "".join(f"{inner}{item},\n" for item in items)
                line = spelling.import_line(package, [f"(\n{listed}{indent})"])
            lines += [line] if items else []
        return (f"\n{indent}" if alone else "; ").join([*lines, *assignments])


def _preference(old_module: str) -> bool:
    """Of several variables that will hold tf-slim, the one that held slim reads best."""
    return old_module.endswith(".slim")


def _only_moves(
    statement: ast.ImportFrom, groups: list[tuple[str, list[str]]], assignments: list[str]
) -> bool:
    """The same items from another package: the owner's layout can stay."""
    items = [f"{a.name} as {a.asname}" if a.asname else a.name for a in statement.names]
    return not assignments and len(groups) == 1 and bool(groups[0][0]) and groups[0][1] == items
