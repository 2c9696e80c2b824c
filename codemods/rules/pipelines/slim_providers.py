"""slim data providers to plain tf.data."""

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.queue_api import SLIM_SOURCES
from tfmigrate.codemods.rules.rule import Phase, ProjectRule

NAME = "slim-providers"


def _run(project: Project) -> None:
    from .conversion import convert

    convert(project, NAME, SLIM_SOURCES, sourceless=False)


RULE = ProjectRule(
    name=NAME,
    phase=Phase.PROVIDERS,
    triggers=SLIM_SOURCES,
    run=_run,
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
        .map(parse_example, num_parallel_calls=tf.data.AUTOTUNE)
        .batch(32, drop_remainder=True)
        .prefetch(tf.data.AUTOTUNE)
    )
    images, labels = tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()
    return images, labels
""",
)
