import ast
import random

import pytest

from tests.codemods.syntax.editing import Editing
from tfmigrate.codemods.syntax.tokens import comments_in


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("f(a, b, c)", "a", "f(b, c)"),
        ("f(a, b, c)", "c", "f(a, b)"),
        ("f(\n    a,\n)", "a", "f()"),
        ("f(a, b,\n  c)", "b", "f(a,\n  c)"),
        ("f(a,\n  k=(b))", "b", "f(a)"),
        ("f(\n    a,\n    b,\n)", "b", "f(\n    a,\n)"),
        ("f(\n    a,  # A.\n    b,\n)", "b", "f(\n    a,  # A.\n)"),
        ("f(a,  # A.\n  b)", "a", "# A.\nf(b)"),
    ],
)
def test_removing_an_argument(before, name, after):
    e = Editing(f"{before}\n")
    e.arguments(e.call("f")).remove(e.node(name))
    e.gives(f"{after}\n")


@pytest.mark.parametrize(
    ("before", "keyword", "after"),
    [
        ("f()", None, "f(n)"),
        ("f(a, k=1)", None, "f(a, n, k=1)"),
        ("f(a,)", "j", "f(a, j=n,)"),
        ("f(x for x in y)", "j", "f((x for x in y), j=n)"),
        ("f(a  # A.\n  )", "j", "f(a, j=n  # A.\n  )"),
        ("f(a,\n  b)", "j", "f(a,\n  b,\n  j=n)"),
        ("f(\n    a,  # A.\n)", "j", "f(\n    a,  # A.\n    j=n,\n)"),
    ],
)
def test_adding_an_argument(before, keyword, after):
    e = Editing(f"{before}\n")
    e.arguments(e.call("f")).add("n", keyword)
    e.gives(f"{after}\n")


def test_relabelling_and_reordering_keep_inner_edits_and_alignment():
    e = Editing("f((1), [a,\n        b], k=c)\n")
    call = e.call("f")
    e.arguments(call).reorder([call.args[1], call.args[0], call.keywords[0]])
    e.arguments(call).label(call.args[0], "axis")
    e.rename(call.keywords[0], "name")
    e.rename(e.node("b"), "z")
    e.gives("f([a,\n   z], axis=(1), name=c)\n")


def test_a_method_becomes_a_function_of_its_receiver():
    e = Editing("y = ((d.batch(2))  # Small.\n     .make(name=n)).get()\n")
    e.arguments(e.call("d.batch(2).make(name=n)")).pass_receiver_to("v1.make")
    e.gives("# Small.\ny = (v1.make(d.batch(2), name=n)).get()\n")


def test_parameters():
    e = Editing("def f(a, b: int = (1),\n      c=lambda: 2, *, d) -> x[1:]:  # F.\n    pass\n")
    parameters = e.parameters(function := e.statement("def f"))
    parameters.remove(function.args.args[1])
    parameters.add("q", first=True)
    parameters.add("key=None")
    e.rename(function.args.args[0], "record")
    text = e.result().text
    assert ast.unparse(ast.parse(text).body[0].args) == "q, record, c=lambda: 2, key=None, *, d"
    assert text.endswith(" -> x[1:]:  # F.\n    pass\n")


@pytest.mark.parametrize("seed", range(150))
def test_any_layout_gives_the_asked_call_and_keeps_its_comments(seed):
    rng = random.Random(seed)
    numbers = iter(range(100))

    def gap():
        return rng.choice(["", " ", "\n  ", f"  # ({next(numbers)},\n    "])

    names = [f"a{index}" for index in range(rng.randint(1, 4))]
    written = [rng.choice(["{1}", "({0}{1})"]).format(gap(), name) for name in names]
    inside = ",".join(gap() + argument + gap() for argument in written) + rng.choice(["", ","])
    e = Editing(f"y = f({inside}{gap()})\n")
    kept = rng.sample(names, rng.randint(0, len(names)))
    arguments = e.arguments(e.call("f"))
    arguments.reorder(map(e.node, kept))
    arguments.add("first", first=True)
    arguments.add("last", "k")
    text = e.result().text
    assert ast.unparse(ast.parse(text)) == f"y = f({', '.join(['first', *kept, 'k=last'])})"
    assert sorted(comments_in(text)) == sorted(comments_in(e.module.text))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(a, b, c, k=1)", "f(a, [b, c], k=1)"),
        ("f(a,\n  b, c)", "f(a,\n  [b, c])"),
        ("f(a, b,  # B.\n  c)", "f(a, [b,  # B.\n      c])"),
    ],
)
def test_pairing_two_arguments(before, after):
    e = Editing(f"{before}\n")
    e.arguments(e.call("f")).pair_with_next(e.node("b"))
    e.gives(f"{after}\n")
