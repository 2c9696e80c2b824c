"""Which versions a program is taken to be for, and when the owner is asked."""

import json

import pytest

import tfmigrate

TF = "import tensorflow as tf\n"
DROPOUT = "tf.nn.dropout(x, share)\n"


def run(files, *stated):
    files = {"main.py": files} if isinstance(files, str) else files
    result = tfmigrate.rewrite(files, written_for=stated)
    asked = [f.path for f in result.findings if "again with `--from" in f.fix]
    assert not asked or result.exit_code == 1
    return (files | result.files)["main.py"], asked, result


def reading(files, *stated):
    """How the dropout of main.py is read."""
    text, asked, _ = run(files, *stated)
    assert not (asked and "v1.nn.dropout" in text)
    return "asked" if asked else "tf1" if "v1.nn.dropout" in text else "tf2"


def division(files, *stated):
    text, asked, _ = run(files, *stated)
    assert not (asked and "//" in text)
    return "asked" if asked else "py2" if "7 // 2" in text else "py3"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("", "asked"),
        ("tf.log(x)", "tf1"),
        ("tf.reduce_sum(x, keep_dims=True)", "tf1"),
        ("data.make_one_shot_iterator()", "tf1"),
        ("tf.contrib.crf.crf_decode(x)", "tf1"),
        ("assert tf.__version__.startswith('1.')", "tf1"),
        ("tf.enable_eager_execution()\nx.numpy()", "tf1"),
        ("tf.Session()\nx.numpy()", "tf1"),
        ("def build(): tf.placeholder(x)\nbuild()\nx.numpy()", "tf1"),
        ("@register\ndef build(): tf.placeholder(x)", "tf1"),
        ("class A(Base):\n  def hook(self): tf.placeholder(x)", "tf1"),
        ("x.numpy()", "tf2"),
        ("tf.random.set_seed(1)", "tf2"),
        ("tf.image.resize(x, s, antialias=True)", "tf2"),
        ("from tensorflow.keras import ops", "tf2"),
        ("import keras\nkeras.ops.relu(x)", "tf2"),
        ("tf.keras.models.load_model('a.keras')", "tf2"),
        ("assert tf.__version__ >= '2.1'", "tf2"),
        ("print(y := 1)", "tf2"),
        ("tf.keras.optimizers.Adam(lr=1)\nx.numpy()", "tf2"),
        ("tf.keras.optimizers.Adam(lr=1)", "asked"),
        ("assert tf.__version__ >= '1.4'", "asked"),
        ("if debug: tf.log(x)\nx.numpy()", "asked"),
        ("tf.Session()\ntf.random.set_seed(1)", "asked"),
        ("if debug: tf.log(x)\ntf.random.set_seed(1)", "tf2"),
    ],
)
def test_the_evidence_in_the_code(code, expected):
    assert reading(f"{TF}{code}\n{DROPOUT}") == expected


@pytest.mark.parametrize(
    "code",
    [
        "if tf.__version__ < '2': tf.Session()",
        "if int(tf.__version__[0]) > 1: pass\nelse: tf.Session()",
        "if hasattr(tf, 'contrib'): tf.Session()",
        "try: log = tf.math.log\nexcept AttributeError: log = tf.log",
        "try: import tensorflow.contrib.slim\nexcept ImportError: pass",
        "if False: tf.Session()",
        "if 1: pass\nelse: tf.Session()",
        "def unused(): tf.Session()",
        "def used():\n  return 1\n  tf.Session()\nused()",
    ],
)
def test_a_guarded_or_dead_name_is_no_evidence(code):
    assert reading(f"{TF}{code}\n{DROPOUT}") == "asked"
    assert reading(f"{TF}{code}\n{DROPOUT}x.numpy()\n") == "tf2"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("requirements.txt", "tensorflow-gpu>=1.4,<2", "tf1"),
        ("requirements.txt", "tensorflow>=1.4", "tf1"),
        ("requirements.txt", "tensorflow[and-cuda]~=2.4", "tf2"),
        ("requirements.txt", "tensorflow\ntensorflow-hub==0.1\n# tensorflow==1.4", "asked"),
        ("requirements.txt", "tensorflow==1.4; os_name == 'nt'\ntensorflow==2.4", "asked"),
        ("docs/requirements.txt", "tensorflow==2.4", "tf2"),
        ("setup.py", "setup(install_requires=['tensorflow == 1.12'])", "tf1"),
        ("setup.py", "setup(description='Not for tensorflow==1.12')", "asked"),
        ("setup.cfg", "install_requires =\n  tensorflow<2", "tf1"),
        ("environment.yml", "dependencies:\n  - anaconda::tensorflow-gpu=1.12.0=gpu_py36", "tf1"),
        ("environment.yml", "dependencies:\n  - pip:\n    - tensorflow==2.1", "tf2"),
        ("Pipfile", 'tensorflow = {version = "==1.12", index = "pypi"}', "tf1"),
        ("pyproject.toml", 'tensorflow = "^1.14"', "tf1"),
        ("pyproject.toml", 'dependencies = ["numpy", "tensorflow>=2.16"]', "tf2"),
        ("Dockerfile", "FROM tensorflow/tensorflow:1.12.0-gpu-py3", "tf1"),
    ],
)
def test_pins(name, text, expected):
    assert reading({"main.py": TF + DROPOUT, name: text + "\n"}) == expected


