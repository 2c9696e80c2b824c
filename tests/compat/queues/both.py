"""Build one pipeline on the real queues and on the shim, and compare what they deliver."""

from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import tensorflow as tf

from tfmigrate.comparison import Order, describe, first_difference
from tfmigrate.compat import queues

v1 = tf.compat.v1
DATA = Path(__file__).parents[3] / "fixtures" / "data"
READERS = ["TFRecordReader", "TextLineReader", "WholeFileReader", "FixedLengthRecordReader"]
REAL = SimpleNamespace(**vars(v1.train), **{name: getattr(v1, name) for name in READERS})


def data(pattern):
    return sorted(map(str, DATA.glob(pattern)))


@contextmanager
def old_graph(v1_control_flow=True):
    """A graph as `disable_v2_behavior` makes them, without changing the whole process."""
    was_v2 = v1.control_flow_v2_enabled()
    (v1.disable_control_flow_v2 if v1_control_flow else v1.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        (v1.enable_control_flow_v2 if was_v2 else v1.disable_control_flow_v2)()


@contextmanager
def started():
    config = v1.ConfigProto(operation_timeout_in_ms=60_000)
    with v1.Session(config=config) as session:
        session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
        session.run(v1.tables_initializer())
        coordinator = v1.train.Coordinator()
        threads = v1.train.start_queue_runners(session, coordinator)
        try:
            yield session
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


def drain(session, tensors, feed=None, limit=500):
    values = []
    try:
        while len(values) < limit:
            values.append(session.run(tensors, feed))
    except tf.errors.OutOfRangeError:
        pass
    return values


def queue_ops(graph):
    return {op.type for op in graph.get_operations() if "Queue" in op.type or "Reader" in op.type}


def assert_same(build, order=Order.SEQUENCE, *, queues_left=False, v1_control_flow=True, **how):
    """`build` gets the real functions, then the shim. Returns what the shim delivered."""
    statics, runs = [], []
    for family in (REAL, queues):
        with old_graph(v1_control_flow) as graph:
            tensors = build(family)
            with started() as session:
                values = drain(session, tensors, **how)
        statics.append([describe(tensors)])
        runs.append([describe(value) for value in values])
    assert first_difference(*statics) is None
    assert first_difference(*runs, order) is None
    assert bool(queue_ops(graph)) == queues_left
    return values


def files(q, pattern="digits-?.tfrecord", epochs=1):
    return q.string_input_producer(data(pattern), epochs, shuffle=False)


def parse(record):
    features = {
        "id": v1.FixedLenFeature([], tf.int64),
        "word": v1.FixedLenFeature([], tf.string),
        "png": v1.FixedLenFeature([], tf.string),
        "rows": v1.FixedLenFeature([8], tf.float32),
        "ink": v1.VarLenFeature(tf.int64),
    }
    parser = v1.parse_example if record.shape.rank else v1.parse_single_example
    return parser(record, features)


def example(q, queue=None):
    return parse(q.TFRecordReader().read(queue or files(q)).value)
