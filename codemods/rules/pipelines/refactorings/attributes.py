"""An object whose example attributes are batched elsewhere holds their dataset too."""

import ast
from typing import cast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import repeats, runs_once_per_object
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax.tree import dotted, position

from ..describe.context import Context
from ..describe.queue_calls import code_of
from ..describe.refusal import Refusal
from ..describe.trace import Trace, attribute_consumers, attribute_loads
from .moves import Move, Round, handover

_BATCHED_TWICE = "one object's examples are batched more than once", "Batch once, then split."


def store_dataset(context: Context, owners: set[PipelineId], traces: list[Trace]) -> Move:
    at = traces[0].start
    consumers = [load for trace in traces for load in attribute_consumers(trace)]
    users = {_user(load) for load in consumers}
    loads = {load for trace in traces for load in attribute_loads(trace) if _user(load) in users}
    by_user = {
        user: sorted((x for x in loads if _user(x) == user), key=lambda x: position(x.node))
        for user in sorted(users, key=lambda user: (position(user[0]), user[1]))
    }
    wanted = {_attribute(load) for load in loads}
    stores = {
        d.variable: at.at(d.node)
        for trace in traces
        for d in trace.attributes
        if d.node and d.variable.partition(".")[2] in wanted
    }
    values = list(stores.values())
    beside = (near for load in consumers for near in context.calls_beside(load))
    link = handover(context, owners, values, beside)
    last = _last_store(at, traces, set(stores))
    _check_batched_once(context, list(by_user.values()))
    taken = (n for n in ("dataset", "examples", "example_dataset") if not _is_taken(context, at, n))
    attribute = next(taken, "per_example_dataset")

    def make(current: Round) -> None:
        examples = link.examples(list(map(code_of, values)))
        current.editor(at).statements.after(last, f"{at.flow.self_name}.{attribute} = {examples}")
        for (_, receiver), uses in by_user.items():
            pen = current.pen(uses[0])
            names = {_attribute(value): pen.fresh(_attribute(value)) for value in values}
            unpacking = link.unpacking(names.values(), f"{receiver}.{attribute}")
            pen.editor.statements.above(_first_statement(uses), unpacking)
            for use in uses:
                pen.editor.replace(use.node, names[_attribute(use)])

    return Move(owners, [at, *loads], make)


def _attribute(place: Place) -> str:
    return cast(ast.Attribute, place.node).attr


def _user(load: Place) -> tuple[ast.AST, str]:
    """The function that reads the attribute, and the object that it reads it from."""
    assert isinstance(load.node, ast.Attribute)
    receiver = dotted(load.node.value)
    if receiver is None:
        raise Refusal(load, "the object with the examples has no name", "Assign it to a variable.")
    return load.body, receiver


def _is_taken(context: Context, at: Place, attribute: str) -> bool:
    named = context.values.symbols.named(at.module.path, attribute)
    classes = context.values.classes_of(at.at(at.at(at.body).parent or at.body))
    return any(
        type(p.node) is ast.Attribute and context.values.may_be_on(p, classes) for p in named
    )


def _last_store(at: Place, traces: list[Trace], variables: set[str]) -> ast.stmt:
    """The statement after which the attributes are final."""
    stores = [d.statement for t in traces for d in t.attributes if d.variable in variables]
    statement = max(filter(None, stores), key=position)
    parents = at.module.tree.parents
    around_source = set(at.module.tree.ancestors(at.node))
    outer = statement
    while isinstance(parent := parents[outer], ast.stmt) and parent not in around_source:
        outer = parent
        if not isinstance(parent, ast.With):
            statement = parent
    return statement


def _check_batched_once(context: Context, users: list[list[Place]]) -> None:
    methods = [uses[0].at(uses[0].body) for uses in users if uses[0].flow.variable(uses[0].node)]
    if not runs_once_per_object(context, methods):
        raise Refusal(methods[0], *_BATCHED_TWICE)
    for uses in users:
        for use in uses:
            reaching = use.flow.reaching(use.node)
            if any(d.node and not d.mutates for d in reaching):
                raise Refusal(use, "an example attribute is reassigned", "Use a local variable.")
        if repeats(uses[0].at(_first_statement(uses))):
            raise Refusal(uses[0], *_BATCHED_TWICE)


def _first_statement(uses: list[Place]) -> ast.stmt:
    """The statement before which a variable is visible to all the uses."""
    tree, statement = uses[0].module.tree, uses[0].statement
    while not all(
        set(tree.block(statement)) & {use.statement, *tree.ancestors(use.node)} for use in uses
    ):
        statement = tree.statement(tree.parents[statement])
    return statement
