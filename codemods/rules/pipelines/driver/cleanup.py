"""Tidies up after the queues: readers, settings and imports go, and summaries get a stand-in."""

import ast
import re
from collections import defaultdict

from tfmigrate.codemods.analysis.apis.queue_api import MATCH_ONCE, READERS, SIGNATURES
from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.scopes import Function, bound_name

from ..describe.context import Context
from ..describe.identity import commit
from ..describe.steps import is_scope_block

_HARMLESS_CALLS = {"int", "len", "max", "min", "float"}
_MERGE_ALL = "tf.summary.merge_all"
_SUMMARY = re.compile(r"tf\.summary\.(scalar|image|histogram|audio|text)|slim\.summar.*")
_QUEUE_WORDS = re.compile(r"(?i)queu|队列")
# The runners' own rule comes later.
_QUEUE_NAMES = re.compile(
    r"(?i)queue(?!_?runner|_seeds)|_producer|train\.\w*batch|provider|multiproc"
)
Variable = tuple[str, str]  # A name and its outermost function's, both of which outlive an edit.


def remove_dead_code(before: Project, draft: Project) -> None:
    for path, source in before.sources.items():
        if draft.sources[path] is source:
            continue
        once_read = _read_variables(before.module(path))
        while True:
            context, editor = Context(draft), draft.editor(path)
            abandoned = once_read - _read_variables(editor.module)
            dead = _unused_queue_parts(context, editor.module)
            dead = dead or _unused_settings(context, editor.module, abandoned)
            imports = [] if dead else _unused_imports(editor, abandoned)
            if not dead and not imports:
                _drop_stale_comments(before.module(path), editor)
                if editor.statements.are_edited:
                    commit(draft, editor)
                break
            for statement in dead:
                editor.statements.remove(statement)
            for alias in imports:
                editor.imports.replace(alias)
            commit(draft, editor)


def _drop_stale_comments(old: Module, editor: Editor) -> None:
    """The owner's words on queues go from the code that changed, if the file has no queue left."""
    module = editor.module
    said = {
        (comment, ast.dump(statement)) for statement, comment in layout.commented(old, _QUEUE_WORDS)
    }
    if not said or any(_QUEUE_NAMES.search(name) for _, name in module.references):
        return
    owners, stale = {comment for comment, _ in said}, defaultdict(set)
    for statement, comment in layout.commented(module, _QUEUE_WORDS):
        if comment in owners and (comment, ast.dump(statement)) not in said:
            stale[statement].add(comment)
    for statement, comments in stale.items():
        editor.statements.drop_comments(statement, comments.__contains__)


def _variable(name: str, at: Place) -> Variable:
    owner = at.module.scopes.owner(name, at.node) or at.module.tree.root
    around = [owner, *at.module.tree.ancestors(owner)]
    return name, next((s.name for s in reversed(around) if isinstance(s, Function)), "")


def _read_variables(module: Module) -> set[Variable]:
    reads = (name for name in module.tree.nodes(ast.Name) if type(name.ctx) is not ast.Store)
    return {_variable(name.id, Place(module, name)) for name in reads}


def _assignments(module: Module) -> list[tuple[Place, Place]]:
    single = (s for s in module.tree.nodes(ast.Assign) if len(s.targets) == 1)
    pairs = [(s.targets[0], s.value) for s in single]
    pairs += [(s.target, s.value) for s in module.tree.nodes(ast.AnnAssign) if s.value]
    return [(Place(module, target), Place(module, value)) for target, value in pairs]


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
                mentions = context.values.symbols.loads(target.module.path, target.node.attr)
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
    """Sizes such as `min_after_dequeue` that nothing reads now."""
    dead = set()
    names = {name for name, _ in abandoned}
    for target, value in _assignments(module):
        name = getattr(target.node, "id", "")
        is_constant = isinstance(target.body, ast.Module) and name.isupper()
        is_abandoned = name in names and _variable(name, target) in abandoned
        if is_abandoned and not is_constant and _is_harmless(value) and _is_unread(context, target):
            dead.add(target.statement)
    return dead


def _unused_imports(editor: Editor, abandoned: set[Variable]) -> list[ast.alias]:
    """Those from inside TensorFlow and slim."""
    module = editor.module
    return [
        alias
        for alias in ([] if editor.imports.are_shared else module.tree.nodes(ast.alias))
        if api_name(module.import_target(alias)).startswith(("tf.", "slim."))
        and (alias.asname or "." not in alias.name)
        and _variable(bound_name(alias), Place(module, alias)) in abandoned
    ]


def _is_harmless(value: Place) -> bool:
    if value.module.resolve(value.node):
        return False
    calls = (value.at(node) for node in ast.walk(value.node) if isinstance(node, ast.Call))
    return all(call.called_builtin in _HARMLESS_CALLS for call in calls)


def guard_merged_summaries(project: Project, converted: set[str]) -> None:
    """The queues added summaries of their own. Without any, `merge_all()` gives None."""
    for path in sorted(project.graph.programs_with(converted) - project.read_only):
        if _MERGE_ALL not in project.outlines[path].uses:
            continue
        loaded = project.graph.programs_with([path])
        if any(_SUMMARY.fullmatch(use) for file in loaded for use in project.outlines[file].uses):
            continue
        editor, module = project.editor(path), project.module(path)
        for node, qualified in module.references:
            call = module.tree.call_of(node)
            if call and api_name(qualified) == _MERGE_ALL and not call.args and not call.keywords:
                v1, empty = editor.imports.v1(node), editor.string("", node)
                summaries = f"{v1}.get_collection({v1}.GraphKeys.SUMMARIES)"
                editor.replace(call, f"{v1}.summary.merge({summaries} or [{empty}])")
                message = "the queues held the only summaries, so the merged summary is now empty"
                editor.report(call, Status.CHANGED, message)
        commit(project, editor)
