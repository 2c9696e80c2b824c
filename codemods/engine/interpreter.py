"""The interpreter's settings while syntax trees are in use."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tfmigrate.codemods.syntax.parsing import MAX_NESTING

_FRAMES_PER_LEVEL = 12  # libcst's visitors take several frames for each level of a tree.
# More objects than the trees that `parsed` keeps, so only garbage in bulk sets the collector off.
COLLECTOR_THRESHOLDS = 3_000_000, 50, 1000


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    """Gives room to recurse to the limit of nesting, and keeps the collector off the trees."""
    limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, MAX_NESTING * _FRAMES_PER_LEVEL))
    gc.set_threshold(*COLLECTOR_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setrecursionlimit(limit)
