"""Follows an expression back to the expressions that can have made its value."""

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from tfmigrate.codemods.analysis.arguments import default_of, given_values, positional_parameters
from tfmigrate.codemods.analysis.control_flow import control_flow_of, self_name
from tfmigrate.codemods.analysis.flow import statements_in
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver, extended, weakly
from tfmigrate.codemods.analysis.symbols import Symbols
from tfmigrate.codemods.analysis.versions import Definition, Merge, Version, merged_in, reads_of
from tfmigrate.codemods.syntax.builtin_names import star_imports
from tfmigrate.codemods.syntax.scopes import Function

Found = TypeVar("Found", bound=Hashable)


class _Other(Enum):
    """Stands for all the origins that have no members or items to follow, to keep answers small."""

    OPAQUE = auto()  # It could be any object of the tree.
    DATASET = auto()  # Its methods are TensorFlow's, and so are those of what they give.
    PLAIN = auto()


@dataclass
class Callers:
    calls: list[Place] = field(default_factory=list)
    others: list[Place] = field(default_factory=list)  # Mentions that pass the function on.


def returns_of(function: Function) -> list[ast.Return]:
    statements = (inner for statement in function.body for inner in statements_in(statement))
    return [statement for statement in statements if isinstance(statement, ast.Return)]


class _Gathering(Generic[Found]):
    def __init__(
        self,
        step: Callable[[Place], list[Place]],
        pick: Callable[[Place], Iterable[Found]],
        solver: Solver,
    ) -> None:
        self._step, self._pick = step, weakly(pick)
        self._ask: Callable[[Place], list[Found]] = solver.question(self._gather, [], extended)

    def __call__(self, place: Place) -> list[Found]:
        return self._ask(place)

    def _gather(self, place: Place) -> list[Found]:
        groups = (self._pick(p) if p == place else self._ask(p) for p in self._step(place))
        return list(dict.fromkeys(found for group in groups for found in group))


