"""One file's records and their keys, exactly as TensorFlow 1's readers gave them.

Most give (keys, values) vectors. tf.data's own readers differ:
`TextLineDataset` deletes every carriage return, and `FixedLengthRecordDataset` has no hop and
rejects a file that ends in a partial record.
"""

from collections.abc import Callable
from glob import glob
from os.path import getsize, isfile
from typing import Any

import numpy as np
import tensorflow as tf

from .tracing import as_written, map_inline

# A larger file is read in blocks of this size, so that memory does not grow with it.
BLOCK_BYTES = 1 << 22
_RECORD_FRAME_BYTES = 16
_RECORDS_AT_ONCE = 32
_TINY_BYTES = 1 << 16
_BUFFER_BYTES = 1 << 18
_SIZE_BITS = 48


@as_written
def tf_records(paths: Any, compression: str | None = "", at_once: int = _RECORDS_AT_ONCE) -> Any:
    """Of one file, or of a dataset of names. A `scan` for each file would be slow to start."""

    def blocks_of(path: Any) -> Any:
        blocks = _records_in(path, compression).batch(at_once)
        names = tf.data.Dataset.from_tensors(path).repeat()
        return tf.data.Dataset.zip((names, tf.data.Dataset.range(tf.int64.max), blocks))

    def add_keys(offset: Any, block: Any) -> Any:
        path, number, records = block
        end, keys = _record_keys(path, records, offset * tf.sign(number))
        return end, (keys, records)

    is_dataset = isinstance(paths, tf.data.Dataset)
    return (paths.flat_map(blocks_of) if is_dataset else blocks_of(paths)).scan(_int64(0), add_keys)


@as_written
def tiny_tf_records(paths: Any) -> Any:
    """All the keys and records of each file at once."""

    def whole(path: Any) -> Any:
        records = _records_in(path).batch(tf.int32.max)
        return tf.data.Dataset.zip((tf.data.Dataset.from_tensors(path), records))

    def with_keys(path: Any, records: Any) -> Any:
        return _record_keys(path, records, _int64(0))[1], records

    return map_inline(paths.flat_map(whole), with_keys)


def _records_in(path: Any, compression: str | None = "") -> Any:
    """`TFRecordDataset` wraps this op in a `flat_map`, which doubles the time to open a file."""
    records = tf.raw_ops.TFRecordDataset(
        filenames=path, compression_type=compression or "", buffer_size=_BUFFER_BYTES
    )
    return tf.data.experimental.from_variant(records, tf.TensorSpec([], tf.string))


def _record_keys(path: Any, records: Any, offset: Any) -> tuple[Any, Any]:
    """The offset after these records, and their keys."""
    sizes = _int64(tf.strings.length(records)) + _RECORD_FRAME_BYTES
    ends = offset + tf.cumsum(sizes)
    return ends[-1], _keys(path, ends - sizes)


@as_written
def lines(paths: Any, header_lines: int | None = 0) -> Any:
    """The lines alone, one by one, of one file or of a dataset of names."""
    if not isinstance(paths, tf.data.Dataset):
        return _split_lines(paths, header_lines, lambda _, values: values).unbatch()
    if are_tiny(_listed_in(paths)):
        return map_inline(paths, lambda path: tiny_text_lines(path, header_lines)[1]).unbatch()
    return paths.flat_map(lambda path: lines(path, header_lines))


@as_written
def text_lines(path: Any, header_lines: int | None = 0) -> Any:
    return _split_lines(path, header_lines, lambda numbers, values: (_keys(path, numbers), values))


@as_written
def tiny_text_lines(path: Any, header_lines: int | None = 0) -> Any:
    """All the keys and lines at once."""
    _, numbers, values = _split(_int64(0), tf.io.read_file(path), True, header_lines)
    return _keys(path, numbers), values


