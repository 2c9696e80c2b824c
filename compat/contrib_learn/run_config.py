"""The `RunConfig` of learn, which reads `TF_CONFIG` in an older way than that of `tf.estimator`."""

from __future__ import annotations

import json
import os
from operator import attrgetter
from typing import Any

import tensorflow as tf

from .. import estimator_repairs  # noqa: F401

v1 = tf.compat.v1
# An `experiment_fn` may change these.
_ADJUSTABLE = """keep_checkpoint_every_n_hours keep_checkpoint_max log_step_count_steps
    save_checkpoints_secs save_checkpoints_steps save_summary_steps session_config
    tf_random_seed"""


class Environment:
    CLOUD, GOOGLE, LOCAL = "cloud", "google", "local"


class TaskType:
    MASTER, PS, WORKER = "master", "ps", "worker"


def _setting(name: str, default: Any = None) -> Any:
    return json.loads(os.environ.get("TF_CONFIG") or "{}").get(name, default)


class ClusterConfig:
    def __init__(self, master: str | None = None, evaluation_master: str | None = None) -> None:
        self._cluster_spec = tf.train.ClusterSpec(_setting("cluster", {}))
        self._environment = _setting("environment", Environment.LOCAL)
        self._task_type, self._task_id = _setting("task", {}).get("type"), self.get_task_id()
        jobs = self._cluster_spec.as_dict()
        self._num_ps_replicas = len(jobs.get(TaskType.PS, ()))
        self._num_worker_replicas = sum(len(jobs.get(job, ())) for job in ("master", "worker"))
        leader = TaskType.MASTER if self._environment == Environment.CLOUD else TaskType.WORKER
        self._is_chief = self._task_id == 0 and self._task_type in (None, leader)
        self._master = self._own_address(jobs) if master is None else master
        self._evaluation_master = evaluation_master or ""

    def _own_address(self, jobs: dict[str, list[str]]) -> str:
        if not self._task_type or sum(map(len, jobs.values())) < 2:
            return ""
        if self._task_id not in range(len(jobs.get(self._task_type, ()))):
            raise ValueError(f"TF_CONFIG's cluster has no task {self._task_type}:{self._task_id}.")
        return f"grpc://{jobs[self._task_type][self._task_id]}"

    @staticmethod
    def get_task_id() -> int:
        return int(_setting("task", {}).get("index") or 0)

    cluster_spec = property(attrgetter("_cluster_spec"))
    environment = property(attrgetter("_environment"))
    evaluation_master = property(attrgetter("_evaluation_master"))
    is_chief = property(attrgetter("_is_chief"))
    master = property(attrgetter("_master"))
    num_ps_replicas = property(attrgetter("_num_ps_replicas"))
    num_worker_replicas = property(attrgetter("_num_worker_replicas"))
    task_id = property(attrgetter("_task_id"))
    task_type = property(attrgetter("_task_type"))


class RunConfig(ClusterConfig, v1.estimator.RunConfig):  # type: ignore[misc,name-defined]
    def __init__(
        self,
        master: str | None = None,
        num_cores: int = 0,
        log_device_placement: bool = False,
        gpu_memory_fraction: float = 1,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_secs: int | None = 0,
        save_checkpoints_steps: int | None = None,
        keep_checkpoint_max: int = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        protocol: str | None = None,
        evaluation_master: str = "",
        model_dir: str | None = None,
        session_config: Any = None,
        session_creation_timeout_secs: int = 7200,
    ) -> None:
        if save_checkpoints_secs == 0:
            save_checkpoints_secs = 600 if save_checkpoints_steps is None else None
        given = locals()
        for name in (*_ADJUSTABLE.split(), "protocol", "session_creation_timeout_secs"):
            setattr(self, f"_{name}", given[name])
        ClusterConfig.__init__(self, master, evaluation_master)
        self._model_dir = _setting("model_dir") or model_dir
        if model_dir not in (None, self._model_dir):
            raise ValueError(f"model_dir is {model_dir}, but {self._model_dir} in TF_CONFIG.")
        self._tf_config = v1.ConfigProto(
            gpu_options=v1.GPUOptions(per_process_gpu_memory_fraction=gpu_memory_fraction),
            inter_op_parallelism_threads=num_cores,
            intra_op_parallelism_threads=num_cores,
            log_device_placement=log_device_placement,
        )

    # What `tf.estimator` reads, and learn could not set.
    _train_distribute = _eval_distribute = _experimental_distribute = _device_fn = None
    _experimental_max_worker_delay_secs = _service = _global_id_in_cluster = None
    _checkpoint_save_graph_def = True

    tf_config = property(attrgetter("_tf_config"))

    def uid(self, whitelist: Any = None) -> str:
        """All the settings but those listed, as text."""
        skipped = _ADJUSTABLE.split() if whitelist is None else whitelist
        settings = {**vars(self), "_cluster_spec": sorted(self.cluster_spec.as_dict().items())}
        return ", ".join(f"{k}={settings[k]!r}" for k in sorted(settings) if k[1:] not in skipped)
