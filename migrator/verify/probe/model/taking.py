"""Takes one run of a graph, with the fetches and feeds that the comparison adds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.client import session as sessions

from . import batches, closeness, draws, landmarks, threads
from .graph_variables import written_by
from .places import place_of
from .recording import storable
from .runs import Computation, Run
from .steps import READ, Step, Steps, Value
from .variables import Store


class Call:
    """One call of the program, to which the probe adds fetches and feeds."""

    def __init__(self, execute: Callable[..., Any], fetches: list[Any], feeds: Any) -> None:
        self.execute, self.fetches, self.feeds = execute, fetches, feeds
        self.given: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        self._targets: list[Any] = []

    def give(self, op: Any, arrays: list[Any] | None) -> None:
        """Feed the op's outputs, if these arrays fit them."""
        if arrays is None or len(arrays) != len(op.outputs):
            return
        pairs = [(tensor, arrays[index]) for index, tensor in enumerate(op.outputs)]
        if all(tensor.shape.is_compatible_with(array.shape) for tensor, array in pairs):
            self.given.update((tensor.name, array) for tensor, array in pairs)
            self._targets += op.control_inputs

    def go(self, more: list[Any]) -> None:
        wanted = {fetch.name: fetch for fetch in [*self.fetches, *more, *self._targets]}
        self.values = self.execute(wanted, self.given, False)

    def arrays(self, tensors: Any) -> list[Any]:
        return [storable(self.values[tensor.name]) for tensor in tensors]

    def result(self, fetch: Any) -> Any:
        value = self.values[fetch.name]
        is_boxed = isinstance(value, np.ndarray) and not value.shape
        return value[()] if is_boxed and fetch.name not in self.feeds else value


def set_up(steps: Steps, run: Run, call: Call) -> None:
    """Takes a run that only sets something up, with the original's draws."""
    drawing = run.starting_draws()
    for key, op in drawing:
        call.give(op, steps.starts.take(key, draws.kind_of(op), draws.seeds_of(op)))
    kept = [(key, op) for key, op in drawing if steps.starts.keeps(draws.is_unseeded(op))]
    call.go([tensor for _, op in kept for tensor in op.outputs])
    for key, op in kept:
        order = [steps.starts.number_of(run.graph), op._id]
        steps.starts.keep(
            key, draws.kind_of(op), draws.seeds_of(op), order, call.arrays(op.outputs)
        )


def computation_of(step: Step, run: Run) -> tuple[list[batches.Batch], Computation]:
    """The run's batches, in the original's order, and what it computes from them."""
    outlines = step.fact("batches")
    key = repr(outlines)
    if key not in run.computations:
        found = batches.find(run.ops, run.results, outlines)
        run.computations[key] = found, Computation(run, found or [])
    found, computation = run.computations[key]
    step.fact("batches", [batch.outline for batch in found or []])
    step.leeway.is_half = computation.is_half
    if found is None:
        step.give_up("it takes its data in a way that cannot be replayed")
    elif computation.is_left_to_chance:
        step.give_up("it draws random numbers inside a function")
    return found or [], computation


