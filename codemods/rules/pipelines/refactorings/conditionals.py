"""`shuffle_batch(...) if flag else batch(...)` becomes an `if` statement."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax import layout

from ..analysis.code import code_of
from ..draft import Move, Round
from ..emit.style import Style
from ..links import Site


def chooses_between(end: Place) -> ast.IfExp | None:
    """The conditional expression around the call, if that is its statement's whole value."""
    choice, statement = end.parent, end.statement
    is_whole = isinstance(statement, ast.Assign | ast.Return) and statement.value is choice
    is_movable = is_whole and layout.owns_its_lines(end.module, statement)
    return choice if is_movable and isinstance(choice, ast.IfExp) else None


def spell_out(owners: set[Site], choice: Place) -> Move:
    node, statement = choice.node, choice.statement
    assert isinstance(node, ast.IfExp)
    targets = "".join(f"{code_of(choice.at(t))} = " for t in getattr(statement, "targets", []))

    def make(current: Round) -> None:
        style = Style(current.editor(choice), choice)
        first, second = (
            f"{style.unit}{targets or 'return '}{code_of(choice.at(value))}"
            for value in (node.body, node.orelse)
        )
        comments = layout.comments_in(choice.module.code(statement))
        lines = [*comments, f"if {code_of(choice.at(node.test))}:", first, "else:", second]
        line_break = "\n" + layout.indent_of(choice.module, statement)
        style.editor.replace(statement, line_break.join(lines))

    return Move(owners, [choice], make)
