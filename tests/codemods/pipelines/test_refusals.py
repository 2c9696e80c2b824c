"""Every place that refuses a pipeline is reached by a case.

Most are corner cases, which also run. Here are those that cannot run, or are too long to write out.
"""

import ast
import sys
from pathlib import Path

import pytest

from tests.proof.corner_cases import corner_cases, outcomes_of
from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.rules import pipelines
from tfmigrate.codemods.rules.pipelines.describe.refusal import Refusal

START = 'import tensorflow as tf\nq = tf.train.string_input_producer(["a.csv"])\n'
END = "_, line = tf.TextLineReader().read(q)\nb = tf.train.batch([line], 4)\n"
LIBRARY = "library.py"  # Read, but outside the run.

CASES = {
    "kept: nothing is batched": {
        "main.py": START + "b = tf.train.batch(None, 4, capacity=q.dequeue())\n"
    },
    "shim: the queue is handed on too often": {
        "main.py": START + "def hand(q):\n    return hand(q)\nhand(q)\n"
    },
    "shim: the pipeline runs through recursive code": {
        "main.py": START
        + "def group(x, n):\n    return group(x, n - 1) if n else tf.train.batch([x], 4)\n"
        + "b = group(q.dequeue(), 2)\n"
    },
    "shim: the reader's settings are computed inside another function": {
        "main.py": START
        + "def make():\n    n = 1\n"
        + "    n = n + 1\n" * 150
        + "    return tf.TextLineReader(n)\n"
        + END.replace("tf.TextLineReader()", "make()")
    },
    "shim: an argument assigns a variable": {"main.py": START + END.replace("4", "n := 4")},
    "shim: a function of the pipeline is chosen at run time": {
        "main.py": START
        + "def group(x, n=4):\n    return tf.train.batch([x], n)\n"
        + "b = group(q.dequeue())\nif False:\n    group(n=2)\n"
    },
    "shim: one function has over 64 queue calls": {"main.py": (START + END) * 33},
    "shim: a file outside this run would change": {
        "main.py": f"from library import group\n{START}b = group(q.dequeue())\n",
        LIBRARY: "import tensorflow as tf\ndef group(x):\n    return tf.train.batch([x], 4)\n",
    },
    "shim: the pipeline runs through too many functions": {
        "main.py": START
        + "def step0(x):\n    return tf.train.batch([x], 4)\n"
        + "".join(f"def step{n + 1}(x):\n    return step{n}(x)\n" for n in range(25))
        + "b = step25(q.dequeue())\n"
    },
}


def rewrite(files):
    return rewrite_sources(files, read_only=files.keys() & {LIBRARY})


@pytest.mark.parametrize("outcome", CASES)
def test_the_outcome_is_as_stated(outcome):
    assert set(outcomes_of(rewrite(CASES[outcome]))) == {outcome}


def refusing_places():
    for path in sorted(Path(pipelines.__file__).resolve().parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Refusal":
                yield path, node


def test_every_refusal_is_reached(monkeypatch):
    reached = set()

    def observed(*arguments, build=Refusal.__init__, **keywords):
        caller = sys._getframe(1)
        reached.add((Path(caller.f_code.co_filename).resolve(), caller.f_lineno))
        build(*arguments, **keywords)

    monkeypatch.setattr(Refusal, "__init__", observed)
    for files in [*CASES.values(), *(case.files for case in corner_cases())]:
        rewrite(files)

    places = list(refusing_places())
    assert places
    missed = [
        f"{path.name}:{call.lineno} {ast.unparse(call)}"
        for path, call in places
        if (path, call.lineno) not in reached
    ]
    assert not missed, "add a corner case for each of:\n" + "\n".join(missed)
