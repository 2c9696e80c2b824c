"""Takes each batch of Keras's `fit` as a step, and each of its other calls as one.

TensorFlow 1 runs these in a Session and current TensorFlow need not, so they are compared through
Keras's own interface.
"""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context

from .. import generators
from ..patching import after_import, replace
from . import closeness, keras_draws, keras_races
from .keras_variables import PLACES, KerasVariables
from .places import here
from .recording import storable
from .steps import EVALUATION, TRAINING, Step, Steps, Value

# Each Keras, with the modules that hold its `Model` and its `Layer`.
_ENGINE = ["engine.training", "engine.training_v1"], ["engine.base_layer", "engine.base_layer_v1"]
_LIBRARIES = {
    "tensorflow.python.keras": _ENGINE,
    "tf_keras.src": _ENGINE,
    "keras": (_ENGINE[0], [*_ENGINE[1], "engine.topology"]),
    "keras.src": (
        [*_ENGINE[0], "backend.tensorflow.trainer"],
        [*_ENGINE[1], "layers.layer"],
    ),
}
_SHIM_LOOPS = "tfmigrate_compat.tf1.standalone_keras.loops"
# The leading parameters of each method, on which all versions agree.
_METHODS = {
    "fit": "x y batch_size epochs verbose callbacks validation_split validation_data shuffle",
    "fit_generator": "generator steps_per_epoch epochs verbose callbacks validation_data",
    "train_on_batch": "x y",
    "evaluate": "x y",
    "test_on_batch": "x y",
    "predict": "x",
    "predict_on_batch": "x",
    "evaluate_generator": "generator",
    "predict_generator": "generator",
}
_ROWS = 256  # Of the arrays given to a call, how many examples are compared.


class KerasModels:
    def __init__(self, steps: Steps, are_steady: Callable[[], bool]) -> None:
        """`are_steady` says that all pipelines so far deliver the same in every run."""
        self.steps, self.are_steady = steps, are_steady
        self.settled: set[int] = set()  # Weights that no longer hold their initial value.
        self.calls = 0
        self.active: _Call | None = None
        self._main = threading.current_thread()

    def install(self) -> None:
        keras_draws.fix()
        keras_races.fix()
        after_import(_SHIM_LOOPS, functools.partial(self._watch_models, "tf_keras.src"))
        for root, (models, layers) in _LIBRARIES.items():
            for name in models:
                after_import(f"{root}.{name}", functools.partial(self._watch_models, root))
            for name in layers:
                after_import(f"{root}.{name}", _watch_layers)
            after_import(f"{root}.backend", lambda m: replace(m, "batch_set_value", self._set))

    def _watch_models(self, root: str, module: Any) -> None:
        for owner in ("Model", "Trainer", "TensorFlowTrainer"):
            for name in _METHODS if hasattr(module, owner) else ():
                _wrap(getattr(module, owner), name, functools.partial(self._call, root, name))

    def _set(self, real: Any, tuples: Any) -> Any:
        tuples = list(tuples)
        self.settled.update(id(weight) for weight, _ in tuples)
        return real(tuples)

    def _call(self, root: str, method: str, real: Any, model: Any, *args: Any, **kw: Any) -> Any:
        names = _METHODS[method].split()
        is_nested = self.active or threading.current_thread() is not self._main
        if is_nested or (method.startswith("fit") and len(args) > len(names)):
            return real(model, *args, **kw)
        self.calls += 1
        self.active = call = _Call(self, root, model)
        self.steps.is_in_keras = True
        given = {**kw, **{name: args[i] for i, name in enumerate(names[: len(args)])}}
        try:
            call.prepare(given, names[0])
            rest = [given.pop(name) for name in names[: len(args)]] if args[len(names) :] else []
            if method.startswith("fit"):
                return call.fit(real, given)
            return call.once(method, lambda: real(model, *rest, *args[len(names) :], **given))
        finally:
            self.active, self.steps.is_in_keras = None, False


