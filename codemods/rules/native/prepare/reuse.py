"""Parts a tensor from the results that a loop later keeps under the same name."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import position

from ..study.builders import Builders, body_of
from ..study.code import inside
from ..write.desk import Desk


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
