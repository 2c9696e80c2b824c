"""Runs the engine's steps, in several processes where that pays, and shows progress."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from tfmigrate.codemods.engine.mapper import Mapper, Step, Work
from tfmigrate.reporting.progress import Progress

if TYPE_CHECKING:
    from tfmigrate.pool import Pool

_SIZE_PER_WORKER = 150_000  # With fewer characters, a process costs more than it saves.
_DEFAULT_MAX_JOBS = 8


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _DEFAULT_MAX_JOBS)


class Workers(Mapper, ExitStack):
    """Its processes start with the first large step, and serve the rest."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self._jobs = jobs
        self._pool: Pool | None = None
        self._label = "Reading"

    def map(self, step: Step, jobs: Sequence[Work]) -> Iterable[Any]:
        if self._pool is None and (count := self._useful_count(jobs)) > 1:
            from tfmigrate.pool import Pool  # Small runs are spared its imports.

            self._pool = Pool(count)
            self.callback(self._pool.close)
        if self._pool:
            self._pool.start(step, jobs)
        results = map(partial(self._pool.result, step) if self._pool else step, jobs)
        label, self._label = self._label, "Rewriting"
        return _with_progress(results, len(jobs), label)

    def expect(self, step: Step, guess: Callable[[], Sequence[Work]]) -> None:
        if self._pool:
            self._pool.start(step, guess(), is_guess=True)

    def _useful_count(self, jobs: Sequence[Work]) -> int:
        return min(self._jobs, len(jobs), sum(job.size for job in jobs) // _SIZE_PER_WORKER)


def _with_progress(results: Iterator[Any], total: int, label: str) -> Iterator[Any]:
    with Progress(total, label) as progress:
        for result in results:
            progress.advance(1)
            yield result
