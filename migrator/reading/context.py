"""Files that are not rewritten, but that share a program with those that are.

Reading import lines as plain words is enough to choose them, and spares parsing a whole project
for one file. The engine works out the exact imports.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import islice
from pathlib import Path

from tfmigrate.layout import FORWARDER, holds_user_code, walk
from tfmigrate.reading.source_file import MAX_SOURCE_BYTES

# A data set, or a file in a home folder, must not make a short run long.
_MAX_ENTRIES = 20_000
_IMPORT_TAIL = re.compile(r"import[ \t]*(?:\([^()]{0,10000}\)|(?:\\\r?\n|[^\r\n]){0,10000})")
_IMPORT_ROOT = re.compile(r"(?m)^[ \t]*(?:import|from(?= +\S+ +import\b)) +(\w+|\.)")
_IMPORT_HEAD = re.compile(r"from[ \t]+([\w.]+)[ \t\\\r\n]+import\b")


def imported_words(path: Path) -> set[str]:
    """The names in the file's import statements."""
    text = _text(path)
    statements = [*_IMPORT_HEAD.findall(text), *_IMPORT_TAIL.findall(text)]
    return set(re.findall(r"\w+", " ".join(statements)))


def imported_roots(path: Path) -> set[str]:
    """The first name of each import statement, which is "." for a relative one."""
    return set(_IMPORT_ROOT.findall(_text(path)))


def _text(path: Path) -> str:
    try:
        is_small = path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES
        return path.read_text("utf-8-sig", "replace") if is_small else ""
    except OSError:
        return ""


def context_of(files: Collection[Path], project: Path) -> set[Path]:
    """The project's other modules that load these files, and all that either kind loads."""
    others = {
        Path(entry)
        for entry in islice(walk(project, holds_user_code), _MAX_ENTRIES)
        if entry.name.endswith(".py") and entry.name != FORWARDER and os.path.isfile(entry)
    }.difference(files)
    if not others:
        return set()
    words = {path: imported_words(path) for path in (*files, *others)}
    modules, mentions = defaultdict(list), defaultdict(list)
    for path, names in words.items():
        modules[_module_name(path)].append(path)
        for name in names:
            mentions[name].append(path)

    @cache
    def meant_by(name: str, importer: Path) -> list[Path]:
        """Of the modules of one name, those near the importer or in a package that it names."""
        likely = [
            path
            for path in modules[name]
            if importer.is_relative_to(_home(path)) or _home(path).name in words[importer]
        ]
        return likely or modules[name]

    def importers(path: Path) -> Iterable[Path]:
        name = _module_name(path)
        return (other for other in mentions[name] if path in meant_by(name, other))

    def imports(path: Path) -> Iterable[Path]:
        return (other for name in words[path] for other in meant_by(name, path))

    return _closure(_closure(set(files), importers), imports) & others


def _module_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


def _home(path: Path) -> Path:
    return path.parent.parent if path.stem == "__init__" else path.parent


def _closure(found: set[Path], step: Callable[[Path], Iterable[Path]]) -> set[Path]:
    pending = list(found)
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += new
    return found
