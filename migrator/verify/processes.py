"""Start a command so that neither it nor its children outlive `verify`."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


class RunningCommand:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process

    def is_running(self) -> bool:
        """Waits a moment for the end."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        return self._process.returncode is None

    @property
    def status(self) -> int:
        return self._process.returncode


@contextmanager
def process_group(
    command: Sequence[str], log: IO[bytes], variables: Mapping[str, str], folder: Path | None = None
) -> Iterator[RunningCommand]:
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        cwd=folder,
        env=variables,
        start_new_session=True,
    )
    try:
        yield RunningCommand(process)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
