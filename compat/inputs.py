"""Start a dataset that uses tables or variables, however the program starts its Session."""

from typing import Any

import tensorflow as tf


def get_next(dataset: Any) -> Any:
    """The dataset's next element, from an iterator that initialises itself on first use.

    A one-shot iterator cannot capture tables or variables, and an initializer in a collection
    would race with theirs.
    """
    with tf.name_scope("input_start"), tf.control_dependencies(None):
        iterator = tf.compat.v1.data.make_initializable_iterator(dataset)
        # In no collection, so that no checkpoint holds it and no initializer resets it.
        started = tf.compat.v1.Variable(
            True, trainable=False, collections=[], use_resource=True, name="started"
        )

        def start() -> Any:
            with tf.control_dependencies([iterator.make_initializer(dataset)]):
                mark = started.assign(True, read_value=False)
            with tf.control_dependencies([mark]):
                return tf.constant(True)

        # Without the lock, threads that start together each rewind the iterator.
        ready = tf.CriticalSection().execute(
            lambda: tf.cond(started.is_initialized(), lambda: tf.constant(True), start)
        )
    with tf.control_dependencies([ready]):
        return iterator.get_next()
