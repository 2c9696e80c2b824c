"""The checkpoints and summaries that a Supervisor or a monitored Session wrote unasked."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
started_checkpointers: list[Checkpointer] = []
_DEFAULT: Any = object()


def file_writer(*args: Any, **kwargs: Any) -> Any:
    """TF1's `FileWriter`, which needs no TensorBoard. Only its constructor needs a graph."""
    with tf.Graph().as_default():
        return v1.summary.FileWriter(*args, **kwargs)


class Checkpointer:
    """Goes on from the last checkpoint in a folder, and saves there from time to time."""

    def __init__(
        self,
        logdir: str | None = None,
        saver: Any = _DEFAULT,
        global_step: Any = _DEFAULT,
        init_fn: Callable[[None], object] | None = None,
        summarize: Callable[[], bytes] | None = None,
        summary_writer: Any = _DEFAULT,
        save_model_secs: float | None = 600,
        save_summaries_secs: float | None = 120,
        checkpoint_basename: str = "model.ckpt",
    ) -> None:
        variables = v1.global_variables()
        named = [v for v in variables if v.name == "global_step:0" and v.dtype.is_integer]
        steps = [*v1.get_collection("global_step"), *named, None]
        self.global_step: Any = steps[0] if global_step is _DEFAULT else global_step
        self.saver: Any = (
            (v1.train.Saver(variables) if variables else None) if saver is _DEFAULT else saver
        )
        self.save_path = logdir and os.path.join(logdir, checkpoint_basename)
        is_default = summary_writer is _DEFAULT
        self.summary_writer: Any = (
            (logdir and file_writer(logdir)) if is_default else summary_writer
        )
        self.coord = tf.train.Coordinator()
        self.should_stop, self.request_stop = self.coord.should_stop, self.coord.request_stop
        self._folder, self._init_fn, self._summarize = logdir, init_fn, summarize
        self._periods = {self.save: save_model_secs, self._log: save_summaries_secs}
        self._due = dict.fromkeys(self._periods, 0.0)

    def start(self) -> None:
        latest = self.saver and self._folder and tf.train.latest_checkpoint(self._folder)
        if latest:
            self.saver.restore(None, latest)
            state = tf.train.get_checkpoint_state(self._folder)
            self.saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        elif self._init_fn:
            self._init_fn(None)
        self._if_due(self.save)
        started_checkpointers.append(self)

    def stop(self) -> None:
        if self in started_checkpointers:
            started_checkpointers.remove(self)
        if self.summary_writer:
            self.summary_writer.flush()
        self.request_stop()
        self.coord.join()

    @contextmanager
    def running(self) -> Iterator[None]:
        """The end of the data ends the block."""
        self.start()
        try:
            with suppress(tf.errors.OutOfRangeError):
                yield
            self._finish()
        finally:
            self.stop()

    def _finish(self) -> None:
        pass

    def _step(self) -> Any:
        return None if self.global_step is None else self.global_step.numpy()

    def after_step(self) -> None:
        self._if_due(self.save)
        self._if_due(self._log)

    def _if_due(self, task: Callable[[], None]) -> None:
        if (period := self._periods[task]) and time.time() >= self._due[task]:
            self._due[task] = time.time() + period
            task()

    def save(self) -> None:
        if self.saver and self.save_path:
            self.saver.save(None, self.save_path, global_step=self.global_step)

    def _log(self) -> None:
        if self._summarize and self.summary_writer:
            self.write_summary(self._summarize())

    def write_summary(self, summary: bytes, global_step: int | None = None) -> None:
        step = self._step() if global_step is None else global_step
        self.summary_writer.add_summary(summary, step)


class Monitor(Checkpointer):
    """Also stops at a step, and saves at the end."""

    def __init__(
        self,
        checkpoint_dir: str | None = None,
        last_step: int | None = None,
        num_steps: int | None = None,
        save_checkpoint_secs: float | None = _DEFAULT,
        save_checkpoint_steps: int | None = None,
        save_summaries_steps: int | None = 100,
        **settings: Any,
    ) -> None:
        if save_checkpoint_secs is _DEFAULT:
            save_checkpoint_secs = None if save_checkpoint_steps else 600
        super().__init__(checkpoint_dir, save_model_secs=save_checkpoint_secs, **settings)
        self._last_step, self._num_steps = last_step, num_steps
        self._saves = bool(save_checkpoint_secs or save_checkpoint_steps)
        self._save_steps, self._log_steps = save_checkpoint_steps, save_summaries_steps
        self._saved_at = self._logged_at = -np.inf

    def start(self) -> None:
        super().start()
        if self._num_steps is not None:
            self._last_step = self.global_step.numpy() + self._num_steps
        if self._save_steps:
            self.save()

    def after_step(self) -> None:
        super().after_step()
        step = self._step()
        if self._save_steps and step >= self._saved_at + self._save_steps:
            self.save()
        if self._last_step is not None and step >= self._last_step:
            self.request_stop()

    def save(self) -> None:
        super().save()
        self._saved_at = self._step()

    def _finish(self) -> None:
        if self._saves and self._saved_at != self._step():
            self.save()

    def logged(self, results: Any, summary: bytes) -> Any:
        step = self.global_step.numpy()
        if self.summary_writer and self._log_steps and step >= self._logged_at + self._log_steps:
            self.write_summary(summary)
            self._logged_at = step
        return results


def train(
    step: Callable[[], float],
    logdir: str | None,
    number_of_steps: int | None = None,
    log_every_n_steps: int = 1,
    save_interval_secs: float = 600,
    **settings: Any,
) -> float | None:
    """slim's training loop. It gives the last loss."""
    given = {key: value for key, value in settings.items() if value is not None}
    given = {
        "global_step": v1.train.get_or_create_global_step(),
        "save_summaries_secs": 600,
        **given,
    }
    given["summary_writer"] = settings.get("summary_writer", _DEFAULT)
    checkpointer, loss = Checkpointer(logdir, save_model_secs=save_interval_secs, **given), None
    with checkpointer.running():
        with suppress(tf.errors.OutOfRangeError):
            while True:
                started, loss, done = time.time(), step(), checkpointer.global_step.numpy()
                if log_every_n_steps > 0 and done % log_every_n_steps == 0:
                    line = "global step %d: loss = %.4f (%.3f sec/step)"
                    v1.logging.info(line, done, loss, time.time() - started)
                if number_of_steps and done >= number_of_steps:
                    break
        checkpointer.save()
    return loss
