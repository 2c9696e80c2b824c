"""Pipelines are told apart and recognised by what they are, however the source is written."""

import ast

import pytest

from tfmigrate.codemods.engine.review import pipeline_changes
from tfmigrate.codemods.engine.rewrite import rewrite_sources

from .test_pipelines import BATCH, DECODE, START, migrated

TF = "import tensorflow as tf\n"


def batched(name, step="{}"):
    read = f"tf.WholeFileReader().read(tf.train.string_input_producer(['{name}']))[1]"
    return f"{name} = tf.train.batch([{step.format(read)}], 4)"


def outcomes(result):
    return [(pipeline.line, pipeline.outcome) for pipeline in result.pipelines]


def test_two_pipelines_on_one_line_have_their_own_outcomes():
    text, result = migrated(f"{TF}{batched('a')}; {batched('b', 'tf.layers.dense({}, 1)')}\n")
    assert outcomes(result) == [(2, "plain"), (2, "shim")]
    assert "from_tensor_slices(['a'])" in text
    assert "queues.string_input_producer(['b'])" in text


@pytest.mark.parametrize("declined", [0, 1, 2])
def test_each_of_three_equal_pipelines_on_one_line_can_be_declined(declined):
    line = "; ".join(name + batched("x")[1:] for name in "abc")
    texts = {"main.py": f"{TF}{line}\n"}
    changes = pipeline_changes(rewrite_sources(texts))
    assert [len(change.reports) for change in changes] == [1, 1, 1]
    result = rewrite_sources(texts, skipped=changes[declined].ids)
    assert [p.outcome == "kept" for p in result.pipelines] == [n == declined for n in range(3)]
    assert f"{'abc'[declined]} = tf.compat.v1.train.batch(" in result.changed["main.py"].text
    assert result.changed["main.py"].text.count("string_input_producer") == 1


def test_a_producer_that_an_edit_takes_to_another_line_is_still_itself():
    _, result = migrated(
        """
        import tensorflow as tf
        def read(queue):
            key, contents = tf.WholeFileReader().read(queue)
            return key, contents
        def inputs():
            key, contents = read(
                tf.train.string_input_producer(["a"]),
            )
            return tf.train.batch([key, contents], 4)
        """
    )
    assert outcomes(result) == [(7, "plain")]


@pytest.mark.parametrize(
    ("imports", "train", "io"),
    [
        (
            "from tensorflow.python.training import input as feeding\n"
            "from tensorflow.python.ops import io_ops",
            "feeding.",
            "io_ops.",
        ),
        ("import tensorflow.python.training.training as training", "training.", "tf."),
        ("from tensorflow.python.training.input import batch, string_input_producer", "", "tf."),
        ("from tensorflow.python.training.input import *", "", "tf."),
        ("from tensorflow.python.ops.io_ops import *", "tf.train.", ""),
    ],
)
def test_queue_calls_are_known_through_any_import(imports, train, io):
    body = (DECODE + BATCH).replace("tf.train.", train).replace("tf.TFRecordR", f"{io}TFRecordR")
    result = rewrite_sources({"main.py": f"{imports}\n{body.replace('batch =', 'b =')}"})
    text = result.changed["main.py"].text
    assert [pipeline.outcome for pipeline in result.pipelines] == ["plain"]
    assert "tf.data.TFRecordDataset" in text
    assert "tensorflow.python" not in text or "*" in imports


def test_a_helper_may_be_named_like_a_queue_call_and_a_dataset_method():
    steps = "".join(f"    {line}\n" for line in DECODE.splitlines()[1:])
    text, result = migrated(
        f"{TF}def batch(size):\n{steps}    return tf.train.batch([x, x], size)\n"
        "a, b = batch(6)\nqueue = tf.contrib.slim.prefetch_queue.prefetch_queue([a, b], 2)\n"
        "a, b = queue.dequeue()\n"
    )
    assert outcomes(result) == [(4, "plain")]
    assert "dataset = batch(6).prefetch(2)" in text


def test_statements_that_share_a_line_convert_like_others():
    lines = [*DECODE.splitlines()[1:], "if wanted: return tf.train.batch([x], 4)"]
    tall = f"{TF}def f(wanted):\n" + "".join(f"    {line}\n" for line in lines)
    flat = f"{TF}def f(wanted):\n    {'; '.join(lines[:-1])}\n    {lines[-1]}\n"
    tall_text, _ = migrated(tall.replace("wanted: ", "wanted:\n        "))
    text, result = migrated(flat)
    assert outcomes(result) == [(3, "plain")]
    assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(tall_text))


