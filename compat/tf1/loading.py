"""What file patterns matched, and what datasets accepted."""

import re
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.data.ops import map_op
from tensorflow.python.lib.io import file_io
from tensorflow.python.ops import gen_io_ops, script_ops

from ..op_count import uncounted
from .corrections import one_op, wrap_op
from .patching import wrap

# With no folder ahead of its first wildcard, a pattern found names that start with `./`.
_NO_FOLDER = r"^([^/\\]+$|[^/\\]*[*?\[])"
_convert = script_ops.FuncRegistry._convert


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


def _generated(value: Any, dtype: Any = None) -> Any:
    """What a generator yields was cast to the declared type."""
    if dtype is not None and np.issubdtype(dtype, np.number):
        value = np.asarray(value).astype(dtype, copy=False)
    return _convert(value, dtype)


def restore() -> None:
    wrap_op(gen_io_ops, "matching_files", _matching_files)
    wrap(file_io, "get_matching_files_v2", _glob)
    wrap(map_op._ParallelMapDataset, "__init__", _parallel_map)
    script_ops.FuncRegistry._convert = staticmethod(_generated)
