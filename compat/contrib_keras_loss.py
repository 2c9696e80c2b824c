"""`SequenceLoss` of `tf.contrib.seq2seq`: its `sequence_loss` as a Keras loss."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .contrib_seq2seq import sequence_loss
from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.


class SequenceLoss(tf.keras.losses.Loss):  # type: ignore[misc]
    def __init__(
        self,
        average_across_timesteps: bool = False,
        average_across_batch: bool = False,
        sum_over_timesteps: bool = True,
        sum_over_batch: bool = True,
        softmax_loss_function: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name=name)
        self.average_across_timesteps = average_across_timesteps
        self.average_across_batch = average_across_batch
        self.sum_over_timesteps, self.sum_over_batch = sum_over_timesteps, sum_over_batch
        self.softmax_loss_function = softmax_loss_function

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        averages = self.average_across_timesteps, self.average_across_batch
        sums, own = (self.sum_over_timesteps, self.sum_over_batch), self.softmax_loss_function
        return sequence_loss(y_pred, y_true, sample_weight, *averages, *sums, own, self.name)
