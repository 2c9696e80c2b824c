"""Random TF1 pipelines, as lists of statements. `random_programs.py` decides where they go.

Every source ends in two tensors: `number`, an int64 scalar, and `values`, four floats.
"""

from dataclasses import dataclass, field

SHARD_SIZES = [23, 20, 17]
FEATURES = (
    '{"id": tf.FixedLenFeature([], tf.int64), "rows": tf.FixedLenFeature([8], tf.float32),\n'
    '    "pixels": tf.FixedLenFeature([], tf.string), "ink": tf.VarLenFeature(tf.int64)}'
)
# Each means something else if it is applied to a whole batch unchanged.
TENSOR_STEPS = [
    "values = values + values[0]",
    "values = values[::-1] * 2",
    "values = values * [1.0, 2.0, 3.0, 4.0]",
    "values = values[1] * tf.constant([1.0, 2.0, 3.0, 4.0])",
    "values = values - tf.reduce_min(values)",
    "values = tf.concat([values[2:], values[:2]], 0)",
    "values = tf.reshape(tf.transpose(tf.reshape(values, [2, 2])), [-1])",
    "values = tf.reshape(tf.reshape(values, [2, 2]) * values[:2], [4])",
    "values = tf.reshape(tf.reshape(values, (2, 1, 2))[:, 0, ::-1], (4,))",
    "values = tf.reduce_sum(values * tf.constant([[1.0], [2.0], [3.0], [4.0]]), 0)",
    "values = tf.reduce_sum(tf.stack([values, values * 3], axis=1), axis=1)",
    "values = tf.squeeze(tf.expand_dims(values, 0))",
    "values = values + tf.one_hot(tf.argmax(values), 4)",
    "values = tf.pad(tf.slice(values, [1], [3]), [[0, 1]])",
    "values = tf.tile(tf.strided_slice(values, [1], [3]), [2])",
    "values = tf.where(values > 4, values, tf.zeros_like(values))",
    "values = values / tf.to_float(tf.size(values) + tf.shape(values)[0])",
    "values = tf.gather(values, [3, 3, 0, 1])",
    "values = tf.cumsum(values)",
    "a, b, c, d = tf.unstack(values)\nvalues = tf.stack([d, a + b, c, a])",
    "left, right = tf.split(values, 2)\nvalues = tf.concat([right, left], axis=-1)",
    "values = tf.convert_to_tensor([values[0], 1.0, values[-1], values[2]])",
]
# These let a whole batch go first, each with an edit or a condition of its own.
ROW_WISE_STEPS = [
    "values = -tf.square(values) * [1.0, -2.0, 3.0, 4.0]",
    "values = tf.clip_by_value(tf.abs(values - 3), 1, 5)",
    "values = values[0] * [1.0, 2.0, 3.0, 4.0]",
    "half = tf.strided_slice(values, [1], [3])\nvalues = tf.reshape(tf.stack([half, -half]), [4])",
    "values = tf.expand_dims(values, 0)[0] + 1",
    "values = tf.reshape(tf.expand_dims(values, -1) * [2.0], [4])",
    "if ON:\n    values = tf.reshape(values[::-1], [4])\nelse:\n    values = values / 2",
    "if OFF:\n    values = values[0]",
    'with tf.name_scope("scale"):\n    values = values[::-1] * GAIN',
    "values = values + values[1]",
]
# The last two would put something other than zeros in the padding of a whole batch.
DENSE_INK = [
    "ink = tf.to_int32(ink.values)",
    "ink = tf.sparse_tensor_to_dense(tf.cast(ink, tf.float32))",
    "ink = tf.sparse_tensor_to_dense(ink, default_value=-1)",
    "ink = ink.values + 1",
]


@dataclass
class Pipeline:
    setup: list = field(default_factory=list)  # Before the producer; binds nothing per example.
    produce: list = field(default_factory=list)  # Binds `queue`, unless the source needs none.
    read: list = field(default_factory=list)  # Binds `fields`.
    fields: list = field(default_factory=lambda: ["number", "values"])
    steps: list = field(default_factory=list)  # Rebind `values`.
    call: str = ""  # The batching call, with TENSORS for its input. Empty for no batch.
    readers: int = 1
    count: int | None = 0  # None if endless.
    ordered: bool = True
    shuffled_batches: bool = False
    needs_contrib: bool = False


