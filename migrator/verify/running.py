"""Run one program under the probe, in a process and a scratch folder of its own."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmigrate.errors import CommandError
from tfmigrate.layout import SHIM
from tfmigrate.shim.modules import COMPAT
from tfmigrate.verify.capture import Capture, Pipeline, Sample

_MIGRATOR = Path(__file__).resolve().parents[1]
_PROBE = "tfmigrate_probe"
_START = (
    "import sys; sys.path[0] = sys.argv[1];"
    f" from {_PROBE}.verify.probe.main import main; main(sys.argv[2])"
)
# Importing TensorFlow 2 sets the first, and TensorFlow 1.15 obeys it.
_INHERITED = ("TF2_BEHAVIOR", "PYTHONSAFEPATH")
_OUTPUT_BYTES, _OUTPUT_LINES = 4000, 8


@dataclass(frozen=True)
class Runner:
    folder: Path
    program: list[str]  # A script, or "-m" and a module, and then the arguments.
    limit: int
    timeout: float
    progress: Callable[[str], None]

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
        self, python: str, sources: dict[str, str], wanted: list[dict[str, Any]] | None
    ) -> Capture:
        """`wanted` describes the original's pipelines, and is None when this is the original."""
        # The same folder on both sides, since file names can be part of the data.
        scratch = self.folder / "scratch"
        (scratch / "tmp").mkdir(parents=True)
        events, log, job = (self.folder / name for name in ("events", "log", "job.json"))
        events.write_bytes(b"")
        settings = {
            "program": self.program,
            "sources": sources,
            "path": [str(self.folder / "shim")] if wanted is None else [],
            "wanted": wanted,
            "scratch": str(scratch),
            "events": str(events),
            "limit": self.limit,
            "timeout": self.timeout,
        }
        job.write_text(json.dumps(settings), "utf-8")
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        environment |= {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
            "MPLBACKEND": "agg",
            "TMPDIR": str(scratch / "tmp"),
        }
        environment.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        with log.open("wb") as output:
            process = subprocess.Popen(
                [python, "-c", _START, self.folder / "probe", job],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environment,
                start_new_session=True,
            )
        try:
            in_time = self._wait(process, "original" if wanted is None else "migrated", events)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            _remove(scratch)
        ended = f"it ended with status {process.returncode}"
        late = f"it met the time limit of {self.timeout:g} seconds (--timeout)"
        capture = Capture(error=ended if in_time else late, output=_last_lines(log))
        if not _read(events, capture) and in_time:
            last = capture.output.rpartition("\n")[2]
            raise CommandError(f"{python} did not start; it must be Python 3.7 or later. {last}")
        return capture

    def _wait(self, process: subprocess.Popen[bytes], side: str, events: Path) -> bool:
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
                return True
            is_draining = events.stat().st_mtime > time.time() - 1
            self.progress(f"{'Reading from' if is_draining else 'Running'} the {side} program")
        return False


def _remove(scratch: Path) -> None:
    """The program may have left read-only folders. Links lead to the user's, which stay so."""
    for folder, names, _ in os.walk(scratch):
        for path in (Path(folder, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(scratch)


def _last_lines(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _OUTPUT_BYTES))
        return "\n".join(file.read().decode(errors="replace").strip().splitlines()[-_OUTPUT_LINES:])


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
            case "finished":
                capture.error = fields["error"]
            case "fault":
                raise RuntimeError(f"the probe failed:\n{fields['message']}")
    return bool(lines)
