"""The `model_fn`s of learn's linear, deep, and wide and deep models.

Their scopes give the variables the names that old checkpoints hold.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf
import tf_slim as slim

from .. import contrib_columns
from ..column_types import Column
from . import ModeKeys

v1 = tf.compat.v1
_DEEP, _WIDE = "dnn", "linear"  # Each is a scope, and the collection of its variables.
_DEEP_RATE, _WIDE_RATE = 0.05, 0.2
_LARGE_SLICE = 64 << 20
_ACTIVATIONS = {"relu": tf.nn.relu, "sigmoid": tf.nn.sigmoid, "tanh": tf.nn.tanh}


def _as_dict(features: Any) -> Any:
    return features if isinstance(features, dict) else {"": features}


def _made(optimizer: Any) -> Any:
    return optimizer() if callable(optimizer) else optimizer


def _partitioner(config: Any, *least_bytes: int) -> Any:
    return v1.min_max_variable_partitioner(config.num_ps_replicas, 0, *least_bytes)


def _are_contribs(columns: Any) -> bool:
    return all(isinstance(column, Column) for column in columns)


def _wide_rate(columns: Any) -> float:
    return float(min(len(columns) ** -0.5, _WIDE_RATE))


def _summarize(values: Any, prefix: str) -> None:
    v1.summary.scalar(f"{prefix}fraction_of_zero_values", tf.nn.zero_fraction(values))
    v1.summary.histogram(f"{prefix}activation", values)


def _wide_logits(features: Any, columns: Any, size: int, is_joint: bool) -> Any:
    if not _are_contribs(columns):
        return v1.feature_column.linear_model(features, columns, size, weight_collections=[_WIDE])
    joint = contrib_columns.joint_weighted_sum_from_feature_columns
    layer = joint if is_joint else contrib_columns.weighted_sum_from_feature_columns
    return layer(features, columns, size, [_WIDE], scope=v1.get_variable_scope())[0]


def _deep_logits(features: Any, mode: str, params: Any, config: Any, prefix: str) -> Any:
    """`prefix` starts the keys of `params`, in a wide and deep model."""
    columns, dropout = params[f"{prefix}feature_columns"], params[f"{prefix}dropout"]
    activation = params[f"{prefix}activation_fn"]
    activation = _ACTIVATIONS[activation] if isinstance(activation, str) else activation
    least = params.get("input_layer_min_slice_size") or _LARGE_SLICE
    partitioner = params.get("input_layer_partitioner") or _partitioner(config, least)
    with v1.variable_scope("input_from_feature_columns", partitioner=partitioner) as scope:
        if _are_contribs(columns):
            net = contrib_columns.input_from_feature_columns(
                features, columns, [_DEEP], scope=scope
            )
        else:
            net = v1.feature_column.input_layer(features, columns, [_DEEP])
    hidden = {f"hiddenlayer_{n}": size for n, size in enumerate(params[f"{prefix}hidden_units"])}
    for name, size in {**hidden, "logits": params["head"].logits_dimension}.items():
        with v1.variable_scope(name) as scope:
            own = activation if name in hidden else None
            net = slim.fully_connected(net, size, own, variables_collections=[_DEEP], scope=scope)
            if name in hidden and dropout is not None and mode == ModeKeys.TRAIN:
                net = slim.dropout(net, 1.0 - dropout)
        _summarize(net, scope.name + ("/" if prefix else "_"))
    return net


def _optimizing(params: Any, name: str, rate: float, optimizer: Any) -> Callable[..., Any]:
    factors = {}
    for column, factor in (params.get("embedding_lr_multipliers") or {}).items():
        tables = v1.get_collection(_DEEP, f"{_DEEP}/input_from_feature_columns/{column.name}")
        if not tables:
            raise ValueError(f"{column.name} is no embedding of this model.")
        factors.update(dict.fromkeys(tables if name == _DEEP else (), factor))
    return partial(
        slim.optimize_loss,
        global_step=v1.train.get_global_step(),
        learning_rate=rate,
        optimizer=_made(optimizer),
        gradient_multipliers=factors or None,
        clip_gradients=params["gradient_clip_norm"],
        name=name,
        summaries=[],
    )


def deep(features: Any, labels: Any, mode: str, params: Any, config: Any) -> Any:
    def train(loss: Any) -> Any:
        return _optimizing(params, _DEEP, _DEEP_RATE, params["optimizer"] or "Adagrad")(loss)

    features = _as_dict(features)
    with v1.variable_scope(_DEEP, partitioner=_partitioner(config)):
        logits = _deep_logits(features, mode, params, config, "")
        return params["head"].create_model_fn_ops(features, mode, labels, train, logits)


def wide(features: Any, labels: Any, mode: str, params: Any, config: Any) -> Any:
    features, head, columns = _as_dict(features), params["head"], params["feature_columns"]

    def train(loss: Any) -> Any:
        optimizer = params["optimizer"] or v1.train.FtrlOptimizer(_wide_rate(columns))
        if isinstance(optimizer, str):
            optimizer = slim.OPTIMIZER_CLS_NAMES[optimizer](learning_rate=_WIDE_RATE)
        weights = v1.get_collection(_WIDE)
        gradients = tf.gradients(loss, weights)
        if params["gradient_clip_norm"]:
            gradients = tf.clip_by_global_norm(gradients, params["gradient_clip_norm"])[0]
        pairs = zip(gradients, weights)  # noqa: B905
        return _made(optimizer).apply_gradients(pairs, v1.train.get_global_step())

    with v1.variable_scope(_WIDE, partitioner=_partitioner(config, _LARGE_SLICE)):
        logits = _wide_logits(features, columns, head.logits_dimension, params["joint_weights"])
        return head.create_model_fn_ops(features, mode, labels, train, logits)


def wide_and_deep(features: Any, labels: Any, mode: str, params: Any, config: Any) -> Any:
    features, head, parts, optimizers = _as_dict(features), params["head"], [], {}
    if params["dnn_feature_columns"]:
        params = {**params, "dnn_activation_fn": params["dnn_activation_fn"] or tf.nn.relu}
        with v1.variable_scope(_DEEP, partitioner=_partitioner(config)):
            parts.append(_deep_logits(features, mode, params, config, "dnn_"))
        optimizers[_DEEP] = _DEEP_RATE, params["dnn_optimizer"] or "Adagrad"
    if columns := params["linear_feature_columns"]:
        with v1.variable_scope(_WIDE, partitioner=_partitioner(config, _LARGE_SLICE)):
            is_joint = params["joint_linear_weights"]
            parts.append(_wide_logits(features, columns, head.logits_dimension, is_joint))
            _summarize(parts[-1], f"{_WIDE}/")
        optimizers[_WIDE] = _wide_rate(columns), params["linear_optimizer"] or "Ftrl"

    def train(loss: Any) -> Any:
        # Unless the owner has asked for the fix, each of the two optimizers counts a step.
        counts_once = params["fix_global_step_increment_bug"]
        steps = [
            _optimizing(params, name, *how)(
                loss, variables=v1.get_collection(name), increment_global_step=not counts_once
            )
            for name, how in optimizers.items()
        ]
        with tf.control_dependencies(steps):
            return v1.assign_add(v1.train.get_global_step(), 1).op if counts_once else tf.no_op()

    return head.create_model_fn_ops(features, mode, labels, train, sum(parts[1:], parts[0]))
