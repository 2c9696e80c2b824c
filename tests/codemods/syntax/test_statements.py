import ast
import random
import re

import pytest

from tests.codemods.syntax.editing import Editing
from tfmigrate.codemods.syntax.import_items import Item
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tokens import comments_in, reindent


def test_code_goes_above_before_and_after_at_the_statements_indentation():
    e = Editing("def f():\n\ta\n\n\t# About b.\n\tb  # B.\n\tc")
    e.statements.above(e.statement("b"), "above")
    e.statements.before(e.statement("b"), "if x:\n\tbefore")
    e.statements.after(e.statement("c"), "inner")
    e.statements.after(e.statement("def f"), "", "outer")
    e.gives(
        "def f():\n\ta\n\tabove\n\n\t# About b.\n"
        "\tif x:\n\t\tbefore\n\tb  # B.\n\tc\n\tinner\n\nouter"
    )


def test_a_definition_is_set_apart_unless_it_opens_the_block():
    e = Editing("if x:\n    a\n    b\nelse:\n    c\n    d\n")
    e.statements.take_away(e.statement("a"))
    for name in "bd":
        e.statements.above(e.statement(name), "def f(): ...", gap=1)
    e.gives("if x:\n    def f(): ...\n\n    b\nelse:\n    c\n\n    def f(): ...\n\n    d\n")


def test_a_shared_line_is_split_only_where_it_changes():
    e = Editing("a; b  # B.\nif x: c; d\nelse: e; f\n")
    e.statements.after(e.statement("a"), "new  # noqa")
    e.statements.remove(e.statement("c"))
    e.statements.replace(e.statement("d"), "for i in j:", "    g")
    e.rename(e.node("f"), "h")
    e.gives("a\nnew  # noqa\nb  # B.\nif x:\n    for i in j:\n        g\nelse: e; h\n")


def test_an_emptied_block_gets_one_pass_and_keeps_its_comments():
    e = Editing("if x:\n    a; b  # Both.\nelse:\n    c\n")
    for name in "abc":
        e.statements.remove(e.statement(name))
    e.statements.after(e.statement("c"), "d")
    e.gives("if x:\n    # Both.\n    pass\nelse:\n    d\n")


def test_only_stale_comments_go_with_their_statements():
    e = Editing("""
        a

        # Start the threads.
        b  # More threads.

        # Keep me.
        c
        d
    """)
    for name in "bc":
        e.statements.remove(e.statement(name), re.compile("thread"))
    e.gives("a\n\n# Keep me.\nd\n")


def test_a_stale_sentence_goes_whole_and_takes_no_other_along():
    e = Editing("""
        first
        # The order matters.
        # Start the threads now, since without them the first call below
        # would wait for ever.
        # stop(threads)
        a; b  # Two threads.
        # Join the threads.
        with c:  # In a thread.
            d  # One thread is enough.
    """)
    e.statements.remove(e.statement("a"), re.compile("thread"))
    e.statements.unwrap(e.statement("with"), re.compile("thread"))
    e.gives(
        "first\n# The order matters.\n# stop(threads)\n"
        "b  # Two threads.\nd  # One thread is enough.\n"
    )


def test_an_emptied_finally_goes_and_so_does_a_try_with_nothing_else():
    e = Editing("""
        try:
            a = f(1,
                  2)
        finally:
            # Tidy up.
            b
        try: c
        except E: d
        finally: e
    """)
    for name in "be":
        e.statements.remove(e.statement(name))
    e.statements.after(e.statement("a ="), "new")
    e.gives("a = f(1,\n      2)\nnew\n# Tidy up.\ntry: c\nexcept E: d\n")


def test_a_try_that_loses_everything_leaves_no_pass():
    e = Editing("first\ntry: a\nfinally: b\n")
    for name in "ab":
        e.statements.remove(e.statement(name))
    e.gives("first\n")


def test_a_statement_keeps_its_line_when_it_is_split_off_a_longer_one():
    e = Editing("a(1,\n  2); b; c\n")
    e.statements.remove(e.statement("c"))
    source = e.result()
    assert (source.text, source.original_line(3)) == ("a(1,\n  2)\nb\n", 2)


def test_a_loop_loses_its_handler_and_gets_a_new_header():
    e = Editing("""
        with s() as t:  # Open.
            while (True):  # For ever.
                try: a
                except E:
                    break
    """)
    e.statements.unwrap(e.statement("with"))
    e.set_header(e.statement("while"), "for x in y:")
    e.statements.remove_handler(e.statement("try").handlers[0])
    e.gives("# Open.\nfor x in y:  # For ever.\n    a\n")


