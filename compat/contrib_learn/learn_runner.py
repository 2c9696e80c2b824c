"""Builds an Experiment, and runs the schedule that suits this task of the cluster."""

from __future__ import annotations

from typing import Any

from .experiment import Experiment
from .run_config import RunConfig, TaskType

_SCHEDULES = {
    TaskType.MASTER: "train_and_evaluate",
    TaskType.PS: "run_std_server",
    TaskType.WORKER: "train",
}


def run(
    experiment_fn: Any,
    output_dir: str | None = None,
    schedule: str | None = None,
    run_config: Any = None,
    hparams: Any = None,
) -> Any:
    if bool(output_dir) == (run_config is not None):
        raise ValueError("Give either output_dir or run_config.")
    if run_config is None and hparams is not None:
        raise ValueError("hparams go with run_config, not with output_dir.")
    if not (output_dir or (isinstance(run_config, RunConfig) and run_config.model_dir)):
        raise ValueError("run_config must be learn's RunConfig, with a model_dir.")
    expected = run_config and run_config.uid()
    if run_config is None:
        experiment = experiment_fn(output_dir=output_dir)
    else:
        experiment = experiment_fn(run_config, hparams)
    if not isinstance(experiment, Experiment):
        raise TypeError(f"experiment_fn returned {experiment!r}, and no Experiment.")
    config = experiment.estimator.config
    if expected and not (isinstance(config, RunConfig) and config.uid() == expected):
        raise RuntimeError("experiment_fn must give its run_config to the Estimator.")
    schedule = schedule or _default_schedule(config)
    if not hasattr(experiment, schedule):
        raise ValueError(f"The Experiment has no schedule {schedule!r}.")
    return getattr(experiment, schedule)()


def _default_schedule(config: Any) -> str:
    jobs = config.cluster_spec.as_dict() if config and config.cluster_spec else {}
    task = config.task_type if sum(map(len, jobs.values())) > 1 else TaskType.MASTER
    if task not in _SCHEDULES:
        raise ValueError(f"Give a schedule: a task of type {task} has none by default.")
    return _SCHEDULES[task]
