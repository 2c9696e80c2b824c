"""What `tf.contrib.estimator` added to an Estimator or an optimizer."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from . import estimator_repairs  # noqa: F401

_v1 = tf.compat.v1


class _WrappedOptimizer(_v1.train.Optimizer):  # type: ignore[misc,name-defined]
    """`minimize` goes through this object's own two steps; all else is the inner optimizer's."""

    def __init__(self, optimizer: Any, prefix: str = "") -> None:
        super().__init__(False, prefix + optimizer.get_name())
        self._inner = optimizer
        for method in ("get_slot", "get_slot_names", "variables"):
            setattr(self, method, getattr(optimizer, method))

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._inner.compute_gradients(*args, **kwargs)


class _Clipping(_WrappedOptimizer):
    def __init__(self, optimizer: Any, norm: Any) -> None:
        super().__init__(optimizer, "ClipByNorm")
        self._norm = norm

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: Any = None
    ) -> Any:
        pairs = list(grads_and_vars)
        clipped, _ = tf.clip_by_global_norm([gradient for gradient, _ in pairs], self._norm)
        pairs = [(clipped[n], variable) for n, (_, variable) in enumerate(pairs)]
        return self._inner.apply_gradients(pairs, global_step, name)


def clip_gradients_by_norm(optimizer: Any, clip_norm: Any) -> Any:
    return _Clipping(optimizer, clip_norm)


def forward_features(estimator: Any, keys: Any = None, sparse_default_values: Any = None) -> Any:
    """An Estimator whose predictions also hold these features, or all."""

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> Any:
        spec = estimator.model_fn(features, labels, mode, config)
        if spec.predictions is None or spec.predictions == {}:
            return spec
        if not isinstance(spec.predictions, dict):
            raise ValueError("Features can only be added to a dict of predictions.")
        added = {}
        for key in [keys] if isinstance(keys, str) else features if keys is None else keys:
            if key in spec.predictions or key not in features:
                raise ValueError(f"{key!r} must be a feature, and no prediction.")
            value = features[key]
            if key in (sparse_default_values or ()):
                value = tf.sparse.to_dense(value, sparse_default_values[key])
            added[key] = tf.convert_to_tensor(value)
        for name in ("predict", tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY):
            served = (spec.export_outputs or {}).get(name)
            if isinstance(served, _v1.estimator.export.PredictOutput):
                served.outputs.update(added)
        return spec._replace(predictions={**spec.predictions, **added})

    return _v1.estimator.Estimator(model_fn, estimator.model_dir, estimator.config)


def export_saved_model_for_mode(
    estimator: Any,
    export_dir_base: Any,
    input_receiver_fn: Any,
    assets_extra: Any = None,
    as_text: bool = False,
    checkpoint_path: str | None = None,
    mode: str = "infer",
) -> Any:
    return estimator.export_saved_model(
        export_dir_base, input_receiver_fn, assets_extra, as_text, checkpoint_path, mode
    )


def export_all_saved_models(estimator: Any, *args: Any, **kwargs: Any) -> Any:
    return estimator.experimental_export_all_saved_models(*args, **kwargs)