def test_a_moved_statement_keeps_its_comments_edits_and_line():
    e = Editing("if x:\n  a = 0\n\n\n  # Why.\n  b = f(1,\n        2)  # B.\n  c; d  # D.\ne\n")
    e.replace(e.node("f"), "long")
    moved = [e.statement("b ="), e.statement("d")]
    lines = list(map(e.preview().statement, moved))
    for statement in moved:
        e.statements.take_away(statement)
    e.statements.after(e.statement("e"), *lines)
    source = e.result()
    assert (
        source.text
        == "if x:\n  a = 0\n\n\n  c\ne\n\n# Why.\nb = long(1,\n         2)  # B.\nd  # D.\n"
    )
    assert [source.original_line(line) for line in (9, 11)] == [6, 8]


def test_import_items_change_in_place_where_they_can():
    e = Editing("""
        import a, b as c; x = 1
        from p import (d,  # D.
                       e)
        from q import (f,
                       g)
        import h  # H.
    """)
    alias = lambda name: e.node(name, ast.alias)  # noqa: E731
    e.imports.replace(alias("b as c"), Item("n", "b", "c"))
    e.imports.replace(alias("d"), Item("longer", "d"))
    e.imports.replace(alias("e"), Item("longer", "e"))
    e.imports.replace(alias("f"), "f = 1")
    e.imports.replace(alias("h"), Item("n", "h"))
    e.gives("""
        import a
        from n import b as c
        x = 1
        from longer import (d,  # D.
                            e)
        from q import (g)
        f = 1
        from n import h  # H.
    """)


def test_a_new_import_does_not_swallow_what_shares_its_line():
    e = Editing("import tensorflow as tf; seed(7)\nx\n")
    assert e.imports.name_for("os.path", e.node("x")) == "path"
    e.gives("import tensorflow as tf\nfrom os import path\nseed(7)\nx\n")


def test_reindenting_leaves_the_text_of_strings():
    code = '  x = """a\n  b"""\n  y = f(1,\n        2)\n'
    assert reindent(code, "  ", "\t") == '\tx = """a\n  b"""\n\ty = f(1,\n\t      2)\n'


def random_block(rng, names, depth):
    """The lines of a block, in any layout."""
    lines = []
    for _ in range(rng.randint(1, 3)):
        lines += rng.choice([[], [""], [f"# {next(names)}"]])
        joined = "; ".join(next(names) for _ in range(rng.randint(1, 2)))
        joined += rng.choice(["", ";", f"  # {next(names)}"])
        if depth and rng.random() < 0.5:
            header = rng.choice(["if x:", "with x:", "for x in y:"])
            inner = [f"  {line}".rstrip() for line in random_block(rng, names, depth - 1)]
            lines += rng.choice([[f"{header} {joined}"], [header, *inner]])
        else:
            lines.append(joined)
    return lines


@pytest.mark.parametrize("seed", range(200))
def test_statement_edits_do_to_any_layout_what_they_do_to_the_tree(seed):
    rng = random.Random(seed)
    names = (f"n{number}" for number in range(1000))
    e = Editing("\n".join(["first", *random_block(rng, names, 2)]) + rng.choice(["", "\n"]))
    old_lines = {n.id: n.lineno for n in e.module.tree.nodes(ast.Name) if n.id.startswith("n")}

    def edited(block):
        new = []
        for statement in block:
            action = rng.choice(["keep", "keep", "before", "above", "after", "remove", "other"])
            added = ast.parse("added").body
            if action == "remove":
                e.statements.remove(statement)
                continue
            copy = ast.parse(ast.unparse(statement)).body[0]
            inner = edited(statement.body) if hasattr(statement, "body") else None
            if inner is not None:
                copy.body = inner or [ast.Pass()]
            if action == "other" and inner is not None:
                e.statements.unwrap(statement)
                new += inner
            elif action == "other":
                e.statements.replace(statement, "added")
                new += added
            elif action == "keep":
                new.append(copy)
            else:
                getattr(e.statements, action)(statement, "added")
                new += [copy, *added] if action == "after" else [*added, copy]
        return new

    expected = ast.unparse(ast.Module(edited(e.module.tree.root.body), []))
    module = Module(e.result())
    assert ast.unparse(module.tree.root) == expected
    assert sorted(comments_in(module.text)) == sorted(comments_in(e.module.text))
    for name in module.tree.nodes(ast.Name):
        assert module.line(name) == old_lines.get(name.id, module.line(name))


def test_a_statement_keeps_its_line_when_one_over_several_lines_beside_it_goes():
    e = Editing("first(\n    1); second\nthird\n")
    e.statements.remove(e.statement("first"))
    e.statements.before(e.statement("second"), "new")
    source = e.result()
    assert (source.text, source.origins[:3]) == ("new\nsecond\nthird\n", (2, 2, 3))
