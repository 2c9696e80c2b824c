PROGRAM = """
import functools, traceback
import tensorflow as tf
from tfmigrate_compat.tf1 import restore_tf1_behavior
restore_tf1_behavior(eager=True)

def prepare(x):
    shift = x
    if x > 0:
        x = x * 2
    def converted(scale):
        return [1 for frame in traceback.extract_stack() if frame.name == "converted_call"] * scale
    def callback(value, scale=1):
        total = 0
        for step in range(int(value)):
            total += step
        return total + 100 * len(converted(scale))
    bound = functools.partial(callback, scale=2)
    return (
        tf.numpy_function(callback, [x], tf.int64),
        tf.numpy_function(func=bound, inp=[x], Tout=tf.int64),
        tf.py_function(lambda value: len(converted(1)) + value, [shift], tf.int64),
    )

for row in tf.data.Dataset.range(3).map(prepare).as_numpy_iterator():
    print("row", " ".join(map(str, row)))
"""


def test_autograph_converts_a_map_function_but_not_its_callbacks(tf2):
    run = tf2.run({"main.py": PROGRAM})
    assert run.error is None
    rows = [row["items"][0]["values"][0] for row in run.printed["row"]]
    assert rows == ["0 0 0", "1 1 1", "6 6 2"]
