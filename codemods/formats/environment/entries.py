"""One requirement of a file, wherever it stands, and the parsing of pip's notation for it."""

import re
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from tfmigrate.codemods.formats.environment.distributions import normal
from tfmigrate.codemods.formats.environment.versions import from_other_notation
from tfmigrate.codemods.syntax.module import Span

if TYPE_CHECKING:
    from packaging.markers import Marker

SUPPORTED_PYTHONS = ("3.11", "3.12", "3.13")
_PLATFORMS = (
    {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"},
    {"os_name": "posix", "sys_platform": "darwin", "platform_system": "Darwin"},
    {"os_name": "nt", "sys_platform": "win32", "platform_system": "Windows"},
)
_MACHINES = ("x86_64", "AMD64", "arm64", "aarch64")
_ARCHIVE = re.compile(r"\.(?:whl|zip|tar|t?gz|t?bz2?|t?xz|t?lz|lzma)\b")
_TENSORFLOW_WHEEL = re.compile(r"(?:\S*/)?(tensorflow(?:[-_]gpu)?)-(\d[\w.]*)-\S+\.whl")
_LOOSE = re.compile(r"(?P<name>[A-Za-z_][\w.-]*)[ \t]*(?P<versions>(?:[<>=!~]|(?<=\s)\d)[^;]*)?")
# What `pip freeze` gives for a package that conda installed.
_CONDA_BUILD = re.compile(r"file:.*(?:[-_]\d{10,}|/work$)")


@dataclass(frozen=True)
class ListEntry:
    span: Span  # Of the name, the extras and the versions, or of the versions if they stand apart.
    written: str  # The name, as it is spelled.
    versions: str  # In pip's notation.
    extras: str = ""  # With their brackets.
    applies: bool = True  # False if a marker keeps it from every supported Python.
    is_valid: bool = True  # False if pip no longer takes the versions as they are written.
    has_address: bool = False  # It comes from a repository or a file, not from the index.

    @property
    def name(self) -> str:
        return normal(self.written)


def parse_entry(text: str, offset: int) -> ListEntry | None:
    """The requirement that the text is, which starts at this offset of its file."""
    from packaging.requirements import InvalidRequirement, Requirement

    head = text.partition(";")[0].rstrip()
    span = offset, offset + len(head)
    if wheel := _TENSORFLOW_WHEEL.fullmatch(head):
        return ListEntry(span, wheel[1], f"=={wheel[2]}")
    try:
        parsed = Requirement(text)
    except InvalidRequirement:
        loose = _LOOSE.fullmatch(head)
        if not (loose and loose["versions"]):
            return None
        return ListEntry(
            span, loose["name"], from_other_notation(loose["versions"]), is_valid=False
        )
    if _ARCHIVE.search(parsed.name):
        return None
    is_conda_build = bool(parsed.url and _CONDA_BUILD.match(parsed.url))
    name_and_extras = re.match(r"[\w.-]+\s*(\[[^\]]*\])?", head)
    assert name_and_extras
    return ListEntry(
        span,
        parsed.name,
        "" if parsed.url else "".join(head[name_and_extras.end() :].split()).strip("(),"),
        name_and_extras[1] or "",
        applies=parsed.marker is None or _can_hold(parsed.marker),
        is_valid=not is_conda_build,
        has_address=bool(parsed.url) and not is_conda_build,
    )


def _can_hold(marker: "Marker") -> bool:
    """On any supported Python and platform, so that the answer is the same on every machine."""
    for python, platform, machine in product(SUPPORTED_PYTHONS, _PLATFORMS, _MACHINES):
        versions = {"python_version": python, "python_full_version": f"{python}.0"}
        try:
            if marker.evaluate({**versions, **platform, "platform_machine": machine}):
                return True
        except (ValueError, KeyError):  # It compares what has no order.
            return True
    return False