def test_the_nearest_pin_counts_and_code_outweighs_it():
    files = {"requirements.txt": "tensorflow==2.9\n", "main.py": TF + DROPOUT}
    files |= {"old/requirements.txt": "tensorflow==1.4\n", "old/net.py": TF + DROPOUT}
    decided = {(d.path, d.dialect) for d in run(files)[2].decisions if d.subject == "tensorflow"}
    assert decided == {("main.py", "tf2"), ("old/net.py", "tf1")}
    assert reading(files | {"main.py": f"{TF}tf.Session()\n{DROPOUT}"}) == "tf1"


def notebook(code, kernel="python3"):
    cells = [{"cell_type": "code", "source": [line]} for line in code]
    return json.dumps({"cells": cells, "metadata": {"kernelspec": {"name": kernel}}})


@pytest.mark.parametrize("magic", ["%tensorflow_version 1.x", "!pip install tensorflow==1.15"])
def test_a_magic_is_a_pin(magic):
    result = tfmigrate.rewrite({"a.ipynb": notebook([magic, TF + DROPOUT])})
    assert "v1.nn.dropout" in result.files["a.ipynb"]


def test_only_its_own_program_dates_a_script():
    old = {"main.py": TF + DROPOUT, "old.py": f"{TF}tf.Session()\n"}
    assert reading(old) == "asked"
    assert reading(old | {"main.py": f"import old\n{TF}{DROPOUT}"}) == "tf1"
    assert reading(old | {"main.py": f"import old\n{TF}{DROPOUT}x.numpy()\n"}) == "asked"


def test_a_module_that_both_versions_load_is_asked_about():
    files = {
        "main.py": f"{TF}def thin(x): return {DROPOUT}",
        "old.py": f"{TF}import main\ntf.Session()\n",
        "new.py": f"{TF}import main\ntf.random.set_seed(1)\n",
    }
    assert [reading(files, *stated) for stated in ([], ["tf1"], ["tf2"])] == ["asked", "tf1", "tf2"]


@pytest.mark.parametrize(("share", "expected"), [("0.8", "tf1"), ("0.2", "asked"), ("p", "asked")])
def test_a_module_that_nothing_loads_goes_with_its_neighbours(share, expected):
    module = f"{TF}def thin(x, p): return tf.nn.dropout(x, {share})\n"
    assert reading({"main.py": module, "old.py": f"{TF}tf.Session()\n"}) == expected
    assert reading({"main.py": module, "a/old.py": f"{TF}tf.Session()\n"}) == "asked"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\ntf.Session()", "tf1"),
        (f"{TF}tf.compat.v1.placeholder(x)", "tf1"),
        (f"{TF}tf.compat.v1.disable_v2_behavior()\ntf.compat.v1.Session()", "asked"),
        (f"from tfmigrate_compat.tf1 import restore_tf1_behavior\n{TF}", "asked"),
    ],
)
def test_a_module_of_a_script_that_is_ready_for_tf2(script, expected):
    files = {"main.py": f"{TF}def thin(x): return {DROPOUT}", "run.py": f"{script}\nimport main\n"}
    assert (reading(files), reading(files, "tf1")) == (expected, "tf1")


