"""The files of `compat/` that a program needs, and their form in a user's tree."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path, PurePath

from tfmigrate import compat
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.layout import SHIM

COMPAT = Path(compat.__file__).parent

# Only for the shim's own files, which are too many to parse in each run. A test holds it to their
# syntax.
_RELATIVE = re.compile(r"from (\.+)([\w.]*) import (\([^()]*\)|.*)")
_STAMP = "# Added by tfmigrate, which updates this file unless you edit it. Checksum {:08x}.\n"
_FORWARDER_TEXT = '''\
"""Lets programs that start in this folder import the {shim} package further up."""

import os

__path__ = [os.path.join(os.path.dirname(os.path.realpath(__file__)), "{up}{shim}")]
'''


def imported_by(outline: Outline) -> set[str]:
    """The shim files that a file imports or uses, as paths inside the package."""
    names = (name.split(".") for name in (*outline.imports, *outline.uses))
    return {file for package, *parts in names if package == SHIM for file in _files(parts)}


def with_dependencies(files: Iterable[str]) -> dict[str, str]:
    """The text of these shim files and of all that they import."""
    texts: dict[str, str] = {}
    pending = list(files)
    while pending:
        if (file := pending.pop()) not in texts:
            texts[file] = (COMPAT / file).read_text("utf-8")
            for dots, module, names in _RELATIVE.findall(texts[file]):
                package = [*file.split("/")[: -len(dots)], *filter(None, module.split("."))]
                for name in re.findall(r"\w+", names):
                    pending += _files([*package, name])
    return texts


def _files(parts: list[str]) -> Iterator[str]:
    """The packages and the module on the way to a dotted name."""
    for count in range(len(parts) + 1):
        for file in ("/".join([*parts[:count], "__init__.py"]), "/".join(parts[:count]) + ".py"):
            if _exists(file):
                yield file


@cache
def _exists(file: str) -> bool:
    return (COMPAT / file).is_file()


def forwarder(folder: PurePath) -> str:
    """The text that stands for the shim in a folder, given from where the shim is."""
    return _FORWARDER_TEXT.format(shim=SHIM, up="../" * len(folder.parts))


def stamped(text: str) -> str:
    """The stamp lets a later run tell its own copy from one that the user has edited."""
    return _STAMP.format(zlib.crc32(text.encode())) + text


def is_unedited(text: str) -> bool:
    return text == stamped(text.partition("\n")[2])
