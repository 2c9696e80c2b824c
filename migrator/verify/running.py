"""Run one program under the probe, in a process and a scratch folder of its own."""

import json
import os
import shutil
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmigrate.codemods.formats.notebooks.notebook import is_notebook
from tfmigrate.errors import CommandError
from tfmigrate.layout import SHIM
from tfmigrate.shim.modules import COMPAT
from tfmigrate.verify.capture import Capture, Pipeline, Sample
from tfmigrate.verify.failures import failure_of, known_exceptions, own_lines
from tfmigrate.verify.lowering import lowered
from tfmigrate.verify.model import read_step
from tfmigrate.verify.notebooks import runnable_cells
from tfmigrate.verify.processes import RunningCommand, process_group
from tfmigrate.verify.raised import hidden_failures, read_raised
from tfmigrate.verify.sides import Side
from tfmigrate.verify.status import activity

_MIGRATOR = Path(__file__).resolve().parents[1]
_PROBE = "tfmigrate_probe"
_START = (
    "import sys; sys.path[0] = sys.argv[1];"
    f" from {_PROBE}.verify.probe.main import main; main(sys.argv[2])"
)
# Importing TensorFlow 2 sets the first, and TensorFlow 1.15 obeys it.
_INHERITED = ("TF2_BEHAVIOR", "PYTHONSAFEPATH")
_OUTPUT_BYTES = 50_000
_PATIENCE = 1 / 20  # Of the time limit, for a program that runs on after a failure.


@dataclass(frozen=True)
class Runner:
    folder: Path
    program: list[str]  # A script, or "-m" and a module, and then the arguments.
    limit: int
    steps: int
    timeout: float
    progress: Callable[[str], None]
    is_native: bool = False  # The migrated program has no Session.

    def prepare(self) -> None:
        """Copy the probe and the shim to where no other package of this interpreter lies."""
        package = self.folder / "probe" / _PROBE
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(_MIGRATOR / "verify/probe", package / "verify/probe", ignore=skipped)
        shutil.copy(_MIGRATOR / "comparison.py", package)
        (package / "__init__.py").touch()
        (package / "verify/__init__.py").touch()
        shutil.copytree(COMPAT, self.folder / "shim" / SHIM, ignore=skipped)

    def run(
        self, side: Side, wanted: list[dict[str, Any]] | None, original: Capture | None = None
    ) -> Capture:
        """`wanted` describes the original's pipelines, and is None when this is the original."""
        python, sources = side.python, side.text.sources if side.text else {}
        script = self.program[0]
        cells = _cells(Path(sources.get(script, script))) if is_notebook(script) else None
        # The same folder on both sides, since file names can be part of the data.
        scratch = self.folder / "scratch"
        (scratch / "tmp").mkdir(parents=True)
        # The original can write only in the scratch folder, from which this is then moved.
        written, kept = scratch / "recording", self.folder / "recording"
        written.mkdir()
        events, log, job = (self.folder / name for name in ("events", "log", "job.json"))
        raised = self.folder / "raised"
        events.write_bytes(b"")
        raised.write_bytes(b"")
        settings = {
            "program": self.program,
            "cells": cells,
            "start": os.path.dirname(script) if is_notebook(script) else os.getcwd(),
            "sources": sources,
            "path": [str(self.folder / "shim")] if wanted is None else [],
            "wanted": wanted,
            "is_native": self.is_native,
            "scratch": str(scratch),
            "events": str(events),
            "raised": str(raised),
            # On Python 2 the order is fixed, so that another one is a true difference.
            "orders_sets": not (original.is_python2 if original else side.is_python2),
            "limit": self.limit,
            "steps": self.steps,
            "recording": str(kept if original and not failure_of(original) else written),
            "timeout": self.timeout,
        }
        job.write_text(json.dumps(settings), "utf-8")
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        environment |= {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
            "MPLBACKEND": "agg",
            # TensorFlow 1 starts tools that lie beside its Python.
            "PATH": os.pathsep.join([os.path.dirname(python), *os.get_exec_path()]),
            "TMPDIR": str(scratch / "tmp"),
        }
        changed = {**environment, **side.variables}
        environment = {name: value for name, value in changed.items() if value is not None}
        environment.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        probe = self._lowered_probe() if side.is_python2 else self.folder / "probe"
        command = [python, "-c", _START, str(probe), str(job)]
        known = known_exceptions(original) if original else None

        def has_failed() -> bool:
            return bool(original and hidden_failures(known, read_raised(raised)))

        try:
            with log.open("wb") as output, process_group(command, output, environment) as running:
                name = "original" if wanted is None else "migrated"
                in_time = self._wait(running, name, events, has_failed)
            if wanted is None:
                written.rename(kept)
        finally:
            _remove(scratch)
        for file in (events, raised):
            _hide_view(file, scratch)
        late = f"it met the time limit of {self.timeout:g} seconds (--timeout)"
        capture = Capture(error=_ending(running.status) if in_time else late, output=_end_of(log))
        capture.python, capture.is_late, capture.raised = python, not in_time, read_raised(raised)
        capture.notes += side.notes
        capture.is_python2 = side.is_python2
        if not _read(events, capture) and in_time:
            last = "".join(own_lines(capture.output)[-1:])
            raise CommandError(
                f"{python} did not start; it must be Python 3.7 or later, or 2.7. {last}"
            )
        return capture

    def _lowered_probe(self) -> Path:
        folder = self.folder / "probe-2.7"
        shutil.copytree(self.folder / "probe", folder)
        for file in folder.rglob("*.py"):
            if file.name != "__init__.py":
                backports = None if file.stem == "backports" else f"{_PROBE}.verify.probe.backports"
                file.write_text(lowered(file.read_text("utf-8"), backports), "utf-8")
        return folder

    def _wait(
        self, running: RunningCommand, side: str, events: Path, has_failed: Callable[[], bool]
    ) -> bool:
        """Whether it ended by itself. One whose thread has died often waits for ever."""
        deadline = time.monotonic() + self.timeout
        while running.is_running():
            if time.monotonic() > deadline:
                return False
            if has_failed():
                deadline = min(deadline, time.monotonic() + self.timeout * _PATIENCE)
            self.progress(activity(events, side, self.steps))
        return True


