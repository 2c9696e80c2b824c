"""Runs the engine's per-file steps, in several processes where that pays, and shows progress."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from migrator.errors import Refusal
from migrator.reporting.progress import Progress

if TYPE_CHECKING:
    from concurrent.futures import Executor

_FILES_PER_WORKER = 20  # With fewer, starting a process costs more than it saves.
_DEFAULT_MAX_JOBS = 8


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _DEFAULT_MAX_JOBS)


class Workers(ExitStack):
    """An engine `Mapper`. Its processes start with the first large step, and serve the rest."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self._jobs = jobs
        self._pool: Executor | None = None
        self._label = "Reading"

    def __call__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterable[Any]:
        count = min(self._jobs, len(items) // _FILES_PER_WORKER)
        if self._pool is None and count > 1:
            self._pool = _start_pool(count)
            self.callback(self._pool.shutdown, cancel_futures=True)
        results = _spread(self._pool, function, items) if self._pool else map(function, items)
        label, self._label = self._label, "Rewriting"
        return _with_progress(results, len(items), label)


def _start_pool(count: int) -> "Executor":
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # A forked worker has the rules loaded already.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    return ProcessPoolExecutor(count, context, _start_worker)


def _spread(
    pool: "Executor", function: Callable[[Any], Any], items: Sequence[Any]
) -> Iterator[Any]:
    from concurrent.futures import BrokenExecutor

    try:
        yield from pool.map(function, items, chunksize=max(1, min(8, len(items) // 32)))
    except BrokenExecutor as error:
        raise Refusal("a worker process died, perhaps for lack of memory; try --jobs 1") from error


def _start_worker() -> None:
    """Leave Ctrl-C to the main process, and end with it even if it is killed."""
    import multiprocessing
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _with_progress(results: Iterator[Any], total: int, label: str) -> Iterator[Any]:
    with Progress(total, label) as progress:
        for result in results:
            progress.advance(1)
            yield result
