"""Where a file prepares TensorFlow: before it is loaded, and before it is used."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.catalog import is_tensorflow, loads_estimator
from tfmigrate.codemods.analysis.apis.graph_api import is_from_keras, may_build
from tfmigrate.codemods.analysis.apis.old_keras import is_keras_package
from tfmigrate.codemods.analysis.programs.starts import Paths, programs_of
from tfmigrate.codemods.analysis.programs.usage import callees
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import ImportStatement, Item, import_lines
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function, bound_name
from tfmigrate.codemods.syntax.start_up import call_after
from tfmigrate.codemods.syntax.tree import blocks_of, position

_LOADING_SHIM = re.compile(
    r"tfmigrate_compat\.(?!libraries|mnist|numpy1|old_|python2|removed|scipy_misc)"
)


class Reach(NamedTuple):
    """How a file gets to TensorFlow through the tree's other files."""

    loading_imports: frozenset[str]  # Its import targets that load TensorFlow,
    working_imports: frozenset[str]  # those that also call it,
    callees: frozenset[str]  # and what its top level calls in the files that load it.


def reaches(project: Project, paths: Paths, prepared: Paths = frozenset()) -> dict[str, Reach]:
    """A survey of these files. Those in `prepared` set TensorFlow up for themselves."""
    programs, outlines = programs_of(project), project.outlines
    working = programs.working(prepared) if paths else frozenset()

    def within(files: Paths, path: str, names: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name in names if programs.lies_in(files, path, name))

    return {
        path: Reach(
            within(programs.loading, path, outlines[path].imports),
            within(working, path, outlines[path].imports),
            within(programs.loading, path, outlines[path].usage.called_on_import),
        )
        for path in paths
    }


class Start(NamedTuple):
    """One way in which the file first loads TensorFlow."""

    first: ast.stmt  # The import that loads it.
    last: ast.stmt | None  # The last import before anything can use it; None if `first` does.

    def add(self, editor: Editor, *lines: str) -> None:
        """Adds statements where nothing has used TensorFlow yet."""
        if self.last is None:
            editor.statements.before(self.first, *filter(None, lines))
        else:
            editor.statements.after(self.last, *lines)

    def call(self, editor: Editor, function: str, code: str) -> None:
        """Adds the import of a start-up function, and the code that calls it."""
        if self.last is None:
            lines = *import_lines([Item.of(function, "")]), "", code, ""
            editor.statements.before(self.first, *lines)
        else:
            call_after(editor, self.last, function, code)

    def variable(self, module: Module, qualified: str) -> str | None:
        """A variable that an import has certainly bound to this module, where `add` writes."""
        around = [self.first, *module.tree.ancestors(self.first)]
        blocks = [module.tree.block(node) for node in around if isinstance(node, ast.stmt)]
        for statement in (s for block in blocks for s in block if isinstance(s, ImportStatement)):
            if statement is self.last or position(statement) < position(self.last or self.first):
                for alias in statement.names:
                    if module.imported_by(alias) == qualified and "contrib" not in alias.name:
                        return bound_name(alias)
        return None


def starts(editor: Editor, reach: Reach) -> list[Start]:
    """One, unless TensorFlow is imported in several branches or functions."""
    return list(_starts_in(editor, reach, editor.module.tree.root.body))


def _starts_in(editor: Editor, reach: Reach, block: list[ast.stmt]) -> Iterator[Start]:
    module = editor.module
    first = next((statement for statement in block if _loads(module, reach, statement)), None)
    earlier = block[: block.index(first)] if first else block
    for statement in earlier:
        if first is None or not isinstance(statement, Function | ast.ClassDef):
            for inner in blocks_of(statement):
                yield from (found := list(_starts_in(editor, reach, inner)))
                # A handler's import is the fallback for an older TensorFlow.
                if found and isinstance(statement, ast.Try):
                    break
    if first is not None:
        last = None
        for statement in block[len(earlier) :]:
            is_leaving = editor.imports.is_leaving(statement)
            if not is_leaving and _may_use_tensorflow(module, reach, statement):
                break
            if isinstance(statement, ImportStatement):
                last = statement
                if editor.imports.assigns_after(statement):
                    break
        yield Start(first, last)


def _targets(module: Module, node: ast.AST) -> list[str]:
    return list(map(module.import_target, node.names)) if isinstance(node, ImportStatement) else []


def _loads(module: Module, reach: Reach, statement: ast.stmt) -> bool:
    return any(
        is_tensorflow(target)
        or is_keras_package(target)
        or loads_estimator(target)
        or target in reach.loading_imports
        or _LOADING_SHIM.match(target)
        for target in _targets(module, statement)
    )


def _may_use_tensorflow(module: Module, reach: Reach, statement: ast.stmt) -> bool:
    if not isinstance(statement, ImportStatement | ast.Expr | ast.Assign | ast.Try):
        return True
    inside = [statement] if isinstance(statement, ImportStatement) else list(ast.walk(statement))
    imported = [target for node in inside for target in _targets(module, node)]
    named = (module.resolve(node) for node in inside if isinstance(node, ast.Attribute))
    return (
        not reach.working_imports.isdisjoint(imported)
        or any(
            is_from_keras(n) or is_keras_package(n) or loads_estimator(n)
            for n in [*imported, *filter(None, named)]
        )
        or any(
            not callee or may_build(callee) or callee in reach.callees
            for callee in callees(module, statement)
        )
    )