def _hide_view(file: Path, scratch: Path) -> None:
    """Paths then read as the user knows them."""
    file.write_bytes(file.read_bytes().replace(os.fsencode(f"{scratch}/view/"), b"/"))


def _cells(notebook: Path) -> list[tuple[int, str]]:
    try:
        return runnable_cells(json.dumps(json.loads(notebook.read_bytes())))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise CommandError(f"{notebook} is not a Jupyter notebook") from error


def _ending(status: int) -> str:
    if status < 0:
        return f"it was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"it ended with status {status}"


def _remove(scratch: Path) -> None:
    """The program may have left read-only folders. Links lead to the user's, which stay so."""
    for folder, names, _ in os.walk(scratch):
        for path in (Path(folder, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(scratch)


def _end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _OUTPUT_BYTES))
        return file.read().decode(errors="replace")


def _read(events: Path, capture: Capture) -> bool:
    """Whether the probe started at all."""
    lines = events.read_bytes().split(b"\n")[:-1]  # A killed process may leave half a line.
    for fields in map(json.loads, lines):
        match fields.pop("event"):
            case "tensorflow":
                capture.tensorflow = fields["version"]
            case "note" if fields["message"] not in capture.notes:
                capture.notes.append(fields["message"])
            case "pipeline":
                samples = {name: Sample(**found) for name, found in fields.pop("samples").items()}
                capture.pipelines.append(Pipeline(**fields, samples=samples))
            case "step":
                capture.steps.append(read_step(fields))
            case "finished":
                capture.error = fields["error"]
            case "fault":
                raise RuntimeError(f"the probe failed:\n{fields['message']}")
    return bool(lines)
