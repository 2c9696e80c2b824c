"""Runs tensors in a session of their own, with everything initialised."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

v1 = tf.compat.v1


def run_feeds_iter(
    output_dict: dict[str, Any], feed_dicts: Any, restore_checkpoint_path: str | None = None
) -> Iterator[Any]:
    if not (output_dict and feed_dicts):
        raise ValueError("Neither output_dict nor feed_dicts may be empty.")
    graph = next(iter(output_dict.values())).graph
    with graph.as_default(), v1.Session() as session:
        if restore_checkpoint_path and v1.global_variables():
            v1.train.Saver(sharded=True).restore(session, restore_checkpoint_path)
        else:
            session.run(v1.global_variables_initializer())
        session.run(v1.local_variables_initializer())
        session.run(v1.tables_initializer())
        coordinator = tf.train.Coordinator()
        v1.train.start_queue_runners(session, coordinator)
        try:
            yield from (session.run(output_dict, feed) for feed in feed_dicts)
        finally:
            coordinator.request_stop()
            coordinator.join()


def run_feeds(*args: Any, **kwargs: Any) -> list[Any]:
    return list(run_feeds_iter(*args, **kwargs))


def run_n(
    output_dict: dict[str, Any],
    feed_dict: Any = None,
    restore_checkpoint_path: str | None = None,
    n: int = 1,
) -> list[Any]:
    return run_feeds(output_dict, [feed_dict] * n, restore_checkpoint_path)


def infer(restore_checkpoint_path: Any, output_dict: dict[str, Any], feed_dict: Any = None) -> Any:
    return run_n(output_dict, feed_dict, restore_checkpoint_path)[0]
