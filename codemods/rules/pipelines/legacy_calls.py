"""Reads a call of the queue API."""

import ast

from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import SIGNATURES
from tfmigrate.codemods.analysis.repetition import is_unconditional
from tfmigrate.codemods.syntax import layout

from .refusal import Refusal


def arguments_of(call: Place, signature: str | None = None) -> dict[str, ast.expr]:
    """A legacy call's arguments by name, without those written as None."""
    node = call.node
    assert isinstance(node, ast.Call)
    if isinstance(node.func, ast.Name) and len(call.module.scopes.bindings(node.func.id, node)) > 1:
        raise Refusal(call, "the queue function is chosen at run time", "Call it by its name.")
    bound = given_values(node, (signature or SIGNATURES[call.called_api]).split())
    if bound is None:
        raise Refusal(call, "arguments come from `*` or `**`", "Write the arguments out.")
    arguments = {name: value for name, value in bound.items() if not is_constant(value, None)}
    if arguments.keys() & {"shared_name", "cancel_op"}:
        raise Refusal(
            call, "the queue is shared between Sessions", "Drop `shared_name`.", kept=True
        )
    return arguments


def tensors_of(arguments: dict[str, ast.expr]) -> ast.expr | None:
    return arguments.get("tensors") or arguments.get("tensors_list")


def require_own_line(call: Place, what: str) -> None:
    """New statements go before this one, so it must run the call once and stand alone."""
    if not is_unconditional(call) or not layout.owns_its_lines(call.module, call.statement):
        raise Refusal(
            call, f"the {what} is part of a larger statement", "Give it a line of its own."
        )
