"""One file's records and their keys, exactly as TensorFlow 1's readers gave them.

All but `lines` return a dataset of (keys, values) vectors. tf.data's own readers differ:
`TextLineDataset` deletes every carriage return, and `FixedLengthRecordDataset` has no hop and
rejects a file that ends in a partial record.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

# A larger file is read in blocks of this size, so that memory does not grow with it.
BLOCK_BYTES = 1 << 22
_RECORD_FRAME_BYTES = 16
_RECORDS_AT_ONCE = 32
_SIZE_BITS = 48
# AutoGraph would take most of a second to convert these functions, and change nothing.
_as_written: Callable[[Callable[..., Any]], Callable[..., Any]]
_as_written = tf.autograph.experimental.do_not_convert


@_as_written
def tf_records(path: Any, compression: str | None = "") -> Any:
    def add_keys(offset: Any, records: Any) -> Any:
        sizes = _int64(tf.strings.length(records)) + _RECORD_FRAME_BYTES
        starts = offset + tf.cumsum(sizes, exclusive=True)
        return offset + tf.reduce_sum(sizes), (_keys(path, starts), records)

    return (
        tf.data.TFRecordDataset(path, compression).batch(_RECORDS_AT_ONCE).scan(_int64(0), add_keys)
    )


@_as_written
def lines(path: Any, header_lines: int | None = 0) -> Any:
    """The lines alone, one by one."""
    return _split_lines(path, header_lines, lambda _, values: values).unbatch()


@_as_written
def text_lines(path: Any, header_lines: int | None = 0) -> Any:
    return _split_lines(path, header_lines, lambda numbers, values: (_keys(path, numbers), values))


def _split_lines(path: Any, header_lines: int | None, element: Callable[[Any, Any], Any]) -> Any:
    def split(state: Any, block: Any) -> Any:
        done, unfinished = state
        pieces = tf.raw_ops.StringSplitV2(input=[unfinished + block], sep="\n").values
        values = _without_final_return(pieces)
        # An empty block marks the end, where a line needs no newline.
        last_counts = tf.equal(block, "") & tf.not_equal(values[-1], "")
        count = tf.size(values, tf.int64) - 1 + _int64(last_counts)
        first = tf.clip_by_value(_int64(header_lines or 0) - done, 0, count)
        # Gathered, because `rebatch` logs an error for each slice that it is given.
        kept = tf.range(first, count)
        return (done + count, pieces[-1]), element(done + 1 + kept, tf.gather(values, kept))

    blocks = _blocks(path).concatenate(tf.data.Dataset.from_tensors(""))
    return blocks.scan((_int64(0), ""), split)


@_as_written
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
        count = tf.maximum((length - footer - size - start) // hop + 1, 0)
        numbers = tf.range(count)
        records = tf.strings.substr(data, start + numbers * hop, tf.fill([count], _int64(size)))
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
