"""Restoring a library's old default must not open more than the program needs."""

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

ELSEWHERE = "def fill(group):\n    group.create_dataset('x', data=1)\n"


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("with h5py.File(p) as old, h5py.File(q, 'w') as new:\n    new['x'] = old['x'][:]", None),
        ("f = h5py.File(p)\nrows = f['x'][:]\nrows[0] = len(f['y'])", None),
        ("f = h5py.File(p)\nf = h5py.File(q, 'w')\nf['x'] = 1", None),
        ("f = h5py.File(p)\nf['x'] = 1", "converted"),
        ("with h5py.File(p) as f:\n    rows = f['a']['b']\n    rows[0] = 1", "converted"),
        ("f = h5py.File(p)\ndel f.attrs['x']", "converted"),
        ("f = h5py.File(p)\ndef add():\n    f.get('a').create_group('b')", "converted"),
        (
            "class A:\n  def a(s):\n    s.f = h5py.File(p)\n  def b(s):\n    s.f['x'] = 1",
            "converted",
        ),
        ("fill(h5py.File(p))", "changed"),
    ],
)
def test_an_hdf5_file_is_opened_for_writing_only_if_it_may_be_written(code, status):
    text, result = rewrite(f"import h5py\n{ELSEWHERE}{code}\n")
    assert [finding.status for finding in result.findings] == ([status] if status else [])
    assert ("h5py.File(p, mode='a')" in text) == bool(status)


def test_each_load_of_pickles_is_listed_and_bytes_in_memory_get_none():
    texts, result = rewrite_tree(
        {
            "save.py": "import numpy as np\nnp.save('a.npy', {'loss': [1]})\n",
            "load.py": "import numpy as np\nprint(np.load('a.npy'))\n",
            "serve.py": "import io\nimport numpy as np\ndata = io.BytesIO(upload)\nnp.load(data)\n",
        }
    )
    assert [path for path, text in texts.items() if "allow_pickle" in text] == ["load.py"]
    assert [(f.path, f.status) for f in result.findings] == [("load.py", "changed")]
