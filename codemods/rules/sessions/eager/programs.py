"""Makes a program eager if all that its Sessions do is to drain data."""

import ast
from contextlib import suppress

from tfmigrate.codemods.analysis.apis.datasets import ONE_SHOT, iterated_dataset
from tfmigrate.codemods.analysis.apis.graph_api import SESSIONS
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.repetition import active
from tfmigrate.codemods.findings import Status

from .drains import NeedsGraph, calls_in, drains_in, graph_statements, require
from .graph_needs import differs_eagerly, keeps_graph, may_only_drain
from .shuffles import keeps_orders
from .writer import EagerWriter


def make_eager(project: Project) -> None:
    for path, outline in list(project.outlines.items()):
        if outline.uses.isdisjoint(SESSIONS) or path in project.read_only:
            continue
        related = project.graph.programs_with([path])
        if may_only_drain(project, related):
            draft = project.draft()
            with suppress(NeedsGraph):
                _convert(draft, path, related)
                draft.bound_together.append(related)
                project.adopt(draft)


def _convert(draft: Project, path: str, related: frozenset[str]) -> None:
    _return_datasets(draft, related)
    facts, editor = Facts(draft), draft.editor(path)
    drains = drains_in(facts, editor.module)
    require(not any(differs_eagerly(facts, draft, file) for file in related))
    require(keeps_orders(facts, draft, related, drains))
    EagerWriter(facts, editor).write(drains, graph_statements(editor.module))
    draft.commit(editor)
    require(not any(keeps_graph(draft, file) for file in related))


def _return_datasets(draft: Project, related: frozenset[str]) -> None:
    """A function that ends by returning `get_next()` returns the dataset, and callers iterate."""
    endings: dict[Place, list[tuple[list[ast.stmt], Place]]] = {}
    for file in sorted(f for f in related if ONE_SHOT in draft.outlines[f].attributes):
        for maker in calls_in(draft.module(file)):
            if (dataset := iterated_dataset(maker)) and (ending := _returning_statements(maker)):
                endings.setdefault(maker.at(maker.body), []).append((ending, dataset))
    facts = Facts(draft)
    calls = [call for f, found in endings.items() for call in _every_call(facts, f, len(found))]
    editors = {p.module.path: draft.editor(p.module.path) for p in [*endings, *calls]}
    require(draft.read_only.isdisjoint(editors))
    for function, found in endings.items():
        editor = editors[function.module.path]
        for ending, dataset in found:
            require(all(call.statement not in ending for call in calls))
            editor.replace(vars(ending[-1])["value"], dataset.code)
            for statement in ending[:-1]:
                editor.statements.remove(statement)
        name = vars(function.node)["name"]
        message = f"`{name}` now returns a tf.data.Dataset in place of its next element"
        editor.report(function.node, Status.CHANGED, message, "Update callers outside this tree.")
    for call in calls:
        editor = editors[call.module.path]
        template = f"{editor.imports.v1(call.node)}.data.{ONE_SHOT}({{}}).get_next()"
        editor.rewrite(call.node, template, call.node)
    for editor in editors.values():
        draft.commit(editor)


def _every_call(facts: Facts, function: Place, returns: int) -> list[Place]:
    """The calls of a plain function with so many `return`s, if none can mean another function."""
    node = function.node
    require(isinstance(node, ast.FunctionDef) and len(returns_of(node)) == returns)
    decorators = [getattr(decorator, "id", "") for decorator in vars(node)["decorator_list"]]
    callers = facts.values.callers(function)
    require(callers.calls and not callers.others and decorators in ([], ["staticmethod"]))
    for call in callers.calls:
        require(facts.values.functions(call.at(vars(call.node)["func"])) == [function])
    return callers.calls


def _returning_statements(maker: Place) -> list[ast.stmt]:
    """The statements from making the iterator to returning its element, if that is all they do."""
    block = active(maker.module.tree.block(maker.statement))
    *steps, last = ending = block[block.index(maker.statement) :]
    node, pulls = last.value if isinstance(last, ast.Return) else None, 0
    while node is not maker.node:
        match node, steps:
            case ast.Call(ast.Attribute(iterator, "get_next"), [], []), _:
                node, pulls = iterator, pulls + 1
            case ast.expr() as read, [*_, ast.Assign([target], value)] if _is_same(read, target):
                node, steps = value, steps[:-1]
            case _:
                return []
    return ending if pulls == 1 and not steps else []


def _is_same(read: ast.expr, target: ast.expr) -> bool:
    """Whether both name the same variables, in the same structure."""
    match read, target:
        case ast.Name(first), ast.Name(second):
            return first == second
        case (ast.Tuple(reads), ast.Tuple(targets)) if len(reads) == len(targets):
            return all(map(_is_same, reads, targets))
    return False
