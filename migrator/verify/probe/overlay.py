"""A private view of the file system, which takes all that the program changes.

The view is a folder of links to the real files. A link becomes a folder of links, or a copy, just
before something in it is changed. The program's current folder lies in the view, so relative
paths work from C++ too.
"""

from __future__ import annotations

import os
import shutil

_DEVICES = ("/dev/", "/proc/", "/sys/")


class Overlay:
    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._root = os.path.join(scratch, "view")
        self._changed: set[str] = set()
        self._relisted: set[str] = set()
        self.links: set[str] = set()  # Those that stand for something that is no link.
        os.symlink("/", self._root)

    def inside(self, path: str) -> str:
        path = os.path.abspath(path)
        return path if f"{path}/".startswith(f"{self._scratch}/") else self._root + path

    def to_read(self, path: str) -> str:
        if not os.path.isabs(path):
            return path
        above = inside = self.inside(path)
        if (os.path.dirname(inside) if "*" in path else inside) in self._relisted:
            return inside
        while len(above) > len(self._root):
            if above in self._changed:
                return inside
            above = os.path.dirname(above)
        return path

    def to_move(self, path: str) -> str:
        """Where to create, rename or remove this entry."""
        if "://" in path:
            return os.path.join(self._scratch, "remote-" + path.replace("/", "-"))
        if os.path.abspath(path).startswith(_DEVICES) and not path.startswith("/dev/shm/"):
            return path
        inside = self.inside(path)
        self._relisted.add(self.folder(os.path.dirname(inside)))
        self._changed.add(inside)
        return inside

    def to_create(self, path: str) -> str:
        """For folders that may come with their parents, or be there already."""
        if os.path.isdir(self.to_read(path)):
            return self.to_read(path)
        inside = self.to_move(path)
        above = os.path.dirname(inside)
        while not os.path.lexists(above):
            self._changed.add(above)
            above = os.path.dirname(above)
        return inside

    def to_replace(self, path: str) -> str:
        return self._own(self.to_move(path), with_content=False)

    def to_edit(self, path: str) -> str:
        return self._own(self.to_move(path), with_content=True)

    def folder(self, path: str) -> str:
        """Make this folder, and those above it, the view's own."""
        inside = self.inside(path)
        if inside != self._scratch:
            self.folder(os.path.dirname(inside))
            self._own(inside, with_content=True)
        return inside

    def _own(self, inside: str, with_content: bool) -> str:
        if not (inside.startswith(self._scratch) and os.path.islink(inside)):
            return inside
        target = os.path.realpath(inside)
        os.unlink(inside)
        self.links.discard(inside)
        if os.path.isdir(target):
            os.mkdir(inside)
            for entry in os.scandir(target) if os.access(target, os.R_OK) else ():
                os.symlink(entry.path, os.path.join(inside, entry.name))
                if not entry.is_symlink():
                    self.links.add(os.path.join(inside, entry.name))
        elif os.path.isfile(target):
            shutil.copyfile(target if with_content else os.devnull, inside)
        return inside
