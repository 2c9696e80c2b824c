"""Events for the command, one JSON object a line."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from typing import Any, NoReturn

from . import raising


class Channel:
    def __init__(self, path: str) -> None:
        self._file = open(path, "ab")  # noqa: SIM115 - It lasts as long as the process.

    def send(self, event: str, **fields: Any) -> None:
        self._file.write(json.dumps({"event": event, **fields}).encode() + b"\n")
        self._file.flush()

    def note(self, message: str) -> None:
        self.send("note", message=message)

    def finish(self, error: str | None = None) -> NoReturn:
        """An exception would run the program's `finally` blocks, which often save a model."""
        self.send("finished", error=error or raising.unwinding())
        with suppress(Exception):
            sys.stdout.flush()
        os._exit(0)