class _Call:
    def __init__(self, owner: KerasModels, root: str, model: Any) -> None:
        self._owner, self._root, self._model = owner, root, model
        self._feeds: list[Value] = []
        self._is_first = True
        self.takes_dataset = False
        self._step: Any = None
        self._sum = self._examples = 0.0

    def prepare(self, given: dict[str, Any], data: str) -> None:
        for name in ("x", "y"):
            leaves = [leaf for leaf in tf.nest.flatten(given.get(name)) if _is_array(leaf)]
            self._feeds += [Value(name, None, storable(leaf[:_ROWS])) for leaf in leaves]
            self._feeds += [Value(f"length of {name}", None, np.int64(len(a))) for a in leaves]
        leaves = tf.nest.flatten(given.get(data))[:1]
        self.takes_dataset = any(
            hasattr(x, "element_spec") or hasattr(x, "op") or x is None for x in leaves
        )
        for name in (data, "validation_data"):
            if name in given and not self.takes_dataset:
                given[name] = _in_stream(given[name], f"{name == data} {self._owner.calls}")
        if given.get("workers", 0) > 1:
            given["workers"] = 1
        given.pop("use_multiprocessing", None)

    def fit(self, real: Any, given: dict[str, Any]) -> Any:
        self._feeds.append(Value("shuffle", None, np.bool_(bool(given.get("shuffle", True)))))
        if generators.stated_seed("numpy") is None or not _has_tensorflow_seed():
            given["shuffle"] = False  # Each version shuffles by another generator.
        hooks: dict[str, Any] = {
            "on_epoch_begin": lambda *_, **__: self._begin_epoch(),
            "on_batch_begin": lambda *_, **__: self._begin(TRAINING),
            "on_batch_end": lambda _, batch, logs: self._end_batch(logs),
        }
        watcher = type("Watcher", (import_module(f"{self._root}.callbacks").Callback,), hooks)()
        given["callbacks"] = [*(given.get("callbacks") or []), watcher]
        return real(self._model, **given)

    def once(self, method: str, run: Callable[[], Any]) -> Any:
        is_training = method == "train_on_batch"
        step = self._begin(TRAINING if is_training else EVALUATION)
        result = run()
        arrays = [np.asarray(leaf) for leaf in tf.nest.flatten(result)]
        if method.startswith("predict"):
            values = [Value("prediction", None, a, closeness.COMPUTED) for a in arrays]
        else:
            # A metric such as accuracy counts choices. Some versions give them as float64.
            natures = [closeness.COMPUTED, *[closeness.DISCRETE] * len(arrays)]
            values = [
                Value(f"metric {i}" if i else "loss", None, a.astype(np.float32), natures[i])
                for i, a in enumerate(arrays)
            ]
            step.loss = float(arrays[0])
        self._end(values, is_training)
        return result

    def _begin_epoch(self) -> None:
        self._sum = self._examples = 0.0

    def _begin(self, kind: str) -> Step:
        step: Step = self._owner.steps.begin(kind, can_train=True)
        self._step = step
        if self._is_first:
            step.compare("feed", self._feeds)
        if not self._model.built:
            step.give_up("the model made its weights only in that step")
        step.leeway.for_gradients = closeness.WITH_UNSEEN_KINKS
        if self._is_first and kind == TRAINING:
            step.compare_settings("optimizer setting", _settings(self._model.optimizer))
        store = self._store(has_slots=False)
        step.variables_before(store, self._is_first)
        self._owner.settled.update(map(id, store.weights.values()))
        self._is_first = False
        return step

    def _end_batch(self, logs: dict[str, Any]) -> None:
        loss = float(logs["loss"])
        if "size" in logs:  # Then it is the batch's own. Later versions give the epoch's so far.
            self._sum += loss * logs["size"]
            self._examples += logs["size"]
            loss = self._sum / self._examples
        self._step.loss = loss
        self._end([Value("loss", None, np.float32(loss), closeness.COMPUTED)], True)

    def _end(self, results: list[Value], is_training: bool) -> None:
        step = self._step
        if self.takes_dataset and not self._owner.are_steady():
            step.give_up("Keras takes its batches from a pipeline that is shuffled or random")
        step.compare("fetch", results)
        if is_training:
            store = self._store(has_slots=True)
            step.variables_after(store, dict.fromkeys(store.weights))
        step.end()

    def _store(self, has_slots: bool) -> KerasVariables:
        def is_fresh(weight: Any) -> bool:
            return id(weight) not in self._owner.settled and not _has_tensorflow_seed()

        model = self._model if self._model.built else _Unbuilt()
        return KerasVariables(model, sys.modules[f"{self._root}.backend"], has_slots, is_fresh)


class _Unbuilt:
    weights = trainable_weights = ()


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Keras reads the signatures of its own methods, so they must stay."""
    real = vars(owner).get(name)
    if real:
        replace(owner, name, wrapper)
        method = vars(owner)[name]
        functools.update_wrapper(method, real)


def _settings(optimizer: Any) -> dict[str, Value]:
    try:
        config = optimizer.get_config()
    except (AttributeError, NotImplementedError):  # One of `tf.train`.
        return {}
    numbers = {k: v for k, v in config.items() if isinstance(v, (float, np.floating))}
    return {name: Value(name, None, number) for name, number in numbers.items()}


def _watch_layers(module: Any) -> None:
    if hasattr(module, "Layer"):
        _wrap(module.Layer, "__init__", _note_place)


def _note_place(real: Any, layer: Any, *args: Any, **keywords: Any) -> Any:
    PLACES[id(layer)] = here()
    return real(layer, *args, **keywords)


def _has_tensorflow_seed() -> bool:
    seed = (
        context.global_seed() if tf.executing_eagerly() else tf.compat.v1.get_default_graph().seed
    )
    return seed is not None


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype != object


def _in_stream(data: Any, name: str) -> Any:
    """Versions read ahead by different amounts, so a source of batches draws on its own."""
    base = next((c for c in type(data).__mro__ if c.__name__ in ("Sequence", "PyDataset")), None)
    if base is not None and "keras" in base.__module__:
        return _sequence_in_stream(data, base, name)
    if hasattr(data, "__next__") or hasattr(data, "next"):
        return _generator_in_stream(data, generators.Stream(name))
    return data


def _generator_in_stream(batches: Any, stream: generators.Stream) -> Iterator[Any]:
    while True:
        with generators.drawing_from(stream):
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def _sequence_in_stream(batches: Any, base: Any, name: str) -> Any:
    first: list[Any] = []  # Some versions look at it before they start.

    def get(_: Any, index: int) -> Any:
        with generators.drawing_from(generators.Stream(f"{name} {index}")):
            if not first:
                first.append(batches[0])
            return batches[index] if index else first[0]

    def end_epoch(_: Any) -> None:
        with generators.drawing_from(generators.stream(name)):
            batches.on_epoch_end()

    methods = {"__getitem__": get, "__len__": lambda _: len(batches), "on_epoch_end": end_epoch}
    sizes = {"batch_size": batches.batch_size} if hasattr(batches, "batch_size") else {}
    return type(type(batches).__name__, (base,), {**methods, **sizes})()
