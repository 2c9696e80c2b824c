import subprocess
import sys

import pytest

import tfmigrate
from tests.codemods.rewriting import rewrite_tree
from tests.migrator.trees import write

TF = "import tensorflow as tf\n"
CORE = ["tensorflow>=2.16", "numpy<2.6"]


def installation(code, **others):
    files = {path.replace("__", "/", 1) + ".py": text for path, text in others.items()}
    return rewrite_tree({"main.py": TF + code, **files}, ["requirements"])[1].installation


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("from sklearn.svm import SVC\nimport yaml, pylab", "matplotlib pyyaml scikit-learn<1.8"),
        ("def f():\n    import pandas", "pandas<3"),
        ("import cv2", "opencv-python-headless<5"),
        ("import cv2\ncv2.xfeatures2d.SURF_create()", "opencv-contrib-python-headless<5"),
        ("from google.cloud import storage", "google-cloud-storage"),
        ("import pkg_resources", "setuptools<81"),
        ("try:\n    import ujson\nexcept ImportError:\n    import json", "ujson"),
        ("import os, cPickle, urllib2, imp, __builtin__\nfrom . import scipy", ""),
        ("import moviepy", "moviepy>=1.0.3,<2"),
        ("from pyDOE import lhs", "pydoe<0.4"),  # The last that draws from NumPy's seed.
        ("import pandas as pd\npd.read_hdf(path)", "pandas<3 tables"),
        ("import torch", "torch"),
        ("import GPUtil", "gputil setuptools<81"),
    ],
)
def test_an_import_is_named_by_its_distribution(code, wanted):
    found = installation(code)
    assert (found.requirements, found.unknown) == (CORE + wanted.split(), [])


@pytest.mark.parametrize(("module", "since"), [("imghdr", "3.13"), ("asyncore", "3.12")])
def test_a_module_that_left_python_is_installed_where_it_is_gone(module, since):
    last = installation(f"import {module}").requirements[-1]
    assert last == f'standard-{module}; python_version >= "{since}"'


@pytest.mark.parametrize(
    ("handler", "unknown"),
    [
        ("except ImportError:\n    pass", []),
        ("except:\n    print('slow')", []),
        ("except (OSError, ImportError):\n    sys.exit('install it')", ["fastnms"]),
        ("except ImportError:\n    raise", ["fastnms"]),
        ("except KeyError:\n    pass", ["fastnms"]),
    ],
)
def test_an_unknown_name_is_told_and_never_installed(handler, unknown):
    found = installation(f"import sys\ntry:\n    import fastnms\n{handler}\n")
    assert (found.requirements, found.unknown) == (CORE, unknown)


def test_the_trees_own_modules_are_not_installed():
    code = "import wget, easydict, helpers\nfrom lib import made_by_protoc"
    found = installation(code, wget="", lib__easydict="", lib__helpers="")
    assert (found.requirements, found.unknown) == (CORE, [])


def test_a_module_in_a_package_hides_no_library():
    files = {"main.py": f"{TF}import lmdb, io_.lmdb", "io_/lmdb.py": "", "io_/__init__.py": ""}
    assert rewrite_tree(files, ["requirements"])[1].requirements == [*CORE, "lmdb"]


def test_what_is_large_or_needs_a_compiler_cannot_break_the_line():
    found = installation("import dlib", convert="import torch, tqdm, scipy")
    assert (found.requirements, found.apart) == ([*CORE, "scipy", "tqdm"], ["dlib", "torch"])
    assert found.unchecked == ["tqdm"]


HUB = "import tensorflow_hub as hub\n"


@pytest.mark.parametrize("name", ["Module", "load"])
def test_only_the_tf1_api_of_hub_needs_the_older_release_and_estimator(name):
    texts, result = rewrite_tree({"a.py": HUB, "b.py": f"{HUB}hub.{name}"}, ["library-imports"])
    is_old = name == "Module"
    assert ("estimator_repairs" in texts["a.py"]) == is_old
    wanted = {"tensorflow-hub<0.16", "tensorflow-estimator>=2.15"}
    assert wanted & set(result.requirements) == (wanted if is_old else set())


def test_a_library_that_needs_numpys_old_names_finds_them(tmp_path):
    pytest.importorskip("numpy")
    code = (
        "def f():\n    import imgaug\nimport imgaug.sizes\nimport imgaug as ia\nprint(ia.sizes.N)"
    )
    files = tfmigrate.rewrite({"main.py": code}).files
    assert files["main.py"].count("numpy_aliases") == 2
    sizes = "import numpy as np\nN = len(np.sctypes['uint'])\n"
    write(tmp_path, files | {"imgaug/sizes.py": sizes})
    assert subprocess.check_output([sys.executable, "main.py"], cwd=tmp_path, text=True) == "4\n"
