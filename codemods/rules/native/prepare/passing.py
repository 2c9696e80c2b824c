"""Hands tensors to functions by name, where an object or a dict carried them."""

import ast

from tfmigrate.codemods.analysis.arguments import text_of
from tfmigrate.codemods.analysis.effects import is_property
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import active, is_settled
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of
from ..study.code import inside, is_mention
from ..write.desk import Desk
from ..write.signatures import SignatureEdits, definition


def inline_properties(desk: Desk, builders: Builders) -> None:
    """A property that only gives a tensor of its object would be left with nothing to give."""
    program = builders.program
    for getter in filter(is_property, program.functions):
        match active(definition(getter).body):
            case [ast.Return(ast.Attribute(ast.Name(owner), name) as held)]:
                is_fed = any(
                    getter in program.facts.effects.properties(k)
                    for k in builders.keys
                    if isinstance(k.node, ast.Attribute)
                )
                if owner != self_name(*getter) or not (
                    is_fed or builders.sorts.changes(getter.at(held))
                ):
                    continue
                label = definition(getter).name
                reads = [p for p in program.places if getattr(p.node, "attr", "") == label]
                meant = {read: program.facts.effects.properties(read) for read in reads}
                own = [read for read, getters in meant.items() if getter in getters]
                if all(meant[read] == [getter] for read in own):
                    desk.editor(getter).statements.take_away(definition(getter))
                    for read in own:
                        assert isinstance(read.node, ast.Attribute)
                        desk.editor(read).rename(read.node, name)


def pass_attributes(desk: Desk, builders: Builders) -> None:
    """A method that only reads its object's tensors takes them, and then stays whole."""
    edits = SignatureEdits(desk, builders)
    for method in builders.sharers:
        used, calls = builders.shared_by(method), builders.calls_to(method)
        owners = [call.called_method and dotted(call.receiver.node) for call in calls]
        if not (all(map(is_mention, used)) and all(owners) and edits.can_take(method)):
            continue
        if any(place in builders.fixed for place in inside(method)):
            continue
        for attribute in dict.fromkeys(vars(place.node)["attr"] for place in used):
            name = desk.local_name(used[0], attribute, f"{attribute}_tensor")
            given = {
                call: f"{owner}.{attribute}" for call, owner in zip(calls, owners, strict=True)
            }
            edits.add_parameter(method, name, given)
            for place in (place for place in used if vars(place.node)["attr"] == attribute):
                desk.editor(place).replace(place.node, name)


def unpack_records(desk: Desk, builders: Builders) -> None:
    """`ops = {"loss": loss}` goes, and each function that was given it takes `loss`."""
    for place in builders.program.places:
        match place.node:
            case ast.Assign([ast.Name()], ast.Dict(keys, values)) if keys:
                names, parts = list(map(text_of, keys)), list(map(place.at, values))
                is_plain = all(name.isidentifier() for name in names) and all(
                    map(is_mention, parts)
                )
                if is_plain and any(map(builders.sorts.changes, parts)):
                    record = _Record(desk, builders, place, dict(zip(names, parts, strict=True)))
                    if record.is_closed():
                        record.unpack()
                        return  # Another may go to the same functions.


class _Record:
    def __init__(self, desk: Desk, builders: Builders, made: Place, parts: dict[str, Place]):
        self._desk, self._builders, self._made, self._parts = desk, builders, made, parts
        self._edits, self._values = SignatureEdits(desk, builders), builders.program.values
        self._literal = made.at(vars(made.node)["value"])
        places = (p for p in builders.program.places if isinstance(p.node, ast.Name))
        self._reads = [p for p in places if is_mention(p) and self._holds(p)]
        self._items = {p.at(p.parent): p for p in self._reads if type(p.parent) is ast.Subscript}

    def _holds(self, name: Place) -> bool:
        return self._literal in self._values.origins(name)

    def is_closed(self) -> bool:
        """Whether it is only ever indexed by a constant, or passed on."""
        receivers = [self._edits.receiver(read) for read in self._reads]
        return (
            bool(self._items)
            and all(self._values.origins(read) == [self._literal] for read in self._reads)
            and all(map(is_settled, self._parts.values()))
            and all(self._key(item) in self._parts for item in self._items)
            and sum(map(bool, receivers)) + len(self._items) == len(self._reads)
            and all(self._is_beside(read) or self._is_parameter(read) for read in self._reads)
        )

    @staticmethod
    def _key(item: Place) -> str:
        assert isinstance(item.node, ast.Subscript)
        return text_of(item.node.slice) if isinstance(item.node.ctx, ast.Load) else ""

    def _is_parameter(self, read: Place) -> bool:
        binders = self._values.binders(read)
        return all(type(b.node) is ast.arg and b.body is read.body for b in binders)

    def _is_beside(self, read: Place) -> bool:
        """Whether the parts' own names mean the same there."""
        scopes = self._made.module.scopes
        names = ((dotted(part.node) or "").partition(".")[0] for part in self._parts.values())
        return read.module is self._made.module and all(
            scopes.owner(name, read.node) is scopes.owner(name, self._made.node) for name in names
        )

    def unpack(self) -> None:
        passed = {read: found for read in self._reads if (found := self._edits.receiver(read))}
        needs: dict[Place, set[str]] = {function: set() for function, _ in passed.values()}
        for item in self._items:
            needs.get(body_of(item), set()).add(self._key(item))
        for _ in list(needs):
            for read, (function, _name) in passed.items():
                needs.get(body_of(read), set()).update(needs[function])
        names = {
            (function, key): self._desk.local_name(function.at(definition(function).body[0]), key)
            for function, keys in needs.items()
            for key in self._parts
            if key in keys
        }

        def spelled(at: Place, key: str) -> str:
            return names.get((body_of(at), key)) or dotted(self._parts[key].node) or ""

        for item in self._items:
            self._desk.editor(item).replace(item.node, spelled(item, self._key(item)))
        for function, parameter in dict.fromkeys(passed.values()):
            self._edits.drop_parameter(function, parameter)
        for (function, key), name in names.items():
            calls = self._builders.calls_to(function)
            self._edits.add_parameter(function, name, {call: spelled(call, key) for call in calls})
        self._desk.editor(self._made).statements.remove(self._made.statement)
