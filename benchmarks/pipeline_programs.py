"""The TensorFlow 1 programs that `pipeline_throughput.py` times."""

from textwrap import indent
from typing import NamedTuple

_SHUFFLED = "tf.train.shuffle_batch([image, label], {size}, 1000, 500, num_threads=4)"


class Program(NamedTuple):
    data: str  # The kind of file that it reads.
    code: str  # From `files` to `image` and `label`.
    batch: str = _SHUFFLED

    def text(self, batch_size: int) -> str:
        batch = f"images, labels = {self.batch.format(size=batch_size)}\n"
        return _START.format(data=self.data) + self.code + batch + _DRAIN


_START = """import glob, sys, time
import numpy as np
import tensorflow as tf
files = sorted(glob.glob(sys.argv[1] + "/{data}-*"))
"""
_DRAIN = """total = tf.Variable(0, name="total").assign_add(tf.size(labels))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    # Long enough to empty every buffer that filled while the program started.
    for seconds in (1, float(sys.argv[2])):
        first = sess.run([images, total])[1]
        start = time.time()
        while time.time() - start < seconds:
            last = sess.run([images, total])[1]
    print((last - first) / (time.time() - start))
    coord.request_stop()
    coord.join(threads)
"""
_QUEUE = "queue = tf.train.string_input_producer(files)\n"
_FEATURES = (
    '{"image": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}'
)
_PARSE = f"""_, record = tf.TFRecordReader().read(queue)
example = tf.parse_single_example(record, {_FEATURES})
label = tf.cast(example["label"], tf.int32)
"""
_RAW = f"""{_PARSE}image = tf.reshape(tf.decode_raw(example["image"], tf.uint8), [28, 28, 1])
image = tf.cast(image, tf.float32) / 255
"""
_CSV = """_, line = tf.TextLineReader().read(queue)
columns = tf.decode_csv(line, [[0.0]] * 10)
image = tf.stack(columns[1:])
label = columns[0]
"""
_TEXT = """_, line = tf.TextLineReader().read(queue)
columns = tf.decode_csv(line, [[""]] + [[0.0]] * 9)
image = tf.stack(columns[1:])
label = columns[0]
"""
_FIXED = """_, record = tf.FixedLengthRecordReader(785).read(queue)
octets = tf.decode_raw(record, tf.uint8)
label = tf.cast(octets[0], tf.int32)
image = tf.cast(tf.reshape(octets[1:], [28, 28, 1]), tf.float32) / 255
"""
_RECORD_OBJECT = """def read_record(queue):
    class Record(object):
        pass
    result = Record()
    label_bytes = 1
    result.height = 28
    result.width = 28
    image_bytes = result.height * result.width
    reader = tf.FixedLengthRecordReader(record_bytes=label_bytes + image_bytes)
    result.key, value = reader.read(queue)
    octets = tf.decode_raw(value, tf.uint8)
    result.label = tf.cast(tf.strided_slice(octets, [0], [label_bytes]), tf.int32)
    pixels = tf.strided_slice(octets, [label_bytes], [label_bytes + image_bytes])
    result.image = tf.transpose(tf.reshape(pixels, [1, result.height, result.width]), [1, 2, 0])
    return result
queue = tf.train.string_input_producer(files)
record = read_record(queue)
image = tf.cast(record.image, tf.float32)
record.label.set_shape([1])
label = record.label
"""
_AUGMENTED = """image = tf.image.random_flip_left_right(tf.random_crop(image, [24, 24, 1]))
image = tf.image.random_contrast(tf.image.random_brightness(image, 0.25), 0.2, 1.8)
image = tf.image.per_image_standardization(image)
"""
_ARRAYS = """rows = np.fromfile(files[0], np.uint8).reshape(-1, 785)[:4000]
image, label = tf.train.slice_input_producer([rows[:, 1:], rows[:, 0]])
image = tf.cast(image, tf.float32) / 255
"""
_WHOLE_ARRAYS = """rows = np.fromfile(files[0], np.uint8).reshape(-1, 785)[:4000]
image, label = rows[:, 1:].astype(np.float32), rows[:, 0]
"""
_CHUNKS = f"""_, records = tf.TFRecordReader().read_up_to(queue, 256)
example = tf.parse_example(records, {_FEATURES})
label = tf.cast(example["label"], tf.int32)
image = tf.reshape(tf.decode_raw(example["image"], tf.uint8), [-1, 784])
"""
_SPARSE = """_, record = tf.TFRecordReader().read(queue)
example = tf.parse_single_example(
    record, {"words": tf.VarLenFeature(tf.int64), "label": tf.FixedLenFeature([], tf.int64)})
image, label = example["words"], example["label"]
"""
_SEQUENCES = _SPARSE + "image = image.values\n"
_PYTHON = f"""{_PARSE}pixels = tf.decode_raw(example["image"], tf.uint8)
image = tf.reshape(tf.py_func(np.sort, [pixels], tf.uint8), [784])
"""
_VALIDATION = """def validation():
    image, label = read_example(tf.train.string_input_producer(files[:1]))
    return tf.train.batch([image, label], 100)
"""
_MANY = _SHUFFLED.replace("=4", "=4, enqueue_many=True")
_PADDED = "tf.train.batch([image, label], {size}, 4, 1000, dynamic_pad=True)"
_BUCKETS = """tf.contrib.training.bucket_by_sequence_length(
    tf.size(image), [image, label], {size}, [15, 30], 4, dynamic_pad=True)[1]"""
