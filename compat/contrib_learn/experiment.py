"""learn's Experiment: the schedules by which an Estimator of either kind trains and evaluates."""

from __future__ import annotations

import math
import os
import time
from operator import attrgetter
from typing import Any

import tensorflow as tf
from tensorflow.python.util.function_utils import fn_args

from .estimator import Evaluable, Trainable
from .export import ExportStrategy
from .monitors import ValidationMonitor, replace_monitors_with_hooks
from .run_config import Environment, RunConfig

v1 = tf.compat.v1


class _AfterSave(v1.train.CheckpointSaverListener):  # type: ignore[misc,name-defined]
    """Evaluates and exports each new checkpoint."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._path = experiment, None
        self.results: tuple[Any, Any] = None, None

    def after_save(self, session: Any, global_step_value: int) -> None:
        experiment = self._experiment
        path = tf.train.latest_checkpoint(experiment.estimator.model_dir)
        if path and path != self._path:
            self._path, result = path, experiment._evaluate("intermediate_export", path)
            self.results = result, experiment._maybe_export(result, path)


def _asking(predicate: Any) -> Any:
    """A function of the last result and its checkpoint that says whether to go on."""
    if predicate is None:
        return lambda *_: True
    if not callable(predicate):
        raise ValueError("continuous_eval_predicate_fn must be a callable.")
    if "checkpoint_path" in fn_args(predicate):
        return lambda result, path: predicate(result, checkpoint_path=path)
    return lambda result, _: predicate(result)


def _wait(seconds: float | None, purpose: str) -> None:
    if seconds and seconds > 0:
        v1.logging.info("Waiting %.0f seconds to %s.", seconds, purpose)
        time.sleep(seconds)


class Experiment:
    """Subclasses use the private attributes and methods, so these keep their names."""

    def __init__(
        self,
        estimator: Any,
        train_input_fn: Any,
        eval_input_fn: Any,
        eval_metrics: Any = None,
        train_steps: int | None = None,
        eval_steps: int | None = 100,
        train_monitors: Any = None,
        eval_hooks: Any = None,
        local_eval_frequency: int | None = None,
        eval_delay_secs: float = 120,
        continuous_eval_throttle_secs: float = 60,
        min_eval_frequency: int | None = None,
        delay_workers_by_global_step: bool = False,
        export_strategies: Any = None,
        train_steps_per_iteration: int | None = None,
        checkpoint_and_export: bool = False,
        saving_listeners: Any = None,
        check_interval_secs: float | None = 5,
    ) -> None:
        self._core_estimator_used = is_core = isinstance(estimator, v1.estimator.Estimator)
        if not (is_core or (isinstance(estimator, Evaluable) and isinstance(estimator, Trainable))):
            raise ValueError(f"{estimator} is no Estimator, nor both Trainable and Evaluable.")
        if (eval_metrics if is_core else saving_listeners) is not None:
            raise ValueError("eval_metrics need learn's Estimator, and saving_listeners the other.")
        if not isinstance(train_steps_per_iteration, (int, type(None))):
            raise ValueError("train_steps_per_iteration must be an integer.")
        self._estimator, self._eval_metrics = estimator, eval_metrics
        self._train_input_fn, self._train_steps = train_input_fn, train_steps
        self._eval_input_fn, self._eval_steps = eval_input_fn, eval_steps
        self._train_monitors, self._eval_hooks = list(train_monitors or ()), list(eval_hooks or ())
        self._saving_listeners = saving_listeners
        self._min_eval_frequency = 1 if min_eval_frequency is None else min_eval_frequency
        self._local_eval_frequency = local_eval_frequency
        self._eval_delay_secs, self._check_interval_secs = eval_delay_secs, check_interval_secs
        self._continuous_eval_throttle_secs = continuous_eval_throttle_secs
        self._delay_workers_by_global_step = delay_workers_by_global_step
        self._train_steps_per_iteration = train_steps_per_iteration
        self._checkpoint_and_export = checkpoint_and_export
        self._export_strategies: tuple[ExportStrategy, ...] = ()
        self.reset_export_strategies(export_strategies)

    estimator = property(attrgetter("_estimator"))
    eval_metrics = property(attrgetter("_eval_metrics"))
    eval_steps = property(attrgetter("_eval_steps"))
    train_steps = property(attrgetter("_train_steps"))

    def extend_train_hooks(self, additional_hooks: Any) -> None:
        self._train_monitors += additional_hooks

    def reset_export_strategies(self, new_export_strategies: Any = None) -> Any:
        """Returns the old ones."""
        new = new_export_strategies
        new = (new,) if isinstance(new, ExportStrategy) else tuple(new or ())
        if not all(isinstance(strategy, ExportStrategy) for strategy in new):
            raise ValueError(f"Each of export_strategies must be an ExportStrategy: {new}")
        old, self._export_strategies = self._export_strategies, new
        return old

    def train(self, delay_secs: float | None = None) -> Any:
        config, hooks = self._estimator.config, list(self._train_monitors)
        if config.cluster_spec and config.master:
            if not isinstance(config, RunConfig):
                raise ValueError("In a cluster, an Experiment needs learn's RunConfig.")
            if config.environment not in (Environment.LOCAL, Environment.GOOGLE):
                self._start_server()
        # Workers start one after another.
        if delay_secs is None and self._delay_workers_by_global_step:
            hooks.append(v1.train.GlobalStepWaiterHook(int(8000 * math.log1p(config.task_id or 0))))
        elif delay_secs is None:
            delay_secs = min(5 * (config.task_id or 0), 60)
        _wait(delay_secs, "train")
        return self._train(hooks, max_steps=self._train_steps)

    def evaluate(self, delay_secs: float | None = None, name: str | None = None) -> Any:
        _wait(self._eval_delay_secs if delay_secs is None else delay_secs, "evaluate")
        return self._evaluate(name or "one_pass")

    def train_and_evaluate(self) -> tuple[Any, Any]:
        return self._train_and_evaluate(self._min_eval_frequency)

    def local_run(self) -> tuple[Any, Any]:
        return self._train_and_evaluate(self._local_eval_frequency)

    def _train_and_evaluate(self, frequency: int | None) -> tuple[Any, Any]:
        config, listener, own = self._estimator.config, None, self._train_monitors
        when = config.save_checkpoints_secs, config.save_checkpoints_steps
        if self._checkpoint_and_export and any(when):
            folder, listener = self._estimator.model_dir, _AfterSave(self)
            hook = v1.train.CheckpointSaverHook(folder, *when, listeners=[listener])
            self._train_monitors = [*own, hook]
        elif frequency:
            monitor = ValidationMonitor(
                input_fn=self._eval_input_fn,
                eval_steps=self._eval_steps,
                every_n_steps=frequency,
                metrics=self._eval_metrics,
                hooks=self._eval_hooks,
                check_interval_secs=self._check_interval_secs,
            )
            self._train_monitors = [*own, monitor]
        try:
            self.train(delay_secs=0)
        finally:
            self._train_monitors = own
        if listener:
            return listener.results
        result = self._evaluate(None)
        return result, self._maybe_export(result)

    def continuous_train_and_eval(self, continuous_eval_predicate_fn: Any = None) -> Any:
        goes_on, steps = _asking(continuous_eval_predicate_fn), self._train_steps_per_iteration
        if steps is None:
            steps = 1000 if self._train_steps is None else int(self._train_steps // 10)
        result = exports = path = None
        while goes_on(result, path) and not self._has_training_stopped(result):
            self._train(self._train_monitors, steps=steps)
            path = tf.train.latest_checkpoint(self._estimator.model_dir)
            result = self._evaluate("one_pass", path)
            exports = self._maybe_export(result)
        return result, exports

    def continuous_eval(
        self,
        delay_secs: float | None = None,
        throttle_delay_secs: float | None = None,
        evaluate_checkpoint_only_once: bool = True,
        continuous_eval_predicate_fn: Any = None,
        name: str = "continuous",
    ) -> None:
        self._continuous_eval(
            self._eval_input_fn, name, delay_secs, throttle_delay_secs,
            evaluate_checkpoint_only_once, continuous_eval_predicate_fn,
        )  # fmt: skip

    def continuous_eval_on_train_data(
        self,
        delay_secs: float | None = None,
        throttle_delay_secs: float | None = None,
        continuous_eval_predicate_fn: Any = None,
        name: str = "continuous_on_train_data",
    ) -> None:
        self._continuous_eval(
            self._train_input_fn, name, delay_secs, throttle_delay_secs,
            True, continuous_eval_predicate_fn, export=False,
        )  # fmt: skip

    def _continuous_eval(
        self,
        input_fn: Any,
        name: str,
        delay_secs: float | None,
        throttle_delay_secs: float | None,
        evaluate_checkpoint_only_once: bool = True,
        continuous_eval_predicate_fn: Any = None,
        export: bool = True,
    ) -> None:
        goes_on, pace = _asking(continuous_eval_predicate_fn), throttle_delay_secs
        pace = self._continuous_eval_throttle_secs if pace is None else pace
        _wait(self._eval_delay_secs if delay_secs is None else delay_secs, "evaluate")
        result: Any = None
        seen = None
        while goes_on(result, seen) and not self._has_training_stopped(result):
            due, result = time.time() + pace, {}
            path = tf.train.latest_checkpoint(self._estimator.model_dir)
            if path and not (path == seen and evaluate_checkpoint_only_once):
                seen, result = path, self._evaluate(name, path, input_fn) or {}
                if export:
                    self._maybe_export(result, path)
            _wait(due - time.time(), "look for a new checkpoint")

    def test(self) -> Any:
        """One step of everything."""
        self._train(self._train_monitors, steps=1)
        result = self._call_evaluate(
            input_fn=self._eval_input_fn, steps=1, metrics=self._eval_metrics, name="one_pass"
        )
        self._maybe_export(result)
        return result

    def run_std_server(self) -> None:
        self._start_server().join()

    def _start_server(self) -> Any:
        config = self._estimator.config
        if not (config.cluster_spec and config.task_type and config.master):
            raise ValueError("A server needs a cluster and a task, in TF_CONFIG.")
        return tf.distribute.Server(
            config.cluster_spec, config.task_type, config.task_id, config=config.tf_config
        )

    def _has_training_stopped(self, eval_result: Any) -> bool:
        step = (eval_result or {}).get("global_step", 0)
        return bool(self._train_steps and step >= self._train_steps)

    def _maybe_export(self, eval_result: Any, checkpoint_path: Any = None) -> list[Any]:
        base = os.path.join(tf.compat.as_bytes(self._estimator.model_dir), b"export")
        return [
            strategy.export(
                self._estimator,
                os.path.join(base, tf.compat.as_bytes(strategy.name)),
                checkpoint_path=checkpoint_path,
                eval_result=eval_result,
            )
            for strategy in self._export_strategies
        ]

    def _train(self, hooks: list[Any], **limit: int | None) -> Any:
        listeners = self._saving_listeners
        return self._call_train(
            input_fn=self._train_input_fn, hooks=hooks, saving_listeners=listeners, **limit
        )

    def _evaluate(self, name: str | None, checkpoint: Any = None, input_fn: Any = None) -> Any:
        return self._call_evaluate(
            input_fn=input_fn or self._eval_input_fn,
            steps=self._eval_steps,
            metrics=self._eval_metrics,
            name=name,
            checkpoint_path=checkpoint,
            hooks=self._eval_hooks,
        )

    def _call_train(self, *, hooks: Any = None, saving_listeners: Any = None, **given: Any) -> Any:
        hooks = replace_monitors_with_hooks(hooks, self._estimator)
        given = {"steps": None, "max_steps": None, **given}
        if self._core_estimator_used:
            return self._estimator.train(hooks=hooks, saving_listeners=saving_listeners, **given)
        return self._estimator.fit(monitors=hooks, **given)

    def _call_evaluate(self, *, metrics: Any = None, **given: Any) -> Any:
        extra = {} if self._core_estimator_used else {"metrics": metrics}
        return self._estimator.evaluate(**given, **extra)
