"""Restored ops, reached in other ways than in the sweep. Each program holds on TF 1.15.5."""

import pytest

from tests.proof.running import migrate

HEAD = "import numpy as np\nimport tensorflow as tf\n\nnan = float('nan')\n"
PROGRAMS = {
    "names and gradients": """
x = tf.placeholder(tf.float32, [None])
logs = tf.log(x)
results = [tf.maximum(0.0, logs), tf.maximum(0.0, logs), tf.reduce_max(logs), tf.sign(logs, "s")]
others = [tf.cast(x, tf.uint8), tf.cholesky(tf.diag(x)), tf.range(0, x[0], 0.1)]
others.append(tf.tanh(tf.constant(1, tf.float64)))
names = " ".join(tensor.name for tensor in results + others)
assert names == "Maximum:0 Maximum_1:0 Max:0 s:0 Cast:0 Cholesky:0 range:0 Tanh:0", names
assert results[0].shape.as_list() == [None]
slope, = tf.gradients(results[0], x)
with tf.Session() as session:
    found = session.run([results, slope], {x: [-2, 1]})
assert np.hstack(found[0]).tolist() == [0] * 7 and found[1].tolist() == [-0.5, 0], found
""",
    "seeds after restored ops": """
tf.set_random_seed(3)
x = tf.Variable([1.0, 2.0], use_resource=True)
loss = tf.reduce_max(tf.maximum(0.5, x)) + tf.reduce_sum(tf.cholesky(tf.diag(tf.sign(x))))
tf.cast(loss, tf.uint8), tf.range(0.0, 1.0, 0.1), tf.matching_files("*")
tf.image.non_max_suppression(tf.zeros([2, 4]), x, 2)
tf.gradients(tf.reduce_max(tf.maximum(0.5, x)), x)
assert tf.get_seed(None) == (3, 70), tf.get_seed(None)
""",
    "private and raw ops": """
from tensorflow.python.ops.gen_linalg_ops import cholesky
from tensorflow.python.ops.gen_math_ops import minimum

with tf.Session() as session:
    assert session.run([minimum(1.0, nan), tf.raw_ops.Max(input=[nan, 2.0], axis=0)]) == [1, 2]
    try:
        session.run(cholesky([[-1.0]]))
    except tf.errors.InvalidArgumentError as error:
        assert "not successful" in error.message
    else:
        raise AssertionError("no error")
""",
    "eager": """
tf.enable_eager_execution()
x = tf.constant([nan, 3.0])
with tf.GradientTape() as tape:
    tape.watch(x)
    top = tf.reduce_max(x)
assert top.numpy() == 3 and tape.gradient(top, x).numpy().tolist() == [0, 1]
assert tf.cast([-1.0] * 32, tf.uint8).numpy().tolist() == [255] * 32
boxes = np.arange(4, dtype="f")[:, None] * 2 + np.float32([0, 0, 1, 1])
assert tf.image.non_max_suppression(boxes, [1.0] * 4, 4).numpy().tolist() == [0, 2, 3, 1]
""",
    "suppression in a loop of a frozen graph": """
boxes = np.arange(8, dtype="f")[:, None] * 2 + np.float32([0, 0, 1, 1])
scores = tf.placeholder(tf.float32, [None, 8], "scores") * tf.Variable(1.0)
best = tf.map_fn(lambda row: tf.gather(row, tf.image.non_max_suppression(boxes, row, 5)), scores)
assert tf.gradients(best, scores)[0] is not None
kept = tf.map_fn(lambda row: tf.image.non_max_suppression(boxes, row, 5), scores, tf.int32)
tf.identity(kept, "kept")
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["kept"])
with tf.Graph().as_default(), tf.Session() as session:
    tf.import_graph_def(frozen, name="")
    found = session.run("kept:0", {"scores:0": [[1] * 8, range(8)]}).tolist()
assert found == [[0, 2, 6, 7, 5], [7, 6, 5, 4, 3]], found
""",
    "files, generators and layers": """
import os, tempfile

os.chdir(tempfile.mkdtemp())
os.mkdir("d")
for name in ("a.txt", "d/b.txt"):
    open(name, "w").close()
assert tf.gfile.Glob("*.txt") == ["./a.txt"] and tf.gfile.Glob("d/*") == ["d/b.txt"]
rows = tf.data.Dataset.from_generator(lambda: [[1.0, 2.5]], tf.int64)
row = rows.map(tf.square, tf.constant(2)).make_one_shot_iterator().get_next()
with tf.Session() as session:
    assert session.run(tf.keras.layers.Activation("relu").apply(row)).tolist() == [1, 4]
    session.run(tf.Variable(7, name="v").initializer)
    tf.train.Saver().save(session, "d/model", write_meta_graph=False)
assert tf.contrib.framework.load_variable(checkpoint_dir="d", name="v") == 7
""",
}
programs = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)


@programs
def test_the_migrated_program_holds(tf2, program):
    assert tf2.run(migrate({"main.py": HEAD + program})[0]).error is None


@programs
@pytest.mark.tf1
def test_the_program_holds_on_tf1(tf1, program):
    assert tf1.run({"main.py": HEAD + program}).error is None
