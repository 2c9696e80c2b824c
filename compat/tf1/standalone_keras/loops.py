"""Standalone Keras's `fit`, `evaluate` and `predict`, on arrays, generators and single batches."""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from tf_keras.src.callbacks import History
from tf_keras.src.engine import training_utils_v1, training_v1
from tf_keras.src.utils.generic_utils import Progbar, slice_arrays

from . import feeding, release
from .feeding import Batch
from .overriding import override

_BATCH_SIZE = 32


def _single(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def _tell(callbacks: Any, event: str, *args: Any) -> None:
    for callback in callbacks or ():
        getattr(callback, f"on_{event}")(*args)


def _attach(model: Any, callbacks: Any, params: dict[str, Any]) -> Any:
    """Returns the model that the callbacks see."""
    seen = getattr(model, "callback_model", None) or model
    for callback in callbacks or ():
        callback.set_model(seen)
        callback.set_params(params)
    return seen


class _Means:
    """Of the loss and the metrics, over examples. One that keeps a state has its own mean."""

    def __init__(self, model: Any) -> None:
        model.reset_metrics()
        self._names, self._stateful = model.metrics_names, model.stateful_metric_names
        self._sums: list[Any] = [0.0] * len(self._names)
        self.latest: list[Any] = []
        self._count = 0

    def add(self, values: list[Any], size: int) -> None:
        self.latest, self._count = values, self._count + size
        self._sums = [total + np.float64(value) * size for total, value in zip(self._sums, values)]

    def result(self) -> list[Any]:
        return [
            value if name in self._stateful else total / self._count
            for name, value, total in zip(self._names, self.latest, self._sums)
        ]


def _logs(model: Any, values: list[Any], prefix: str = "") -> dict[str, Any]:
    return {prefix + name: value for name, value in zip(model.metrics_names, values)}


class _Progress:
    """A bar that counts examples, or steps where their number is given."""

    def __init__(self, verbose: int, steps: Any, examples: Any, stateful: Any = ()) -> None:
        self._bar = Progbar(steps or examples, verbose=verbose, stateful_metrics=stateful)
        self._counts_steps, self._done = bool(steps), 0
        self._last: dict[str, Any] = {}

    def add(self, size: int, values: dict[str, Any]) -> None:
        self._done, self._last = self._done + (1 if self._counts_steps else size), values
        if self._bar.verbose and self._done < self._bar.target:
            self._bar.update(self._done, list(values.items()))

    def finish(self, more: dict[str, Any]) -> None:
        if self._bar.verbose:
            self._bar.update(self._done, list({**self._last, **more}.items()), finalize=True)


def _train(
    model: Any,
    epoch_batches: Callable[[], Iterable[Batch]],
    validate: Callable[[int], Any] | None,
    callbacks: Any,
    epochs: range,
    frequency: Any,
    validation_data: Any,
    **params: Any,
) -> Any:
    """`validate` gets the size of the last batch. `params` are what callbacks know of the run."""
    model._make_train_function()
    model.history, names = History(), model.metrics_names
    callbacks = [*(callbacks or ()), model.history]
    params.update(epochs=epochs.stop, do_validation=bool(validate))
    params.update(metrics=[*names, *(f"val_{name}" for name in names if validate)])
    seen = _attach(model, callbacks, params)
    for callback in callbacks:
        callback.validation_data = validation_data
    _tell(callbacks, "train_begin", {})
    seen.stop_training = False
    for epoch in epochs:
        means = _Means(model)
        if params["verbose"]:
            print(f"Epoch {epoch + 1}/{epochs.stop}")
        progress = _Progress(
            params["verbose"], params["steps"], params.get("samples"), model.stateful_metric_names
        )
        _tell(callbacks, "epoch_begin", epoch, {})
        size = 0
        for index, (arrays, size) in enumerate(epoch_batches()):
            logs = {"batch": index, "size": size}
            _tell(callbacks, "train_batch_begin", index, logs)
            means.add(model.train_function([*arrays, 1]), size)
            logs.update(_logs(model, means.latest))
            progress.add(size, _logs(model, means.latest))
            _tell(callbacks, "train_batch_end", index, logs)
            if seen.stop_training:
                break
        validated = {}
        if (
            validate
            and not seen.stop_training
            and training_utils_v1.should_run_validation(frequency, epoch)
        ):
            validated = _logs(model, validate(size), "val_")
        progress.finish(validated)
        _tell(callbacks, "epoch_end", epoch, {**validated, **_logs(model, means.result())})
        if seen.stop_training:
            break
    _tell(callbacks, "train_end", {})
    return model.history


def _test(
    model: Any, batches: Iterable[Batch], callbacks: Any, progress: _Progress | None = None
) -> _Means:
    model._make_test_function()
    means = _Means(model)
    _tell(callbacks, "test_begin", {})
    for index, (arrays, size) in enumerate(batches):
        _tell(callbacks, "test_batch_begin", index, {"batch": index, "size": size})
        means.add(model.test_function([*arrays, 0]), size)
        _tell(
            callbacks,
            "test_batch_end",
            index,
            {"batch": index, "size": size, **_logs(model, means.latest)},
        )
        if progress:
            progress.add(size, {})
    if progress:
        progress.finish({})
    _tell(callbacks, "test_end", {})
    return means


def _tested_on_generator(means: _Means) -> list[Any]:
    """Version 2.3 gave the loss of the last batch."""
    return means.result() if release.is_before(2, 3) else means.latest


def _predict(model: Any, batches: Iterable[Batch], callbacks: Any, progress: _Progress) -> Any:
    model._make_predict_function()
    _attach(model, callbacks, {})
    results = []
    _tell(callbacks, "predict_begin", {})
    for index, (arrays, size) in enumerate(batches):
        _tell(callbacks, "predict_batch_begin", index, {"batch": index, "size": size})
        results.append(model.predict_function(arrays))
        _tell(callbacks, "predict_batch_end", index, {"outputs": results[-1]})
        progress.add(size, {})
    progress.finish({})
    _tell(callbacks, "predict_end", {})
    return _single([np.concatenate(list(map(np.atleast_1d, parts))) for parts in zip(*results)])


def _batches(arrays: list[Any], batch_size: Any, steps: Any, order: Any = None) -> Iterable[Batch]:
    """With a number of steps, each takes all the data, which may be tensors."""
    if steps is not None:
        return repeat((arrays, 1), steps)
    return feeding.batches_of(arrays, batch_size or _BATCH_SIZE, order)


def _length(arrays: list[Any], steps: Any) -> Any:
    return None if steps is not None else arrays[0].shape[0]


def _drawn(
    model: Any, source: Iterator[Any], steps: int, class_weight: Any = None
) -> Iterator[Batch]:
    for _ in range(steps):
        x, y, *weights = next(source)
        arrays = feeding.examples_of(model, x, y, weights[0] if weights else None, class_weight)
        yield arrays, arrays[0].shape[0] if arrays else 1


def _drawn_inputs(model: Any, source: Iterator[Any], steps: int) -> Iterator[Batch]:
    for _ in range(steps):
        batch = next(source)
        yield feeding.inputs_of(model, batch[0] if isinstance(batch, tuple) else batch), 1


class Model:
    def fit(
        self: Any,
        x: Any = None,
        y: Any = None,
        batch_size: Any = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: Any = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: Any = None,
        validation_steps: Any = None,
        validation_freq: Any = 1,
        **queue: Any,
    ) -> Any:
        if feeding.is_generator(x):
            given = (
                x,
                steps_per_epoch,
                epochs,
                verbose,
                callbacks,
                validation_data,
                validation_steps,
            )
            queue.update(
                validation_freq=validation_freq, shuffle=shuffle, initial_epoch=initial_epoch
            )
            return self.fit_generator(*given, class_weight=class_weight, **queue)
        arrays, held_out = feeding.examples_of(self, x, y, sample_weight, class_weight), None
        if validation_data:
            held_out = feeding.examples_of(self, *validation_data)
        elif validation_split and 0 < validation_split < 1:
            kept = int(arrays[0].shape[0] * (1.0 - validation_split))
            arrays, held_out = slice_arrays(arrays, 0, kept), slice_arrays(arrays, kept)
        elif validation_steps:
            held_out = []
        length = _length(arrays, steps_per_epoch)
        order = np.arange(length or 0)
        if verbose and length and held_out:
            print(f"Train on {length} samples, validate on {held_out[0].shape[0]} samples")

        def epoch_batches() -> Iterable[Batch]:
            if shuffle == "batch":
                order[:] = training_utils_v1.batch_shuffle(order, batch_size or _BATCH_SIZE)
            elif shuffle:
                np.random.shuffle(order)
            return _batches(arrays, batch_size, steps_per_epoch, order)

        def validate(_: int) -> Any:
            return _test(
                self, _batches(held_out or [], batch_size, validation_steps), callbacks
            ).result()

        return _train(
            self,
            epoch_batches,
            None if held_out is None else validate,
            callbacks,
            range(initial_epoch, epochs),
            validation_freq,
            held_out or [],
            batch_size=batch_size or (length and _BATCH_SIZE),
            steps=steps_per_epoch,
            samples=length,
            verbose=verbose,
        )

    def fit_generator(
        self: Any,
        generator: Any,
        steps_per_epoch: Any = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_data: Any = None,
        validation_steps: Any = None,
        validation_freq: Any = 1,
        class_weight: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        shuffle: bool = True,
        initial_epoch: int = 0,
    ) -> Any:
        steps, held_out = feeding.steps_of(generator, steps_per_epoch), None
        queue = max_queue_size, workers, use_multiprocessing
        with ExitStack() as running:
            if feeding.is_generator(validation_data):
                tests = running.enter_context(feeding.drawing(validation_data, *queue))
                test_steps = feeding.steps_of(validation_data, validation_steps or None)
            elif validation_data:
                held_out = feeding.examples_of(self, *validation_data)

            def validate(batch_size: int) -> Any:
                if held_out:
                    return _test(self, feeding.batches_of(held_out, batch_size), callbacks).result()
                return _tested_on_generator(_test(self, _drawn(self, tests, test_steps), callbacks))

            if not self._is_compiled:
                raise RuntimeError("Compile the model, with the shape of its input, before this.")
            self._make_train_function()
            source = _when_needed(running, feeding.drawing(generator, *queue, shuffle))
            return _train(
                self,
                partial(_drawn, self, source, steps, class_weight),
                validate if validation_data else None,
                callbacks,
                range(initial_epoch, epochs),
                validation_freq,
                held_out,
                steps=steps,
                verbose=verbose,
            )

    def evaluate(
        self: Any,
        x: Any = None,
        y: Any = None,
        batch_size: Any = None,
        verbose: int = 1,
        sample_weight: Any = None,
        steps: Any = None,
        callbacks: Any = None,
        **queue: Any,
    ) -> Any:
        if feeding.is_generator(x):
            return self.evaluate_generator(x, steps, callbacks, verbose=verbose, **queue)
        arrays = feeding.examples_of(self, x, y, sample_weight)
        _attach(self, callbacks, {})
        progress = _Progress(verbose == 1, steps, _length(arrays, steps))
        means = _test(self, _batches(arrays, batch_size, steps), callbacks, progress)
        return _single(means.result())

    def evaluate_generator(
        self: Any,
        generator: Any,
        steps: Any = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        verbose: int = 0,
    ) -> Any:
        steps = feeding.steps_of(generator, steps)
        _attach(self, callbacks, {})
        with feeding.drawing(generator, max_queue_size, workers, use_multiprocessing) as source:
            means = _test(
                self, _drawn(self, source, steps), callbacks, _Progress(verbose == 1, steps, None)
            )
        return _single(_tested_on_generator(means))

    def predict(
        self: Any,
        x: Any,
        batch_size: Any = None,
        verbose: int = 0,
        steps: Any = None,
        callbacks: Any = None,
        **queue: Any,
    ) -> Any:
        if feeding.is_generator(x):
            return self.predict_generator(x, steps, callbacks, verbose=verbose, **queue)
        arrays = feeding.inputs_of(self, x)
        progress = _Progress(verbose == 1, steps, _length(arrays, steps))
        return _predict(self, _batches(arrays, batch_size, steps), callbacks, progress)

    def predict_generator(
        self: Any,
        generator: Any,
        steps: Any = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        verbose: int = 0,
    ) -> Any:
        steps = feeding.steps_of(generator, steps)
        with feeding.drawing(generator, max_queue_size, workers, use_multiprocessing) as source:
            batches = _drawn_inputs(self, source, steps)
            return _predict(self, batches, callbacks, _Progress(verbose == 1, steps, None))

    def train_on_batch(
        self: Any,
        x: Any,
        y: Any,
        sample_weight: Any = None,
        class_weight: Any = None,
        reset_metrics: bool = True,
    ) -> Any:
        arrays = feeding.examples_of(self, x, y, sample_weight, class_weight)
        self._make_train_function()
        return _finished(self, self.train_function([*arrays, 1]), reset_metrics)

    def test_on_batch(
        self: Any, x: Any, y: Any, sample_weight: Any = None, reset_metrics: bool = True
    ) -> Any:
        arrays = feeding.examples_of(self, x, y, sample_weight)
        self._make_test_function()
        return _finished(self, self.test_function([*arrays, 0]), reset_metrics)

    def predict_on_batch(self: Any, x: Any) -> Any:
        arrays = feeding.inputs_of(self, x)
        self._make_predict_function()
        return _single(self.predict_function(arrays))


def _when_needed(running: ExitStack, drawing: Any) -> Iterator[Any]:
    """Workers start after `on_train_begin`, which may still prepare the data."""
    source = running.enter_context(drawing)
    while True:
        yield next(source)


def _finished(model: Any, values: list[Any], reset_metrics: bool) -> Any:
    if reset_metrics and not release.is_before(2, 3):
        model.reset_metrics()
    return _single(values)


def restore() -> None:
    override(training_v1.Model, Model)
