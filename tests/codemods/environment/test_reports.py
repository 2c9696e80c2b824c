import pytest

import tfmigrate

TF = "import tensorflow as tf\n"
OLD = f"{TF}tf.Session()\n"


def left(files):
    findings = tfmigrate.rewrite(files).findings
    return [(f.path, f.line, f.rule) for f in findings if f.status == "left"]


@pytest.mark.parametrize(
    "code",
    [
        "import tflearn",
        "from tensorlayer.layers import *",
        "def f(): import sonnet as snt",
        "import theano.tensor",
        "from tensorpack.tfutils import symbolic_functions",
        "import tensorflow_probability as tfp; tfp.edward2.Normal",
    ],
)
def test_a_library_that_cannot_run_is_left_and_not_installed(code):
    files = {"main.py": f"{OLD}{code}\n", "tflearn/examples/a.py": ""}
    assert left(files) == [("main.py", 3, "unusable-libraries")]
    line = " ".join(tfmigrate.rewrite(files).requirements)
    assert not any(name in line for name in ("tflearn", "tensorlayer", "sonnet", "theano"))


def test_a_program_on_such_a_library_alone_is_left_too():
    assert left({"main.py": "import tflearn\n"}) == [("main.py", 1, "unusable-libraries")]


def test_such_a_library_is_left_under_try_if_it_is_used():
    code = f"{OLD}try:\n    import tflearn\nexcept ImportError:\n    print('install it')\n"
    assert left({"main.py": code}) == []
    assert left({"main.py": f"{code}tflearn.relu(x)\n"}) == [("main.py", 4, "unusable-libraries")]


def test_a_model_for_old_tensorpack_is_left():
    code = f"{OLD}from tensorpack import *\nclass M(ModelDesc):\n    def _build_graph(self): pass\n"
    assert left({"main.py": code}) == [("main.py", 5, "unusable-libraries")]


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": f"{OLD}import tflearn\n", "tflearn/__init__.py": ""},
        {"main.py": f"{OLD}try:\n    import caffe\nexcept ImportError:\n    caffe = None\n"},
        {"main.py": OLD, "convert.py": "import caffe\n"},
        {"main.py": f"{TF}import sonnet\ntf.data.AUTOTUNE\n"},
        {"main.py": f"{OLD}import tensorpack\n"},
        {"main.py": f"{OLD}queue = tf.FIFOQueue(3, tf.int32)\nqueue.enqueue(1)\n"},
    ],
)
def test_what_runs_is_not_left(files):
    assert tfmigrate.rewrite(files).exit_code == 0


@pytest.mark.parametrize("home", ["tensorflow", "tensorflow.contrib.util.loader"])
def test_compiled_ops_are_left(home):
    code = f"{OLD}from {home} import load_op_library as load\nops = load(path)\n"
    assert left({"main.py": code}) == [("main.py", 4, "compiled-code")]


SETUP = "from setuptools import Extension\nExtension('lib.overlaps', ['lib/bbox.pyx'])\n"


@pytest.mark.parametrize(
    ("code", "others", "is_left"),
    [
        ("from lib.nms import run", ["lib/nms.pyx"], True),
        ("from lib import nms", ["lib/nms.cpython-36m-x86_64-linux-gnu.so"], True),
        ("import adaptor", ["src/adaptor.cpp"], True),
        ("from lib.overlaps import run", ["lib/bbox.pyx"], True),
        ("from lib.nms import run", ["lib/nms.pyx", "lib/nms.cpython-312-darwin.so"], False),
        ("from lib.nms import run", ["lib/nms.cpp", "lib/nms.py"], False),
        ("import pyximport, nms", ["nms.pyx"], False),
        ("import random, yaml", ["random.cc", "yaml.c"], False),
        ("try: import nms\nexcept ImportError: pass", ["nms.pyx"], False),
    ],
)
def test_an_extension_that_must_be_built_again_is_left(code, others, is_left):
    files = {"main.py": f"{OLD}{code}\n", "lib/__init__.py": "", "setup.py": SETUP}
    assert left(files | dict.fromkeys(others, "")) == [("main.py", 3, "compiled-code")] * is_left
