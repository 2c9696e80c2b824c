"""TensorFlow 1's four file readers."""

from collections import namedtuple
from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf

from .. import records
from ..notices import warn
from ..op_count import count_more, counted_as
from ..tracing import map_inline
from .dataset_queue import DatasetQueue, static_int
from .evaluation import Evaluation
from .handover import log_handover
from .streams import CHUNK, Stream

v1 = tf.compat.v1

Read = namedtuple("Read", "key value")
ReadUpTo = namedtuple("ReadUpTo", "keys values")


class _Reader:
    def __init__(self, make_real: Callable[..., Any], name: str | None, default_name: str) -> None:
        with v1.name_scope(name, default_name) as scope:
            self._scope = scope
        count_more(1)
        self._make_real = make_real
        self._real: Any = None
        self._compression: str | None = None
        self._streams: dict[tuple[DatasetQueue, int | None], Stream] = {}

    @counted_as(1)
    def read(self, queue: Any, name: str | None = None) -> Any:
        if self._real or not _is_dataset(queue):
            return self._real_reader("its file names come from a real queue").read(queue, name)
        with v1.name_scope(name, "ReaderReadV2") as scope:
            return Read(*self._next(queue, None, scope))

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        with counted_as(2 - tf.is_tensor(num_records)):
            return self._read_up_to(queue, num_records, name)

    def _read_up_to(self, queue: Any, num_records: Any, name: str | None) -> Any:
        count = static_int(num_records)
        if self._real or not _is_dataset(queue):
            reader = self._real_reader("its file names come from a real queue")
        elif count is None:
            reader = self._real_reader("num_records is known only at run time")
        else:
            with v1.name_scope(name, "ReaderReadUpToV2") as scope:
                return ReadUpTo(*self._next(queue, count, scope))
        return reader.read_up_to(queue, num_records, name)

    def __getattr__(self, name: str) -> Any:
        """Counters, `reset` and saved state exist only in a real reader."""
        if name.startswith("_") or not hasattr(v1.ReaderBase, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        if self._streams:
            raise RuntimeError(
                f"This reader already reads through tf.data, which has no {name}."
                f" Use tf.compat.v1.{type(self).__name__} here."
            )
        return getattr(self._real_reader(f"the program uses its {name}"), name)

    def _next(self, queue: DatasetQueue, count: int | None, name: str) -> tuple[Any, ...]:
        def build() -> Any:
            are_tiny = count is None and not self._compression and records.are_tiny(queue.strings)
            return self._blocks(names.on_demand(), count or CHUNK, are_tiny)

        if (queue, count) not in self._streams:
            if self._streams:
                warn("this reader is read in two ways; each way now has its own open file")
            with tf.init_scope():
                names = Evaluation([queue.dequeue()])
            self._streams[queue, count] = Stream(build, light=True, chunked=count is None)
        return self._streams[queue, count].next(name)

    def _blocks(self, paths: Any, size: int, are_tiny: bool) -> Any:
        """Keys and records, never of two files: so many at a time, or all of a tiny file."""
        raise NotImplementedError

    @counted_as(0)
    def _real_reader(self, reason: str) -> Any:
        if self._real is None:
            log_handover(type(self).__name__, reason)
            with tf.init_scope():
                self._real = self._make_real(name=self._scope)
        return self._real


class TFRecordReader(_Reader):
    def __init__(self, name: str | None = None, options: Any = None) -> None:
        super().__init__(partial(v1.TFRecordReader, options=options), name, "TFRecordReaderV2")
        self._compression = tf.io.TFRecordOptions.get_compression_type_string(options)

    def _blocks(self, paths: Any, size: int, are_tiny: bool) -> Any:
        if are_tiny:
            return records.tiny_tf_records(paths)
        return records.tf_records(paths, self._compression, size)


class TextLineReader(_Reader):
    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(partial(v1.TextLineReader, skip_header_lines), name, "TextLineReaderV2")
        self._header_lines = skip_header_lines

    def _blocks(self, paths: Any, size: int, are_tiny: bool) -> Any:
        header = self._header_lines
        if are_tiny:
            return map_inline(paths, lambda path: records.tiny_text_lines(path, header))
        return paths.flat_map(lambda path: records.text_lines(path, header).rebatch(size))


class FixedLengthRecordReader(_Reader):
    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        sizes = record_bytes, header_bytes, footer_bytes, hop_bytes
        make_real = partial(v1.FixedLengthRecordReader, *sizes, encoding=encoding)
        super().__init__(make_real, name, "FixedLengthRecordReaderV2")
        self._sizes, self._compression = sizes, encoding

    def _blocks(self, paths: Any, size: int, are_tiny: bool) -> Any:
        def blocks_of(path: Any) -> Any:
            return records.fixed_length_records(path, *self._sizes, self._compression).rebatch(size)

        if are_tiny:
            return map_inline(
                paths, lambda path: records.tiny_fixed_length_records(path, *self._sizes)
            )
        return paths.flat_map(blocks_of)


class WholeFileReader(_Reader):
    def __init__(self, name: str | None = None) -> None:
        super().__init__(v1.WholeFileReader, name, "WholeFileReaderV2")

    def _next(self, queue: DatasetQueue, count: int | None, name: str) -> tuple[Any, ...]:
        path = queue.dequeue()
        key_and_value = [path, tf.io.read_file(path)]
        if count is not None:  # A file is one record, and a read ends with its file.
            key_and_value = [v1.placeholder_with_default([t], [None]) for t in key_and_value]
        return tuple(tf.identity_n(key_and_value, name))


def make_reader(reader_class: Callable[..., Any], kwargs: dict[str, Any]) -> Any:
    """Like `reader_class(**kwargs)`, but one of TensorFlow's own four becomes one of these."""
    if isinstance(reader_class, type) and not issubclass(reader_class, v1.ReaderBase):
        return reader_class(**kwargs)
    # A partial, lambda or subclass shows its settings only in the op, so make that elsewhere.
    with tf.Graph().as_default():
        trial = reader_class(**kwargs)
    if type(trial).read is not v1.ReaderBase.read:
        return reader_class(**kwargs)
    op = trial.reader_ref.op
    if op.type == "TFRecordReaderV2":
        return TFRecordReader(options=op.get_attr("compression_type").decode())
    if op.type == "TextLineReaderV2":
        return TextLineReader(op.get_attr("skip_header_lines"))
    if op.type == "WholeFileReaderV2":
        return WholeFileReader()
    if op.type == "FixedLengthRecordReaderV2":
        sizes = {name: op.get_attr(name) for name in op.node_def.attr if name.endswith("_bytes")}
        return FixedLengthRecordReader(**sizes, encoding=op.get_attr("encoding").decode())
    return reader_class(**kwargs)


def _is_dataset(queue: Any) -> bool:
    return isinstance(queue, DatasetQueue) and not queue.is_real
