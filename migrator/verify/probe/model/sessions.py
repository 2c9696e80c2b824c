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
from . import draws
from .graph_variables import GraphVariables, collected
from .places import frames
from .recording import storable
from .runs import LOOK, SETUP, Run
from .steps import EVALUATION, READ, TRAINING, Steps
from .taking import HANDLE, Call, Taking, computation_of, set_up

_PASSING = re.compile(
    r"tensorflow\w*\.python\.(client|framework|ops|util|training\.monitored_session)|tfmigrate_compat"
)


class _Graph:
    """What is known of one graph."""

    def __init__(self) -> None:
        self.seeder = draws.Seeder()
        self.runs: dict[Any, Run] = {}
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

        call = Call(execute, [graph.as_graph_element(f) for f in mapper.unique_fetches()], feeds)
        if run.kind == SETUP:
            self._compared = None if run.written else self._compared
            set_up(self._steps, run, call)
        else:
            self._take_step(run, call, known, state)
        return mapper.build_results([call.result(fetch) for fetch in call.fetches])

    def _take_step(self, run: Run, call: Call, known: _Graph, state: _Session) -> None:
        kind = EVALUATION if run.kind == LOOK else run.kind
        in_place = run.in_place() if self._steps.is_for_native else None
        is_optional = bool(in_place) or "keras" in _caller()[1]
        step = self._steps.begin(kind, _can_train(run.graph), is_optional)
        step.fact("in place", in_place)
        found, computation = computation_of(step, run)
        step.fact("enclosed", [draws.seeded_kind(op) for op in computation.enclosed_draws])
        self._callbacks = {tf.compat.as_str(t): i for i, t in enumerate(computation.callbacks)}
        used = set(filter(graphs.is_variable, computation.ops))
        known.used |= used
        state.ready |= used
        store = self._store(run.graph, known, state, call)
        if kind != READ:
            step.variables_before(store, self._compared is not store)
            self._compared = store
        try:
            Taking(step, run, computation, call, store).take(found, self._is_steady)
        except tf.errors.OpError:
            self._compared = None if run.written else self._compared
            raise

    def _store(self, graph: Any, known: _Graph, state: _Session, call: Call) -> GraphVariables:
        ops = collected(graph, "variables") | known.used
        if state.store is None or len(state.store.ops) != len(ops):
            state.store = GraphVariables(graph, ops, state.ready)
        state.store.run = call.execute
        store: GraphVariables = state.store
        return store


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
            if isinstance(given, (tf.Tensor, HANDLE)):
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
