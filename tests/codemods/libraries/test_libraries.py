from pkgutil import resolve_name

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.libraries import other_names as libraries
from tfmigrate.codemods.rules.libraries.successors import generated
from tfmigrate.compat import old_libraries

RULES = ["libraries", "numpy", "scipy"]
SHIM = "from tfmigrate_compat import old_libraries"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from scipy.sparse.linalg.eigen.arpack import eigsh",
            "from scipy.sparse.linalg import eigsh",
        ),
        (
            "import scipy.ndimage.filters as fi\nfi.sobel(x)",
            "from scipy import ndimage\nndimage.sobel(x)",
        ),
        (
            "from scipy import ndimage\nndimage.interpolation.zoom(x)",
            "from scipy import ndimage\nndimage.zoom(x)",
        ),
        ("from scipy.stats.stats import *", "from scipy.stats import *"),
        ("from scipy import fft\nfft.rfft(x)", "from scipy import fft\nfft.rfft(x)"),
        ("from scipy.optimize.nnls import nnls", "from scipy.optimize import nnls"),
        ("from scipy.optimize.nnls import *", "from scipy.optimize import *"),
        (
            "import scipy.optimize.nnls\nscipy.optimize.nnls(a, b)",
            "import scipy\nscipy.optimize.nnls(a, b)",
        ),
        (
            "import yaml\nyaml.load(stream=f)",
            "import yaml\nyaml.load(stream=f, Loader=yaml.FullLoader)",
        ),
        (
            "from sklearn.cross_validation import KFold",
            "from tfmigrate_compat.old_sklearn import kfold as KFold",
        ),
        ("from scipy import argmax", "from numpy import argmax"),
        ("from sklearn.externals import joblib", "import joblib"),
        (
            "from sklearn.datasets.samples_generator import make_blobs",
            "from sklearn.datasets import make_blobs",
        ),
        (
            "from collections import Iterable, deque",
            "from collections import deque\nfrom collections.abc import Iterable",
        ),
        ("import time\ntime.clock()", "import time\ntime.process_time()"),
        ("import imp\nimp.load_source(a, b)", f"{SHIM}\nold_libraries.load_source(a, b)"),
        ("from PIL import Image\nImage.ANTIALIAS", "from PIL import Image\nImage.LANCZOS"),
        (
            "import PIL\nself.font.getsize(t)",
            f"import PIL\n{SHIM}\nold_libraries.getsize(self.font, t)",
        ),
        ("import PIL, os\nos.path.getsize(p)", "import PIL, os\nos.path.getsize(p)"),
        (
            "import yaml\nyaml.load(open(p))",
            "import yaml\nyaml.load(open(p), Loader=yaml.FullLoader)",
        ),
        ("import pandas\nframe.as_matrix()", "import pandas\nframe.to_numpy()"),
        ("import h5py\nh5py.File(p)['a']", "import h5py\nh5py.File(p)['a']"),
        (
            "import h5py\nh5py.File(p).create_group(g)",
            'import h5py\nh5py.File(p, mode="a").create_group(g)',
        ),
    ],
)
def test_conversions(before, after):
    text, result = rewrite(f"{before}\n", RULES)
    assert text == f"{after}\n"
    assert {finding.status for finding in result.findings} <= {Status.CONVERTED}


@pytest.mark.parametrize(
    "code",
    [
        "from sklearn.cross_validation import StratifiedShuffleSplit, train_test_split",
        "from sklearn import cross_validation\ncross_validation.LeavePOut(9, 3)",
        "from scipy.signal import cwt",
        "from scipy.sparse.linalg.eigen.arpack.arpack import _arpack",
        "import scipy.misc\nscipy.misc.lena()",
        "from numpy.core.umath_tests import inner1d",
        "import numpy as np\nnp.who()",
    ],
)
def test_every_run_reports_a_name_without_successor(code):
    first, before = rewrite(f"{code}\n", RULES)
    for result in (before, rewrite(first, RULES)[1]):
        assert any(finding.status is Status.LEFT for finding in result.findings)


@pytest.mark.parametrize(
    "code",
    [
        "from scipy.optimize import nnls\nnnls(a, b)",
        "from scipy import stats\nstats.vonmises.pdf(x, 1)",
        "from numpy.lib.stride_tricks import as_strided, sliding_window_view",
        "from scipy.ndimage import measurements\nmeasurements.sum_labels(x)",
        "import scipy.signal\nscipy.signal.added_next_year(x)",
        "import yaml\nyaml.load(f, loader), yaml.load(*both), yaml.load(f, **more)",
        "import h5py\nh5py.File(p)  # Unlike f.create_group(g), this only reads.",
    ],
)
def test_what_still_works_is_left_in_peace(code):
    result = rewrite(f"{code}\n", RULES)[1]
    assert (result.changed, result.findings) == ({}, [])


def test_a_module_beside_the_script_hides_the_library():
    code = "import imp, fractions\nimp.find_module(a), fractions.gcd(a, b)\n"
    files = {"a/main.py": code, "a/imp.py": "", "a/fractions.py": "", "b/main.py": code}
    result = rewrite_tree(files, RULES)[1]
    assert {finding.path for finding in result.findings} == {*result.changed} == {"b/main.py"}


def test_an_import_with_a_fallback_is_not_reported():
    code = "try:\n    from scipy.signal import cwt\nexcept ImportError:\n    cwt = None\n"
    assert rewrite(code, RULES)[1].findings == []


def _moves(old, new):
    return new and new.replace(":", ".") != old


@pytest.mark.parametrize("library", ["librosa", "networkx", "numpy", "scipy", "skimage", "sklearn"])
def test_every_generated_successor_exists(library):
    pytest.importorskip(library)
    found = [resolve_name(new) for old, new in generated(library).items() if _moves(old, new)]
    assert found


@pytest.mark.parametrize(
    "library", sorted({old.partition(".")[0] for old in libraries.SUCCESSORS.moves})
)
def test_every_listed_successor_exists(library):
    pytest.importorskip("importlib" if library == "imp" else library)
    for old, new in libraries.SUCCESSORS.moves.items():
        if old.partition(".")[0] == library:
            assert resolve_name(new.replace("tfmigrate_compat", "compat")) is not None


def test_the_shim(tmp_path):
    (tmp_path / "a-b").write_text("def f(x, y=1, *z): pass")
    loaded = old_libraries.load_source("loaded_by_path", str(tmp_path / "a-b"))
    assert old_libraries.getargspec(loaded.f) == (["x", "y"], "z", None, (1,))


def test_text_sizes_are_those_of_pillow_9():
    pytest.importorskip("PIL")
    from PIL import ImageFont

    font = ImageFont.load_default_imagefont()
    sizes = [old_libraries.textsize(None, text, font) for text in ("cat: 9%", "a\nbj")]
    assert sizes == [(42, 11), (12, 26)]
