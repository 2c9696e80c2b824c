import functools

import pytest
import tensorflow as tf
import tf_slim as slim

from tfmigrate.comparison import Order
from tfmigrate.compat import queues

from .both import DATA, assert_same, data, drain, example, old_graph, v1


def real_or_shim(q, name, module):
    return getattr(q if q is queues else module, name)


def test_a_provider_over_a_real_reader_class():
    features = {"id": v1.FixedLenFeature([], tf.int64), "word": v1.FixedLenFeature([], tf.string)}
    handlers = {name: slim.tfexample_decoder.Tensor(name) for name in features}
    decoder = slim.tfexample_decoder.TFExampleDecoder(features, handlers)
    dataset = slim.dataset.Dataset(str(DATA / "*.tfrecord"), v1.TFRecordReader, decoder, 60, {})

    def build(q):
        make = real_or_shim(q, "DatasetDataProvider", slim.dataset_data_provider)
        provider = make(dataset, num_readers=2, num_epochs=2, record_key="key")
        assert provider.num_samples() == 60
        return q.batch(provider.get(["id", "key"]) + provider.get(["word"]), 8, shapes=[[]] * 3)

    assert len(assert_same(build, Order.ROWS)) == 15


class Gzipped(v1.TFRecordReader):
    def __init__(self):
        super().__init__(options="GZIP")


@pytest.mark.parametrize(
    ("pattern", "reader"),
    [
        ("*.tfrecord.gz", Gzipped),
        ("*.csv", lambda: v1.TextLineReader(1)),
        ("*.bin", functools.partial(v1.FixedLengthRecordReader, 66, 4, 2)),
    ],
)
def test_any_way_of_naming_a_reader(pattern, reader):
    def build(q):
        return real_or_shim(q, "single_pass_read", slim.parallel_reader)(data(pattern), reader)

    assert len(assert_same(build)) == 60


def test_a_reader_without_a_dataset_stays_real():
    def build(q):
        read = real_or_shim(q, "parallel_read", slim.parallel_reader)
        return read(data("*.csv"), v1.IdentityReader, 2, 1, shuffle=False)

    assert_same(lambda q: [tf.reshape(t, []) for t in build(q)], queues_left=True)


def test_each_tower_gets_its_own_batch():
    with old_graph(), v1.Session() as session:
        queue = queues.prefetch_queue({"id": queues.batch([example(queues)["id"]], 10)})
        steps = drain(session, [queue.dequeue()["id"], queue.dequeue()["id"]])
    assert [sorted(batch[0] for batch in step) for step in steps] == [[0, 10], [20, 30], [40, 50]]
