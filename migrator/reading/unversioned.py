"""What lies in a git repository, and whose changes `git diff` would not show there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.errors import FileProblem
from tfmigrate.reading.context import imported_roots
from tfmigrate.reading.source_file import read


class Unversioned:
    """The ignored paths and the nested repositories below a folder."""

    def __init__(self, folder: Path) -> None:
        self._is_in_repository = any(map(_is_repository, [folder, *folder.parents]))
        self._ignored = _ignored_in(folder) if self._is_in_repository else set()

    def reason(self, path: Path) -> str | None:
        """Why the path is left, if it is."""
        if path in self._ignored:
            return "is ignored by git"
        return (
            "is a repository of its own"
            if self._is_in_repository and _is_repository(path)
            else None
        )


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _ignored_in(folder: Path) -> set[Path]:
    """Empty without git, and where the folder itself is ignored: the user has asked for it."""
    import subprocess

    # A repository's own settings could otherwise have git start a program.
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--directory"]
    command += ["--others", "--ignored", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True).stdout
    except OSError:
        return set()
    ignored = {folder / os.fsdecode(name) for name in listed.split(b"\0") if name}
    return set() if folder in ignored else ignored


def holds_old_code(modules: Iterable[Path]) -> bool:
    """Whether one of these files imports TensorFlow, and would be rewritten."""
    for module in modules:
        with suppress(FileProblem):
            is_candidate = "tensorflow" in imported_roots(module)
            if is_candidate and rewrite_sources({module.name: read(module).text}).changed:
                return True
    return False
