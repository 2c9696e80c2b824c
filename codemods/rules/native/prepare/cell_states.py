"""Lets a state that is fed start from zeros, though its cell drops out by a placeholder."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor

from ..study.builders import Builders
from ..study.code import ProgramCode, inside, is_mention
from ..study.obstacles import Why, refuse
from ..study.roles import Role
from ..write.desk import Desk


def detach_zero_states(desk: Desk, builders: Builders) -> None:
    """The zeros come from a twin of the cell that keeps everything. It never makes variables."""
    code = builders.program
    fed = {origin for key in builders.keys for origin in code.values.origins(key)}
    for call in code.calls:
        if call in fed and call.called_method == "zero_state" and _has_input(code, call.receiver):
            twin = _without_inputs(code, call.receiver, call)
            desk.editor(call).replace_wrapping(call.receiver.node, twin)


def _has_input(code: ProgramCode, value: Place) -> bool:
    return any(code.role(origin) in (Role.INPUT, Role.DEFAULT) for origin in code.behind(value))


def _without_inputs(code: ProgramCode, value: Place, at: Place) -> str:
    copy = Editor(value.module)
    for mention in filter(is_mention, inside(value)):
        if not mention.flow.variable(mention.node) or not _has_input(code, mention):
            continue
        if code.makers(mention) <= {Role.INPUT, Role.DEFAULT}:
            copy.replace(mention.node, "1.0")
        else:
            copy.replace(mention.node, _without_inputs(code, _assigned(mention, at), at))
    return copy.preview().expression(value.node)


def _assigned(mention: Place, at: Place) -> Place:
    """The call that made it, in the block of the state."""
    made = mention.flow.reaching(mention.node)
    value = mention.module.assigned_value(made[0].node) if len(made) == 1 and made[0].node else None
    if not isinstance(value, ast.Call) or made[0].statement not in at.module.tree.block(
        at.statement
    ):
        refuse(Why.FED_RESULT, at, "zero_state")
    return mention.at(value)