class Values:
    """An origin is a literal, a library call, a definition, or whatever the trail ends at."""

    def __init__(self, symbols: Symbols, sees_all_stores: bool = True) -> None:
        """Without `sees_all_stores`, unseen code may assign any attribute."""
        self.symbols = symbols
        self._sees_all_stores = sees_all_stores
        self._solver = Solver()
        self._any_binding: dict[ast.AST, Merge] = {}
        # One step back, perhaps to a `Merge`. A place is among its own if the trail can end there.
        self.step = self._listing(self._step)
        self._origins = self._listing(self._trail_ends)
        self._uses = self._listing(self._mentions_of)
        self._named_members = self._listing(self._find_members)
        self.classes_of = self._listing(self._classes_of)
        self._owners = _Gathering(self.step, self._as_owner, self._solver)
        self._containers = _Gathering(self.step, self._as_container, self._solver)
        # The tree's functions and lambdas among the origins.
        self.functions = self.gathering(
            lambda origin: [origin] if isinstance(origin.node, Function | ast.Lambda) else []
        )

    def _listing(self, find: Callable[[Any], list[Place]]) -> Callable[[Any], list[Place]]:
        return self._solver.question(find, [], extended)

    def gathering(self, pick: Callable[[Place], Iterable[Found]]) -> Callable[[Place], list[Found]]:
        """A memoised question: all that `pick` finds in the origins of a place.

        Where it finds little, asking this of every place is linear, which `origins` is not.
        """
        return _Gathering(self.step, pick, Solver())

    def origins(self, place: Place) -> list[Place]:
        return self._origins(place) or [place]

    def origin(self, place: Place | None) -> Place | None:
        """The origin, if there is only one."""
        origins = self.origins(place) if place else []
        return origins[0] if len(origins) == 1 else None

    def _trail_ends(self, place: Place) -> list[Place]:
        earlier = self.step(place)
        if len(earlier) == 1 and earlier != [place]:
            return self._origins(earlier[0])
        return list(self.new_origins(place, set()))

    def new_origins(self, place: Place, seen: set[Place]) -> Iterator[Place]:
        """The origins that no earlier call with this `seen` gave."""
        pending = [place]
        for current in pending:
            if current not in seen:
                seen.add(current)
                pending += (earlier := self.step(current))
                if current in earlier:
                    yield current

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
                callees = self._origins(place.at(node.func))
                results = [result for callee in callees for result in _results(callee, place)]
                return results or [place] * bool(callees)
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
        module, node = place
        if isinstance(node, ast.Attribute):
            is_own = self.symbols.sees_all_files and (
                getattr(node.value, "id", "") == self_name(module, place.body)
            )
            version = control_flow_of(module, place.body).read_by(node) if is_own else None
            if version and not version.may_be_unset:
                return _holders(place, version)
            return self._members(place, node)
        if not isinstance(node, ast.Name):
            return [place]
        bindings = module.scopes.bindings(node.id, node)
        if not bindings:
            return self.symbols.global_named(module, node.id) or [place]
        owner = module.scopes.owner(node.id, node)
        # Where nothing is assigned yet, a class sees the global, and a module a star import's.
        has_default = isinstance(owner, ast.ClassDef) or (
            isinstance(owner, ast.Module) and bool(star_imports(module))
        )
        is_in_order = owner is place.body and not module.scopes.is_shared(node.id)
        if is_in_order and (has_default or len(bindings) > 1) and not _runs_later(place):
            version = control_flow_of(module, place.body).read_by(node)
            if version and (found := _holders(place, version)):
                return found + [place] * (has_default and version.may_be_unset)
        if bindings == [node]:
            return [place]
        if len(bindings) == 1:
            return [place.at(bindings[0])]
        if bindings[0] not in self._any_binding:
            self._any_binding[bindings[0]] = Merge(Definition(node.id, b, None) for b in bindings)
        return [place.at(self._any_binding[bindings[0]])]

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

    def _as_owner(self, origin: Place) -> Iterator[Place | _Other]:
        has_fields = getattr(origin.node, "keywords", None) and self._makes_record(origin)
        if isinstance(origin.node, ast.Module) or self.classes_of(origin) or has_fields:
            yield origin
        elif origin.called_api.startswith("tf.data."):
            yield _Other.DATASET
        elif origin.called_method:
            owners = self._owners(origin.receiver)
            yield from (owner if owner is _Other.DATASET else _Other.OPAQUE for owner in owners)
        else:
            yield _Other.OPAQUE if _is_opaque(origin) else _Other.PLAIN

    def _members(self, place: Place, node: ast.Attribute) -> list[Place]:
        found = [] if self._sees_all_stores else [place]
        for owner in self._owners(place.at(node.value)):
            if isinstance(owner, _Other):
                found.append(place)
                if owner is _Other.OPAQUE and place.module.tree.call_of(node):
                    named = self.symbols.named(place.module.path, node.attr, r"def[\s\\]+")
                    found += [p for p in named if isinstance(p.node, Function)]
            elif isinstance(owner.node, ast.Module):
                found += self.symbols.global_named(owner.module, node.attr) or [place]
            elif classes := self.classes_of(owner):
                found += self.members(classes, node.attr) or [place]
            else:
                keywords = getattr(owner.node, "keywords", [])
                found += [owner.at(k.value) for k in keywords if k.arg == node.attr] or [place]
        return list(dict.fromkeys(found))

    def is_record(self, place: Place) -> bool:
        """Whether the value is a namedtuple."""
        return all(map(self._makes_record, self.origins(place)))

    def _makes_record(self, origin: Place) -> bool:
        return isinstance(origin.node, ast.Call) and any(
            maker.called_api == "collections.namedtuple" for maker in self.callees(origin)
        )

    def _classes_of(self, origin: Place) -> list[Place]:
        """The tree's classes that an origin is, or is an instance of, with their bases."""
        node, classes = origin.node, []
        if isinstance(node, ast.ClassDef):
            classes = [origin]
        elif isinstance(node, ast.Call):
            classes = [c for c in self.callees(origin) if type(c.node) is ast.ClassDef]
        elif isinstance(node, ast.arg):
            parents = origin.module.tree.parents
            method = parents[parents[node]]
            if self_name(origin.module, method) == node.arg:
                classes = self._with_subclasses(origin.at(parents[method]))
        for current in classes:
            assert isinstance(current.node, ast.ClassDef)
            bases = [o for base in current.node.bases for o in self._origins(current.at(base))]
            classes += [b for b in bases if isinstance(b.node, ast.ClassDef) and b not in classes]
        return classes

    def _with_subclasses(self, base: Place) -> list[Place]:
        classes = [base]
        for current in classes:
            assert isinstance(current.node, ast.ClassDef)
            for mention in self.symbols.mentions(current, current.node.name):
                heir = mention.parent
                if isinstance(heir, ast.ClassDef) and mention.at(heir) not in classes:
                    classes.append(mention.at(heir))
        return classes

    def members(self, classes: list[Place], name: str) -> list[Place]:
        """Methods, class variables and attribute stores of that name."""
        return self._named_members((name, *classes))

    def _find_members(self, wanted: tuple[Any, ...]) -> list[Place]:
        name, *classes = wanted
        found = []
        for place in self.symbols.named_members(classes[0].module.path, name):
            node = place.node
            if isinstance(node, ast.Attribute):
                if isinstance(node.ctx, ast.Store) and self.may_be_on(place, classes):
                    found.append(place)
            elif place.at(place.body) in classes and type(getattr(node, "ctx", 0)) is not ast.Load:
                found.append(place)
        return found

    def may_be_on(self, attribute: Place, classes: list[Place]) -> bool:
        """Whether the attribute's object can be one of these classes, or an instance."""
        assert isinstance(attribute.node, ast.Attribute)
        if attribute.module.api(attribute.node).startswith(("tf.", "slim.")):
            return False
        return any(
            owner is _Other.OPAQUE
            if isinstance(owner, _Other)
            else not set(self.classes_of(owner)).isdisjoint(classes)
            for owner in self._owners(attribute.at(attribute.node.value))
        )

    def own_members(self, attribute: Place) -> list[Place]:
        """The members of the tree's classes that an attribute can be, going by its object.

        A user's own `tostring` or `next` is so told from the library's or Python's.
        """
        assert isinstance(attribute.node, ast.Attribute)
        if attribute.module.resolve(attribute.node) and self.step(attribute) == [attribute]:
            return []
        owners = self._owners(attribute.at(attribute.node.value))
        classes = [
            c for owner in owners if isinstance(owner, Place) for c in self.classes_of(owner)
        ]
        if _Other.OPAQUE not in owners:
            return self.members(classes, attribute.node.attr) if classes else []
        named = self.symbols.named_members(attribute.module.path, attribute.node.attr)
        return [p for p in named if isinstance(p.node, Function) and type(p.body) is ast.ClassDef]

    def is_own_object(self, place: Place) -> bool:
        """Whether the value surely is a class of the tree, or an instance of one."""
        owners = self._owners(place)
        return bool(owners) and all(isinstance(o, Place) and self.classes_of(o) for o in owners)

    def _stored(self, place: Place) -> list[Place]:
        parent = place.parent
        if value := place.module.assigned_value(place.node):
            return [place.at(value)]
        if not isinstance(parent, ast.Tuple | ast.List) or _has_star(parent):
            return [place]
        index, found = parent.elts.index(place.node), []  # type: ignore[arg-type]
        for whole in self._stored(place.at(parent)):
            for origin in self._containers(whole):
                items = getattr(getattr(origin, "node", None), "elts", [])
                if isinstance(origin, Place) and len(items) == len(parent.elts):
                    found += [origin.at(items[index]), *[place] * self._may_hold_more(origin)]
                else:
                    found.append(place)
        return list(dict.fromkeys(found))

    def _as_container(self, origin: Place) -> Iterator[Place | _Other]:
        is_written_out = isinstance(origin.node, ast.Dict | ast.Tuple | ast.List)
        is_filled = not is_written_out and self.symbols.sees_all_files and self.item_stores(origin)
        yield origin if is_written_out or is_filled else _Other.PLAIN

    def _may_hold_more(self, container: Place) -> bool:
        """Whether it can get items that neither its display nor `item_stores` show."""
        targets = getattr(container.parent, "targets", None)
        is_unpacked = targets and all(isinstance(t, ast.Tuple | ast.List) for t in targets)
        if isinstance(container.node, ast.Tuple) or is_unpacked:
            return False
        return not self.symbols.sees_all_files or any(
            isinstance(change.parent, ast.Attribute | ast.Call)
            for change in self.mutations(container)
        )

    def _items(self, place: Place, node: ast.Subscript) -> list[Place]:
        if isinstance(node.slice, ast.Slice):
            return [place]
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        found = []
        for origin in self._containers(place.at(node.value)):
            if isinstance(origin, _Other):
                found.append(place)
                continue
            whole = origin.node
            stores = self.item_stores(origin) if self.symbols.sees_all_files else []
            items = [s for s in stores if _may_match(getattr(s.node, "slice", None), key)]
            if isinstance(whole, ast.Dict) and None not in whole.keys:
                pairs = zip(whole.keys, whole.values, strict=True)
                items += [origin.at(value) for name, value in pairs if _may_match(name, key)]
            elif isinstance(whole, ast.Tuple | ast.List) and whole.elts and not _has_star(whole):
                fits = isinstance(key, int) and key < len(whole.elts)
                items += map(origin.at, [whole.elts[key]] if fits else whole.elts)  # type: ignore
            else:
                items.append(place)
            found += items + [place] * (not items or self._may_hold_more(origin))
        return list(dict.fromkeys(found))

    def mutations(self, origin: Place) -> list[Place]:
        """Mentions that change the object through the variable it was first assigned to."""
        parent = origin.parent
        if not isinstance(parent, ast.Assign) or parent.value is not origin.node:
            return []
        flow = origin.flow
        changes = (flow.definition_at.get(r.node) for r in reads_of(flow.definitions[parent]))
        return [origin.at(d.node) for d in changes if d and d.node and d.mutates]

    def item_stores(self, origin: Place) -> list[Place]:
        stores = (change.at(change.parent or change.node) for change in self.mutations(origin))
        return [
            store
            for store in stores
            if isinstance(store.node, ast.Subscript) and isinstance(store.node.ctx, ast.Store)
        ]

    def callees(self, call: Place) -> list[Place]:
        """The tree's functions, lambdas and classes that a call can run, and any unknown."""
        assert isinstance(call.node, ast.Call)
        return self._origins(call.at(call.node.func))

    def results(self, function: Place) -> list[Place]:
        """What the function that an expression names can return."""
        return [result for origin in self.origins(function) for result in _results(origin, origin)]

    def callers(self, function: Place) -> Callers:
        callers = Callers()
        for mention in self._uses(function):
            call = mention.module.tree.call_of(mention.node)
            (callers.calls if call else callers.others).append(mention.at(call or mention.node))
        return callers

    def _mentions_of(self, function: Place) -> list[Place]:
        target = function
        assert isinstance(function.node, Function)
        if function.node.name == "__init__" and isinstance(function.parent, ast.ClassDef):
            target = function.at(function.parent)
        assert isinstance(target.node, Function | ast.ClassDef)
        mentions = self.symbols.mentions(target, target.node.name)
        return [mention for mention in mentions if target in self._origins(mention)]

    def bound(self, call: Place, function: Place) -> dict[str, ast.expr] | None:
        """A call's arguments by the names of the function's parameters."""
        assert isinstance(call.node, ast.Call) and isinstance(function.node, Function)
        names = [parameter.arg for parameter in positional_parameters(function.node)]
        has_self = self_name(function.module, function.node) is not None
        return given_values(call.node, names[has_self:])

    def _arguments(self, place: Place, parameter: ast.arg) -> list[Place]:
        parents = place.module.tree.parents
        function = parents[parents[parameter]]
        if not isinstance(function, Function) or self_name(place.module, function) == parameter.arg:
            return [place]
        if not self.symbols.sees_all_files or parameter in (
            function.args.vararg,
            function.args.kwarg,
        ):
            return [place]
        callers = self.callers(place.at(function))
        default = default_of(function, parameter)
        fallback = place.at(default) if default else place
        found = [place, fallback] if callers.others or not callers.calls else []
        for call in callers.calls:
            bound = self.bound(call, place.at(function))
            if bound is None:
                found.append(place)
            else:
                found.append(call.at(bound[parameter.arg]) if parameter.arg in bound else fallback)
        return list(dict.fromkeys(found))


