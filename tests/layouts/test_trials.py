"""The property itself: each kind keeps the program, and each sort of fault is seen."""

import ast
import re
from types import SimpleNamespace

import pytest

from .comparing import tree_of
from .kinds import KINDS
from .programs import Program
from .trials import Trial, shrink

PROGRAM = Program(
    "sample",
    {
        "main.py": '''"""Sums."""
from os import path, sep


def total(rows, *more, scale=2):
    if not rows:
        return 0
    first, rest = rows[0], [row * scale for row in rows[1:]]
    table = {"a": (first,), "b": (first + 1)}
    return sum(x for x in rest) + path.join(sep, "a").count(table["a"], *more)


mark = total([1, 2], scale=3)
print(mark)
'''
    },
)
SEEDS = range(12)


def rewriter(edit=lambda text: text, lines=lambda text: []):
    """Stands in for the engine: edits each text, and has a finding on the given lines."""

    def rewrite(texts):
        [(path, text)] = texts.items()
        finding = {"path": path, "rule": "r", "status": "left", "message": "m", "fix": ""}
        return SimpleNamespace(
            changed={path: SimpleNamespace(text=edit(text))} if edit(text) != text else {},
            findings=[SimpleNamespace(line=line, **finding) for line in lines(text)],
            pipelines=[],
        )

    return rewrite


def lines_of_mark(text):
    return [node.lineno for node in ast.walk(ast.parse(text)) if getattr(node, "id", "") == "mark"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_changes_the_text_and_not_the_tree(kind):
    trial = Trial(PROGRAM, rewriter())
    texts = {trial.lay_out(trial.changes(seed, [kind]))[0]["main.py"] for seed in SEEDS}
    assert texts - {PROGRAM.files["main.py"]}
    parse = tree_of if kind == "misleading-strings" else ast.parse
    assert {ast.dump(parse(text)) for text in texts} == {ast.dump(parse(PROGRAM.files["main.py"]))}


def test_a_rewrite_that_reads_only_syntax_passes():
    trial = Trial(PROGRAM, rewriter(lambda text: text.replace("total", "added"), lines_of_mark))
    assert [str(failure) for seed in SEEDS for failure in trial.failures(seed, KINDS)] == []


@pytest.mark.parametrize(
    ("aspect", "kind", "rewrite"),
    [
        ("tree", "dot-spaces", rewriter(lambda text: text.replace("path.join", "join"))),
        ("findings", "misleading-comments", rewriter(lines=lambda text: [1] * ("pandas" in text))),
        ("findings", "line-comments", rewriter(lines=lambda text: [13])),
        ("comments", "end-comments", rewriter(lambda text: re.sub("#.*", "", text))),
        ("second run", "semicolons", rewriter(lambda text: text.replace(";", "; "))),
        ("crash", "quotes", rewriter(lines=lambda text: [text.index('"b"')] * 0)),
    ],
)
def test_a_fault_is_seen_and_shrunk_to_one_change(aspect, kind, rewrite):
    trial = Trial(PROGRAM, rewrite)
    failure = next(failure for seed in SEEDS for failure in trial.failures(seed, [kind]))
    assert (failure.fault.aspect, failure.kinds, len(failure.changes)) == (aspect, [kind], 1)


def test_shrinking_keeps_changes_that_only_fail_together():
    assert shrink(list(range(100)), lambda some: {7, 60} <= set(some)) == [7, 60]
