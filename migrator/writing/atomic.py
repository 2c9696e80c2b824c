"""Replace files so that a kill or a full disk leaves each one old or new."""

import os
import stat
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from tfmigrate.errors import CommandError
from tfmigrate.layout import real
from tfmigrate.writing.hard_links import staying_together

_SYNCS_AT_ONCE = 16


def temporary_for(path: Path) -> Path:
    """Always the same name, so that a later run finds what a killed one left behind."""
    return path.with_name(f".tfmigrate-{crc32(os.fsencode(path.name)):08x}.tmp")


def current_bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def replace_all(contents: Mapping[Path, bytes], check: Callable[[], None] = lambda: None) -> None:
    """Write every file beside its place, call `check`, and only then rename them, in order.

    Names of one file that get the same content stay names of one file.
    """
    if linked := next((path for path in contents if real(path) != path), None):
        raise CommandError(f"{linked} is behind a link, and nothing is written through links")
    first_names = {name: names[0] for names in staying_together(contents) for name in names[1:]}
    try:
        for path, data in contents.items():
            if path in first_names:
                _stage_link(path, temporary_for(first_names[path]))
            else:
                _stage(path, data)
        # A disk flushes many files in the time that it takes for one.
        with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
            list(threads.map(_sync, map(temporary_for, contents)))
        check()
        for path in contents:
            os.replace(temporary_for(path), path)
    except BaseException:
        for path in contents:
            with suppress(OSError):
                temporary_for(path).unlink()
        raise


def link_again(path: Path, other: Path) -> None:
    """Make the path a name of the other file, if that changes neither its content nor its mode."""
    with suppress(OSError):  # The tree may have moved to a disk that has no hard links.
        is_alike = real(other) == other and other.stat().st_mode == path.stat().st_mode
        if is_alike and not path.samefile(other) and current_bytes(other) == path.read_bytes():
            _stage_link(path, other)
            os.replace(temporary_for(path), path)


def _stage_link(path: Path, other: Path) -> None:
    temporary_for(path).unlink(missing_ok=True)
    temporary_for(path).hardlink_to(other)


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
