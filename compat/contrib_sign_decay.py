"""The schedules of `tf.contrib.opt` by which AddSign and PowerSign give up their sign term."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

_Schedule = Callable[[Any], Any]


def _capped(global_step: Any, decay_steps: Any) -> Any:
    if global_step is None:
        raise ValueError("A sign decay needs the global_step.")
    return tf.cast(tf.minimum(global_step, decay_steps), tf.float32)


def _half_cosine(angle: Any, periods_done: Any, zero_after: float | None) -> Any:
    height = 0.5 * (1.0 + tf.cos(math.pi * angle))
    return height if zero_after is None else tf.where(periods_done >= zero_after, 0.0, height)


def get_linear_decay_fn(decay_steps: int) -> _Schedule:
    return lambda global_step: (decay_steps - _capped(global_step, decay_steps)) / decay_steps


def get_cosine_decay_fn(
    decay_steps: int, num_periods: float = 0.5, zero_after: float | None = None
) -> _Schedule:
    def schedule(global_step: Any) -> Any:
        done = num_periods * (_capped(global_step, decay_steps) / decay_steps)
        return _half_cosine(2.0 * done, done, zero_after)

    return schedule


def get_restart_decay_fn(
    decay_steps: int, num_periods: int = 1, zero_after: float | None = None
) -> _Schedule:
    def schedule(global_step: Any) -> Any:
        steps = num_periods * _capped(global_step, decay_steps)
        return _half_cosine(steps % decay_steps / decay_steps, steps / decay_steps, zero_after)

    return schedule
