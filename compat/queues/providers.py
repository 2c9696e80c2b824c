"""slim's data provider, parallel reader and prefetch queue."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tf_slim.data import data_provider, parallel_reader
from tf_slim.data import prefetch_queue as real_prefetch

from ..op_count import counted_as
from .dataset_queue import DatasetQueue
from .evaluation import Evaluation
from .handover import NeedsQueue, log_handover, require_private_graph_queue
from .producers import string_input_producer
from .readers import make_reader
from .streams import CHUNK, Stream, merge, summarise

v1 = tf.compat.v1
# A queue, its two closers, the six ops of its summary, and one that fills or empties it.
_QUEUE_OPS = 10


class DatasetDataProvider(data_provider.DataProvider):  # type: ignore[misc]
    def __init__(
        self,
        dataset: Any,
        num_readers: int = 1,
        reader_kwargs: dict[str, Any] | None = None,
        shuffle: bool = True,
        num_epochs: int | None = None,
        common_queue_capacity: int = 256,
        common_queue_min: int = 128,
        record_key: str = "record_key",
        seed: int | None = None,
        scope: str | None = None,
    ) -> None:
        items = dataset.decoder.list_items()
        if record_key in items:
            raise ValueError(f"record_key {record_key!r} is also the name of a dataset item")
        key, record = parallel_read(
            dataset.data_sources,
            dataset.reader,
            num_epochs,
            num_readers,
            reader_kwargs,
            shuffle,
            capacity=common_queue_capacity,
            min_after_dequeue=common_queue_min,
            seed=seed,
            scope=scope,
        )
        tensors = dict(zip(items, dataset.decoder.decode(record, items), strict=False))
        super().__init__({**tensors, record_key: key}, dataset.num_samples)


def parallel_read(
    data_sources: Any,
    reader_class: Callable[..., Any],
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: dict[str, Any] | None = None,
    shuffle: bool = True,
    dtypes: Any = None,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
    scope: str | None = None,
) -> list[Any]:
    files = parallel_reader.get_data_files(data_sources)
    with v1.name_scope(scope, "parallel_read") as name:
        paths = string_input_producer(files, num_epochs, shuffle, seed, name="filenames")
        readers = [make_reader(reader_class, reader_kwargs or {}) for _ in range(num_readers)]
        reads = [list(reader.read(paths)) for reader in readers]
        with counted_as(_QUEUE_OPS + num_readers):
            return _mixed(reads, name, shuffle, capacity, min_after_dequeue, seed)


def _mixed(
    reads: list[Any], name: str, shuffle: bool, capacity: int, min_after_dequeue: int, seed: Any
) -> list[Any]:
    try:
        evaluations = [Evaluation(read) for read in reads]
    except NeedsQueue as reason:
        log_handover(name.rstrip("/"), reason)
        if shuffle:
            alone = v1.train.shuffle_batch_join(reads, 1, capacity, min_after_dequeue, seed)
        else:
            alone = v1.train.batch_join(reads, 1, capacity)
        return [tensor[0] for tensor in alone]

    def build() -> Any:
        dataset = merge([evaluation.running_ahead() for evaluation in evaluations])
        if shuffle:
            dataset = dataset.shuffle(capacity, seed)
        return dataset.batch(CHUNK).prefetch(1)

    return list(Stream(build, all(each.light for each in evaluations)).next())


def single_pass_read(
    data_sources: Any,
    reader_class: Callable[..., Any],
    reader_kwargs: dict[str, Any] | None = None,
    scope: str | None = None,
) -> Any:
    files = parallel_reader.get_data_files(data_sources)
    with v1.name_scope(scope, "single_pass_read"):
        paths = string_input_producer(files, 1, shuffle=False, capacity=1, name="filenames")
        return make_reader(reader_class, reader_kwargs or {}).read(paths)


@counted_as(_QUEUE_OPS)
def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    names = sorted(tensors) if isinstance(tensors, dict) else None
    values = [tensors[key] for key in names] if names else list(tensors)
    with v1.name_scope(name, "prefetch_queue", values) as scope:
        try:
            require_private_graph_queue(shared_name)
            evaluation = Evaluation(values)
        except NeedsQueue as reason:
            log_handover(scope.rstrip("/"), reason)
            return real_prefetch.prefetch_queue(
                tensors, capacity, num_threads, dynamic_pad, shared_name, scope
            )
        stream = Stream(
            lambda: evaluation.running_ahead(num_threads).prefetch(capacity),
            evaluation.light,
            chunked=False,
        )
        summarise(capacity)
        queue_name = scope + ("padding_fifo_queue" if dynamic_pad else "fifo_queue")
        return DatasetQueue(stream, values, queue_name, capacity, names)
