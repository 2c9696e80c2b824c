"""The start-up call changes NumPy for the program alone. Expected values are TF 1.15.5's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("wrapt")

WITH_TENSORS = """
import numpy as np
import tensorflow as tf
from tfmigrate_compat.tf1 import restore_tf1_behavior
restore_tf1_behavior()
tf = tf.compat.v1

weights = [tf.Variable([1.0, 2.0]), tf.get_variable("w", initializer=[3.0, 4.0])]
losses = [tf.reduce_sum(each) for each in weights]
root, count, fed = np.sqrt(4), np.prod([1, 2]), tf.placeholder(tf.float32, [])
tensors = [
    np.sum(weights), np.prod(losses), np.array(losses)[1], np.sum([losses, losses], axis=0)[0],
    tf.constant(root), tf.constant(count), root * weights[0], weights[0] / count, tf.zeros([count]),
    tf.reshape(weights[0], [-1, count]), weights[0][count - 1], fed,
]
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    for value in session.run(tensors, {fed: root}):
        print("value", f"{value.dtype} {value.tolist()}")
numbers = tf.Summary.Value(simple_value=root).simple_value, *tf.train.Int64List(value=[count]).value
print("value", str(numbers))
"""
LIBRARY = """
import numpy as np

def results(rows, byte):
    is_plain = type(np.sqrt(2)) is np.float64
    try:
        np.array(rows)
    except ValueError:
        return "refuses", is_plain, (byte + 1).dtype, hasattr(np.ones(1), "tostring")
"""
PROGRAM = """
import numpy as np
from compat.libraries import restore_library_behavior
restore_library_behavior()
import library
print(*library.results([[1], [2, 3]], np.uint8(1)), (np.uint8(1) + 1).dtype)
"""


def test_tensorflow_takes_what_numpy_now_gives(tf2):
    run = tf2.run({"main.py": WITH_TENSORS})
    assert run.error is None
    assert [row["items"][0]["values"][0] for row in run.printed["value"]] == [
        *("float32 [4.0, 6.0]", "float32 21.0", "float32 7.0", "float32 6.0", "float64 2.0"),
        *("int64 2", "float32 [2.0, 4.0]", "float32 [0.5, 1.0]", "float32 [0.0, 0.0]"),
        *("float32 [[1.0, 2.0]]", "float32 2.0", "float32 2.0", "(2.0, 2)"),
    ]


@pytest.mark.parametrize(("setting", "own_type"), [("", "int64"), ("current", "uint8")])
def test_a_library_keeps_the_present_numpy(tmp_path, setting, own_type):
    if pytest.importorskip("numpy").__version__ < "2":
        pytest.skip("NumPy 1 has the old types by itself")
    installed = tmp_path / "packages"
    (installed / "library-1.dist-info").mkdir(parents=True)
    (installed / "library.py").write_text(LIBRARY)
    (tmp_path / "main.py").write_text(PROGRAM)
    search = os.pathsep.join(map(str, [installed, Path(__file__).parents[2]]))
    variables = {**os.environ, "PYTHONPATH": search, "TFMIGRATE_LIBRARIES": setting}
    printed = subprocess.check_output([sys.executable, tmp_path / "main.py"], env=variables)
    assert printed.decode().split() == ["refuses", "True", "uint8", "False", own_type]
