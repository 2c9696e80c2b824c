"""Inside a package, Python 2 looked beside the importing file first."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor

from . import RULE_NAME
from .evidence import has_future


@dataclass(frozen=True)
class Siblings:
    names: frozenset[str]
    also_top_level: bool  # The file also runs as a script, or is imported without its package.


def package_members(project: Project) -> dict[str, Siblings]:
    """The files that are loaded as part of a package; `__init__.py` alone does not show that."""
    graph, beside = project.graph, defaultdict(set)
    for path in project.sources:
        stem = path.removesuffix("/__init__.py").removesuffix(".py")
        beside[stem.rpartition("/")[0]].add(stem.rpartition("/")[2])

    def siblings(path: str) -> set[str]:
        folder, _, name = path.rpartition("/")
        is_package = f"{folder}/__init__.py".lstrip("/") in project.sources
        return beside[folder] - {name.removesuffix(".py")} if is_package else set()

    def loads(path: str, as_member: bool) -> Iterator[tuple[str, bool]]:
        yield from ((file, True) for file in graph.imports[path] if file.endswith("__init__.py"))
        for target in project.outlines[path].imports:
            if place := graph.locate(path, target):
                names = target.split(".")
                is_dotted = len(names) - len(place[1]) > 1 or place[0].endswith("__init__.py")
                yield place[0], is_dotted or (as_member and names[0] in siblings(path))

    def is_script(path: str) -> bool:
        outline = project.outlines[path]
        if path.endswith("__init__.py") or any(name[0] == "." for name in outline.imports):
            return False
        return "__main__" in project.sources[path].text or not graph.importers[path]

    pending = [(path, False) for path in project.sources if is_script(path)]
    pending += [(p, True) for p in project.sources if not is_script(p) and not graph.importers[p]]
    seen = set(pending)
    while pending:
        new = set(loads(*pending.pop())) - seen
        seen |= new
        pending += new
    return {
        path: Siblings(frozenset(siblings(path)), (path, False) in seen)
        for path, as_member in seen
        if as_member
    }


def make_explicit(editor: Editor, siblings: Siblings) -> set[ast.AST]:
    """Returns the statements that it changed."""
    module, changed = editor.module, set[ast.AST]()
    statements: list[ast.Import | ast.ImportFrom] = [
        *module.tree.nodes(ast.Import),
        *module.tree.nodes(ast.ImportFrom),
    ]
    for statement in () if has_future(module, "absolute_import") else statements:
        local = [
            alias
            for alias in statement.names
            if module.import_target(alias).partition(".")[0] in siblings.names
        ]
        outer = module.tree.parents[statement]
        is_done = isinstance(outer, ast.If) and module.code(outer.test) == "__package__"
        if not local or is_done or is_for_one_python(module, statement):
            continue
        changed.add(statement)
        editor.report(RULE_NAME, statement, Status.CONVERTED, "Made a relative import explicit.")
        if siblings.also_top_level and layout.owns_its_lines(module, statement):
            _import_either_way(editor, statement, local)
        elif isinstance(statement, ast.ImportFrom):
            editor.replace(statement, _with_dot)
        else:
            for alias in local:
                editor.imports.replace(alias, _relative(alias))
    return changed


def _with_dot(statement: str) -> str:
    return "from ." + statement.removeprefix("from").lstrip()


def _relative(alias: ast.alias) -> str:
    package, _, name = alias.name.rpartition(".")
    if package and not alias.asname:
        # `import a.b` loads `b` and binds `a`.
        return f"from .{package} import {name} as _{name}; from . import {package.split('.')[0]}"
    return f"from .{package} import {name}" + (f" as {alias.asname}" if alias.asname else "")


def _import_either_way(
    editor: Editor, statement: ast.Import | ast.ImportFrom, local: list[ast.alias]
) -> None:
    module = editor.module
    indent = layout.indent_of(module, statement)
    inner = f"\n{indent}{layout.indent_unit(module)}"
    old = module.code(statement)
    if isinstance(statement, ast.ImportFrom):
        new = _with_dot(old)
    else:
        new = inner.join(
            _relative(alias) if alias in local else f"import {module.code(alias)}"
            for alias in statement.names
        )
    editor.replace(statement, f"if __package__:{inner}{new}\n{indent}else:{inner}{old}")
