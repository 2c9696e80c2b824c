import pytest

from tests.codemods.rewriting import rewrite_tree

OLD = "import tensorflow as tf\ntf.Session()\n"


def last_line(code, header=OLD):
    return rewrite_tree({"main.py": f"{header}{code}\n"})[0]["main.py"].splitlines()[-1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a[[[0, 1], [1, 0]]]", "a[[0, 1], [1, 0]]"),
        ("a[[slice(2)] * n + [0]]", "a[tuple([slice(2)] * n + [0])]"),
        ("where = [slice(n) for n in sizes]\na[where] = 1", "a[tuple(where)] = 1"),
        ("a[[..., 0]]", "a[..., 0]"),
        ("open(p, mode='U')", "open(p, mode='r')"),
        ("import io\nio.open(p, 'rbU')", "io.open(p, 'rb')"),
        ("import json\njson.loads(s, encoding=e)", "json.loads(s)"),
    ],
)
def test_what_is_refused_or_read_anew_is_respelled(before, after):
    assert last_line(before) == after


@pytest.mark.parametrize(
    "code", ["a[[0, 1]]", "a[['x', 'y']]", "a[[i, j]]", "a[[[0, 1]], 2]", "f.open(p, 'rU')"]
)
def test_near_misses_stay(code):
    assert last_line(code) == code


def test_an_index_in_current_code_stays():
    header = "import tensorflow as tf\ntf.random.set_seed(0)\n"
    assert last_line("a[[[0, 1], [1, 0]]]", header) == "a[[[0, 1], [1, 0]]]"
