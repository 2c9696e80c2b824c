"""Processes that each keep to the files which they have seen, and so have already parsed."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from tfmigrate.codemods.engine.mapper import Step, Work
from tfmigrate.errors import CommandError

_BATCH_SIZE = 60_000  # Characters: enough to be worth a message, and few enough to share out.
_FEEDING_DELAY = 0.0002  # Seconds that a feeding thread waits for the busy interpreter.
_DIED = "a worker process died, perhaps for lack of memory; try --jobs 1"

Task = tuple[Step, Work]


@dataclass(eq=False)
class _Worker:
    wanted: deque[Task] = field(default_factory=deque)
    guessed: deque[Task] = field(default_factory=deque)  # For when nothing is wanted.


class Pool:
    """This process is the first worker, since its surveys and checks need parsed files too.

    A thread feeds each of the others. One with nothing left to do takes from the others' ends.
    """

    def __init__(self, count: int) -> None:
        # A forked worker has the rules loaded already.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        pipes = [context.Pipe() for _ in range(count - 1)]
        self._processes = [context.Process(target=_serve, args=(p[1],), daemon=True) for p in pipes]
        self._workers = [_Worker() for _ in range(count)]
        self._homes: dict[str, _Worker] = {}  # By path: the last one to have seen the file.
        self._taken: set[Task] = set()
        self._results: dict[Task, Any] = {}
        self._is_closed = False
        self._changed = threading.Condition()
        self._switch_interval = sys.getswitchinterval()
        for process in self._processes:
            process.start()
        sys.setswitchinterval(_FEEDING_DELAY)
        for worker, (ours, theirs) in zip(self._workers[1:], pipes, strict=True):
            theirs.close()
            threading.Thread(target=self._feed, args=(worker, ours), daemon=True).start()

    def start(self, step: Step, jobs: Sequence[Work], is_guess: bool = False) -> None:
        """Queues these jobs. Any that are wanted end the guesses that have not begun."""
        total, done = sum(job.size for job in jobs) + 1, 0
        with self._changed:
            for worker in () if is_guess else self._workers:
                worker.guessed.clear()
            for job in jobs:
                homes = Counter(self._homes[path] for path in job.paths if path in self._homes)
                # Files that are neighbours in the list are likely to import each other.
                by_place = self._workers[len(self._workers) * done // total]
                worker = max(homes, key=homes.__getitem__, default=by_place)
                done += job.size
                if (step, job) not in self._taken:
                    (worker.guessed if is_guess else worker.wanted).append((step, job))
            self._changed.notify_all()

    def result(self, step: Step, job: Work) -> Any:
        """Of a job that was started. Until that is done, this process takes jobs too."""
        while True:
            with self._changed:
                if (step, job) in self._results:
                    self._taken.discard((step, job))
                    return self._results.pop((step, job))
                if self._is_closed:
                    raise CommandError(_DIED)
                if not (batch := self._take(self._workers[0], most_size=1)):
                    self._changed.wait(1)
                    if not all(process.is_alive() for process in self._processes):
                        self.close()
            self._finish(batch, _run(batch))

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for process in self._processes:
            process.terminate()
        sys.setswitchinterval(self._switch_interval)

    def _feed(self, worker: _Worker, connection: Connection) -> None:
        while batch := self._next_batch(worker):
            try:
                connection.send(batch)
                self._finish(batch, connection.recv())
            except (EOFError, OSError):
                return self.close()
        return None

    def _finish(self, batch: list[Task], results: list[Any]) -> None:
        with self._changed:
            self._results.update(zip(batch, results, strict=True))
            self._changed.notify_all()

    def _next_batch(self, worker: _Worker) -> list[Task]:
        """Waits for work. Empty once the pool is closed."""
        with self._changed:
            while not self._is_closed:
                if batch := self._take(worker, _BATCH_SIZE):
                    return batch
                self._changed.wait()
            return []

    def _take(self, worker: _Worker, most_size: int) -> list[Task]:
        queue = worker.wanted or max((other.wanted for other in self._workers), key=len)
        queue = queue or worker.guessed or max((w.guessed for w in self._workers), key=len)
        take = queue.popleft if queue is worker.wanted or queue is worker.guessed else queue.pop
        batch: list[Task] = []
        size, most = 0, (len(queue) + 1) // 2
        while len(batch) < most and size < most_size:
            batch.append(task := take())
            size += task[1].size
            self._homes |= dict.fromkeys(task[1].paths, worker)
        self._taken.update(batch)
        return batch


def _run(batch: list[Task]) -> list[Any]:
    return [step(job) for step, job in batch]


def _serve(connection: Connection) -> None:
    """Leaves Ctrl-C to the main process, and ends with it even if it is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # Scanning what the fork shares would copy it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    while True:
        connection.send(_run(connection.recv()))
