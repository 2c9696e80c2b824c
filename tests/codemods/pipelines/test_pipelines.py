"""What the pipeline rules write and report. tests/proof runs such programs before and after."""

from textwrap import dedent

import pytest

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status

from ..rewriting import rewrite, rewrite_tree

RULES = ["queues", "slim-providers", "queue-shim", "queue-runners", "eager-loops"]
START = """\
import tensorflow as tf
files = ["a", "b"]
queue = tf.train.string_input_producer(files)
_, record = tf.TFRecordReader().read(queue)
"""
DECODE = START + "x = tf.image.decode_png(record)\n"
BATCH = "batch = tf.train.batch([x], 4)\n"


def migrated(text):
    return rewrite(text, RULES)


def messages(result, status):
    return [finding.message for finding in result.findings if finding.status is status]


def test_steps_move_with_their_comments_and_the_owners_layout():
    text, result = migrated(
        """
        import tensorflow as tf

        def inputs(path, size):
        \t# All of them.
        \tqueue = tf.train.string_input_producer([path], num_epochs=1)
        \treader = tf.WholeFileReader()
        \t_, contents = reader.read(queue)

        \t# Grey.
        \timage = tf.image.decode_png(contents, 1)  # uint8
        \tleast = 10
        \treturn tf.train.shuffle_batch([image], size, 50, least)
        """
    )
    assert text == dedent(
        """\
        import tensorflow as tf

        def inputs(path, size):
        \tdef decode_file(contents):
        \t\t# Grey.
        \t\timage = tf.image.decode_png(contents, 1)  # uint8
        \t\treturn image

        \t# All of them.
        \tdataset = (
        \t\ttf.data.Dataset.from_tensor_slices([path])
        \t\t.map(tf.io.read_file)
        \t\t.shuffle(50)
        \t\t.map(decode_file, num_parallel_calls=32)
        \t\t.batch(size, drop_remainder=True)
        \t\t.prefetch(tf.data.AUTOTUNE)
        \t)
        \treturn tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()
        """
    )
    assert [(p.line, p.outcome) for p in result.pipelines] == [(5, "plain")]


@pytest.mark.parametrize(
    ("step", "is_parallel"),
    [
        ("tf.image.random_flip_left_right(x)", True),
        ("tf.image.random_flip_left_right(x, seed=1)", False),
        ("tf.image.random_flip_left_right(x, 1)", False),
        ("tf.py_func(abs, [x], tf.uint8)", False),
        ("other_library.augment(x)", False),
    ],
)
def test_a_map_is_parallel_only_where_order_cannot_show(step, is_parallel):
    text, _ = migrated(f"import other_library\n{DECODE}x = {step}\n{BATCH}")
    assert ("num_parallel_calls" in text) is is_parallel


@pytest.mark.parametrize(
    ("steps", "is_batched_first"),
    [
        ("x = tf.reshape(tf.decode_raw(record, tf.uint8), [8, 8]) / 2", True),
        ("x = tf.reshape(tf.decode_raw(record, tf.uint8), [-1, 8])", False),
        ("x = tf.decode_raw(record, tf.uint8)[:4]", False),
        ("x = tf.exp(tf.reshape(tf.decode_raw(record, tf.float32), [8]))", False),
        ("x = tf.reshape(tf.decode_raw(record, tf.float32), [8]) + tf.random_normal([])", False),
    ],
)
def test_whole_batches_are_parsed_only_where_rows_stay_identical(steps, is_batched_first):
    text, _ = migrated(f"{START}{steps}\n{BATCH}")
    assert (text.index(".batch(") < text.index(".map(")) is is_batched_first


@pytest.mark.parametrize(
    ("feature", "value", "is_batched_first"),
    [
        ("VarLenFeature(tf.int64)", "ids", True),
        ("VarLenFeature(tf.int64)", "tf.to_int32(ids.values)", True),
        ("VarLenFeature(tf.int64)", "tf.sparse_tensor_to_dense(ids, 0)", True),
        ("FixedLenSequenceFeature([], tf.int64, True)", "ids", True),
        ("VarLenFeature(tf.int64)", "tf.sparse_tensor_to_dense(ids, -1)", False),
        ("VarLenFeature(tf.int64)", "ids.values + 1", False),
        ("VarLenFeature(tf.int64)", "ids.values[1:]", False),
        ("VarLenFeature(tf.int64)", "tf.reshape(ids.values, [3])", False),
        ("VarLenFeature(tf.int64)", "ids.indices", False),
        ("FixedLenSequenceFeature([], tf.int64, True, 7)", "ids", False),
    ],
)
def test_the_parser_pads_only_where_it_pads_as_the_queue_did(feature, value, is_batched_first):
    parse = f'ids = tf.parse_single_example(record, {{"ids": tf.{feature}}})["ids"]'
    text, _ = migrated(f"{START}{parse}\nb = tf.train.batch([{value}], 4, dynamic_pad=True)\n")
    assert ("padded_batch" not in text) is ("single" not in text) is is_batched_first


@pytest.mark.parametrize(
    ("rows", "start", "iterator"),
    [
        ("np.arange(9)", "from_tensor_slices(", "make_one_shot_iterator("),
        ("np.load('x.npy')", "from_tensor_slices(", "inputs.get_next("),
        ("tf.Variable([1, 2])", "queues.batch(", ""),
        ("tf.random_uniform([9])", "from_tensors(0)", "make_one_shot_iterator("),
    ],
)
def test_whole_arrays_are_sliced_unless_they_change(rows, start, iterator):
    imports = "import numpy as np, tensorflow as tf"
    text, _ = migrated(f"{imports}\nx = {rows}\nb = tf.train.batch([x], 4, enqueue_many=True)\n")
    assert start in text
    assert iterator in text


