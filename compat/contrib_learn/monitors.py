"""learn's monitors, which came before hooks, and the hook that runs them."""

from __future__ import annotations

import copy
import os
import time
from operator import attrgetter
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.training.basic_session_run_hooks import _as_graph_element
from tensorflow.python.util.function_utils import fn_args

v1 = tf.compat.v1
NanLossDuringTrainingError = v1.train.NanLossDuringTrainingError


class BaseMonitor:
    """Steps count from 1. `step_begin` lists what to fetch, and `step_end` may ask to stop."""

    run_on_all_workers = False

    def __init__(self) -> None:
        self._estimator: Any = None
        self._max_steps: int | None = None
        self._current_step: int | None = None
        self._current_epoch: int | None = None

    def set_estimator(self, estimator: Any) -> None:
        self._estimator = estimator

    def begin(self, max_steps: int | None = None) -> None:
        self._max_steps = max_steps

    def epoch_begin(self, epoch: int) -> None:
        self._current_epoch = epoch

    def step_begin(self, step: int) -> Any:
        self._current_step = step
        return []

    def step_end(self, step: int, output: Any) -> Any:
        self._current_step = None
        return False

    def post_step(self, step: int, session: Any) -> None:
        """The place to run something else in the session."""

    def epoch_end(self, epoch: int) -> None:
        self._current_epoch = None

    def end(self, session: Any = None) -> None:
        self._max_steps = None


class EveryN(BaseMonitor):
    """Calls the `every_n_` methods in the first steps, and then every so many."""

    def __init__(self, every_n_steps: int = 100, first_n_steps: int = 1) -> None:
        super().__init__()
        self._every_n_steps, self._first_n_steps = every_n_steps, first_n_steps
        self._last_active_step, self._is_due = 0, False
        self._last_successful_step: Any = None

    def every_n_step_begin(self, step: int) -> Any:
        return []

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        return False

    def every_n_post_step(self, step: int, session: Any) -> None:
        """Also called after the last step."""

    def step_begin(self, step: int) -> Any:
        super().step_begin(step)
        has_waited = step - self._last_active_step >= self._every_n_steps
        self._is_due = has_waited or step <= self._first_n_steps or step == self._max_steps
        return self.every_n_step_begin(step) if self._is_due else []

    def step_end(self, step: int, output: Any) -> Any:
        super().step_end(step, output)
        return self._is_due and self.every_n_step_end(step, output)

    def post_step(self, step: int, session: Any) -> None:
        self._last_successful_step = step
        if self._is_due:
            self.every_n_post_step(step, session)
            self._last_active_step = step

    def end(self, session: Any = None) -> None:
        super().end(session)
        if self._last_active_step != self._last_successful_step:
            self.every_n_post_step(self._last_successful_step, session)


class StopAtStep(BaseMonitor):
    run_on_all_workers = True

    def __init__(self, num_steps: Any = None, last_step: Any = None) -> None:
        super().__init__()
        if (num_steps is None) == (last_step is None):
            raise ValueError("Give either num_steps or last_step.")
        self._num_steps, self._last_step = num_steps, last_step

    def step_end(self, step: int, output: Any) -> Any:
        if self._last_step is None:
            self._last_step = step - 1 + self._num_steps
        return step >= self._last_step


