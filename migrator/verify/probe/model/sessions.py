"""Takes each `Session.run` of the main thread as a step, a read, or a setup for those."""

from __future__ import annotations

import re
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.client import session as sessions
from tensorflow.python.ops import script_ops
from tensorflow.python.util import nest

from .. import generators, graphs
from ..patching import replace
from ..raising import is_own
from . import batches, closeness, draws, landmarks, threads
from .graph_variables import GraphVariables, collected, written_by
from .places import frames, place_of
from .recording import storable
from .runs import LOOK, SETUP, Computation, Run
from .steps import EVALUATION, READ, TRAINING, Step, Steps, Value

_PASSING = re.compile(
    r"tensorflow\w*\.python\.(client|framework|ops|util|training\.monitored_session)|tfmigrate_compat"
)


class _Graph:
    """What is known of one graph."""

    def __init__(self) -> None:
        self.seeder = draws.Seeder()
        self.runs: dict[Any, Run] = {}
        self.computations: dict[Any, Any] = {}
        self.used: set[Any] = set()  # Variables, which need not be in a collection.


class _Session:
    def __init__(self) -> None:
        self.ready: set[Any] = set()  # Variables that a run has set or used.
        self.store: Any = None


class Sessions:
    def __init__(self, steps: Steps, is_steady: Callable[[Any], bool]) -> None:
        """`is_steady` says of a tap that it delivers the same in every run of the program."""
        self._steps, self._is_steady = steps, is_steady
        self._graphs: Any = weakref.WeakKeyDictionary()
        self._sessions: Any = weakref.WeakKeyDictionary()
        self._compared: Any = None  # The variables that only steps have changed since.
        self._main = threading.current_thread()
        self._lock = threading.Lock()
        self._own = threading.local()
        self._callbacks: dict[str, int] = {}  # The place of each `py_func` in its step.

    def install(self) -> None:
        replace(tf.Graph, "is_feedable", self._is_feedable)
        replace(script_ops.FuncRegistry, "__call__", self._call_back)

    def _call_back(self, real: Any, functions: Any, token: Any, *args: Any) -> Any:
        """A pipeline's `py_func`s run at any time, and a step's in any order."""
        name = f"py_func {self._callbacks.get(tf.compat.as_str(token), 'of a pipeline')}"
        with generators.drawing_from(generators.stream(name)):
            return real(functions, token, *args)

    def _is_feedable(self, real: Any, graph: Any, tensor: Any) -> bool:
        """A constant that shape inference has looked at can still be an initial value to set."""
        return tensor.name in getattr(self._own, "feeds", ()) or bool(real(graph, tensor))

    def prepare(self, graph: Any) -> None:
        """Before a Session takes up the graph's new ops."""
        with self._lock:
            self._graphs.setdefault(graph, _Graph()).seeder.seed_new(graph)

    def run(self, real: Callable[..., Any], session: Any, fetches: Any, feed_dict: Any) -> Any:
        """`real(fetches, feed_dict)` is the program's own call."""
        graph = session.graph
        self.prepare(graph)
        try:
            mapper = sessions._FetchMapper.for_fetch(fetches)
            own, hooks = _split(graph, fetches)
            feeds = dict(_feeds(graph, feed_dict))
        except (TypeError, ValueError, KeyError, AttributeError):
            mapper = None  # TensorFlow is about to say what is wrong.
        if mapper is None:
            return real(fetches, feed_dict)
        known = self._graphs[graph]
        key = tuple(fetch.name for fetch in own), frozenset(f.name for f in hooks), frozenset(feeds)
        if key not in known.runs:
            known.runs[key] = Run(graph, own, hooks, frozenset(feeds))
        run, state = known.runs[key], self._sessions.setdefault(session, _Session())
        state.ready |= run.written
        is_main = threading.current_thread() is self._main
        if not is_main and run.kind == TRAINING:
            self._steps.channel.note("steps that other threads take were not compared")
        is_left = self._steps.is_in_keras or (run.kind == LOOK and not is_own(_caller()[0]))
        if not is_main or (is_left and run.kind != SETUP):
            self._compared = None if run.written else self._compared
            return real(fetches, feed_dict)

        def execute(targets: Any, more: dict[str, Any], is_apart: bool = True) -> Any:
            self._own.feeds = more
            try:
                return real(targets, more if is_apart else {**feeds, **more})
            finally:
                self._own.feeds = ()

        call = _Call(execute, [graph.as_graph_element(f) for f in mapper.unique_fetches()], feeds)
        if run.kind == SETUP:
            self._set_up(run, call)
        else:
            self._take_step(run, call, known, state)
        return mapper.build_results([call.result(fetch) for fetch in call.fetches])

    def _set_up(self, run: Run, call: _Call) -> None:
        self._compared = None if run.written else self._compared
        starts = run.starting_draws()
        for key, op in starts:
            call.give(op, self._steps.start(key, draws.kind_of(op)))
        unseeded = [(key, op) for key, op in starts if self._steps.writer and draws.is_unseeded(op)]
        call.go([tensor for _, op in unseeded for tensor in op.outputs])
        for key, op in unseeded:
            self._steps.keep_start(key, draws.kind_of(op), call.arrays(op.outputs))

    def _take_step(self, run: Run, call: _Call, known: _Graph, state: _Session) -> None:
        kind = EVALUATION if run.kind == LOOK else run.kind
        step = self._steps.begin(kind, _can_train(run.graph), "keras" in _caller()[1])
        outlines = step.fact("batches")
        key = run, repr(outlines)
        if key not in known.computations:
            found = batches.find(run.ops, run.results, outlines)
            known.computations[key] = found, Computation(run, found or [])
        found, computation = known.computations[key]
        step.fact("batches", [batch.outline for batch in found or []])
        step.leeway.is_half = computation.is_half
        self._callbacks = {tf.compat.as_str(t): i for i, t in enumerate(computation.callbacks)}
        if found is None:
            step.give_up("it takes its data in a way that cannot be replayed")
        elif computation.is_left_to_chance:
            step.give_up("it draws random numbers inside a function")
        used = set(filter(graphs.is_variable, computation.ops))
        known.used |= used
        state.ready |= used
        store = self._store(run.graph, known, state, call)
        if kind != READ:
            step.variables_before(store, self._compared is not store)
            self._compared = store
        taking = _Taking(step, run, computation, call, store)
        try:
            taking.take(found or [], self._is_steady)
        except tf.errors.OpError as error:
            self._compared = None if run.written else self._compared
            step.end(type(error).__name__)
            raise
        if kind != READ:
            written = {v.name: place_of(op) for op in run.writers for v in written_by(op)}
            step.variables_after(store, written, computation.unsteady_variables)
            if computation.races.contested:
                step.note(
                    "variables that one step updates twice, in no fixed order, were not compared"
                    f" after it, such as {written_by(computation.races.contested[0])[0].name}"
                )
        taking.explain()
        step.end()

    def _store(self, graph: Any, known: _Graph, state: _Session, call: _Call) -> GraphVariables:
        ops = collected(graph, "variables") | known.used
        if state.store is None or len(state.store.ops) != len(ops):
            state.store = GraphVariables(graph, ops, state.ready)
        state.store.run = call.execute
        store: GraphVariables = state.store
        return store


