"""Names the inputs: each placeholder in a statement of its own, and the dicts that fed them."""

import ast

from tfmigrate.codemods.analysis.arguments import text_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_unconditional
from tfmigrate.codemods.syntax.tree import dotted

from ..study.code import ProgramCode, inside
from ..study.roles import Role
from ..write.desk import Desk, fitted
from .hoisting import hoist

_FEEDS = "feed_dict"


def rename_feeds(desk: Desk, code: ProgramCode) -> None:
    """A variable called `feed_dict` will hold a step's arguments."""
    variables: dict[Place, list[Place]] = {}
    for place in code.places:
        if isinstance(place.node, ast.Name) and place.node.id == _FEEDS:
            scope = place.module.scopes.owner(_FEEDS, place.node)
            variables.setdefault(place.at(scope or place.node), []).append(place)
    for owner, names in variables.items():
        bindings = owner.module.scopes.bindings(_FEEDS, names[0].node)
        is_plain = bindings and all(isinstance(binding, ast.Name) for binding in bindings)
        if code.is_private(owner) and is_plain and not owner.module.scopes.is_shared(_FEEDS):
            spelled = {getattr(n, "id", getattr(n, "arg", "")) for n in ast.walk(owner.node)}
            for wish in [wish for wish in ("feeds", "step_inputs") if wish not in spelled][:1]:
                for name in names:
                    assert isinstance(name.node, ast.Name)
                    desk.editor(name).rename(name.node, wish)


def name_inputs(desk: Desk, code: ProgramCode) -> None:
    calls = code.calls_of(Role.INPUT, Role.DEFAULT)
    for statement in dict.fromkeys(call.at(call.statement) for call in calls):
        own = [call for call in calls if call.statement is statement.node]
        if not _split(desk, statement):
            for call in own:
                if not isinstance(call.parent, ast.Assign) and is_unconditional(call):
                    hoist(desk, call, _wish(call))


def _split(desk: Desk, statement: Place) -> bool:
    """`x = y = a` becomes two statements. So does `x, y = a, b`, if no value reads a target."""
    match statement.node:
        case ast.Assign([*others, last], ast.Call() as value) if others and dotted(last):
            editor = desk.editor(statement)
            copy = editor.preview().expression
            made = fitted(f"{copy(last)} = {copy(value)}", statement)
            editor.statements.replace(
                statement.statement, *made, " = ".join(map(copy, [*others, last]))
            )
            return True
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            names = set(map(dotted, targets))
            read = {dotted(part.node) for value in values for part in inside(statement.at(value))}
            if None in names or names & read:
                return False
            editor = desk.editor(statement)
            copy = editor.preview().expression
            lines = (f"{copy(t)} = {copy(v)}" for t, v in zip(targets, values, strict=True))
            rows = [row for line in lines for row in fitted(line, statement)]
            editor.statements.replace(statement.statement, *rows)
            return True
    return False


def _wish(call: Place) -> str:
    parent, named = call.parent, (k.value for k in vars(call.node)["keywords"] if k.arg == "name")
    keys = (
        [k for k, v in zip(parent.keys, parent.values, strict=True) if v is call.node]
        if isinstance(parent, ast.Dict)
        else []
    )
    wishes = [*map(text_of, [*keys, *named]), getattr(parent, "arg", None) or "", "fed"]
    return next(wish for wish in wishes if wish.isidentifier())
