"""Which code changes, and which stays. tests/proof/python2 runs the results."""

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree
from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status

RULES = ["python-2", "generator-ends", "pillow-resize", "empty-matches"]
IMPORTS = (
    "import csv, gzip, hashlib, json, lmdb, math, pickle, re, struct, sys\n"
    "import numpy as np\nimport tensorflow as tf\nfrom PIL import Image\n"
)
TF1 = "import tensorflow as tf\nfrom PIL import Image\ntf.placeholder(tf.int32)\n"


def converted(code, start=f"{IMPORTS}print 1\n"):
    text, _ = rewrite(f"{start}pass\n{code}\n", RULES)
    return text.partition("pass\n")[2].removesuffix("\n").replace('"', "'")


@pytest.mark.parametrize(
    "code",
    [
        # Files.
        "json.load(open(p)), json.loads(open(p).read())",
        "open(p, 'w').write('%d' % n), open(p, 'wb').write(a.tobytes()), open(p, mode)",
        "graph.ParseFromString(open(p, 'rb').read()), keep(open(p, 'rb').read())",
        "np.loadtxt(open(p)), tf.gfile.GFile(p, 'w').write(s), open(p, 'w').close()",
        "for line in open(p, 'rb'): re.compile(b'a')",
        "for line in open(p, encoding='utf-8'): f(line)",
        "for line in open(p, 'rU'): f(line)",
        # Strings.
        "np.frombuffer(gzip.open(p).read(4)), np.fromstring(s, sep=' '), bytearray(9)",
        "hashlib.md5(s.encode('utf-8')), bytes_feature(s.encode('utf8')), model.encode(x)",
        "b''.join([a.tobytes()]), ''.join(words), struct.pack('%sf' % n, x), bytes(b'a')",
        "s.translate(table), re.sub('a', '', s), d.update(s), d.get(k), sys.stdout.readline()",
        "as_bytes = sys.version_info[0] < 3 and str or (lambda s: s.encode('latin1'))",
        "''.join(chr(ord(c) + 1) for c in s), chr(n)",
        "log = ''\nlog += '%d' % n\nopen(p, 'w').write(log)",
        # Lists, division and methods.
        "tf.train.AdamOptimizer().apply_gradients(zip(a, b)), np.array(range(3))",
        "from tensorflow.python.ops import nn_ops\nnn_ops.softmax(a) / b",
        "from progress.bar import Bar\nBar().next()",
        # Orders.
        "d = {}\nx = sorted(d.items()), sum(d.values()), len(d), max(d), dict((k, 0) for k in d)",
        "d = {}\nfor k in d:\n    if k: e[k] = d[k] + 1",
        "d = {'rate': 1}\nfor k, v in d.items(): print(k)",
        "words = list(set(text))\nwords.sort()",
        "class A:\n    def __hash__(self): return hash(self.name)",
        # Numbers.
        "n = int(math.ceil(x) + 1), math.floor(x) > 2, a[:math.ceil(x)]",
        "n = math.ceil(x)\nnp.zeros((n, 2))",
        "best = None\nif best is None or x > best: best = x",
        # Generators.
        "def f(xs):\n    try: yield next(xs)\n    except StopIteration: return",
        "def f(xs):\n    yield next(xs, 0)",
        "def f(xs):\n    return next(xs)",
        "from itertools import count\ndef f():\n    ids = count()\n    yield next(ids)",
        # Patterns.
        r"re.findall(r'\w+', s, re.U), re.compile(r'(?u)\w'), re.match(r'\w', s, flags)",
        "re.split(' +', s), re.split('(?=a)', s), re.sub('a*', '', s), re.split('(', s)",
        "s = 'a*'\ns.split(t)",
        # Images.
        "a.resize((2, 2))\nb = a.resize(size, 3), a.resize(size, resample=3), np.resize(a, 2)",
    ],
)
def test_what_needs_nothing_stays(code):
    assert converted(code) == code


