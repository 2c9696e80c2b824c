"""`rewrite --native` through the commands."""

import ast
import json

from tests.migrator.test_review import answered
from tests.migrator.test_verify import needs_tensorflow, on_both_tensorflows, verify
from tests.migrator.trees import report, snapshot, tfmigrate, write

PROGRAM = """\
import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 3, 4])
outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(4), x, dtype=tf.float32)
loss = tf.reduce_mean(tf.square(tf.layers.dense(tf.nn.dropout(outputs, 0.8), 2) - 1))
train_op = tf.train.AdamOptimizer(0.01).minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(4):
        _, value = sess.run([train_op, loss], {x: np.random.rand(5, 3, 4)})
"""
SEEDED = """\
import numpy as np
import tensorflow as tf

tf.set_random_seed(1)
x = tf.placeholder(tf.float32, [None, 4])
hidden = tf.nn.dropout(tf.layers.dense(x, 4), 0.8)
loss = tf.reduce_mean(tf.square(tf.layers.dense(hidden, 2) - 1))
train_op = tf.train.AdamOptimizer(0.01).minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(4):
        sess.run(train_op, {x: np.random.rand(5, 4)})
        sess.run(loss, {x: np.random.rand(2, 4)})
"""
EXPORTING = PROGRAM + '    tf.train.write_graph(sess.graph, ".", "graph.pbtxt")\n'


def statements(path):
    return sorted(map(ast.dump, ast.parse(path.read_text()).body))


def test_json_lists_each_program_with_its_outcome_and_reason(tree):
    write(tree, {"train.py": PROGRAM, "export.py": EXPORTING})
    result = report(".", "--native")
    kept, native = result["programs"]
    assert (native["path"], native["outcome"], native["reason"]) == ("train.py", "native", "")
    assert (kept["path"], kept["outcome"]) == ("export.py", "session")
    assert "write_graph" in kept["reason"] and kept["reason"].endswith("(export.py:12)")
    assert result["exit_code"] == 0


def test_only_the_project_of_a_script_that_loads_graphs_keeps_its_sessions(tree):
    saving = PROGRAM + '    tf.train.Saver().save(sess, "model")\n'
    loading = "import sys\nimport tensorflow as tf\ntf.train.import_meta_graph(sys.argv[1])\n"
    write(tree, {"one/train.py": saving, "one/tools/freeze.py": loading, "two/train.py": saving})
    outcomes = {each["path"]: each["outcome"] for each in report(".", "--native")["programs"]}
    assert outcomes == {"one/train.py": "session", "two/train.py": "native"}


def test_a_sessions_settings_go_with_it_and_are_reported(tree):
    settings = "config = tf.ConfigProto()\nconfig.gpu_options.allow_growth = True\n"
    opening = "with tf.Session(%s) as sess"
    write(tree, {"train.py": PROGRAM.replace(opening % "", settings + opening % "config=config")})
    assert (
        "settings for devices, memory and threads" in tfmigrate("rewrite", ".", "--native").output
    )
    assert "config" not in (tree / "train.py").read_text()


def test_a_migrated_tree_gives_what_its_original_does_and_undo_goes_back(tree):
    write(tree, {"train.py": PROGRAM})
    before = snapshot(tree)
    tfmigrate("rewrite", ".", "--native")
    at_once = statements(tree / "train.py")
    tfmigrate("undo", ".")
    assert snapshot(tree) == before

    assert "Up to 1 program could lose the Session" in tfmigrate("rewrite", ".").output
    assert "Programs: 1 native" in tfmigrate("rewrite", ".", "--native").output
    assert statements(tree / "train.py") == at_once


def test_the_review_asks_about_each_program(tree):
    write(tree, {"a.py": PROGRAM, "b.py": PROGRAM})
    result = answered("n\ny\n", "--native")
    assert "Program 2 of 2" in result.output and "b.py would run without a Session" in result.output
    assert ["Session(" in (tree / name).read_text() for name in ("a.py", "b.py")] == [True, False]


UNCOUNTED = "tf.set_random_seed(1)\nz = [tf.Variable(tf.random_normal([n])) for n in (1, 2)]\n"


def test_a_seeded_program_keeps_its_draws_unless_told_otherwise(tree):
    write(tree, {"train.py": PROGRAM.replace("x = tf", UNCOUNTED + "x = tf")})
    (kept,) = report(".", "--native", "--dry-run")["programs"]
    assert kept["outcome"] == "session" and "seed" in kept["reason"]
    result = report(".", "--native", "--redraw")
    assert result["programs"][0]["outcome"] == "native"
    assert any(
        f["status"] == "changed" and "other numbers" in f["message"] for f in result["findings"]
    )


def test_a_notebook_goes_native_across_its_cells(tree):
    parts = PROGRAM.replace("train_op =", "@train_op =").replace("with tf", "@with tf").split("@")
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [{**cell, "source": part.rstrip().splitlines(True)} for part in parts]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}
    write(tree, {"train.ipynb": json.dumps(notebook, indent=1)})
    assert report(".", "--native")["programs"][0]["outcome"] == "native"
    *_, training, loop = json.loads((tree / "train.ipynb").read_text())["cells"]
    assert "GradientTape" in "".join(training["source"])
    assert "".join(loop["source"]).startswith("for _ in range(4):\n    value = train_step(")


@needs_tensorflow
@on_both_tensorflows
def test_verify_proves_a_native_program_and_sees_a_changed_rate(tree, tf1_python):
    write(tree, {"train.py": PROGRAM})
    tfmigrate("rewrite", ".", "--native")
    options = ["--tf1-python", tf1_python] if tf1_python else []
    text = "from tfmigrate_compat import native\n" + (tree / "train.py").read_text()
    (tree / "train.py").write_text(text)  # The shim can be the first to import TensorFlow.
    result = verify(".", *options, "--", "train.py")
    assert result.exit_code == 0 and "The same model in 3 training steps" in result.output

    (tree / "train.py").write_text(text.replace("Optimizer(0.01)", "Optimizer(0.02)"))
    result = verify(".", *options, "--", "train.py")
    assert result.exit_code == 1 and "first differs in step 1" in result.output


@needs_tensorflow
@on_both_tensorflows
def test_verify_compares_seeded_draws_that_steps_share(tree, tf1_python):
    write(tree, {"train.py": SEEDED})
    tfmigrate("rewrite", ".", "--native")
    text = (tree / "train.py").read_text()
    assert "@native.shared_draws" in text
    result = verify(".", *(["--tf1-python", tf1_python] if tf1_python else []), "--", "train.py")
    assert result.exit_code == 0 and "other draws" not in result.output, result.output
