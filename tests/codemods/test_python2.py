import ast
import operator
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree
from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status
from tfmigrate.compat import python2

RULES = ["python-2"]
SHIM_IMPORT = "from tfmigrate_compat import python2\n"

# Each program, with what Python 2.7 prints for it.
PROGRAMS = [
    ("print 7 / 2, -7 / 2, 7 / 2., 2 ** -1 / 2", "3 -4 3.5 0.25"),
    ("def f(a, b): return (a + 1) / b\nprint f(6, 2), f(6., 2), f(6, 2) / f(3, 2)", "3 3.5 1"),
    ("def f(a):\n  a[0] /= 2\n  a[1] /= (\n2)\n  return a\nprint f([7, 7.])", "[3, 3.5]"),
    ("x = 7\nfor i in range(2):\n  print x / 2,\n  x = 7.", "3 3.5"),
    ("x = 7\nif x: x = 7.\nprint x / 2", "3.5"),
    ("t = 0\nfor v in [1., 2]: t += v\nprint t / 2", "1.5"),
    ("x = 7\ndef f():\n  global x\n  x = 7.\nx = 5\nf()\nprint x / 2", "3.5"),
    ("def f(a, b):\n  return (a  # a / b\n    / b) * 2\nprint f(7, 2)", "6"),
    ("from __future__ import division\nprint 7 / 2", "3.5"),
    ("print round(2.5), round(-0.5), round(2.675, 2), int(round(0.5))", "3.0 -1.0 2.67 1"),
    (
        "r = range(3); r.reverse(); print r + map(abs, [-1]), zip('a', r)[0]",
        "[2, 1, 0, 1] ('a', 2)",
    ),
    ("print filter(None, [0, 1]), filter(str.isdigit, 'a12')", "[1] 12"),
    ("print map(lambda x: x / 2, [3] if True else [])", "[1]"),
    ("d = {1: 2, 3: 4}\nfor k in d.keys(): del d[k]\nprint d", "{}"),
    ("d = {1: 2}\nprint d.has_key(1) + 1, not d.has_key(2), d.iteritems().next()", "2 True (1, 2)"),
    (
        "d = {1: 2}\nprint not (d.has_key(1)), d.values()[0], [k for k in d.iterkeys()]",
        "False 2 [1]",
    ),
    ("try: raise KeyError, 'x'\nexcept KeyError, e: print `e.args`, 010, 1L <> 2", "('x',) 8 True"),
    ("f = lambda (a, b): a / b\ndef g((a, b)):\n  return a\nprint f((7, 2)), g((1, 2))", "3 1"),
    ("if 1:\n        s = '''\n\tx'''\n\tprint repr(s)", r"'\n\tx'"),
    ("import sys\nfor i in xrange(1): print >>sys.stdout, 'a'\nprint\nprint ('%d') % 2", "a 2"),
    ("print reduce(lambda a, b: a * b, xrange(1, 4)), isinstance('', basestring)", "6 True"),
    ("print sorted([1, 2], cmp=lambda a, b: cmp(b, a)), long(2), unichr(65)", "[2, 1] 2 A"),
    ("import sys\nreload(sys)\nsys.setdefaultencoding('utf8')\nprint 'a'.decode('utf-8')", "a"),
    ("print unicode('a', 'utf-8'), ur'\\d', 'C:\\Users'", r"a \d C:\Users"),
    ("import Queue, os\nqueue = Queue.Queue()\nprint queue.empty()", "True"),
    ("from itertools import izip, chain\nprint list(izip(chain('a'), 'b'))", "[('a', 'b')]"),
    (
        "import urllib, urlparse\nprint urllib.quote('a b'), urlparse.urlsplit('a/b').path",
        "a%20b a/b",
    ),
    (
        "import cPickle\ncPickle.dump([1], open('p', 'w'))\n"
        "with open('p') as f: print cPickle.load(f)",
        "[1]",
    ),
    (
        "class A(object):\n  def __iter__(self): return self\n  def next(self): return 1\n"
        "  def __nonzero__(self): return False\nprint A().next(), zip('a', A()), bool(A())",
        "1 [('a', 1)] False",
    ),
    (
        "class M(type): x = 1\nclass A(object):\n  __metaclass__ = M\n  y = 3 / 2\nprint A.x, A.y",
        "1 1",
    ),
    (
        "import csv\nwith open('t', 'wb') as f: csv.writer(f).writerow([1, 2])\n"
        "print list(csv.reader(open('t', 'rb')))",
        "[['1', '2']]",
    ),
    (
        "import sys\nclass Loud(object):\n  def write(self, s): sys.__stdout__.write(s.upper())\n"
        "sys.stdout = Loud()\nprint 'a'",
        "A",
    ),
    ("def f(range, map): return range(map)\nprint f(abs, -1)", "1"),
]


