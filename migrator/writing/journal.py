"""The records in `.tfmigrate/`: one ZIP file for each run. docs/commands.md gives the format."""

import hashlib
import io
import json
import os
import re
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tfmigrate.change import Change
from tfmigrate.errors import CommandError
from tfmigrate.layout import DECISIONS, REPORT, STORE, real
from tfmigrate.writing.atomic import replace_all
from tfmigrate.writing.hard_links import anchors

VERSION = 1
_MANIFEST = "run.json"
_RUN_NAME = re.compile(r"run-(\d+)\.zip")


@dataclass(frozen=True)
class FileRecord:
    """What one run did to one file. Contents are named by their SHA-256."""

    run: Path
    path: Path
    before: str | None  # None where the run added the file.
    after: str
    mode: int | None
    is_shim: bool
    link: Path | None  # Another name that the original had.


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def runs_in(project: Path) -> list[Path]:
    store = project / STORE
    if real(store) != store or not os.access(store, os.R_OK) or not store.is_dir():
        return []
    return [store / name for name in os.listdir(store) if _RUN_NAME.fullmatch(name)]


def run_number(run: Path) -> int:
    return int(run.stem.removeprefix("run-"))


def opened_store(project: Path) -> dict[Path, bytes]:
    """Makes the store's folder. Returns the files that every store has."""
    store = project / STORE
    store.mkdir(mode=0o700, exist_ok=True)  # Originals may be private.
    return {store / ".gitignore": b"*\n"}


def record(project: Path, changes: Sequence[Change]) -> Path:
    """Store the files as they are now. Returns the run's file."""
    store, basics = project / STORE, opened_store(project)
    # The order of runs must survive a clock that was set back.
    number = max([time.time_ns(), *(run_number(run) + 1 for run in runs_in(project))])
    run = store / f"run-{number}.zip"
    links = anchors(project, (change.path for change in changes))
    steps = [
        FileRecord(
            run,
            change.path,
            None if change.before is None else digest(change.before),
            digest(change.after),
            None if change.before is None else change.path.stat().st_mode & 0o7777,
            change.is_shim,
            links.get(change.path),
        )
        for change in changes
    ]
    originals = {
        step.before: change.before or b""
        for step, change in zip(steps, changes, strict=True)
        if step.before
    }
    replace_all(basics | {run: _archive(steps, originals)})
    return run


def _archive(steps: Sequence[FileRecord], originals: dict[str, bytes]) -> bytes:
    files = [
        {
            "path": _name(step.run, step.path),
            "before": step.before,
            "after": step.after,
            "mode": step.mode,
            "shim": step.is_shim,
        }
        | ({"link": _name(step.run, step.link)} if step.link else {})
        for step in steps
    ]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_MANIFEST, json.dumps({"version": VERSION, "files": files}, indent=1))
        for name, data in originals.items():
            archive.writestr(f"originals/{name}", data)
    return buffer.getvalue()


@contextmanager
def _opened(run: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(run) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise CommandError(f"{run} is damaged ({error}), so no file was changed") from error


def steps_of(run: Path) -> list[FileRecord]:
    with _opened(run) as archive:
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["version"] > VERSION:
            raise CommandError(f"{run} was written by a newer tfmigrate; upgrade to undo it")
        return [
            FileRecord(
                run,
                _inside(run, file["path"]),
                file["before"],
                file["after"],
                file["mode"],
                file["shim"],
                _inside(run, file["link"]) if "link" in file else None,
            )
            for file in manifest["files"]
        ]


def _name(run: Path, path: Path) -> str:
    return path.relative_to(run.parent.parent).as_posix()


def _inside(run: Path, name: str) -> Path:
    project = run.parent.parent
    path = project / PurePosixPath(name)
    if ".." in path.parts or project not in path.parents:
        raise ValueError(f"{name} lies outside the project")
    return path


def originals_of(run: Path, steps: Iterable[FileRecord]) -> dict[str, bytes]:
    """The contents that these steps of a run replaced, by digest."""
    with _opened(run) as archive:
        found = {s.before: archive.read(f"originals/{s.before}") for s in steps if s.before}
        if any(digest(data) != name for name, data in found.items()):
            raise ValueError("a stored file does not match its checksum")
        return found


def keep_only(run: Path, steps: Sequence[FileRecord]) -> None:
    """Forget a run's other steps. The store goes with its last run."""
    if steps:
        replace_all({run: _archive(steps, originals_of(run, steps))})
        return
    run.unlink()
    tidy(run.parent.parent)


def tidy(project: Path) -> None:
    store = project / STORE
    if real(store) == store and not runs_in(project):
        with suppress(OSError):
            named = (store / name for name in (REPORT, DECISIONS, ".gitignore"))
            for path in [*store.glob(".tfmigrate-*.tmp"), *named]:
                path.unlink(missing_ok=True)
            store.rmdir()