class _Call:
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


class _Taking:
    """Takes one step, with the original's batches and draws where there are some."""

    def __init__(
        self, step: Step, run: Run, computation: Computation, call: _Call, store: GraphVariables
    ) -> None:
        self._step, self._run, self._computation = step, run, computation
        self._call, self._store = call, store
        self._landmarks: list[Any] = []

    def take(self, found: list[batches.Batch], is_steady: Callable[[Any], bool]) -> None:
        step, call, computation = self._step, self._call, self._computation
        self._compare_feeds()
        steady = step.fact("steady", [all(map(is_steady, batch.taps)) for batch in found])
        more = []
        for index, batch in enumerate(found):
            if step.is_replayed and not steady[index]:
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
            step.compare_settings("loss", {loss.name: value})
        settings = {
            key: Value(key, place_of(op), values[tensor.name])
            for key, op, tensor in self._computation.settings
        }
        step.compare_settings("optimizer setting", settings)

    def explain(self) -> None:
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
        unseeded = step.fact("unseeded", [draws.is_unseeded(op) for op in ops])
        if not step.is_replayed:
            return step.is_recorded
        for index in range(max(len(kinds), len(expected))):
            old, new = (side[index] if index < len(side) else None for side in (expected, kinds))
            if old != new:
                name, place = (ops[index].name, place_of(ops[index])) if new else ("", None)
                step.report("random draw", name, place, closeness.mismatch("kind", old, new))
                return False
            if unseeded[index]:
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
        early = self._computation.races.early
        values = self._store.read(sorted({variable.name for variable in early.values()}))
        for op, variable in early.items():
            self._call.give(op, [values[variable.name]] if variable.name in values else None)

    def _compare_results(self) -> None:
        step, call, results = self._step, self._call, self._run.results
        results = [t for t in results if not isinstance(call.values[t.name], _HANDLE)]
        values = [_value(t, call.values[t.name], self._computation.nature_of(t)) for t in results]
        losses = [v.array for v in values if v.array.dtype.kind == "f" and not v.array.shape]
        losses = losses if self._run.loss is None else call.arrays([self._run.loss])
        step.loss = float(losses[0].mean()) if losses and losses[0].size else None
        # What the program does with them, such as sampling, then starts from the same numbers.
        for index, array in enumerate(step.compare("fetch", values)):
            name = results[index].name
            if array is not values[index].array and _is_plain(results[index]):
                call.values[name] = array


