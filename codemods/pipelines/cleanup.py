"""Removes what only the queues needed: readers, their settings, and imports."""

import ast
from collections import Counter

from codemods.dataflow.place import Place
from codemods.pipelines.analysis.inputs import is_exported
from codemods.pipelines.analysis.producers import MATCH_ONCE
from codemods.pipelines.context import Context
from codemods.pipelines.legacy_api import READERS, SIGNATURES
from codemods.project import Project
from codemods.syntax import layout
from codemods.syntax.editor import Editor
from codemods.syntax.module import Module, api_name
from codemods.syntax.scopes import Function, bound_name

_HARMLESS_CALLS = {"int", "len", "max", "min", "float"}


def remove_dead_code(before: Project, draft: Project) -> None:
    for path, source in before.sources.items():
        if draft.sources[path] is source:
            continue
        once_used = _read_variables(before.module(path))
        while True:
            editor = Editor(draft.module(path))
            if not _remove_dead_statements(Context(draft, []), editor, once_used):
                break
            draft.commit(editor)


def _variable(name: Place) -> tuple[str, ...]:
    """A local's name with those of the functions around it, which outlive an edit."""
    assert isinstance(name.node, ast.Name)
    owner = name.module.scopes.owner(name.node.id, name.node) or name.module.tree.root
    around = [owner, *name.module.tree.ancestors(owner)]
    outermost = [scope.name for scope in around if isinstance(scope, Function)][-1:]
    return name.node.id, *outermost


def _read_variables(module: Module) -> set[tuple[str, ...]]:
    reads = (Place(module, n) for n in module.tree.nodes(ast.Name) if type(n.ctx) is not ast.Store)
    return {_variable(read) for read in reads if _has_value(read)}


def _has_value(read: Place) -> bool:
    return read.module.scopes.is_bound(read.node.id)  # type: ignore[attr-defined]


def _remove_dead_statements(
    context: Context, editor: Editor, once_used: set[tuple[str, ...]]
) -> bool:
    module, removed = editor.module, False
    abandoned = once_used - _read_variables(module)
    for statement in module.tree.nodes(ast.Assign):
        value, target = Place(module, statement.value), Place(module, statement.targets[0])
        if len(statement.targets) == 1 and _is_dead(context, target, value, abandoned, once_used):
            _remove(editor, statement, keep_comments=value.called_api in READERS)
            removed = True
    loads = Counter(name.id for name in module.tree.nodes(ast.Name))
    for imports in [*module.tree.nodes(ast.Import), *module.tree.nodes(ast.ImportFrom)]:
        (alias, *others), names = imports.names, {name for name, *_ in abandoned}  # type: ignore[attr-defined]
        api = api_name(module.import_target(alias))
        is_queue_api = any(f"{name}.".startswith(f"{api}.") for name in SIGNATURES) and "." in api
        if (
            not others
            and is_queue_api
            and bound_name(alias) in names
            and not loads[bound_name(alias)]
        ):
            editor.remove(imports)  # type: ignore[arg-type]
            removed = True
    return removed


def _is_dead(
    context: Context,
    target: Place,
    value: Place,
    abandoned: set[tuple[str, ...]],
    once_used: set[tuple[str, ...]],
) -> bool:
    is_queue_part = (
        value.called_api in (*READERS, *MATCH_ONCE) or value.module.api(value.node) in SIGNATURES
    )
    if isinstance(target.node, ast.Attribute):
        mentions = is_queue_part and context.values.symbols.mentions(target, target.node.attr)
        return is_queue_part and not any(
            type(m.node) is ast.Attribute and value in context.values.origins(m)
            for m in mentions or []
        )
    if not isinstance(target.node, ast.Name) or isinstance(target.body, ast.ClassDef):
        return False
    if isinstance(target.body, ast.Module) and not is_queue_part and target.node.id.isupper():
        return False
    if not is_queue_part and (
        target.node.id not in {name for name, *_ in once_used} or not _is_harmless(value)
    ):
        return False
    definition = target.flow.definition_at.get(target.node)
    if definition is None or definition.reads:
        return False
    is_overwritten = definition not in target.flow.at_exit.get(definition.variable, ())
    was_needed = (
        is_queue_part or _variable(target) in abandoned or is_overwritten and _is_setting(target)
    )
    return was_needed and not is_exported(context, target, target.node.id)


def _is_setting(target: Place) -> bool:
    return getattr(target.node, "id", "") == "record_bytes"


def _is_harmless(value: Place) -> bool:
    if value.module.resolve(value.node):
        return False
    calls = (value.at(node) for node in ast.walk(value.node) if isinstance(node, ast.Call))
    return all(call.called_builtin in _HARMLESS_CALLS for call in calls)


def _remove(editor: Editor, statement: ast.stmt, *, keep_comments: bool) -> None:
    """Comments above a dead setting describe it, and go with it; those of a reader tell a story."""
    module = editor.module
    editor.remove(statement)
    if not layout.owns_its_lines(module, statement):
        return
    start, end = layout.line_span(module, statement)
    after = layout.following(module, statement)
    ends_paragraph = (
        after is None or layout.lead_start(module, after) < layout.line_span(module, after)[0]
    )
    if not keep_comments and ends_paragraph:
        editor.replace((layout.comment_start(module, statement), start), "")