def test_comments_inside_a_readers_setting_follow_it_to_the_constant():
    text, _ = migrated(
        """
        import tensorflow as tf
        def read(queue):
            tag, body = 1, 4
            size = (1 +  # tag
                    4)  # body
            _, raw = tf.FixedLengthRecordReader(size).read(queue)
            return tf.decode_raw(raw, tf.uint8)
        x = read(tf.train.string_input_producer(["a"]))
        b = tf.train.batch([x], 4)
        """
    )
    assert "# tag\n# body\nRECORD_BYTES = 1 + 4\n" in text


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ('getattr(\n    feed,\n    "raw")', "shim"),
        ('[getattr(feed, name) for name in ["raw"]]', "shim"),
        ('getattr(feed, "other")  # getattr(feed, "raw")', "plain"),
    ],
)
def test_an_attribute_that_getattr_reads_is_not_deleted(later, outcome):
    lines = [*START.splitlines()[1:], "self.raw = record", "x = tf.size(self.raw)", BATCH]
    body = "".join(f"        {line}\n" for line in lines)
    _, result = migrated(
        f"{TF}class Feed:\n    def __init__(self):\n{body}feed = Feed()\n{later}\n"
    )
    assert outcomes(result) == [(5, outcome)]


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ("sess.run('input/bat' 'ch_1:0')", "shim"),
        ("# sess.run('batch:0')", "plain"),
        ("sess.run('minibatch:0')", "plain"),
    ],
)
def test_only_a_string_looks_the_batch_up_by_name(later, outcome):
    assert outcomes(migrated(f"{DECODE}{BATCH}{later}\n")[1]) == [(3, outcome)]


@pytest.mark.parametrize(
    ("store", "outcome"),
    [("SEEN.append(x)", "shim"), ("SEEN['x'] = x", "shim"), ("SEEN.append('called')", "plain")],
)
def test_a_helper_must_not_put_an_example_into_a_global(store, outcome):
    helper = f"SEEN = dict()\ndef note(x):\n    {store}\n    return x\n"
    assert outcomes(migrated(f"{DECODE}{helper}x = note(x)\n{BATCH}")[1]) == [(3, outcome)]


def test_batches_go_through_any_depth_of_helpers_in_linear_time():
    helpers = "def h0(x):\n    return x * 2\n" + "".join(
        f"def h{n + 1}(x):\n    return h{n}(x) + h{n}(x)\n" for n in range(40)
    )
    steps = "x = h40(tf.reshape(tf.decode_raw(record, tf.uint8), [8]))\n"
    text, _ = migrated(TF + helpers + START + steps + BATCH)
    assert text.index(".batch(") < text.index(".map(")


def test_a_file_that_only_helps_has_a_finding_too():
    texts = {
        "lib.py": f"{TF}def batches(x):\n    return tf.train.batch([x], 4)\n",
        "main.py": f"import lib\n{DECODE}b = lib.batches(tf.layers.dense(x, 1))\n",
    }
    result = rewrite_sources(texts, ["queues", "queue-shim"])
    assert {finding.path for finding in result.findings} == result.changed.keys() == texts.keys()


@pytest.mark.parametrize(
    "code",
    [
        "tf.train.batch([tf.train.range_input_producer(n := 8).dequeue()], n)",
        "tf.train.shuffle_batch([tf.train.range_input_producer(8).dequeue()], 2, 9, n := 4)",
        "_, x = tf.FixedLengthRecordReader(n := 8).read(tf.train.string_input_producer(['a']))\n"
        "tf.train.batch([x], 2)",
    ],
)
def test_a_setting_that_assigns_a_variable_stays_where_it_is(code):
    _, result = migrated(f"{TF}{code}\nprint(n)\n")
    assert [pipeline.cause for pipeline in result.pipelines] == ["an argument assigns a variable"]


def test_a_graph_seed_counts_through_its_inner_module():
    noisy = "{}".join(["tf.cast(tf.size(", "), tf.float32) + tf.random_normal([])"])
    start = f"{TF}from tensorflow.python.framework import random_seed\n"
    pipelines = f"{batched('a', noisy)}\n{batched('b', noisy)}\n"
    text, _ = migrated(f"{start}random_seed.set_random_seed(1)\n{pipelines}")
    assert str(text).count("queue_seeds.in_place_of(") == 2


@pytest.mark.parametrize(("count", "skips"), [(3, False), (20, True)])
def test_autograph_is_kept_from_many_optional_steps(count, skips):
    steps = "if a:\n    x = x + 1\nelif b:\n    x = x * 2\n" * count
    text, _ = migrated(f"a, b = input(), input()\n{DECODE}{steps}{BATCH}")
    assert ("@tf.autograph.experimental.do_not_convert" in text) == skips
