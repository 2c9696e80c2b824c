"""Keeps two runs from changing the same folders at once."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(folders: Iterable[Path], on_wait: Callable[[Path], None]) -> Iterator[None]:
    """Waits for any run in these folders, above them or below them. It leaves no file behind."""
    own = set(folders)
    with ExitStack() as stack:
        # Every run locks from the top down, so that no two can wait for each other.
        for folder in sorted(own.union(*(folder.parents for folder in own))):
            # Without locks, as on some network disks, a run still stops at a file that has changed.
            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                _lock(descriptor, folder in own, lambda: on_wait(folder))  # noqa: B023
        yield


def _lock(descriptor: int, is_exclusive: bool, on_wait: Callable[[], None]) -> None:
    if sys.platform != "win32":
        import fcntl

        kind = fcntl.LOCK_EX if is_exclusive else fcntl.LOCK_SH
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, kind)
