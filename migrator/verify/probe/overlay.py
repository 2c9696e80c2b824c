"""A private view of the file system, which takes all that the program changes.

The view is a folder of links to the real files. A link becomes a folder of links, or a copy, just
before something in it is changed. The program's current folder lies in the view, so relative
paths work from C++ too.
"""

from __future__ import annotations

import errno
import os
import shutil

_DEVICES = ("/dev/", "/proc/", "/sys/")
_STANDS_FOR = "/./."  # Starts the target of each of the view's links, wherever that is moved.


class Overlay:
    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._root = os.path.join(scratch, "view")
        self._changed: set[str] = set()
        self._relisted: set[str] = set()
        os.symlink(_STANDS_FOR + "/", self._root)

    def inside(self, path: str) -> str:
        path = os.path.abspath(path)
        return path if f"{path}/".startswith(f"{self._scratch}/") else self._root + path

    def to_read(self, path: str) -> str:
        # `data/..` would leave the view through the link that stands for `data`.
        if not os.path.isabs(path) and "/.." not in path.lstrip("./"):
            return path
        above = inside = self.inside(path)
        if (os.path.dirname(inside) if "*" in path else inside) in self._relisted:
            return inside
        while len(above) > len(self._root):
            if above in self._changed:
                return inside
            above = os.path.dirname(above)
        return path

    def to_inspect(self, path: str) -> str:
        """For calls that do not follow a link, and must not notice those of the view."""
        return _stood_for(self.to_read(path))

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

    def to_fill(self, path: str) -> str:
        """For a folder in which C++ will make files of any name."""
        self._changed.add(self.inside(path))
        return self.folder(self.to_create(path))

    def to_write_beside(self, prefix: str) -> str:
        """For files that C++ will make by renaming, under names that start like this."""
        inside = self.to_move(prefix)
        self._changed.add(os.path.dirname(inside))
        return inside if os.path.isabs(prefix) or "://" in prefix else prefix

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
        entry = _stood_for(inside)
        if os.path.islink(entry):
            return self._follow(inside, os.readlink(entry), with_content)
        os.unlink(inside)
        if os.path.isdir(entry):
            os.mkdir(inside)
            for name in os.listdir(entry) if os.access(entry, os.R_OK) else ():
                os.symlink(_STANDS_FOR + os.path.join(entry, name), os.path.join(inside, name))
        elif os.path.isfile(entry):
            shutil.copyfile(entry if with_content else os.devnull, inside)
        return inside

    def _follow(self, link: str, target: str, with_content: bool) -> str:
        """Makes a link of the user's or the program's lead to the view's own copy of its target."""
        try:
            os.stat(link)
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise
        target = os.path.join(os.path.realpath(os.path.dirname(link)), target)
        own = self._own(self.to_move(target), with_content)
        if os.path.realpath(link) != os.path.realpath(own):
            os.unlink(link)
            os.symlink(own, link)
        return link


def _stood_for(path: str) -> str:
    """The real entry if this is one of the view's links, and else the path itself."""
    target = os.readlink(path) if os.path.islink(path) else ""
    return target[len(_STANDS_FOR) :] if target.startswith(_STANDS_FOR + "/") else path