def _holders(place: Place, version: Version) -> list[Place]:
    """Where a version's value is found: at a merge, or at the target of a definition."""
    if isinstance(version, Merge):
        return [place.at(version)]
    return [place.at(version.node)] if version.node and not version.mutates else []


def _runs_later(place: Place) -> bool:
    """Whether it stands in a lambda or generator that is kept, and so sees later assignments."""
    scopes, parents = place.module.scopes, place.module.tree.parents
    scope = scopes.of(place.node)
    while isinstance(scope, ast.expr):
        if isinstance(scope, ast.Lambda | ast.GeneratorExp):
            user = parents[scope]
            call = place.at(parents[user] if isinstance(user, ast.keyword) else user)
            if not (call.called_api or call.called_builtin or call.called_method == "map"):
                return True
        scope = scopes.of(scope)
    return False


def _is_opaque(origin: Place) -> bool:
    """Whether the origin could be any object of the tree."""
    if isinstance(origin.node, ast.Call):
        return origin.called_api in ("", "slim.dataset.Dataset")
    return isinstance(origin.node, ast.arg | ast.Name | ast.Attribute | ast.Subscript)


def _results(callee: Place, call: Place) -> list[Place]:
    if isinstance(callee.node, ast.Lambda):
        return [callee.at(callee.node.body)]
    if isinstance(callee.node, Function):
        return [callee.at(result.value) for result in returns_of(callee.node) if result.value]
    return [call]


def _has_star(sequence: ast.Tuple | ast.List) -> bool:
    return any(isinstance(element, ast.Starred) for element in sequence.elts)


def _may_match(key_node: ast.AST | None, key: object) -> bool:
    return key is None or not isinstance(key_node, ast.Constant) or key_node.value == key
