"""Random TF1 pipelines, as lists of statements. `random_programs.py` decides where they go.

Every source ends in two tensors: `number`, an int64 scalar, and `values`, four floats.
"""

from dataclasses import dataclass, field

from .random_hazards import add_hazards
from .random_steps import add_steps

SHARD_SIZES = [23, 20, 17]
FEATURES = (
    '{"id": tf.FixedLenFeature([], tf.int64), "rows": tf.FixedLenFeature([8], tf.float32),\n'
    '    "pixels": tf.FixedLenFeature([], tf.string), "ink": tf.VarLenFeature(tf.int64)}'
)
# The last two would put something other than zeros in the padding of a whole batch.
DENSE_INK = [
    "ink = tf.to_int32(ink.values)",
    "ink = tf.sparse_tensor_to_dense(tf.cast(ink, tf.float32))",
    "ink = tf.sparse_tensor_to_dense(ink, default_value=-1)",
    "ink = ink.values + 1",
]


@dataclass
class Pipeline:
    shared: list = field(default_factory=list)  # At the top of the module that has the steps.
    setup: list = field(default_factory=list)  # Before the producer; binds nothing per example.
    produce: list = field(default_factory=list)  # Binds `queue`, unless the source needs none.
    read: list = field(default_factory=list)  # Binds `fields`.
    fields: list = field(default_factory=lambda: ["number", "values"])
    steps: list = field(default_factory=list)  # Rebind `values`.
    call: str = ""  # The batching call, with TENSORS for its input. Empty for no batch.
    ending: list = field(default_factory=list)  # In the Session, after the last batch.
    readers: int = 1
    threads: int = 1
    count: int | None = 0  # None if endless.
    ordered: bool = True
    shuffled_batches: bool = False
    built_once: bool = False  # A second copy would race with it for shared state.
    needs_contrib: bool = False


def random_pipeline(rng):
    pipeline = Pipeline()
    source = rng.choice([_file_source] * 6 + [_slices, _slices, _range, _provider, _lock_step])
    mixing = rng.random() < 0.4
    epochs = rng.choice([1, 2] if mixing else [1, 1, 2, None])
    source(rng, pipeline, epochs, mixing)
    pipeline.count = epochs and pipeline.count * epochs
    _batching(rng, pipeline, mixing, threads_allowed=source is not _lock_step)
    add_steps(rng, pipeline)
    add_hazards(rng, pipeline)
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
    if suffix == "csv" and rng.random() < 0.5:
        return "tf.TextLineReader(1)", _columns(rng, pipeline)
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


def _columns(rng, pipeline):
    """A line's cells come as a list, which a slice object cuts."""
    decode = "tf.decode_csv(line, [[0.0]] * 6)"
    result = rng.choice([decode, f"list({decode})", f"[cell * 1 for cell in {decode}]"])
    pipeline.shared += ["MEASURES = slice(2, 6)", f"def columns_of(line):\n    return {result}"]
    lines = [
        f"columns = {rng.choice(['columns_of(record)', decode.replace('line', 'record')])}",
        "number = tf.to_int64(columns[0])",
        "values = tf.stack(columns[MEASURES])",
    ]
    if rng.random() < 0.5:
        pipeline.fields.append("cells")
        lines.append(f"cells = {rng.choice(['columns', 'columns[MEASURES]', 'columns[:2]'])}")
    return lines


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
    pipeline.threads = threads
    if not join and (threads > 1 or rng.random() < 0.3):
        arguments.append(f"num_threads={_thread_count(rng, pipeline)}")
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


def _thread_count(rng, pipeline):
    count = pipeline.threads
    code, definition = rng.choice(
        [
            (count, ""),
            ("WORKERS", f"WORKERS = {count}"),
            ("workers()", f"def workers(count={count}):\n    return count"),
            (f"(4 if OFF else {count})", ""),
        ]
    )
    pipeline.shared += [definition] if definition else []
    return code


def _bucketing(rng, pipeline, size):
    if "ink" not in pipeline.fields and rng.random() < 0.5:
        pipeline.needs_contrib = True
        pipeline.call = (
            "tf.contrib.training.bucket_by_sequence_length(\n"
            f"    tf.size(counting), TENSORS, {min(size, 4)}, [3], dynamic_pad=True)[1]"
        )