def random_pipeline(rng):
    pipeline = Pipeline()
    source = rng.choice([_file_source] * 6 + [_slices, _slices, _range, _provider, _lock_step])
    mixing = rng.random() < 0.4
    epochs = rng.choice([1, 2] if mixing else [1, 1, 2, None])
    source(rng, pipeline, epochs, mixing)
    pipeline.count = epochs and pipeline.count * epochs
    _batching(rng, pipeline, mixing, threads_allowed=source is not _lock_step)
    _preprocessing(rng, pipeline)
    return pipeline


def _producer_arguments(rng, pipeline, epochs, mixing):
    arguments = [] if epochs is None else [rng.choice([f"num_epochs={epochs}", str(epochs)])]
    if mixing and rng.random() < 0.6:
        pipeline.ordered = False
        arguments += rng.choice([[], ["shuffle=True"]])
    else:
        arguments.append(rng.choice(["shuffle=False", "shuffle=OFF", f"seed={rng.randrange(9)}"]))
    return ", ".join(arguments + rng.choice([[], [], ["capacity=8"], ['name="source"']]))


def _shards(rng, pipeline, suffix):
    shards = sorted(rng.sample(range(3), rng.randint(1, 3)))
    pipeline.count = sum(SHARD_SIZES[shard] for shard in shards)
    pattern = f'"digits-[{"".join(map(str, shards))}].{suffix}"'
    return [f"digits-{shard}.{suffix}" for shard in shards], pattern


def _file_source(rng, pipeline, epochs, mixing):
    suffix = rng.choice(["tfrecord", "tfrecord", "tfrecord.gz", "csv", "bin", "png"])
    names, pattern = _shards(rng, pipeline, suffix)
    if suffix == "png":
        names, pattern = [f"images/0{n}.png" for n in range(10)], '"images/0?.png"'
        pipeline.count = 10
    spellings = [repr(names), f"sorted(tf.gfile.Glob({pattern}))", f"tf.constant({names})"]
    files = rng.choice([*spellings, *spellings, f"tf.train.match_filenames_once({pattern})"])
    if rng.random() < 0.5:
        pipeline.setup.append(f"files = {files}")
        files = "files"
    arguments = _producer_arguments(rng, pipeline, epochs, mixing)
    pipeline.produce = [f"queue = tf.train.string_input_producer({files}, {arguments})"]
    reader, decode = _decoding(rng, pipeline, suffix)
    pipeline.read = rng.choice(
        [
            [f"reader = {reader}", "key, record = reader.read(queue)"],
            [f"key, record = {reader}.read(queue)"],
            [f"read = {reader}.read(queue)", "key, record = read.key, read.value"],
        ]
    )
    pipeline.read += decode
    if rng.random() < 0.2:
        pipeline.fields.append("key")
    if mixing and rng.random() < 0.35:
        pipeline.readers, pipeline.ordered = rng.choice([2, 3]), False


def _decoding(rng, pipeline, suffix):
    if suffix == "csv":
        return "tf.TextLineReader(skip_header_lines=1)", [
            "columns = tf.decode_csv(record, [[0], [0]] + [[0.0]] * 4)",
            "number = tf.to_int64(columns[0])",
            rng.choice(["values = tf.stack(columns[2:])", "values = tf.concat([columns[2:]], 0)"]),
        ]
    if suffix == "bin":
        return "tf.FixedLengthRecordReader(66, header_bytes=4, footer_bytes=2)", [
            "octets = tf.decode_raw(record, tf.uint8)",
            "number = tf.cast(octets[0], tf.int64)",
            "values = tf.reduce_mean(tf.to_float(tf.reshape(octets[2:], [4, 16])), 1)",
        ]
    if suffix == "png":
        return "tf.WholeFileReader()", [
            "image = tf.image.decode_png(record, channels=1)",
            "number = tf.string_to_number(tf.substr(key, 7, 2), tf.int64)",
            "values = tf.reshape(tf.image.resize_images(image, [2, 2]), [4]) / 16",
        ]
    decode = [
        f"digit = tf.parse_single_example(record, features={FEATURES})",
        'number = digit["id"]',
        rng.choice(
            [
                'values = digit["rows"][2:6]',
                'pixels = tf.decode_raw(digit["pixels"], tf.uint8)\npixels.set_shape([64])\n'
                "values = tf.cast(pixels[26:30], tf.float32)",
                'pixels = tf.reshape(tf.decode_raw(digit["pixels"], tf.uint8), [-1, 4])\n'
                "values = tf.reduce_max(tf.to_float(pixels), axis=0)",
            ]
        ),
    ]
    if rng.random() < 0.4:
        decode.append('ink = digit["ink"]')
        pipeline.fields.append("ink")
    gzip = "options=tf.python_io.TFRecordOptions(tf.python_io.TFRecordCompressionType.GZIP)"
    return f"tf.TFRecordReader({gzip if suffix.endswith('gz') else ''})", decode


