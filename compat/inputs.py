"""Start a dataset that uses tables or variables, however the program starts its Session."""

from typing import Any

import tensorflow as tf


def has_former_queue(graph: Any) -> bool:
    """Whether `get_next` was called in it, which only code that stands for a queue does."""
    return any("input_start/" in op.name for op in graph.get_operations())


def get_next(dataset: Any) -> Any:
    """The dataset's next element, from an iterator that initialises itself on first use.

    A one-shot iterator cannot capture tables or variables, and an initializer in a collection
    would race with theirs. Given a function that makes the dataset, its ops too run only once.
    """
    with tf.name_scope("input_start"), tf.control_dependencies(None):
        # A table, since a graph with a variable that no initializer sets could not be frozen.
        marks = tf.raw_ops.MutableHashTableV2(key_dtype=tf.int64, value_dtype=tf.int64)

        def has_started() -> Any:
            return tf.raw_ops.LookupTableSizeV2(table_handle=marks) > 0

        # Once started, a step skips all that depends on `cold`.
        cold, warm = tf.raw_ops.Switch(data=True, pred=has_started())
        with tf.control_dependencies([tf.identity(cold)]):
            if callable(dataset):
                dataset = dataset()
            with tf.control_dependencies(None):
                iterator = tf.compat.v1.data.make_initializable_iterator(dataset)

            def start() -> Any:
                with tf.control_dependencies([iterator.make_initializer(dataset)]):
                    key = tf.constant(0, tf.int64)
                    mark = tf.raw_ops.LookupTableInsertV2(table_handle=marks, keys=key, values=key)
                with tf.control_dependencies([mark]):
                    return tf.constant(True)

            # Without the lock, threads that start together each rewind the iterator.
            done = tf.CriticalSection().execute(
                lambda: tf.cond(has_started(), lambda: tf.constant(True), start)
            )
        # The lock leaves a note in a collection, which makes every Saver warn.
        tf.compat.v1.get_collection_ref("critical_section_executions").pop()
        ready = tf.raw_ops.Merge(inputs=[done, warm], name="ready").output
    with tf.control_dependencies([ready]):
        return iterator.get_next()
