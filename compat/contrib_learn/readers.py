"""learn's `read_batch_*` functions, on tf.data."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .. import queues
from ..op_count import count_more
from ..queues.readers import make_reader

v1 = tf.compat.v1
KEY_FEATURE_NAME = "__key__"


def read_keyed_batch_examples(
    file_pattern: Any,
    batch_size: Any,
    reader: Any,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    num_threads: int = 1,
    read_batch_size: Any = 1,
    parse_fn: Any = None,
    name: str | None = None,
    seed: int | None = None,
) -> Any:
    patterns = file_pattern if isinstance(file_pattern, list) else [file_pattern]
    paths = [path for pattern in patterns for path in v1.gfile.Glob(pattern)]
    if not paths:
        raise ValueError(f"No files match {file_pattern}.")
    sizes = {"queue_capacity": queue_capacity, "batch_size": batch_size}
    sizes |= {"read_batch_size": read_batch_size, "num_threads": num_threads}
    for parameter, size in {**sizes, "num_epochs": 1 if num_epochs is None else num_epochs}.items():
        if not tf.is_tensor(size) and (size or 0) < 1:
            raise ValueError(f"Invalid {parameter} {size}: it must be positive.")
    if not tf.is_tensor(batch_size) and batch_size >= queue_capacity:
        raise ValueError(f"Invalid batch_size {batch_size}: it must be below queue_capacity.")

    with v1.name_scope(name, "read_batch_examples") as scope:
        with v1.name_scope("file_name_queue") as inner:
            names = tf.constant(paths if randomize_input else sorted(paths), name="input")
            files = queues.string_input_producer(
                names, num_epochs, randomize_input, seed, name=inner
            )
        with v1.name_scope("read"):
            reads = [_read(reader, files, read_batch_size, parse_fn) for _ in range(num_threads)]
        options = {"capacity": queue_capacity, "enqueue_many": read_batch_size > 1, "name": scope}
        options["allow_smaller_final_batch"] = num_epochs is not None
        if randomize_input:
            held = 0.4 * queue_capacity
            if not tf.is_tensor(batch_size):
                held = max(batch_size, queue_capacity - 3 * batch_size)
            options |= {"min_after_dequeue": int(held), "seed": seed}
        join = queues.shuffle_batch_join if randomize_input else queues.batch_join
        batch = join(reads, batch_size, **options)
    return (batch.pop(KEY_FEATURE_NAME), batch) if isinstance(batch, dict) else batch


def _read(reader_class: Any, files: Any, count: int, parse_fn: Any) -> Any:
    reader = make_reader(reader_class, {})
    keys, records = reader.read_up_to(files, count) if count > 1 else reader.read(files)
    parsed = parse_fn(records) if parse_fn else records
    return {**parsed, KEY_FEATURE_NAME: keys} if isinstance(parsed, dict) else (keys, parsed)


def read_batch_examples(*args: Any, **kwargs: Any) -> Any:
    """Takes what `read_keyed_batch_examples` takes."""
    return read_keyed_batch_examples(*args, **kwargs)[1]


def read_keyed_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Any,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    reader_num_threads: int = 1,
    feature_queue_capacity: int = 100,
    num_enqueue_threads: int = 2,
    parse_fn: Any = None,
    name: str | None = None,
    read_batch_size: int | None = None,
) -> Any:
    with v1.name_scope(name, "read_batch_features") as scope:
        keys, examples = read_keyed_batch_examples(
            file_pattern, batch_size, reader, randomize_input, num_epochs, queue_capacity,
            reader_num_threads, read_batch_size or batch_size, parse_fn, scope,
        )  # fmt: skip
        parsed = v1.parse_example(examples, features)
        return queue_parsed_features(parsed, keys, feature_queue_capacity, num_enqueue_threads)


def read_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Any,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    feature_queue_capacity: int = 100,
    reader_num_threads: int = 1,
    num_enqueue_threads: int = 2,
    parse_fn: Any = None,
    name: str | None = None,
    read_batch_size: int | None = None,
) -> Any:
    return read_keyed_batch_features(**locals())[1]


def read_batch_record_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    reader_num_threads: int = 1,
    name: str = "dequeue_record_examples",
) -> Any:
    return read_batch_features(reader=v1.TFRecordReader, **locals())


def queue_parsed_features(
    parsed_features: Any,
    keys: Any = None,
    feature_queue_capacity: int = 100,
    num_enqueue_threads: int = 2,
    name: str | None = None,
) -> Any:
    """That queue only let parsing run ahead of the model, so the tensors stay as they are."""
    count_more(10 + num_enqueue_threads)  # The queue, its summary, and its runner.
    return keys, {key: parsed_features[key] for key in sorted(parsed_features)}
