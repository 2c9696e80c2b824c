import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

RULES = ["numpy-arrays"]
START = "import math\nimport numpy as np\n"

# Each program's `r`, as NumPy 1.18.5 gives it: dtype, shape and values.
OLD_RESULTS = [
    ("r = np.ones(1, np.uint8) * 256", "uint16 (1,) [256]"),
    ("r = -1 * np.ones(1, np.uint8)", "int16 (1,) [-1]"),
    ("r = np.ones(1, np.int8) + 300", "int16 (1,) [301]"),
    ("def f(x):\n return x * 2**8\nr = f(np.ones(1, np.uint8))", "uint16 (1,) [256]"),
    ("def f(x):\n return x * 256\nf(2)\nr = f(np.ones(1, np.uint8))", "uint16 (1,) [256]"),
    ("r = np.ones(1).astype('float32') / np.float64(2)", "float32 (1,) [0.5]"),
    ("steps = np.ones(2)\nr = np.ones(1, np.float32) * steps[1]", "float32 (1,) [1.0]"),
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
        "def f(x): return x * 256, -1 * x, np.uint8(200) * 1000, np.ones(1, np.uint16) * 256",
        "np.ones(3, np.uint8) * 2, np.ones(3, np.uint8) / 256, np.ones(3, np.uint8)[i] * 2",
        "x = np.ones(3, np.float32)\nx / np.sqrt(x), x - np.mean(x), np.ones(3) / np.sqrt(2)",
        "import tensorflow as tf\ntf.zeros([3], np.uint8) * 256",
        "np.load(p), np.load(p, allow_pickle=False).item()",
        "np.save('a', [[1, 2], [f(v), 3]]), np.load('a')",
    ],
)
def test_near_misses(code):
    assert rewrite(f"{START}{code}\n", RULES)[1].changed == {}


@pytest.mark.parametrize(
    "reading", ["cv2.imread(p)", "np.array(Image.open(p).convert('RGB'))", "np.uint8(x[:, None])"]
)
def test_pixels_are_followed_between_files(reading):
    labels = "def packed(colours):\n    return colours[..., 0] + 256 * colours[..., 1] - 128\n"
    main = f"{START}import cv2, labels\nfrom PIL import Image\nlabels.packed({reading})\n"
    texts, _ = rewrite_tree({"labels.py": labels, "main.py": main}, RULES)
    assert texts["labels.py"].endswith("+ numpy1.weak(256) * colours[..., 1] - 128\n")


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


def test_objects_that_python_2_saved_still_load():
    text, _ = rewrite(f"{START}print np.load(p).item()\n", [*RULES, "python-2"])
    assert text.endswith('print(np.load(p, encoding="latin1", allow_pickle=True).item())\n')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.load(x.tostring()).item()", "np.load(x.tobytes(), allow_pickle=True).item()"),
    ],
)
def test_old_names_inside_changed_arrays_are_replaced(before, after):
    assert rewrite(f"{START}{before}\n", [*RULES, "numpy"])[0] == f"{START}{after}\n"


@pytest.mark.parametrize(
    "code",
    [
        "def read(): return [line.split() for line in f]\nnp.array(read()[:9] + more)",
        "np.array(model.get_weights())",
        "np.array(list(zip(sentences, labels)))",
        "np.array(sess.run([np.ones(2), step]))",
        "np.array([[ids[word] for word in words] for words in texts])",
        "np.array([list(map(int, line.split())) for line in f])",
        "class Memory:\n def __init__(self): self.steps = []\n"
        " def add(self, reward): self.steps.append([np.ones(4), reward])\n"
        " def all(self): return np.array(self.steps)",
    ],
)
def test_a_list_that_can_be_ragged_is_saved_as_objects(code):
    saving = code.replace("np.array(", "np.save('rows', ")
    text, _ = rewrite(f"{START}{saving}\nnp.load('rows.npy')\n", RULES)
    assert text.endswith("np.load('rows.npy', allow_pickle=True)\n")