def output_of(folder, texts, script):
    (folder / "tfmigrate_compat").mkdir()
    shim = {"tfmigrate_compat/python2.py": Path(python2.__file__).read_text()}
    for path, text in (texts | shim).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    done = subprocess.run(
        [sys.executable, "-S", script],
        cwd=folder,
        env={"PYTHONPATH": str(folder)} if "/" in script else {},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    return " ".join(done.stdout.split())


@pytest.mark.parametrize(("program", "printed"), PROGRAMS)
def test_a_program_prints_what_it_did(program, printed, tmp_path):
    texts, _ = rewrite_tree({"main.py": program + "\n"}, RULES)
    assert output_of(tmp_path, texts, "main.py") == printed


def test_random_arithmetic_gives_the_python_2_value():
    rng = random.Random(0)
    values = {"a": 7, "b": -3, "c": 2.5, "K": 5, "F": 0.5}

    def expression(depth):
        if depth == 0:
            return rng.choice([*values, "2", "3.", "len('abc')"])
        text = f"{expression(depth - 1)} {rng.choice('///*+-')} {expression(rng.randrange(depth))}"
        return rng.choice(["{}", "({})", "abs({})", "-({})"]).format(text)

    class OldDivision(ast.NodeTransformer):
        def visit_BinOp(self, node):
            self.generic_visit(node)
            is_division = isinstance(node.op, ast.Div)
            return ast.Call(ast.Name("old"), [node.left, node.right], []) if is_division else node

    def old(a, b):
        return (operator.floordiv if type(a) is type(b) is int else operator.truediv)(a, b)

    expected = {}
    while len(expected) < 300:
        text = expression(3)
        try:
            expected[text] = eval(
                ast.unparse(OldDivision().visit(ast.parse(text))), values | {"old": old}
            )
        except ZeroDivisionError:
            continue
    items = "".join(f"    {text},\n" for text in expected)
    new, _ = rewrite(f"print ''\nK = 5\nF = .5\ndef f(a, b, c): return [\n{items}]\n", RULES)
    scope = {"python2": python2}
    exec(new.replace(SHIM_IMPORT, ""), scope)
    assert list(map(repr, scope["f"](7, -3, 2.5))) == list(map(repr, expected.values()))


def test_evident_types_need_no_helper():
    files = {
        "config.py": "SIZE = 4\nRATE = 0.5\n",
        "main.py": """
            import config, time
            flags.DEFINE_integer('steps', 10, '')
            def f(x, n):
                height, width = x.shape
                x = x.astype('float32')
                print len(x) / config.SIZE, n / config.RATE, FLAGS.steps / 2, width / 2
                print x / n, x[:n / 2], (time.time() - n) / n, n / 2
        """,
    }
    assert rewrite_tree(files, RULES)[0]["main.py"].splitlines()[-2:] == [
        "    print(len(x) // config.SIZE, n / config.RATE, FLAGS.steps // 2, width // 2)",
        "    print(x / n, x[:n // 2], (time.time() - n) / n, python2.div(n, 2))",
    ]


def test_the_whole_program_is_converted_and_no_other():
    half = "half = 7 / 2\n"
    files = {"old.py": "import lib\nprint lib.half\n", "lib.py": half, "new.py": half}
    texts, _ = rewrite_tree(files, RULES)
    assert (texts["lib.py"], texts["new.py"]) == ("half = 7 // 2\n", half)


@pytest.mark.parametrize(
    "sign",
    ["xrange(3)", "import cPickle", "d.iteritems()", "d.keys()[0]", "#!/usr/bin/env python2.7"],
)
def test_python_2_that_parses_is_recognised(sign):
    assert rewrite(f"{sign}\nx = 7 / 2\n", RULES)[0].endswith("7 // 2\n")


@pytest.mark.parametrize(
    "text",
    [
        "from six.moves import xrange\nxrange(3)",
        "import six\nsix.iteritems(d)",
        "import pandas\nseries.iteritems()",
        "try:\n    import cPickle as pickle\nexcept ImportError:\n    import pickle",
        "try:\n    xrange\nexcept NameError:\n    xrange = range",
        "if sys.version_info[0] == 2:\n    text = unicode",
        "xrange(3)\nprint(f'{1}')",
        "xrange(3)\nprint(1, end='')",
        "#!/usr/bin/env python3\nxrange(3)",
        "# xrange\n'print 1'",
    ],
)
def test_python_3_is_never_touched(text):
    text += "\nx = 7 / 2, map(f, y), round(2.5)\n"
    assert rewrite(text, RULES)[0] == text


@pytest.mark.parametrize(
    "others",
    [
        {"old.py": "import lib\nprint 1\n", "new.py": "import lib\nprint(f'{1}')\n"},
        {"lib.py": "x = 7 / 2\ndef never_called(): return xrange(3)\n"},
    ],
)
def test_a_division_that_python_3_may_run_is_reported(others):
    texts, result = rewrite_tree({"lib.py": "x = 7 / 2\n"} | others, RULES)
    assert texts["lib.py"].startswith("x = 7 / 2\n")
    assert [(f.path, f.line) for f in result.findings if f.status is Status.LEFT] == [("lib.py", 1)]


def test_a_mix_of_both_languages_is_an_error():
    result = rewrite_sources({"main.py": "x: int = 1\nprint x\n"})
    assert (result.changed, result.findings[0].status) == ({}, Status.ERROR)


PACKAGE = {
    "pkg/__init__.py": "",
    "pkg/config.py": "N = 7\n",
    "pkg/sub/__init__.py": "",
    "pkg/sub/deep.py": "M = 2\n",
    "pkg/model.py": "import os, config\nimport sub.deep\nfrom config import N\n"
    "value = config.N / sub.deep.M + N\n",
    "main.py": "from pkg import model\nprint model.value\n",
}


def test_imports_inside_a_package_become_explicit(tmp_path):
    texts, _ = rewrite_tree(PACKAGE, RULES)
    assert texts["pkg/model.py"].startswith("import os\nfrom . import config\n")
    assert output_of(tmp_path, texts, "main.py") == "10"


@pytest.mark.parametrize("script", ["main.py", "pkg/model.py"])
def test_a_module_that_is_also_a_script_runs_both_ways(script, tmp_path):
    model = PACKAGE["pkg/model.py"] + "if __name__ == '__main__': print value\n"
    texts, _ = rewrite_tree(PACKAGE | {"pkg/model.py": model}, RULES)
    assert output_of(tmp_path, texts, script) == "10"


def test_scripts_beside_an_init_file_keep_their_imports():
    files = {
        "s/__init__.py": "",
        "s/a.py": "import b\nprint 1\n",
        "s/b.py": "import c\n",
        "s/c.py": "",
    }
    assert list(rewrite_tree(files, RULES)[1].changed) == ["s/a.py"]


def test_a_partial_run_says_what_it_misses():
    texts = {"main.py": "import lib\nprint 1\n", "lib.py": "x = 7 / 2\n"}
    result = rewrite_sources(texts, RULES, read_only={"lib.py"})
    assert [f.message[:6] for f in result.findings if f.status is Status.LEFT] == ["lib.py"]


def test_findings_keep_their_lines_when_a_fixer_adds_one():
    _, result = rewrite("def f((a, b)):\n    pass\n[i for i in y]\nprint i\n", RULES)
    assert [f.line for f in result.findings if f.status is Status.LEFT] == [4]


@pytest.mark.parametrize("is_seeded", [True, False])
def test_only_a_seeded_program_keeps_the_old_draws(is_seeded):
    main = f"import random, split\nprint 1\n{'random.seed(0)' * is_seeded}\n"
    split = "import random\nfrom random import choice\nrandom.shuffle(choice(files))\n"
    text = rewrite_tree({"main.py": main, "split.py": split}, RULES)[0]["split.py"]
    assert ("python2_random.shuffle(choice(files))" in text) == is_seeded
    assert ("from tfmigrate_compat.python2_random import choice" in text) == is_seeded


@pytest.mark.parametrize(
    ("code", "is_reported"),
    [
        ("chars = list(set(text))", True),
        ("words = set(text)\nids = {w: i for i, w in enumerate(words)}", True),
        ("ids = dict(zip(counts.keys(), range(9)))", True),
        ("pairs = sorted(counts.items(), key=lambda pair: -pair[1])", True),
        ("pairs = counts.most_common(9)", True),
        ("pairs = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))", False),
        ("summaries = set(made)\nmerge(list(summaries))", False),
        ("chars = sorted(list(set(text)))", False),
        ("chars = list(set(text))\nchars.sort()", False),
        ("ids = enumerate(sorted(counts.keys()))", False),
    ],
)
def test_numbering_by_hash_order_is_reported(code, is_reported):
    findings = rewrite_sources({"main.py": f"print 1\n{code}\n"}, RULES).findings
    assert any("another order" in finding.message for finding in findings) == is_reported


def test_old_draws_are_reported_where_python_2_is_only_likely():
    text = "import random\nrandom.seed(1)\nrandom.shuffle(list(xrange(9)))\n"
    findings = rewrite_sources({"main.py": text}, RULES).findings
    assert [finding.line for finding in findings if finding.status is Status.CHANGED] == [3]
