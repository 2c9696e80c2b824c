"""Parts the things that a program keeps under one name, one after the other."""

import ast
from collections.abc import Collection

from tfmigrate.codemods.analysis.arguments import text_of
from tfmigrate.codemods.analysis.flow.versions import Definition
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import position

from ..study.builders import Builders, body_of
from ..study.code import inside
from ..write.desk import Desk


def rename_apart(desk: Desk, builders: Builders, names: Collection[str]) -> None:
    """A function reads a variable when it is traced, so each of its values needs its own name."""
    first_seen: set[tuple[Place, str]] = set()
    stores = (p for p in builders.program.places if getattr(p.node, "id", "") in names)
    for store in sorted(stores, key=lambda place: (place.module.path, position(place.node))):
        made, body = store.flow.definition_at.get(store.node), body_of(store)
        if not made or made.mutates or body not in builders.bodies:
            continue
        is_later = (body, made.variable) in first_seen
        first_seen.add((body, made.variable))
        if is_later and _stands_alone(builders, store, made):
            name = desk.local_name(store, *_wishes(store, made.variable))
            for node in {store.node, *(read.node for read in made.reads)}:
                assert isinstance(node, ast.Name)
                desk.editor(store).rename(node, name)


def _stands_alone(builders: Builders, store: Place, made: Definition) -> bool:
    """Whether its reads can see no other value, and no other code can see it."""
    module, body, name = store.module, store.body, made.variable
    mentions = (n for n in module.tree.nodes(ast.Name) if n.id == name)
    own = (n for n in mentions if module.scopes.owner(name, n) is body)
    return (
        builders.program.is_private(body_of(store))
        and not isinstance(store.parent, ast.AugAssign)
        and all(store.at(node).body is body for node in own)
        and all(read.definitions == [made] for read in made.reads)
    )


def _wishes(store: Place, name: str) -> list[str]:
    """`with variable_scope("fc") as scope` gives `fc_scope`."""
    opened = getattr(store.parent, "context_expr", None)
    labels = [text_of(given) for given in getattr(opened, "args", [])[:1]]
    return [*(f"{label}_{name}" for label in labels if label.isidentifier()), name]


def clear_reused_names(desk: Desk, builders: Builders) -> None:
    """After `loss = f(x)` and a loop of `loss = run(...)`, only no turn at all left the tensor."""
    cleared = set()
    in_runs = {place.node for run in builders.runs for place in inside(run)}
    for place in builders.program.places:
        if (
            isinstance(loop := place.node, ast.For | ast.While)
            and body_of(place) in builders.bodies
        ):
            if any(outer in cleared for outer in place.module.tree.ancestors(loop)):
                continue
            for name in _reused(builders, place, in_runs):
                desk.editor(place).statements.before(loop, f"{name} = None")
                cleared.add(loop)


def _reused(builders: Builders, loop: Place, in_runs: set[ast.AST]) -> list[str]:
    own, found = loop.flow.definitions_in(loop.statement), dict[str, None]()
    results = [made for made in own if made.node and not builders.sorts.of(loop.at(made.node))]
    shared = {read.node for made in results for read in made.reads} - in_runs
    for read in (read for made in results for read in made.reads if read.node in shared):
        for old in (made for made in read.definitions if made not in own and made.statement):
            later = {each.node for each in old.reads if position(each.node) > position(loop.node)}
            is_tensor = old.node and builders.sorts.changes(loop.at(old.node))
            is_earlier = old.node and position(old.node) < position(loop.node)
            is_local = all(loop.at(each.node).body is loop.body for each in old.reads)
            if (
                is_tensor
                and is_earlier
                and is_local
                and later <= shared
                and "." not in old.variable
            ):
                found[old.variable] = None
    return list(found)