@pytest.mark.parametrize(
    ("code", "new"),
    [
        ("np.save(open(p, 'w'), a)", "np.save(open(p, 'wb'), a)"),
        ("struct.unpack('i', open(p).read(4))", "struct.unpack('i', open(p, 'rb').read(4))"),
        ("open(p, 'wb').write('a')", "open(p, 'w').write('a')"),
        ("print >>open(p, 'wb'), 1", "print(1, file=open(p, 'w'))"),
        ("save(file(p, 'wb'))", "save(python2_files.open(p, 'wb'))"),
        ("csv.reader(gzip.open(p))", "csv.reader(python2_files.open(p, using=gzip.open))"),
        (
            "f = open(p) if n else g\nh = f\nnext(h)",
            "f = python2_files.open(p) if n else g\nh = f\nnext(h)",
        ),
        (
            "with env.begin() as t: t.put(k, a.tobytes())",
            "with env.begin() as t: t.put(python2_strings.binary(k), a.tobytes())",
        ),
        ("optimizer.apply_gradients(zip(a, b))", "optimizer.apply_gradients(list(zip(a, b)))"),
        ("s.decode(args.encoding)", "python2_strings.decode(s, args.encoding)"),
        ("d = {}\nfor k in d: f(k)", "d = python2_order.Dict()\nfor k in d: f(k)"),
        ("n = math.ceil(x) * 2", "n = float(math.ceil(x)) * 2"),
        ("b = a.resize(size)", "b = pillow6.resize(a, size)"),
        (
            "b = Image.open(p).convert('L').resize(size=s)",
            "b = Image.open(p).convert('L').resize(size=s, resample=Image.NEAREST)",
        ),
        (
            "def f(xs):\n    try: yield next(xs)\n    except StopIteration: raise",
            "@generators.ends_on_stop_iteration\n"
            "def f(xs):\n    try: yield next(xs)\n    except StopIteration: raise",
        ),
        ("g = (next(i) for i in xs)", "g = generators.until_stopped(next(i) for i in xs)"),
        (
            "def a(): raise StopIteration\ndef b(): a()\ndef c(): yield b()",
            "def a(): raise StopIteration\ndef b(): a()\n"
            "@generators.ends_on_stop_iteration\ndef c(): yield b()",
        ),
        (
            "class A(object):\n    def __eq__(self, b): return 1",
            "class A(object):\n    def __eq__(self, b): return 1\n\n    __hash__ = object.__hash__",
        ),
    ],
)
def test_a_change_is_as_small_as_the_source_allows(code, new):
    assert converted(code) == new


@pytest.mark.parametrize(
    ("code", "is_python2"),
    [
        ("xs = map(f, ys)\nxs[0]", True),
        ("xs = map(f, ys)\nif a: xs = list(xs)\nxs[0]", False),
        ("order = range(9)\nnp.random.shuffle(order)", True),
        ("range(9)[0], len(range(9)), np.array(range(9))", False),
        ("[0] + range(9)", True),
        ("xs = zip(a, b)\nxs.sort()", True),
        ("np.array(map(float, xs))", True),
        ("d = {}\nd.keys() + ks", True),
        ("frame.keys() + 'a'", False),
        ("csv.reader(open(p, 'rb'))", True),
        ("pickle.load(open(p))", True),
        ("csv.reader(open(p)), pickle.load(open(p, 'rb'))", False),
        ("iter(xs).next()", True),
        ("batches.next()", False),
        ("'a'.decode('utf-8')", True),
        ("sorted(xs, cmp=f)", True),
        (
            "def pairs(): return zip(a, b)\ndef size(xs): return len(xs)\nys = pairs()\nsize(ys)",
            True,
        ),
        ("def size(xs):\n  if a: xs = list(xs)\n  return len(xs)\nsize(zip(a, b))", False),
        ("def first(n, xs): return n[0]\nfirst(a, xs=zip(a, b))", False),
        ("long(3)", True),
        ("xs[: n / 2]", True),
        ("tf.train.BytesList(value=['a'])", True),
        ("f.bytes_list.value[0].split(' ')", True),
        ("f.bytes_list.value[0].decode().split(' ')", False),
        ("tf.py_func(lambda s: s + '.npy', [x], t)", True),
        ("tf.py_func(lambda s: s == 'train', [x], t)", True),
        ("import queue\ntf.py_func(lambda s: s == 'train', [x], t)", False),
        ("def f(s):\n  if b: s = s.decode()\n  return s + '.npy'\ntf.py_func(f, [x], t)", False),
    ],
)
def test_a_use_that_fails_on_python_3_shows_python_2(code, is_python2):
    assert converted(f"{code}\nx = 7 / 2", IMPORTS).endswith("7 // 2") == is_python2


@pytest.mark.parametrize(
    ("other", "is_float"),
    [
        ("model.Model().mean(2)", True),
        ("model.Model().total = 1", False),
        ("class Counting(model.Model):\n    def reset(self): self.total = 0", False),
    ],
)
def test_an_attribute_has_a_type_where_no_other_file_can_set_it(other, is_float):
    model = (
        "class Model(object):\n    def __init__(self): self.total = 0.\n"
        "    def mean(self, n): return self.total / n\n"
    )
    texts, _ = rewrite_tree(
        {"model.py": model, "main.py": f"import model\nprint 1\n{other}\n"}, RULES
    )
    assert (texts["model.py"] == model) == is_float


