"""What is written for the rarer shapes of pipeline. Each becomes plain tf.data."""

import pytest

from tfmigrate.codemods.engine.rewrite import rewrite_sources

HEADER = "import tensorflow as tf\nslim = tf.contrib.slim\n"
QUEUE = "q = tf.train.string_input_producer(['a'])\n"
READ = QUEUE + "_, r = tf.TFRecordReader().read(q)\n"
ROW = READ + "v = tf.reshape(tf.decode_raw(r, tf.uint8), [8])\n"
BATCH = "b = tf.train.batch([x], 4)\n"
FIXED = "_, x = tf.FixedLengthRecordReader(8).read(q)\n"
PAIRS = "x, y = tf.train.batch([r, r], 4)\n"
PREFETCH = "slim.prefetch_queue.prefetch_queue([x, y])"


def helper(parameters, reader, before=""):
    return f"def read({parameters}):\n{before}    _, r = {reader}.read(q)\n    return tf.size(r)\n"


SHAPES = {
    # Batch first.
    "v[:, 1:3]": ROW + "x = tf.strided_slice(v, [1], [3])\n" + BATCH,
    "v[:, 1: 3]": ROW + "x = v[1:  # from\n      3]\n" + BATCH,
    "tf.slice(v, [0, 1], [4, 2])": ROW + "x = tf.slice(v, [1], [2])\n" + BATCH,
    "tf.transpose(tf.expand_dims(v, 1), [0, 2, 1])": ROW
    + "x = tf.transpose(tf.expand_dims(v, 0), [1, 0])\n"
    + BATCH,
    "tf.stack([v, v], name='s', axis=1)": ROW + "x = tf.stack([v, v], name='s')\n" + BATCH,
    "def parse_batch(r):": ROW
    + "with tf.name_scope('n'):\n    x = tf.one_hot(tf.add(v, 1), 9)\n"
    + BATCH,
    "def parse_example(r):": "def again(v):\n    return again(v)\n"
    + ROW
    + "x = again(v)\n"
    + BATCH,
    # Readers.
    "TFRecordDataset(filenames, 'GZIP')": QUEUE
    + "_, x = tf.TFRecordReader(options=tf.python_io.TFRecordOptions(  # a, b\n"
    + "    tf.python_io.TFRecordCompressionType.GZIP)).read(q)\n"
    + BATCH,
    "records.fixed_length(filenames, 8)": QUEUE + FIXED + BATCH,
    "records.lines(filenames, 2)": "options = dict(skip_header_lines=2)\n"
    + "_, x = slim.parallel_reader.single_pass_read('a', tf.TextLineReader, options)\n"
    + BATCH,
    # Helpers that read.
    "records.fixed_length(filenames, (3 + 4) * 2)": helper(
        "q, n", "tf.FixedLengthRecordReader(n * 2)"
    )
    + (QUEUE + "x = read(q, 3 + 4)\n" + BATCH),
    "records.fixed_length(filenames, 7)": helper("q, n=7", "tf.FixedLengthRecordReader(n)")
    + (QUEUE + "x = read(q)\n" + BATCH),
    "q.apply(lambda filenames: records.fixed_length(filenames, size))": "cfg = tf.flags.FLAGS\n"
    + helper("q", "tf.FixedLengthRecordReader(size)", "    size = cfg.size + 1\n")
    + (QUEUE + "x = read(q)\n" + BATCH),
    "def load(name):": "def load(q):\n    name = q.dequeue()\n    return tf.read_file(name)\n"
    + (QUEUE + "x = load(q)\n" + BATCH),
    # Several inputs.
    "u, w = u_and_w": READ
    + "u, w = tf.train.slice_input_producer([[1], [2]])\nb = tf.train.batch([r, u + w], 4)\n",
    "tf.abs(labels)[:count]": "def f(rows, labels):\n"
    + "    x, y = tf.train.slice_input_producer([tf.abs(rows), tf.abs(labels)])\n"
    + "    return tf.train.batch([x, y], 4)\n",
    "from_tensor_slices((paths, labels))": "paths, labels = [], []\n"
    + "for n in range(9):\n    paths.append(n)\n    labels.append(n)\n"
    + "x, y = tf.train.slice_input_producer([paths, labels])\nb = tf.train.batch([x, y], 4)\n",
    "[dataset_1, dataset_2]": READ
    + (READ.replace("q", "p").replace(", r", ", s") + "b = tf.train.batch_join([[r], [s]], 4)\n"),
    # Batches.
    "name: tf.stack(value) if isinstance(value, tuple) else value": READ
    + "b = tf.train.batch({'r': (r, r)}, 4)\n",
    "boundaries = [10, 20, 30, 40, 50, 60, 70, 80]": ROW
    + "b = tf.contrib.training.bucket_by_sequence_length(\n"
    + "    tf.size(v), [v], 4, [10, 20, 30, 40, 50, 60, 70, 80])\n",
    "x, y = tf.compat.v1.data.make_one_shot_iterator(": READ + PAIRS.replace("= ", "= \\\n    "),
    "elif other:\n    dataset = dataset.batch(2": READ
    + "if first:\n    b = tf.train.batch([r], 1)\nelif other:\n    b = tf.train.batch([r], 2)\n",
    "x, y = queue.get_next()": "def tower(queue):\n    x, y = queue.dequeue()\n"
    + (READ + PAIRS + f"create_clones(config, tower, [{PREFETCH}])\n"),
}


@pytest.mark.parametrize("written", SHAPES)
def test_the_code_is_written(written):
    result = rewrite_sources({"main.py": HEADER + SHAPES[written]}, ["queues", "slim-providers"])
    assert {pipeline.outcome for pipeline in result.pipelines} == {"plain"}
    assert written in result.changed["main.py"].text
