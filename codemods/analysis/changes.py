"""Which Python objects some code can change in place, and which it can see.

An object is known by the node that made it, so a view shares the key of its array. An attribute or
a global that is assigned is known by its name.
"""

import ast
import re
from collections.abc import Iterable, Iterator

from tfmigrate.codemods.analysis.effects import is_fetch, is_static
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

Footprint = set[object]

_IMMUTABLE = {Kind.INTEGER, Kind.FLOAT, Kind.TEXT, Kind.NONE, Kind.TENSOR, Kind.SPARSE}
_IMMUTABLE |= {Kind.SHAPE, Kind.DIMENSION, Kind.DATASET}
# Any other method or library function may change its object or its arguments.
_LOOKING_METHODS = re.compile(
    r"copy|astype|tolist|flatten|ravel|reshape|transpose|squeeze|view|item|tobytes|tostring|dot"
    r"|(arg)?(min|max)|argsort|mean|std|var|sum|prod|cumsum|any|all|round|clip|nonzero|repeat"
    r"|get|items|keys|values|index|count|format|join|[lr]?(split|strip)|splitlines|replace|find"
    r"|lower|upper|(starts|ends)with|(en|de)code|[gs]et_shape|as_list|with_rank\w*|is_\w+"
    r"|lookup|dequeue\w*|get_next|run|eval|debug|info|warning|num_\w+"
)
_LOOKING_LIBRARIES = re.compile(
    r"(?!.*\.(shuffle|copyto|put\w*|place|fill_diagonal|at|nan_to_num)$)"
    r"(tf|slim|tfmigrate_compat|numpy|os|glob|math|re|json|time|logging|random|copy|six)\..*"
)
_CHANGING_BUILTINS = {"next", "setattr", "delattr"}
_COPIES = re.compile(
    r"copy|astype|tolist|flatten|mean|std|sum|min|max"
    r"|numpy\.(array|copy|concatenate|[hv]?stack|(zeros|ones|empty|full)(_like)?|arange|load\w*"
    r"|mean|std|sum|min|max|random\.\w+)|copy\.deepcopy|(os|glob|math)\..*"
)


def changed_by(facts: Facts, code: Place) -> dict[object, Place]:
    """What running the code can change, each with the place that does it."""
    found: dict[object, Place] = {}
    running = facts.effects.reached([code])
    inside = {node for part in running for node in _evaluated(part.node)}
    for place in (part.at(node) for part in running for node in _evaluated(part.node)):
        node = place.node
        if isinstance(node, ast.Global | ast.Nonlocal):
            found |= dict.fromkeys(node.names, place)
        elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            owners = facts.values.origins(place.at(node.value))
            if not all(owner.node in inside and _is_new(owner) for owner in owners):
                found[node.attr] = place
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found |= {(place.body, node.id): place} if type(place.body) is ast.Module else {}
        if changed := list(_changed_at(facts, place)):
            found |= dict.fromkeys(_objects(facts, changed) - inside, place)
    return found


def reached_by(facts: Facts, code: Place) -> Footprint:
    """The objects, attributes and globals that running the code can look at."""
    running = facts.effects.reached([code])
    places = [part.at(node) for part in running for node in _evaluated(part.node)]
    loads = [p for p in places if isinstance(getattr(p.node, "ctx", None), ast.Load)]
    attributes = [load for load in loads if isinstance(load.node, ast.Attribute)]
    names = [load for load in loads if isinstance(load.node, ast.Name)]
    return {
        *_objects(facts, [*names, *attributes]),
        *(vars(load.node)["attr"] for load in attributes),
        *(vars(load.node)["id"] for load in names if not _is_local(load)),
        # The flow shows a module's own reads of its variables, but not those in methods.
        *(
            (load.module.tree.root, vars(load.node)["id"])
            for load in names
            if load.body is not code.body and not _is_local(load)
        ),
    }


