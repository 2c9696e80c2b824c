"""Drain a pipeline in a Session of its own, as it is and with chance taken out."""

from __future__ import annotations

import copy
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import tensorflow as tf

from . import raising, rows
from .chance import PythonChance, traits, without_chance
from .extract import Extract
from .graphs import VARIABLES, TappedPipeline

v1 = tf.compat.v1
# An endless pipeline has shown all that it has once each example has come this often. Where it is
# shuffled, another that is as common stays unseen with a chance of about e ** -25.
_SHUFFLED_ROUNDS, _ORDERED_ROUNDS = 25, 3
_FEWEST_ROWS = 300
_ROWS_FOR_STATISTICS = 600
_PATIENCE_MS = 60_000  # A filter on a fixed draw may let nothing through.


class Drainer:
    def __init__(
        self,
        pipeline: TappedPipeline,
        extract: Extract,
        batched: bool | None,
        job: dict[str, Any],
        progress: Callable[[], None],
    ) -> None:
        self._pipeline, self._extract, self._progress = pipeline, extract, progress
        self._limit, self._seconds = job["limit"], job["timeout"] / 20
        self._python = PythonChance()
        self.traits = traits(extract)
        if batched is not None:
            self.traits["batched"] = batched

    @property
    def is_steady(self) -> bool:
        """Whether the program gets the same batches from it in every run, after this one too."""
        names = [node.name for node in self._extract.graph_def.node if node.op in VARIABLES]
        has_state = any(not re.search("epochs|matching_filenames|input_start", n) for n in names)
        return bool(self.traits["ordered"]) and not (has_state or self._calls_python())

    def _calls_python(self) -> bool:
        return b"PyFunc" in self._extract.graph_def.SerializeToString()

    def samples(self) -> dict[str, Any]:
        """By name: `plain` as it is, `pinned` with fixed draws, `unshuffled`, and `still`: both."""
        known, found = self.traits, {}
        few = min(self._limit, _ROWS_FOR_STATISTICS)
        if known["random"] or self._calls_python():
            found["pinned"] = self._sample(self._limit, pinned=True)
            known["random"] |= self._python.draws or self._python.is_unsteady
            known["pinnable"] &= not self._python.is_unsteady
            known["ordered"] &= not (self._python.draws or self._python.is_unsteady)
        # A filter on a fixed draw keeps all or nothing, which says little of the real data.
        guide = found["pinned"] if known["random"] and found["pinned"]["order"] else None
        is_long = guide and guide["end"] in ("repeats", "limit")
        found["plain"] = self._sample(few if is_long else self._limit)
        if found["plain"]["error"]:
            return found
        whole = (guide or found["plain"])["end"]
        if known["shuffled"] and (whole != "repeats" or known["split"]):
            found["still"] = self._sample(self._limit, pinned=True, unshuffled=True)
        if known["shuffled"] and known["random"] and whole not in ("end", "repeats"):
            found["unshuffled"] = self._sample(few, unshuffled=True)
        return found

    def _sample(self, limit: int, pinned: bool = False, unshuffled: bool = False) -> dict[str, Any]:
        graph_def = without_chance(self._extract.graph_def, pinned, unshuffled)
        sample: dict[str, Any] = {"rows": [], "order": [], "shapes": [], "end": "limit"}
        errors: list[Exception] = []
        rounds = _SHUFFLED_ROUNDS if self.traits["shuffled"] and not unshuffled else _ORDERED_ROUNDS
        patience = _PATIENCE_MS if pinned or unshuffled else 0
        try:
            with self._python.watching(pinned), self._started(graph_def, patience, errors) as take:
                self._fill(sample, take, limit, rounds)
        except tf.errors.OutOfRangeError:
            sample["end"] = "end"
        except (tf.errors.OpError, ValueError) as error:
            errors.append(error)
        sample["error"] = None
        if errors and sample["end"] != "repeats":
            is_plain = not (pinned or unshuffled)
            sample["error"] = self._report(errors[0]) if is_plain else type(errors[0]).__name__
            sample["end"] = "error"
        return sample

    def _report(self, error: Any) -> str:
        """With the lines that made the op in the program's own graph."""
        name = getattr(getattr(error, "op", None), "name", None)
        ops = [op for op in self._pipeline.tap.graph.get_operations() if op.name == name]
        return raising.report(error, "reading", made=raising.made_at(ops[0]) if ops else [])

    def _fill(self, sample: dict[str, Any], take: Any, limit: int, rounds: int) -> None:
        static = [_static_shape(part) for part in self._pipeline.parts]
        indices: dict[bytes, int] = {}
        counts: Counter[int] = Counter()
        # Epochs that the graph limits are counted to their end.
        may_repeat = self.traits["endless"] and not self.traits["epochs"]
        common, deadline = 0, None
        while len(sample["order"]) < limit and len(sample["shapes"]) < limit:
            values = take()
            deadline = deadline or time.monotonic() + self._seconds
            sample["shapes"].append([_shape(value) for value in values])
            for row in rows.split(values, static, self.traits["batched"]):
                index = indices.setdefault(rows.digest(row), len(indices))
                if index == len(sample["rows"]):
                    sample["rows"].append([rows.fingerprint(array) for array in row])
                sample["order"].append(index)
                counts[index] += 1
                common += counts[index] == rounds
            self._progress()
            if may_repeat and common == len(counts) and len(sample["order"]) >= _FEWEST_ROWS:
                sample["end"] = "repeats"
                return
            if time.monotonic() > deadline:
                return

    @contextmanager
    def _started(self, graph_def: Any, patience: int, errors: list[Exception]) -> Iterator[Any]:
        extract, pipeline = self._extract, self._pipeline
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(graph_def, name="")
        config = v1.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
        session = v1.Session(graph=graph, config=config)
        closing = threading.Event()
        options = v1.RunOptions(timeout_in_ms=patience)
        names = tf.nest.map_structure(lambda tensor: tensor.name, pipeline.parts)
        try:
            for targets, feeds in extract.setup:
                session.run(targets, feeds)
            feeds = dict(extract.feeds)
            if pipeline.handle is not None:
                feeds[pipeline.tap.inputs[0].op.inputs[0].name] = session.run(pipeline.handle.name)
            for runner in extract.runners:
                _start(session, runner, errors, closing)
            yield lambda: session.run(names, feeds, options)
        finally:
            closing.set()
            session.close()