def _split_lines(path: Any, header_lines: int | None, element: Callable[[Any, Any], Any]) -> Any:
    def split(state: Any, block: Any) -> Any:
        done, unfinished = state
        # An empty block marks the end.
        state, numbers, values = _split(done, unfinished + block, tf.equal(block, ""), header_lines)
        return state, element(numbers, values)

    blocks = _blocks(path).concatenate(tf.data.Dataset.from_tensors(""))
    return blocks.scan((_int64(0), ""), split)


def _split(done: Any, text: Any, is_last: Any, header_lines: int | None) -> Any:
    """The next state, and the whole lines with their numbers. The last needs no newline."""
    pieces = tf.raw_ops.StringSplitV2(input=[text], sep="\n").values
    values = _without_final_return(pieces)
    count = tf.size(values, tf.int64) - 1 + _int64(is_last & tf.not_equal(values[-1], ""))
    first = tf.clip_by_value(_int64(header_lines or 0) - done, 0, count)
    # Gathered, because `rebatch` logs an error for each slice that it is given.
    kept = tf.range(first, count)
    return (done + count, pieces[-1]), done + 1 + kept, tf.gather(values, kept)


@as_written
def fixed_length(paths: Any, size: int, **layout: Any) -> Any:
    """The records alone, of one file or of a dataset of names. A partial last one is skipped.

    `layout` takes the further arguments of `fixed_length_records`.
    """
    if not isinstance(paths, tf.data.Dataset):
        if layout:
            blocks = fixed_length_records(paths, size, **layout)
            return blocks.map(lambda _, records: records).unbatch()
        length = tf.numpy_function(lambda path: tf.io.gfile.stat(path).length, [paths], tf.int64)
        tail = tf.reshape(length, []) % size
        return tf.data.FixedLengthRecordDataset(paths, size, footer_bytes=tail)
    if "compression" not in layout and are_tiny(_listed_in(paths)):
        files = map_inline(paths, lambda path: tiny_fixed_length_records(path, size, **layout)[1])
        return files.unbatch()
    return paths.flat_map(lambda path: fixed_length(path, size, **layout))


@as_written
def tiny_fixed_length_records(
    path: Any, size: int, header: int | None = 0, footer: int | None = 0, hop: int | None = None
) -> Any:
    """All the keys and records at once."""
    numbers, records = _cut(tf.io.read_file(path), _int64(header or 0), size, footer, hop)
    return _keys(path, numbers), records


