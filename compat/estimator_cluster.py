"""How an Estimator with a distribution strategy finds its place in a cluster.

tensorflow-estimator asks a module of TensorFlow for this, which is gone.
"""

import copy
from typing import Any, NoReturn

import tensorflow as tf
from tensorflow.python.distribute import distribute_coordinator, distribute_coordinator_context

_EACH_TASK_RUNS = distribute_coordinator.CoordinatorMode.INDEPENDENT_WORKER


def init_run_config(config: Any, tf_config: dict[str, Any]) -> None:
    if given := config._experimental_distribute:
        if given.remote_cluster:
            raise NotImplementedError(
                "remote_cluster is gone. Start the program on each task, with its TF_CONFIG."
            )
        config._train_distribute = config._train_distribute or given.train_distribute
        config._eval_distribute = config._eval_distribute or given.eval_distribute
    jobs = tf_config.get("cluster", {})
    is_coordinated = bool(jobs and config._train_distribute and "master" not in jobs)
    config._distribute_coordinator_mode = _EACH_TASK_RUNS if is_coordinated else None
    config._init_distributed_setting_from_environment_var({} if is_coordinated else tf_config)
    if is_coordinated:
        config._cluster_spec = tf.train.ClusterSpec(jobs)
    else:
        config._maybe_overwrite_session_config_for_distributed_training()


def should_run_distribute_coordinator(config: Any) -> bool:
    return bool(getattr(config, "_distribute_coordinator_mode", None))


def _for_this_task(estimator: Any) -> Any:
    """A copy of the estimator that knows the task and the server which the coordinator gave it."""
    task = distribute_coordinator_context.get_current_worker_context()
    estimator = copy.deepcopy(estimator)
    config = estimator._config
    is_evaluator = task.task_type == "evaluator"
    jobs = {} if is_evaluator else task.cluster_spec.as_dict()
    chiefs, workers = (len(jobs.get(job, ())) for job in ("chief", "worker"))
    rank = task.task_id + (chiefs if task.task_type == "worker" else 0)
    vars(config).update(
        _distribute_coordinator_mode=None,
        _cluster_spec=tf.train.ClusterSpec(jobs),
        _task_type=task.task_type,
        _task_id=task.task_id,
        _is_chief=task.is_chief,
        _master=task.master_target,
        _evaluation_master=task.master_target,
        _num_ps_replicas=len(jobs.get("ps", ())),
        _num_worker_replicas=chiefs + workers,
        _global_id_in_cluster=None if is_evaluator else rank,
    )
    return estimator


def train_and_evaluate(estimator: Any, train_spec: Any, eval_spec: Any, executor: Any) -> None:
    def train(strategy: Any) -> None:
        own = _for_this_task(estimator)
        own._train_distribution = own._config._train_distribute = strategy
        own.train(train_spec.input_fn, list(train_spec.hooks), max_steps=train_spec.max_steps)

    def evaluate(strategy: Any) -> None:
        own = _for_this_task(estimator)
        own._eval_distribution = own._config._eval_distribute = strategy
        executor(own, train_spec, eval_spec)._start_continuous_evaluation()

    config = estimator.config
    distribute_coordinator.run_distribute_coordinator(
        train,
        config.train_distribute,
        evaluate,
        config.eval_distribute,
        mode=_EACH_TASK_RUNS,
        session_config=config.session_config,
    )


def estimator_train(*_: Any) -> NoReturn:
    raise ValueError("In a cluster, a strategy needs tf.estimator.train_and_evaluate.")


estimator_evaluate = estimator_train
