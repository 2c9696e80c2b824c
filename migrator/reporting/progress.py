"""A progress bar that shows only in a terminal, and only once the work has proved to be long."""

import sys
import time
from contextlib import ExitStack
from typing import Any

import click

QUIET_SECONDS = 0.3


class Progress(ExitStack):
    def __init__(self, total: int, label: str) -> None:
        super().__init__()
        self._total, self._label, self._done = total, label, 0
        self._due = time.monotonic() + QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._bar: Any = None

    def advance(self, count: int) -> None:
        self._done += count
        if self._bar:
            self._bar.update(count)
        elif self._done < self._total and time.monotonic() > self._due:
            bar: Any = click.progressbar(length=self._total, label=self._label, file=sys.stderr)
            self._bar = self.enter_context(bar)
            self._bar.update(self._done)
