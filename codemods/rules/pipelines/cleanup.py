"""Removes what only the queues needed: readers, their settings, and imports."""

import ast
import re

from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.queue_api import MATCH_ONCE, READERS, SIGNATURES
from tfmigrate.codemods.syntax.deletion import delete
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.scopes import Function, bound_name

from .analysis.region import is_scope_block
from .context import Context

_HARMLESS_CALLS = {"int", "len", "max", "min", "float"}
_NO_TOPIC = re.compile("(?!)")
Variable = tuple[str, str]  # A name and its outermost function's, both of which outlive an edit.


def remove_dead_code(before: Project, draft: Project) -> None:
    for path, source in before.sources.items():
        if draft.sources[path] is source:
            continue
        once_read = _read_variables(before.module(path))
        while True:
            context, editor = Context(draft), Editor(draft.module(path))
            abandoned = once_read - _read_variables(editor.module)
            if parts := _unused_queue_parts(context, editor.module):
                delete(editor, parts, None)
            elif settings := _unused_settings(context, editor.module, abandoned):
                delete(editor, settings, _NO_TOPIC)
            else:
                break
            draft.commit(editor)


def _variable(name: str, at: Place) -> Variable:
    owner = at.module.scopes.owner(name, at.node) or at.module.tree.root
    around = [owner, *at.module.tree.ancestors(owner)]
    return name, next((s.name for s in reversed(around) if isinstance(s, Function)), "")


def _read_variables(module: Module) -> set[Variable]:
    reads = (name for name in module.tree.nodes(ast.Name) if type(name.ctx) is not ast.Store)
    return {_variable(name.id, Place(module, name)) for name in reads}


def _assignments(module: Module) -> list[tuple[Place, Place]]:
    single = (s for s in module.tree.nodes(ast.Assign) if len(s.targets) == 1)
    return [(Place(module, s.targets[0]), Place(module, s.value)) for s in single]


def _is_unread(context: Context, target: Place) -> bool:
    if not isinstance(target.node, ast.Name) or isinstance(target.body, ast.ClassDef):
        return False
    definition = target.flow.definition_at.get(target.node)
    return not (
        definition is None or definition.reads or is_exported(context, target, target.node.id)
    )


def _unused_queue_parts(context: Context, module: Module) -> set[ast.stmt]:
    dead = set()
    for target, value in _assignments(module):
        if value.called_api in (*READERS, *MATCH_ONCE) or module.api(value.node) in SIGNATURES:
            if isinstance(target.node, ast.Attribute):
                mentions = context.values.symbols.mentions(target, target.node.attr)
                is_unread = not any(value in context.values.origins(m) for m in mentions)
            else:
                is_unread = _is_unread(context, target)
            dead |= {target.statement} if is_unread else set()
    blocks = (module.tree.parents[statement] for statement in dead)
    return dead | {
        b
        for b in blocks
        if type(b) is ast.With and is_scope_block(module, b) and dead.issuperset(b.body)
    }


def _unused_settings(context: Context, module: Module, abandoned: set[Variable]) -> set[ast.stmt]:
    """Sizes such as `min_after_dequeue`, and imports of the queue API, that nothing reads now."""
    dead = set()
    names = {name for name, _ in abandoned}
    for target, value in _assignments(module):
        name = getattr(target.node, "id", "")
        is_constant = isinstance(target.body, ast.Module) and name.isupper()
        is_abandoned = name in names and _variable(name, target) in abandoned
        if is_abandoned and not is_constant and _is_harmless(value) and _is_unread(context, target):
            dead.add(target.statement)
    for alias in module.tree.nodes(ast.alias):
        place, api = Place(module, alias), api_name(module.import_target(alias))
        is_queue_api = "." in api and any(f"{name}.".startswith(f"{api}.") for name in SIGNATURES)
        is_alone = getattr(place.parent, "names", None) == [alias]
        if is_queue_api and is_alone and _variable(bound_name(alias), place) in abandoned:
            dead.add(place.statement)
    return dead


def _is_harmless(value: Place) -> bool:
    if value.module.resolve(value.node):
        return False
    calls = (value.at(node) for node in ast.walk(value.node) if isinstance(node, ast.Call))
    return all(call.called_builtin in _HARMLESS_CALLS for call in calls)
