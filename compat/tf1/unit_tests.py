"""A keyword of TensorFlow's test decorators, without which a whole test module fails to import."""

from typing import Any

from tensorflow.python.framework import test_util

from .patching import wrap

USED_BY = ("tf.python.framework.test_util",)


def _without_reset(original: Any, *args: Any, reset_test: bool = True, **kwargs: Any) -> Any:
    """The test case is now always set up anew between the two modes."""
    return original(*args, **kwargs)


def restore() -> None:
    wrap(test_util, "run_in_graph_and_eager_modes", _without_reset)