_HANDLE = sessions.session_ops.TensorHandle


def _is_plain(tensor: Any) -> bool:
    """Whether the recording holds it in its own dtype."""
    return not (tensor.dtype.is_quantized or tensor.dtype == tf.bfloat16)


def _value(tensor: Any, array: Any, nature: str = closeness.GIVEN) -> Value:
    return Value(tensor.name, place_of(tensor.op), storable(array), nature)


def _split(graph: Any, fetches: Any) -> tuple[list[Any], list[Any]]:
    """The program's own fetches, in an order that no dict decides, and those of its hooks."""
    own: list[Any] = []
    hooks: list[Any] = []

    def add(item: Any, found: list[Any]) -> None:
        if isinstance(item, dict):
            for key in sorted(item, key=lambda key: str(getattr(key, "name", key))):
                add(item[key], hooks if hasattr(key, "before_run") else found)
        elif isinstance(item, (list, tuple)):
            for part in item:
                add(part, found)
        else:
            parts = sessions._FetchMapper.for_fetch(item).unique_fetches()
            found += map(graph.as_graph_element, parts)

    add(fetches, own)
    return own, hooks


def _feeds(graph: Any, feed_dict: Any) -> Iterator[tuple[str, Any]]:
    """As TensorFlow reads them: by tensor, each in that tensor's dtype."""
    for key, value in nest.flatten_dict_items(feed_dict or {}).items():
        expand = next(e[2] for e in sessions._REGISTERED_EXPANSIONS if isinstance(key, e[0]))
        for part, given in expand(key, value):
            tensor = graph.as_graph_element(part, allow_operation=False)
            if isinstance(given, (tf.Tensor, _HANDLE)):
                raise TypeError("not an array")
            array = np.asarray(given, dtype=tensor.dtype.as_numpy_dtype)
            storable(array)
            if not tensor.shape.is_compatible_with(array.shape):
                raise ValueError("not of the tensor's shape")
            yield tensor.name, array


def _caller() -> tuple[str, str]:
    """The file and the module that asked for this run, past TensorFlow's wrappers.

    A library's own loop looks at the global step when its clock says so.
    """
    for frame in frames():
        module = str(frame.f_globals.get("__name__"))
        if not _PASSING.match(module):
            return frame.f_code.co_filename, module
    return "<none>", ""


def _can_train(graph: Any) -> bool:
    return bool(graph.get_collection("train_op")) or "gradients" in graph._names_in_use
