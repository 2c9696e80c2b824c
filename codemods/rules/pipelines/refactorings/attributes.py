"""An object whose example attributes are batched elsewhere holds their dataset too."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import repeats, runs_once_per_object
from tfmigrate.codemods.syntax.tree import dotted, position

from ..analysis.sinks import is_threaded
from ..analysis.trace import Trace, attribute_consumers, attribute_loads
from ..context import Context, is_sink
from ..draft import Move, Round
from ..emit.style import Style
from ..links import Link, Site
from ..refusal import Refusal
from .handover import examples_of, layout_for, unpacking, was_list

_BATCHED_TWICE = "one object's examples are batched more than once", "Batch once, then split."


def store_dataset(context: Context, owners: set[Site], traces: list[Trace]) -> Move:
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
    shape = layout_for(context, values)
    last = _last_store(at, traces, set(stores))
    _check_batched_once(context, list(by_user.values()))
    sinks = [s for load in consumers for s in context.calls_beside(load) if is_sink(s)]
    threaded = any(map(is_threaded, sinks))
    taken = (n for n in ("dataset", "examples", "example_dataset") if not _is_taken(context, at, n))
    attribute = next(taken, "per_example_dataset")

    def make(current: Round) -> None:
        link = current.new_link(owners)
        link.layout, link.threaded, link.was_list = shape, threaded, was_list(context, values)
        line = f"{at.flow.self_name}.{attribute} = {examples_of(link, values)}"
        current.editor(at).insert_after(last, [line])
        for (_, receiver), uses in by_user.items():
            _read_from_dataset(current, link, uses, values, f"{receiver}.{attribute}")

    return Move(owners, [at, *loads], make)


def _attribute(place: Place) -> str:
    assert isinstance(place.node, ast.Attribute)
    return place.node.attr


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
        top = _first_statement(uses)
        for use in uses:
            reaching = use.flow.reaching(use.node)
            if any(d.node and not d.mutates for d in reaching):
                raise Refusal(use, "an example attribute is reassigned", "Use a local variable.")
        if repeats(uses[0].at(top)):
            raise Refusal(uses[0], *_BATCHED_TWICE)


def _first_statement(uses: list[Place]) -> ast.stmt:
    """The statement before which a variable is visible to all the uses."""
    tree, statement = uses[0].module.tree, uses[0].statement
    while not all(
        set(tree.block(statement)) & {use.statement, *tree.ancestors(use.node)} for use in uses
    ):
        statement = tree.statement(tree.parents[statement])
    return statement


def _read_from_dataset(
    current: Round, link: Link, uses: list[Place], values: list[Place], dataset: str
) -> None:
    editor = current.editor(uses[0])
    style = Style(editor, uses[0])
    names = {_attribute(value): style.fresh(_attribute(value)) for value in values}
    editor.insert_above(_first_statement(uses), [unpacking(link, list(names.values()), dataset)])
    for use in uses:
        editor.replace(use.node, names[_attribute(use)])
