"""Builds and caches a Python with TensorFlow 1.15, for `--tf1-python auto`."""

import hashlib
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tfmigrate.errors import CommandError
from tfmigrate.verify.needs import Needs
from tfmigrate.verify.processes import process_group
from tfmigrate.writing.lock import locked

_TENSORFLOW = {
    "3.7": ["tensorflow==1.15.5", "protobuf<3.21"],
    "2.7": ["tensorflow==1.15.0", "protobuf<3.18", "grpcio==1.39.0"],
}
_INSTALLERS = ("micromamba", "mamba", "conda", "uv")
# Compiling an old release of one of these takes many minutes, and mostly fails.
_ONLY_WHEELS = (
    "h5py,llvmlite,matplotlib,numba,numpy,opencv-python,opencv-python-headless,pandas,"
    "scikit-learn,scipy"
)
_READY = "ready.json"  # Written last.
_FOREIGN = ("PYTHONHOME", "PYTHONPATH", "PIP_TARGET", "PIP_PREFIX", "PIP_USER", "TF2_BEHAVIOR")
_LOG_LINES = 8


@dataclass(frozen=True)
class Tf1Environment:
    python: str
    notes: list[str]


def _installer() -> str:
    for name in _INSTALLERS:
        if found := shutil.which(name):
            return os.path.abspath(found)
    raise CommandError(
        "--tf1-python auto needs micromamba, conda or uv on the PATH. Try `pip install uv`"
    )


def _uses_conda() -> bool:
    return Path(_installer()).name != "uv"


def has_python2() -> bool:
    """Also true without any installer, since the cache may have the environment."""
    return any(map(shutil.which, _INSTALLERS[:-1])) or not shutil.which("uv")


def provide(
    needs: Needs, version: str, say: Callable[[str], None], progress: Callable[[str], None]
) -> Tf1Environment:
    """From the cache if it is there whole. `say` tells the user what will be downloaded."""
    wanted = [*_TENSORFLOW[version], *(choices[0] for choices in needs.packages)]
    key = hashlib.sha256(json.dumps([version, wanted]).encode()).hexdigest()[:16]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    folder = cache / "tfmigrate" / f"python{version}-{key}"
    folder.mkdir(parents=True, exist_ok=True)
    builder = _Builder(folder, version, progress)
    with locked([folder], lambda _: say(f"Waiting for another run to finish {folder}")):
        got = builder.installed()
        missing = [c for c in needs.packages if not (got and got.get(c[0]))]
        if got is None:
            source = "conda-forge" if _uses_conda() else "uv's own source"
            say(
                f"Building an environment for the original in {folder}, with"
                f" {Path(_installer()).name}. This happens once, and takes about 2 GB of disk."
                f"\nTo download: Python {version} from {source}, and with pip: {' '.join(wanted)}"
            )
            builder.create()
        elif missing:
            say(f"Trying again to download: {' '.join(choices[0] for choices in missing)}")
        if got is None or missing:
            got = builder.complete(got or {}, missing)
    notes = [
        f"the original has {found}, since {first} could not be installed"
        if found
        else f"{first} could not be installed for the original"
        for first, found in got.items()
        if found != first
    ]
    return Tf1Environment(builder.python, [*needs.notes, *notes])


def _values(got: dict[str, str | None]) -> list[str]:
    return list(filter(None, got.values()))


class _Builder:
    def __init__(self, folder: Path, version: str, progress: Callable[[str], None]) -> None:
        self._folder, self._version, self._progress = folder, version, progress
        self._prefix, self._ready = folder / "environment", folder / _READY
        self.python = str(self._prefix / "bin/python")
        self._output = ""
        self._is_from_uv = False  # It has pip too, for later runs.

    def installed(self) -> dict[str, str | None] | None:
        """What stands for each package's first choice. None unless the build was finished."""
        try:
            return (
                dict(json.loads(self._ready.read_bytes())) if os.path.exists(self.python) else None
            )
        except (OSError, ValueError):
            return None

    def create(self) -> None:
        self._ready.unlink(missing_ok=True)
        shutil.rmtree(self._prefix, ignore_errors=True)
        prefix, version = str(self._prefix), self._version
        command = ["venv", "--seed", "--python", version, prefix]
        self._is_from_uv = not _uses_conda()
        if not self._is_from_uv:
            channel = ["--override-channels", "--channel", "conda-forge"]
            command = ["create", "--yes", "--prefix", prefix, *channel, f"python={version}", "pip"]
        self._require(self._run(f"Python {version}", _installer(), *command), f"Python {version}")
        self._require(self._install("TensorFlow 1.15", []), "TensorFlow 1.15")

    def complete(
        self, got: dict[str, str | None], packages: list[list[str]]
    ) -> dict[str, str | None]:
        """Installs all first choices at once, or else for each package the first that works."""
        self._ready.unlink(missing_ok=True)
        firsts = [choices[0] for choices in packages]
        if firsts and self._install("the program's libraries", [*_values(got), *firsts]):
            got |= {first: first for first in firsts}
        else:
            for choices in packages:
                kept = _values(got)
                got[choices[0]] = next((c for c in choices if self._install(c, [*kept, c])), None)
        works = self._run("TensorFlow 1.15", self.python, "-c", "import tensorflow")
        self._require(works, "a TensorFlow 1.15 that works beside these pins")
        self._ready.write_text(json.dumps(got), "utf-8")
        return got

    def _install(self, what: str, requirements: list[str]) -> bool:
        """TensorFlow is named each time, so that no other package replaces it."""
        command = [self.python, "-m", "pip", "install", "--prefer-binary"]
        if self._is_from_uv:
            command = [_installer(), "pip", "install", "--compile-bytecode", "-p", self.python]
        wheels = [word for name in _ONLY_WHEELS.split(",") for word in ("--only-binary", name)]
        return self._run(what, *command, *wheels, *_TENSORFLOW[self._version], *requirements)

    def _run(self, what: str, *command: str) -> bool:
        variables = {name: value for name, value in os.environ.items() if name not in _FOREIGN}
        variables["PYTHONNOUSERSITE"] = "1"
        with tempfile.TemporaryFile() as log:
            with process_group(command, log, variables, self._folder) as running:
                while running.is_running():
                    self._progress(f"Installing {what}")
            log.seek(0)
            self._output = log.read().decode(errors="replace")
        return running.status == 0

    def _require(self, is_done: bool, what: str) -> None:
        if is_done:
            return
        shutil.rmtree(self._prefix, ignore_errors=True)
        hint = "" if platform.machine() == "x86_64" else " TensorFlow 1.15 exists only for x86-64."
        last = " | ".join(self._output.strip().splitlines()[-_LOG_LINES:])
        raise CommandError(f"--tf1-python auto could not install {what}.{hint} {last}")
