"""Finds and reads the calls of the queue API, and the markers that stand in for them."""

import ast
from collections.abc import Collection

from tfmigrate.codemods.analysis.apis.queue_api import BATCHES, LINK_PREFIX, SIGNATURES, SOURCES
from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_unconditional
from tfmigrate.codemods.syntax.expressions import inline
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.tree import position

from .links import Marker, marker_of
from .refusal import SPREAD, Refusal
from .segment import Flag

HEAD_MARKERS = (Marker.NEXT, Marker.QUEUE, Marker.PROVIDE)


def _may_call(place: Place, functions: Collection[str]) -> bool:
    """Also through a variable that holds one of the functions on some path only."""
    module, callee = place.module, getattr(place.node, "func", None)
    if place.called_api or not isinstance(callee, ast.Name):
        return place.called_api in functions
    meanings = map(module.imported_by, module.scopes.bindings(callee.id, callee))
    return any(api_name(meaning) in functions for meaning in meanings if meaning)


def is_head(place: Place) -> bool:
    """A call at which examples, or a queue of them, enter a function."""
    return _may_call(place, SOURCES) or marker_of(place) in HEAD_MARKERS


def is_sink(place: Place) -> bool:
    """A call at which single examples end."""
    return _may_call(place, BATCHES) or marker_of(place) is Marker.EXAMPLES


def queue_calls(module: Module) -> list[Place]:
    """The module's heads, sinks and other markers, in source order."""
    if queue_calls not in module.analyses:
        callees = [reference.node for reference in module.references]
        callees += [
            name
            for name in module.tree.nodes(ast.Name)
            if name.id.startswith(LINK_PREFIX)
            or (name.id in module.import_names and not module.resolve(name))
        ]
        calls = filter(None, map(module.tree.call_of, callees))
        places = (Place(module, call) for call in sorted(calls, key=position))
        module.analyses[queue_calls] = [
            place for place in places if is_head(place) or is_sink(place) or marker_of(place)
        ]
    found: list[Place] = module.analyses[queue_calls]
    return found


def arguments_of(call: Place, signature: str | None = None) -> dict[str, Place]:
    """A queue call's arguments by name, without those written as None."""
    node = call.node
    assert isinstance(node, ast.Call)
    if isinstance(name := node.func, ast.Name):
        meanings = call.flow.reaching(name) or call.module.scopes.bindings(name.id, name)
        if len(meanings) > 1 or not (signature or call.called_api):
            raise Refusal(call, "the queue function is chosen at run time", "Call it by its name.")
    bound = given_values(node, (signature or SIGNATURES[call.called_api]).split())
    if bound is None:
        raise Refusal(call, *SPREAD)
    arguments = {name: call.at(v) for name, v in bound.items() if not is_constant(v, None)}
    if any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(node)):
        raise Refusal(call, "an argument assigns a variable", "Assign it before the call.")
    if arguments.keys() & {"shared_name", "cancel_op"}:
        cause = "the queue is shared between Sessions"
        raise Refusal(call, cause, "Drop `shared_name`.", kept=True)
    return arguments


def tensors_of(batch: Place) -> Place | None:
    arguments = arguments_of(batch)
    return arguments.get("tensors") or arguments.get("tensors_list")


def require_unconditional(call: Place, what: str) -> None:
    """New statements go before this one, so it must run the call exactly once."""
    if not is_unconditional(call):
        cause = f"the {what} is part of a larger statement"
        raise Refusal(call, cause, "Give it a statement of its own.")


def code_of(place: Place | None) -> str:
    """The expression on one line, to be copied into new code; empty for none."""
    return inline(*place) if place else ""


def flag_of(value: Place | None, default: bool) -> Flag:
    if value is None:
        return default
    return bool(value.node.value) if isinstance(value.node, ast.Constant) else code_of(value)


def listed_items(sequence: ast.AST | None) -> list[ast.expr] | None:
    """The items of a list or tuple that is written out in full."""
    if isinstance(sequence, ast.List | ast.Tuple) and ast.Starred not in map(type, sequence.elts):
        return sequence.elts
    return None
