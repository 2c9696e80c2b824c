"""The old names of assertions, which Python 3.12 removed, and a keyword of the test decorators."""

import unittest
from typing import Any

from tensorflow.python.framework import test_util

from .patching import wrap

USED_BY = ("tf.python.framework.test_util", "tf.test.TestCase", "tf.python.platform.test")

_ASSERTIONS = {
    "assert_": "assertTrue",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertEquals": "assertEqual",
    "assertNotEquals": "assertNotEqual",
    "assertRaisesRegexp": "assertRaisesRegex",
    "assertRegexpMatches": "assertRegex",
}


def _without_reset(original: Any, *args: Any, reset_test: bool = True, **kwargs: Any) -> Any:
    """The test case is now always set up anew between the two modes."""
    return original(*args, **kwargs)


def restore() -> None:
    for old, new in _ASSERTIONS.items():
        if not hasattr(unittest.TestCase, old):
            setattr(unittest.TestCase, old, getattr(unittest.TestCase, new))
    wrap(test_util, "run_in_graph_and_eager_modes", _without_reset)
