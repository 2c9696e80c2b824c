"""The kinds of change to a layout. Each yields the edits of every change that it could make."""

import re
from random import Random

from fissix.pgen2 import token

from .tokens import CLOSERS, OPENERS, Change, kind_of

MISLEADING = [
    "epsilon=0.1", "hasattr(", "OrderedDict", "pandas", "tf.estimator.Estimator", "tf.compat.v1.",
    "FLAGS.__flags", 'DEFINE_float("x"', '"batch:0"', "import tensorflow", "__import__(",
    "import tensorflow.compat.v1 as tf", "tf.contrib.slim", "tf.keras.Model", "tf.Session()",
    "tf.disable_v2_behavior()", "tf.enable_eager_execution()", "tf.set_random_seed(1)", "seed=1",
    "tf.train.start_queue_runners", "tf.FIFOQueue(", "get_tensor_by_name(", "tfmigrate_compat",
    "from __future__ import division", "print >>f, x", "xrange(", "sys.version_info", "PY2",
    "getattr(", "globals()", "dtype=object", "allow_pickle=True", "name=", "**kwargs", "lambda x:",
    "return", "dataset", "import keras", "(", ")", "[", "]", "{", "}", "'", '"', ",", ";", "=", "#",
]  # fmt: skip
# What is planted has a number of its own, so that it can be looked for, or left out of a tree.
PLANTED_COMMENT = re.compile(r"# note\d+x\d+\b")
PLANTED_WORDS = re.compile(r"<<note .*? note>>")
PLANTED_NAME = "UNUSED_NOTE"
_OPERATIONS = (
    "arith_expr",
    "term",
    "comparison",
    "and_test",
    "or_test",
    "test",
    "expr",
    "and_expr",
)
_LISTS = ("arglist", "testlist_star_expr", "testlist", "exprlist", "listmaker", "testlist_gexp")
_NOT_VALUES = ("argument", "star_expr", "comp_for", "old_comp_for", "comp_op")
KINDS = {}


def changes_for(file, seed, kinds):
    """A share of the possible changes. Those of one kind do not depend on the other kinds."""
    changes = []
    for kind in kinds:
        random = Random(f"{seed} {file.path} {kind}")
        possible = [edits for edits in KINDS[kind](file, random) if edits]
        share = random.choice([0.1, 0.25, 0.5])
        chosen = [edits for edits in possible if random.random() < share]
        changes += [Change(kind, file.path, tuple(edits)) for edits in chosen]
    return changes


def _kind(function):
    KINDS[function.__name__.replace("_", "-")] = function
    return function


@_kind
def aligned(file, random):
    for _, items, _ in _brackets(file):
        yield [(item, "wrap", "aligned") for item in items[1:] if random.random() < 0.7]


@_kind
def hanging(file, random):
    for _, items, closer in _brackets(file):
        wrapped = random.choice([items, items[:1]])
        closing = random.choice([[], [(closer, "wrap", "closing")]])
        yield [(item, "wrap", "hanging") for item in wrapped] + closing


@_kind
def trailing_commas(file, random):
    for node, items, closer in _brackets(file):
        opener, inside = file.tokens[items[0] - 1], file.tokens[closer].node.prev_sibling
        is_call = opener.text == "(" and kind_of(node) != "atom"
        is_display = opener.text != "(" and kind_of(node) == "atom"
        is_comprehension = any("comp_for" in kind_of(part) for part in inside.children)
        # Python 2 prints `(x,)` as a tuple, and allows no comma after `*args`.
        is_print = file.tokens[items[0] - 2].text in ("print", "exec")
        has_star = any(file.tokens[item].text in ("*", "**") for item in items)
        if is_comprehension or file.tokens[closer - 1].text == ",":
            continue
        if has_star and not file.is_python3:
            continue
        if len(items) > 1 or ((is_call or is_display) and not is_print):
            yield [(closer - 1, "comma", ",")]


@_kind
def bracket_comments(file, random):
    for number in _places_in_brackets(file):
        yield [(number, "comment", _comment(number, random))]


@_kind
def operator_comments(file, random):
    for node in file.nodes(*_OPERATIONS):
        for operand in node.children[2::2]:
            yield _comment_inside(file, node, file.first(operand), random)
    for node in file.nodes("argument"):
        if _is(node.children[1], "="):
            yield _comment_inside(file, node, file.first(node.children[2]), random)


@_kind
def dot_comments(file, random):
    for node in file.nodes("trailer"):
        if _is(node.children[0], "."):
            yield _comment_inside(file, node.parent, file.first(node), random)


@_kind
def end_comments(file, random):
    for number in _line_starts(file):
        if number and "#" not in file.tokens[number].gap.partition("\n")[0]:
            yield [(number, "comment", _comment(number, random))]


@_kind
def line_comments(file, random):
    for number in _line_starts(file):
        yield [(number, "line", _comment(number, random))]


@_kind
def misleading_comments(file, random):
    for comments in (bracket_comments, end_comments, line_comments):
        for [(number, slot, comment)] in comments(file, random):
            yield [(number, slot, f"{comment} {_words(random)}")]


@_kind
def misleading_strings(file, random):
    """Docstrings, and strings that nothing uses. Those stay clear of the imports."""
    suites = [node.children[-1] for node in file.nodes("funcdef", "classdef")]
    bodies = [file.root.children[:-1], *(_statements(suite) for suite in suites)]
    for body in filter(None, bodies):
        start = file.first(body[0])
        if file.tokens[start].node.type != token.STRING:
            yield [(start, "line", f'"""{_planted_words(random)}"""')]
        elif docstring := re.match(r'(\w*""")(.*)', file.tokens[start].text, re.S):
            yield [(start, "text", docstring[1] + _planted_words(random) + docstring[2])]
        starts = [file.first(statement) for statement in body]
        imports = [n for n in starts if file.tokens[n].text in ("import", "from")]
        for number in [n for n in starts if n > max(imports, default=start)][1:]:
            is_assigned = body is bodies[0] and random.random() < 0.5
            target = f"{PLANTED_NAME}_{number} = " if is_assigned else ""
            yield [(number, "line", target + repr(_planted_words(random)))]