def test_an_object_of_another_files_class_keeps_its_next():
    files = {
        "bars.py": "class Bar(Base): pass\n",
        "main.py": "import bars\nprint bars.Bar().next()\n",
    }
    assert rewrite_tree(files, RULES)[0]["main.py"].endswith("print(bars.Bar().next())\n")


@pytest.mark.parametrize(
    ("start", "own", "is_python2"),
    [
        ("", "from layers import dense", True),
        ("", "from .layers import dense", False),
        ("", "from layers import of_a_library", False),
        ("import sys\nsys.path.append('net')\n", "from layers import dense", False),
    ],
)
def test_a_bare_import_of_a_packages_own_module_shows_python_2(start, own, is_python2):
    files = {"net/__init__.py": f"{own}\n", "net/layers.py": "def dense(): pass\n"}
    texts, _ = rewrite_tree(files | {"main.py": f"{start}import net\nx = 7 / 2\n"}, RULES)
    assert texts["main.py"].endswith("7 // 2\n") == is_python2


def test_text_from_tensorflow_is_asked_about_where_the_evidence_conflicts():
    code = f"{TF1}tf.py_func(lambda s: s == 'train', [x], t)\nprint(1, 2)\n"
    findings = rewrite_sources({"main.py": code}, RULES).findings
    assert [f.line for f in findings if f.status is Status.LEFT] == [4]


@pytest.mark.parametrize(
    ("start", "others", "is_python2"),
    [
        ("", ["print 1", "print 2"], True),
        ("from __future__ import print_function\n", ["print 1"], True),
        ("", ["print 1"], False),
        ("", ["print 1", "print 2", "print(1, 2)"], False),
    ],
)
def test_an_undated_script_belongs_to_a_tree_that_shows_only_python_2(start, others, is_python2):
    files = {f"other{index}.py": f"{code}\n" for index, code in enumerate(others)}
    texts, result = rewrite_tree(files | {"main.py": f"{start}x = 7 / 2\n"}, RULES)
    assert texts["main.py"].endswith("7 // 2\n") == is_python2
    assert any(finding.status is Status.CHANGED for finding in result.findings) == is_python2


def test_a_relative_import_puts_no_list_around_the_range_of_a_loop():
    main = "from .b import n\nfor i in range(n):\n    print i\n"
    texts, _ = rewrite_tree({"p/__init__.py": "", "p/a.py": main, "p/b.py": "n = 2\n"}, RULES)
    assert "for i in range(n):" in texts["p/a.py"]


def test_a_python_3_generator_of_tf1s_day_still_ends():
    code = "def f():\n    yield f'{1}'\n    raise StopIteration"
    assert converted(code, TF1).endswith("    return")
    assert converted(code, "import tensorflow as tf\ntf.keras.ops.add\n") == code
    assert converted(code, "") == code


@pytest.mark.parametrize(
    ("pins", "is_nearest", "is_listed"),
    [
        ("Pillow==5.4.1", True, False),
        ("tensorflow-gpu==1.12.0", True, False),
        ("tensorflow==1.12.0\npillow>=8", False, False),
        ("tensorflow==1.15.0\npillow>=4", False, True),
    ],
)
def test_pins_show_the_pillow_of_a_python_3_program(pins, is_nearest, is_listed):
    files = {"src/main.py": f"{TF1}small = Image.open(p).resize(s)\n", "requirements.txt": pins}
    texts, result = rewrite_tree(files, [*RULES, "requirements"])
    assert ("NEAREST" in texts["src/main.py"]) == is_nearest
    listed = [
        f for f in result.findings if f.status is Status.CHANGED and "Pillow took" in f.message
    ]
    assert bool(listed) == is_listed


def test_the_call_for_strings_follows_the_import_of_tensorflow():
    code = "def main():\n    import tensorflow as tf\n    import os\n    print tf.Session()\n"
    assert rewrite(code, RULES)[0].splitlines()[3:6] == [
        "    from tfmigrate_compat.python2_tensorflow import restore_python2_strings",
        "",
        "    restore_python2_strings()",
    ]


def test_a_python_3_program_keeps_its_bytes():
    code = "import tensorflow as tf\nprint(f'{tf.Session().run(x)}', open(p).readline())\n"
    assert rewrite(code, RULES)[0] == code


@pytest.mark.parametrize(
    ("code", "is_left"),
    [
        ("for i in xs:\n    ys = [i for i in zs]\n    f(i)", True),
        ("ys = [i for i in zs]\nfor i in xs:\n    f(i)", False),
        ("for i in xs:\n    f([i for i in zs])", False),
    ],
)
def test_a_variable_that_a_comprehension_overwrote_is_reported(code, is_left):
    findings = rewrite_sources({"main.py": f"print 1\n{code}\n"}, RULES).findings
    assert any("outlives" in finding.message for finding in findings) == is_left
