import pytest

from .probing import probed, probed_alone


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
        ("import tensorflow as tf\nif c:\n  f = tf.abs\nelse:\n  f = tf.exp\nprobe(f)", ""),
        ("import tensorflow as tf\nf = own\nif c:\n  f = tf.exp\n  probe(f)", "tf.exp"),
        ("import tensorflow as tf\nf = tf.exp\nfor x in y:\n  probe(f)\n  f = x", ""),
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
    ("text", "origins"),
    [
        ("x = 1\n[x := 2 for _ in y]\nprobe(x)", {"1", "2"}),
        ("x = 1\n[x for x in y]\nprobe(x)", {"1"}),
        ("x = 1\nif c:\n  del x\n  x = 2\nprobe(x)", {"1", "2"}),
        ("x = 1\nx: int\nprobe(x)", {"1"}),
        ("x = 1\nmatch y:\n  case [x] if c:\n    x = 2\nprobe(x)", {"1", "x", "2"}),
        ("x = 1\ntry:\n  x = 2\n  x = 3\nfinally:\n  pass\nprobe(x)", {"3"}),
        ("x = 1\ntry:\n  x = 2\n  x = 3\nexcept E:\n  probe(x)", {"1", "2", "3"}),
        ("x = 1\nwhile True:\n  x = 2\n  break\nprobe(x)", {"2"}),
        ("x = 1\nf = lambda: probe(x)\nx = 2", {"1", "2"}),
        ("x = 1\ndef f():\n  global x\n  x = 2\nx = 3\nf()\nprobe(x)", {"1", "2", "3"}),
        ("def f(a):\n  probe(a)\nf(1)", {"a"}),
    ],
)
def test_the_assignments_that_reach_a_read_in_one_file(text, origins):
    facts, place = probed_alone(text)
    assert {origin.code for origin in facts.values.origins(place)} == origins


@pytest.mark.parametrize(
    ("receiver", "may_be_own", "is_own"),
    [("Box()", True, True), ("unknown()", True, False), ("np.zeros(3)", False, False)],
)
def test_a_method_of_the_tree_is_told_from_a_librarys(receiver, may_be_own, is_own):
    main = f"import numpy as np\nfrom lib import Box\nx = {receiver}\nprobe(x.tostring)"
    facts, place = probed({"main.py": main, "lib.py": "class Box:\n  def tostring(self): pass"})
    assert bool(facts.values.own_members(place)) == may_be_own
    assert facts.values.is_own_object(place.at(place.node.value)) == is_own


@pytest.mark.parametrize(
    ("text", "constant"),
    [
        ("import lib\nprobe([lib.SIDE * lib.SIDE + 1, unknown])", [785, None]),
        ("from lib import NAME\nprobe(NAME + '/raw')", "image/raw"),
        ("x = 2\nif c:\n  x = 1 + 1\nprobe(x)", 2),
        ("x = 2\nif c:\n  x = 2.0\nprobe(x)", None),
        ("x = 0\nwhile c:\n  x = x + 1\nprobe(x)", None),
        ("x = [1]\nx.append(2)\nprobe(x)", None),
        ("x = 3\n" + "x = x * x\n" * 99 + "probe(x)", None),
        ("probe(1 // 0)", None),
    ],
)
def test_constants_are_folded_across_files(text, constant):
    facts, place = probed({"main.py": text, "lib.py": "SIDE = 28\nNAME = 'image'"})
    assert facts.constants.of(place) == constant


@pytest.mark.parametrize(("link", "total"), [("x{} = x{} + 1", 3000), ("x{} = x{}", 0)])
def test_a_long_chain_needs_no_deep_stack(link, total):
    chain = "\n".join(link.format(number + 1, number) for number in range(3000))
    facts, place = probed_alone(f"x0 = 0\n{chain}\nprobe(x3000)")
    assert facts.constants.of(place) == total
    assert facts.types.of(place).is_integer
