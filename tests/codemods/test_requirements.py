import re
from pathlib import Path

import pytest

from tests.codemods.rewriting import rewrite_tree
from tfmigrate import compat
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.formats.requirements import SHIM_NEEDS

TF = "import tensorflow as tf\n"


def updated(text, code=TF):
    texts, result = rewrite_tree({"requirements.txt": text, "main.py": code}, ["requirements"])
    return texts["requirements.txt"], result


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tensorflow==0.10.0rc0", "tensorflow>=2.16"),
        ("TensorFlow >= 1.4, < 2.0 ; os_name == 'posix'", "TensorFlow>=2.16 ; os_name == 'posix'"),
        ("tensorflow_gpu~=1.15  # fast\n", "tensorflow>=2.16  # fast\n"),
        ("tensorflow-gpu\nnumpy<2\n", "tensorflow>=2.16\nnumpy\n"),
        ("tensorflow-gpu\nnumpy==1.26.4\n", "tensorflow>=2.16\nnumpy\n"),
        ("tensorflow==1.*\nnumpy<1.17\nscipy>=0.18\n", "tensorflow>=2.16\nnumpy\nscipy>=0.18\n"),
    ],
)
def test_old_pins_are_updated(before, after):
    assert updated(before)[0] == after


@pytest.mark.parametrize(
    "text",
    [
        "tensorflow\n",
        "tensorflow==2.17.0\n",
        "tensorflow~=2.4\n",
        "# tensorflow==1.4\n",
        "tensorflow-hub==0.1\nnumpy==1.11\n",
    ],
)
def test_other_lists_are_left(text):
    assert updated(text, TF)[1].changed == {}


def test_only_what_is_needed_is_added():
    code = "import tf_slim as slim\nfrom tfmigrate_compat.scipy_misc import imread\n"
    text, result = updated("tensorflow==1.4\npillow\n", code)
    assert text == "tensorflow>=2.16\ntf-slim\npillow\n"
    assert result.requirements == ["tensorflow>=2.16", "tf-slim", "Pillow"]


def test_estimator_programs_get_the_last_version_that_has_them():
    code = f"{TF}import os\nos.environ['TF_USE_LEGACY_KERAS'] = '1'\ntf.estimator.Estimator(f)\n"
    assert updated("tensorflow\n", code)[0] == "tensorflow==2.15.*\ntf-keras==2.15.*\n"
    prose = f'{TF}"""Like\ntf.estimator.Estimator, with TF_USE_LEGACY_KERAS.\nimport tf_slim\n"""\n'
    assert rewrite_tree({"main.py": prose})[1].requirements == ["tensorflow>=2.16"]


def test_each_list_serves_its_own_folder():
    files = {
        "a/requirements.txt": "tensorflow==1.4\n",
        "a/main.py": TF,
        "b/main.py": f"{TF}tf.estimator.Estimator(f)\n",
    }
    assert rewrite_tree(files, ["requirements"])[0]["a/requirements.txt"] == "tensorflow>=2.16\n"


def test_a_locked_list_is_reported():
    result = updated("tensorflow==1.4 \\\n    --hash=sha256:00\n")[1]
    assert (result.changed, [f.status for f in result.findings]) == ({}, [Status.LEFT])


@pytest.mark.parametrize(("library", "package"), [("tf_slim", "tf-slim"), ("PIL", "Pillow")])
def test_the_needs_of_the_shim_are_all_listed(library, package):
    importers = {
        file.stem
        for file in Path(compat.__file__).parent.glob("*.py")
        if re.search(rf"^(from|import) {library}\b", file.read_text(), re.M)
    }
    assert importers <= {name for name, needs in SHIM_NEEDS.items() if package in needs}
