"""Replace files so that a kill or a full disk leaves each one old or new."""

import os
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from tfmigrate.errors import Refusal
from tfmigrate.layout import real


def temporary_for(path: Path) -> Path:
    """Always the same name, so that a later run finds what a killed one left behind."""
    return path.with_name(f".tfmigrate-{crc32(os.fsencode(path.name)):08x}.tmp")


def current_bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def replace_all(contents: Mapping[Path, bytes], check: Callable[[], None] = lambda: None) -> None:
    """Write every file beside its place, call `check`, and only then rename them, in order."""
    if linked := next((path for path in contents if real(path) != path), None):
        raise Refusal(f"{linked} is behind a link, and nothing is written through links")
    try:
        for path, data in contents.items():
            _stage(path, data)
        for path in contents:
            _sync(temporary_for(path))  # Far quicker together than after each write.
        check()
        for path in contents:
            os.replace(temporary_for(path), path)
    except BaseException:
        for path in contents:
            with suppress(OSError):
                temporary_for(path).unlink()
        raise


def _stage(path: Path, data: bytes) -> None:
    temporary = temporary_for(path)
    temporary.parent.mkdir(parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    old = path.stat() if path.exists() else None
    # A private file is never readable by others, not even while it is being written.
    mode = 0o600 if old else 0o666
    with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.write(data)
    if old:
        with suppress(OSError, AttributeError):  # Only root can give a file away, and only on Unix.
            os.chown(temporary, old.st_uid, old.st_gid)
        with suppress(PermissionError):  # FAT and some network drives have no modes.
            os.chmod(temporary, stat.S_IMODE(old.st_mode))


def _sync(path: Path) -> None:
    if os.name == "posix":  # Windows cannot flush through a read-only handle.
        with open(path, "rb") as stream:
            os.fsync(stream.fileno())
