import inspect

import numpy as np
import pytest
import tensorflow as tf

from tfmigrate.compat import queues

from .both import DATA, REAL, assert_same, drain, old_graph, v1


@pytest.mark.parametrize("name", [name for name in queues.__all__ if hasattr(REAL, name)])
def test_signature_is_tensorflows(name):
    def parameters(family):
        function = getattr(family, name)
        function = function.__init__ if inspect.isclass(function) else function
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    assert parameters(queues) == parameters(REAL)


def test_a_seed_gives_the_queues_order():
    def build(q):
        images = np.arange(14 * 40, dtype=np.float32).reshape(14, 40)
        return (
            q.slice_input_producer([images, list(range(20))], 3, seed=4),
            q.string_input_producer(list("abcdefg"), 6.0, seed=5).dequeue(),
        )

    assert len(assert_same(build)) == 42


@pytest.mark.parametrize(("method", "count"), [("dequeue_many", 3), ("dequeue_up_to", 4)])
def test_several_at_once_cross_epochs(method, count):
    values = assert_same(lambda q: getattr(q.range_input_producer(7, 2, False), method)(4))
    assert len(values) == count


def test_the_source_is_evaluated_each_epoch():
    def build(q):
        return q.input_producer(tf.random.uniform([3, 2], seed=1), shuffle=False).dequeue()

    values = assert_same(build, limit=9)
    assert len({value.tobytes() for value in values}) == 9


def test_matching_files_variable():
    def build(q):
        with v1.variable_scope("", use_resource=False):
            names = v1.train.match_filenames_once(str(DATA / "digits-?.csv"))
        return q.string_input_producer(names, 2, shuffle=False).dequeue()

    assert len(assert_same(build)) == 6


@pytest.mark.parametrize("v1_control_flow", [True, False])
def test_first_use_inside_a_cond(v1_control_flow):
    with old_graph(v1_control_flow), v1.Session() as session:
        numbers, wanted = queues.range_input_producer(9, shuffle=False), v1.placeholder(tf.bool, [])
        pair = tf.cond(wanted, lambda: numbers.dequeue_many(2), lambda: tf.constant([-1, -1]))
        assert [session.run(pair, {wanted: w})[0] for w in (True, False, True)] == [0, -1, 2]


def test_dequeues_share_the_elements_and_need_no_start():
    with old_graph(), v1.Session() as session:
        queue = queues.range_input_producer(6, 1, shuffle=False)
        one, two = queue.dequeue(), queue.dequeue_many(2)
        assert [session.run(t).tolist() for t in (one, two, one)] == [0, [1, 2], 3]
        assert drain(session, one) == [4, 5]


@pytest.mark.parametrize(("strings", "epochs"), [([], None), (["a"], 0), (["a"], -1)])
def test_bad_arguments_raise_as_they_did(strings, epochs):
    with old_graph(), pytest.raises(ValueError, match="non-null|num_epochs"):
        queues.string_input_producer(strings, epochs)


def test_no_matching_file_is_an_error_not_a_hang():
    with old_graph(), v1.Session() as session:
        name = queues.string_input_producer(tf.io.matching_files(str(DATA / "none*"))).dequeue()
        with pytest.raises(tf.errors.InvalidArgumentError, match="non-null"):
            session.run(name)
