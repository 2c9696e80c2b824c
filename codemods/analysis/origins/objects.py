"""Follows an attribute to the class or module that has it."""

import ast
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any

from tfmigrate.codemods.analysis.apis.queue_api import LINK_PREFIX
from tfmigrate.codemods.analysis.arguments import is_spread, positional_parameters
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.origins.symbols import Symbols
from tfmigrate.codemods.analysis.origins.trail import Gathering, Trail
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function


class _Other(Enum):
    """Stands for all the origins that have no members to follow, to keep answers small."""

    OPAQUE = auto()  # It could be any object of the tree.
    DATASET = auto()  # Its methods are TensorFlow's, and so are those of what they give.
    PLAIN = auto()


class Objects(Trail):
    def __init__(self, symbols: Symbols, sees_all_stores: bool) -> None:
        """Without `sees_all_stores`, unseen code may assign any attribute."""
        super().__init__(symbols)
        self._sees_all_stores = sees_all_stores
        self.classes_of = self._listing(self._classes_of)
        self._owners = Gathering(self.step, self._as_owner, self._solver)
        # These are asked about a name followed by classes.
        self._members = self._listing(self._find_members)
        self._setters = self._listing(self._find_setters)
        self._set_by_name = self._listing(self._find_set_by_name)

    def _as_owner(self, origin: Place) -> Iterator[Place | _Other]:
        has_fields = getattr(origin.node, "keywords", None) and self._makes_record(origin)
        if isinstance(origin.node, ast.Module) or self.classes_of(origin) or has_fields:
            yield origin
        elif origin.called_api.startswith("tf.data.") or origin.called_builtin.startswith(
            LINK_PREFIX
        ):
            yield _Other.DATASET
        elif origin.called_method:
            owners = self._owners(origin.receiver)
            yield from (owner if owner is _Other.DATASET else _Other.OPAQUE for owner in owners)
        else:
            yield _Other.OPAQUE if _is_opaque(origin) else _Other.PLAIN

    def _attribute(self, place: Place, node: ast.Attribute) -> list[Place]:
        """One step back from an attribute, in whatever order its stores run."""
        found = [] if self._sees_all_stores else [place]
        for owner in self._owners(place.at(node.value)):
            if isinstance(owner, _Other):
                found.append(place)
                if owner is _Other.OPAQUE and place.module.tree.call_of(node):
                    named = self._offered_to(place.module, node.attr)
                    if len(named) > 1 or all(can_take(function, place) for function in named):
                        found += self._any_of((node.attr, place.module), named)
            elif isinstance(owner.node, ast.Module):
                found += self.symbols.global_named(owner.module, node.attr) or [place]
            elif classes := self.classes_of(owner):
                wanted = node.attr, *classes
                members = self._members(wanted)
                found += self._any_of(wanted, members)
                # A method is hardly replaced by name, and a dataclass assigns its own fields.
                first = members[0] if members else None
                if first is None or (
                    not isinstance(first.node, Function)
                    and (_is_field(first) or self._set_by_name(wanted))
                ):
                    found.append(place)
            else:
                keywords = getattr(owner.node, "keywords", [])
                found += [owner.at(k.value) for k in keywords if k.arg == node.attr] or [place]
        return list(dict.fromkeys(found))

    @kept
    def _offered_to(self, module: Module, name: str) -> list[Place]:
        """The functions that an unknown object can have: not those that the file only calls."""
        uses = (p.node for p in Symbols(module).named(module.path, name))
        is_passed_on = any(
            type(use) is ast.Name
            and not module.tree.call_of(use)
            and any(isinstance(bound, Function) for bound in module.scopes.bindings(name, use))
            for use in uses
        )
        return [
            function
            for function in self.symbols.functions(module.path, name)
            if is_passed_on or function.module is not module or type(function.body) is ast.ClassDef
        ]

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
                classes = _closure([origin.at(parents[method])], self._heirs)
        return _closure(classes, self._bases)

    def _bases(self, heir: Place) -> Iterator[Place]:
        assert isinstance(heir.node, ast.ClassDef)
        origins = (origin for base in heir.node.bases for origin in self._origins(heir.at(base)))
        return (origin for origin in origins if isinstance(origin.node, ast.ClassDef))

    def _heirs(self, base: Place) -> Iterator[Place]:
        assert isinstance(base.node, ast.ClassDef)
        mentions = self.symbols.loads(base.module.path, base.node.name)
        return (m.at(heir) for m in mentions if isinstance(heir := m.parent, ast.ClassDef))

    def members(self, classes: list[Place], name: str) -> list[Place]:
        """Methods, class variables and attribute stores of that name."""
        return self._members((name, *classes))

    def _find_members(self, wanted: tuple[Any, ...]) -> list[Place]:
        name, *classes = wanted
        declared = [
            Place(module, binding)
            for module, node in classes
            if module.scopes.binds(node, name)
            for binding in module.scopes.bindings(name, node.body[0])
        ]
        stores = self.symbols.stores(classes[0].module.path, name)
        return declared + [store for store in stores if self.may_be_on(store, classes)]

    def _find_setters(self, wanted: tuple[Any, ...]) -> list[Place]:
        """The methods that assign an attribute of a finished `self`, and all other stores."""
        setters: dict[Place, None] = {}
        for member in self._members(wanted):
            if isinstance(member.node, ast.Attribute):
                if not is_on_self(member):
                    setters[member] = None
                elif getattr(member.body, "name", "") != "__init__":
                    setters[member.at(member.body)] = None
        return [*setters, *self._set_by_name(wanted)]

    def _find_set_by_name(self, wanted: tuple[Any, ...]) -> list[Place]:
        """The instances that may get the attribute through `setattr` or `__dict__`."""
        name, *classes = wanted
        return [
            target
            for target, given in self.symbols.set_by_name(classes[0].module.path)
            if given in (name, "") and self._may_be(target, classes, if_opaque=given == name)
        ]

    def _may_be_set_elsewhere(self, attribute: Place) -> bool:
        """Whether code outside its method assigns this attribute of `self`."""
        assert isinstance(attribute.node, ast.Attribute)
        return any(
            setter.node is not attribute.body
            for owner in self._owners(attribute.at(attribute.node.value))
            if isinstance(owner, Place) and (classes := self.classes_of(owner))
            for setter in self._setters((attribute.node.attr, *classes))
        )

    def may_be_on(self, attribute: Place, classes: list[Place]) -> bool:
        """Whether the attribute's object can be one of these classes, or an instance."""
        assert isinstance(attribute.node, ast.Attribute)
        is_librarys = attribute.module.api(attribute.node).startswith(("tf.", "slim."))
        return not is_librarys and self._may_be(attribute.at(attribute.node.value), classes, True)

    def _may_be(self, value: Place, classes: list[Place], if_opaque: bool) -> bool:
        return any(
            if_opaque and owner is _Other.OPAQUE
            if isinstance(owner, _Other)
            else not set(self.classes_of(owner)).isdisjoint(classes)
            for owner in self._owners(value)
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
        named = self.symbols.functions(attribute.module.path, attribute.node.attr)
        return [p for p in named if type(p.body) is ast.ClassDef]

    def is_own_object(self, place: Place) -> bool:
        """Whether the value surely is a class of the tree, or an instance of one."""
        owners = self._owners(place)
        return bool(owners) and all(isinstance(o, Place) and self.classes_of(o) for o in owners)


def can_take(function: Place, mention: Place) -> bool:
    """False for a call with too few or too many arguments: it means another of that name."""
    call, node = mention.module.tree.call_of(mention.node), function.node
    if not isinstance(node, Function) or not call or is_spread(call) or node.decorator_list:
        return True
    # A call may or may not pass `self` among its arguments.
    count, has_self = len(positional_parameters(node)), type(function.parent) is ast.ClassDef
    has_enough = len(call.args) + len(call.keywords) + has_self >= count - len(node.args.defaults)
    return has_enough and (len(call.args) <= count or node.args.vararg is not None)


def is_on_self(attribute: Place) -> bool:
    assert isinstance(attribute.node, ast.Attribute)
    return getattr(attribute.node.value, "id", "") == self_name(attribute.module, attribute.body)


def _closure(classes: list[Place], related: Callable[[Place], Iterator[Place]]) -> list[Place]:
    """The classes, with all that `related` leads to in any number of steps."""
    found, seen = list(classes), set(classes)
    for current in found:
        found += (new := [other for other in related(current) if other not in seen])
        seen.update(new)
    return found


def _is_field(member: Place) -> bool:
    return isinstance(member.parent, ast.AnnAssign) and isinstance(member.node, ast.Name)


def _is_opaque(origin: Place) -> bool:
    """Whether the origin could be any object of the tree."""
    item = origin.parent
    if isinstance(item, ast.withitem) and item.optional_vars is origin.node:
        manager = origin.at(item.context_expr)
        return not (manager.called_api.startswith("tf.") or manager.opens_file)
    if origin.opens_file or origin.called_builtin in ("dict", "list", "set", "str"):
        return False
    if isinstance(origin.node, ast.Call):
        return origin.called_api in ("", "slim.dataset.Dataset")
    return isinstance(origin.node, ast.arg | ast.Name | ast.Attribute | ast.Subscript)