def _cut(data: Any, start: Any, size: int, footer: int | None, hop: int | None) -> Any:
    """The whole records, with their numbers."""
    size, footer, hop = int(size), int(footer or 0), int(hop or size)
    count = tf.maximum((_int64(tf.strings.length(data)) - footer - size - start) // hop + 1, 0)
    numbers = tf.range(count)
    return numbers, tf.strings.substr(data, start + numbers * hop, tf.fill([count], _int64(size)))


@as_written
def fixed_length_records(
    path: Any,
    size: int,
    header: int | None = 0,
    footer: int | None = 0,
    hop: int | None = None,
    compression: str | None = "",
) -> Any:
    size, header, footer, hop = int(size), int(header or 0), int(footer or 0), int(hop or size)

    def cut(state: Any, block: Any) -> Any:
        done, start, kept = state
        data = kept + block
        length = _int64(tf.strings.length(data))
        numbers, records = _cut(data, start, size, footer, hop)
        count = tf.size(numbers, tf.int64)
        start += count * hop
        used = tf.minimum(start, length)
        state = done + count, start - used, tf.strings.substr(data, used, length - used)
        return state, (_keys(path, done + numbers), records)

    def add_keys(done: Any, records: Any) -> Any:
        after = done + tf.size(records, tf.int64)
        return after, (_keys(path, tf.range(done, after)), records)

    def cut_up(blocks: Any) -> Any:
        return blocks.scan((_int64(0), _int64(header), ""), cut)

    def unpacked_whole() -> Any:
        whole = tf.io.decode_compressed(tf.io.read_file(path), compression)
        return cut_up(tf.data.Dataset.from_tensors(whole))

    def unpacked_gradually() -> Any:
        records = tf.data.FixedLengthRecordDataset(path, size, header, footer, None, compression)
        return records.batch(_RECORDS_AT_ONCE).scan(_int64(0), add_keys)

    if compression not in ("GZIP", "ZLIB"):
        return cut_up(_blocks(path))
    return _by_size(path, unpacked_gradually, unpacked_whole) if hop == size else unpacked_whole()


def are_tiny(names: Any) -> bool:
    """Whether the graph shows these to be local files that are quicker to read whole.

    Either way gives the same records, so a file may still grow.
    """
    are_patterns = tf.is_symbolic_tensor(names) and names.op.type == "MatchingFiles"
    listed = tf.get_static_value(names.op.inputs[0] if are_patterns else names)
    files = [] if listed is None else list(np.ravel(listed))
    files = [file for pattern in files for file in glob(pattern)] if are_patterns else files
    return bool(files) and all(isfile(file) and getsize(file) <= _TINY_BYTES for file in files)


def _listed_in(paths: Any) -> Any:
    """The tensor that a dataset of names starts from, or None."""
    while len(paths._inputs()) == 1:
        (paths,) = paths._inputs()
    tensors = getattr(getattr(paths, "_dataset", paths), "_tensors", [])
    return tensors[0] if len(tensors) == 1 and tensors[0].dtype == tf.string else None


def _blocks(path: Any) -> Any:
    def in_blocks() -> Any:
        size = _file_size(path)
        tail = (size - 1) % BLOCK_BYTES + 1
        body = tf.data.FixedLengthRecordDataset(path, BLOCK_BYTES, footer_bytes=tail)
        return body.concatenate(tf.data.FixedLengthRecordDataset(path, tail, size - tail))

    return _by_size(path, in_blocks, lambda: tf.data.Dataset.from_tensors(tf.io.read_file(path)))


def _by_size(path: Any, if_large: Callable[[], Any], if_small: Callable[[], Any]) -> Any:
    large = _is_longer(path, _int64(BLOCK_BYTES))
    return large.flat_map(lambda is_large, _: tf.cond(is_large, if_large, if_small))


def _file_size(path: Any) -> Any:
    """By bisection: no op gives a file's size, and a py_func would not survive in a saved graph."""

    def try_bit(bit: Any, below: Any) -> Any:
        guess = below + tf.bitwise.left_shift(_int64(1), bit)
        is_longer, _ = _is_longer(path, guess).get_single_element()
        return bit - 1, tf.where(is_longer, guess, below)

    first = _int64(_SIZE_BITS), _int64(0)
    return tf.while_loop(lambda bit, _: bit >= 0, try_bit, first)[1] + 1


def _is_longer(path: Any, length: Any) -> Any:
    """A dataset of one pair, the answer first. Reducing it to a tensor would take milliseconds."""
    before_footer = tf.data.FixedLengthRecordDataset(path, 1, footer_bytes=length, buffer_size=1)
    # A shorter file is an error, and the zip stops the retries after one.
    yes = tf.data.Dataset.zip((tf.data.Dataset.from_tensors(True), before_footer)).ignore_errors()
    return yes.concatenate(tf.data.Dataset.from_tensors((False, ""))).take(1)


def _without_final_return(texts: Any) -> Any:
    lengths = tf.strings.length(texts)
    last = tf.strings.substr(texts, tf.maximum(lengths - 1, 0), tf.ones_like(lengths))
    lengths -= tf.cast(tf.equal(last, "\r"), tf.int32)
    return tf.strings.substr(texts, tf.zeros_like(lengths), lengths)


def _keys(path: Any, numbers: Any) -> Any:
    return tf.strings.join([path, tf.strings.as_string(numbers)], ":")


def _int64(value: Any) -> Any:
    return tf.cast(value, tf.int64)
