"""Follows a parameter to the arguments of its callers, and a call to what is returned."""

import ast
from collections.abc import Collection
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.arguments import (
    default_of,
    given_values,
    positional_parameters,
)
from tfmigrate.codemods.analysis.flow.control_flow import control_flow_of, self_name
from tfmigrate.codemods.analysis.flow.reads import statements_in
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.origins.objects import Objects, can_take
from tfmigrate.codemods.analysis.origins.symbols import Symbols
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted

_PLAIN_DECORATORS = {"staticmethod", "classmethod", "abstractmethod", "add_arg_scope"}


@dataclass
class Callers:
    calls: list[Place] = field(default_factory=list)
    others: list[Place] = field(default_factory=list)  # Mentions that pass the function on.


def returns_of(function: Function) -> list[ast.Return]:
    statements = (inner for statement in function.body for inner in statements_in(statement))
    return [statement for statement in statements if isinstance(statement, ast.Return)]


def is_wrapped(node: ast.AST) -> bool:
    """Whether it is a function that a decorator may turn into anything."""
    return isinstance(node, Function) and not _decorators(node) <= _PLAIN_DECORATORS


class Calls(Objects):
    def __init__(self, symbols: Symbols, sees_all_stores: bool) -> None:
        super().__init__(symbols, sees_all_stores)
        self._mentions = self._listing(self._find_mentions)
        none: dict[Place, list[Place]] = {}
        self._meanings = self._solver.question(self._find_meanings, none, lambda _, new: new)
        self._returned = self._listing(_returned)

    def results(self, function: Place) -> list[Place]:
        """What the function that an expression names can return."""
        results = (r for origin in self.origins(function) for r in self._results(origin, origin))
        return [result for result in results if not isinstance(result.node, ast.Return)]

    def _results(self, callee: Place, call: Place) -> list[Place]:
        if isinstance(callee.node, ast.Lambda):
            return [callee.at(callee.node.body)]
        if not isinstance(callee.node, Function):
            return [call]
        returned = self._returned(callee)
        if returned == [callee]:
            return [call]
        return returned + [call] * is_wrapped(callee.node)

    def callers(self, function: Place) -> Callers:
        callers = Callers()
        for mention in self._mentions(function):
            call = mention.module.tree.call_of(mention.node)
            (callers.calls if call else callers.others).append(mention.at(call or mention.node))
        return callers

    def _find_mentions(self, function: Place) -> list[Place]:
        assert isinstance(function.node, Function)
        target, name, found = function, function.node.name, []
        if isinstance(owner := function.parent, ast.ClassDef):
            if name == "__init__":
                target, name = function.at(owner), owner.name
                found = [function.at(node) for node in _made_through_cls(function, owner)]
            else:
                found = self.symbols.got_by_name(function.module.path, name)
        path = self.symbols.first_beside(target.module.path)
        mentions = self._meanings((path, name)).get(target, [])
        return [mention for mention in mentions if can_take(function, mention)] + found

    def _find_meanings(self, wanted: tuple[str, str]) -> dict[Place, list[Place]]:
        """The mentions of a name, by what they can mean: many functions can share that name."""
        meanings: dict[Place, list[Place]] = {}
        for mention in self.symbols.loads(*wanted):
            for origin in self._origins(mention):
                meanings.setdefault(origin, []).append(mention)
        return meanings

    def _awaits_callers(self, function: Place) -> bool:
        """In `def read(reader): reader.read()`, finding the callers takes the arguments first."""
        name = vars(function.node)["name"]
        if all(getattr(node, "attr", "") != name for node in ast.walk(function.node)):
            return False
        return any(
            function in self._origins(m) for m in self.symbols.loads(function.module.path, name)
        )

    def calls_library(self, call: Place, methods: Collection[str]) -> bool:
        """Whether it can call one of these methods, and not just the tree's own of that name."""
        return call.called_method in methods and not all(
            isinstance(callee.node, Function) for callee in self.callees(call)
        )

    def bound(self, call: Place, function: Place) -> dict[str, ast.expr] | None:
        """A call's arguments by the names of the function's parameters."""
        assert isinstance(call.node, ast.Call) and isinstance(function.node, Function)
        names = [parameter.arg for parameter in positional_parameters(function.node)]
        has_self = self_name(function.module, function.node) is not None
        is_method_call = getattr(call.node.func, "attr", "") == function.node.name
        if has_self and is_method_call and "classmethod" not in _decorators(function.node):
            # `Base.method(self, ...)` passes the instance itself.
            owners = self._owners(call.receiver)
            on_class = {isinstance(getattr(o, "node", None), ast.ClassDef) for o in owners}
            if len(on_class) > 1:
                return None
            has_self = True not in on_class
        return given_values(call.node, names[has_self:])

    def _arguments(self, place: Place, parameter: ast.arg) -> list[Place]:
        parents = place.module.tree.parents
        function = parents[parents[parameter]]
        if not isinstance(function, Function) or self_name(place.module, function) == parameter.arg:
            return [place]
        is_variadic = parameter in (function.args.vararg, function.args.kwarg)
        if is_variadic or not self.symbols.sees_all_files:
            return [place]
        callers = self.callers(place.at(function))
        default = default_of(function, parameter)
        fallback = place.at(default) if default else place
        is_called = callers.calls or self._awaits_callers(place.at(function))
        has_unseen_callers = callers.others or not is_called or _is_called_unseen(function)
        found = [place, fallback] if has_unseen_callers else []
        for call in callers.calls:
            bound = self.bound(call, place.at(function))
            if bound is None:
                found.append(place)
            else:
                found.append(call.at(bound[parameter.arg]) if parameter.arg in bound else fallback)
        return list(dict.fromkeys(found))


def _returned(function: Place) -> list[Place]:
    """What it returns; itself if that is nothing, a generator or a coroutine.

    A `return` statement stands for the None that the function can also end with.
    """
    module, node = function
    assert isinstance(node, Function)
    returns = returns_of(node)
    values = [function.at(statement.value) for statement in returns if statement.value]
    is_lazy = isinstance(node, ast.AsyncFunctionDef) or node in _generators(module)
    if is_lazy or not values:
        is_abstract = not (is_lazy or returns) and isinstance(node.body[-1], ast.Raise)
        return [] if is_abstract else [function]
    runs_out = node.body[-1] is not returns[-1] and control_flow_of(module, node).runs_out
    return values + [function.at(returns[-1])] * (runs_out or len(values) < len(returns))


@per_module
def _generators(module: Module) -> set[ast.AST]:
    yields = (*module.tree.nodes(ast.Yield), *module.tree.nodes(ast.YieldFrom))
    return set(map(module.scopes.of, yields))


def _decorators(function: Function) -> set[str]:
    return {(dotted(decorator) or "").rpartition(".")[2] for decorator in function.decorator_list}


def _is_called_unseen(function: Function) -> bool:
    """Whether a decorator, an operator or Keras calls it without naming it."""
    is_special = function.name.endswith("__") and function.name != "__init__"
    return is_special or function.name == "call" or is_wrapped(function)


def _made_through_cls(constructor: Place, owner: ast.ClassDef) -> list[ast.expr]:
    """`cls` in each `cls(...)` of the class's methods."""
    return [
        call.func
        for method in owner.body
        if isinstance(method, Function) and "classmethod" in _decorators(method)
        for call in ast.walk(method)
        if isinstance(call, ast.Call) and dotted(call.func) == self_name(constructor.module, method)
    ]
