"""Whether the program's own threads or processes can decide what it feeds."""

from __future__ import annotations

import sys
import threading
import traceback

from ..raising import is_own

_POOLS = ("multiprocessing.pool", "concurrent.futures.thread")


def are_racing() -> bool:
    """One worker fills its queue in order. Several take turns by chance."""
    frames = sys._current_frames()
    workers = 0
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and thread.ident in frames:
            stack = traceback.extract_stack(frames[thread.ident])
            is_pooled = getattr(getattr(thread, "_target", None), "__module__", None) in _POOLS
            is_callback = "Dummy" in type(thread).__name__  # TensorFlow's, in a `py_func`.
            workers += is_pooled or (not is_callback and any(is_own(entry[0]) for entry in stack))
    processes = sys.modules.get("multiprocessing")
    return workers + (len(processes.active_children()) if processes else 0) > 1
