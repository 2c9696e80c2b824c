"""The ops whose names end up in checkpoints and event files, as names of variables and tags."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.memo import kept, per_module
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.module import Module

from .context import Context
from .taken_names import ANY_SCOPE, default_name, opens_scope, scopes_around, stem
from .trace import user_of

_AVERAGE = "ExponentialMovingAverage"
_STORES_NAME = re.compile(r"tf\.(Variable|get_(local_)?variable|(.*\.)?summary\.\w+|\w+_summary)")
_LISTS = re.compile(r"(variables|collection|losses|gradients)$")
_REGROUP = "list", "tuple", "zip", "enumerate", "sorted"


class _Part(NamedTuple):
    place: Place
    position: int | None = None  # Of the tuples that it holds, only this item counts.


class Namesake(NamedTuple):
    place: Place
    scopes: list[str]  # The op's name last. Empty where the source does not show the op.


@kept
def ops_that_name(context: Context, path: str) -> list[Namesake]:
    """Those that a moving average, or the owner's code, names something after."""
    files = {file: context.project.outlines[file] for file in context.values.symbols.related(path)}
    averaged, read = list[Place](), list[Place]()
    has_averages = any(use.endswith(_AVERAGE) for use in context.values.symbols.uses(path))
    for file, outline in files.items():
        if has_averages and "apply" in outline.attributes:
            averaged += _averaged(context, context.project.module(file))
        if "name" in outline.attributes and any(map(_STORES_NAME.fullmatch, outline.uses)):
            read += _giving_their_name(context.project.module(file))
    shown = [namesake for namesake in _ops_among(context, read) if namesake.scopes]
    return [*_ops_among(context, averaged), *shown]


def given_names(context: Context, at: Place, is_taken: Callable[[str], bool]) -> Iterator[Namesake]:
    """Variables, summaries and scopes around them that ask for one of these names."""
    for path, outline in context.outlines(at).items():
        for text in sorted(text for text in outline.strings if text and is_taken(text)):
            for name in constants_in(context.project.module(path)).get(text, ()):
                if _is_stored(context, name):
                    yield Namesake(name, [*scopes_around(context, name), text])


@per_module
def constants_in(module: Module) -> dict[object, list[Place]]:
    """By value."""
    found: dict[object, list[Place]] = {}
    for constant in module.tree.nodes(ast.Constant):
        found.setdefault(constant.value, []).append(Place(module, constant))
    return found


def _is_stored(context: Context, name: Place) -> bool:
    call = user_of(name)
    if opens_scope(call) and isinstance(call.parent, ast.withitem):
        effects = context.effects.of_running([name.at(name.statement)])
        # Only `tf.Variable` heeds the number that a scope's name gets.
        is_name_scope = call.called_api.endswith("name_scope")
        made = effects.get(Effect.VARIABLE) or effects.get(Effect.UNTRACED)
        return Effect.COLLECTION in effects or bool(
            made and (is_name_scope or made.called_api == "tf.Variable")
        )
    return bool(_STORES_NAME.fullmatch(call.called_api))


def _averaged(context: Context, module: Module) -> Iterator[Place]:
    for call in (Place(module, call) for call in module.tree.nodes(ast.Call)):
        if call.called_method == "apply" and any(
            origin.called_api.endswith(_AVERAGE) for origin in context.values.origins(call.receiver)
        ):
            yield from map(call.at, filter(None, [_argument(call, 0, "var_list")]))


def _argument(call: Place, index: int | None, name: str) -> ast.expr | None:
    return argument_at(call.node, index, name) if isinstance(call.node, ast.Call) else None


@per_module
def _giving_their_name(module: Module) -> list[Place]:
    """`x` where `x.name` or `x.op.name` goes into the name of a variable or summary."""
    found = []
    for node in module.tree.nodes(ast.Attribute):
        if node.attr == "name" and _goes_into_name(Place(module, node)):
            is_of_op = isinstance(node.value, ast.Attribute) and node.value.attr == "op"
            found.append(Place(module, vars(node.value)["value"] if is_of_op else node.value))
    return found


def _goes_into_name(text: Place) -> bool:
    uses, seen = [text], set()
    for use in uses:
        around = map(use.at, use.module.tree.ancestors(use.node))
        if any(_STORES_NAME.fullmatch(call.called_api) or opens_scope(call) for call in around):
            return True
        if isinstance(use.statement, ast.Assign) and use.statement not in seen:
            seen.add(use.statement)
            assigned = use.flow.definitions[use.statement]
            uses += [use.at(read.node) for definition in assigned for read in definition.reads]
    return False


