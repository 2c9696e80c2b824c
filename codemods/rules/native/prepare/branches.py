"""Simplifies the branches that build the graph, where a try with them as they stand has failed."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.usage import is_main_guard
from tfmigrate.codemods.syntax.expressions import filled
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of
from ..study.channels import Channels
from ..study.code import ProgramCode, inside, is_mention
from ..study.roles import Role
from ..write.desk import Desk, block, fitted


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
        if truth is not None and not is_elif(place):
            editor = desk.editor(place)
            lines = list(map(editor.preview(editor).statement, node.body if truth else node.orelse))
            editor.statements.replace(node, *lines) if lines else editor.statements.remove(node)
            settled.add(node)


def split_branches(desk: Desk, builders: Builders) -> None:
    """The first statement of a branch gets its own `if`: a run may need it without the rest."""
    for place in builders.program.places:
        match node := place.node:
            case ast.If(test, [ast.Assign() as first, _, *_]) if _can_split(builders, place, first):
                editor = desk.editor(place)
                header = f"if {editor.preview().expression(test)}:"
                lines = block(header, [editor.preview().statement(first)], place)
                editor.statements.before(node, *lines)
                editor.statements.remove(first)


def _can_split(builders: Builders, branch: Place, first: ast.Assign) -> bool:
    variable, around = branch.flow.variable(first.targets[0]), branch.module.tree.ancestors
    made = [d for d in branch.flow.definitions_in(branch.statement) if d.variable == variable]
    is_outer = not any(type(a) is ast.If and not is_main_guard(a) for a in around(branch.node))
    is_moving = body_of(branch) in builders.bodies and not builders.is_fixed(branch)
    is_only = len(made) == len(first.targets) == 1
    is_steady = _is_steady(branch.at(vars(branch.node)["test"]), variable)
    builds = builders.sorts.changes(branch.at(first.value))
    return is_outer and is_moving and is_only and is_steady and builds


def choose_values(desk: Desk, builders: Builders) -> None:
    """`if c: x = f(x)` becomes `x = f(x) if c else x`, where another function built the `x`."""
    channels = Channels(builders)
    for place in builders.program.places:
        match place.node:
            case ast.If(test, body, []) if _only_replaces(builders, channels, place):
                editor = desk.editor(place)
                code = editor.preview().expression
                pairs = ((code(vars(s)["targets"][0]), code(vars(s)["value"])) for s in body)
                lines = (f"{x} = {filled('{} if {} else {}', v, code(test), x)}" for x, v in pairs)
                rows = [row for line in lines for row in fitted(line, place)]
                editor.statements.replace(place.node, *rows)


def _only_replaces(builders: Builders, channels: Channels, branch: Place) -> bool:
    if body_of(branch) not in builders.bodies or builders.is_fixed(branch) or is_elif(branch):
        return False
    test = vars(branch.node)["test"]
    for statement in vars(branch.node)["body"]:
        targets = getattr(statement, "targets", [])
        name = getattr(targets[0], "id", "") if len(targets) == 1 else ""
        reads = (
            p for p in inside(branch.at(statement)) if is_mention(p) and dotted(p.node) == name
        )
        received = [read for read in reads if any(map(channels.passage, channels.nearest(read)))]
        if not any(map(builders.sorts.changes, received)) or not _is_steady(branch.at(test), name):
            return False
    return True


def _is_steady(test: Place, variable: str | None) -> bool:
    """Whether it gives the same again after the variable was assigned."""
    return not any(type(p.node) is ast.Call or dotted(p.node) == variable for p in inside(test))


def is_elif(branch: Place) -> bool:
    return getattr(branch.parent, "orelse", None) == [branch.node]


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
