"""Programs in which the shim meets real queues, readers and iterators."""

import pytest
import tensorflow as tf

from tfmigrate.comparison import Order
from tfmigrate.compat import queues

from .both import REAL, assert_same, data, drain, example, files, old_graph, started, v1


@pytest.fixture
def logged(monkeypatch):
    lines = []
    monkeypatch.setattr(tf.get_logger(), "warning", lambda form, *args: lines.append(form % args))
    return lines


def test_a_hand_fed_queue_gets_a_real_reader_and_batch(logged):
    with old_graph():
        names = tf.queue.FIFOQueue(3, tf.string)
        batch = queues.batch([example(queues, names)["id"]], 23)
        fill, close = names.enqueue(data("digits-0.tfrecord")), names.close()
        with started() as session:
            session.run(fill)
            session.run(close)
            assert [b.tolist() for b in drain(session, batch)] == [list(range(23))]
    assert any(line.startswith(__file__) and "a real queue" in line for line in logged)


def test_a_real_and_a_shim_reader_share_one_producer():
    def build(q):
        queue = files(q)
        return q.batch_join([[example(family, queue)["id"]] for family in (q, REAL)], 6)

    assert len(assert_same(build, Order.ROWS, queues_left=True)) == 10


def test_a_queue_chosen_from_a_list():
    def build(q):
        both = [files(q, "digits-0.tfrecord"), files(q, "digits-2.tfrecord")]
        return example(q, tf.queue.QueueBase.from_list(1, both))["id"]

    assert assert_same(build, queues_left=True) == list(range(43, 60))


def test_an_ordinary_iterator_needs_no_queue():
    def build(q):
        squares = tf.data.Dataset.range(10).map(tf.square, num_parallel_calls=2)
        return q.batch([v1.data.make_one_shot_iterator(squares).get_next() + 1], 4)

    assert len(assert_same(build)) == 2


def test_a_fed_batch_size_keeps_the_queue(logged):
    def build(q):
        return q.batch([example(q)["id"]], v1.placeholder(tf.int32, [], "size"))

    assert len(assert_same(build, queues_left=True, feed={"size:0": 20})) == 3
    assert any("batch size is known only at run time" in line for line in logged)


def test_a_variable_on_a_parameter_server_keeps_the_queue(logged):
    with old_graph():
        with tf.device("/job:ps"):
            offset = v1.Variable(1, dtype=tf.int64, use_resource=False, name="offset")
        assert "Queue" in queues.batch([example(queues)["id"] + offset], 2).op.type
    assert any("'offset'" in line for line in logged)


def test_buckets_take_examples_from_a_real_queue():
    with old_graph():
        number = REAL.range_input_producer(11, 1, shuffle=False).dequeue()
        buckets = queues.bucket([number], number % 3, [2, 3], 2, allow_smaller_final_batch=True)
        with started() as session:
            batches = sorted((int(which), b.tolist()) for which, b in drain(session, buckets))
    assert batches == [(0, [0, 3]), (0, [6, 9]), (1, [1, 4, 7]), (1, [10])]


def test_asking_for_the_size_takes_no_element():
    def build(q):
        queue = files(q)
        number = example(q, queue)["id"]
        queue.size()
        return number

    assert len(assert_same(build)) == 60


def test_what_cannot_be_served_after_a_read_is_refused_with_the_fix():
    with old_graph():
        queue, reader = files(queues), queues.TFRecordReader()
        reader.read(queue)
        with pytest.raises(RuntimeError, match="tf.compat.v1.TFRecordReader"):
            reader.num_records_produced()
        with pytest.raises(RuntimeError, match="tf.compat.v1 producer"):
            queue.enqueue(["more"])
