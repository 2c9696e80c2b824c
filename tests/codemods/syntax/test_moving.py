import ast

from tests.codemods.syntax.editing import Editing
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moving import Mover


def moved(text, *names):
    """Moves these statements into a function above `end`."""
    e = Editing(text)
    mover = Mover(e, list(map(e.statement, names)), e.module.tree.nodes(ast.With))
    e.statements.above(e.statement("end"), "def f():", *mover.body(Editor(e.module)), gap=1)
    e.statements.leading(e.statement("end"), "new")
    mover.take_away()
    return e


def test_statements_take_all_their_comments_along_and_leave_single_gaps():
    e = moved("start\n\n# Loose.\n\n# About a.\na1  # Beside.\n# About the end.\nend\n", "a1")
    e.gives(
        "start\n\ndef f():\n    # Loose.\n\n    # About a.\n    a1  # Beside.\n\n"
        "new\n# About the end.\nend\n"
    )


def test_a_block_that_keeps_a_statement_is_in_both_places():
    e = moved("start\nwith s:  # Stays.\n    a1; stays\nend\n", "a1")
    e.gives(
        "start\nwith s:  # Stays.\n    stays\n\ndef f():\n    with s:\n        a1\n\nnew\nend\n"
    )


def test_an_emptied_block_moves_with_its_comments():
    e = moved("start\n# Above.\nwith s:  # Beside.\n    a1\nend\n", "a1")
    e.gives("start\n\ndef f():\n    # Above.\n    with s:  # Beside.\n        a1\n\nnew\nend\n")
