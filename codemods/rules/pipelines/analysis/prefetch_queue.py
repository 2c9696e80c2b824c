"""Finds every `dequeue()` of a slim `prefetch_queue`."""

import ast

from tfmigrate.codemods.analysis.arguments import positional_parameters
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from ..context import Context
from ..refusal import Refusal
from .trace import functions_run_by, outside_loads, parameter_reads


def dequeues_of(context: Context, queue: Place) -> list[Place]:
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
    parent, tree = queue.parent, queue.module.tree
    if isinstance(parent, ast.keyword):
        parent = tree.parents[parent]
    onward: list[Place] = []
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
        target = queue.at(parent.targets[0])
        if definition := queue.flow.definition_at.get(target.node):
            onward = list(dict.fromkeys(queue.at(read.node) for read in definition.reads))
            onward += outside_loads(context, target) if "." in definition.variable else []
    elif isinstance(parent, ast.Return):
        onward = context.values.callers(queue.at(queue.body)).calls
    elif isinstance(parent, ast.Call):
        for function in functions_run_by(context, queue.at(parent)):
            bound = context.values.bound(queue.at(parent), function) or {}
            for name in (name for name, value in bound.items() if value is queue.node):
                onward += _reads_if_only_source(context, function, name)
    elif isinstance(parent, ast.List | ast.Tuple):
        onward = _tower_parameter(context, queue, parent)
    if not onward:
        raise Refusal(queue, "the prefetch queue cannot be followed", "Call only its `dequeue()`.")
    return onward


def _reads_if_only_source(context: Context, function: Place, name: str) -> list[Place]:
    reads = parameter_reads(function, name)
    return reads if all(len(context.values.origins(read)) == 1 for read in reads) else []


def _tower_parameter(
    context: Context, queue: Place, arguments: ast.List | ast.Tuple
) -> list[Place]:
    """slim's `create_clones(config, tower_function, [queue])`."""
    parents = queue.module.tree.parents
    call = parents[arguments]
    call = parents[call] if isinstance(call, ast.keyword) else call
    if not isinstance(call, ast.Call):
        return []
    passed = [queue.at(a) for a in [*call.args, *(k.value for k in call.keywords)]]
    towers = [o for a in passed for o in context.values.origins(a) if isinstance(o.node, Function)]
    if len(towers) != 1 or not isinstance(tower := towers[0].node, Function):
        return []
    index = arguments.elts.index(queue.node)  # type: ignore[arg-type]
    names = [parameter.arg for parameter in positional_parameters(tower)]
    return parameter_reads(towers[0], names[index]) if index < len(names) else []
