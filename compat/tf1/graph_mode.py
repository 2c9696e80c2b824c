"""Graphs and sessions, with TF1's variables, shapes and control flow."""

import tensorflow as tf


def restore() -> None:
    tf.compat.v1.disable_v2_behavior()
