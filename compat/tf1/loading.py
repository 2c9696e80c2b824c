"""What file patterns matched, and what datasets accepted."""

import re
from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow.python.data.ops import from_generator_op, map_op
from tensorflow.python.lib.io import file_io
from tensorflow.python.ops import gen_io_ops, script_ops

from ..op_count import uncounted
from .corrections import one_op, wrap_op
from .patching import wrap

# With no folder ahead of its first wildcard, a pattern found names that start with `./`.
_NO_FOLDER = r"^([^/\\]+$|[^/\\]*[*?\[])"


def _matching_files(original: Any, pattern: Any, name: Any = None) -> Any:
    with one_op(name, "MatchingFiles", pattern) as name:
        return original(tf.strings.regex_replace(pattern, _NO_FOLDER, r"./\1", False), name)


def _glob(original: Any, pattern: Any) -> Any:
    patterns = map(tf.compat.as_str_any, [pattern] if isinstance(pattern, str) else pattern)
    return original([re.sub(_NO_FOLDER, r"./\1", one) for one in patterns])


def _parallel_map(
    original: Any,
    self: Any,
    dataset: Any,
    function: Any,
    num_parallel_calls: Any,
    *args: Any,
    **kwargs: Any,
) -> None:
    """The number of calls was an int32."""
    if tf.is_tensor(num_parallel_calls):
        with uncounted():
            num_parallel_calls = tf.cast(num_parallel_calls, tf.int64)
    original(self, dataset, function, num_parallel_calls, *args, **kwargs)


def _from_generator(original: Any, generator: Any, output_types: Any, *args: Any) -> Any:
    """What it yielded was cast to the declared type, also where that is a single one."""
    if not isinstance(output_types, tf.DType) or not callable(generator):
        return original(generator, output_types, *args)
    cast = partial(script_ops.FuncRegistry._convert, dtype=output_types.as_numpy_dtype)
    return original(lambda *given: map(cast, generator(*given)), output_types, *args)


def restore() -> None:
    wrap_op(gen_io_ops, "matching_files", _matching_files)
    wrap(file_io, "get_matching_files_v2", _glob)
    wrap(map_op._ParallelMapDataset, "__init__", _parallel_map)
    wrap(from_generator_op, "_from_generator", _from_generator)