@pytest.mark.parametrize(
    ("code", "is_asked"),
    [
        ("tf.reduce_sum(tf.matmul(x, tf.Variable(y)), axis=0)", False),
        ("tf.nn.dropout(x, rate=0.1), tf.nn.dropout(x, 0.5)", False),
        ("tf.where(x), tf.where(x, y, -1.0)", False),
        ("tf.image.per_image_standardization(tf.cast(x, tf.float32))", False),
        ("tf.keras.datasets.mnist.load_data()", False),
        ("tf.where(x, y, z)", True),
        ("tf.image.per_image_standardization(x)", True),
        ("map(tf.strings.split, x)", True),
        ("from tensorflow.image import resize\nresize(x, s)", True),
        ("tf.keras.layers.Dense(1)", True),
    ],
)
def test_it_asks_only_where_a_result_depends_on_it(code, is_asked):
    text, asked, _ = run(f"{TF}{code}\n")
    assert (text, bool(asked)) == (f"{TF}{code}\n", is_asked)


def test_an_answer_yields_only_to_an_undisputed_proof():
    assert reading(f"{TF}if debug: tf.log(x)\n{DROPOUT}", "tf2") == "tf2"
    assert reading(f"{TF}x.numpy()\ntf.nn.dropout(x, 1 - p)\n", "tf1") == "tf1"
    assert reading(f"{TF}tf.Session()\nx.numpy()\n{DROPOUT}", "tf2") == "tf2"
    assert reading(f"{TF}tf.Session()\n{DROPOUT}", "tf2") == "tf1"
    assert division("xrange(3)\nx = 7 / 2\n", "py3") == "py3"
    assert division("print 7 / 2\n", "py3") == "py2"
    for wrong in (["tf3"], ["py2", "py3"]):
        with pytest.raises(ValueError, match=wrong[-1]):
            run("", *wrong)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import string\nstring.letters", "py2"),
        ("import os\nos.makedirs(p, exist_ok=True)\nxrange(3)", "py3"),
        ("open(p, encoding='utf8')\nxrange(3)", "py3"),
        ("import time\ntime.perf_counter()\nxrange(3)", "py3"),
        ("from io import open\nopen(p, encoding='utf8')\nxrange(3)", "py2"),
        ("import sys\nif sys.version_info[0] > 2: open(p, encoding='utf8')\nxrange(3)", "py2"),
        ("if save: open(p, encoding='utf8')\nxrange(3)", "asked"),
        ("import pathlib\nxrange(3)", "asked"),
        ("#!/usr/bin/python3\nxrange(3)", "asked"),
        ("#!/usr/bin/python2\nprint(f'{1}')", "py3"),
        ("if 0: xrange(3)", "py3"),
        ("", "py3"),
        (f"{TF}tf.Session()", "asked"),
        (f"{TF}print('loss', tf.Session())", "py3"),
    ],
)
def test_python_2_or_3(code, expected):
    assert division(f"{code}\nx = 7 / 2\n") == expected


@pytest.mark.parametrize(
    "code", ["a / b", "8 / 2", "int(len(a) / 2)", "1 / len(a)", "math.ceil(len(a) / 2)"]
)
def test_an_undated_division_that_need_not_differ_is_not_asked_about(code):
    assert run(f"{TF}import math\ntf.Session()\nx = {code}\n")[1] == []


@pytest.mark.parametrize("call", ["round(x)", "random.shuffle(x)", "input()"])
def test_other_results_that_depend_on_python_are_asked_about(call):
    assert run(f"#!/usr/bin/python3\nimport random\nrandom.seed(1)\nxrange(3)\n{call}\n")[1]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("environment.yml", "dependencies:\n  - python=2.7", "py2"),
        ("Pipfile", 'python_version = "3.6"', "py3"),
        ("setup.py", "setup(python_requires='>=2.7,<3')", "py2"),
        ("setup.py", "setup(python_requires='>=2.7')", "asked"),
        ("pyproject.toml", 'requires-python = ">=3.6"', "py3"),
        ("runtime.txt", "python-2.7.13", "py2"),
    ],
)
def test_pins_of_python(name, text, expected):
    assert division({"main.py": f"{TF}tf.Session()\nx = 7 / 2\n", name: text}) == expected


