"""Send the file calls of Python, TensorFlow and common libraries to the overlay."""

from __future__ import annotations

import builtins
import io
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from .overlay import Overlay
from .patching import after_import, replace

_LIBRARIES = (os.path.dirname(os.__file__), os.path.dirname(__file__), "<")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_PATH_KEYWORDS = (
    "path", "file", "name", "filename", "src", "logdir", "database", "prefix", "save_path",
    "file_prefix",
)  # fmt: skip
_MEANT_FOR_SHELL = re.compile(r"""^[-~]|[][*?$`"'\\;&|<>(){}#]""")
_busy = threading.local()


def is_users(filename: str) -> bool:
    return not (filename.startswith(_LIBRARIES) or "-packages" in filename)


def divert(overlay: Overlay, note: Callable[[str], None]) -> None:
    _divert_python(overlay)
    _skip_commands(note)
    after_import("tensorflow", lambda _: _divert_tensorflow(overlay))
    after_import("cv2", lambda cv2: _paths(cv2, "imwrite", overlay.to_replace))
    after_import("cv2", lambda cv2: _paths(cv2, "imread", overlay.to_read))
    after_import("h5py", lambda h5py: _opener(h5py.File, "__init__", overlay, position=1))
    after_import("sqlite3", lambda sqlite: _paths(sqlite, "connect", _database(overlay)))


def _database(overlay: Overlay) -> Callable[[str], str]:
    return lambda path: path if path in ("", ":memory:") else overlay.to_edit(path)


def unobserved(function: Any, *args: Any, **keywords: Any) -> Any:
    before, _busy.on = getattr(_busy, "on", False), True
    try:
        return function(*args, **keywords)
    finally:
        _busy.on = before


def _moved(path: Any, where: Callable[[str], str] | None) -> Any:
    if not (where and isinstance(path, (str, bytes, os.PathLike)) and os.fspath(path)):
        return path
    moved = unobserved(where, os.fsdecode(path))
    if moved == os.fsdecode(path):
        return path
    return os.fsencode(moved) if isinstance(path, bytes) else moved


def _call(real: Any, args: Any, keywords: Any, places: Any) -> Any:
    """`places` says, for each leading argument, where its path leads."""
    if getattr(_busy, "on", False):
        return real(*args, **keywords)
    args = list(args)
    for index, where in enumerate(places):
        if index < len(args):
            args[index] = _moved(args[index], where)
        elif where:
            for name in ("dst",) if index and places[0] else _PATH_KEYWORDS:
                if name in keywords:
                    keywords[name] = _moved(keywords[name], where)
                    break
    return real(*args, **keywords)


def _paths(owner: Any, names: str, *places: Callable[[str], str] | None) -> None:
    def call(real: Any, *args: Any, **keywords: Any) -> Any:
        if any(value is not None for key, value in keywords.items() if key.endswith("dir_fd")):
            if getattr(_busy, "on", False) or real.__name__ in ("lstat", "readlink", "access"):
                return real(*args, **keywords)
            raise PermissionError("tfmigrate verify cannot divert a call with dir_fd")
        return _call(real, args, keywords, places)

    for name in names.split():
        replace(owner, name, call)


def _opener(owner: Any, name: str, overlay: Overlay, position: int = 0) -> None:
    def call(real: Any, *args: Any, **keywords: Any) -> Any:
        given = keywords.get("mode", keywords.get("flags"))
        mode = args[position + 1] if len(args) > position + 1 else given
        if isinstance(mode, int):
            mode = "a" if mode & _WRITING else "r"
        mode = os.fsdecode(mode or "r")
        where = overlay.to_edit if set(mode) & set("ax+") else overlay.to_read
        where = overlay.to_replace if "w" in mode else where
        return _call(real, args, keywords, [*[None] * position, where])

    replace(owner, name, call)


def _tree_remover(overlay: Overlay) -> Any:
    remove_tree = shutil.rmtree

    def remove(_: Any, path: Any, *args: Any, **keywords: Any) -> None:
        inside = _moved(path, overlay.to_move)
        if unobserved(os.path.islink, inside):
            unobserved(os.unlink, inside)
        else:
            unobserved(remove_tree, inside, *args, **keywords)

    return remove


class _Entry:
    """An `os.DirEntry` as it would be without the view."""

    def __init__(self, folder: Any, name: Any) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def stat(self, follow_symlinks: bool = True) -> Any:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return os.lstat(self.path).st_ino

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)

    def is_junction(self) -> bool:
        return False

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path) and (follow_symlinks or not self.is_symlink())

    def is_file(self, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.path) and (follow_symlinks or not self.is_symlink())


class _Listing:
    def __init__(self, entries: Any) -> None:
        self._entries = iter(entries)

    def __next__(self) -> Any:
        return next(self._entries)

    def __iter__(self) -> Any:
        return self

    def close(self, *_: Any) -> None:
        self._entries = iter(())

    __enter__, __exit__ = __iter__, close


def _listing(scandir: Any, path: Any, overlay: Overlay) -> Any:
    if getattr(_busy, "on", False) or path is None or isinstance(path, int):
        return scandir(path)
    moved = _moved(path, overlay.to_read)
    with scandir(moved) as entries:
        return _Listing(
            [
                _Entry(path, entry.name) if moved is not path or entry.is_symlink() else entry
                for entry in entries
            ]
        )


