"""Notice when the program first wants data, capture its pipelines, and pass its steps on."""

from __future__ import annotations

import sys
import threading
import time
import traceback
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf
from tensorflow.python.client import session as sessions
from tensorflow.python.data.ops import dataset_ops, iterator_ops
from tensorflow.python.eager import backprop
from tensorflow.python.framework import ops
from tensorflow.python.training import queue_runner_impl, supervisor

from ...comparison import describe
from . import graphs
from .channel import Channel
from .draining import Drainer
from .extract import SETTERS, NotDrainable, Setup, extract
from .file_calls import is_users
from .model import lite, objectives
from .model.keras_models import KerasModels
from .model.sessions import Sessions
from .model.steps import Steps
from .patching import SHIM_NATIVE, after_import, replace

_MOST_READS = 1000  # Of eager code. A program that only reads may go on to build other pipelines.
_TRAINING = ("Apply", "ResourceApply", "SparseApply", "ResourceSparseApply")
_SETTING_UP = (*SETTERS, "MakeIterator")
_OPERATORS = ("add", "sub", "mul", "truediv")
_SHIM_BUCKETS = "tfmigrate_compat.queues.buckets"


class Observer:
    def __init__(self, job: dict[str, Any], channel: Channel) -> None:
        self._job, self._channel = job, channel
        self._lock = threading.RLock()
        self._runner_threads: Any = weakref.WeakSet()
        self._history: Any = weakref.WeakKeyDictionary()
        self._arithmetic: set[Any] = set()
        self._shim_buckets: set[Any] = set()
        self._captured: set[Any] = set()
        self._datasets: dict[int, Any] = {}  # By id: each with whether it is steady.
        self._reports: list[Any] = []  # What the captured pipelines look like.
        self._native: Any = None
        self._closures: dict[Any, set[Any]] = {}
        self._released: Any = weakref.WeakSet()
        self._steady: dict[Any, bool] = {}  # By source.
        self._steps = Steps(job, channel)
        self._sessions = Sessions(self._steps, self._is_steady)
        self._keras = KerasModels(self._steps, lambda: all(self._steady.values() or [False]))
        self._reads = self._tapes = 0
        self._busy = False
        self._reported = 0.0

    def install(self) -> None:
        self._channel.send("tensorflow", version=tf.__version__)
        replace(sessions.BaseSession, "run", self._run)
        replace(sessions.BaseSession, "make_callable", self._make_callable)
        replace(sessions.BaseSession, "_make_callable_from_options", self._keras_callable)
        replace(queue_runner_impl.QueueRunner, "_run", self._run_queue)
        eager = getattr(iterator_ops, "OwnedIterator", None) or iterator_ops.IteratorV2
        replace(eager, "__init__", self._iterate)
        replace(eager, "_next_internal", self._next)
        replace(backprop.GradientTape, "gradient", self._gradient)
        replace(sessions.BaseSession, "_extend_graph", self._extend)
        # By the clock, it would take batches and draws from the steps.
        replace(supervisor.SVSummaryThread, "run_loop", lambda real, thread: None)
        self._sessions.install()
        self._keras.install()
        lite.install(self._steps)
        if self._steps.is_for_native:
            objectives.install()
        if self._steps.is_native:
            after_import(SHIM_NATIVE, self._watch_native)
        # A native program does such arithmetic in its steps, where it is compared.
        for name in () if self._steps.is_for_native else _OPERATORS:
            replace(tf.Tensor, f"__{name}__", self._operator)
            replace(tf.Tensor, f"__r{name}__", self._operator)
        after_import(_SHIM_BUCKETS, lambda module: replace(module, "bucket", self._bucket))

    def _watch_native(self, module: Any) -> None:
        from .native.adapter import NativeSteps
        from .native.datasets import UnreadDatasets

        self._native = NativeSteps(self._steps, self._fail, self._is_steady_dataset)
        self._native.install(module)
        unread = UnreadDatasets(lambda: self._busy)
        self._channel.at_finish.append(lambda: self._capture_unread(unread.candidates()))

    def _capture_unread(self, datasets: list[Any]) -> None:
        """The original's graph held them from the start. Here they may wait for an epoch's end."""
        wanted = [hint["static"] for hint in self._job["wanted"] if not hint["is_loose"]]
        for dataset in datasets:
            lacking = [s for s in wanted if wanted.count(s) > self._reports.count(s)]
            if lacking and id(dataset) not in self._datasets:
                with self._capturing():
                    self._capture_dataset(dataset, lacking)

    def _is_steady_dataset(self, dataset: Any) -> bool:
        return id(dataset) in self._datasets and bool(self._datasets[id(dataset)][1])

    def _bucket(self, real: Any, *args: Any, **keywords: Any) -> Any:
        which, batches = real(*args, **keywords)
        self._shim_buckets.add(which.op)
        return which, batches

    def _is_bucketed(self, tap: Any) -> bool:
        return tap in self._shim_buckets or graphs.is_bucketed(tap)

    def _operator(self, real: Any, tensor: Any, other: Any, *args: Any, **keywords: Any) -> Any:
        result = real(tensor, other, *args, **keywords)
        is_scaling = isinstance(other, (int, float)) and not tf.executing_eagerly()
        if is_scaling and is_users(sys._getframe(2).f_code.co_filename):
            self._arithmetic.add(result.op)
        return result

    def _gradient(self, real: Any, *args: Any, **keywords: Any) -> Any:
        if self._native and self._native.is_tracing:
            return objectives.noted(lambda: real(*args, **keywords), _target(*args, **keywords))
        is_own = is_users(sys._getframe(2).f_code.co_filename) and not self._keras.active
        if is_own and ops.executing_eagerly_outside_functions():
            self._channel.note("the steps under a GradientTape were not compared")
            self._tapes += 1
            if self._tapes > self._job["steps"]:
                self._steps.stop()
        return real(*args, **keywords)

    def _run_queue(self, real: Any, runner: Any, sess: Any, op: Any, coord: Any = None) -> None:
        """The program's runners wait until it has been captured, and may go on."""
        while sess not in self._released and not (coord and coord.should_stop()):
            time.sleep(0.02)
        self._runner_threads.add(threading.current_thread())
        real(runner, sess, op, coord)

    def _is_unobserved(self, session: Any) -> bool:
        is_copy = self._busy and session not in self._history
        return is_copy or threading.current_thread() in self._runner_threads

    def _extend(self, real: Any, session: Any) -> None:
        if not self._is_unobserved(session):
            self._sessions.prepare(session.graph)
        real(session)

    def _make_callable(
        self, real: Any, session: Any, fetches: Any, feed_list: Any = None, *args: Any, **kw: Any
    ) -> Any:
        function = real(session, fetches, feed_list, *args, **kw)
        if self._is_unobserved(session):
            return function
        return lambda *values, **options: session.run(fetches, _fed(feed_list, values), **options)

    def _keras_callable(self, real: Any, session: Any, options: Any) -> Any:
        def call(*values: Any, **keywords: Any) -> Any:
            feeds = _fed(options.feed, values)
            links = {link.to_tensor: link.from_tensor for link in options.tensor_connection}
            feeds.update(session.run(links, feeds) if links else {})
            return session.run([list(options.fetch), list(options.target)], feeds)[0]

        return call

    def _run(
        self, real: Any, session: Any, fetches: Any, feed_dict: Any = None, *args: Any, **kw: Any
    ) -> Any:
        if self._is_unobserved(session):
            return real(session, fetches, feed_dict, *args, **kw)
        try:
            with session.graph.as_default():  # Where TensorFlow looks fetches up.
                setup = self._before(session, fetches, feed_dict or {})
                result = self._sessions.run(
                    lambda *given: real(session, *given, *args, **kw), session, fetches, feed_dict
                )
        except Exception:
            files = [entry[0] for entry in traceback.extract_tb(sys.exc_info()[2])]
            if not any(file.endswith(("client/session.py", "framework/ops.py")) for file in files):
                self._fail()  # It is no fault of the program's.
            raise
        if setup:
            self._history[session].append(setup)
        return result

    def _before(self, session: Any, fetches: Any, feed_dict: Any) -> Setup | None:
        """Returns the run if it may set up what a pipeline needs."""
        graph = session.graph
        try:
            flat = sessions._FetchMapper.for_fetch(fetches).unique_fetches()
            wanted = [graph.as_graph_element(fetch) for fetch in flat]
        except (TypeError, ValueError, KeyError):
            return None  # TensorFlow is about to say what is wrong.
        feeds = {
            graph.as_graph_element(key).name: value
            for key, value in feed_dict.items()
            if isinstance(key, (str, tf.Tensor, tf.Variable))
        }
        roots = frozenset(getattr(f, "op", f) for f in wanted if f.name not in feeds)
        key = roots, frozenset(feeds)
        with self._lock:
            history = self._history.setdefault(session, [])
            is_new = key not in self._closures
            if is_new:
                self._closures[key] = graphs.reach(
                    roots, lambda op: [] if graphs.is_tap(op) else graphs.inputs_of(op, feeds)
                )
            needed = self._closures[key]
            taps = [op for op in needed if graphs.is_tap(op)]
            if not taps:
                if any(op.type.startswith("Queue") for op in needed):
                    self._released.add(session)
                    return None
                is_training = any(op.type.startswith(_TRAINING) for op in needed)
                if not is_training:
                    sets_up = any(op.type.startswith(_SETTING_UP) for op in needed)
                    return Setup(needed, feeds) if sets_up and (is_new or feeds) else None
            if is_new:
                with self._capturing():
                    self._capture_graph(graph, wanted, needed, history, feeds)
            self._released.add(session)
        return None

    def _count_read(self) -> None:
        self._reads = 0 if self._native and self._native.has_just_stepped() else self._reads + 1
        if self._reads > _MOST_READS:
            self._steps.stop()

    @contextmanager
    def _capturing(self) -> Iterator[None]:
        self._busy = True
        try:
            yield
        except Exception:
            self._fail()
        finally:
            self._busy = False

    def _fail(self) -> None:
        self._channel.send("fault", message=traceback.format_exc())
        del self._channel.at_finish[:]
        self._channel.finish()

    def _capture_graph(
        self, graph: Any, wanted: list[Any], needed: set[Any], history: list[Setup], feeds: Any
    ) -> None:
        fetched = {getattr(fetch, "op", fetch) for fetch in wanted}
        for tap in graphs.final_taps(graph, fetched, needed):
            source, pipelines = graphs.source_of(tap), []
            is_whole = graphs.is_batch_or_iterator(tap)
            if is_whole and (source, False) not in self._captured:
                self._captured.add((source, False))
                pipelines += graphs.variants(tap, self._parts(tap), False)
            wants_loose = not is_whole or self._may_be_loose(tap)
            if wants_loose and tap in needed and (source, True) not in self._captured:
                parts = graphs.frontier(tap, needed, wanted)
                self._captured.add((source, True))
                pipelines += graphs.variants(tap, graphs.by_type(parts or list(tap.outputs)), True)
            for pipeline in pipelines:
                self._capture(pipeline, history, feeds, is_read=tap in needed)

    def _may_be_loose(self, tap: Any) -> bool:
        """Whether this iterator can stand for a pipeline of the original that had no batch."""
        hints = self._job["wanted"] or []
        batches = [hint["static"] for hint in hints if not hint["is_loose"]]
        return len(batches) < len(hints) and _static(self._parts(tap)) not in batches

    def _parts(self, tap: Any) -> list[Any]:
        """Without a bucket's number, which belongs to no example and which tf.data may lack."""
        parts = graphs.parts_of(tap, self._arithmetic)
        bucketed = [hint["static"] for hint in self._job["wanted"] or [] if hint["is_bucketed"]]
        return parts[1:] if self._is_bucketed(tap) or _static(parts[1:]) in bucketed else parts

    def _capture(
        self, pipeline: graphs.TappedPipeline, history: list[Setup], feeds: Any, is_read: bool
    ) -> None:
        found = {"static": _static(pipeline.parts), "is_loose": pipeline.is_loose}
        report = {**found, "name": pipeline.tap.name, "traits": {}, "samples": {}, "skipped": None}
        report["is_bucketed"] = self._is_bucketed(pipeline.tap)
        hints = self._job["wanted"]
        alike = [hint for hint in hints or [] if all(hint[k] == v for k, v in found.items())]
        if hints is None or alike:
            try:
                batched = alike[0]["batched"] if alike else False if pipeline.is_loose else None
                copy = extract(pipeline, history, feeds)
                drainer = Drainer(pipeline, copy, batched, self._job, self._progress)
                report.update(samples=drainer.samples(), traits=drainer.traits)
                source = graphs.source_of(pipeline.tap)
                self._steady[source] = self._steady.get(source, True) and drainer.is_steady
            except NotDrainable as reason:
                report["skipped"] = str(reason)
        is_started = pipeline.start is None or any(pipeline.start in run.ops for run in history)
        self._reports += [] if pipeline.is_loose else [found["static"]]
        self._channel.send("pipeline", is_read=is_read and is_started, **report)

    def _is_steady(self, tap: Any) -> bool:
        """Two taps of one source take their elements in any order."""
        source = graphs.source_of(tap)
        taps = sum(map(graphs.is_tap, graphs.users_of(source)))
        return self._steady.get(source, False) and taps == 1

    def _progress(self) -> None:
        if time.monotonic() > self._reported + 0.5:
            self._reported = time.monotonic()
            self._channel.send("draining")

    def _iterate(self, real: Any, iterator: Any, dataset: Any = None, *args: Any, **kw: Any) -> Any:
        real(iterator, dataset, *args, **kw)
        if dataset is None or not tf.executing_eagerly() or self._busy:
            return
        if self._keras.active and not self._keras.active.takes_dataset:
            return  # Keras has made this one, of arrays or a generator.
        with self._lock, self._capturing():
            if id(dataset) not in self._datasets:
                self._capture_dataset(dataset)
        if self._native:
            self._native.elements.watch(iterator, dataset)

    def _capture_dataset(self, dataset: Any, only: list[Any] | None = None) -> None:
        """Puts it in a graph, where it is drained like any other. `only` lists structures."""
        policy = getattr(tf.data.experimental, "ExternalStatePolicy", None)
        options = {"external_state_policy": policy.IGNORE} if policy else {}
        graph_def = tf.compat.v1.GraphDef.FromString(
            dataset._as_serialized_graph(**options).numpy()
        )
        result = next(node for node in graph_def.node if node.op == "_Retval")
        name = result.input[0] if ":" in result.input[0] else f"{result.input[0]}:0"
        graph_def.node.remove(result)
        with tf.Graph().as_default():
            (variant,) = tf.import_graph_def(graph_def, return_elements=[name], name="")
            copy = dataset_ops._VariantDataset(variant, dataset.element_spec)
            iterator = tf.compat.v1.data.make_initializable_iterator(copy)
            element = tf.nest.flatten(iterator.get_next())
            (tap,) = filter(graphs.is_tap, variant.graph.get_operations())
            pipelines = graphs.variants(tap, self._parts(tap), False)
            if self._may_be_loose(tap):
                parts = graphs.by_type(tf.nest.flatten(element, expand_composites=True))
                pipelines += graphs.variants(tap, parts, True)
        for pipeline in pipelines:
            if only is None or (_static(pipeline.parts) in only and not pipeline.is_loose):
                self._capture(pipeline, [Setup({pipeline.start}, {})], {}, is_read=only is None)
        self._datasets[id(dataset)] = dataset, self._is_steady(tap)

    def _next(self, real: Any, iterator: Any) -> Any:
        if not self._keras.active:
            self._count_read()
        return self._native.next(real, iterator) if self._native else real(iterator)


def _target(_: Any, target: Any, *args: Any, **keywords: Any) -> Any:
    return target


def _fed(tensors: Any, values: Any) -> dict[Any, Any]:
    return {tensor: values[index] for index, tensor in enumerate(tensors or ())}


def _static(parts: list[Any]) -> Any:
    """A queue forgets even the rank of some sparse tensors, so only their dtype is described."""
    return describe([{"sparse": p[1].dtype.name} if isinstance(p, list) else p for p in parts])