def _start(session: Any, runner: Any, errors: list[Exception], closing: threading.Event) -> None:
    """One thread for each distinct op: copies would only add races, such as between two seeds."""
    running = {op.name for op in runner.enqueue_ops}
    lock = threading.Lock()

    def fill(name: str) -> None:
        try:
            step = _enqueuing(session, runner, name)
            while not closing.is_set():
                step()
        except (tf.errors.OutOfRangeError, tf.errors.CancelledError):
            pass
        except Exception as error:
            if not closing.is_set():
                errors.append(error)
        with lock, suppress(tf.errors.OpError, RuntimeError):
            running.remove(name)
            if (errors or not running) and not closing.is_set():
                session.run(runner.close_op.name)

    for name in sorted(running):
        threading.Thread(target=fill, args=[name], daemon=True).start()


def _enqueuing(session: Any, runner: Any, name: str) -> Callable[[], Any]:
    """The runner of Estimator's `numpy_input_fn` feeds its op. A copy feeds from the start."""
    position = [op.name for op in runner.enqueue_ops].index(name)
    feed_fn = copy.copy(runner._feed_fns[position]) if hasattr(runner, "_feed_fns") else None
    if feed_fn is None:
        step: Callable[[], Any] = session.make_callable(name)
        return step
    feed_fn._epoch = 0
    if hasattr(feed_fn, "_generator_function"):
        feed_fn._iterator = feed_fn._generator_function()
    elif hasattr(feed_fn, "_epoch_end"):
        feed_fn._trav = (feed_fn._epoch_end + 1) % feed_fn._max
    return lambda: session.run(name, {tensor.name: value for tensor, value in feed_fn().items()})


def _static_shape(part: Any) -> Any:
    return None if isinstance(part, list) or part.shape.ndims is None else part.shape.as_list()


def _shape(value: Any) -> list[int]:
    return list(value[2].tolist() if isinstance(value, list) else getattr(value, "shape", ()))
