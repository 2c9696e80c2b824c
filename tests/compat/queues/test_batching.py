import itertools

import numpy as np
import pytest
import tensorflow as tf

from tfmigrate.comparison import Order
from tfmigrate.compat import queues

from .both import REAL, assert_same, drain, example, files, old_graph, parse, started, v1


def test_containers_constants_and_sparse_tensors():
    def build(q):
        first, second = example(q), example(q)
        return (
            q.batch({"ink": first["ink"], "pair": [1, 2], "id": first["id"]}, 8),
            q.batch((second["rows"],), 8, allow_smaller_final_batch=True),
        )

    assert len(assert_same(build)) == 7


def test_padding_with_a_filter():
    def build(q):
        digit = example(q)
        tensors = [digit["ink"].values, digit["ink"], digit["word"]]
        return q.maybe_batch(tensors, digit["id"] % 3 > 0, 6, dynamic_pad=True)

    assert len(assert_same(build)) == 6


def test_many_at_once_with_a_mask_and_shapes():
    def build(q):
        digits = parse(q.TFRecordReader().read_up_to(files(q), 7).values)
        rows = v1.py_func(lambda rows: rows * 2, [digits["rows"]], tf.float32)
        tensors, shapes = [digits["id"], rows], [[], [8]]
        return q.maybe_batch(tensors, digits["id"] % 2 > 0, 4, enqueue_many=True, shapes=shapes)

    assert_same(build)


def test_constant_rows_repeat_for_ever():
    values = assert_same(lambda q: q.batch([np.arange(300)], 128, enqueue_many=True), limit=4)
    assert values[2][44] == 0


@pytest.mark.parametrize("v1_control_flow", [True, False])
def test_preprocessing_with_control_flow_state_and_seeds(v1_control_flow):
    def build(q):
        digit = example(q)
        image = tf.reshape(tf.image.decode_image(digit["png"], 1), [8, 8, 1])
        image = tf.image.random_flip_left_right(tf.cast(image, tf.float32), seed=3)
        scale = v1.get_variable("scale", initializer=2.0, use_resource=not v1_control_flow)
        image = tf.cond(digit["id"] % 2 > 0, lambda: image * scale, lambda: -image)
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["one"], [1]), -1)
        sums = tf.map_fn(tf.reduce_sum, image) + v1.placeholder_with_default(1.0, [])
        return q.batch([image, sums, table.lookup(digit["word"])], 10)

    assert len(assert_same(build, v1_control_flow=v1_control_flow)) == 6


def test_stop_iteration_in_a_py_func_ends_the_data():
    def build(q):
        numbers = iter(np.arange(10))
        return q.batch([v1.py_func(lambda: next(numbers), [], tf.int64)], 3, shapes=[[]])

    assert len(assert_same(build)) == 3


def test_a_dequeue_inside_a_cond_takes_only_when_chosen():
    def build(q):
        turn, low, high = (q.range_input_producer(n, 1, False) for n in (9, 20, 30))
        return q.batch([tf.cond(turn.dequeue() % 3 > 0, low.dequeue, lambda: -high.dequeue())], 9)

    assert assert_same(build)[0].tolist() == [0, 0, 1, -1, 2, 3, -2, 4, 5]


def test_joined_readers_share_the_files_and_are_shuffled():
    def build(q):
        queue = files(q, epochs=2)
        inputs = [[digit["id"], digit["rows"]] for digit in (example(q, queue) for _ in range(4))]
        return q.shuffle_batch_join(inputs, 7, 50, 20, allow_smaller_final_batch=True)

    first = assert_same(build, Order.ROWS)[0][0].tolist()
    assert len(first) == 7
    assert first != sorted(first)


def test_joined_inputs_run_until_the_longest_ends():
    def build(q):
        inputs = [{"id": example(q, files(q, f"*-{n}.tfrecord"))["id"]} for n in (2, 0)]
        return q.batch_join(inputs, 5)

    assert len(assert_same(build, Order.ROWS)) == 8


def test_an_example_fetched_beside_its_batch_is_the_only_one_missing():
    with old_graph(), v1.Session() as session:
        number = example(queues)["id"]
        batch = queues.batch([number], 1)
        alone = session.run(number)
        assert sorted([alone, *itertools.chain(*drain(session, batch))]) == list(range(60))


def test_names_and_collections_are_the_queues():
    def names(q):
        with old_graph():
            batch = q.shuffle_batch([example(q)["id"]], 2, 10, 5)
            for name in (None, "shuffle_batch", "input_producer", "cond", "Const", "input_start"):
                v1.Variable(0, name=name)
            assert v1.summary.merge_all() is not None
            return batch.name, [variable.name for variable in v1.global_variables()]

    assert names(queues) == names(REAL)


def test_runs_from_an_imported_meta_graph():
    with old_graph():
        queues.batch([example(queues)["id"]], 30)
        saved = v1.train.export_meta_graph()
        keys = v1.get_default_graph().get_all_collection_keys()
        # Otherwise every Saver warns that it cannot serialise the collection.
        assert all(hasattr(item, "name") for key in keys for item in v1.get_collection(key))
    with old_graph():
        v1.train.import_meta_graph(saved)
        with v1.train.MonitoredSession() as session:
            assert session.run("batch:0").tolist() == list(range(30))


def test_buckets_pad_and_drop_what_is_left():
    with old_graph():
        digit = example(queues)
        ink = digit["ink"].values
        lengths, [padded] = queues.bucket_by_sequence_length(
            tf.size(ink), [ink], 4, [5, 9], dynamic_pad=True
        )
        assert (lengths.shape.as_list(), padded.shape.as_list()) == ([4], [4, None])
        sizes = tf.size(example(queues)["ink"].values)
        with started() as session:
            batches, sizes = drain(session, [lengths, padded]), drain(session, sizes)
    expected = np.bincount(np.digitize(sizes, [5, 9])) // 4
    buckets = [set(np.digitize(lengths, [5, 9])) for lengths, _ in batches]
    assert [buckets.count({number}) for number in range(3)] == expected.tolist()
    assert all(padded.shape == (4, lengths.max()) for lengths, padded in batches)


@pytest.mark.parametrize("last", [1, 16, 21, 1000])
def test_a_callback_sees_each_example_once_and_can_end_the_data(last):
    def build(q):
        calls = itertools.count()

        def describe(number, word):
            if (call := next(calls)) == last:
                raise StopIteration
            return np.full(2, call * 100 + number), word.upper()

        digit = example(q)
        pair, word = v1.py_func(describe, [digit["id"], digit["word"]], [tf.int64, tf.string])
        tensors = [tf.reshape(pair, [2]) + 1, digit["rows"], tf.reshape(word, [])]
        return q.batch(tensors, 1)

    assert len(assert_same(build)) == min(last, 60)
