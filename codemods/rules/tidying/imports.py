"""Drops the imports that the other rules left unused, and sorts those that they added."""

import ast
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.shim_manifest import SHIM
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import ImportStatement, Item, import_lines
from tfmigrate.codemods.syntax.module import api_name
from tfmigrate.codemods.syntax.scopes import bound_name


class _Plan(NamedTuple):
    spare: frozenset[str]  # Variables that need no import unless the file itself reads them.
    added: frozenset[str]  # The targets of its new imports.


def _survey(project: Project) -> dict[str, _Plan]:
    plans = {}
    for path, now in project.outlines.items():
        first = project.first_outlines[path]
        if now is first:
            continue
        spare = set(_abandoned(first, now))
        if spare and _may_lose_imports(path, now):
            taken = project.graph.taken_from(path)
            spare = set() if "*" in taken else spare - taken
        else:
            spare = set()
        spare -= now.strings if "__all__" in now.variables else set()
        added = now.imports - first.imports
        if spare or (len(added) > 1 and any(name.startswith(SHIM) for name in added)):
            plans[path] = _Plan(frozenset(spare), added)
    return plans


def _abandoned(first: Outline, now: Outline) -> Iterator[str]:
    """The variables that have lost their last use, or were an alias that had none."""
    imported = set(map(api_name, first.imports))
    for variable, meaning in now.aliases.items():
        old = api_name(first.aliases.get(variable, ""))
        was_alias = old in first.uses and old not in imported
        has_new_way = any(name.startswith(f"{meaning}.") for name in now.imports - first.imports)
        is_idle = has_new_way or not _reaches(now, api_name(meaning))
        if old and (was_alias or _reaches(first, old)) and is_idle:
            yield variable


def _reaches(outline: Outline, name: str) -> bool:
    """An outline spells `tf.contrib.slim` as `slim`, which hides that use of `tf`."""
    imports_slim = any(api_name(target).startswith("slim") for target in outline.imports)
    return outline.reaches(name) or (name == "tf" and outline.reaches("slim") and not imports_slim)


def _may_lose_imports(path: str, outline: Outline) -> bool:
    """A package offers what it imports, and a notebook's owner goes on typing."""
    return not path.endswith(("__init__.py", ".ipynb")) and "__dict__" not in outline.reflection


def _tidy(editor: Editor, plan: _Plan) -> None:
    module = editor.module
    read = {name.id for name in module.tree.nodes(ast.Name)}
    imports = [s for s in module.tree.root.body if isinstance(s, ImportStatement)]
    spare = plan.spare - read if read.isdisjoint(_READS_BY_NAME) else ()
    for alias in (alias for statement in imports for alias in statement.names):
        # `import scipy.misc` also loads the submodule for other files.
        if bound_name(alias) in spare and (alias.asname or "." not in alias.name):
            editor.imports.replace(alias)
            editor.report(alias, Status.CONVERTED, f"`{bound_name(alias)}` is no longer needed.")
    staying = (s for s in module.tree.root.body if not editor.imports.is_leaving(s))
    for are_added, run in groupby(staying, lambda s: _is_added(editor, s, plan, read)):
        if are_added:
            _sort(editor, [s for s in run if isinstance(s, ImportStatement)])


_READS_BY_NAME = ("eval", "exec", "globals", "locals", "vars")


def _is_added(editor: Editor, statement: ast.stmt, plan: _Plan, read: set[str]) -> bool:
    """Whether it is a new import that may move. One that nothing reads is there for its effect."""
    if not isinstance(statement, ImportStatement) or statement in editor.imports.changes:
        return False
    targets = map(editor.module.import_target, statement.names)
    is_ours = isinstance(statement, ast.Import) or (statement.module or "").startswith(SHIM)
    return (
        is_ours
        and all(target in plan.added or target.startswith(SHIM) for target in targets)
        and read.issuperset(map(bound_name, statement.names))
    )


def _sort(editor: Editor, run: list[ImportStatement]) -> None:
    """Libraries stay in their order, and the shim follows them."""
    items = [item for statement in run for item in _items(statement)]
    ordered = sorted(items, key=lambda item: item if item.package else ())
    if ordered != items or len(import_lines(ordered)) < len(run):
        editor.statements.replace(run[0], *import_lines(ordered))
        for statement in run[1:]:
            editor.statements.remove(statement)


def _items(statement: ImportStatement) -> list[Item]:
    package = getattr(statement, "module", "")
    return [Item(package, alias.name, alias.asname or "") for alias in statement.names]


RULE = FileRule(
    name="imports",
    phase=Phase.REQUIREMENTS,
    summary="Drop the imports that other rules left unused, and sort those that they added.",
    explanation=(
        "An import goes if the rewrite took its last use, and no other file of the tree reads it. "
        "One that was unused before stays, as do those of an `__init__.py` and of a notebook."
    ),
    before="""\
import numpy as np

steps = np.int(2.5)
""",
    after="""\

steps = int(2.5)
""",
    example_rules=("numpy",),
    run=_tidy,
    survey=_survey,
)
