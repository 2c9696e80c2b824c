"""Leaving a stage to the real queue, and saying why."""

import tensorflow as tf

from ..notices import warn


class NeedsQueue(Exception):
    """tf.data cannot give this stage's data. The message says why."""


def require_private_graph_queue(shared_name: str | None) -> None:
    if tf.executing_eagerly():
        raise NeedsQueue("eager execution is on, and queue pipelines need a graph")
    if shared_name:
        raise NeedsQueue(f"other sessions may use it as {shared_name!r}")


def log_handover(stage: str, reason: object) -> None:
    warn(f"{stage} stays on compat.v1 queues, so start_queue_runners is needed: {reason}")
