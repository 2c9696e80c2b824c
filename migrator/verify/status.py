"""One line in a terminal that says what is running, since nobody knows how long it will take."""

import sys
import time
from typing import Self

from tfmigrate.reporting.progress import QUIET_SECONDS


class StatusLine:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def update(self, activity: str) -> None:
        seconds = time.monotonic() - self._start
        if sys.stderr.isatty() and seconds > QUIET_SECONDS:
            self._write(f"{activity} ({seconds:.0f} s)")

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._write("")

    def _write(self, text: str) -> None:
        print(f"\r{text:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(text)
