"""Follows a producer's queue to the calls that take from it."""

import ast
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import DEQUEUES, READS
from tfmigrate.codemods.analysis.repetition import are_exclusive, repeats, runs_once_per_object
from tfmigrate.codemods.syntax.scopes import Function

from ..context import Context
from ..refusal import Refusal
from .trace import functions_run_by, outside_loads, parameter_reads

_Handed = tuple[Place, tuple[Place, ...]]  # A use of the queue, and the calls that led there.
_SPLIT = "two readers share one queue", "Give each reader its own producer."


@dataclass
class Taking:
    call: Place  # `reader.read(queue)` or `queue.dequeue()`
    queue: Place
    passed_by: list[Place] = field(default_factory=list)  # Calls that handed the queue down.


def takings(context: Context, queue: Place) -> list[Taking]:
    found: list[Taking] = []
    pending: list[_Handed] = [(queue, ())]
    seen = set()
    while pending:
        use, passed_by = handed = pending.pop()
        if handed in seen or len(set(passed_by)) < len(passed_by):
            raise Refusal(use, "the queue is handed on too often", "Read it nearer its producer.")
        seen.add(handed)
        step = _follow(context, use, passed_by)
        if isinstance(step, Taking):
            found.append(step)
        else:
            pending += reversed(step)
    return found


def _follow(context: Context, queue: Place, passed_by: tuple[Place, ...]) -> Taking | list[_Handed]:
    parent = queue.parent
    if isinstance(parent, ast.keyword):
        parent = queue.module.tree.parents[parent]
    user = queue.at(parent or queue.node)
    if isinstance(parent, ast.Attribute):
        call = queue.module.tree.call_of(parent)
        if call and parent.attr in DEQUEUES:
            return Taking(queue.at(call), queue, [*passed_by])
        raise Refusal(user, "the queue is used as state", "Use only its elements.", kept=True)
    if user.called_method in READS and not functions_run_by_name(context, user):
        return Taking(user, queue, [*passed_by])
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
        onward = _variable_uses(context, queue.at(parent.targets[0]))
    elif isinstance(parent, ast.Return) and not passed_by:
        onward = _results(context, queue.at(queue.body))
    elif isinstance(parent, ast.Call):
        onward, passed_by = _parameter_uses(context, user, queue), (*passed_by, user)
    else:
        raise Refusal(queue, "the queue is stored or passed where it cannot be followed", _DIRECTLY)
    return [(use, passed_by) for use in onward]


_DIRECTLY = "Pass it straight to one reader."


def functions_run_by_name(context: Context, call: Place) -> list[Place]:
    """The tree's own `read` methods, where the receiver is known to have one."""
    callees = context.values.callees(call)
    return callees if all(isinstance(callee.node, Function) for callee in callees) else []


def _variable_uses(context: Context, target: Place) -> list[Place]:
    definition = target.flow.definition_at.get(target.node)
    if definition is None or definition.mutates:
        raise Refusal(
            target, "the queue is stored or passed where it cannot be followed", _DIRECTLY
        )
    uses = list(dict.fromkeys(target.at(read.node) for read in definition.reads))
    _check_single(uses, target.node)
    if isinstance(target.node, ast.Attribute) and (loads := outside_loads(context, target)):
        methods = [load.at(load.body) for load in loads if load.flow.variable(load.node)]
        if (
            uses
            or len(loads) > 1
            or repeats(loads[0])
            or not runs_once_per_object(context, methods)
        ):
            raise Refusal(loads[-1], *_SPLIT)
        return loads
    return uses


def _check_single(uses: list[Place], definition: ast.AST | None) -> None:
    for index, use in enumerate(uses):
        if isinstance(use.parent, ast.Attribute) and use.parent.attr not in DEQUEUES:
            raise Refusal(use, "the queue is used as state", "Use only its elements.", kept=True)
        if repeats(use, definition) or not all(are_exclusive(use, other) for other in uses[:index]):
            raise Refusal(use, *_SPLIT)


def _results(context: Context, function: Place) -> list[Place]:
    callers = context.values.callers(function)
    if callers.others or not callers.calls:
        raise Refusal(function, "the queue is returned to callers that cannot be seen", _DIRECTLY)
    return callers.calls


def _parameter_uses(context: Context, call: Place, queue: Place) -> list[Place]:
    functions = functions_run_by(context, call)
    if len(functions) != 1 or len(context.values.callees(call)) != 1:
        raise Refusal(call, "the function that reads the queue is chosen at run time", _DIRECTLY)
    bound = context.values.bound(call, functions[0]) or {}
    names = [name for name, value in bound.items() if value is queue.node]
    uses = parameter_reads(functions[0], names[0]) if names else []
    if not uses:
        raise Refusal(call, "the queue is stored or passed where it cannot be followed", _DIRECTLY)
    _check_single(uses, None)
    return uses
