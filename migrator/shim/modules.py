"""The files of `compat/` that a program needs, and their form in a user's tree."""

import zlib
from collections.abc import Iterable
from pathlib import Path, PurePath

from tfmigrate import compat
from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.layout import SHIM

COMPAT = Path(compat.__file__).parent

_STAMP = "# Added by tfmigrate, which updates this file unless you edit it. Checksum {:08x}.\n"
_FORWARDER_TEXT = '''\
"""Lets programs that start in this folder import the {shim} package further up."""

import os

__path__ = [os.path.join(os.path.dirname(os.path.realpath(__file__)), "{up}{shim}")]
'''


def imported_by(outline: Outline) -> set[str]:
    """The shim files that a file imports or uses, as paths inside the package."""
    return {file for name in outline.names for file in shim_manifest.files_on_way(name)}


def texts_for(outlines: Iterable[Outline], also: Iterable[str] = ()) -> dict[str, str]:
    """The text of each shim file that these files need, of `also`, and of all that those import."""
    files = shim_manifest.files_for({name for outline in outlines for name in outline.names})
    copied = shim_manifest.with_imports(files.union(also))
    return {file: (COMPAT / file).read_text("utf-8") for file in sorted(copied)}


def forwarder(folder: PurePath) -> str:
    """The text that stands for the shim in a folder, given from where the shim is."""
    return _FORWARDER_TEXT.format(shim=SHIM, up="../" * len(folder.parts))


def stamped(text: str) -> str:
    """The stamp lets a later run tell its own copy from one that the user has edited."""
    return _STAMP.format(zlib.crc32(text.encode())) + text


def is_unedited(text: str) -> bool:
    return text == stamped(text.partition("\n")[2])