@pytest.mark.parametrize(
    ("start", "others", "expected"),
    [
        ("", ["f'{1}'", "f'{2}'"], "py3"),
        ("", ["f'{1}'", "print(1, 2)"], "asked"),
        ("", ["f'{1}'", "f'{2}'", "print 1"], "asked"),
        ("from __future__ import print_function\n", ["f'{1}'", "f'{2}'"], "asked"),
    ],
)
def test_an_undated_script_belongs_to_a_tree_that_shows_only_python_3(start, others, expected):
    files = {f"other{index}.py": f"{code}\n" for index, code in enumerate(others)}
    assert division(files | {"main.py": f"{start}{TF}tf.Session()\nx = 7 / 2\n"}) == expected


def test_a_stale_name_in_a_module_of_a_python_3_script_is_only_replaced():
    files = {"main.py": "xrange(3)\nx = 7 / 2\n", "run.py": "import main\nprint(f'{1}')\n"}
    assert run(files)[:2] == ("range(3)\nx = 7 / 2\n", [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.py", "setup(install_requires='six\\ntensorflow==1.15.0'.split())\n"),
        ("environment.yml", "dependencies: [python=3.6]\n"),
        ("Pipfile", 'tensorflow = "==1.12"\n'),
    ],
)
def test_an_old_pin_that_is_not_updated_is_reported(name, text):
    findings = run({"main.py": f"{TF}tf.Session()\n", name: text})[2].findings
    assert [f.path for f in findings if f.status == "left"] == [name]


def test_the_pins_of_a_tf2_project_stay():
    files = {
        "main.py": f"{TF}x.numpy()\n",
        "requirements.txt": "tensorflow-gpu==2.3\nnumpy==1.18\n",
    }
    result = run(files | {"environment.yml": "- python=3.7\n"})[2]
    assert (result.files, result.findings) == ({}, [])


def test_a_pin_that_a_program_proves_wrong_dates_no_other():
    files = {"requirements.txt": "tensorflow==2.9\n", "train.py": f"{TF}tf.Session()\n"}
    assert reading(files | {"main.py": TF + DROPOUT}) == "asked"
    assert "np.int" not in run(files | {"main.py": "import numpy as np\nx = np.int\n"})[0]


@pytest.mark.parametrize("sign", ["from __future__ import annotations", f"{TF}tf.data.AUTOTUNE"])
def test_current_code_keeps_the_meaning_of_current_libraries(sign):
    code = f"{sign}\nimport numpy as np\nnp.array(x, np.bool, copy=False)\nnp.uint8(200) * 2\n"
    assert run(code)[2].files == {}


def test_code_on_compat_v2_keeps_its_dimensions():
    code = "import tensorflow.compat.v2 as tf\ntf.zeros([2]).shape.dims[0].value\n"
    assert run(code + "tf.compat.v1.placeholder(x)\n")[2].files == {}


def test_a_module_that_both_pythons_load_is_left_and_asked_about():
    files = {"main.py": "x = map(f, y)\n", "old.py": "import main\nprint 1\n"}
    files["new.py"] = "import main\nprint(f'{1}')\n"
    assert run(files)[:2] == (files["main.py"], ["main.py"])
    assert run(files, "py2")[:2] == ("x = list(map(f, y))\n", [])


def test_numpy_bool_stays_unless_the_tree_is_old():
    files = {"main.py": "import numpy as np\nisinstance(x, np.bool)\n"}
    assert run(files)[0] == files["main.py"]
    assert "(x, bool)" in run(files | {"train.py": f"{TF}tf.Session()\n"})[0]


def test_a_stand_in_of_code_for_both_pythons_is_no_evidence():
    code = "if show is None:\n  def show(x): return unicode(x)\nshow(7 / 2)\n"
    assert division(code) == "py2"
    assert division(f"import sys\nif sys.version < '3': text = unicode\n{code}") == "py3"
