"""Follows a value forward, from the expression that makes it to those that use it."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.builtin_names import star_imports
from tfmigrate.codemods.syntax.module import Module


def makers_of(value: Place) -> Iterator[Place]:
    """The origins of a value, with what a `with` statement opens in place of its target."""
    for origin in Facts.of(value.module).values.origins(value):
        item = origin.parent
        yield origin.at(item.context_expr) if isinstance(item, ast.withitem) else origin


def uses_of(value: Place, maker: Place | None = None) -> list[Place]:
    """The reads of the variable that takes the value; else the expression itself.

    `maker` is the value's origin, if it is not its own.
    """
    origin = (maker or value).node
    if isinstance(value.node, ast.arg):
        return _reads_by_maker(value.module, value.node.arg).get(value.node, [])
    found, pending, names = [], [value], set[str]()
    for place in pending:
        match parent := place.parent:
            case ast.IfExp(test) if test is not place.node:
                pending.append(place.at(parent))
            case ast.Assign([ast.Name(name) | ast.Attribute(_, name)]) | ast.withitem(
                _, ast.Name(name) | ast.Attribute(_, name)
            ):
                is_new, names = name not in names, names | {name}
                pending += _reads_by_maker(value.module, name).get(origin, []) * is_new
            case _:
                found.append(place)
    return found


def sure_uses(value: Place) -> list[Place]:
    """Those that can get no other value."""
    return [use for use in uses_of(value) if len(list(makers_of(use))) == 1]


def onward_uses(value: Place) -> list[Place]:
    """The sure uses, also past the `return` and the parameters of the file's own functions."""
    values = Facts.of(value.module).values
    found, seen, pending = [], {value}, [(value, value)]
    for each, maker in pending:
        for use in sure_uses(each) if each is value else uses_of(each, maker):
            found.append(use)
            onward = []
            if isinstance(use.parent, ast.Return) and isinstance(use.body, ast.FunctionDef):
                calls = values.callers(use.at(use.body)).calls
                onward = [call for call in calls if values.callees(call) == [use.at(use.body)]]
            elif (call := call_taking(use)) and not (call.called_api or call.called_builtin):
                onward = list(_parameters_for(use, call))
            for place in [place for place in onward if place not in seen]:
                pending.append((place, place if isinstance(place.node, ast.arg) else maker))
            seen.update(onward)
    return [use for use in found if not any(map(_is_copy, makers_of(use)))]


def _parameters_for(argument: Place, call: Place) -> Iterator[Place]:
    values = Facts.of(call.module).values
    match values.callees(call):
        case [Place(node=ast.FunctionDef(args=signature)) as function]:
            bound = values.bound(call, function) or {}
            given = (each for each in signature.args if bound.get(each.arg) is argument.node)
            yield from map(function.at, given)


def _is_copy(maker: Place) -> bool:
    """As after `if lazy: items = list(items)`."""
    return maker.called_builtin in ("list", "tuple", "sorted") or maker.called_api.startswith(
        "numpy."
    )


def call_taking(value: Place) -> Place | None:
    """The call that has the value as an argument."""
    parent = value.parent
    call = value.module.tree.parents[parent] if isinstance(parent, ast.keyword) else parent
    return value.at(call) if isinstance(call, ast.Call) and call.func is not value.node else None


def method_call_on(value: Place) -> Place | None:
    parent = value.parent
    call = value.module.tree.call_of(parent) if isinstance(parent, ast.Attribute) else None
    return value.at(call) if call else None


def callee_name(call: Place) -> str:
    """A built-in or imported function's name, or a method's with a dot before it."""
    return (
        call.called_builtin or call.called_api or (call.called_method and f".{call.called_method}")
    )


def names_of(call: Place) -> list[str]:
    """All that the call may run, as `callee_name` spells it."""
    module = call.module
    if builtin := call.called_builtin:
        stars = reversed(star_imports(module))
        return [*(f"{star}.{builtin}" for star in stars), builtin]
    if not (method := call.called_method):
        return [call.called_api]
    # Either of two modules, as after `try: pickle = cPickle`.
    receiver = getattr(call.receiver.node, "id", "")
    is_imported = receiver in module.import_names
    bindings = module.scopes.bindings(receiver, call.node) if is_imported else []
    return [f".{method}", *(f"{module.imported_by(binding)}.{method}" for binding in bindings)]


@per_module
def _reads_by_maker(module: Module, name: str) -> dict[ast.AST, list[Place]]:
    found: dict[ast.AST, list[Place]] = defaultdict(list)
    for mention in Facts.of(module).values.symbols.named(module.path, name):
        if isinstance(getattr(mention.node, "ctx", None), ast.Load):
            for maker in makers_of(mention):
                found[maker.node].append(mention)
    return found
