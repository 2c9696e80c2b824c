"""The start-up call in fresh processes, where the order of imports and the packages differ."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.migrator.trees import tfmigrate, write
from tfmigrate.shim.modules import stamped

pytestmark = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")

LIBRARY = """\
import tensorflow as tf
from tensorflow.keras.layers import Dense
from tensorflow.python.eager import context
from tensorflow.python.ops import rnn_cell_impl


def families():
    cell = tf.nn.rnn_cell.GRUCell(1)
    assert context.in_graph_mode() and rnn_cell_impl._like_rnncell(cell)
    assert rnn_cell_impl._state_size_with_prefix(3, [None]) == [None, 3]
    kinds = Dense, tf.keras.Model, tf.layers.Dense, type(cell), rnn_cell_impl.GRUCell
    return {kind.__module__.partition(".")[0] for kind in kinds}
"""
PLAIN = """\
import tensorflow as tf

x = tf.placeholder(tf.float32, [4 / 2])
print(tf.Session().run(x * 2, {x: [1, 2]}))
"""
# As the first release wrote it, with its copy of one module of the shim.
MIGRATED = {
    "main.py": """\
import tensorflow as tf
from tfmigrate_compat import tf1_ops  # noqa: F401

tf.compat.v1.disable_v2_behavior()

x = tf.compat.v1.placeholder(tf.float32, [4 / 2])
print(tf.compat.v1.Session().run(x * 2, {x: [1, 2]}))
""",
    "tfmigrate_compat/__init__.py": stamped(""),
    "tfmigrate_compat/tf1_ops.py": stamped("raise SystemExit('the old copy')\n"),
}


def python(folder, *arguments):
    """What it prints, without the variables that other tests have made TensorFlow set."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("TF")}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_library_works_for_an_outsider_who_has_used_keras_3(tmp_path):
    files = {"README": "", "src/nets/__init__.py": "", "src/nets/cells.py": LIBRARY}
    write(tmp_path / "project", files)
    assert tfmigrate("rewrite", tmp_path / "project").exit_code == 0
    code = """
import sys
import tensorflow.compat.v1
import tensorflow as tf
from tensorflow.keras.layers import Dense
assert Dense is tf.keras.layers.Dense and Dense.__module__.startswith("keras.")
sys.path.append("project/src")
from nets import cells
from tensorflow.python.eager import context
print(cells.families(), "devices are fixed:", context.context()._context_handle is not None)
"""
    assert python(tmp_path, "-c", code) == "{'tf_keras'} devices are fixed: False"


def test_a_program_without_layers_needs_neither_tf_keras_nor_tf_slim(tmp_path):
    write(tmp_path, {"main.py": PLAIN})
    tfmigrate("rewrite", tmp_path)
    code = "import sys; sys.modules.update(tf_keras=None, tf_slim=None); import main"
    assert python(tmp_path, "-c", code) == "[2. 4.]"


def test_a_tree_of_the_first_release_gets_the_new_behaviour_and_undo_goes_back(tmp_path):
    write(tmp_path, MIGRATED)
    assert tfmigrate("rewrite", tmp_path).exit_code == 0
    assert python(tmp_path, "-B", "main.py") == "[2. 4.]"
    tfmigrate("undo", tmp_path)
    assert (tmp_path / "main.py").read_text() == MIGRATED["main.py"]
