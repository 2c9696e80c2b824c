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
    """The queues need the start-up call's graph mode, and that call brings tf-keras."""
    code = f"{TF}from tfmigrate_compat import queues\nqueues.{name}(x)\n"
    assert updated("", code)[1].requirements == [*CURRENT.split(), "tf-keras", *needs]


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


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("futures==3.2  # for 2.7\nenum34\nargparse>=1.1\n", "# for 2.7\n"),
        ("futures==3.2; python_version < '3'\n", None),
        ("sklearn==0.0\n", "scikit-learn\n"),
        ("sklearn\nscikit_learn==0.19.1\n", "scikit_learn\n"),
        ("tensorflow-gpu==1.4\n", ""),
        ("tqdm==4.19.4\nour-tool==0.3\n-e .\n./our-0.3.whl\ngit+https://example.org/a\n", None),
        ("PyYAML[fast]==3.12 \\\n  --no-binary :all:\n", "PyYAML[fast] \\\n  --no-binary :all:\n"),
        ("sentencepiece==0.1.8\n", "sentencepiece\n"),
        ("scipy=1.1.0=py36_0\nsix>=1.1.*\n", "scipy\nsix\n"),
        ("six @ file:///tmp/build/six_1605205327372/work\n", "six\n"),
        ("scipy @ https://example.org/scipy.zip\n", None),
    ],
)
def test_what_cannot_install_is_lifted_or_dropped(before, after):
    assert updated(f"tensorflow==1.4\n{before}")[0] == CURRENT + (
        before if after is None else after
    )


def test_a_wheel_of_tensorflow_is_a_pin():
    wheel = "https://example.org/tensorflow_gpu-0.12.1-cp27-none-linux_x86_64.whl\n"
    assert updated(wheel)[0] == CURRENT


def test_a_frozen_list_keeps_only_the_pins_of_what_the_code_imports():
    frozen = "absl-py==0.2 astor==0.6 gast==0.2 grpcio==1.12 stray==1 tqdm==4.1 used==2"
    text, _ = updated("tensorflow==1.8\n" + frozen.replace(" ", "\n"), f"{TF}import tqdm, used\n")
    assert text.split()[2:] == [
        "absl-py",
        "astor",
        "gast",
        "grpcio",
        "stray",
        "tqdm==4.1",
        "used==2",
    ]


def test_a_list_without_tensorflow_gets_all_that_the_code_imports():
    text, _ = updated("# Ours\nnumpy==1.12\npandas>=0.20\n", f"{TF}import pandas, yaml\n")
    assert text == "# Ours\nnumpy<2.6\npandas>=0.20,<3\ntensorflow>=2.16\npyyaml\n"


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("networkx==2.1", "networkx", "networkx<3"),
        ("networkx==3.2", "networkx", "networkx==3.2"),
        ("networkx==1.11\nscikit-image", "networkx", "networkx\nscikit-image"),
        ("Keras==2.2.4\nKeras-Applications==1.0.8", "tf_keras", "tf-keras"),
        ("opencv_python==3.4.1.15", "cv2", "opencv_python<5"),
    ],
)
def test_a_library_is_held_where_the_install_line_holds_it(before, code, after):
    text, _ = updated(f"tensorflow==1.4\n{before}\n", f"{TF}import {code}\n")
    assert text == f"{CURRENT}{after}\n"


def test_pins_that_were_chosen_for_a_current_tensorflow_stay():
    assert updated(f"{CURRENT}rich==13.0\n")[1].changed == {}


def test_other_lists_are_lifted_and_not_extended():
    files = {
        "main.py": f"{TF}import scipy, yaml\n",
        "requirements.txt": "scipy==1.1\n",
        "requirements-gpu.txt": "-r requirements.txt\ntensorflow-gpu==1.4\n",
        "requirements-dev.txt": "-r requirements-gpu.txt\nlxml==3.8\n",
        "torch/main.py": "import scipy\n",
        "torch/requirements.txt": "scipy==1.1\n",
    }
    assert rewrite_tree(files, ["requirements"])[0] == files | {
        "requirements.txt": "scipy\n",
        "requirements-gpu.txt": f"-r requirements.txt\n{CURRENT}pyyaml\n",
        "requirements-dev.txt": "-r requirements-gpu.txt\nlxml\n",
    }


@pytest.mark.parametrize(("option", "is_named"), [("", True), ("-i https://example.org\n", False)])
def test_a_name_that_the_owner_takes_from_pypi_is_no_guess(option, is_named):
    found = updated(f"{option}word_tool==1\n", f"{TF}import word_tool\n")[1].installation
    assert ("word-tool" in found.requirements, not found.unknown) == (is_named, is_named)


@pytest.mark.parametrize(
    ("pin", "others", "after", "is_kept"),
    [
        ("==1.11", "", "networkx==1.11", True),
        ("==1.10", "", "networkx<2", True),
        ("==1.11", "import skimage\n", "networkx", False),
    ],
)
def test_code_for_networkx_1_keeps_it_where_it_can(pin, others, after, is_kept):
    code = f"{TF}{others}import networkx as nx\n"
    files = {"requirements.txt": f"tensorflow==1.8\nnetworkx{pin}\n", "main.py": code}
    texts, result = rewrite_tree(files, ["requirements", "library-imports"])
    assert after in texts["requirements.txt"].split()
    assert ("networkx<2" in result.installation.requirements) == is_kept
    assert ("import networkx_1" in texts["main.py"]) == is_kept
    assert any(finding.status is Status.LEFT for finding in result.findings) != is_kept
