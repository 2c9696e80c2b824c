import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

RULES = ["numpy-arrays"]
START = "import math\nimport numpy as np\n"

# Each program's `r`, as NumPy 1.18.5 gives it: dtype, shape and values.
OLD_RESULTS = [
    ("r = int(np.searchsorted([1, 2], np.ones(1) * 1.5))", "int64 () 1"),
    (
        "y = np.ones((4, 1)).astype(np.float32)\nfor i in range(4):\n r = int(2 * y[i])",
        "int64 () 2",
    ),
    ("for row in np.ones([2, 1]):\n r = math.exp(row - 1)", "float64 () 1.0"),
    ("def f(x):\n return np.argmax(x, axis=1)\nr = float(f([[0, 1]]))", "float64 () 1.0"),
    ("w = np.ones(1)\nr = '%s %d%% %.1f' % (w, w, w)", "<U11 () [1.] 1% 1.0"),
    ("r = np.zeros(2)\nfor i in range(2):\n r[i] = np.ones(1) + i", "float64 (2,) [1.0, 2.0]"),
    ("r = int(np.where(np.arange(3) == 2)[0])", "int64 () 2"),
    ("r = np.array([s.split() for s in ('a b', 'c')])", "object (2,) [['a', 'b'], ['c']]"),
    ("r = np.array([s.split() for s in ('a', 'c')])", "<U1 (2, 1) [['a'], ['c']]"),
    ("r = np.asarray(list(zip([[1, 2]], [3])))", "object (1, 2) [[[1, 2], 3]]"),
    ("d = []\nd.append([np.ones(2), 1])\nr = np.shape(d)", "int64 (2,) [1, 2]"),
    ("r = np.uint8(200) * 2", "int64 () 400"),
    ("b = np.frombuffer(b'ab', np.uint8)\nr = b[0] * 256 + b[1]", "int64 () 24930"),
    ("r = np.ones(1, np.uint8) * 256", "uint16 (1,) [256]"),
    ("r = -1 * np.ones(1, np.uint8)", "int16 (1,) [-1]"),
    ("r = np.ones(1, np.int8) + 300", "int16 (1,) [301]"),
    ("r = np.ones(1).astype('float32') / np.sqrt(4)", "float32 (1,) [0.5]"),
    ("def f(n):\n return np.ones(1, np.float32) / np.sqrt(n)\nr = f(4)", "float32 (1,) [0.5]"),
    ("def f(n):\n return np.ones(1, np.float32) / np.sqrt(n)\nr = f([4])", "float64 (1,) [0.5]"),
]


@pytest.mark.parametrize(("code", "expected"), OLD_RESULTS)
def test_results_are_those_of_numpy_1(code, expected):
    np = pytest.importorskip("numpy")
    text, result = rewrite(f"{START}{code}\n", RULES)
    assert result.changed
    variables = {}
    exec(text.replace("tfmigrate_compat", "compat"), variables)
    r = np.asarray(variables["r"])
    assert f"{r.dtype} {r.shape} {r.tolist()}" == expected


@pytest.mark.parametrize(
    "code",
    [
        "int(np.ceil(n / 2)), int(x[0]), float(np.ones(3)[1]), int(np.argmax(x))",
        "x = np.ones(3)\nx = x.sum()\nint(x)",
        "def f(int): int(np.ones(1))",
        "x = np.zeros((2, 3))\nx[0] = np.ones(3)",
        "x = np.empty(2, object)\nx[0] = np.ones((1, 3))",
        "np.array(x), np.array([1, n]), np.array([f(v) for v in x]), np.array(zip(a, b), object)",
        "np.ones(3, np.uint8) * 2, np.ones(3, np.uint8) / 256, np.ones(3, np.uint8)[i] * 2",
        "x = np.ones(3, np.float32)\nx / np.sqrt(x), x - np.mean(x), np.ones(3) / np.sqrt(2)",
        "f = lambda rows: np.array(rows)",
        "import tensorflow as tf\ntf.zeros([3], np.uint8) * 256",
        "np.load(p), np.load(p, allow_pickle=False).item()",
    ],
)
def test_near_misses(code):
    assert rewrite(f"{START}{code}\n", RULES)[1].changed == {}


