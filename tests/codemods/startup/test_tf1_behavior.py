import re

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

IMPORT = "import tensorflow as tf\n"
SHIM = "from tfmigrate_compat.tf1 import restore_tf1_behavior\n"
CALL = "restore_tf1_behavior()\n"
LIBRARY = f"{IMPORT}def build():\n    return tf.placeholder(tf.float32)\n"
NEUTRAL = f"{IMPORT}def build():\n    return tf.nn.relu([1.0])\n"
RUN = "if __name__ == '__main__':\n    model.build()\n"
GRAPH_SCRIPT = f"{IMPORT}import model\ntf.Session().run(model.build())\n"
TF2_SCRIPT = f"{IMPORT}import model\nprint(model.build().numpy(), tf.data.AUTOTUNE)\n"
FORMS = {("", ""): "graph", ("", "eager=True"): "eager", ("    ", ""): "as script"}


def calls(files):
    """The form of the start-up call, by each file that has one."""
    texts, _ = rewrite_tree(files)
    found = {p: re.search(r"(?m)^( *)restore_tf1_behavior\((.*)\)", t) for p, t in texts.items()}
    return {path: FORMS[match.groups()] for path, match in found.items() if match}


def test_the_file_that_builds_has_the_call_and_its_script_stays():
    files = {"model.py": LIBRARY, "train.py": f"import model\n{RUN}"}
    texts, result = rewrite_tree(files)
    assert texts["model.py"].startswith(f"{IMPORT}{SHIM}\n{CALL}\n\ndef build")
    assert texts["train.py"] == files["train.py"]
    assert (1, "tf1-behavior", "converted") in [(f.line, f.rule, f.status) for f in result.findings]
    assert "tf-keras" in result.requirements


@pytest.mark.parametrize(
    "code",
    [
        "DTYPE = tf.float32\nACTIVATIONS = {'relu': tf.nn.relu}",
        "class Settings:\n    activation = tf.tanh",
        "tf.app.flags.DEFINE_float('rate', 1, '')\ntf.logging.info(tf.__version__)",
        "tf.python_io.TFRecordWriter(f).write(tf.train.Example().SerializeToString())",
        "def read(f):\n    return tf.compat.as_str(tf.gfile.Open(f).read())",
        "settings = tf.contrib.training.HParams(rate=1)",
        "config = tf.ConfigProto()",
    ],
)
def test_a_file_that_builds_nothing_has_none(code):
    assert calls({"model.py": IMPORT + code, "train.py": GRAPH_SCRIPT}) == {"train.py": "graph"}


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    return tf.nn.relu(x)",
        "def f(xs):\n    return map(tf.tanh, xs)",
        "ONE = tf.constant(1)",
        "CELL = tf.nn.rnn_cell.GRUCell",
        "class Descent(tf.train.Optimizer): pass",
        "from tensorflow.python.ops import math_ops\ndef f(x):\n    return math_ops.abs(x)",
    ],
)
def test_a_file_that_may_build_has_it(code):
    assert calls({"model.py": IMPORT + code, "train.py": GRAPH_SCRIPT})["model.py"] == "graph"


@pytest.mark.parametrize(
    ("code", "form"),
    [
        ("print(tf.log(1.0).eval())", "graph"),
        ("tf.compat.v1.disable_eager_execution()\ntf.placeholder(t)", "graph"),
        ("if eager:\n    tf.enable_eager_execution()\ntf.Session()", "graph"),
        ("x = tf.data.Dataset.range(1).make_one_shot_iterator()", "graph"),
        ("from tensorflow import *\nSession()", "graph"),
        ("tf.keras.layers.Dense(1)(tf.placeholder(t))", "graph"),
        ("tf.enable_eager_execution()\ntf.train.AdamOptimizer()", "eager"),
        ("if not tf.executing_eagerly():\n    tf.enable_eager_execution()\ntf.log(x)", "eager"),
        ("tfe = tf.contrib.eager\ntfe.enable_eager_execution()\ntfe.Variable(1)", "eager"),
        ("tf.keras.Sequential([tf.keras.layers.Lambda(tf.log)]).fit(x)", "graph"),
        ("v = tf.Variable(1)\nwith tf.GradientTape():\n    tf.summary.scalar('v', v)", None),
        ("tf.keras.layers.LSTM(1)(x).numpy()", None),
        ("with tf.Graph().as_default():\n    tf.compat.v1.placeholder(t)\nx.numpy()", None),
    ],
)
def test_the_form_of_the_call(code, form):
    assert calls({"main.py": f"{IMPORT}{code}\n"}).get("main.py") == form


def test_a_loop_that_became_eager_stays_so_with_its_helpers():
    model = f"{IMPORT}def scaled(x):\n    return tf.to_float(x) / 2\n"
    main = f"""{IMPORT}import model
x = tf.data.Dataset.range(3).map(model.scaled).make_one_shot_iterator().get_next()
with tf.Session() as sess:
    print(sess.run(x))
"""
    assert calls({"model.py": model, "main.py": main}) == {"model.py": "eager", "main.py": "eager"}


def test_a_module_of_a_tf2_program_leaves_the_call_to_its_tf1_users():
    files = {"model.py": NEUTRAL, "old.py": GRAPH_SCRIPT, "new.py": TF2_SCRIPT}
    assert calls(files) == {"old.py": "graph"}


