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
from tfmigrate.codemods.syntax import fixers
from tfmigrate.compat import python2

RULES = ["python-2"]
SHIM_IMPORT = "from tfmigrate_compat import python2\n"

# Each program, with what Python 2.7 prints for it.
PROGRAMS = [
    (
        "import sys\nif sys.version_info[0] != 2: sys.exit(1)\nassert sys.version < '3'\nprint 1",
        "1",
    ),
    ("try: from absent import steps\nexcept ImportError: steps = xrange\nprint len(steps(2))", "2"),
    ("try: text = unicode(1 .real)\nexcept AttributeError: text = ''\nprint text", "1"),
    (
        "import pickle, tempfile\nfile = tempfile.NamedTemporaryFile()\n"
        "with open(file.name, 'w') as out: pickle.Pickler(out).dump(3)\n"
        "print pickle.loads(open(file.name).read()), pickle.Unpickler(open(file.name)).load()",
        "3 3",
    ),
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
    # Lazy results.
    ("xs = [1, -2]\nxs.extend(map(abs, xs))\nprint xs", "[1, -2, 1, 2]"),
    ("xs = [1]\nys = xs\nxs.extend(zip(ys))\nxs += filter(None, ys)\nprint len(xs)", "4"),
    ("xs = [1, 1, 0]\nfor x in filter(None, xs): xs.remove(x)\nprint xs", "[0]"),
    ("a = [1, 2]\nfor i, (x,) in enumerate(zip(a)):\n  a[1 - i] = x\nprint a", "[2, 1]"),
    ("s = set()\nfor x in filter(lambda v: v not in s, 'aa'):\n  s.add(x); print x", "a a"),
    ("def f(x): print 'f',\nfor _ in map(f, 'ab'): print 'g',\nany(map(f, 'a'))", "f f g g f"),
    ("d = {1: 2, 3: 4}\ndef drop(k): del d[k]\nfor k in d.keys(): drop(k)\nprint d", "{}"),
    ("d = {0: {1: 2, 3: 4}}\nfor k in d[0].keys(): d[0].pop(k)\nprint d", "{0: {}}"),
    (
        "class A:\n  d = {1: 2, 3: 4}\n  def drop(self, k): del self.d[k]\n"
        "  def f(self):\n    for k in self.d.keys(): self.drop(k)\nA().f(); print A.d",
        "{}",
    ),
    ("print map(None, 'ab', [1]), map(None, 'a')", "[('a', 1), ('b', None)] ['a']"),
    ("print [f() for f in map(lambda i: lambda: i, [1, 2])]", "[1, 2]"),
    ("print filter(None, (0, 1)), filter(str.isdigit, ['1', 'a'])", "(1,) ['1']"),
    ("print filter(lambda c: c != 'a', 'abc'), filter(lambda x: x, [0, 1])", "bc [1]"),
    (
        "list = next = 0\nprint range(2), iter('a').next(), {1: 2}.viewvalues() != 0",
        "[0, 1] a True",
    ),
    # The program's own methods.
    (
        "class A(object):\n  def has_key(self, k): return 'own'\n  def keys(self): return 1\n"
        "  def iteritems(self): return 2\n  def sort(self, cmp): return cmp\n"
        "  def decode(self, e): return e\n  def update(self, xs): return xs[0]\n"
        "a = A()\nprint a.has_key(1), a.keys(), a.iteritems(), a.sort(cmp=3), a.decode('ascii')\n"
        "print {1: 2}.has_key(1), a.update({4: 5}.keys())",
        "own 1 2 3 ascii True 4",
    ),
    (
        "class A(object):\n  def next(self): return 1\nclass B(A):\n"
        "  def __next__(self): return self.next()\n"
        "  def next(self): return super(B, self).next() + 1\nprint B().__next__()",
        "2",
    ),
    # Calls in any layout.
    (
        "import pickle\npickle.dump(  # To disk.\n  [1], open('p', mode='w',),\n)\n"
        "f = open('p',)\nprint pickle.load(f,  # Back.\n), f.seek(0) or 0, pickle.load((f))",
        "[1] 0 [1]",
    ),
    ("print ('a'  # A.\n  .decode(encoding='utf8',)), {1: 2}.has_key(  # B.\n 0 or 1,)", "a True"),
    (
        "def by(a, b): return b - a\nx = [1, 2]\nx.sort(by)\nprint x, sorted(x, cmp,)",
        "[2, 1] [1, 2]",
    ),
    ("open('s', 'w').write('x = 1')\nexecfile('s',)\nprint x, apply(max, (1, 2))", "1 2"),
    ("import json\njson.dump(1, open('j', 'wb'))\nprint open('j').read()", "1"),
    (
        "class M(type): x = 1\ndef f():\n  class A:\n    __metaclass__ = M\n"
        "    def next(self): pass\n  return A\nprint f().x",
        "1",
    ),
    (
        "try:\n  import cPickle\n  pickle = cPickle\nexcept ImportError:\n  import pickle\n"
        "pickle.dump(1, open('p', 'w'))\nprint pickle.load(open('p'))",
        "1",
    ),
    (
        "from cPickle import *\nfrom itertools import *\n"
        "dump('a', open('p', 'w'))\nprint list(izip(load(open('p'))))",
        "[('a',)]",
    ),
    # Syntax.
    (
        "try: raise \\\n  KeyError, 'x'\nexcept (KeyError,  # (:\n  OSError), e: print e.args",
        "('x',)",
    ),
    ("try: raise IOError(1, 'a')\nexcept IOError, (n, s): print n, s", "1 a"),
    ("def f(x, (a, b)):\n  'Doc.'\n  return a\nprint f.__doc__, f(0, (1, 2))", "Doc. 1"),
    ("f = lambda (real, key): max([real.real], key=key)\nprint f((1, abs))", "1"),
    ("exec 'x = 1' in globals(); print x, [i for i in 1, 2], 0L, 00, 0xfL", "1 [1, 2] 0 0 15"),
    ("if 0: pass\nelif `1` <> (lambda: 1)(): print 'a'; print 'b'\nelse: print", "a b"),
    ("# unicode_literals, print_function\nprint '\\u0041\\N', u'\\u0041'", r"\u0041\N A"),
    ("from __future__ import (unicode_literals)\nprint '\\u0041'", "A"),
    (
        "from __future__ import (  # :\n print_function)\nprint(1L, 2, sep='-'); map(print, [3])",
        "1-2 3",
    ),
    ("import sys\nxrange(1)\nprint \\\n>> sys.stdout, 'a'\nprint('b'),", "a b"),
    ("import sys\nreload( sys )\nprint 1", "1"),
]


