"""Reads `requirements*.txt` and its kin, line by line as pip does."""

import posixpath
import re

from tfmigrate.codemods.formats.environment.entries import parse_entry
from tfmigrate.codemods.formats.environment.listings import Declaration, LineListing
from tfmigrate.codemods.formats.environment.patch import Patch

_LIST = re.compile(
    r"(?i)(?:^|/)(?:(?:[^/]*[-_.])?requirements[^/]*|requirement|requirements/[^/]+)\.(?:txt|in)$"
)
# A line with those that continue it, up to its comment.
_LINE = re.compile(r"(?m)^[ \t]*+(?!#)((?:\\\n|\S|[ \t]++(?=[^\s#]))++)")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(\S+)")
OTHER_INDEX = re.compile(r"-[if]|--(?:extra-)?index-url|--find-links|--no-index")


def is_list(path: str) -> bool:
    return _LIST.search(path) is not None


def read_list(patch: Patch) -> Declaration:
    listing = LineListing(patch, is_main=True)
    declared = Declaration(patch, [listing])
    for line in _LINE.finditer(patch.text):
        text = line[1].replace("\\\n", "  ")
        declared.is_locked |= "--hash" in text
        declared.has_own_index |= bool(OTHER_INDEX.match(text))
        declared.includes += included_by(patch.source.path, text)
        listing.take(parse_entry(re.split(r"\s--", text)[0].rstrip(), line.start(1)), line.span(1))
    return declared


def included_by(path: str, line: str) -> list[str]:
    """The list that a line of this file pulls in, if any."""
    found = _INCLUDE.match(line)
    return [posixpath.normpath(posixpath.join(posixpath.dirname(path), found[1]))] if found else []
