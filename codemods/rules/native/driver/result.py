"""A last look at the written program, which stands on none of the plan's reasoning."""

import ast
import builtins
from collections.abc import Iterator

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.module import Module

from ..study.obstacles import Obstacle, Why


def check_result(before: Project, after: Project) -> None:
    """No variable may have lost its definition."""
    for path, source in after.sources.items():
        if source != before.sources[path]:
            old, new = before.module(path), after.module(path)
            known = {name.id for name in _undefined(old)}
            for name in _undefined(new):
                if name.id not in known:
                    raise Obstacle(Why.ESCAPES, path, new.line(name), name.id)


def _undefined(module: Module) -> Iterator[ast.Name]:
    for name in module.tree.nodes(ast.Name):
        if not (module.scopes.bindings(name.id, name) or hasattr(builtins, name.id)):
            yield name