@pytest.mark.parametrize("rows", ["[cv2.imread(name) for name in 'ab']", "mnist.load_data()[0]"])
def test_loaded_images_are_not_stored_in_the_graph_twice(rows):
    imports = "import cv2, tensorflow as tf\nfrom tensorflow.keras.datasets import mnist"
    source = f"x, = tf.train.slice_input_producer([{rows}])"
    assert "inputs.get_next(" in migrated(f"{imports}\n{source}\n{BATCH}")[0]


@pytest.mark.parametrize(
    ("text", "outcome", "reason"),
    [
        (DECODE + BATCH + BATCH, "shim", "batched more than once (main.py:7)"),
        (DECODE + "x += tf.placeholder(tf.uint8)\n" + BATCH, "shim", "placeholder (main.py:6)"),
        (DECODE + "x = tf.layers.dense(x, 3)\n" + BATCH, "shim", "creates variables (main.py:6)"),
        (DECODE + BATCH + "tf.Variable(0, name='batch')\n", "shim", "depends on the pipeline"),
        (DECODE + BATCH + "queue.size()\n", "kept", "used as state (main.py:7)"),
    ],
)
def test_a_refusal_names_the_line_and_a_fix(text, outcome, reason):
    after, result = migrated(text)
    (pipeline,) = result.pipelines
    assert (pipeline.line, pipeline.outcome) == (3, outcome)
    assert reason in pipeline.reason
    assert pipeline.fix
    assert "tf.data" not in after


def test_a_value_that_one_branch_lacks_does_not_break_the_others():
    text, _ = migrated(
        DECODE
        + "if stereo:\n    right = tf.image.decode_png(record)\n"
        + "if training:\n    batch = tf.train.batch([x + 1, right], 4)\n"
    )
    assert text.index("right = None") < text.index("if stereo")


def test_a_helper_changes_together_with_every_caller():
    texts, result = rewrite_tree(
        {
            "reading.py": """
                import tensorflow as tf
                def read(queue):
                    _, record = tf.TFRecordReader().read(queue)
                    return tf.image.decode_png(record)
            """,
            "train.py": """
                import tensorflow as tf
                from reading import read
                images = tf.train.batch([read(tf.train.string_input_producer(["a"]))], 4)
            """,
            "by_hand.py": """
                import tensorflow as tf
                import reading
                image = reading.read(tf.FIFOQueue(9, tf.string))
            """,
        },
        RULES,
    )
    assert "def read(record):" in texts["reading.py"]
    assert "TFRecordReader().read(tf.FIFOQueue(9, tf.string))[1]" in texts["by_hand.py"]
    assert {(p.path, p.outcome) for p in result.pipelines} == {
        ("by_hand.py", "kept"),
        ("train.py", "plain"),
    }
    assert messages(result, Status.CHANGED) == ["`read` now takes a record in place of the queue"]


def test_a_pipeline_that_cannot_finish_leaves_its_helpers_as_they_were():
    helper = (
        "def read(q):\n    _, r = tf.TFRecordReader().read(q)\n    return tf.layers.dense(r, 1)\n"
    )
    user = "x = read(tf.train.string_input_producer(['a']))\n" + BATCH
    text, _ = rewrite(f"import tensorflow as tf\n{helper}{user}", ["queues"])
    assert text == f"import tensorflow as tf\n{helper}{user}"


def test_no_file_outside_the_run_is_needed_to_change():
    texts = {
        "lib.py": "import tensorflow as tf\ndef batches(x):\n    return tf.train.batch([x], 4)\n",
        "main.py": f"import lib\n{DECODE}batch = lib.batches(x)\n",
    }
    result = rewrite_sources(texts, ["queues"], read_only=["lib.py"])
    assert result.changed == {}
    assert result.pipelines[0].cause == "a file outside this run would change"


def test_many_pipelines_in_one_file_all_convert():
    body = "".join(f"    {line}\n" for line in (DECODE + BATCH).splitlines()[1:])
    functions = "".join(f"def inputs_{number}():\n{body}" for number in range(50))
    _, result = migrated(f"import tensorflow as tf\n{functions}")
    assert [p.outcome for p in result.pipelines] == ["plain"] * 50


def test_a_helper_that_two_pipelines_share_takes_one_record_or_a_batch():
    helper = """
        import tensorflow as tf
        def read(queue):
            _, record = tf.TFRecordReader().read(queue)
            return tf.reshape(tf.decode_raw(record, tf.uint8), [8])
    """
    user = "x = read(tf.train.string_input_producer(['a']))\n" + BATCH
    assert "[record.shape[0], 8]" in migrated(dedent(helper) + user)[0]
    shared, result = migrated(f"{dedent(helper)}{user}\n{user}")
    assert "[*record.shape, 8]" in shared
    assert shared.count(".batch(4, drop_remainder=True)\n    .map(read,") == 2
    assert ".get_next()\n\nexamples = (" in shared
    assert not any("a batch of records" in finding.message for finding in result.findings)


def test_columns_that_a_helper_returns_are_still_stacked():
    text, _ = migrated(
        """
        import tensorflow as tf
        def read(queue):
            _, line = tf.TextLineReader().read(queue)
            return tf.decode_csv(line, [[0.0]] * 3)
        queue = tf.train.string_input_producer(["a"])
        batch = tf.train.batch([read(queue)], 4)
        """
    )
    assert "return tf.stack(read(line), axis=1)" in text


def test_the_shuffle_survives_steps_that_call_a_library():
    steps = "x = tf.reshape(tf.decode_raw(record, tf.uint8), [os.getpid()])\n"
    text, _ = migrated(f"import os\n{START}{steps}b = tf.train.shuffle_batch([x], 4, 99, 9)\n")
    assert ".shuffle(99)" in text
