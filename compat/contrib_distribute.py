"""The strategies of `tf.contrib.distribute`, which took a number of GPUs, for an Estimator."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

_distribute = tf.compat.v1.distribute


def _cluster(gpus: int) -> Any:
    """As `TF_CONFIG` describes it."""
    found = _distribute.cluster_resolver.TFConfigClusterResolver()
    return _distribute.cluster_resolver.SimpleClusterResolver(
        found.cluster_spec(),
        task_type=found.task_type,
        task_id=found.task_id,
        num_accelerators={"GPU": gpus},
        rpc_layer=found.rpc_layer,
    )


def MirroredStrategy(
    devices: Any = None,
    num_gpus: int | None = None,
    num_gpus_per_worker: int | None = None,
    cross_device_ops: Any = None,
    auto_shard_dataset: bool = False,
    cross_tower_ops: Any = None,
) -> Any:
    gpus = num_gpus_per_worker if num_gpus is None else num_gpus
    if gpus is not None:
        if devices is not None:
            raise ValueError("Give either devices or a number of GPUs.")
        devices = [f"/device:GPU:{n}" for n in range(gpus)] or ["/device:CPU:0"]
    return _distribute.MirroredStrategy(devices, cross_device_ops or cross_tower_ops)


def ParameterServerStrategy(num_gpus_per_worker: int = 0) -> Any:
    return _distribute.experimental.ParameterServerStrategy(_cluster(num_gpus_per_worker))


def CollectiveAllReduceStrategy(
    num_gpus_per_worker: int = 0,
    communication: Any = _distribute.experimental.CollectiveCommunication.AUTO,
) -> Any:
    cluster = _cluster(num_gpus_per_worker)
    return _distribute.experimental.MultiWorkerMirroredStrategy(communication, cluster)
