"""Follows a producer's queue, or slim's prefetch queue, to the calls that take from it."""

import ast
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.apis.queue_api import DEQUEUES, READS
from tfmigrate.codemods.analysis.arguments import positional_parameters
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import are_exclusive, repeats, runs_once_per_object
from tfmigrate.codemods.syntax.scopes import Function

from .context import Context
from .refusal import Refusal
from .trace import (
    functions_run_by,
    outside_loads,
    parameter_reads,
    receivers,
    target_reads,
    user_of,
)

_Handed = tuple[Place, tuple[Place, ...]]  # A use of the queue, and the calls that led there.
_SPLIT = "two readers share one queue", "Give each reader its own producer."
_DIRECTLY = "Pass it straight to one reader."
_LOST = "the queue is stored or passed where it cannot be followed", _DIRECTLY
_STATE = "the queue is used as state", "Use only its elements."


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
    user = user_of(queue)
    parent = user.node
    if isinstance(parent, ast.Attribute):
        call = queue.module.tree.call_of(parent)
        if call and parent.attr in DEQUEUES:
            return Taking(queue.at(call), queue, [*passed_by])
        raise Refusal(user, *_STATE, kept=True)
    if context.values.calls_library(user, READS):
        return Taking(user, queue, [*passed_by])
    if user.called_api.rpartition(".")[2] in READS and not functions_run_by(context, user):
        raise Refusal(user, "the reader is built in another file", "Build it at the read.")
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
        onward = _variable_uses(context, queue.at(parent.targets[0]))
    elif isinstance(parent, ast.Return) and not passed_by:
        onward = _results(context, queue.at(queue.body))
    elif isinstance(parent, ast.Call):
        onward, passed_by = _parameter_uses(context, user, queue), (*passed_by, user)
    else:
        raise Refusal(queue, *_LOST)
    return [(use, passed_by) for use in onward]


def _variable_uses(context: Context, target: Place) -> list[Place]:
    definition = target.flow.definition_at.get(target.node)
    if definition is None or definition.mutates:
        raise Refusal(target, *_LOST)
    uses = target_reads(target)
    _check_single(uses, target.node)
    if isinstance(target.node, ast.Attribute) and (loads := outside_loads(context, target)):
        methods = [load.at(load.body) for load in loads if load.flow.variable(load.node)]
        is_shared = uses or len(loads) > 1 or repeats(loads[0])
        if is_shared or not runs_once_per_object(context, methods):
            raise Refusal(loads[-1], *_SPLIT)
        return loads
    return uses


def _check_single(uses: list[Place], definition: ast.AST | None) -> None:
    for index, use in enumerate(uses):
        if isinstance(use.parent, ast.Attribute) and use.parent.attr not in DEQUEUES:
            raise Refusal(use, *_STATE, kept=True)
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
    uses = [use for taker in receivers(context, queue) for use in parameter_reads(*taker)]
    if not uses:
        raise Refusal(call, *_LOST)
    _check_single(uses, None)
    return uses


def dequeues_of(context: Context, queue: Place) -> list[Place]:
    """Every `dequeue()` of a prefetch queue."""
    dequeues, pending, seen = [], [queue], {queue}
    for use in pending:
        parent = use.parent
        is_dequeue = isinstance(parent, ast.Attribute) and parent.attr == "dequeue"
        if parent and is_dequeue and (call := use.module.tree.call_of(parent)):
            dequeues.append(use.at(call))
        else:
            onward = _onward(context, use)
            pending += [later for later in dict.fromkeys(onward) if later not in seen]
            seen.update(onward)
    return dequeues


def _onward(context: Context, queue: Place) -> list[Place]:
    """Where the queue goes from here."""
    parent = user_of(queue).node
    onward: list[Place] = []
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
        target = queue.at(parent.targets[0])
        if definition := queue.flow.definition_at.get(target.node):
            onward = target_reads(target)
            onward += outside_loads(context, target) if "." in definition.variable else []
    elif isinstance(parent, ast.Return):
        onward = context.values.callers(queue.at(queue.body)).calls
    elif isinstance(parent, ast.Call):
        for reads in (parameter_reads(*taker) for taker in receivers(context, queue)):
            onward += reads if all(map(context.values.origin, reads)) else []
    elif isinstance(parent, ast.List | ast.Tuple):
        onward = _tower_parameter(context, queue, parent)
    if not onward:
        raise Refusal(queue, "the prefetch queue cannot be followed", "Call only its `dequeue()`.")
    return onward


def _tower_parameter(
    context: Context, queue: Place, arguments: ast.List | ast.Tuple
) -> list[Place]:
    """slim's `create_clones(config, tower_function, [queue])`."""
    call = user_of(queue.at(arguments)).node
    if not isinstance(call, ast.Call):
        return []
    passed = [queue.at(a) for a in [*call.args, *(k.value for k in call.keywords)]]
    towers = [o for a in passed for o in context.values.origins(a) if isinstance(o.node, Function)]
    if len(towers) != 1 or not isinstance(tower := towers[0].node, Function):
        return []
    index = arguments.elts.index(queue.node)  # type: ignore[arg-type]
    names = [parameter.arg for parameter in positional_parameters(tower)]
    return parameter_reads(towers[0], names[index]) if index < len(names) else []
