"""Runs generated programs, and checks that all that happens in them was predicted."""

import ast
import random
from contextlib import suppress
from textwrap import indent

import pytest

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source

from .probing import probes

KINDS = {int: Kind.INTEGER, float: Kind.FLOAT, str: Kind.TEXT}
SIMPLE = ["{a} = {value}", "{a} = {value}", "{a} = {b}", "{a} = {b} + {value}", "{a} += {value}"]
SIMPLE += ["{a} = {b} / 2", "{a}, {b} = {b}, {value}", "coin() and ({a} := {value})", "risk()"]
SIMPLE += ["probe({a})"] * 5 + ["if coin(): return", "if coin(): raise KeyError", "del {a}"]
COMPOUND = [
    ["if coin():"],
    ["if coin():", "elif coin():", "else:"],
    ["while coin():", "else:"],
    ["for _ in range(2):"],
    ["try:", "except KeyError:", "else:"],
    ["try:", "finally:"],
    ["try:", "except Exception:", "finally:"],
    ["with suppress(Exception):"],
    ["match coin():\n case True if coin():", " case False:"],
]


def block(rng, depth, in_loop):
    lines = []
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.45:
            for header in rng.choice(COMPOUND):
                loops = in_loop or header.startswith(("while", "for"))
                lines += [header, indent(block(rng, depth - 1, loops), "  ")]
        else:
            a, b = rng.sample("xyz", 2)
            value = rng.choice(["1", "2", "3", "0.5"])
            jumps = ["if coin(): break", "if coin(): continue", "break"] * in_loop
            lines.append(rng.choice(SIMPLE + jumps).format(a=a, b=b, value=value))
    return "\n".join(lines)


class Recording(ast.NodeTransformer):
    """Turns each variable into an item of `variables`, which remembers who assigned it."""

    def __init__(self):
        self.nodes = []

    def visit_Name(self, node):  # noqa: N802
        if node.id not in ("x", "y", "z"):
            return node
        self.nodes.append(node)
        key = ast.Constant((node.id, len(self.nodes) - 1))
        return ast.Subscript(ast.Name("variables", ast.Load()), key, node.ctx)

    def visit_NamedExpr(self, node):  # noqa: N802
        store = ast.Attribute(ast.Name("variables", ast.Load()), "__setitem__", ast.Load())
        return ast.Call(store, [self.visit(node.target).slice, node.value], [])


class Variables:
    def __init__(self, reads):
        self.held, self.reads = {}, reads

    def __setitem__(self, key, value):
        self.held[key[0]] = key[1], value

    def __delitem__(self, key):
        del self.held[key[0]]

    def __getitem__(self, key):
        assignment, value = self.held[key[0]]
        self.reads.add((key[1], assignment, type(value), value))
        return value


def observed(text, rng):
    """Each read's position, with that of the assignment that it saw, and the value."""
    recording, reads = Recording(), set()
    code = compile(ast.fix_missing_locations(recording.visit(ast.parse(text))), "main.py", "exec")
    for _ in range(30):
        names = {
            "coin": lambda: rng.random() < 0.45,
            "risk": lambda: rng.random() < 0.6 or [][0],
            "probe": id,
            "variables": Variables(reads),
        }
        exec(code, names)
        with suppress(LookupError):
            names["main"]()
    places = [(node.lineno, node.col_offset) for node in recording.nodes]
    return [(places[read], places[assignment], value) for read, assignment, _, value in reads]


@pytest.mark.parametrize("seed", range(150))
def test_what_a_run_shows_is_among_the_predictions(seed):
    rng = random.Random(seed)
    body = f"x = y = z = 1\nprobe(x)\n{block(rng, 5, False)}\nprobe(x)\nprobe(y)\nprobe(z)"
    text = f"from contextlib import suppress\ndef main():\n{indent(body, '  ')}"
    module = Module(Source("main.py", text))
    facts = Facts.of(module)
    names = {(node.lineno, node.col_offset): node for node in module.tree.nodes(ast.Name)}
    reads = observed(text, rng)
    assert reads
    for read, assignment, value in reads:
        place = facts.at(names[read])
        assert names[assignment] in [d.node for d in place.flow.reaching(place.node)], text
        if isinstance(place.node.ctx, ast.Load):
            assert KINDS[type(value)] in facts.types.of(place).kinds, text
            assert facts.constants.of(place) in (None, value), text

    afresh = Facts(module)
    for place in reversed(probes(module)):
        assert afresh.types.of(place) == facts.types.of(place), text
        assert afresh.constants.of(place) == facts.constants.of(place), text
