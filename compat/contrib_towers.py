"""`replicate_model_fn` and `TowerOptimizer`: each device takes a part of the batch."""

from __future__ import annotations

import copy
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow.python.util.function_utils import fn_args

from .contrib_estimator import _WrappedOptimizer

_v1 = tf.compat.v1
_TOWERS = ("tfmigrate_towers",)  # A key that is no string stays out of exported graphs.


@dataclass
class _Towers:
    count: int = 1
    share: float = 1.0  # What a tower's loss counts for.
    current: int = 0
    first_scope: Any = field(default_factory=_v1.get_variable_scope)
    # For each tower, what each of its calls to `apply_gradients` was given.
    gradients: dict[int, list[Any]] = field(default_factory=lambda: defaultdict(list))


def _towers() -> _Towers:
    return (_v1.get_collection(_TOWERS) or [_Towers()])[-1]  # type: ignore[no-any-return]


class TowerOptimizer(_WrappedOptimizer):
    def __init__(self, optimizer_or_optimizer_fn: Any) -> None:
        given = optimizer_or_optimizer_fn
        super().__init__(given() if callable(given) else given)

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> Any:
        return super().compute_gradients(_scaled(loss), *args, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, **kwargs: Any) -> Any:
        """The last tower applies the sum of them all."""
        towers = _towers()
        if towers.count == 1:
            return self._inner.apply_gradients(grads_and_vars, global_step, **kwargs)
        own = towers.gradients[towers.current]
        own.append([pair for pair in grads_and_vars if pair[0] is not None])
        if towers.current < towers.count - 1:
            return tf.no_op()
        parts = defaultdict(list)
        for calls in towers.gradients.values():
            for gradient, variable in calls[len(own) - 1]:
                parts[variable].append(gradient)
        # Slots are made once, under the names that one tower would give them.
        with _v1.variable_scope(towers.first_scope, auxiliary_name_scope=False), _v1.name_scope(""):
            sums = [(_sum(gradients), variable) for variable, gradients in parts.items()]
            return self._inner.apply_gradients(sums, global_step, **kwargs)


def _placed(device: str, op: Any) -> str:
    """The towers share their variables, on the CPU."""
    return str(op.device or ("/cpu:0" if op.type in ("VariableV2", "VarHandleOp") else device))


def _scaled(loss: Any) -> Any:
    share = _towers().share
    return loss if share == 1 else loss * share


def _sum(parts: list[Any]) -> Any:
    if not isinstance(parts[0], tf.IndexedSlices):
        return tf.add_n(parts)
    rows, indices = (
        tf.concat([p.values for p in parts], 0),
        tf.concat([p.indices for p in parts], 0),
    )
    return tf.IndexedSlices(rows, indices, parts[0].dense_shape)


def _split(batch: Any, count: int) -> list[Any]:
    if batch is None or count == 1:
        return [batch] * count
    if isinstance(batch, dict):
        parts = {key: _split(value, count) for key, value in batch.items()}
        return [{key: parts[key][n] for key in parts} for n in range(count)]
    if isinstance(batch, tf.SparseTensor):
        return list(tf.sparse.split(batch, count, axis=0))
    return list(tf.split(batch, count))


def _joined(*parts: Any) -> Any:
    return tf.nest.map_structure(lambda *tensors: tf.concat(tensors, 0), *parts)


def _joined_outputs(outputs: list[Any]) -> Any:
    first = outputs[0]
    names = [name for name in ("outputs", "value", "scores", "classes") if hasattr(first, name)]
    given = {name: [getattr(output, name) for output in outputs] for name in names}
    return type(first)(**{k: _joined(*parts) for k, parts in given.items() if parts[0] is not None})


def _pooled_metrics(specs: list[Any]) -> dict[str, Any]:
    """After each batch, the counts of the other towers move into those of the first."""
    counts = _v1.get_collection(_v1.GraphKeys.METRIC_VARIABLES)
    each, moves = len(counts) // len(specs), []
    with tf.control_dependencies([u for spec in specs for _, u in spec.eval_metric_ops.values()]):
        for number, other in enumerate(counts[each:]):
            with tf.control_dependencies([counts[number % each].assign_add(other, True)]):
                moves.append(other.assign(tf.zeros_like(other)))
        update = tf.group(*moves)
    return {name: (value, update) for name, (value, _) in specs[0].eval_metric_ops.items()}


def replicate_model_fn(
    model_fn: Any,
    loss_reduction: str = _v1.losses.Reduction.SUM_BY_NONZERO_WEIGHTS,
    devices: Any = None,
) -> Any:
    if loss_reduction == _v1.losses.Reduction.NONE:
        raise ValueError("The towers' losses need a reduction.")
    devices = devices or [gpu.name for gpu in tf.config.list_logical_devices("GPU")] or ["/cpu:0"]
    count = len(devices)
    share = 1.0 if loss_reduction == _v1.losses.Reduction.SUM else 1 / count

    def replicated(features: Any, labels: Any, mode: str, params: Any, config: Any) -> Any:
        offered = {"params": params, "config": config}
        taken = {
            name: copy.deepcopy(offered[name]) for name in offered if name in fn_args(model_fn)
        }
        parts, answers, specs = _split(features, count), _split(labels, count), []
        _v1.add_to_collection(_TOWERS, towers := _Towers(count, share))
        for towers.current, device in enumerate(devices):
            n, placing = towers.current, partial(_placed, device)
            with (
                _v1.variable_scope("", reuse=n > 0),
                _v1.name_scope(f"tower_{n}" if n else ""),
                _v1.device(placing if count > 1 else device),
            ):
                specs.append(model_fn(features=parts[n], labels=answers[n], mode=mode, **taken))
        if count == 1:
            return specs[0]
        if mode == "infer":
            served = {
                name: _joined_outputs([spec.export_outputs[name] for spec in specs])
                for name in specs[0].export_outputs
            }
            predictions = _joined(*(spec.predictions for spec in specs))
            return specs[0]._replace(predictions=predictions, export_outputs=served)
        loss = tf.add_n([_scaled(spec.loss) for spec in specs], "loss")
        if mode == "eval":
            return specs[0]._replace(loss=loss, eval_metric_ops=_pooled_metrics(specs))
        if not towers.gradients:
            raise ValueError("On several devices, the optimizer must be a TowerOptimizer.")
        return specs[-1]._replace(loss=loss)

    return replicated
