"""Follows an expression back to the expressions that can have made its value."""

import ast

from tfmigrate.codemods.analysis.flow.control_flow import control_flow_of
from tfmigrate.codemods.analysis.flow.versions import Merge, Version, merged_in
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.origins.containers import Containers
from tfmigrate.codemods.analysis.origins.objects import is_on_self
from tfmigrate.codemods.analysis.origins.symbols import Symbols
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.builtin_names import star_imports
from tfmigrate.codemods.syntax.scopes import Function

_LAZY_BUILTINS = {"map", "filter", "zip", "iter", "enumerate"}
_KEEP_FUNCTIONS = (
    *("functools.partial", "threading.", "itertools.", "tf.keras."),
    *("tf.py_func", "tf.numpy_function", "tf.contrib.eager.py_func"),
)


class Values(Containers):
    """Takes the step back for each sort of node. Its bases, in `origins`, do the harder ones."""

    def __init__(self, symbols: Symbols, sees_all_stores: bool) -> None:
        super().__init__(symbols, sees_all_stores)
        # The tree's functions and lambdas among the origins.
        self.functions = self.gathering(
            lambda origin: [origin] if isinstance(origin.node, Function | ast.Lambda) else []
        )

    def _step(self, place: Place) -> list[Place]:
        match node := place.node:
            case Merge():
                return [found for source in node.sources for found in _holders(place, source)]
            case ast.arg():
                return self._arguments(place, node)
            case ast.alias():
                qualified = place.module.imported_by(node) or ""
                return self.symbols.imported(place.module, qualified) or [place]
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                return self._stored(place)
            case ast.Subscript():
                is_store = isinstance(node.ctx, ast.Store)
                return self._stored(place) if is_store else self._items(place, node)
            case ast.Name() | ast.Attribute():
                return self._variable(place, node)
            case ast.IfExp():
                return [place.at(node.body), place.at(node.orelse)]
            case ast.BoolOp():
                return list(map(place.at, node.values))
            case ast.NamedExpr():
                return [place.at(node.value)]
            case ast.Call():
                results = (
                    r for callee in self.callees(place) for r in self._results(callee, place)
                )
                return list(dict.fromkeys(results))
        return [place]

    def _variable(self, place: Place, node: ast.Name | ast.Attribute) -> list[Place]:
        module = place.module
        qualified = module.resolve(node)
        if qualified and not self.symbols.is_in_tree(module, qualified):
            return [place]
        if qualified and (found := self.symbols.imported(module, qualified)):
            return found
        return self.held(place)

    def held(self, place: Place) -> list[Place]:
        """One step back from a variable that is read, as the target of `+=` also is."""
        if isinstance(place.node, ast.Attribute):
            return self._assigned_here(place) or self._attribute(place, place.node)
        return self._name(place, place.node) if isinstance(place.node, ast.Name) else [place]

    def _assigned_here(self, attribute: Place) -> list[Place]:
        """The method's own stores, if no other can come between them and this read of `self.x`."""
        if not (self.symbols.sees_all_files and is_on_self(attribute)):
            return []
        control = control_flow_of(attribute.module, attribute.body)
        version = control.read_by(attribute.node)
        if not version or version.may_be_unset:
            return []
        if control.lends_self(version, attribute.node) and self._may_be_set_elsewhere(attribute):
            return []
        return _holders(attribute, version)

    def _name(self, place: Place, node: ast.Name) -> list[Place]:
        module, name = place.module, node.id
        bindings = module.scopes.bindings(name, node)
        if not bindings:
            return self.symbols.global_named(module, name) or [place]
        owner = module.scopes.owner(name, node)
        is_global = isinstance(owner, ast.Module)
        others = self.symbols.rebinders(module, name) if is_global else []
        # Where nothing is assigned yet, a class sees the global, and a module a star import's.
        has_default = isinstance(owner, ast.ClassDef) or (is_global and bool(star_imports(module)))
        is_in_order = owner is place.body and not module.scopes.is_shared(name)
        if is_in_order and (has_default or len(bindings) > 1) and not runs_later(place):
            version = control_flow_of(module, place.body).read_by(node)
            default = [place] * bool(has_default and version and version.may_be_unset)
            if version and (found := _holders(place, version) + default):
                return found + others
        if bindings == [node]:
            return [place]
        return self._any_binding(place.at(bindings[0]), name) + others

    @kept
    def _any_binding(self, first: Place, name: str) -> list[Place]:
        bindings = first.module.scopes.bindings(name, first.node)
        return self._any_of(first, list(map(first.at, bindings)))

    def binders(self, place: Place) -> list[Place]:
        """The targets, parameters and definitions that can have given a variable its value."""
        found = []
        for held in self.step(place):
            if isinstance(held.node, Merge):
                behind = merged_in([held.node])
                found += [held.at(d.node) for d in behind if d.node and not d.mutates]
            elif held != place:
                found.append(held)
        return found


def _holders(place: Place, version: Version) -> list[Place]:
    """Where a version's value is found: at a merge, or at the target of a definition."""
    if isinstance(version, Merge):
        return [place.at(version)]
    return [place.at(version.node)] if version.node and not version.mutates else []


def runs_later(place: Place) -> bool:
    """Whether it stands in a lambda or generator that is kept, and so sees later assignments."""
    scopes = place.module.scopes
    scope = scopes.of(place.node)
    while isinstance(scope, ast.expr):
        if isinstance(scope, ast.Lambda | ast.GeneratorExp) and _is_kept(place.at(scope)):
            return True
        scope = scopes.of(scope)
    return False


def _is_kept(lazy: Place) -> bool:
    parents = lazy.module.tree.parents
    user = parents[lazy.node]
    call = lazy.at(parents[user] if isinstance(user, ast.keyword) else user)
    if call.called_builtin in _LAZY_BUILTINS:
        return _is_kept(call)
    if call.called_api:
        return call.called_api.startswith(_KEEP_FUNCTIONS)
    return not (call.called_builtin or call.called_method in ("map", "join"))
