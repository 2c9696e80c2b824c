"""Simplifies the branches that build the graph, where a try with them as they stand has failed."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.usage import is_main_guard
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of
from ..study.code import ProgramCode, inside
from ..study.roles import Role
from ..write.desk import Desk, block


def settle_branches(desk: Desk, builders: Builders) -> None:
    """Keeps only the branch that every call of the program takes.

    Only for branches on a parameter: a constant at the top of a file is there to be edited.
    """
    program, settled = builders.program, set[ast.AST]()
    for place in program.places:
        node = place.node
        if not isinstance(node, ast.If) or is_main_guard(node):
            continue
        is_free = settled.isdisjoint(place.module.tree.ancestors(node))
        builds = body_of(place) in builders.bodies and program.roles_in(place) != {Role.PYTHON}
        truth = _truth(program, place.at(node.test)) if is_free and builds else None
        if truth is not None and getattr(place.parent, "orelse", None) != [node]:
            editor = desk.editor(place)
            lines = list(map(editor.preview(editor).statement, node.body if truth else node.orelse))
            editor.statements.replace(node, *lines) if lines else editor.statements.remove(node)
            settled.add(node)


def split_branches(desk: Desk, builders: Builders) -> None:
    """The first statement of a branch gets its own `if`: a run may need it without the rest."""
    for place in builders.program.places:
        match node := place.node:
            case ast.If(test, [ast.Assign([target]) as first, _, *_]) if (
                body_of(place) in builders.bodies
            ):
                variable, tested = place.flow.variable(target), list(inside(place.at(test)))
                made = [d for d in place.flow.definitions_in(node) if d.variable == variable]
                is_plain = not any(
                    isinstance(p.node, ast.Call) or dotted(p.node) == variable for p in tested
                )
                is_outer = not any(
                    isinstance(a, ast.If) and not is_main_guard(a)
                    for a in place.module.tree.ancestors(node)
                )
                if (
                    len(made) == 1
                    and is_plain
                    and is_outer
                    and builders.sorts.changes(place.at(first.value))
                    and not builders.is_fixed(place)
                ):
                    editor = desk.editor(place)
                    header = f"if {editor.preview().expression(test)}:"
                    editor.statements.before(
                        node, *block(header, [editor.preview().statement(first)], place)
                    )
                    editor.statements.remove(first)


def _truth(program: ProgramCode, test: Place) -> bool | None:
    match test.node:
        case ast.UnaryOp(ast.Not(), operand):
            truth = _truth(program, test.at(operand))
            return None if truth is None else not truth
        case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            found = {value is None for value in _defaults(program, test.at(left))}
            return found.pop() == isinstance(operator, ast.Is) if len(found) == 1 else None
    found = set(map(bool, _defaults(program, test)))
    return found.pop() if len(found) == 1 else None


def _defaults(program: ProgramCode, value: Place) -> list[object]:
    """The default of a parameter that no call gives."""
    origins = program.values.origins(value)
    is_default = all(
        type(o.node) is ast.Constant and type(o.parent) is ast.arguments for o in origins
    )
    return [vars(origin.node)["value"] for origin in origins] if is_default else []
