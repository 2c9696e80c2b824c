import ast
from textwrap import dedent

import pytest

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.outline import outline_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source


def probed(files):
    """The project's values, and the argument of the `probe(...)` call in main.py."""
    sources = {path: Source(path, dedent(text)) for path, text in files.items()}
    project = Project(sources, {p: outline_of(Module(s)) for p, s in sources.items()})
    module = project.module("main.py")
    (call,) = (c for c in module.tree.nodes(ast.Call) if getattr(c.func, "id", "") == "probe")
    return Facts(project), Place(module, call.args[0])


@pytest.mark.parametrize(
    ("text", "api"),
    [
        ("import tensorflow as t\nprobe(t.train.batch)", "tf.train.batch"),
        ("import tensorflow.compat.v1 as tf\nprobe(tf.train.batch)", "tf.train.batch"),
        ("from tensorflow import train as t\nprobe(t.batch)", "tf.train.batch"),
        ("import tensorflow as tf\ns = tf.contrib.slim\nprobe(s.dataset)", "slim.dataset"),
        ("import tensorflow as tf\ndef f(tf):\n  probe(tf.train)", ""),
        ("import tensorflow as tf\n[probe(tf.train) for tf in x]", ""),
        ("import tensorflow as tf\ntf = 3\nprobe(tf.train)", ""),
        ("import tensorflow as tf\nclass A:\n  tf = 1\n  def f(s):\n    probe(tf.nn)", "tf.nn"),
        ("try:\n  import tensorflow as tf\nexcept E:\n  tf = None\nprobe(tf.nn)", "tf.nn"),
        ("from ops import *\nprobe(tf.nn)", "tf.nn"),
        ("import ops\nprobe(ops.tf.nn)", "tf.nn"),
    ],
)
def test_names_resolve_by_binding_and_not_by_spelling(text, api):
    _, place = probed({"main.py": text, "ops.py": "import tensorflow as tf"})
    assert place.module.api(place.node) == api


@pytest.mark.parametrize(
    ("text", "origins"),
    [
        ("x = 1\nx = 2\nprobe(x)", {"2"}),
        ("x = 1\nif c:\n  x = 2\nprobe(x)", {"1", "2"}),
        ("x = 1\nwhile c:\n  probe(x)\n  x = 2", {"1", "2"}),
        ("def f(a, b=3):\n  probe(b)\nf(1)\nf(1, b=4)", {"3", "4"}),
        ("import lib\na, b = lib.pair()\nprobe(b)", {"6"}),
        ("d = {'a': 1, 'b': 2}\nd['a'] = 3\nprobe(d['a'])", {"1", "3"}),
        ("from lib import Box\nprobe(Box(7).size)", {"7"}),
    ],
)
def test_values_are_followed_across_branches_calls_and_files(text, origins):
    lib = """
        def pair():
            return 5, 6
        class Box:
            def __init__(self, size):
                self.size = size
    """
    facts, place = probed({"main.py": text, "lib.py": lib})
    assert {origin.code for origin in facts.values.origins(place)} == origins


@pytest.mark.parametrize(
    ("expression", "kind"),
    [
        ("sorted(x)[1:] + [y]", Kind.LIST),
        ("tf.decode_csv(x, y)[:2]", Kind.LIST),
        ("tf.decode_csv(x, y)[2]", Kind.TENSOR),
        ("tf.parse_single_example(x, {'a': tf.VarLenFeature(y)})['a']", Kind.SPARSE),
        ("4 / 2", Kind.FLOAT),
        ("unknown()", Kind.UNKNOWN),
    ],
)
def test_kinds(expression, kind):
    facts, place = probed({"main.py": f"import tensorflow as tf\nprobe({expression})"})
    assert facts.types.of(place).kinds == {kind}
