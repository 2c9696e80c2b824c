"""Brings each `get_next()` to the form `batch = iterator.get_next()`, beside its users."""

import ast

from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from ..study.builders import Builders, body_of, elements
from ..study.code import is_mention
from ..study.roles import Role
from ..write.desk import Desk
from .hoisting import can_hoist, hoist, label_of


def return_iterators(desk: Desk, builders: Builders) -> None:
    """A function that ends by returning a batch returns its iterator. Each caller has its own."""
    for call in builders.program.calls_of(Role.NEXT):
        function = body_of(call)
        if not isinstance(function.node, Function) or not _is_returned(call, function.node):
            continue
        callers = builders.calls_to(function)
        is_known = all(builders.program.callees(caller) == [function] for caller in callers)
        if callers and is_known and not builders.program.values.callers(function).others:
            editor, last = desk.editor(call), function.node.body[-1]
            if call.statement is last:
                editor.rewrite(call.node, "{}", call.receiver.node)
            else:
                editor.replace(vars(last)["value"], editor.preview().expression(call.receiver.node))
                editor.statements.remove(call.statement)
            for caller in callers:
                desk.editor(caller).rewrite(caller.node, "{}.get_next()", caller.node)


def _is_returned(call: Place, function: Function) -> bool:
    if len(returns_of(function)) > 1:
        return False
    match function.body:
        case [*_, ast.Return(value)] if value is call.node:
            return True
        case [*_, ast.Assign([target], value), ast.Return(result)] if result and value is call.node:
            made, given = elements(target), elements(result)
            names = [getattr(node, "id", None) for node in made]
            return all(names) and names == [getattr(node, "id", None) for node in given]
    return False


def name_batches(desk: Desk, builders: Builders) -> None:
    for call in builders.program.calls_of(Role.NEXT):
        targets = getattr(call.parent, "targets", [])
        is_named = len(targets) == 1 and all(map(call.flow.variable, elements(targets[0])))
        if not can_hoist(builders, call, []):
            continue
        if not is_mention(call.receiver):
            first = elements(getattr(call.statement, "targets", [call.node])[0])[0]
            owner, _, rest = label_of(call.at(first), "").partition("_")
            hoist(desk, call.receiver, f"{owner}_batches" if rest else "batches")
        if not is_named:
            hoist(desk, call, "batch")
