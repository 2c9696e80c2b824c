"""Events for the command, one JSON object a line."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from . import raising


class Channel:
    def __init__(self, path: str) -> None:
        self._file = open(path, "ab")  # noqa: SIM115 - It lasts as long as the process.
        self.at_finish: list[Callable[[], None]] = []  # Unless the program has failed.

    def send(self, event: str, **fields: Any) -> None:
        self._file.write(json.dumps({"event": event, **fields}).encode() + b"\n")
        self._file.flush()

    def note(self, message: str) -> None:
        self.send("note", message=message)

    def finish(self, error: str | None = None) -> NoReturn:
        """An exception would run the program's `finally` blocks, which often save a model."""
        error = error or raising.unwinding()
        while self.at_finish and not error:
            self.at_finish.pop()()
        self.send("finished", error=error)
        with suppress(Exception):
            sys.stdout.flush()
        os._exit(0)
