"""Refuses a pipeline whose conversion would change a name that the tree depends on.

The shim leaves the owner's ops in the graph, and names its own as the queues did.
"""

import ast
from collections.abc import Collection, Sequence
from itertools import permutations

from tfmigrate.codemods.analysis.apis.flags import flags_defined
from tfmigrate.codemods.analysis.apis.queue_api import BATCHES, PREFETCH_QUEUE, PRODUCERS
from tfmigrate.codemods.analysis.arguments import argument_at, text_of
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.lookups import Lookup, lookups_in, without_number

from .context import Context
from .namesakes import constants_in, given_names, ops_that_name
from .queue_calls import arguments_of
from .refusal import Refusal
from .taken_names import TakenNames, opens_scope, pieces_of, stem
from .trace import user_of

_LOOKED_UP = "an op of the pipeline is looked up by its name"
_RENUMBERED = "an op that is looked up by its name would get another number"
_STORED = "the name of a variable or summary depends on the pipeline's ops"
_MOST_PIECES = 32
# With the position and keyword of the argument that holds the names.
_TAKE_NAMES = {
    "get_tensor_by_name": (0, "name"),
    "get_operation_by_name": (0, "name"),
    "convert_variables_to_constants": (2, "output_node_names"),
    "freeze_graph": (4, "output_node_names"),
}


def check_name_is_unused(context: Context, call: Place) -> None:
    """For a producer or batch call."""
    given = arguments_of(call).get("name")
    function = call.called_api.split(".")[-1].removeprefix("maybe_")
    default = "input_producer" if call.called_api in PRODUCERS else function
    pieces = pieces_of(context, given) if given else []
    is_fixed = isinstance(context.constants.of(given), str)
    joined = [] if is_fixed else [default, *map("".join, permutations(pieces[:_MOST_PIECES], 2))]
    names = [*pieces, *joined, *["fifo_queue"] * (call.called_api == PREFETCH_QUEUE)]
    _check(context, call, TakenNames(context, call, [*names, *(f"{n}_Dequeue" for n in names)]))


def check_names_of_steps(
    context: Context, at: Place, running: Sequence[Place], scope_blocks: Collection[ast.With]
) -> None:
    """For the code that moves into a map function, and the scopes that go with it."""
    opened = [at.at(item.context_expr) for block in scope_blocks for item in block.items]
    _check(context, at, TakenNames(context, at, [], [*running, *opened]))
    if running and (flag := _name_from_command_line(context, at.module.path)):
        raise Refusal(flag, _RENUMBERED, "Give the op a name, and make that the flag's default.")


def _check(context: Context, at: Place, taken: TakenNames) -> None:
    own = _own_lookups(context, at.module.path)
    # No graph that another script loads could be fed or read ahead of its queue.
    for lookups, sees_steps in (own, True), (context.project.lookups, not _is_batched(context, at)):
        for lookup in lookups:
            cause = _why_affected(taken, lookup, sees_steps)
            if cause and not _has_other_use(context, lookup):
                fix = f"Name it with `tf.identity`, for the `{lookup.name}` in {lookup.path}."
                raise Refusal(at, cause, fix)
    for place, scopes in ops_that_name(context, at.module.path):
        is_taken = taken.may_have if taken.has_unseen_steps else taken.has
        if any(map(is_taken, taken.beside(scopes))) if scopes else bool(taken.of_steps):
            raise Refusal(place, _STORED, "Give this op the name that it has in checkpoints.")
    for place, scopes in given_names(context, at, taken.has):
        is_own = place.node in taken.nodes
        if not is_own and scopes[-1] in taken.beside(scopes):
            raise Refusal(place, _STORED, "Name it as checkpoints and event files do.")


def _is_batched(context: Context, at: Place) -> bool:
    outlines = context.project.first_outlines
    return any(not outlines[path].uses.isdisjoint(BATCHES) for path in context.outlines(at))


@kept
def _own_lookups(context: Context, path: str) -> list[Lookup]:
    outlines = context.project.outlines
    return lookups_in({file: outlines[file] for file in context.values.symbols.related(path)})


def _why_affected(taken: TakenNames, lookup: Lookup, sees_steps: bool) -> str:
    if stem(lookup.scopes[-1]) in taken.of_queues:
        return _LOOKED_UP
    # The scopes come last, since finding them means following the callers.
    if not any(map(taken.may_have, lookup.scopes)):
        return ""
    for name in taken.beside(lookup.scopes):
        word = stem(name)
        if name != without_number(name):
            if taken.may_have(name):
                return _RENUMBERED
        elif word in taken.of_steps and sees_steps:
            return _LOOKED_UP
        elif word in taken.added and lookup.is_tensor:
            return _RENUMBERED
    return ""


def _has_other_use(context: Context, lookup: Lookup) -> bool:
    """Whether the string only ever gives a name, or is the key of an item."""
    if lookup.is_tensor or lookup.path not in context.project.sources:
        return False
    uses = constants_in(context.project.module(lookup.path)).get(lookup.name, [])
    return bool(uses) and all(map(_is_no_lookup, uses))


def _is_no_lookup(string: Place) -> bool:
    user = user_of(string)
    is_name = getattr(string.parent, "arg", "") == "name" and user.called_api.startswith("tf.")
    is_given = is_name or opens_scope(user) or user.called_api == "tf.identity"
    is_key = isinstance(user.node, ast.Subscript) and user.node.slice is string.node
    return is_given or is_key or _is_feature(user)


def _is_feature(user: Place) -> bool:
    values = user.node.values if isinstance(user.node, ast.Dict) else []
    return any(user.at(value).called_api.endswith("Feature") for value in values)


@kept
def _name_from_command_line(context: Context, path: str) -> Place | None:
    """A flag without a default that tells the program which op to take. That can be any."""
    outlines = {
        file: context.project.outlines[file] for file in context.values.symbols.related(path)
    }
    modules = [
        context.project.module(file)
        for file, outline in outlines.items()
        if not outline.attributes.isdisjoint(_TAKE_NAMES)
    ]
    for module in modules:
        open_flags = {flag.name for flag in flags_defined(module) if not text_of(flag.default)}
        for call in module.tree.nodes(ast.Call) if open_flags else ():
            parameter = _TAKE_NAMES.get(getattr(call.func, "attr", ""))
            names = argument_at(call, *parameter) if parameter else None
            for part in (Place(module, node) for node in (ast.walk(names) if names else ())):
                behind = [n for o in context.values.origins(part) for n in ast.walk(o.node)]
                if any(getattr(node, "attr", "") in open_flags for node in behind):
                    return part
    return None
