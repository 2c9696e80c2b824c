"""`tf.contrib.predictor`: a SavedModel or an Estimator as a function from arrays to arrays."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

_v1 = tf.compat.v1
_DEFAULT = tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY


class _Predictor:
    def __init__(self, graph: Any, session: Any, inputs: Any, outputs: Any) -> None:
        """Each input and output is a tensor, its name, or its entry in a signature."""
        self.graph, self.session = graph, session
        self.feed_tensors, self.fetch_tensors = (
            {key: graph.get_tensor_by_name(getattr(t, "name", t)) for key, t in tensors.items()}
            for tensors in (inputs, outputs)
        )

    def __call__(self, input_dict: dict[str, Any]) -> Any:
        if unknown := input_dict.keys() - self.feed_tensors.keys():
            raise ValueError(f"Got unexpected keys {unknown}; it takes {set(self.feed_tensors)}.")
        feed = {self.feed_tensors[k]: value for k, value in input_dict.items() if value is not None}
        return self.session.run(self.fetch_tensors, feed)

    def __repr__(self) -> str:
        return f"Predictor from {self.feed_tensors} to {self.fetch_tensors}"


def from_saved_model(
    export_dir: Any,
    signature_def_key: str | None = None,
    signature_def: Any = None,
    input_names: Any = None,
    output_names: Any = None,
    tags: str | None = None,
    graph: Any = None,
    config: Any = None,
) -> Any:
    ways = [way for way in (signature_def_key, signature_def, input_names) if way is not None]
    if len(ways) > 1 or (input_names is None) != (output_names is None):
        raise ValueError("Give signature_def_key, signature_def, or input_names and output_names.")
    with (graph or tf.Graph()).as_default() as graph:
        session = _v1.Session(config=config)
        wanted = [tag.strip() for tag in (tags or tf.saved_model.SERVING).split(",")]
        signatures = _v1.saved_model.load(session, wanted, export_dir).signature_def
    if input_names is not None:
        return _Predictor(graph, session, input_names, output_names)
    if signature_def is None:
        key = signature_def_key or _DEFAULT
        # The second is how `contrib.learn` names the signature of a head.
        signature_def = signatures.get(key) or signatures.get(f"default_input_alternative:{key}")
        if signature_def is None:
            raise ValueError(f"{export_dir} has no signature {key!r}, only {sorted(signatures)}.")
    return _Predictor(graph, session, signature_def.inputs, signature_def.outputs)


def _restored(estimator: Any, config: Any) -> Any:
    creator = _v1.train.ChiefSessionCreator(config=config, checkpoint_dir=estimator.model_dir)
    return _v1.train.MonitoredSession(creator)


def from_estimator(
    estimator: Any,
    serving_input_receiver_fn: Any,
    output_key: str | None = None,
    graph: Any = None,
    config: Any = None,
) -> Any:
    if hasattr(estimator, "_served_outputs"):
        raise TypeError("This Estimator is contrib.learn's: use from_contrib_estimator.")
    with (graph or tf.Graph()).as_default() as graph:
        receiver = serving_input_receiver_fn()
        spec = estimator.model_fn(receiver.features, None, "infer", estimator.config)
        output = spec.export_outputs[output_key or _DEFAULT]
        signature = output.as_signature_def(receiver.receiver_tensors)
        return _Predictor(graph, _restored(estimator, config), signature.inputs, signature.outputs)


def from_contrib_estimator(
    estimator: Any,
    prediction_input_fn: Any,
    input_alternative_key: str | None = None,
    output_alternative_key: str | None = None,
    graph: Any = None,
    config: Any = None,
) -> Any:
    """There is only one input alternative, so its key changes nothing."""
    if not hasattr(estimator, "_served_outputs"):
        raise TypeError("This Estimator is not contrib.learn's: use from_estimator.")
    with (graph or tf.Graph()).as_default() as graph:
        features, _, inputs = prediction_input_fn()
        outputs = estimator._served_outputs(features, output_alternative_key)
        return _Predictor(graph, _restored(estimator, config), inputs, outputs)
