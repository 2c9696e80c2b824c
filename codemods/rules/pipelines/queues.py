"""Queue pipelines and slim's data providers to plain tf.data."""

from collections.abc import Collection
from functools import partial

from tfmigrate.codemods.analysis.apis.queue_api import BATCHES, PRODUCERS, SLIM_SOURCES
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.rules.rule import Phase, ProjectRule


def _convert(sources: Collection[str], project: Project, sourceless: bool = False) -> None:
    from .driver.attempts import convert

    convert(project, sources, sourceless=sourceless)


_QUEUES = ProjectRule(
    name="queues",
    phase=Phase.PIPELINES,
    triggers=[*PRODUCERS, *BATCHES],
    run=partial(_convert, PRODUCERS, sourceless=True),
    summary="Turn producers, readers and batch calls into plain tf.data.",
    explanation="""\
The statements between the read and the batch move into a map function, with their names and
comments. A pipeline may cross functions, classes and files; a helper whose signature changes is
changed with every caller, and reported. A pipeline converts whole or not at all.""",
    before="""\
import tensorflow as tf


def inputs(files, batch_size):
    queue = tf.train.string_input_producer(files)
    _, contents = tf.WholeFileReader().read(queue)
    image = tf.image.decode_png(contents, channels=1)
    image.set_shape([8, 8, 1])
    return tf.train.shuffle_batch([image], batch_size, 1000, 500)
""",
    after="""\
import tensorflow as tf


def inputs(files, batch_size):
    def decode_file(contents):
        image = tf.image.decode_png(contents, channels=1)
        image.set_shape([8, 8, 1])
        return image

    filenames = tf.convert_to_tensor(files)
    dataset = (
        tf.data.Dataset.from_tensor_slices(filenames)
        .shuffle(tf.shape(filenames, out_type=tf.int64)[0])
        .repeat()
        .map(tf.io.read_file)
        .shuffle(1000)
        .map(decode_file, num_parallel_calls=32)
        .batch(batch_size, drop_remainder=True)
        .prefetch(tf.data.AUTOTUNE)
    )
    return tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()
""",
)
_PROVIDERS = ProjectRule(
    name="slim-providers",
    phase=Phase.PROVIDERS,
    triggers=SLIM_SOURCES,
    run=partial(_convert, SLIM_SOURCES),
    summary="Turn slim's DatasetDataProvider and parallel_read into plain tf.data.",
    explanation="""\
The files and the decoder still come from the slim `Dataset`. Each `get` becomes a call of that
decoder inside the map function, and a `prefetch_queue` becomes an iterator.""",
    before="""\
import tensorflow as tf
import tf_slim as slim


def load_batch(files, decoder):
    digits = slim.dataset.Dataset(files, tf.TFRecordReader, decoder, 80, {})
    provider = slim.dataset_data_provider.DatasetDataProvider(digits)
    image, label = provider.get(["image", "label"])
    images, labels = tf.train.batch([image, label], 32)
    return images, labels
""",
    after="""\
import tensorflow as tf
import tf_slim as slim


def load_batch(files, decoder):
    digits = slim.dataset.Dataset(files, tf.TFRecordReader, decoder, 80, {})

    def parse_example(record):
        image, label = digits.decoder.decode(record, ["image", "label"])
        return image, label

    filenames = slim.parallel_reader.get_data_files(digits.data_sources)
    dataset = (
        tf.data.Dataset.from_tensor_slices(filenames)
        .shuffle(len(filenames))
        .repeat()
        .apply(tf.data.TFRecordDataset)
        .shuffle(256)
        .map(parse_example, num_parallel_calls=32)
        .batch(32, drop_remainder=True)
        .prefetch(tf.data.AUTOTUNE)
    )
    images, labels = tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()
    return images, labels
""",
)
RULES = (_QUEUES, _PROVIDERS)
