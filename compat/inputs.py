"""Start a dataset that uses tables or variables, however the program starts its Session."""

from typing import Any

import tensorflow as tf


def get_next(dataset: Any) -> Any:
    """The dataset's next element, from an iterator that initialises itself on first use.

    A one-shot iterator cannot capture tables or variables, and an initializer in a collection
    would race with theirs. Given a function that makes the dataset, its ops too run only once.
    """
    with tf.name_scope("input_start"), tf.control_dependencies(None):
        # Beside the iterator: on a parameter server, one worker would start for all.
        with tf.compat.v1.get_default_graph().colocate_with(tf.constant(0)):
            # In no collection, so that no checkpoint holds it and no initializer resets it.
            started = tf.compat.v1.Variable(
                True, trainable=False, collections=[], use_resource=True, name="started"
            )
        # Once started, a step skips all that depends on `cold`.
        cold, warm = tf.raw_ops.Switch(data=True, pred=started.is_initialized())
        with tf.control_dependencies([tf.identity(cold)]):
            if callable(dataset):
                dataset = dataset()
            with tf.control_dependencies(None):
                iterator = tf.compat.v1.data.make_initializable_iterator(dataset)

            def start() -> Any:
                with tf.control_dependencies([iterator.make_initializer(dataset)]):
                    mark = started.assign(True, read_value=False)
                with tf.control_dependencies([mark]):
                    return tf.constant(True)

            # Without the lock, threads that start together each rewind the iterator.
            done = tf.CriticalSection().execute(
                lambda: tf.cond(started.is_initialized(), lambda: tf.constant(True), start)
            )
        # The lock leaves a note in a collection, which makes every Saver warn.
        tf.compat.v1.get_collection_ref("critical_section_executions").pop()
        ready = tf.raw_ops.Merge(inputs=[done, warm]).output
    with tf.control_dependencies([ready]):
        return iterator.get_next()