def _is_local(name: Place) -> bool:
    spelling, scopes = vars(name.node)["id"], name.module.scopes
    return isinstance(scopes.owner(spelling, name.node), Function) and not scopes.is_shared(
        spelling
    )


def _evaluated(root: ast.AST) -> list[ast.AST]:
    """The nodes of a statement, expression or function, less those of functions inside it."""
    nodes = [root]
    for node in nodes:
        nodes += [child for child in children(node) if not isinstance(child, Function)]
    return nodes


def _changed_at(facts: Facts, place: Place) -> Iterator[Place]:
    """The expressions whose objects this node can change."""
    match node := place.node:
        case ast.Subscript(whole, _, ast.Store() | ast.Del()):
            yield place.at(whole)
        case ast.AugAssign(target) if not facts.types.before(place.at(target)).kinds <= _IMMUTABLE:
            yield from facts.values.held(place.at(target))
        case ast.Call():
            given = place.arguments
            if any(keyword.arg in ("out", "inplace", "copy", "dst") for keyword in node.keywords):
                yield from [*given, *([place.receiver] if place.called_method else [])]
            elif place.called_builtin in _CHANGING_BUILTINS:
                yield from given[:1]
            elif place.called_api.startswith("numpy.") and isinstance(place.parent, ast.Expr):
                # A result that nobody takes went into an argument.
                yield from given if not place.called_api.startswith("numpy.save") else ()
            elif not place.called_builtin and not _only_looks(facts, place):
                is_adding = place.called_method in ("append", "extend", "insert", "add", "update")
                yield from [place.receiver] if place.called_method else []
                yield from [] if is_adding else given


def _only_looks(facts: Facts, call: Place) -> bool:
    """True for the tree's own functions, whose statements speak for themselves."""
    assert isinstance(call.node, ast.Call)
    callees = facts.effects.callables(call.at(call.node.func))
    others = [c for c in callees if not isinstance(c.node, Function | ast.Lambda)]
    if call.called_method == "read":  # A reader takes a queue, and a file moves on.
        return not any(o.opens_file for o in facts.values.origins(call.receiver))
    if call.called_method:
        return not others or bool(_LOOKING_METHODS.fullmatch(call.called_method))
    return all(_LOOKING_LIBRARIES.fullmatch(c.module.library_name(c.node)) for c in others)


def _objects(facts: Facts, values: Iterable[Place]) -> Footprint:
    """The nodes that can have made these objects, or any whose memory they share."""
    found: Footprint = set()
    pending, seen = list(values), set[Place]()
    for origin in (o for place in pending for o in facts.values.new_origins(place, seen)):
        node, api = origin.node, origin.called_api
        is_code = isinstance(node, Function | ast.Lambda | ast.ClassDef | ast.Module | ast.Constant)
        is_imported = isinstance(node, ast.Name | ast.Attribute | ast.alias) and (
            isinstance(node, ast.alias) or origin.module.resolve(node)
        )
        is_fixed = is_code or is_imported or is_static(origin) or api.startswith(("tf.", "slim."))
        is_self = isinstance(node, ast.arg) and facts.values.classes_of(origin)
        if is_fixed or is_self or facts.types.of(origin).kinds <= _IMMUTABLE:
            continue
        found.add(node)
        is_new = isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare) or is_fetch(origin)
        if not is_new and not _COPIES.fullmatch(api or origin.called_method):
            pending += _parts(facts, origin)
    return found


def _is_new(instance: Place) -> bool:
    """Whether this code makes the object, or sets it up."""
    if not isinstance(instance.node, ast.arg):
        return True
    parents = instance.module.tree.parents
    return getattr(parents[parents[instance.node]], "name", "") == "__init__"


def _parts(facts: Facts, origin: Place) -> Iterator[Place]:
    node = origin.node
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Load):
        yield origin.at(node.value)
    elif isinstance(origin.parent, ast.AugAssign) and origin.parent.target is origin.node:
        yield from facts.values.held(origin)
    else:
        yield from facts.effects.inputs(origin)