@pytest.mark.parametrize("work", ["x = build()", "def f(x=tf.zeros([])): pass"])
def test_it_then_precedes_the_import_if_that_builds(work):
    files = {"model.py": f"{NEUTRAL}{work}\n", "old.py": GRAPH_SCRIPT, "new.py": TF2_SCRIPT}
    assert rewrite_tree(files)[0]["old.py"].startswith(f"{IMPORT}{SHIM}\n{CALL}\nimport model\n")


def test_it_follows_an_import_that_makes_the_call_itself():
    texts, _ = rewrite_tree({"model.py": f"{LIBRARY}x = build()\n", "train.py": GRAPH_SCRIPT})
    assert texts["train.py"].startswith(f"{IMPORT}import model\n{SHIM}\n{CALL}")


def test_a_script_that_eager_code_imports_switches_only_when_it_is_run():
    model = f"{NEUTRAL}if __name__ == '__main__':\n    print(tf.log(build()).eval())\n"
    assert calls({"model.py": model, "new.py": TF2_SCRIPT}) == {"model.py": "as script"}


def test_a_script_that_enables_eager_execution_settles_the_mode_before_a_shared_module_can():
    eager = f"{IMPORT}tf.enable_eager_execution()\nimport model\n"
    texts, _ = rewrite_tree({"model.py": LIBRARY, "a.py": GRAPH_SCRIPT, "b.py": eager})
    assert CALL in texts["model.py"]
    assert f"{CALL}\ntf.compat.v1.enable_eager_execution()\nimport model" in texts["b.py"]


def test_settings_stay_ahead_of_tensorflow():
    code = f"import os\nos.environ['GPU'] = pick()\n{IMPORT}import sys\nx = tf.Session()\n"
    assert f"pick()\n{IMPORT}import sys\n{SHIM}\n{CALL}" in rewrite(code)[0]


def test_an_import_inside_a_function_is_followed_by_the_call():
    text, _ = rewrite(f"def main():\n    {IMPORT}    tf.Session()\nmain()\n")
    assert f"    {IMPORT}    {SHIM}\n    {CALL}\n    tf.compat.v1.Session()" in text


def test_the_rest_of_a_shared_line_comes_after_the_call():
    text, _ = rewrite("import os; import tensorflow as tf; seed(7)\ntf.Session()\n")
    assert text.startswith(f"import os\n{IMPORT}{SHIM}\n{CALL}\nseed(7)\n")


@pytest.mark.parametrize(
    "line",
    [
        "from tensorflow.keras.layers import Dense as Layer",
        "from tensorflow import keras as Layer",
        "from tensorflow.contrib.rnn import GRUCell as Layer",
        "from tensorflow.python.ops.rnn_cell import GRUCell as Layer",
        "from tensorflow.python.layers.core import Dense as Layer",
        "Layer = tf.layers.Dense",
        "try:\n    from tensorflow.keras import Model as Layer\nexcept ImportError:\n    pass",
    ],
)
def test_the_call_precedes_whatever_takes_something_from_keras(line):
    text, _ = rewrite(f"{IMPORT}{line}\nimport os\ntf.Session().run(Layer(1))\n")
    assert text.index(CALL) < text.index("Layer")


@pytest.mark.parametrize(
    "line", ["from tensorflow.python.layers import core", "import tensorflow.contrib.slim as core"]
)
def test_a_module_that_the_call_mends_may_come_first(line):
    text, _ = rewrite(f"{IMPORT}{line}\ntf.Session().run(core.flatten(x))\n")
    assert f" core\n{SHIM}\n{CALL}" in text


def test_a_tf2_script_gets_only_what_its_old_libraries_need():
    model = f"{IMPORT}import tf_slim\ndef build():\n    return tf.compat.v1.layers.dense(x, 1)\n"
    texts, _ = rewrite_tree({"model.py": model, "new.py": f"import os\n{TF2_SCRIPT}"})
    assert texts["model.py"] == model
    assert texts["new.py"].splitlines()[:5] == [
        "import os",
        'os.environ["TF_USE_LEGACY_KERAS"] = "1"',
        "import tensorflow as tf",
        "from tfmigrate_compat import slim_repairs  # noqa: F401",
        "import model",
    ]


def test_keras_is_selected_ahead_of_a_new_import_in_a_tf2_script():
    code = f"try:\n    {IMPORT}finally:\n    pass\ntf.compat.v1.layers.dense(x, 1).numpy()\n"
    text, _ = rewrite(code)
    assert text.index("import os") < text.index("TF_USE_LEGACY_KERAS") < text.index(IMPORT)


@pytest.mark.parametrize(
    ("line", "count"),
    [("os.environ.setdefault('{}', '1')", 1), ("print(os.environ.get('{}'))", 2)],
)
def test_a_tf2_script_may_have_selected_keras_itself(line, count):
    code = f"import os\n{line.format('TF_USE_LEGACY_KERAS')}\n{IMPORT}"
    text, _ = rewrite(f"{code}tf.compat.v1.layers.dense(x, 1).numpy()\n")
    assert text.count("TF_USE_LEGACY_KERAS") == count
