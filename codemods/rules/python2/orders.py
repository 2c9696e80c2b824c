"""Finds the dicts and sets whose order a program can see. Python 2 took that from hashes."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant, text_of
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import position

from .uses import call_taking, callee_name, method_call_on, uses_of

PAIRS = {"items", "iteritems", "viewitems"}
VIEWS = {"keys", "iterkeys", "viewkeys", "values", "itervalues", "viewvalues", *PAIRS}
_VIEW_METHODS = {*VIEWS, "most_common", "elements"}
# The shim's class for each way to make one.
CLASSES: dict[type | str, str] = {
    **dict.fromkeys((ast.Dict, ast.DictComp, "dict"), "Dict"),
    **dict.fromkeys((ast.Set, ast.SetComp, "set"), "Set"),
    "collections.Counter": "Counter",
    "collections.defaultdict": "DefaultDict",
}
_PASS_ON = {"list", "tuple", "iter"}
_ITERATE = {*_PASS_ON, "enumerate", "zip", "map", "sorted", "min", "max", ".join", ".extend"}
_IGNORE_ORDER = {
    "all", "any", "dict", "frozenset", "len", "set", "sum", ".update", "collections.Counter",
    *(f"numpy.{name}" for name in ("sum", "mean", "max", "min", "unique", "sort")),
}  # fmt: skip
_Spot = tuple[tuple[int, int], int | None]


def spot(node: ast.AST) -> _Spot:
    """Names a node to another process."""
    return position(node), getattr(node, "end_col_offset", None)


class SeenOrders(NamedTuple):
    makers: set[_Spot]  # These are to make the shim's dicts and sets.
    settled: set[_Spot]  # These read only such ones.


def seen_through_views(project: Project, paths: Collection[str]) -> dict[str, SeenOrders]:
    """The object itself keeps the order, so that all who read it agree, seen here or not."""
    found: dict[str, SeenOrders] = defaultdict(lambda: SeenOrders(set(), set()))
    everywhere = Facts(project).values.origins
    for path in paths:
        if project.outlines[path].attributes.isdisjoint(_VIEW_METHODS):
            continue
        module = project.module(path)
        for held, view in _views(module):
            origins = Facts.of(module).values.origins(held)
            if not all(map(class_for, origins)):
                origins = everywhere(held) if _sees_order(view, is_lenient=False) else []
            _note(found, view, origins, paths)
    return found


def with_loops(module: Module, seen: SeenOrders) -> SeenOrders:
    """Adds the values that the file goes through as they are.

    Most of these are lists, which are not worth following through the tree.
    """
    found = {module.path: SeenOrders(set(seen.makers), set(seen.settled))}
    for items in _iterated(module):
        _note(found, items, Facts.of(module).values.origins(items), [module.path])
    return found[module.path]


def _note(
    found: Mapping[str, SeenOrders], reader: Place, origins: list[Place], paths: Collection[str]
) -> None:
    makers = [each for each in origins if class_for(each) and each.module.path in paths]
    if makers and _sees_order(reader, all(map(_has_fixed_names, makers))):
        for maker in makers:
            found[maker.module.path].makers.add(spot(maker.node))
        if len(makers) == len(origins):
            found[reader.module.path].settled.add(spot(reader.node))


def class_for(maker: Place) -> str:
    return CLASSES.get(type(maker.node)) or CLASSES.get(callee_name(maker), "")


def _views(module: Module) -> Iterator[tuple[Place, Place]]:
    """Each value whose items a method gives, with the call of that method."""
    for node in module.tree.nodes(ast.Call):
        if method_of(node) in _VIEW_METHODS:
            call = Place(module, node)
            is_six = call.called_api.startswith("six.") and node.args
            yield call.at(node.args[0]) if is_six else call.receiver, call


def _iterated(module: Module) -> Iterator[Place]:
    loops: list[ast.For | ast.comprehension] = [
        *module.tree.nodes(ast.For),
        *module.tree.nodes(ast.comprehension),
    ]
    yield from (Place(module, loop.iter) for loop in loops)
    for node in module.tree.nodes(ast.Call):
        if callee_name(call := Place(module, node)) in _ITERATE:
            yield from map(call.at, node.args)


def _has_fixed_names(maker: Place) -> bool:
    """Settings and the like, whose order matters only where they are put in a row."""
    keys = getattr(maker.node, "keys", None)
    return bool(keys and all(map(text_of, keys)))


def _sees_order(items: Place, is_lenient: bool) -> bool:
    pending, seen = [items], {items}
    for value in pending:
        uses = uses_of(value)
        sorts = (c for c in map(method_call_on, uses) if c and c.called_method == "sort")
        for use in () if any(not leaves_ties(sort, items) for sort in sorts) else uses:
            match _fate(use, items, is_lenient):
                case True:
                    return True
                case Place() as onward if onward not in seen:
                    seen.add(onward)
                    pending.append(onward)
    return False


def _fate(use: Place, items: Place, is_lenient: bool) -> bool | Place:
    """Whether this use sees the order, or the value that has it next."""
    match parent := use.parent:
        case ast.Compare(_, [ast.In() | ast.NotIn()]):
            return False
        case ast.For():
            return not all(_is_order_free(use.at(s), is_lenient) for s in parent.body)
        case ast.comprehension():
            whole = use.at(use.module.tree.parents[parent])
            return False if class_for(whole) else whole
    if not (call := call_taking(use)):
        return True
    name = callee_name(call)
    if name in ("sorted", "min", "max"):
        return leaves_ties(call, items)
    return call if name in _PASS_ON else name not in _IGNORE_ORDER


def _is_order_free(statement: Place, is_lenient: bool) -> bool:
    """Whether it only files each item under a key."""
    match node := statement.node:
        case ast.If(_, body, orelse):
            return all(_is_order_free(statement.at(s), is_lenient) for s in (*body, *orelse))
        case ast.Assign([ast.Subscript()], value) | ast.AugAssign(ast.Subscript(), _, value):
            return not any(isinstance(inner, ast.Call) for inner in ast.walk(value))
        case ast.Expr(call):
            name = callee_name(statement.at(call))
            return name == "setattr" or (is_lenient and (name == "print" or "logging." in name))
    return isinstance(node, ast.Delete | ast.Assert | ast.Pass | ast.Continue | ast.Raise)


def method_of(node: ast.AST) -> str:
    return getattr(node.func, "attr", "") if isinstance(node, ast.Call) else ""


def leaves_ties(sorting: Place, items: Place) -> bool:
    """Whether the key of a sort can be equal for two items, which then keep their order."""
    assert isinstance(sorting.node, ast.Call)
    facts, key = Facts.of(sorting.module), argument_at(sorting.node, None, "key")
    are_pairs = all(method_of(origin) in PAIRS for origin in facts.origins(items.node))

    def tells_apart(value: ast.expr, item: str) -> bool:
        match value:
            case ast.Tuple(parts) | ast.List(parts):
                return any(tells_apart(part, item) for part in parts)
            case ast.Subscript(ast.Name(name), ast.Constant(0)):
                return are_pairs and name == item
        return isinstance(value, ast.Name) and value.id == item

    def is_total(function: ast.AST) -> bool:
        match function:
            case ast.Lambda(ast.arguments(args=[parameter]), body):
                return tells_apart(body, parameter.arg)
            case ast.Call(_, indices) if facts.at(function).called_api == "operator.itemgetter":
                return are_pairs and any(is_constant(index, 0) for index in indices)
        return is_constant(function, None)

    return key is not None and not all(map(is_total, facts.origins(key)))
