"""Runs the engine's per-file steps, in several processes where that pays, and shows progress."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from tfmigrate.codemods.engine.mapper import Mapper, Step, Work
from tfmigrate.errors import Refusal
from tfmigrate.reporting.progress import Progress

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_SIZE_PER_WORKER = 150_000  # With fewer characters, a process costs more than it saves.
_DEFAULT_MAX_JOBS = 8
_BATCH_SIZE = 100_000  # Characters.


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _DEFAULT_MAX_JOBS)


class Workers(Mapper, ExitStack):
    """Its processes start with the first large step, and serve the rest."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self._jobs = jobs
        self._pool: Executor | None = None
        self._label = "Reading"
        # Each job that a worker has been given, with its batch and its place in that.
        self._started: dict[tuple[Step, Work], tuple[Future[list[Any]], int]] = {}

    def map(self, step: Step, jobs: Sequence[Work]) -> Iterable[Any]:
        if self._pool is None and (count := self._useful_count(jobs)) > 1:
            self._pool = _start_pool(count)
            self.callback(self._pool.shutdown, cancel_futures=True)
        self.expect(step, lambda: jobs)
        results = self._results(step, jobs) if self._pool else map(step, jobs)
        label, self._label = self._label, "Rewriting"
        return _with_progress(results, len(jobs), label)

    def expect(self, step: Step, guess: Callable[[], Sequence[Work]]) -> None:
        if self._pool:
            self._start(self._pool, step, guess())

    def _useful_count(self, jobs: Sequence[Work]) -> int:
        return min(self._jobs, len(jobs), sum(job.size for job in jobs) // _SIZE_PER_WORKER)

    def _start(self, pool: "Executor", step: Step, jobs: Sequence[Work]) -> None:
        for batch in _batches([job for job in jobs if (step, job) not in self._started]):
            with _refusing_dead_workers():
                future = pool.submit(_run_batch, step, batch)
            self._started |= {(step, job): (future, place) for place, job in enumerate(batch)}

    def _results(self, step: Step, jobs: Sequence[Work]) -> Iterator[Any]:
        with _refusing_dead_workers():
            for job in jobs:
                future, place = self._started.pop((step, job))
                yield future.result()[place]


def _batches(jobs: Sequence[Work]) -> Iterator[list[Work]]:
    """Large enough to be worth a message, and many enough to keep every worker busy."""
    wanted = min(_BATCH_SIZE, sum(job.size for job in jobs) // 32)
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += job.size
        if size >= wanted or job is jobs[-1]:
            yield batch
            batch, size = [], 0


def _run_batch(step: Step, jobs: Sequence[Work]) -> list[Any]:
    return list(map(step, jobs))


def _start_pool(count: int) -> "Executor":
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # A forked worker has the rules loaded already.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    return ProcessPoolExecutor(count, context, _start_worker)


@contextmanager
def _refusing_dead_workers() -> Iterator[None]:
    from concurrent.futures import BrokenExecutor

    try:
        yield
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

    if sys.platform != "win32":
        os.nice(1)  # Work that is done ahead of time must not slow the main process.
    gc.freeze()  # Scanning what the fork shares would copy it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _with_progress(results: Iterator[Any], total: int, label: str) -> Iterator[Any]:
    with Progress(total, label) as progress:
        for result in results:
            progress.advance(1)
            yield result
