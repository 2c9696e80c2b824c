"""Gives a name to each tensor that goes into a builder or comes out of one."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_unconditional
from tfmigrate.codemods.syntax.tree import position

from ..study.builders import Builders, body_of, elements
from ..study.code import inside, is_mention
from ..study.roles import Role
from ..write.desk import Desk, fitted

_CAN_WAIT = {Role.PYTHON, Role.OP, Role.OPTIMIZER}


def can_hoist(builders: Builders, value: Place, along: list[Place]) -> bool:
    """Whether it can run ahead of its statement. Those of `along` go too, in their order."""
    around = set(value.module.tree.ancestors(value.node))
    moving = {place.node for other in along for place in inside(other)}
    passed = [
        place
        for place in inside(value.at(value.statement))
        if isinstance(place.node, ast.Call)
        and position(place.node) < position(value.node)
        and place.node not in around | moving
    ]
    return is_unconditional(value) and all(
        call.called_api.startswith("tf.") and builders.program.role(call) in _CAN_WAIT
        for call in passed
    )


def hoist(desk: Desk, value: Place, *wishes: str) -> str:
    editor, name = desk.editor(value), desk.local_name(value, *wishes)
    line = f"{name} = {editor.preview().expression(value.node)}"
    editor.statements.before(value.statement, *fitted(line, value))
    editor.replace(value.node, name)
    return name


def name_passed_tensors(desk: Desk, builders: Builders) -> None:
    wishes: dict[Place, str] = {}
    for function in builders.functions:
        for call in builders.calls_to(function):
            bound = builders.program.values.bound(call, function) or {}
            wishes |= {call.at(node): name for name, node in bound.items()}
            if not isinstance(call.parent, ast.Assign | ast.Expr):
                wishes[call] = "result"
    for place in builders.program.places:
        if isinstance(node := place.node, ast.Return) and node.value:
            for index, item in enumerate(map(place.at, elements(node.value))):
                if body_of(place) in builders.bodies:
                    wishes[item] = _receiving_name(builders, body_of(place), index)
    chosen = [place for place in wishes if _is_computed(builders, place)]
    for value in sorted(chosen, key=lambda place: (place.module.path, position(place.node))):
        is_inner = any(
            value.at(outer) in chosen for outer in value.module.tree.ancestors(value.node)
        )
        if not is_inner and can_hoist(builders, value, chosen):
            _name(desk, builders, value, wishes[value])


def _is_computed(builders: Builders, value: Place) -> bool:
    is_passed_on = is_mention(value) or isinstance(value.node, ast.Starred | ast.Lambda)
    holds_run = any(place in builders.runs for place in inside(value))
    return not (is_passed_on or holds_run) and builders.sorts.changes(value)


def _name(desk: Desk, builders: Builders, value: Place, wish: str) -> None:
    """`return build()` names each of the results, if there are several."""
    callees = builders.program.callees(value) if isinstance(value.node, ast.Call) else []
    results = builders.results(callees[0]) if callees and callees[0] in builders.bodies else []
    if len(results) < 2 or not isinstance(value.parent, ast.Return):
        hoist(desk, value, wish)
        return
    names = ", ".join(desk.local_name(value, label_of(result, "result")) for result in results)
    editor = desk.editor(value)
    editor.statements.before(
        value.statement, f"{names} = {editor.preview().expression(value.node)}"
    )
    editor.replace(value.node, names)


def label_of(place: Place, otherwise: str) -> str:
    name: str = getattr(place.node, "id", getattr(place.node, "attr", otherwise))
    return name.strip("_") or otherwise


def _receiving_name(builders: Builders, function: Place, index: int) -> str:
    for call in builders.calls_to(function):
        if isinstance(call.parent, ast.Assign):
            for target in elements(call.parent.targets[0])[index : index + 1]:
                return label_of(call.at(target), "result")
    return "result"


def name_lookups(desk: Desk, builders: Builders) -> None:
    """In a statement of its own, a list of variables is made where it was, and only once."""
    program = builders.program
    for call in program.calls_of(Role.LOOKUP):
        taker = call.at(call.parent or call.node)
        is_given = program.role(taker) in (Role.APPLY, Role.GRADIENTS) and not call.arguments
        if is_given and body_of(call) in builders.bodies and can_hoist(builders, call, []):
            hoist(desk, call, "variables", call.called_api.rpartition(".")[2])