def _ops_among(context: Context, values: list[Place]) -> Iterator[Namesake]:
    """The ops that these values are, or hold."""
    pending = [_Part(value) for value in values]
    seen: dict[int | None, set[Place]] = defaultdict(set)
    for value, index in pending:
        for origin in context.values.new_origins(value, seen[index]):
            parts = _parts(context, origin, index)
            pending += parts or ()
            if parts is None:
                name = _op_name(context, origin)
                yield Namesake(origin, [*scopes_around(context, origin), name] if name else [])


def _parts(context: Context, value: Place, index: int | None) -> list[_Part] | None:
    """What a container can hold, or a variable be taken from. None for anything else."""
    node = value.node
    match node:
        case ast.Constant():
            return []
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            return _assigned_from(value, index)
        case ast.BinOp() | ast.Subscript() if _is_arithmetic(context, value):
            return None
        case ast.Subscript(whole, ast.Constant(int(position))) if index is None:
            return [_Part(value.at(whole), position)]
        case ast.Tuple(items) if index is not None and index < len(items):
            return [_Part(value.at(items[index]))]
        case ast.Call(_, [_, _, *_] as columns) if value.called_builtin == "zip":
            picked = columns if index is None else columns[index : index + 1]
            return [_Part(value.at(column)) for column in picked]
    held = _held(context, value)
    return None if held is None else [_Part(place, index) for place in held]


def _held(context: Context, value: Place) -> list[Place] | None:
    match value.node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
            changes = (change.statement for change in context.values.mutations(value))
            added = [getattr(change, "value", change) for change in changes]
            items = [*items, *(item for one in added for item in getattr(one, "args", [one]))]
            return list(map(value.at, items))
        case ast.BinOp(left, _, right):
            return [value.at(left), value.at(right)]
        case ast.Starred(one) | ast.Subscript(one) | ast.ListComp(one) | ast.GeneratorExp(one):
            return [value.at(one)]
        case ast.Call(_, items) if value.called_builtin in _REGROUP:
            return list(map(value.at, items))
    if value.called_api == "tf.get_collection":
        return _collected(context, value)
    return [value.receiver] if value.called_method in ("values", "items") else None


def _is_arithmetic(context: Context, place: Place) -> bool:
    """Whether `a + b` or `a[i]` makes an op, and is not about lists."""
    if not isinstance(getattr(place.node, "op", ast.Add()), ast.Add):
        return True
    pending, seen = [place], set[Place]()
    for origin in (o for part in pending for o in context.values.new_origins(part, seen)):
        match origin.node:
            case ast.BinOp(left, ast.Add(), right):
                pending += [origin.at(left), origin.at(right)]
            case ast.Subscript(whole):
                pending.append(origin.at(whole))
            case ast.BinOp() | ast.UnaryOp() | ast.Constant(float() | int()):
                return True
        if origin.called_api.startswith(("tf.", "slim.")) and not _LISTS.search(origin.called_api):
            return True
    return False


def _assigned_from(target: Place, index: int | None) -> list[_Part] | None:
    if isinstance(target.parent, ast.Tuple) and index is None:
        index = target.parent.elts.index(cast(ast.expr, target.node))
    for holder in target.module.tree.ancestors(target.node):
        if isinstance(holder, ast.AugAssign):
            is_list = isinstance(holder.value, ast.List | ast.ListComp)
            return [_Part(target.at(holder.value), index)] if is_list else None
        if source := getattr(holder, "iter", None) or getattr(holder, "value", None):
            return [_Part(target.at(source), index)]
        if isinstance(holder, ast.stmt | ast.withitem):
            break
    return []


def _collected(context: Context, call: Place) -> list[Place]:
    """What the program adds to the collection that this call reads."""

    def key_of(user: Place, parameter: str) -> object:
        key = _argument(user, 0, parameter)
        return key and (context.constants.of(user.at(key)) or user.module.api(key))

    wanted, found = key_of(call, "key"), []
    for path, outline in context.outlines(call).items():
        module = context.project.module(path) if "tf.add_to_collection" in outline.uses else None
        for adding in (Place(module, c) for c in module.tree.nodes(ast.Call)) if module else ():
            if adding.called_api == "tf.add_to_collection":
                key, value = key_of(adding, "name"), _argument(adding, 1, "value")
                if value and (key == wanted or not (key and wanted)):
                    found.append(adding.at(value))
    return found


def _op_name(context: Context, op: Place) -> str:
    if given := _argument(op, None, "name"):
        name = context.constants.of(op.at(given))
        return name if isinstance(name, str) else ANY_SCOPE
    if isinstance(op.parent, ast.AugAssign) and op.parent.target is op.node:
        return default_name(op.at(op.parent))
    return stem(default_name(op))
