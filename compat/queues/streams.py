"""Iterators that several consumers can share, as they shared a queue."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from ..inputs import get_next
from ..tracing import as_written, map_inline

# Crossing from one iterator to another costs as much for this many examples as for one.
CHUNK = 32
# Keys that are not strings stay out of exported meta graphs.
_STREAMS = ("tfmigrate_streams",)


class Source:
    """A running iterator, known by one of its `IteratorGetNext` ops."""

    def __init__(self, op: Any) -> None:
        self._types = op.get_attr("output_types")
        self._shapes = [tf.TensorShape(shape) for shape in op.get_attr("output_shapes")]
        with tf.control_dependencies(op.control_inputs):
            self.handle = tf.identity(op.inputs[0], name="started_iterator")

    def next(self, name: str | None = None) -> tuple[Any, ...]:
        return tuple(
            tf.raw_ops.IteratorGetNext(
                iterator=self.handle,
                output_types=self._types,
                output_shapes=self._shapes,
                name=name,
            )
        )

    def remaining(self) -> Any:
        """A dataset of the elements that no other consumer takes first."""
        return map_inline(forever(), lambda _: self.next())


class Stream:
    """Tuples of dense tensors, each delivered once, to whichever consumer asks first."""

    def __init__(self, build: Callable[[], Any], light: bool, chunked: bool = True) -> None:
        """`build` makes the dataset. If `chunked`, each of its elements holds several tuples."""
        # The first use may be inside a `cond`, and the next one outside it.
        with tf.init_scope():
            elements = Source(start(build, light)[0].op)
            self._chunks = elements if chunked else None
            if chunked:
                self._singles = Source(start(lambda: elements.remaining().unbatch(), True)[0].op)
            else:
                self._singles = elements
            streams_by_handle(tf.compat.v1.get_default_graph())[self._singles.handle.op] = self

    def next(self, name: str | None = None) -> tuple[Any, ...]:
        return self._singles.next(name)

    def remaining(self) -> Any:
        """Like `Source.remaining`, but faster, since it may take a chunk ahead of its need."""
        if self._chunks is None:
            return self._singles.remaining()
        # Whoever fetched a single example left the rest of that chunk behind.
        return self._chunks.remaining().unbatch().concatenate(self._singles.remaining())


def streams_by_handle(graph: Any) -> dict[Any, Stream]:
    if not graph.get_collection(_STREAMS):
        graph.add_to_collection(_STREAMS, {})
    streams: dict[Any, Stream] = graph.get_collection(_STREAMS)[0]
    return streams


def start(build: Callable[[], Any], light: bool) -> Any:
    """The next element of the dataset that `build` makes. `light` work is faster in one thread."""
    # tf.data's own tuning would read ahead, taking elements that belong to other consumers.
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    options.threading.private_threadpool_size = 1 if light else 0  # 0 is one for each core.
    build = as_written(build)
    with tf.device("/cpu:0"):
        return get_next(lambda: build().with_options(options))


def forever() -> Any:
    return tf.data.Dataset.from_tensors(0).repeat()


def map_until_end(dataset: Any, function: Callable[..., Any], calls: int | None = None) -> Any:
    """As in a queue runner, OutOfRangeError ends the data. TF2's `map` makes it a failure."""
    return tf.compat.v1.data.Dataset.map(dataset, function, num_parallel_calls=calls)


def merge(datasets: list[Any]) -> Any:
    """Take from each in turn until all have ended."""
    if len(datasets) == 1:
        return datasets[0]
    turns = tf.data.Dataset.range(len(datasets)).repeat()
    return tf.data.Dataset.choose_from_datasets(datasets, turns, stop_on_empty_dataset=False)


def summarise(capacity: int) -> None:
    """Every queue had a summary, so programs count on `merge_all()` not being None."""
    tf.compat.v1.summary.scalar("capacity", capacity)
