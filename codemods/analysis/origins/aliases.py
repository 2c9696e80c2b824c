"""Follows a list or dict forward, to find changes that are made under another name."""

import ast
import operator
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import positional_parameters
from tfmigrate.codemods.analysis.flow.control_flow import Body, self_name
from tfmigrate.codemods.analysis.flow.mutation import changes_items
from tfmigrate.codemods.analysis.flow.reads import flow_of
from tfmigrate.codemods.analysis.flow.versions import Merge, Version
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.origins.symbols import Symbols
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.syntax.scopes import Function

# What holds the container, and inside how many others. Members and callees go by their names.
_Holder = tuple[Place, int]
_DEEPEST = 4  # A container that is nested deeper counts as changed, so that a loop ends.


class Aliases:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._is_changed = Solver().question(self._find_change, False, operator.or_)
        self._is_changed_unseen = Solver().question(self._find_unseen_change, False, operator.or_)

    def change(self, container: Place) -> bool:
        """Whether it changes, other than by a store into the variable that it is assigned to."""
        parent = container.parent
        definitions = container.flow.definitions[parent] if isinstance(parent, ast.Assign) else []
        if len(definitions) != 1 or not isinstance(definitions[0].node, ast.Name):
            return self._is_changed((container, 0))
        outside = self._outside(container.at(definitions[0].node))
        own = container.at(container.body), definitions[0]
        return self._is_changed_unseen(own) or any(self._is_changed((p, 0)) for p in outside)

    def _find_unseen_change(self, own: tuple[Place, Version]) -> bool:
        body, version = own
        reads = (body.at(read.node) for read in version.readers)
        return any(
            not _is_own_store(read, body.node) and self._is_changed((read, 0)) for read in reads
        ) or any(self._is_changed_unseen((body, merge)) for merge in version.merges)

    def _find_change(self, holder: _Holder) -> bool:
        place, depth = holder
        if depth > _DEEPEST or (not depth and changes_items(place.module, place.node)):
            return True
        return any(map(self._is_changed, self._onward(place, depth)))

    def _onward(self, place: Place, depth: int) -> Iterator[_Holder]:
        node, parent = place.node, place.parent
        if isinstance(node, Merge | ast.arg) or type(getattr(node, "ctx", 0)) is ast.Store:
            yield from self._held_by(place, depth)
            return
        match parent:
            case ast.Assign(targets):
                yield from ((place.at(target), depth) for target in targets)
            case ast.AnnAssign(target) | ast.NamedExpr(target):
                yield from ((place.at(target), depth), (place.at(parent), depth))
            case ast.For(target) | ast.comprehension(target) if depth:
                yield place.at(target), depth - 1
            case ast.IfExp() | ast.BoolOp():
                yield place.at(parent), depth
            case ast.List() | ast.Tuple() | ast.Dict():
                yield place.at(parent), depth + 1
            case ast.Subscript(whole) if whole is node and depth:
                yield place.at(parent), depth - 1
            case ast.Return() if isinstance(place.body, Function):
                named = self._mentions(place.module.path, place.body.name)
                calls = ((p, p.module.tree.call_of(p.node)) for p in named)
                yield from ((p.at(call), depth) for p, call in calls if call)
            case ast.Call() | ast.keyword():
                yield from ((parameter, depth) for parameter in self._parameters(place))

    def _held_by(self, target: Place, depth: int) -> Iterator[_Holder]:
        match node := target.node:
            case ast.Tuple(parts) | ast.List(parts):
                yield from ((target.at(part), depth - 1) for part in parts if depth)
            case ast.Subscript(ast.Name() | ast.Attribute() as whole):
                name = whole.id if isinstance(whole, ast.Name) else whole.attr
                named = self._mentions(target.module.path, name)
                yield from ((p, depth + 1) for p in named if p.module is target.module)
            case ast.Attribute():
                yield from ((p, depth) for p in self._mentions(target.module.path, node.attr))
            case Merge():
                yield from _readers(target, node, depth)
            case ast.Name() | ast.arg():
                parents = target.module.tree.parents
                body = parents[parents[node]] if isinstance(node, ast.arg) else target.body
                assert isinstance(body, Body)
                if definition := flow_of(target.module, body).definition_at.get(node):
                    yield from _readers(target, definition, depth)
                yield from ((p, depth) for p in self._outside(target))

    def _outside(self, target: Place) -> list[Place]:
        """The reads of a variable that its own scope's flow may not show."""
        module, node = target
        if not isinstance(node, ast.Name):
            return []
        owner = module.scopes.owner(node.id, node)
        if not isinstance(owner, Function) or module.scopes.is_shared(node.id):
            named = self._mentions(module.path, node.id)
            return [p for p in named if p.body is not owner and _may_mean(p, owner)]
        return []

    @kept
    def _mentions(self, path: str, name: str) -> list[Place]:
        named = self._symbols.named(path, name)
        return [p for p in named if type(getattr(p.node, "ctx", 0)) is ast.Load or _is_updated(p)]

    def _parameters(self, argument: Place) -> Iterator[Place]:
        """Those that the argument can become, in any function with the callee's name."""
        given = argument.parent if isinstance(argument.parent, ast.keyword) else argument.node
        call = argument.module.tree.parents[given]
        if not isinstance(call, ast.Call) or given is call.func:
            return
        qualified = argument.module.resolve(call.func)
        if qualified and not self._symbols.is_in_tree(argument.module, qualified):
            return
        name = (qualified or "").rpartition(".")[2] or getattr(call.func, "attr", "")
        for function in self._symbols.callables(
            argument.module.path, name or getattr(call.func, "id", "")
        ):
            assert isinstance(function.node, Function)
            parameters = positional_parameters(function.node)
            if isinstance(given, ast.keyword):
                named = (*parameters, *function.node.args.kwonlyargs)
                parameters = [parameter for parameter in named if parameter.arg == given.arg]
            else:
                index = call.args.index(given)  # type: ignore[arg-type]
                has_self = self_name(function.module, function.node) is not None
                parameters = parameters[index : index + 1 + has_self]
            yield from map(function.at, parameters)


def _readers(place: Place, version: Version, depth: int) -> Iterator[_Holder]:
    nodes = (*version.merges, *(read.node for read in version.readers))
    return ((place.at(node), depth) for node in nodes)


def _is_own_store(read: Place, body: ast.AST) -> bool:
    parent = read.parent
    is_store = isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store)
    is_item = is_store and not isinstance(getattr(parent, "slice", None), ast.Slice)
    return is_item and read.body is body


def _is_updated(target: Place) -> bool:
    return isinstance(target.parent, ast.AugAssign)


def _may_mean(mention: Place, owner: ast.AST | None) -> bool:
    """Whether a mention of its name can be this scope's variable."""
    module, node = mention
    if not isinstance(node, ast.Name):
        return isinstance(owner, ast.ClassDef) or bool(module.resolve(node))
    own = module.scopes.owner(node.id, node)
    return own is None or own is owner or bool(module.resolve(node))