def output_of(folder, texts, script):
    (folder / "tfmigrate_compat").mkdir()
    modules = Path(python2.__file__).parent.glob("python2*.py")
    shim = {f"tfmigrate_compat/{module.name}": module.read_text() for module in modules}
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
    [
        *("xrange(3)", "import cPickle", "d.iteritems()", "d.keys()[0]", "len(zip(a, b))"),
        *("#!/usr/bin/env python2.7", "print>>f, 1", "range(n / 2)"),
        "d.iteritems()  # import pandas",
        "import pandas\nd = {}\nd.iteritems()",
    ],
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
        {"lib.py": "x = 7 / 2\ndef unused(): return xrange(3)\n# unused()\n"},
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
        ("chars = list(set(text) - stop)", True),
        ("words = set(text) | more\nids = {w: i for i, w in enumerate(words)}", True),
        ("ids = dict(zip(counts.keys(), range(9)))", True),
        ("pairs = sorted(counts.items(), key=lambda pair: -pair[1])", True),
        ("pairs = counts.most_common(9)", True),
        ("pairs = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))", False),
        ("summaries = set(made)\nmerge(list(summaries))", False),
        ("chars = sorted(list(set(text) - stop))", False),
        ("chars = list(set(text) - stop)\nchars.sort()", False),
        ("ids = enumerate(sorted(counts.keys()))", False),
        ("ids = enumerate(counts.keys())  # No OrderedDict.", True),
        ("from collections import OrderedDict as D\nd = D()\nenumerate(d.keys())", False),
        ("from collections import OrderedDict\nOrderedDict()\nenumerate(d.keys())", True),
        ("pairs = sorted(counts.items(), key=lambda pair: pair[0])", False),
        ("pairs = sorted(counts.items(), key=lambda (word, n): word)", False),
        ("import operator\nsorted(counts.items(), key=operator.itemgetter(0))", False),
        ("import operator\nsorted(counts.items(), key=operator.itemgetter(1))", True),
        ("words = sorted(counts.keys(), key=lambda word: word[0])", True),
        ("chars = list(set(text) - stop)\n(chars\n.sort( ))", False),
        ("chars = list(set(text) - stop)\nchars.sort(key=len)", True),
        ("chars = list(set(text) - stop)  # No chars.sort()", True),
    ],
)
def test_numbering_by_hash_order_is_reported(code, is_reported):
    findings = rewrite_sources({"main.py": f"print 1\n{code}\n"}, RULES).findings
    assert any("another order" in finding.message for finding in findings) == is_reported


