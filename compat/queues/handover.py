"""Leaving a stage to the real queue, and saying why."""

import os
import traceback

import tensorflow as tf


class NeedsQueue(Exception):
    """tf.data cannot give this stage's data. The message says why."""


def require_private_graph_queue(shared_name: str | None) -> None:
    if tf.executing_eagerly():
        raise NeedsQueue("eager execution is on, and queue pipelines need a graph")
    if shared_name:
        raise NeedsQueue(f"other sessions may use it as {shared_name!r}")


def log_handover(stage: str, reason: object) -> None:
    warn(f"{stage} stays on compat.v1 queues, so start_queue_runners is needed: {reason}")


def warn(message: str) -> None:
    """Log against the line of the program that called the shim."""
    package = os.path.dirname(__file__)
    caller = next(
        frame
        for frame in reversed(traceback.extract_stack())
        if not frame.filename.startswith((package, os.path.dirname(tf.__file__)))
    )
    tf.get_logger().warning("%s:%s: %s", caller.filename, caller.lineno, message)