_JPEG = f"""{_PARSE}image = tf.image.decode_jpeg(example["image"], channels=3)
image = tf.image.random_flip_left_right(tf.image.resize_images(image, [64, 64]))
"""
_JPEG_FILES = """_, contents = tf.WholeFileReader().read(queue)
image = tf.image.resize_images(tf.image.decode_jpeg(contents, channels=3), [64, 64])
label = tf.shape(image)[0]
"""
# The most that a pipeline of these images could reach: no files, records or preprocessing.
DECODING_ALONE = (
    _START.format(data="picture")
    + """tf = tf.compat.v1
tf.disable_v2_behavior()
contents = tf.data.Dataset.from_tensors(open(files[0], "rb").read()).repeat()
sizes = contents.map(lambda jpeg: tf.image.decode_jpeg(jpeg, 3)[0, 0, 0], tf.data.AUTOTUNE)
images = labels = tf.data.make_one_shot_iterator(sizes.batch(64).prefetch(2)).get_next()
"""
    + _DRAIN
)


def _provider(image: str, last_step: str) -> str:
    return f"""slim = tf.contrib.slim
features = dict({_FEATURES}, format=tf.FixedLenFeature([], tf.string, "jpeg"))
decoder = slim.tfexample_decoder.TFExampleDecoder(features, {{
    "image": slim.tfexample_decoder.{image},
    "label": slim.tfexample_decoder.Tensor("label")}})
data = slim.dataset.Dataset(files, tf.TFRecordReader, decoder, 0, {{}})
image, label = slim.dataset_data_provider.DatasetDataProvider(data).get(["image", "label"])
image = {last_step}
"""


def _in_helper(steps: str, callee: str = "read_example") -> str:
    helper = f"def read_example(queue):\n{indent(steps, '    ')}    return image, label\n"
    return f"{helper}{_QUEUE}image, label = {callee}(queue)\n"


def _through_shim(steps: str) -> str:
    return _in_helper(steps, 'globals()["read_example"]')


PROGRAMS = {
    "small records": Program("raw", _QUEUE + _RAW),
    "small records, helper": Program("raw", _in_helper(_RAW)),
    "small records, shared helper": Program("raw", _in_helper(_RAW) + _VALIDATION),
    "small records, joined": Program(
        "raw",
        _in_helper(_RAW).replace("image, label = read_example(queue)\n", ""),
        "tf.train.shuffle_batch_join([read_example(queue) for _ in range(4)], {size}, 1000, 500)",
    ),
    "small records, flipped": Program(
        "raw", _QUEUE + _RAW + "image = tf.image.random_flip_left_right(image)\n"
    ),
    "small records, augmented": Program("raw", _QUEUE + _RAW + _AUGMENTED),
    "CSV": Program("csv", _QUEUE + _CSV),
    "CSV with text": Program("csv", _QUEUE + _TEXT),
    "fixed length": Program("bin", _QUEUE + _FIXED),
    "fixed length, record object": Program("bin", _RECORD_OBJECT),
    "arrays": Program("bin", _ARRAYS),
    "arrays, enqueue_many": Program("bin", _WHOLE_ARRAYS, _MANY),
    "read_up_to": Program("raw", _QUEUE + _CHUNKS, _MANY),
    "padded": Program("text", _QUEUE + _SEQUENCES, _PADDED),
    "buckets": Program("text", _QUEUE + _SEQUENCES, _BUCKETS),
    "sparse": Program("text", _QUEUE + _SPARSE),
    "py_func": Program("raw", _QUEUE + _PYTHON),
    "JPEG": Program("jpeg", _QUEUE + _JPEG),
    "JPEG files": Program("picture", _QUEUE + _JPEG_FILES),
    "slim, JPEG": Program(
        "jpeg", _provider('Image("image", "format")', "tf.image.resize_images(image, [64, 64])")
    ),
    "slim, small records": Program(
        "raw", _provider('Tensor("image")', "tf.reshape(tf.decode_raw(image, tf.uint8), [784])")
    ),
    "shim, small records": Program("raw", _through_shim(_RAW)),
    "shim, CSV": Program("csv", _through_shim(_CSV)),
    "shim, fixed length": Program("bin", _through_shim(_FIXED)),
    "shim, read_up_to": Program("raw", _through_shim(_CHUNKS), _MANY),
    "shim, padded": Program("text", _through_shim(_SEQUENCES), _PADDED),
    "shim, buckets": Program("text", _through_shim(_SEQUENCES), _BUCKETS),
    "shim, sparse": Program("text", _through_shim(_SPARSE)),
    "shim, py_func": Program("raw", _through_shim(_PYTHON)),
    "shim, JPEG": Program("jpeg", _through_shim(_JPEG)),
}
