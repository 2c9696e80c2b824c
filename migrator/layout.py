"""The names that tfmigrate adds to a user's tree, and the folders that it keeps out of."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

SHIM = "tfmigrate_compat"
FORWARDER = f"{SHIM}.py"
STORE = ".tfmigrate"
REPORT, DECISIONS = "report.txt", "decisions.json"  # In the store.

_VCS_FOLDERS = {".git", ".hg", ".svn", ".bzr", ".jj", "_darcs", "CVS"}
_TOOL_FOLDERS = {STORE, "__pycache__", "node_modules", "site-packages", "dist-packages"}
_ENVIRONMENT_FILES = (
    "pyvenv.cfg",
    "conda-meta",
    "bin/activate_this.py",
    "Scripts/activate_this.py",
)


def is_foreign(path: Path) -> bool:
    """Version control, caches and environments. A plain folder called `env` is none of these."""
    return (
        path.name in _VCS_FOLDERS
        or path.name in _TOOL_FOLDERS
        or any(os.path.exists(f"{path}/{marker}") for marker in _ENVIRONMENT_FILES)
    )


def is_tensorflow_itself(folder: Path) -> bool:
    """It implements the old names, so its code would be taken for a program that uses them."""
    is_named = folder.name in ("tensorflow", "tensorflow_core")
    return is_named and os.path.exists(f"{folder}/python/framework/ops.py")


def holds_user_code(folder: Path) -> bool:
    is_ours_or_hidden = folder.name.startswith(".") or folder.name == SHIM
    return not (is_ours_or_hidden or is_foreign(folder) or is_tensorflow_itself(folder))


def walk(
    top: Path, enter: Callable[[Path], bool], on_error: Callable[[OSError], None] | None = None
) -> Iterator[os.DirEntry[str]]:
    """Every entry under a folder, nearest first. Links are listed and never followed."""
    folders = [top]
    for folder in folders:
        try:
            with os.scandir(folder) as listing:
                for entry in listing:
                    if entry.is_dir(follow_symlinks=False) and enter(Path(entry)):
                        folders.append(Path(entry))
                    yield entry
        except OSError as error:
            if on_error:
                on_error(error)


def real(path: Path) -> Path:
    """Like `Path.resolve`, which raises on a loop of links."""
    return Path(os.path.realpath(path))


def common_folder(folders: list[Path]) -> Path:
    return Path(os.path.commonpath(folders))