def test_a_fetched_tensor_has_its_rank():
    code = "import tensorflow as tf\nw = tf.Variable(tf.zeros([1]))\n_, v = s.run([step, w])\n"
    assert "float(np.squeeze(v))" in rewrite(f"{code}float(v)\n", RULES)[0]


def test_ragged_lists_are_followed_between_files():
    helpers = f"{START}def batches(data):\n    return np.array(data)\n"
    helpers += "def other(data):\n    return np.array(data)\n"
    train = (
        "import helpers\ndef train(pairs):\n    helpers.batches(pairs)\ntrain(list(zip(x, y)))\n"
    )
    texts, _ = rewrite_tree({"helpers.py": helpers, "train.py": train}, RULES)
    assert "numpy1.array(data)\ndef other(data):\n    return np.array(data)" in texts["helpers.py"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.load(p).item()", "np.load(p, allow_pickle=True).item()"),
        ("d = np.load((p)  # (a)\n)\nd[()]", "d = np.load((p), allow_pickle=True  # (a)\n)\nd[()]"),
        ("np.save('a', {})\nnp.load('a',)", "np.save('a', {})\nnp.load('a', allow_pickle=True,)"),
    ],
)
def test_objects_still_load(before, after):
    assert rewrite(f"{START}{before}\n", RULES)[0] == f"{START}{after}\n"


def test_a_long_chain_of_assignments_is_read():
    code = "x = np.ones(1)\n" + "x = x + 1\n" * 3000 + "int(x)\nint(np.ones(1))\n"
    assert rewrite(START + code, RULES)[0].endswith("int(np.squeeze(np.ones(1)))\n")


def test_objects_that_python_2_saved_still_load():
    text, _ = rewrite(f"{START}print np.load(p).item()\n", [*RULES, "python-2"])
    assert text.endswith('print(np.load(p, encoding="latin1", allow_pickle=True).item())\n')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.int(np.fromstring(s, np.int))", "int(np.squeeze(np.frombuffer(s, int).copy()))"),
        ("int(np.array([x], copy=False))", "int(np.squeeze(np.asarray([x])))"),
        ("np.uint8(np.int(x)) * 2", "np.int64(np.uint8(int(x))) * 2"),
        ("np.load(x.tostring()).item()", "np.load(x.tobytes(), allow_pickle=True).item()"),
    ],
)
def test_old_names_inside_changed_arrays_are_replaced(before, after):
    assert rewrite(f"{START}{before}\n", [*RULES, "numpy"])[0] == f"{START}{after}\n"


def test_a_call_that_is_laid_out_oddly_still_shows_a_ragged_list():
    helpers = f"{START}def batches (data):\n    return np.array(data)\n"
    train = "import helpers\n(helpers.batches) (data=list(zip(x, y)))\n"
    texts, _ = rewrite_tree({"helpers.py": helpers, "train.py": train}, RULES)
    assert "numpy1.array(data)" in texts["helpers.py"]


@pytest.mark.parametrize(
    "code",
    [
        "def read(): return [line.split() for line in f]\nnp.array(read()[:9] + more)",
        "np.array(model.get_weights())",
        "np.array([[ids[word] for word in words] for words in texts])",
        "np.array([list(map(int, line.split())) for line in f])",
        "class Memory:\n def __init__(self): self.steps = []\n"
        " def add(self, reward): self.steps.append([np.ones(4), reward])\n"
        " def all(self): return np.array(self.steps)",
    ],
)
def test_lists_that_can_be_ragged(code):
    assert rewrite(f"{START}{code}\n", RULES)[0].endswith(
        code.replace("np.array", "numpy1.array") + "\n"
    )
