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
        ("fill(h5py.File(p))", "converted"),
        ("show(h5py.File(p))\nfill(h5py.File(q, 'w'))", None),
        ("def copy(a, b):\n    b['x'] = a['x'][:]\ncopy(h5py.File(p), h5py.File(q, 'w'))", None),
        ("row = h5py.File(p)['x'][i]\nrow[0] = 1", None),
        ("def store():\n    return h5py.File(p)\nstore()[name][i] = 1", "converted"),
        ("saving.save_weights_to_hdf5_group(h5py.File(p), layers)", "converted"),
    ],
)
def test_an_hdf5_file_is_opened_for_writing_only_if_it_may_be_written(code, status):
    text, result = rewrite(f"import h5py\n{ELSEWHERE}{code}\n")
    assert [finding.status for finding in result.findings] == ([status] if status else [])
    assert ("h5py.File(p, mode='a')" in text) == bool(status)


def test_an_hdf5_file_that_another_module_writes_is_opened_for_writing():
    main = "import h5py\nimport store\nstore.fill(h5py.File(p))\n"
    texts, _ = rewrite_tree({"main.py": main, "store.py": ELSEWHERE})
    assert "mode='a'" in texts["main.py"].replace('"', "'")


TF1, TF2 = (
    "import tensorflow as tf\ntf.Session()\n",
    "import tensorflow as tf\ntf.summary.create_file_writer(p)\n",
)


@pytest.mark.parametrize(
    ("code", "is_pickled"),
    [
        ("np.load(os.path.join(folder, 'history_%d.npy' % run))", True),
        ("np.load(f'{folder}/history.npy')", True),
        ("np.load('history/weights.npy')", False),
        ("np.load(path)", False),
        (TF1 + "np.load(path)", True),
        (TF1 + "np.load(folder + '/mean.npy')", False),
        (TF1 + "np.load(io.BytesIO(upload)).item()", False),
        (TF1 + "from flask import request\nnp.load(request.files['a'])", False),
        (TF2 + "np.load('history.npy').item()", False),
        ("limit = np.load(path)['limit'].item()", False),
        ("words = np.load(path)['words'].item()\nwords['a']", True),
    ],
)
def test_pickles_are_allowed_only_on_a_load_of_objects_and_each_is_listed(code, is_pickled):
    texts, result = rewrite_tree(
        {
            "save.py": "import numpy as np\nnp.save('out/history.npy', {'loss': [1]})\n",
            "load.py": f"import io, os\nimport numpy as np\n{code}\n",
        }
    )
    assert ("allow_pickle" in texts["load.py"]) == is_pickled
    listed = [f.path for f in result.findings if (f.rule, f.status) == ("numpy-arrays", "changed")]
    assert listed == ["load.py"] * is_pickled
