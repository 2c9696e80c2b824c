"""Keeps only the branch that is taken, where every call of the program takes the same one."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.usage import is_main_guard

from ..study.builders import Builders, body_of
from ..study.code import ProgramCode
from ..study.roles import Role
from ..write.desk import Desk


def settle_branches(desk: Desk, builders: Builders) -> None:
    """Only for branches on a parameter: a constant at the top of a file is there to be edited."""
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
