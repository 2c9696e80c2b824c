"""One line in a terminal that says what is running, since nobody knows how long it will take."""

import re
import sys
import time
from pathlib import Path
from typing import Self

from tfmigrate.reporting.progress import QUIET_SECONDS

_TAIL = 8000  # Bytes, which hold the last few events.


def activity(events: Path, side: str, steps: int) -> str:
    """What the probe's last events say that the program is doing."""
    with events.open("rb") as file:
        file.seek(max(0, events.stat().st_size - _TAIL))
        found = re.findall(rb'"event": "(draining|pipeline)"|"number": (\d+)', file.read())
    event, number = found[-1] if found else (b"", b"")
    if number:
        return f"Step {min(int(number), steps)} of {steps} of the {side} program"
    return f"{'Reading from' if event == b'draining' else 'Running'} the {side} program"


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