def test_old_draws_are_reported_where_python_2_is_only_likely():
    text = "import random\nrandom.seed(1)\nrandom.shuffle(list(xrange(9)))\n"
    findings = rewrite_sources({"main.py": text}, RULES).findings
    assert [finding.line for finding in findings if finding.status is Status.CHANGED] == [3]


@pytest.mark.parametrize(
    "code",
    [
        "for i, (a, b) in enumerate(zip(xs, ys)): total += a * len(xs)",
        "for key in d.keys(): print(d[key], d.get(key))",
        "a, b = map(f, xs)",
        "print(sum(map(f, xs)), 1 in d.values(), [x for x in map(int, xs)], *range(3))",
        "xs.extend(range(3))",
    ],
)
def test_a_result_that_is_only_iterated_over_needs_no_list(code):
    text = f"from __future__ import print_function\n{code}\n"
    assert rewrite(f"{text}xrange", RULES)[0] == f"{text}range"


def test_a_function_from_a_star_import_still_runs_before_the_loop():
    text, _ = rewrite("from noise import *\nfor x in zip(map(noisy, xs)): print x\n", RULES)
    assert text.endswith("for x in zip(list(map(noisy, xs))): print(x)\n")


def test_names_from_the_trees_other_files_are_known_in_any_layout():
    library = (
        "(xrange) = range\nclass Table:\n    def \\\n has_key(self, k): pass\n# def unicode(\n"
    )
    main = "from lib import *\nprint xrange, unicode, Table().has_key(1), {}.has_key(1)\n"
    texts, _ = rewrite_tree({"lib.py": library, "main.py": main}, RULES)
    assert texts["main.py"].endswith("print(xrange, str, Table().has_key(1), 1 in {})\n")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sorted(xs, cmp=f, key=g)", "by `key` alone"),
        ("n = input()", "now returns text"),
        ("xs[f()] /= n", "`/=` floored"),
        ("class A:\n  def __cmp__(self, b): pass", "ignores `__cmp__`"),
        ("class A:\n  class __metaclass__(type): pass", "ignores `__metaclass__`"),
        ("class A:\n  def has_key(self, k): pass\ndef f(d): d.has_key(1)", "own method"),
    ],
)
def test_what_cannot_be_converted_is_reported(code, message):
    text, result = rewrite(f"print 1\n{code}\n", RULES)
    (finding,) = [f for f in result.findings if message in f.message]
    assert text == f"print(1)\n{code}\n"
    assert finding.status is not Status.CONVERTED


def test_an_array_of_objects_is_loaded_as_latin_1():
    text, _ = rewrite("import numpy\nprint numpy.load(path,  # Old.\n).item()\n", RULES)
    assert text == 'import numpy\nprint(numpy.load(path, encoding="latin1",  # Old.\n).item())\n'


