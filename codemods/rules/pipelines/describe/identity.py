"""Gives each mention of a source, batch call or queue an id, and follows it through the edits.

The project keeps a file's ids in the order of its mentions, so every edit goes through `commit`.
"""

import ast
from collections import Counter, defaultdict, deque
from collections.abc import Collection

from tfmigrate.codemods.analysis.apis.queue_api import BATCHES, HAND_QUEUES, SOURCES
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.tree import position

from .links import marker_of
from .queue_calls import queue_calls

_NAMES = {*SOURCES, *BATCHES, *HAND_QUEUES}


def ids_in(project: Project, module: Module) -> dict[ast.AST, PipelineId]:
    """By the call, or by the name where it is not called. The module is the file's current one."""
    mentions, known = _mentions(module), project.pipelines.ids
    if module.path not in known:
        known[module.path] = _numbered(module, mentions, Counter())
    return dict(zip(mentions, known[module.path], strict=True))


def commit(project: Project, editor: Editor, replaced: Collection[ast.AST] = ()) -> None:
    """Takes an editor's result, in which the `replaced` calls are gone."""
    before = editor.module
    old = {node: known for node, known in ids_in(project, before).items() if node not in replaced}
    taken = Counter(known.line for known in project.pipelines.ids[before.path])
    project.commit(editor)
    after = project.module(before.path)
    mentions = _mentions(after)
    found = _same_code(old, mentions)
    matched = set(found.values())
    # The others had their arguments edited, or have a twin. Edits keep those in their order.
    waiting: dict[tuple[type, str], deque[PipelineId]] = defaultdict(deque)
    for node in (node for node in old if old[node] not in matched):
        waiting[_sort(before, node)].append(old[node])
    for node in (node for node in mentions if node not in found):
        rest = waiting[_sort(after, node)]
        found[node] = rest.popleft() if rest else _numbered(after, [node], taken)[0]
    project.pipelines.ids[before.path] = [found[node] for node in mentions]


def _mentions(module: Module) -> list[ast.AST]:
    named = (node for node, qualified in module.references if api_name(qualified) in _NAMES)
    found: set[ast.AST] = {module.tree.call_of(node) or node for node in named}
    found.update(call.node for call in queue_calls(module) if not marker_of(call))
    return sorted(found, key=position)


def _numbered(module: Module, mentions: list[ast.AST], taken: Counter[int]) -> list[PipelineId]:
    ids = []
    for line in map(module.line, mentions):
        ids.append(PipelineId(module.path, line, taken[line]))
        taken[line] += 1
    return ids


def _same_code(old: dict[ast.AST, PipelineId], new: list[ast.AST]) -> dict[ast.AST, PipelineId]:
    """The ids of those mentions whose syntax tree occurs just once, before and after."""
    by_tree: dict[str, tuple[list[ast.AST], list[ast.AST]]] = defaultdict(lambda: ([], []))
    for side, nodes in enumerate((old, new)):
        for node in nodes:
            by_tree[ast.dump(node)][side].append(node)
    return {now[0]: old[once[0]] for once, now in by_tree.values() if len(once) == len(now) == 1}


def _sort(module: Module, mention: ast.AST) -> tuple[type, str]:
    return type(mention), module.api(getattr(mention, "func", mention))
