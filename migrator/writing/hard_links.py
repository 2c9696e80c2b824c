"""Files with several names. A rename replaces only one of them, so the others need care."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tfmigrate.layout import holds_user_code, walk

Inode = tuple[int, int]


def shared_inode(path: Path) -> Inode | None:
    """What the names of one file have in common. None if it has no other name, or is absent."""
    with suppress(OSError):
        status = path.lstat()
        if status.st_nlink > 1:
            return status.st_dev, status.st_ino
    return None


def staying_together(contents: Mapping[Path, bytes]) -> list[list[Path]]:
    """Groups the names of each linked file by the content that they are to get."""
    groups = defaultdict(list)
    for path, data in contents.items():
        if inode := shared_inode(path):
            groups[inode, data].append(path)
    return list(groups.values())


def parted(contents: Mapping[Path, bytes]) -> list[Path]:
    """The paths whose file has another name that is not to get the same content."""
    groups = staying_together(contents)
    return [path for names in groups if names[0].stat().st_nlink > len(names) for path in names]


def anchors(project: Path, paths: Iterable[Path]) -> dict[Path, Path]:
    """For each linked path, one name of its file in the project: if possible, none of `paths`."""
    inodes = {path: inode for path in paths if (inode := shared_inode(path))}
    if not inodes:
        return {}
    first = {inode: path for path, inode in reversed(inodes.items())}
    for path in map(Path, walk(project, holds_user_code)):
        if path not in inodes and (inode := shared_inode(path)):
            first[inode] = path
    return {path: first[inode] for path, inode in inodes.items() if first[inode] != path}
