"""Hands tensors to functions and back by name, where a dict or a named tuple carried them."""

import ast

from tfmigrate.codemods.analysis.arguments import text_of
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.syntax.restating import assign
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of
from ..study.code import is_mention
from ..write.desk import Desk, fitted
from ..write.signatures import SignatureEdits, definition
from .hoisting import label_of


def _parts_of(builders: Builders, record: Place) -> dict[str, Place]:
    """By key or field, if it is written out and holds a tensor of the graph."""
    match record.node:
        case ast.Dict(keys, values):
            parts = dict(zip(map(text_of, keys), map(record.at, values), strict=True))
        case ast.Call(_, [], keywords) if record.called_builtin == "dict" or _is_named_tuple(
            builders, record
        ):
            parts = {keyword.arg or "": record.at(keyword.value) for keyword in keywords}
        case _:
            return {}
    is_plain = all(name.isidentifier() for name in parts)
    return parts if is_plain and any(map(builders.sorts.changes, parts.values())) else {}


def _is_named_tuple(builders: Builders, call: Place) -> bool:
    origins = builders.program.values.origins(call.at(vars(call.node)["func"]))
    return all(origin.called_api == "collections.namedtuple" for origin in origins)


def return_parts(desk: Desk, builders: Builders) -> None:
    """A builder returns the parts, and each caller makes the record of them."""
    edits = SignatureEdits(desk, builders)
    for function in builders.functions:
        returns, calls = returns_of(definition(function)), builders.calls_to(function)
        record = function.at(returns[0].value) if len(returns) == 1 and returns[0].value else None
        parts = _parts_of(builders, record) if record else {}
        is_taken = all(isinstance(call.parent, ast.Assign) for call in calls)
        if not (record and parts and calls and is_taken and edits.can_return(function)):
            continue
        is_tuple = isinstance(record.node, ast.Call) and not record.called_builtin
        if is_tuple and any(call.module is not record.module for call in calls):
            continue
        editor = desk.editor(record)
        maker = editor.preview().expression(vars(record.node)["func"]) if is_tuple else "dict"
        editor.rewrite(
            record.node, ", ".join(["{}"] * len(parts)), *(p.node for p in parts.values())
        )
        for call in calls:
            _make_record(desk, call, maker, list(parts))
        return  # Its callers may be next.


def _make_record(desk: Desk, call: Place, maker: str, keys: list[str]) -> None:
    editor = desk.editor(call)
    target = editor.preview().expression(vars(call.statement)["targets"][0])
    names = [desk.local_name(call, key, f"{target.rpartition('.')[2]}_{key}") for key in keys]
    assign(editor, call.statement, ", ".join(names))
    fields = ", ".join(f"{key}={name}" for key, name in zip(keys, names, strict=True))
    editor.statements.after(call.statement, *fitted(f"{target} = {maker}({fields})", call))


def unpack_results(desk: Desk, builders: Builders) -> None:
    """A caller that keeps all of a builder's results in one variable names each of them first."""
    for function in builders.functions:
        results = builders.results(function)
        if len(results) < 2 or not any(map(builders.sorts.changes, results)):
            continue
        brackets = "[]" if isinstance(results[0].parent, ast.List) else "()"
        for call in builders.calls_to(function):
            match call.parent:
                case ast.Assign([target]) if call.flow.variable(target):
                    names = ", ".join(desk.local_name(call, label_of(r, "result")) for r in results)
                    editor, line = desk.editor(call), f"{dotted(target)} = {names.join(brackets)}"
                    assign(editor, call.statement, names)
                    editor.statements.after(call.statement, *fitted(line, call))


def unpack_records(desk: Desk, builders: Builders) -> None:
    """`ops = {"loss": loss}` goes, and each function that was given it takes `loss`."""
    for place in builders.program.places:
        match place.node:
            case ast.Assign([ast.Name()], value) if parts := _parts_of(builders, place.at(value)):
                record = _Record(desk, builders, place, parts)
                if all(map(is_mention, parts.values())) and record.is_closed():
                    record.unpack()
                    return  # Another may go to the same functions.


class _Record:
    def __init__(self, desk: Desk, builders: Builders, made: Place, parts: dict[str, Place]):
        self._desk, self._builders, self._made, self._parts = desk, builders, made, parts
        self._edits, self._values = SignatureEdits(desk, builders), builders.program.values
        self._literal = made.at(vars(made.node)["value"])
        places = (p for p in builders.program.places if isinstance(p.node, ast.Name))
        self._reads = [p for p in places if is_mention(p) and self._holds(p)]
        self._items = {
            p.at(p.parent): p for p in self._reads if p.parent and _key(p.at(p.parent), p)
        }

    def _holds(self, name: Place) -> bool:
        return self._literal in self._values.origins(name)

    def is_closed(self) -> bool:
        """Whether it is only ever read by a constant key, or passed on."""
        receivers = [self._edits.receiver(read) for read in self._reads]
        return (
            bool(self._items)
            and all(self._values.origins(read) == [self._literal] for read in self._reads)
            and all(map(is_settled, self._parts.values()))
            and all(_key(item, self._items[item]) in self._parts for item in self._items)
            and sum(map(bool, receivers)) + len(self._items) == len(self._reads)
            and all(self._is_beside(read) or self._is_parameter(read) for read in self._reads)
        )

    def _is_parameter(self, read: Place) -> bool:
        scopes, name = read.module.scopes, vars(read.node)["id"]
        is_local = scopes.owner(name, read.node) is read.body
        return is_local and all(type(node) is ast.arg for node in scopes.bindings(name, read.node))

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
            needs.get(body_of(item), set()).add(_key(item, self._items[item]))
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
            self._desk.editor(item).replace(item.node, spelled(item, _key(item, self._items[item])))
        for function, parameter in dict.fromkeys(passed.values()):
            self._edits.drop_parameter(function, parameter)
        for (function, key), name in names.items():
            calls = self._builders.calls_to(function)
            self._edits.add_parameter(function, name, {call: spelled(call, key) for call in calls})
        self._desk.editor(self._made).statements.remove(self._made.statement)


def _key(item: Place, record: Place) -> str:
    match item.node:
        case ast.Subscript(owner, key, ast.Load()) if owner is record.node:
            return text_of(key)
        case ast.Attribute(_, name, ast.Load()):
            return name
    return ""
