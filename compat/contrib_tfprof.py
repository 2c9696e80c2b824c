"""`tf.contrib.tfprof.model_analyzer`, on the profiler of `tf.compat.v1`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

_profiler = tf.compat.v1.profiler
_Options = _profiler.ProfileOptionBuilder

TRAINABLE_VARS_PARAMS_STAT_OPTIONS = _Options.trainable_variables_parameter()
FLOAT_OPS_OPTIONS = _Options.float_operation()
PRINT_ALL_TIMING_MEMORY = {**_Options.time_and_memory(), "order_by": "name"}


def print_model_analysis(
    graph: Any,
    run_meta: Any = None,
    op_log: Any = None,
    tfprof_cmd: str = "scope",
    tfprof_options: Any = 0,
) -> Any:
    return _profiler.profile(graph, run_meta, op_log, tfprof_cmd, tfprof_options)


def advise(graph: Any, run_meta: Any = None, tfprof_options: Any = 0) -> Any:
    return _profiler.advise(graph, run_meta, tfprof_options)