def _table(rng, pipeline):
    shard = rng.randrange(3)
    pipeline.count = SHARD_SIZES[shard]
    pipeline.setup.append(f'table = np.loadtxt("digits-{shard}.csv", "f", "#", ",", skiprows=1)')


def _slices(rng, pipeline, epochs, mixing):
    _table(rng, pipeline)
    arguments = _producer_arguments(rng, pipeline, epochs, mixing)
    rows = rng.choice(["table[:, 2:]", "tf.constant(table[:, 2:])", "table[:, 2:].tolist()"])
    call = f'tf.train.slice_input_producer([table[:, 0].astype("int64"), {rows}], {arguments})'
    pipeline.read = rng.choice(
        [[f"number, values = {call}"], [f"row = {call}", "number = row[0]", "values = row[1]"]]
    )


def _range(rng, pipeline, epochs, mixing):
    _table(rng, pipeline)
    arguments = _producer_arguments(rng, pipeline, epochs, mixing)
    if rng.random() < 0.5:
        pipeline.produce = [f"queue = tf.train.input_producer(table, [6], {arguments})"]
        pipeline.read = ["row = queue.dequeue()", "number, values = tf.to_int64(row[0]), row[2:]"]
    else:
        pipeline.read = [
            f"index = tf.train.range_input_producer(len(table), {arguments}).dequeue()",
            "number, values = tf.to_int64(index), tf.gather(table, index)[2:]",
        ]


def _lock_step(rng, pipeline, epochs, mixing):
    pipeline.count = 12
    arguments = _producer_arguments(rng, pipeline, epochs, mixing=False)
    for kind in ("image", "mask"):
        pipeline.read += [
            f'{kind}_files = sorted(tf.gfile.Glob("{kind}s/*.png"))',
            f"{kind}_queue = tf.train.string_input_producer({kind}_files, {arguments})",
            f"{kind}_name, contents = tf.WholeFileReader().read({kind}_queue)",
            f"{kind} = tf.reshape(tf.image.decode_png(contents, channels=1), [4, 16])",
        ]
    pipeline.read += [
        "number = tf.string_to_number(tf.substr(image_name, 7, 2), tf.int64)",
        "values = tf.reduce_mean(tf.to_float(image) * tf.to_float(mask), 1) / 16",
    ]


def _provider(rng, pipeline, epochs, mixing):
    names, pattern = _shards(rng, pipeline, "tfrecord")
    pipeline.ordered = not mixing
    pipeline.setup += [
        'handlers = {name: slim.tfexample_decoder.Tensor(name) for name in ["id", "rows"]}',
        f"decoder = slim.tfexample_decoder.TFExampleDecoder({FEATURES}, handlers)",
        f"digits = slim.dataset.Dataset({pattern if mixing else names}, tf.TFRecordReader, decoder,"
        f" {pipeline.count}, {{}})",
    ]
    options = rng.choice(["seed=1", "num_readers=3", "common_queue_capacity=200"])
    pipeline.read = [
        "provider = slim.dataset_data_provider.DatasetDataProvider(\n"
        f"    digits, num_epochs={epochs}, {options if mixing else 'shuffle=False'})",
        rng.choice(
            [
                'number, values = provider.get(["id", "rows"])',
                '[number] = provider.get(["id"])\nvalues = provider.get(["rows"])[0]',
            ]
        ),
        "values = values[::2]",
    ]