class Taking:
    """Takes one step, with the original's batches and draws where there are some."""

    def __init__(
        self, step: Step, run: Run, computation: Computation, call: Call, store: Store
    ) -> None:
        self._step, self._run, self._computation = step, run, computation
        self._call, self._store = call, store
        self._landmarks: list[Any] = []

    def take(self, found: list[batches.Batch], is_steady: Callable[[Any], bool]) -> None:
        """To its end. `is_steady` says of a tap that it delivers the same in every run."""
        step, run, computation = self._step, self._run, self._computation
        try:
            self._go(found, is_steady)
        except tf.errors.OpError as error:
            step.end(type(error).__name__)
            raise
        if run.kind != READ:
            written = {v.name: place_of(op) for op in run.writers for v in written_by(op)}
            step.variables_after(self._store, written, computation.unsteady_variables)
            if computation.races.contested:
                step.note(
                    "variables that one step updates twice, in no fixed order, were not compared"
                    f" after it, such as {written_by(computation.races.contested[0])[0].name}"
                )
        self._explain()
        step.end()

    def _go(self, found: list[batches.Batch], is_steady: Callable[[Any], bool]) -> None:
        step, call, computation = self._step, self._call, self._computation
        self._compare_feeds()
        own = [all(map(is_steady, batch.taps)) for batch in found]
        steady = step.fact("steady", own)
        more = []
        for index, batch in enumerate(found):
            if step.is_replayed and not (steady[index] and (own[index] or not step.may_redraw)):
                self._replay_batch(index, batch)
            # A replayed pipeline still delivers, so that it ends, or fails, when it would have.
            more += [*batch.taps, *batch.tensors]
        is_paired = self._replay_draws()
        self._read_early()
        for op in computation.draws if is_paired else ():
            more += [*draws.parameters_of(op), *op.outputs]
        loss = [] if self._run.loss is None else [self._run.loss]
        if computation.is_new and (step.is_recorded or step.is_replayed):
            self._landmarks = landmarks.choose(computation.forward, [*self._run.results, *loss])
        computation.is_new = False
        more += [*computation.kinks.tensors, *(setting[-1] for setting in computation.settings)]
        call.go([*more, *self._landmarks, *loss])
        for index, batch in enumerate(found):
            self._compare_batch(index, batch)
        if is_paired:
            self._compare_draws()
        sides = computation.kinks.sides(call.values)
        expected = step.fact("kinks", sides) or []
        step.leeway.for_gradients = computation.kinks.tolerance(expected, sides)
        self._compare_results()
        self._compare_training()

    def _compare_training(self) -> None:
        """The loss and the optimizer's settings, which the program need not fetch."""
        step, values, loss = self._step, self._call.values, self._run.loss
        if loss is not None and step.loss is not None:
            value = _value(loss, step.loss, self._computation.nature_of(loss))
            step.compare_settings("loss", {"objective" if step.is_for_native else loss.name: value})
        settings = {
            key: Value(key, place_of(op), values[tensor.name])
            for key, op, tensor in self._computation.settings
        }
        step.compare_settings("optimizer setting", settings)

    def _explain(self) -> None:
        marks = [landmarks.mark(self._call.arrays([tensor])[0]) for tensor in self._landmarks]
        expected = self._step.fact("landmarks", marks)
        found = self._step.is_unexplained and landmarks.first_stranger(
            expected or [], marks, self._landmarks
        )
        if found:
            tensor = self._landmarks[found[0]]
            self._step.report("tensor", tensor.name, place_of(tensor.op), found[1], is_cause=True)

    def _compare_feeds(self) -> None:
        step, call, tensors = self._step, self._call, self._computation.feeds
        values = [_value(tensor, call.feeds[tensor.name]) for tensor in tensors]
        expected = step.kept("feed") or []
        is_racing = step.fact(
            "is_racing", step.is_recorded and bool(values) and threads.are_racing()
        )
        for index, old in enumerate(expected if is_racing and len(expected) == len(values) else ()):
            value, tensor = values[index], tensors[index]
            gap = closeness.of_values(old, value.array, value.nature)
            fits = old.dtype == value.array.dtype and tensor.shape.is_compatible_with(old.shape)
            if gap and gap.share > 1 and old.ndim and fits:
                step.note(
                    "the program's threads decide which batch it feeds, so the migrated"
                    " program was given the original's, and its own were not compared"
                )
                value.array = call.given[tensor.name] = old
        step.compare("feed", values)

    def _original_batch(self, index: int, batch: batches.Batch) -> list[tuple[Any, Any]]:
        """Each tensor that the program does not feed itself, with the original's array."""
        arrays = (self._step.kept(f"batch {index}") or [])[batch.skipped :]
        pairs = [(batch.tensors[position], array) for position, array in enumerate(arrays)]
        return [pair for pair in pairs if pair[0].name not in self._call.feeds]

    def _replay_batch(self, index: int, batch: batches.Batch) -> None:
        self._call.given.update((t.name, array) for t, array in self._original_batch(index, batch))

    def _compare_batch(self, index: int, batch: batches.Batch) -> None:
        self._step.keep(f"batch {index}", self._call.arrays(batch.tensors))
        for tensor, array in self._original_batch(index, batch):
            gap = closeness.of_values(array, self._call.arrays([tensor])[0], closeness.COMPUTED)
            if gap:
                self._step.report("batch", tensor.name, place_of(tensor.op), gap)

    def _replay_draws(self) -> bool:
        """Returns whether the two sides make the same draws, one for one."""
        step, ops = self._step, self._computation.draws
        kinds = [draws.kind_of(op) for op in ops]
        expected = step.fact("draws", kinds)
        seeds = step.fact("seeds", [draws.seeds_of(op) for op in ops])
        if not step.is_replayed:
            return step.is_recorded
        for index in range(max(len(kinds), len(expected))):
            old, new = (side[index] if index < len(side) else None for side in (expected, kinds))
            if old != new:
                name, place = (ops[index].name, place_of(ops[index])) if new else ("", None)
                step.report("random draw", name, place, closeness.mismatch("kind", old, new))
                return False
            if step.takes_draw(seeds[index], draws.seeds_of(ops[index])):
                self._call.give(ops[index], step.kept(f"random draw {index}"))
        return True

    def _compare_draws(self) -> None:
        step, call = self._step, self._call
        for index, op in enumerate(self._computation.draws):
            place = place_of(op)
            given = call.arrays(draws.parameters_of(op))
            given = [a.astype(np.int64) if a.dtype.kind == "i" else a for a in given]
            values = [Value(op.name, place, array, closeness.COMPUTED) for array in given]
            step.compare(f"parameter of random draw {index}", values)
            values = [Value(op.name, place, array) for array in call.arrays(op.outputs)]
            step.compare(f"random draw {index}", values)

    def _read_early(self) -> None:
        races = self._computation.races
        early = dict(races.early)
        # A function orders what the Session left open.
        copied = self._step.fact("copied early", sorted(v.name for v in races.copied_early)) or []
        if self._step.is_native:
            early.update((op, v) for op, v in races.copied_late.items() if v.name in copied)
        values = self._store.read(sorted({variable.name for variable in early.values()}))
        for op, variable in early.items():
            self._call.give(op, [values[variable.name]] if variable.name in values else None)

    def _compare_results(self) -> None:
        step, call, results = self._step, self._call, self._run.results
        results = [t for t in results if not isinstance(call.values[t.name], HANDLE)]
        values = [_value(t, call.values[t.name], self._computation.nature_of(t)) for t in results]
        losses = [v.array for v in values if v.array.dtype.kind == "f" and not v.array.shape]
        losses = losses if self._run.loss is None else call.arrays([self._run.loss])
        step.loss = float(losses[0].mean()) if losses and losses[0].size else None
        # What the program does with them, such as sampling, then starts from the same numbers.
        for index, array in enumerate(step.compare("fetch", values)):
            name = results[index].name
            if array is not values[index].array and _is_plain(results[index]):
                call.values[name] = array


HANDLE = sessions.session_ops.TensorHandle


def _is_plain(tensor: Any) -> bool:
    """Whether the recording holds it in its own dtype."""
    return not (tensor.dtype.is_quantized or tensor.dtype == tf.bfloat16)


def _value(tensor: Any, array: Any, nature: str = closeness.GIVEN) -> Value:
    return Value(tensor.name, place_of(tensor.op), storable(array), nature)
