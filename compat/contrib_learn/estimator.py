"""learn's Estimator, with `fit` in place of `train`, and `SKCompat`, which gives it arrays."""

from __future__ import annotations

import copy
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.training import evaluation, training_util
from tensorflow.python.util.function_utils import fn_args

from ..contrib_columns import infer_real_valued_columns
from ..inputs import has_former_queue
from . import ModeKeys, export
from .feeding import ArrayFeeder
from .keys import MetricKey, NotFittedError
from .metric_spec import metric_ops
from .model_fn import ModelFnOps
from .monitors import replace_monitors_with_hooks
from .run_config import RunConfig

# The import of `run_config` has made this one work.
from tensorflow_estimator.python.estimator import estimator as core  # isort: skip

v1 = tf.compat.v1


class Trainable:
    """Has `fit`."""


class Evaluable:
    """Has `evaluate` and `model_dir`."""


class _Parameters:
    """The protocol by which scikit-learn reads and sets a model's public attributes."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        found = {k: v for k, v in vars(self).items() if not (k.startswith("_") or callable(v))}
        for name, value in list(found.items()):
            inner = value.get_params() if deep and hasattr(value, "get_params") else {}
            found.update({f"{name}__{key}": item for key, item in inner.items()})
        return found

    def set_params(self, **params: Any) -> Any:
        for path, value in params.items():
            name, _, inner = path.partition("__")
            if name not in self.get_params():
                raise ValueError(f"{type(self).__name__} has no parameter {name}.")
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        shown = (f"{name}={value}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({', '.join(shown)})"


def _check_one_source(x: Any, y: Any, input_fn: Any, batch_size: Any, feed_fn: Any = None) -> None:
    if (x is None) == (input_fn is None):
        raise ValueError("Give either x or input_fn.")
    if input_fn is not None and not (y is None and batch_size is None):
        raise ValueError("y and batch_size go with x, not with input_fn.")
    if x is not None and (tf.is_tensor(x) or tf.is_tensor(y) or feed_fn):
        raise ValueError("Tensors and feed_fn go with input_fn, not with x.")


def _spec_of(tensor: Any) -> Any:
    """What must stay the same from one call to the next: all but the size of the batch."""
    if isinstance(tensor, dict):
        return {key: _spec_of(value) for key, value in tensor.items()}
    if isinstance(tensor, tf.SparseTensor):
        return tf.SparseTensorSpec(None, tensor.dtype)
    if tensor is None:
        return None
    shape = [None, *tensor.shape.as_list()[1:]] if tensor.shape.rank else None
    return tf.TensorSpec(shape, tensor.dtype.base_dtype)


def _fits(spec: Any, first: Any) -> bool:
    if isinstance(first, dict):
        return isinstance(spec, dict) and all(_fits(spec.get(key), first[key]) for key in first)
    return type(spec) is type(first) and bool(first.is_compatible_with(spec))


def _placeholder_for(spec: Any) -> Any:
    if isinstance(spec, tf.SparseTensorSpec):
        return v1.sparse_placeholder(spec.dtype)
    return spec and v1.placeholder(spec.dtype, spec.shape)


class BaseEstimator(_Parameters, Evaluable, Trainable):
    """A subclass supplies `_get_train_ops`, `_get_eval_ops` and `_get_predict_ops`."""

    _get_train_ops: Any
    _get_eval_ops: Any
    _get_predict_ops: Any

    def __init__(self, model_dir: str | None = None, config: Any = None) -> None:
        config = config or RunConfig()
        if model_dir and config.model_dir not in (None, model_dir):
            raise ValueError(f"model_dir is {model_dir}, but {config.model_dir} in the config.")
        self._model_dir = model_dir or config.model_dir or tempfile.mkdtemp()
        self._config = config if config.model_dir else config.replace(model_dir=self._model_dir)
        self._session_config = config.session_config or v1.ConfigProto(allow_soft_placement=True)
        self._device_fn = core._get_replica_device_setter(self._config)
        self._first_inputs: dict[str, Any] = {}
        self._graph: Any = None

    @property
    def config(self) -> Any:
        return copy.deepcopy(self._config)

    @property
    def model_dir(self) -> Any:
        return self._model_dir

    def get_variable_names(self) -> list[str]:
        return [name for name, _ in tf.train.list_variables(self.model_dir)]

    def get_variable_value(self, name: str) -> Any:
        return tf.train.load_variable(self.model_dir, name)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int | None = None,
        batch_size: int | None = None,
        monitors: Any = None,
        max_steps: int | None = None,
    ) -> Any:
        if steps is not None and max_steps is not None:
            raise ValueError("Give either steps or max_steps.")
        _check_one_source(x, y, input_fn, batch_size)
        if x is not None:
            SKCompat(self).fit(x, y, batch_size, steps, max_steps, monitors)
            return self
        saved = core._load_global_step_from_checkpoint_dir(self.model_dir)
        if max_steps is None or not saved or saved < max_steps:
            hooks = replace_monitors_with_hooks(monitors, self)
            if steps is not None or max_steps is not None:
                hooks.append(v1.train.StopAtStepHook(steps, max_steps))
            loss = self._train_model(input_fn=input_fn, hooks=hooks)
            v1.logging.info("The last step's loss: %s", loss)
        return self

    def partial_fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int = 1,
        batch_size: int | None = None,
        monitors: Any = None,
    ) -> Any:
        return self.fit(x, y, input_fn, steps, batch_size, monitors)

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        feed_fn: Any = None,
        batch_size: int | None = None,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
        checkpoint_path: str | None = None,
        hooks: Any = None,
        log_progress: bool = True,
    ) -> Any:
        _check_one_source(x, y, input_fn, batch_size, feed_fn)
        if not isinstance(metrics, (dict, type(None))):
            raise ValueError(f"metrics must be a dict, not {metrics}.")
        if x is not None:
            feeder = ArrayFeeder(x, y, batch_size, is_training=False)
            # With arrays, learn always took the latest checkpoint and ran no hooks.
            input_fn, feed_fn, checkpoint_path, hooks = feeder.input_fn, feeder.feed_fn, None, None
        checkpoint_path = checkpoint_path or self._latest_checkpoint()
        with self._new_graph():
            ops = self._get_eval_ops(*self._checked(*input_fn()), metrics)
            pairs = {k: v for k, v in ops.eval_metric_ops.items() if _is_streaming(v)}
            values = {**ops.eval_metric_ops, **{key: pair[0] for key, pair in pairs.items()}}
            hooks = [*(hooks or ()), *([v1.train.FeedFnHook(feed_fn)] if feed_fn else ())]
            if steps:
                hooks.append(evaluation._StopAfterNEvalsHook(steps, log_progress))
            results = evaluation._evaluate_once(
                checkpoint_path,
                self._config.evaluation_master,
                ops.scaffold,
                eval_ops=tf.group(*(update for _, update in pairs.values())) if pairs else None,
                final_ops={**values, "global_step": v1.train.get_global_step()},
                hooks=hooks,
                config=self._session_config,
            )
            folder = os.path.join(self.model_dir, f"eval_{name}" if name else "eval")
            core._write_dict_to_summary(folder, results, results["global_step"])
        return results

    def predict(
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Any = None,
        as_iterable: bool = True,
        iterate_batches: bool = False,
    ) -> Any:
        _check_one_source(x, None, input_fn, batch_size)
        if x is not None and not as_iterable:
            return SKCompat(self).predict(x, batch_size)
        batches = self._predicted_batches(x, input_fn, batch_size, outputs)
        if not as_iterable:
            return next(batches, None)
        return batches if iterate_batches else (row for each in batches for row in _rows(each))

    def _predicted_batches(self, x: Any, input_fn: Any, size: Any, outputs: Any) -> Iterator[Any]:
        """Builds and restores the model at once; the batches come when they are asked for."""
        feeder = None if x is None else ArrayFeeder(x, None, size, is_training=False)
        checkpoint = self._latest_checkpoint()
        with self._new_graph() as graph:
            inputs = (feeder.input_fn if feeder else input_fn)()
            ops = self._get_predict_ops(inputs[0] if isinstance(inputs, (list, tuple)) else inputs)
            wanted = _only(outputs, ops.predictions)
            session = v1.train.MonitoredSession(
                v1.train.ChiefSessionCreator(
                    ops.scaffold,
                    config=self._session_config,
                    checkpoint_filename_with_path=checkpoint,
                )
            )
        # learn took any input but a feed or a queue for a constant, even a dataset.
        has_more = feeder or graph.get_collection("queue_runners") or has_former_queue(graph)

        def batches() -> Iterator[Any]:
            with session:
                while not session.should_stop():
                    yield session.run(wanted, feeder and feeder.feed_fn())
                    if not has_more:
                        break

        return batches()

    def _latest_checkpoint(self) -> str:
        if path := tf.train.latest_checkpoint(self.model_dir):
            return str(path)
        raise NotFittedError(f"{self.model_dir} holds no trained model.")

    @contextmanager
    def _new_graph(self, device_fn: Any = None) -> Iterator[Any]:
        with tf.Graph().as_default() as graph, graph.device(device_fn):
            v1.set_random_seed(self._config.tf_random_seed)
            v1.train.create_global_step()
            yield graph

    def _checked(self, features: Any, labels: Any) -> tuple[Any, Any]:
        for role, spec in (("Features", _spec_of(features)), ("Labels", _spec_of(labels))):
            if spec is not None and not _fits(
                spec, first := self._first_inputs.setdefault(role, spec)
            ):
                raise ValueError(f"{role} are incompatible: now {spec}, and at first {first}.")
        return features, labels

    def _train_model(self, input_fn: Any, hooks: list[Any]) -> Any:
        config, loss = self._config, None
        with self._new_graph(self._device_fn) as self._graph:
            inputs = self._checked(*input_fn())
            training_util._get_or_create_global_step_read()
            ops = self._get_train_ops(*inputs)
            v1.add_to_collection(v1.GraphKeys.LOSSES, ops.loss)
            logged = {"loss": ops.loss, "step": v1.train.get_global_step()}
            watching = v1.train.NanTensorHook(ops.loss), v1.train.LoggingTensorHook(logged, 100)
            hooks = [*hooks, *watching, *ops.training_hooks]
            scaffold = ops.scaffold or v1.train.Scaffold()
            saving = self._saving_hooks(scaffold, [*hooks, *ops.training_chief_hooks])
            with v1.train.MonitoredTrainingSession(
                config.master,
                config.is_chief,
                self.model_dir,
                scaffold,
                hooks,
                [*saving, *ops.training_chief_hooks],
                save_checkpoint_secs=0,
                save_summaries_steps=config.save_summary_steps,
                config=self._session_config,
                max_wait_secs=config.session_creation_timeout_secs,
            ) as session:
                while not session.should_stop():
                    loss = session.run([ops.train_op, ops.loss])[1]
        return loss

    def _saving_hooks(self, scaffold: Any, others: list[Any]) -> list[Any]:
        """Supplies a saver, and a hook that uses it, unless the program has its own."""
        config, hook = self._config, v1.train.CheckpointSaverHook
        if not (scaffold.saver or v1.get_collection(v1.GraphKeys.SAVERS)):
            saver = v1.train.Saver(
                defer_build=True,
                keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
                max_to_keep=config.keep_checkpoint_max,
                save_relative_paths=True,
                sharded=True,
            )
            v1.add_to_collection(v1.GraphKeys.SAVERS, saver)
        when = config.save_checkpoints_secs, config.save_checkpoints_steps
        is_needed = any(when) and not any(isinstance(other, hook) for other in others)
        return [hook(self.model_dir, *when, scaffold=scaffold)] if is_needed else []


def _is_streaming(metric: Any) -> bool:
    return isinstance(metric, (list, tuple)) and len(metric) == 2


def _only(keys: Any, predictions: Any) -> Any:
    if not keys:
        return predictions
    known = predictions if isinstance(predictions, dict) else {}
    if kept := {key: value for key, value in known.items() if key in keys}:
        return kept
    raise ValueError(f"None of the outputs {keys} is among the predictions {predictions}.")


def _rows(batch: Any) -> Any:
    if not isinstance(batch, dict):
        return batch
    size = len(next(iter(batch.values())))
    return ({key: values[row] for key, values in batch.items()} for row in range(size))


class Estimator(BaseEstimator):
    def __init__(
        self,
        model_fn: Any = None,
        model_dir: str | None = None,
        config: Any = None,
        params: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        super().__init__(model_dir, config)
        if model_fn and params is not None and "params" not in fn_args(model_fn):
            raise ValueError(f"params are given, but {model_fn} has no such parameter.")
        self._model_fn, self.params = model_fn, params
        self._feature_engineering_fn = feature_engineering_fn

    @property
    def model_fn(self) -> Any:
        return lambda features, labels, mode, config: self._call_model_fn(
            features, labels, mode, config=config
        )

    def _call_model_fn(
        self, features: Any, labels: Any, mode: str, metrics: Any = None, config: Any = None
    ) -> Any:
        if self._feature_engineering_fn:
            features, labels = self._feature_engineering_fn(features, labels)
        offered = {"mode": mode, "params": self.params, "model_dir": self.model_dir}
        offered["config"] = config or self.config
        taken = {name: offered[name] for name in fn_args(self._model_fn)[2:] if name in offered}
        ops = self._model_fn(features, labels, **taken)
        if not isinstance(ops, ModelFnOps):
            if len(ops) != 3:
                raise ValueError("Return ModelFnOps, or (predictions, loss, train_op).")
            ops = ModelFnOps(mode, *ops)
        ops.eval_metric_ops.update(metric_ops(metrics or {}, features, labels, ops.predictions))
        return ops

    def _get_train_ops(self, features: Any, labels: Any) -> Any:
        return self._call_model_fn(features, labels, ModeKeys.TRAIN)

    def _get_eval_ops(self, features: Any, labels: Any, metrics: Any) -> Any:
        ops = self._call_model_fn(features, labels, ModeKeys.EVAL, metrics)
        if MetricKey.LOSS not in ops.eval_metric_ops:
            ops.eval_metric_ops[MetricKey.LOSS] = v1.metrics.mean(ops.loss)
        return ops

    def _get_predict_ops(self, features: Any) -> Any:
        # A model_fn that builds its loss in every mode needs labels, though they are never fed.
        labels = tf.nest.map_structure(_placeholder_for, self._first_inputs.get("Labels"))
        return self._call_model_fn(features, labels, ModeKeys.INFER)

    def _served_outputs(self, features: Any, key: Any) -> Any:
        """For `contrib_predictor`."""
        alternatives, key = export.get_output_alternatives(self._get_predict_ops(features), key)
        return alternatives[key][1]

    def export_savedmodel(
        self,
        export_dir_base: Any,
        serving_input_fn: Any,
        default_output_alternative_key: Any = None,
        assets_extra: Any = None,
        as_text: bool = False,
        checkpoint_path: str | None = None,
        *,
        strip_default_attrs: bool = False,
    ) -> bytes:
        checkpoint_path = checkpoint_path or self._latest_checkpoint()
        with self._new_graph():
            inputs, features = export.get_input_alternatives(serving_input_fn())
            v1.get_collection_ref("input_feature_keys").extend(features)
            ops = self._call_model_fn(features, None, ModeKeys.INFER)
            outputs = export.get_output_alternatives(ops, default_output_alternative_key)
            signatures = export.build_all_signature_defs(inputs, *outputs)
            saver = getattr(ops.scaffold, "saver", None) or v1.train.Saver(sharded=True)
            with v1.Session() as session:
                saver.restore(session, checkpoint_path)
                return export.write_saved_model(
                    session, export_dir_base, signatures, assets_extra, as_text, strip_default_attrs
                )


class SKCompat(_Parameters):
    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def fit(
        self,
        x: Any,
        y: Any,
        batch_size: int | None = 128,
        steps: int | None = None,
        max_steps: int | None = None,
        monitors: Any = None,
    ) -> SKCompat:
        feeder = ArrayFeeder(x, y, batch_size, is_training=True)
        hooks = [v1.train.FeedFnHook(feeder.feed_fn), *(monitors or ())]
        self._estimator.fit(
            input_fn=feeder.input_fn, steps=steps, max_steps=max_steps, monitors=hooks
        )
        return self

    def score(
        self,
        x: Any,
        y: Any,
        batch_size: int | None = 128,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
    ) -> Any:
        return BaseEstimator.evaluate(
            self._estimator, x, y, batch_size=batch_size, steps=steps, metrics=metrics, name=name
        )

    def predict(self, x: Any, batch_size: int | None = 128, outputs: Any = None) -> Any:
        batches = self._estimator._predicted_batches(x, None, batch_size, outputs)
        return tf.nest.map_structure(lambda *parts: np.concatenate(parts), *batches)


def infer_real_valued_columns_from_input_fn(input_fn: Any) -> list[Any]:
    with tf.Graph().as_default():
        return infer_real_valued_columns(input_fn()[0])


def infer_real_valued_columns_from_input(x: Any) -> list[Any]:
    feeder = ArrayFeeder(x, None, None, is_training=False)
    return infer_real_valued_columns_from_input_fn(feeder.input_fn)
