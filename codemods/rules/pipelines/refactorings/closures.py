"""A helper that finds the queue in the scope around it gets it as a parameter."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from ..context import Context
from ..draft import Move, Round
from ..links import Site
from .signatures import every_call


def pass_queue(context: Context, owners: set[Site], producer: Place) -> Move | None:
    """None unless one function of the same scope is the queue's only user."""
    definitions = producer.flow.definitions[producer.statement]
    if producer.parent is not producer.statement or len(definitions) != 1:
        return None
    name = definitions[0].variable
    users = {producer.at(read.node).body for read in definitions[0].reads}
    if len(users) != 1 or not isinstance(node := users.pop(), Function) or "." in name:
        return None
    helper = producer.at(node)
    if helper.body is not producer.body or len(producer.module.scopes.bindings(name, node)) != 1:
        return None
    calls = every_call(context, helper)
    if not calls or any(call.body is not producer.body for call in calls):
        return None

    def make(current: Round) -> None:
        text, editor = producer.module.text, current.editor(producer)
        ahead = [
            producer.module.span(node)[0],
            *(producer.module.span(_callee(c))[1] for c in calls),
        ]
        for start in ahead:
            opening = text.index("(", start) + 1
            is_empty = text[opening:].lstrip().startswith(")")
            editor.replace((opening, opening), name if is_empty else f"{name}, ")

    return Move(owners, [producer, helper], make)


def _callee(call: Place) -> ast.expr:
    assert isinstance(call.node, ast.Call)
    return call.node.func
