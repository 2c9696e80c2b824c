"""Keras losses whose sign has changed since TF 1.15, which returned the similarity itself."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    return -tf.keras.losses.cosine_similarity(y_true, y_pred, axis)


class CosineSimilarity(tf.keras.losses.CosineSimilarity):  # type: ignore[misc]
    def call(self, y_true: Any, y_pred: Any) -> Any:
        return -super().call(y_true, y_pred)