def _divert_python(overlay: Overlay) -> None:
    for owner in (builtins, io, os):
        _opener(owner, "open", overlay)
    _opener(builtins, "file", overlay)  # Python 2.
    _paths(os, "access listdir statvfs pathconf getxattr listxattr", overlay.to_read)
    _paths(os, "lstat readlink", overlay.to_inspect)

    def stat(real: Any, *args: Any, **keywords: Any) -> Any:
        where = overlay.to_read if keywords.get("follow_symlinks", True) else overlay.to_inspect
        return _call(real, args, keywords, [where if keywords.get("dir_fd") is None else None])

    replace(os, "stat", stat)
    replace(os, "scandir", lambda real, path=".": _listing(real, path, overlay))
    _paths(os, "mkdir mkfifo remove unlink", overlay.to_move)
    _paths(os, "rmdir truncate chmod chown lchown utime setxattr removexattr", overlay.to_edit)
    _paths(os, "rename replace", overlay.to_move, overlay.to_move)
    _paths(os, "link", overlay.to_edit, overlay.to_move)
    _paths(os, "symlink", overlay.to_read, overlay.to_move)
    _paths(os, "chdir", overlay.folder)
    replace(shutil, "rmtree", _tree_remover(overlay))
    # Up to Python 3.10, pathlib keeps the functions that it found when it was imported.
    accessor: Any = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
    for name, function in list(vars(accessor).items()) if accessor else ():
        if type(function) is type(len) and hasattr(os, name):
            setattr(accessor, name, getattr(io if function.__module__ == "io" else os, name))


def _divert_tensorflow(overlay: Overlay) -> None:
    def module(name: str) -> Any:
        return import_module(f"tensorflow.python.{name}")

    file_io = module("lib.io.file_io")
    native = getattr(file_io, "_pywrap_file_io", None) or file_io.pywrap_tensorflow
    _paths(native, "FileExists IsDirectory GetChildren GetMatchingFiles Stat", overlay.to_read)
    _paths(native, "BufferedInputStream CreateBufferedInputStream", overlay.to_read)
    _paths(native, "DeleteFile", overlay.to_move)
    _paths(native, "CreateDir RecursivelyCreateDir", overlay.to_create)
    _paths(native, "RenameFile", overlay.to_move, overlay.to_move)
    _paths(native, "CopyFile", overlay.to_read, overlay.to_edit)
    for name in ("WritableFile", "CreateWritableFile"):
        _opener(native, name, overlay)
    # TensorFlow's own would follow the view's links to the real files.
    replace(native, "DeleteRecursively", _tree_remover(overlay))
    _paths(module("lib.io.tf_record").TFRecordWriter, "__init__", None, overlay.to_replace)
    events = module("summary.writer.event_file_writer").EventFileWriter
    _paths(events, "__init__", None, overlay.to_fill)
    _paths(module("ops.gen_io_ops"), "write_file", overlay.to_replace)
    _paths(module("ops.summary_ops_v2"), "create_file_writer", overlay.to_fill)
    _paths(sys.modules["tensorflow"].summary, "create_file_writer", overlay.to_fill)
    _divert_checkpoints(module, overlay)
    # A cache in memory gives the same elements.
    replace(
        module("data.ops.dataset_ops").DatasetV2, "cache", lambda real, data, *_, **__: real(data)
    )


def _divert_checkpoints(module: Callable[[str], Any], overlay: Overlay) -> None:
    """Ops write these, under names that start with the given path."""
    saver = module("training.saver").Saver
    _paths(saver, "save", None, None, overlay.to_write_beside)
    _paths(saver, "restore", None, None, overlay.to_read)
    is_tf1 = sys.modules["tensorflow"].__version__.startswith("1.")
    objects = module("training.tracking.util" if is_tf1 else "checkpoint.checkpoint")
    _paths(objects.TrackableSaver, "save", None, overlay.to_write_beside)
    _paths(objects.TrackableSaver, "restore", None, overlay.to_read)
    _paths(module("ops.io_ops"), "save_v2", overlay.to_write_beside)
    _paths(module("ops.io_ops"), "restore_v2", overlay.to_read)
    reading = "pywrap_tensorflow_internal" if is_tf1 else "training.py_checkpoint_reader"
    _paths(module(reading), "CheckpointReader", overlay.to_read)


def _made_folders(command: Any) -> bool:
    """Does what a plain `mkdir` would, since the program goes on to write there."""
    words = command if isinstance(command, (list, tuple)) else str(command).lstrip("!%").split()
    paths = [str(word) for word in words[1:] if word != "-p"]
    if list(words[:1]) != ["mkdir"] or any(map(_MEANT_FOR_SHELL.search, paths)):
        return False
    for path in paths:
        if "-p" in words or os.path.isdir(os.path.dirname(path.rstrip("/")) or "."):
            with suppress(OSError):
                os.makedirs(path)
    return True


def _skip_commands(note: Callable[[str], None]) -> None:
    """Another process would work on the real files."""

    def skips(command: Any) -> bool:
        frame: Any = sys._getframe()
        passing = (__package__, "subprocess", "os")
        while frame and str(frame.f_globals.get("__name__")).startswith(passing):
            frame = frame.f_back
        is_own = bool(frame and is_users(frame.f_code.co_filename))
        if is_own and not _made_folders(command):
            note(f"a command was not run: {command}")
        return is_own

    def start(real: Any, process: Any, args: Any, *others: Any, **keywords: Any) -> None:
        real(process, ["true"] if skips(args) else args, *others, **keywords)

    replace(os, "system", lambda real, command: 0 if skips(command) else real(command))
    replace(os, "popen", lambda real, line, *args: real("true" if skips(line) else line, *args))
    replace(subprocess.Popen, "__init__", start)
