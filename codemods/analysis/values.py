"""Follows an expression back to the expressions that can have made its value."""

import ast
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.arguments import bind, default_of, positional_parameters
from tfmigrate.codemods.analysis.flow import Definition, self_name, statements_in
from tfmigrate.codemods.analysis.place import Body, Place, flow_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.symbols import Symbols
from tfmigrate.codemods.syntax.scopes import Function

_MAX_DEPTH = 40


@dataclass
class Callers:
    calls: list[Place] = field(default_factory=list)
    others: list[Place] = field(default_factory=list)  # Mentions that pass the function on.


def returns_of(function: Function) -> list[ast.Return]:
    statements = (inner for statement in function.body for inner in statements_in(statement))
    return [statement for statement in statements if isinstance(statement, ast.Return)]


class Values:
    """An origin is a literal, a library call, a definition, or whatever the trail ends at."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.symbols = Symbols(project)
        self._origins: dict[ast.AST, list[Place]] = {}
        self._callers: dict[ast.AST, Callers] = {}
        self._depth = 0

    def origins(self, place: Place) -> list[Place]:
        if place.node in self._origins:
            return self._origins[place.node]
        if self._depth > _MAX_DEPTH:
            return [place]
        self._origins[place.node] = [place]
        self._depth += 1
        leaves, pending, seen = [], [place], {place}
        for current in pending:
            earlier = self.step(current)
            if not earlier or current in earlier:
                leaves.append(current)
            pending += [found for found in dict.fromkeys(earlier) if found not in seen]
            seen.update(earlier)
        self._depth -= 1
        self._origins[place.node] = leaves
        return leaves

    def step(self, place: Place) -> list[Place]:
        """One step back. The place itself is among them if the trail may also end here."""
        node = place.node
        if isinstance(node, ast.arg):
            return self._arguments(place, node)
        if isinstance(node, ast.alias):
            return self.symbols.imported(place.module, place.module.imported_by(node) or "")
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            if isinstance(node.ctx, ast.Store):
                return self._stored(place)
            if isinstance(node, ast.Subscript):
                return self._items(place, node)
            return self._variable(place, node)
        if isinstance(node, ast.IfExp):
            return [place.at(node.body), place.at(node.orelse)]
        if isinstance(node, ast.BoolOp):
            return list(map(place.at, node.values))
        if isinstance(node, ast.Call):
            return [result for callee in self.callees(place) for result in _results(callee, place)]
        return []

    def definitions(self, place: Place) -> list[Definition]:
        """The definitions that reach a variable, from the scope that owns it."""
        node, body = place.node, place.body
        if isinstance(node, ast.Name):
            owner = place.module.scopes.owner(node.id, node)
            if not isinstance(owner, Body):
                return []
            body = owner
        return flow_of(place.module, body).reaching(node)

    def _variable(self, place: Place, node: ast.Name | ast.Attribute) -> list[Place]:
        module = place.module
        qualified = module.resolve(node)
        if qualified and not self.project.graph.locate(module.path, qualified):
            return []
        if qualified and (found := self.symbols.imported(module, qualified)):
            return found
        if isinstance(node, ast.Name):
            bindings = module.scopes.bindings(node.id, node)
            if not bindings:
                return self.symbols.global_named(module, node.id)
            owner = module.scopes.owner(node.id, node)
            if len(bindings) > 1 and owner is place.body and not module.scopes.is_shared(node.id):
                reaching = [d.node for d in self.definitions(place) if d.node and not d.mutates]
                bindings = reaching or bindings
            return list(map(place.at, bindings))
        local = [d for d in self.definitions(place) if not d.mutates]
        if local and all(definition.node for definition in local):
            return [place.at(definition.node) for definition in local if definition.node]
        return self._members(place, node)

    def _members(self, place: Place, node: ast.Attribute) -> list[Place]:
        found = []
        for owner in self.origins(place.at(node.value)):
            if isinstance(owner.node, ast.Module):
                found += self.symbols.global_named(owner.module, node.attr)
            elif classes := self.classes_of(owner):
                found += self.members(classes, node.attr) or [place]
            elif fields := self._record_field(owner, node.attr):
                found += fields
            elif self._is_opaque(owner) and place.module.tree.call_of(node):
                named = self.symbols.named(place.module.path, node.attr, r"def\s+")
                found += [place, *(p for p in named if isinstance(p.node, Function))]
            else:
                found.append(place)
        return found

    def _record_field(self, owner: Place, name: str) -> list[Place]:
        """The keyword argument of that name, if the owner is a new namedtuple."""
        keywords = getattr(owner.node, "keywords", [])
        return [owner.at(k.value) for k in keywords if k.arg == name and self.is_record(owner)]

    def is_record(self, place: Place) -> bool:
        """Whether the value is a namedtuple."""
        return all(
            isinstance(origin.node, ast.Call)
            and any(maker.called_api == "collections.namedtuple" for maker in self.callees(origin))
            for origin in self.origins(place)
        )

    def _is_opaque(self, origin: Place) -> bool:
        """Whether the origin could be any object of the tree."""
        if isinstance(origin.node, ast.Call):
            is_slim_dataset = origin.called_api == "slim.dataset.Dataset"
            return is_slim_dataset or not origin.called_api
        return isinstance(origin.node, ast.arg | ast.Name | ast.Attribute | ast.Subscript)

    def classes_of(self, origin: Place) -> list[Place]:
        """The tree's classes that an origin is, or is an instance of, with their bases."""
        node, classes = origin.node, []
        if isinstance(node, ast.ClassDef):
            classes = [origin]
        elif isinstance(node, ast.Call):
            classes = [
                c for c in self.origins(origin.at(node.func)) if type(c.node) is ast.ClassDef
            ]
        elif isinstance(node, ast.arg):
            parents = origin.module.tree.parents
            method = parents[parents[node]]
            if self_name(origin.module, method) == node.arg:
                classes = self._with_subclasses(origin.at(parents[method]))
        for current in classes:
            assert isinstance(current.node, ast.ClassDef)
            bases = [o for base in current.node.bases for o in self.origins(current.at(base))]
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
        for owner in self.origins(attribute.at(attribute.node.value)):
            known = self.classes_of(owner)
            if set(known) & set(classes) if known else self._is_opaque(owner):
                return True
        return False

    def _stored(self, place: Place) -> list[Place]:
        parent = place.parent
        if value := place.module.assigned_value(place.node):
            return [place.at(value)]
        if not isinstance(parent, ast.Tuple | ast.List) or _has_star(parent):
            return []
        index, found = parent.elts.index(place.node), []  # type: ignore[arg-type]
        for whole in self._stored(place.at(parent)):
            for origin in self.origins(whole):
                node = origin.node
                if isinstance(node, ast.Tuple | ast.List) and len(node.elts) == len(parent.elts):
                    found.append(origin.at(node.elts[index]))
                else:
                    found.append(place)
        return found

    def _items(self, place: Place, node: ast.Subscript) -> list[Place]:
        if isinstance(node.slice, ast.Slice):
            return []
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        found = []
        for origin in self.origins(place.at(node.value)):
            whole, stores = origin.node, self.item_stores(origin)
            found += [s for s in stores if _may_match(getattr(s.node, "slice", None), key)]
            if isinstance(whole, ast.Dict) and None not in whole.keys:
                pairs = zip(whole.keys, whole.values, strict=True)
                found += [origin.at(value) for name, value in pairs if _may_match(name, key)]
            elif isinstance(whole, ast.Tuple | ast.List) and whole.elts and not _has_star(whole):
                fits = isinstance(key, int) and key < len(whole.elts)
                found += map(origin.at, [whole.elts[key]] if fits else whole.elts)  # type: ignore
            else:
                found.append(place)
        return found

    def mutations(self, origin: Place) -> list[Place]:
        """Mentions that change the object through the variable it was first assigned to."""
        parent = origin.parent
        if not isinstance(parent, ast.Assign) or parent.value is not origin.node:
            return []
        flow = origin.flow
        reads = [read for definition in flow.definitions[parent] for read in definition.reads]
        changes = (flow.definition_at.get(read.node) for read in reads)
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
        return self.origins(call.at(call.node.func))

    def results(self, function: Place) -> list[Place]:
        """What the function that an expression names can return."""
        return [result for origin in self.origins(function) for result in _results(origin, origin)]

    def callers(self, function: Place) -> Callers:
        if function.node not in self._callers:
            callers = self._callers[function.node] = Callers()
            target = function
            assert isinstance(function.node, Function)
            if function.node.name == "__init__" and isinstance(function.parent, ast.ClassDef):
                target = function.at(function.parent)
            assert isinstance(target.node, Function | ast.ClassDef)
            for mention in self.symbols.mentions(target, target.node.name):
                if target in self.origins(mention):
                    call = mention.module.tree.call_of(mention.node)
                    (callers.calls if call else callers.others).append(
                        mention.at(call or mention.node)
                    )
        return self._callers[function.node]

    def bound(self, call: Place, function: Place) -> dict[str, ast.expr] | None:
        """A call's arguments by the names of the function's parameters."""
        assert isinstance(call.node, ast.Call) and isinstance(function.node, Function)
        names = [parameter.arg for parameter in positional_parameters(function.node)]
        has_self = self_name(function.module, function.node) is not None
        return bind(call.node, names[has_self:])

    def _arguments(self, place: Place, parameter: ast.arg) -> list[Place]:
        parents = place.module.tree.parents
        function = parents[parents[parameter]]
        if not isinstance(function, Function) or self_name(place.module, function) == parameter.arg:
            return []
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
        return found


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