def _batching(rng, pipeline, mixing, threads_allowed):
    if pipeline.readers == 1 and rng.random() < 0.15:
        return
    shuffle = mixing and rng.random() < 0.6
    join = pipeline.readers > 1
    maybe = not join and rng.random() < 0.15
    threads = rng.choice([1, 3]) if mixing and threads_allowed and not join else 1
    pipeline.ordered &= not shuffle and threads == 1
    pipeline.shuffled_batches = shuffle and not maybe and pipeline.count >= 17
    size = rng.choice([1, 4, 5, 7, 10])
    arguments = ["TENSORS", rng.choice([f"batch_size={size}", str(size)])]
    if shuffle:
        arguments += ["capacity=40", f"min_after_dequeue={rng.choice([10, 25])}"]
    if maybe:
        arguments[1] = f"batch_size={size}"
        arguments.append("keep_input=number % 3 > 0")
    if threads > 1:
        arguments.append(f"num_threads={threads}")
    # Which examples a dropped last batch holds is defined only if the order is.
    if rng.random() < 0.2 or not (pipeline.ordered or (pipeline.count % size == 0 and not maybe)):
        arguments.append("allow_smaller_final_batch=True")
    if pipeline.ordered and "ink" in pipeline.fields and rng.random() < 0.5:
        pipeline.read.append(rng.choice(DENSE_INK))
        arguments.append("dynamic_pad=True")
    elif pipeline.ordered and rng.random() < 0.2:
        pipeline.read.append("counting = tf.range(number % 4 + 1)")
        pipeline.fields.append("counting")
        arguments.append("dynamic_pad=True")
    elif len(pipeline.fields) == 2 and not maybe and rng.random() < 0.15:
        pipeline.read.append("number, values = tf.stack([number] * 2), tf.stack([values, -values])")
        pipeline.shuffled_batches = False
        arguments.append("enqueue_many=True")
    name = "maybe_" * maybe + "shuffle_" * shuffle + "batch" + "_join" * join
    pipeline.call = f"tf.train.{name}({', '.join(arguments)})"
    if name == "batch" and pipeline.ordered and "counting" in pipeline.fields and pipeline.count:
        _bucketing(rng, pipeline, size)


def _bucketing(rng, pipeline, size):
    if "ink" not in pipeline.fields and rng.random() < 0.5:
        pipeline.needs_contrib = True
        pipeline.call = (
            "tf.contrib.training.bucket_by_sequence_length(\n"
            f"    tf.size(counting), TENSORS, {min(size, 4)}, [3], dynamic_pad=True)[1]"
        )


def _preprocessing(rng, pipeline):
    steps = [
        "values = values / 4 - 1",
        "values *= GAIN  # Set once, at the top.",
        "# Keep it positive.\nvalues = tf.maximum(values, 0.5)",
        "values = tf.log(tf.abs(values) + 1)",
        "values -= tf.reduce_mean(values)",
        "values = values + np.arange(4, dtype=np.float32)",
        "if ON:\n    values = -values",
        "if OFF:\n    values = values * 0\nelse:\n    values = values + 2",
        "for power in range(2):\n    values = values + 2 ** power",
        "values = tf.add_n([values * weight for weight in (1.0, 0.5)])",
        "values = tf.cond(tf.reduce_sum(values) > 9.3, lambda: values / 2, lambda: values + 1)",
        "values = tf.map_fn(lambda value: value * 2, values)",
        'with tf.name_scope("tidy"):\n    values = tf.clip_by_value(values, -9, 9)',
        "shape = values.get_shape()\nvalues = tf.py_func(np.cumsum, [values], tf.float32)\n"
        "values = tf.reshape(values, shape)",
        "values = values / values.shape[-1].value",
        "values = tf.sort(tf.transpose(tf.random_shuffle(tf.transpose(values))))",
        "shift = 1.0\nvalues += shift\nshift = 5.0",
        "parts = []\nfor factor in (1, 3):\n    parts.append(values * factor)\nvalues = sum(parts)",
        "def doubled(x):\n    return x + x\nvalues = doubled(values)",
        "with tf.control_dependencies([tf.assert_less(values, 1e9)]):\n"
        "    values = tf.identity(values)",
        'names = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [3.]), 0.)\n'
        'values += names.lookup(tf.constant("a"))',
        'tf.summary.histogram("values", values)',
        "if values == 0:\n    values = values * 0",
        "assert values.dtype == tf.float32",
    ]
    if pipeline.ordered:
        steps += [
            "values += tf.random_uniform([4], seed=3)",
            "values += tf.random_uniform([], seed=5) - 2 * tf.random_uniform([], seed=5)",
        ] * 2
    kinds = [steps] if "enqueue_many" in pipeline.call else [steps, TENSOR_STEPS, ROW_WISE_STEPS]
    pipeline.steps = rng.sample(rng.choice(kinds), rng.choice([0, 1, 1, 2, 3]))