class PrintTensor(EveryN):
    _HEADING = "Step"

    def __init__(self, tensor_names: Any, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__(every_n, first_n)
        is_tagged = isinstance(tensor_names, dict)
        self._tensor_names = tensor_names if is_tagged else {name: name for name in tensor_names}

    def every_n_step_begin(self, step: int) -> Any:
        return list(self._tensor_names.values())

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        shown = (f"{tag} = {outputs[name]!s}" for tag, name in self._tensor_names.items())
        v1.logging.info("%s %d: %s", self._HEADING, step, ", ".join(shown))


class LoggingTrainable(PrintTensor):
    _HEADING = "Logging Trainable: Step"

    def __init__(self, scope: str | None = None, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__({}, every_n, first_n)
        self._scope = scope

    def begin(self, max_steps: int | None = None) -> None:
        super().begin(max_steps)
        self._tensor_names = {v.name: v.value().name for v in v1.trainable_variables(self._scope)}


class CaptureVariable(EveryN):
    def __init__(self, var_name: str, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__(every_n, first_n)
        self._name = var_name
        self.values: dict[int, Any] = {}

    def every_n_step_begin(self, step: int) -> Any:
        return [self._name]

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        self.values[step] = outputs[self._name]


class NanLoss(EveryN):
    def __init__(
        self, loss_tensor: Any, every_n_steps: int = 100, fail_on_nan_loss: bool = True
    ) -> None:
        super().__init__(every_n_steps)
        self._loss, self._fails = loss_tensor, fail_on_nan_loss

    def every_n_step_begin(self, step: int) -> Any:
        return [self._loss]

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        has_diverged = np.isnan(outputs[self._loss])
        if has_diverged and self._fails:
            raise NanLossDuringTrainingError
        return has_diverged


class _Summarizing(EveryN):
    def __init__(self, every_n_steps: int, output_dir: str | None, writer: Any) -> None:
        super().__init__(every_n_steps)
        self._writer = writer or (output_dir and v1.summary.FileWriterCache.get(output_dir))

    def set_estimator(self, estimator: Any) -> None:
        super().set_estimator(estimator)
        self._writer = self._writer or v1.summary.FileWriterCache.get(estimator.model_dir)

    def end(self, session: Any = None) -> None:
        super().end(session)
        if self._writer:
            self._writer.flush()


class SummarySaver(_Summarizing):
    def __init__(
        self,
        summary_op: Any,
        save_steps: int = 100,
        output_dir: str | None = None,
        summary_writer: Any = None,
        scaffold: Any = None,
    ) -> None:
        super().__init__(save_steps, output_dir, summary_writer)
        self._op, self._scaffold = summary_op, scaffold

    def every_n_step_begin(self, step: int) -> Any:
        if self._op is None and self._scaffold:
            self._op = self._scaffold.summary_op
        return [] if self._op is None else [self._op]

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        if self._writer and self._op is not None:
            self._writer.add_summary(outputs[self._op], step)


class StepCounter(_Summarizing):
    def __init__(
        self, every_n_steps: int = 100, output_dir: str | None = None, summary_writer: Any = None
    ) -> None:
        super().__init__(every_n_steps, output_dir, summary_writer)
        self._since: float | None = None

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        since, self._since = self._since, time.time()
        if self._writer and since is not None:
            rate = (step - self._last_active_step) / (self._since - since)
            value = v1.Summary.Value(tag="global_step/sec", simple_value=rate)
            self._writer.add_summary(v1.Summary(value=[value]), step)


class CheckpointSaver(BaseMonitor):
    def __init__(
        self,
        checkpoint_dir: str,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
    ) -> None:
        super().__init__()
        self._timer = v1.train.SecondOrStepTimer(save_secs, save_steps)
        self._path = os.path.join(checkpoint_dir, checkpoint_basename)
        self._saver, self._scaffold = saver, scaffold
        self._step: int | None = None

    def post_step(self, step: int, session: Any) -> None:
        self._step = step
        if self._timer.should_trigger_for_step(step):
            self._save(session)

    def end(self, session: Any = None) -> None:
        if self._step != self._timer.last_triggered_step():
            self._save(session)

    def _save(self, session: Any) -> None:
        self._timer.update_last_triggered_step(self._step)
        (self._saver or self._scaffold.saver).save(session, self._path, self._step)


class ValidationMonitor(EveryN):
    """Evaluates each new checkpoint that it sees, and can stop when that no longer improves."""

    def __init__(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        eval_steps: int | None = None,
        every_n_steps: int = 100,
        metrics: Any = None,
        hooks: Any = None,
        early_stopping_rounds: int | None = None,
        early_stopping_metric: str = "loss",
        early_stopping_metric_minimize: bool = True,
        name: str | None = None,
        check_interval_secs: float | None = 5,
    ) -> None:
        super().__init__(every_n_steps, first_n_steps=-1)
        if x is None and input_fn is None:
            raise ValueError("Give either x or input_fn.")
        self.x, self.y, self.batch_size, self.metrics = x, y, batch_size, metrics
        self.input_fn, self.eval_steps, self.hooks, self.name = input_fn, eval_steps, hooks, name
        self.early_stopping_rounds = early_stopping_rounds
        self.early_stopping_metric = early_stopping_metric
        self.early_stopping_metric_minimize = early_stopping_metric_minimize
        self._check_interval_secs, self._looked_at = check_interval_secs, -np.inf
        self._latest_path, self._early_stopped = None, False
        self._best_value: Any = None
        self._best_value_step: Any = None
        self._best_metrics: Any = None

    best_metrics = property(attrgetter("_best_metrics"))
    best_step = property(attrgetter("_best_value_step"))
    best_value = property(attrgetter("_best_value"))
    early_stopped = property(attrgetter("_early_stopped"))

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        if not self._has_new_checkpoint():
            return False
        results = self._evaluate_estimator()
        shown = ", ".join(f"{name} = {value!s}" for name, value in results.items())
        v1.logging.info("Validation (step %d): %s", step, shown)
        if self.early_stopping_rounds is None:
            return False
        if self.early_stopping_metric not in results:
            raise ValueError(f"{self.early_stopping_metric} is missing from {list(results)}.")
        value = results[self.early_stopping_metric]
        is_better = np.less if self.early_stopping_metric_minimize else np.greater
        if self._best_value is None or is_better(value, self._best_value):
            self._best_value, self._best_value_step = value, step
            self._best_metrics = copy.deepcopy(results)
        if has_stalled := step - self._best_value_step >= self.early_stopping_rounds:
            self._early_stopped = True
            v1.logging.info("Stopping. The best step was %d.", self._best_value_step)
        return has_stalled

    def _has_new_checkpoint(self) -> bool:
        now, pause = time.time(), self._check_interval_secs
        if pause is not None and now - self._looked_at <= pause:
            return False
        before, self._looked_at = self._latest_path, now
        self._latest_path = tf.train.latest_checkpoint(self._estimator.model_dir) or before
        return self._latest_path != before

    def _evaluate_estimator(self) -> Any:
        # The Estimator of `tf.estimator` has none of these parameters.
        arrays = {"x": self.x, "y": self.y, "batch_size": self.batch_size, "metrics": self.metrics}
        given = {name: value for name, value in arrays.items() if value is not None}
        return self._estimator.evaluate(
            input_fn=self.input_fn, steps=self.eval_steps, hooks=self.hooks, name=self.name, **given
        )


class RunHookAdapterForMonitors(v1.train.SessionRunHook):  # type: ignore[misc,name-defined]
    def __init__(self, monitors: list[Any]) -> None:
        self._monitors = monitors

    def begin(self) -> None:
        self._counter = v1.train.get_global_step()
        self._step: Any = None
        for monitor in self._monitors:
            monitor.begin(max_steps=None)

    def before_run(self, run_context: Any) -> Any:
        if self._step is None:
            self._step = run_context.session.run(self._counter) + 1
        asked = [
            name for monitor in self._monitors for name in monitor.step_begin(self._step) or ()
        ]
        return v1.train.SessionRunArgs([self._counter, {n: _as_graph_element(n) for n in asked}])

    def after_run(self, run_context: Any, run_values: Any) -> None:
        done, outputs = run_values.results
        for monitor in self._monitors:
            if monitor.step_end(self._step, outputs):
                run_context.request_stop()
        for monitor in self._monitors:
            monitor.post_step(self._step, run_context.session)
        self._step = done + 1

    def end(self, session: Any) -> None:
        for monitor in self._monitors:
            monitor.end(**({"session": session} if "session" in fn_args(monitor.end) else {}))


def replace_monitors_with_hooks(monitors_or_hooks: Any, estimator: Any) -> list[Any]:
    hooks, monitors = [], []
    for each in monitors_or_hooks or ():
        if isinstance(each, v1.train.SessionRunHook):
            hooks.append(each)
        elif estimator.config.is_chief or each.run_on_all_workers:
            each.set_estimator(estimator)
            monitors.append(each)
    return [*hooks, RunHookAdapterForMonitors(monitors)] if monitors else hooks
