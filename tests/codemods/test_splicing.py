import random

import pytest

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.splicing import Edit, OverlapError, splice


def module_of(text):
    return Module(Source("main.py", text))


def test_a_function_gets_its_span_with_the_inner_edits_made():
    edits = [Edit(0, 7, lambda code: f"g({code})"), Edit(2, 3, "x"), Edit(5, 6, "y")]
    assert splice(module_of("f(a, b)\n"), edits).text == "g(f(x, y))\n"


def test_functions_on_one_span_apply_in_the_order_given():
    edits = [Edit(0, 1, lambda code: f"f({code})"), Edit(0, 1, lambda code: f"g({code})")]
    assert splice(module_of("a\n"), edits).text == "g(f(a))\n"


def test_edits_that_cross_are_an_error():
    with pytest.raises(OverlapError):
        splice(module_of("abcdef\n"), [Edit(0, 3, "x"), Edit(2, 5, "y")])


@pytest.mark.parametrize("seed", range(40))
def test_untouched_lines_keep_their_original_numbers(seed):
    rng = random.Random(seed)
    module = module_of("".join(f"line_{number} = 'é'\n" for number in range(1, 31)))
    for _ in range(3):
        edits = []
        for statement in rng.sample(module.tree.root.body, 5):
            start, end = layout.line_span(module, statement)
            choices = [Edit(start, end, ""), Edit(start, start, "new = 0\nnew = 1\n")]
            edits.append(rng.choice(choices))
        module = Module(splice(module, edits))
    for statement in module.tree.root.body:
        name = statement.targets[0].id
        assert name == "new" or name == f"line_{module.line(statement)}"


def test_reindenting_leaves_the_text_of_strings():
    code = '  x = """a\n  b"""\n  y = f(1,\n        2)\n'
    assert layout.reindent(code, "  ", "\t") == '\tx = """a\n  b"""\n\ty = f(1,\n\t      2)\n'