@pytest.mark.parametrize(
    "code",
    [
        "raise E, (  # one\n  'a',  # two\n  'b'  # three\n)",
        "print >>(f  # one\n), (a  # two\n),  # three",
        "f = lambda (a,  # one\n  b  # two\n): a  # three",
        "def f((a,  # one\n  b)):  # two\n  # three\n  pass",
        "try: pass  # one\nexcept E, (a,  # two\n  b):  # three\n  pass",
    ],
)
def test_a_repair_keeps_every_comment_once(code):
    text, _ = rewrite(f"{code}\n", RULES)
    assert [text.count(f"# {word}\n") for word in ("one", "two", "three")] == [1, 1, 1]


def test_fissix_parses_only_the_statements_that_need_it(monkeypatch):
    given, fixed = [], fixers.fixed
    monkeypatch.setattr(fixers, "fixed", lambda code, *n: given.append(code) or fixed(code, *n))
    text, _ = rewrite("T = [1L, 010]\nfor t in T: print t\nraise E(t)\n", RULES)
    assert (text, given) == ("T = [1, 0o10]\nfor t in T: print(t)\nraise E(t)\n", ["print t"])


@pytest.mark.parametrize(
    "fault", ["x = = 1", "print 1 1", "x = (", "print 1)", "): `", "print(1, end='')"]
)
def test_a_fault_in_both_languages_is_an_error(fault):
    result = rewrite_sources({"main.py": f"print 1\n{fault}\n"}, RULES)
    assert (result.changed, [f.status for f in result.findings]) == ({}, [Status.ERROR])


@pytest.mark.parametrize(
    "code",
    [
        "reader.next(8), coder.decode(ids), text.decode('iso-none')",
        "array.sort(0), array.sort(), sorted(xs, key=f)",
        "import tarfile\ntarfile.open(p).next()",
        "import abc\nclass A(object):\n  __metaclass__ = abc.ABCMeta",
        "for a in zip(*rows): n = len(rows)",
        "for a in zip(xs): xs = a",
    ],
)
def test_a_near_miss_is_left_alone(code):
    assert rewrite(f"print 1\n{code}\n", RULES)[0] == f"print(1)\n{code}\n"


def test_numpys_divide_still_floors():
    text, _ = rewrite("import numpy as np\nprint np.divide(a, b)\n", RULES)
    assert text == f"import numpy as np\n{SHIM_IMPORT}print(python2.divide(a, b))\n"


def test_a_function_of_a_module_is_no_method_of_a_dict():
    code = "import curses\nfound = curses.has_key(1)\n"
    assert rewrite(code, RULES)[0] == code
    assert rewrite(f"{code}print found\n", RULES)[0] == f"{code}print(found)\n"


@pytest.mark.parametrize(
    "choice",
    [
        "major, minor = sys.version_info[:2]\nif major == 2: steps = xrange",
        "def is_old(): return sys.version_info[0] == 2\nsteps = xrange if is_old() else range",
        "from compatibility import IS_PYTHON2\nif IS_PYTHON2: steps = xrange",
        "if platform.python_version_tuple()[0] == '2': steps = xrange",
        "def main(d):\n  if sys.version_info >= (3,): return d.items()\n  return d.iteritems()",
    ],
)
def test_a_branch_for_python2_does_not_make_a_python2_program(choice):
    code = f"import platform, sys\n{choice}\nprint(7 / 2)\n"
    assert rewrite(code, RULES)[0] == code


@pytest.mark.parametrize(
    ("literal", "is_left"),
    [
        (r"'\xe9'", True),
        (r"'a\351'", True),
        (r"u'\xe9'", False),
        (r"b'\xe9'", False),
        ("'é'", False),
    ],
)
def test_an_escape_that_was_one_byte_is_reported(literal, is_left):
    findings = rewrite(f"print {literal}\n", RULES)[1].findings
    assert any(finding.status is Status.LEFT for finding in findings) == is_left
