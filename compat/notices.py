"""Warnings that only a run can give, with the line of the program that they are about."""

import os
import traceback

import tensorflow as tf


def warn(message: str) -> None:
    """Log against the line of the program that called the shim."""
    packages = os.path.dirname(__file__), os.path.dirname(tf.__file__)
    frames = reversed(traceback.extract_stack())
    caller = next(frame for frame in frames if not frame.filename.startswith(packages))
    tf.get_logger().warning("%s:%s: %s", caller.filename, caller.lineno, message)
