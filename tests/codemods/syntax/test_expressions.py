import ast
import random

import pytest

from tests.codemods.syntax.editing import Editing
from tfmigrate.codemods.syntax.expressions import inline, operand
from tfmigrate.codemods.syntax.splicing import OverlapError


def test_a_template_gets_its_parts_with_their_own_edits_made():
    e = Editing("y = not d.has_key(a or b) + 1\n")
    e.rewrite(e.call("d.has"), "{} in {}", e.node("a or b"), e.node("d"))
    e.rename(e.node("a"), "c")
    e.gives("y = not ((c or b) in d) + 1\n")


def test_wraps_apply_in_the_order_given_and_around_other_edits():
    e = Editing("a + b\n")
    e.rewrite(e.node("a + b"), "{}.copy()", e.node("a + b"))
    e.rewrite(e.node("a + b"), "g({})", e.node("a + b"))
    e.rewrite(e.node("a + b"), "{} * {}", e.node("b"), e.node("a"))
    e.gives("g((b * a).copy())\n")


def test_a_bare_generator_keeps_the_brackets_of_its_call():
    e = Editing("f(x for x in y)\n")
    e.rewrite(generator := e.node("(x for"), "list({})", generator)
    e.gives("f(list((x for x in y)))\n")


FORMS = ["{} + {}", "{} - {}", "{} ** {}", "{} * {}", "-{}", "not {}", "{} or {}", "{} and {}"]
FORMS += ["{} < {}", "{} if {} else {}", "lambda: {}", "{}.x", "{}[{}]", "{}({})", "{}, {}"]
FORMS += ["[{} for _ in {}]", "{} | {}", "f(*{})", "{{{}: {}}}"]


@pytest.mark.parametrize("seed", range(200))
def test_new_code_binds_as_a_whole_wherever_it_goes(seed):
    rng = random.Random(seed)

    def expression(depth):
        form = rng.choice(FORMS)
        parts = [f"({expression(depth - 1)})" if depth else "n" for _ in range(form.count("{}"))]
        return form.format(*parts)

    context, template, part = rng.choice(FORMS), rng.choice(FORMS), expression(1)
    holes = ["n"] * context.count("{}")
    holes[rng.randrange(len(holes))] = "{}"
    context = context.format(*holes).replace("{{}:", "{{{}:")
    parts = [ast.unparse(ast.parse(part)).strip()] * template.count("{}")
    e = Editing("y = " + context.replace("{{{}:", "{old:").replace("{}", "old") + "\n")
    e.rewrite(e.node("old", ast.Name), template, *parts)
    bracketed = template.format(*(f"({part})" for part in parts))
    expected = e.module.text.replace("old", f"({bracketed})")
    assert ast.dump(ast.parse(e.result().text)) == ast.dump(ast.parse(expected))


def test_a_part_over_several_lines_gets_the_brackets_that_it_needs():
    e = Editing("y = f(a\n      .b())\n")
    e.rewrite(e.call("f("), "{}.c", e.call("a.b"))
    assert ast.unparse(ast.parse(e.result().text)) == "y = a.b().c"


def test_an_operator_is_found_past_comments_and_brackets():
    e = Editing("y = ((a)  # a / b\n     / (b))\ny /= 2\n")
    e.set_operator(e.node("a / b"), "//")
    e.set_operator(e.statement("y /="), "//=")
    e.gives("y = ((a)  # a / b\n     // (b))\ny //= 2\n")


def test_code_for_another_place_is_one_line_without_comments():
    e = Editing("y = (f(\n  a,  # one\n  '#'\n).g +\n 1)\nz = 1, 2\n")
    assert inline(e.module, e.node("f(a, '#').g + 1")) == "f(a, '#').g + 1"
    assert inline(e.module, e.node("(1, 2)")) == "(1, 2)"
    assert [operand(code) for code in ("a.b", "a + b", "(a + b)", "(a) + (b)", "3")] == [
        *("a.b", "(a + b)", "(a + b)", "((a) + (b))", "(3)")
    ]


def test_edits_that_overlap_name_both_rules():
    e = Editing("x = 1\nf(a.b)\n")
    e.replace(e.call("f"), "g()")
    e.rule = "second"
    e.rename(e.node("a.b"), "c")
    with pytest.raises(OverlapError, match="the rules first and second, on line 2"):
        e.result()


def test_a_comment_inside_replaced_code_goes_above_its_statement():
    e = Editing("if x:\n    # Lead.\n    y = (tf.  # Why.\n         old)  # End.\n")
    e.replace(e.node("tf.old"), "tf.new")
    e.gives("if x:\n    # Lead.\n    # Why.\n    y = (tf.new)  # End.\n")


def test_aligned_lines_follow_their_bracket_and_hanging_ones_stay():
    e = Editing("""
        with tf.scope(a,
                      b):
            y = tf.f(tf.g(1,
                          2), [
                         3],
                     # Note.
                     '''x
          y''', k=tf.h(
                         4))
            z = tf.f(
                5)
    """)
    for name in ("tf.scope", "tf.f", "tf.g"):
        e.replace(e.node(name), name.replace("tf", "tf.v1"))
    e.replace(e.call("tf.f(5)").func, "tf.v1.f")
    e.gives("""
        with tf.v1.scope(a,
                         b):
            y = tf.v1.f(tf.v1.g(1,
                                2), [
                               3],
                        # Note.
                        '''x
          y''', k=tf.h(
                         4))
            z = tf.v1.f(
                5)
    """)


def test_aligned_lines_move_left_too():
    e = Editing("np.int(a,\n       b)\n")
    e.replace(e.node("np.int"), "int")
    e.gives("int(a,\n    b)\n")


def test_an_operand_that_becomes_a_call_can_lose_its_parentheses():
    e = Editing("y = (a / b) * f(c / d) if(e / g) - 1 else 0\n")
    for quotient in map(e.node, ["a / b", "c / d", "e / g"]):
        e.rewrite(quotient, "div({}, {})", quotient.left, quotient.right)
        e.ungroup(quotient)
    e.gives("y = div(a, b) * f(div(c, d)) if div(e, g) - 1 else 0\n")
