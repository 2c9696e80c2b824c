"""Queue pipelines to plain tf.data."""

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.queue_api import BATCHES, PRODUCERS
from tfmigrate.codemods.rules.rule import Phase, ProjectRule

NAME = "queues"


def _run(project: Project) -> None:
    from .conversion import convert

    convert(project, NAME, PRODUCERS, sourceless=True)


RULE = ProjectRule(
    name=NAME,
    phase=Phase.PIPELINES,
    triggers=[*PRODUCERS, *BATCHES],
    run=_run,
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
        .map(decode_file, num_parallel_calls=tf.data.AUTOTUNE)
        .batch(batch_size, drop_remainder=True)
        .prefetch(tf.data.AUTOTUNE)
    )
    return tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()
""",
)
