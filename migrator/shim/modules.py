"""The files of `compat/` that a text needs, and their form in a user's tree."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from tfmigrate import compat
from tfmigrate.layout import SHIM

COMPAT = Path(compat.__file__).parent

_NAMES = r"[ \t]+import\b[ \t]*(\([^()]*\)|(?:\\\n|[^\n#;])*)"
_MENTION = re.compile(rf"{SHIM}\b([\w.]*)(?:{_NAMES})?")
_IMPORTING = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+|import[ \t](?:[\w., ]*[, ])?)$")
_RELATIVE = re.compile(rf"from[ \t]+(\.+)([\w.]*){_NAMES}")
_STAMP = "# Added by tfmigrate, which updates this file unless you edit it. Checksum {:08x}.\n"


def imported_by(text: str) -> set[str]:
    """The shim files that this code imports, as paths inside the package."""
    return {
        file
        for mention in _MENTION.finditer(text)
        if _IMPORTING.search(text[text.rfind("\n", 0, mention.start()) + 1 : mention.start()])
        for file in _files(mention[1].split("."), mention[2] or "")
    }


def with_dependencies(files: Iterable[str]) -> dict[str, str]:
    """The text of these shim files and of all that they import."""
    texts: dict[str, str] = {}
    pending = list(files)
    while pending:
        if (file := pending.pop()) not in texts:
            texts[file] = (COMPAT / file).read_text("utf-8")
            parts = file.split("/")
            for dots, module, names in _RELATIVE.findall(texts[file]):
                pending += _files([*parts[: -len(dots)], *module.split(".")], names)
    return texts


def _files(module: list[str], names: str) -> Iterator[str]:
    """The packages on the way to a module, the module, and those names that are modules too."""
    parts = list(filter(None, module))
    loaded = [parts[:count] for count in range(len(parts) + 1)]
    for each in [*loaded, *([*parts, name] for name in re.findall(r"\w+", names))]:
        for file in ("/".join([*each, "__init__.py"]), "/".join(each) + ".py"):
            if _exists(file):
                yield file


@cache
def _exists(file: str) -> bool:
    return (COMPAT / file).is_file()


def stamped(text: str) -> str:
    """The stamp lets a later run tell its own copy from one that the user has edited."""
    return _STAMP.format(zlib.crc32(text.encode())) + text


def is_unedited(text: str) -> bool:
    return text == stamped(text.partition("\n")[2])