@_kind
def parentheses(file, random):
    for node in _values(file):
        yield _parenthesized(file, *file.span(node))
    for node in file.nodes("power"):  # Callees and receivers.
        for part, after in zip(node.children, node.children[1:], strict=False):
            if kind_of(after) == "trailer":
                yield _parenthesized(file, file.first(node), file.span(part)[1])
    for node in file.nodes("import_from"):
        first, last = file.span(node.children[-1])
        if file.tokens[last].text not in (")", "*"):
            yield [(first, "open", "("), (last, "close", ")")]


@_kind
def dot_spaces(file, random):
    for number in _dots(file):
        sides = random.choice([[number], [number + 1], [number, number + 1]])
        yield [(side, "space", " ") for side in sides]


@_kind
def backslashes(file, random):
    dots = set(_dots(file))
    for number, each in enumerate(file.tokens):
        is_spaced = each.gap == " " or number in dots or number - 1 in dots
        if is_spaced and not (each.starts_line or each.in_brackets) and random.random() < 0.5:
            yield [(number, "wrap", "backslash")]


@_kind
def semicolons(file, random):
    for node in file.nodes("simple_stmt"):
        if kind_of(node.prev_sibling) == "simple_stmt":
            yield _joined(file, node, "; ")


@_kind
def one_line_bodies(file, random):
    for suite in file.nodes("suite"):
        if list(map(kind_of, _statements(suite))) == ["simple_stmt"]:
            yield _joined(file, suite, " ")


@_kind
def indents(file, random):
    yield [(0, "indent", random.choice(["\t", "  "]))]


@_kind
def quotes(file, random):
    for number, each in enumerate(file.tokens):
        if re.fullmatch(r"""\w*('|"|'{3}|"{3})[^'"\\]*\1""", each.text):
            yield [(number, "text", each.text.translate(str.maketrans("'\"", "\"'")))]


@_kind
def final_newline(file, random):
    yield [(0, "unfinished", True)]


def _is(node, *texts):
    return getattr(node, "value", None) in texts


def _comment(number, random):
    return f"# note{number}x{random.randrange(10**4)}"


def _words(random):
    return " ".join(random.sample(MISLEADING, random.choice([1, 4, 16])))


def _planted_words(random):
    return f"<<note {_words(random)} note>>"


def _statements(suite):
    return [node for node in suite.children if kind_of(node)] if kind_of(suite) == "suite" else []


def _line_starts(file):
    return [number for number, each in enumerate(file.tokens) if each.starts_line]


def _dots(file):
    return [
        number
        for number, each in enumerate(file.tokens)
        if each.text == "." and kind_of(each.node.parent) in ("trailer", "dotted_name")
    ]


def _brackets(file):
    """For each pair that holds something: its node, the first token of each item, its closer."""
    open_pairs = []
    for number, each in enumerate(file.tokens):
        if each.text in CLOSERS:
            if items := open_pairs.pop():
                yield each.node.parent, items, number
            continue
        before = file.tokens[number - 1]
        if each.in_brackets and before.text in (*OPENERS, ","):
            owners = (before.node.parent, before.node.parent.parent)
            if not any("lambdef" in kind_of(owner) for owner in owners):
                open_pairs[-1].append(number)
        if each.text in OPENERS:
            open_pairs.append([])


def _places_in_brackets(file):
    return [number for _, items, closer in _brackets(file) for number in [*items, closer]]


def _values(file):
    """Arguments, operands, items, targets, conditions and whole values."""
    for node in file.root.pre_order():
        kind, parts = kind_of(node), node.children
        is_assignment = kind == "expr_stmt" and kind_of(parts[1]) != "annassign"
        if is_assignment or kind in (*_OPERATIONS, *_LISTS):
            found = parts[::2]
        elif kind == "trailer" and _is(parts[0], "("):
            found = [part for part in parts[1:-1] if kind_of(part) != "arglist"]
        elif kind == "argument" and "comp_for" not in kind_of(parts[-1]):
            found = parts[-1:]
        elif kind in ("return_stmt", "if_stmt", "while_stmt"):
            found = parts[1:2]
        elif kind == "for_stmt":
            found = parts[1:4:2]
        elif kind == "simple_stmt":
            found = [part for part in parts if kind_of(part) == "power"]
        else:
            found = []
        yield from (part for part in found if kind_of(part) not in _NOT_VALUES)


def _parenthesized(file, first, last):
    """Nothing where Python 2's `print` or `exec` would be read another way."""
    if {file.tokens[first].text, file.tokens[first - 1].text} & {"print", "exec", "await"}:
        return []
    return [(first, "open", "("), (last, "close", ")")]


def _comment_inside(file, node, number, random):
    """A comment before the token, with the parentheses that the line break needs."""
    comment = [(number, "comment", _comment(number, random))]
    if file.tokens[number].in_brackets:
        return comment
    brackets = _parenthesized(file, *file.span(node))
    return brackets and brackets + comment


def _joined(file, node, separator):
    number = file.first(node)
    is_free = "#" not in file.tokens[number].gap and file.tokens[number - 1].text != ";"
    return [(number, "join", separator)] if is_free else []
