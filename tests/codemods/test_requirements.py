import tomllib

import pytest

from tests.codemods.rewriting import rewrite_tree
from tests.migrator.trees import CHECKOUT
from tfmigrate.codemods.findings import Status

TF = "import tensorflow as tf\n"
CURRENT = "tensorflow>=2.16\nnumpy<2.6\n"


def updated(text, code=TF):
    texts, result = rewrite_tree({"requirements.txt": text, "main.py": code}, ["requirements"])
    return texts["requirements.txt"], result


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tensorflow==0.10.0rc0", CURRENT.strip()),
        (
            "TensorFlow >= 1.4, < 2.0 ; os_name == 'posix'",
            "TensorFlow>=2.16 ; os_name == 'posix'\nnumpy<2.6",
        ),
        ("tensorflow_gpu~=1.15  # no --hash\n", "tensorflow>=2.16  # no --hash\nnumpy<2.6\n"),
        ("tensorflow-gpu\nnumpy<2\n", CURRENT),
        ("tensorflow-gpu\nnumpy==1.26.4\n", CURRENT),
        ("tensorflow==1.*\nnumpy<1.17\nscipy>=0.18\n", f"{CURRENT}scipy>=0.18\n"),
        ("tensorflow==1.4\nscipy==0.18\n", f"{CURRENT}scipy\n"),
    ],
)
def test_old_pins_are_updated(before, after):
    assert updated(before)[0] == after


@pytest.mark.parametrize(
    "text",
    [
        CURRENT,
        "tensorflow\nnumpy==2.1.3\n",
        "tensorflow==2.19.*\nnumpy\n",
        "tensorflow==2.17.0\n",
        "tensorflow~=2.4\nnumpy~=2.5.1\n",
        "# tensorflow==1.4\n",
        "tensorflow-hub==0.1\nnumpy==1.11\n",
    ],
)
def test_other_lists_are_left(text):
    assert updated(text, TF)[1].changed == {}


@pytest.mark.parametrize("tensorflow", ["tensorflow", "tensorflow-cpu>=2.4", "tensorflow==2.22.1"])
@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("", "numpy<2.6\n", Status.CONVERTED),
        ("NumPy  # arrays", "NumPy<2.6  # arrays", Status.CONVERTED),
        ("numpy >= 1.13, != 2.0.0, < 3", "numpy>=1.13,!=2.0.0,<2.6", Status.CONVERTED),
        ("numpy~=2.1", "numpy~=2.1,<2.6", Status.CONVERTED),
        ("numpy==2.*", "numpy==2.*,<2.6", Status.CONVERTED),
        ("numpy<=2.6", "numpy<2.6", Status.CONVERTED),
        ("numpy==2.6.0", "numpy<2.6", Status.CHANGED),
    ],
)
def test_no_list_allows_a_numpy_that_breaks_tensorflow(tensorflow, before, after, status):
    text, result = updated(f"{tensorflow}\n{before}")
    assert text == f"{tensorflow}\n{after}"
    assert [finding.status for finding in result.findings] == [status]
    assert updated(text)[1].changed == {}


def test_the_tf_extra_is_the_install_line():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    printed = updated("", "import tf_keras, tf_slim, tensorflow_estimator\n")[1].requirements
    assert project["optional-dependencies"]["tf"] == printed


@pytest.mark.parametrize(("name", "needs"), [("batch", []), ("prefetch_queue", ["tf-slim"])])
def test_only_slims_part_of_the_queue_shim_needs_tf_slim(name, needs):
    code = f"{TF}from tfmigrate_compat import queues\nqueues.{name}(x)\n"
    assert updated("", code)[1].requirements == [*CURRENT.split(), *needs]


def test_only_what_is_needed_is_added():
    code = "import tf_slim as slim\nfrom tfmigrate_compat.scipy_misc import imread\n"
    text, result = updated("tensorflow==1.4\npillow\n", code)
    assert text == f"{CURRENT}tf-slim\npillow\n"
    assert result.requirements == [*CURRENT.split(), "tf-slim", "Pillow"]


def test_estimator_programs_get_the_package_that_has_it():
    code = f"{TF}import os\nos.environ['TF_USE_LEGACY_KERAS'] = '1'\ntf.estimator.Estimator(f)\n"
    assert (
        updated("tensorflow==1.15\n", code)[0] == f"{CURRENT}tf-keras\ntensorflow-estimator>=2.15\n"
    )
    prose = f'{TF}"""Like\ntf.estimator.Estimator, with TF_USE_LEGACY_KERAS.\nimport tf_slim\n"""\n'
    assert rewrite_tree({"main.py": prose})[1].requirements == CURRENT.split()


def test_each_list_serves_its_own_folder():
    files = {
        "a/requirements.txt": "tensorflow==1.4\n",
        "a/main.py": TF,
        "b/main.py": f"{TF}tf.estimator.Estimator(f)\n",
    }
    assert rewrite_tree(files, ["requirements"])[0]["a/requirements.txt"] == CURRENT


def test_a_locked_list_is_reported():
    result = updated("tensorflow==1.4 \\\n    --hash=sha256:00\n")[1]
    assert (result.changed, [f.status for f in result.findings]) == ({}, [Status.LEFT])
