"""Brings each `get_next()` to the form `batch = iterator.get_next()`, beside its users."""

import ast

from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from ..study.builders import Builders, body_of, elements
from ..study.code import inside, is_mention
from ..study.roles import Role
from ..write.desk import Desk, block
from ..write.signatures import SignatureEdits, definition
from .branches import is_elif
from .hoisting import can_hoist, hoist, label_of


def join_branches(desk: Desk, builders: Builders) -> None:
    """Two branches that end by taking a batch in the same words leave that to what follows them."""
    for call in builders.program.calls_of(Role.NEXT):
        match call.module.tree.parents[call.statement]:
            case ast.If(_, [_, *_, first], [_, *_, second]) as choice if first is call.statement:
                if ast.dump(first) == ast.dump(second) and not is_elif(call.at(choice)):
                    editor = desk.editor(call)
                    editor.statements.after(choice, editor.preview().statement(first))
                    editor.statements.remove(first)
                    editor.statements.remove(second)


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
                _name_dropped_parts(desk, caller, _names_of_parts(call))


def _name_dropped_parts(desk: Desk, caller: Place, names: list[str]) -> None:
    """Each part of a batch will be a parameter of the steps."""
    for target in getattr(caller.parent, "targets", []):
        for part, name in zip(elements(target), names, strict=False):
            made = caller.flow.definition_at.get(part)
            if made and made.variable == "_" and not made.reads:
                desk.editor(caller).replace(part, desk.local_name(caller, name))


def return_tails(desk: Desk, builders: Builders) -> None:
    """A function that gives several callers a batch returns its iterator, and its own rest."""
    edits = SignatureEdits(desk, builders)
    for call in builders.program.calls_of(Role.NEXT):
        function = body_of(call)
        callers = builders.calls_to(function)
        if not (_runs_twice(builders, function) and edits.can_take(function)):
            continue
        body, names = definition(function).body, _names_of_parts(call)
        if not (names and call.statement in body[:-1]):
            continue
        tail = body[body.index(call.statement) + 1 :]
        are_apart = len({caller.statement for caller in callers}) == len(callers)
        can_move = all(can_hoist(builders, caller, []) for caller in callers)
        if are_apart and can_move and _can_be_closure(builders, function, tail, names):
            _split_at(desk, call, tail, names, callers)
            return  # Its callers may be next.


def _names_of_parts(call: Place) -> list[str]:
    """The distinct variables that the batch is assigned to; or none."""
    targets = getattr(call.parent, "targets", [])
    names = [getattr(part, "id", "") for target in targets[:1] for part in elements(target)]
    return names if all(names) and len(set(names)) == len(names) else []


def _runs_twice(builders: Builders, function: Place) -> bool:
    seen = set()
    while function not in seen and len(callers := builders.calls_to(function)) == 1:
        seen.add(function)
        function = body_of(callers[0])
    return len(builders.calls_to(function)) > 1


def _can_be_closure(
    builders: Builders, function: Place, tail: list[ast.stmt], names: list[str]
) -> bool:
    """It must hold the one `return`, and assign nothing that the statements above it do."""
    places = [place for statement in tail for place in inside(function.at(statement))]
    nodes = {place.node for place in places}
    stored = (
        n
        for n in nodes
        if isinstance(n, ast.Name) and type(n.ctx) is ast.Store and n.id not in names
    )
    is_own = all(
        nodes.issuperset(function.module.scopes.bindings(name.id, name)) for name in stored
    )
    return (
        is_own
        and returns_of(definition(function)) == tail[-1:]
        and builders.fixed.isdisjoint(places)
    )


def _split_at(
    desk: Desk, call: Place, tail: list[ast.stmt], names: list[str], callers: list[Place]
) -> None:
    editor, finish = desk.editor(call), desk.local_name(call, "finish", "finish_batch")
    preview = editor.preview()
    lines = block(f"def {finish}({', '.join(names)}):", list(map(preview.statement, tail)), call)
    editor.statements.replace(
        call.statement, *lines, f"return {preview.expression(call.receiver.node)}, {finish}"
    )
    for statement in tail:
        editor.statements.remove(statement)
    for caller in callers:
        first = label_of(
            caller.at(elements(getattr(caller.statement, "targets", [caller.node])[0])[0]), ""
        )
        owner = first.partition("_")[0] + "_" if "_" in first else ""
        batches, rest, *parts = (
            desk.local_name(caller, owner + name) for name in ("batches", "finish", *names)
        )
        editor = desk.editor(caller)
        made = f"{batches}, {rest} = {editor.preview().expression(caller.node)}"
        editor.statements.before(
            caller.statement, made, f"{', '.join(parts)} = {batches}.get_next()"
        )
        editor.replace(caller.node, f"{rest}({', '.join(parts)})")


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
        elif not is_named:
            hoist(desk, call, "batch")
