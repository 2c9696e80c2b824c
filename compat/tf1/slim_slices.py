"""tf-slim's `assign_from_checkpoint` on partitioned variables, which current NumPy cannot slice."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

import tensorflow as tf

from .patching import wrap

USED_BY = ("slim.assign_from_checkpoint", "slim.ops.variables")


def _assign(
    original: Any, model_path: str, var_list: Any, ignore_missing_vars: bool = False
) -> Any:
    """tf-slim gets the whole variables. It indexes with a list of slices, which is now an error."""
    from tf_slim import get_variable_full_name

    if isinstance(var_list, (list, tuple)):
        pairs = [(get_variable_full_name(var), var) for var in var_list]
    else:
        pairs = [(name, var) for name, given in var_list.items() for var in tf.nest.flatten(given)]
    if not any(var._save_slice_info for _, var in pairs):
        return original(model_path, var_list, ignore_missing_vars)
    reader, steps, feeds = tf.train.load_checkpoint(model_path), [], {}
    whole: dict[str, list[Any]] = {}
    for name, var in pairs:
        if (part := var._save_slice_info) and reader.has_tensor(name):
            given = tf.compat.v1.placeholder(var.dtype.base_dtype, var.shape)
            place = (
                slice(start, start + size) for start, size in zip(part.var_offset, part.var_shape)
            )
            feeds[given] = reader.get_tensor(name)[tuple(place)]
            steps.append(var.assign(given))
        else:
            whole.setdefault(name, []).append(var)
    rest, more_feeds = original(model_path, whole, ignore_missing_vars)
    return tf.group(rest, *steps), {**feeds, **more_feeds}


def restore() -> None:
    if find_spec("tf_slim"):
        from tf_slim.ops import variables

        wrap(variables, "assign_from_checkpoint", _assign)
