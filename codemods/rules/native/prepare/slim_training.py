"""Writes slim's `create_train_op` as the statements that it stands for."""

import ast

from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.place import Place

from ..study.code import ProgramCode, is_mention
from ..study.obstacles import Why, refuse, require
from ..study.roles import Role
from ..write.desk import Desk, block, fitted

_PARAMETERS = ["total_loss", "optimizer", "global_step", "update_ops", "variables_to_train"]
_PARAMETERS += ["clip_gradient_norm"]


def spell_out_train_ops(desk: Desk, code: ProgramCode) -> None:
    for call in code.calls_of(Role.OUTDATED):
        if call.called_api == "slim.learning.create_train_op":
            _spell_out(desk, code, call)


def _spell_out(desk: Desk, program: ProgramCode, call: Place) -> None:
    assert isinstance(call.node, ast.Call)
    given, editor = given_values(call.node, _PARAMETERS), desk.editor(call)
    if given is None or not isinstance(call.parent, ast.Assign):
        refuse(Why.NO_FORM, call, call.called_api)
    for key in given:
        require(key in _PARAMETERS, Why.ARGUMENT, call, key)
    copy, tf, v1 = editor.preview().expression, desk.tf(call), desk.v1(call)
    lines: list[str] = []

    def named(code: str, wish: str) -> str:
        lines.extend(fitted(f"{(name := desk.local_name(call, wish))} = {code}", call))
        return name

    def argument(key: str, default: str = "None") -> str:
        if key not in given:
            return default if default == "None" else named(default, key)
        is_plain = is_mention(call.at(given[key])) or isinstance(given[key], ast.Constant)
        return copy(given[key]) if is_plain else named(copy(given[key]), key)

    loss, optimizer = argument("total_loss"), argument("optimizer")
    step = argument("global_step", f"{v1}.train.get_or_create_global_step()")
    variables, updates = argument("variables_to_train"), argument("update_ops")
    if updates == "None" and program.may_normalize:
        updates = named(f"{v1}.get_collection({v1}.GraphKeys.UPDATE_OPS)", "update_ops")
    pairs = named(f"{optimizer}.compute_gradients({loss}, {variables})", "grads_and_vars")
    if (norm := given.get("clip_gradient_norm")) and not is_constant(norm, 0):
        limit = program.facts.constants.of(call.at(norm))
        require(limit and limit > 0, Why.ARGUMENT, call, "clip_gradient_norm")
        clip = f"{copy(vars(call.node.func).get('value', call.node.func))}.clip_gradient_norms"
        lines += fitted(f"{pairs} = {clip}({pairs}, {copy(norm)})", call)
    update = named(f"{optimizer}.apply_gradients({pairs}, global_step={step})", "update")
    before = f"[{update}]" if updates == "None" else f"[{update}, *{updates}]"
    message = editor.string("LossTensor is inf or nan", call.node)
    check = f"{copy(call.parent.targets[0])} = {tf}.debugging.check_numerics({loss}, {message})"
    lines += block(f"with {tf}.control_dependencies({before}):", fitted(check, call, 1), call)
    editor.statements.replace(call.statement, *lines)
