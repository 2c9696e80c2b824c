"""The packages that the original program needs beside TensorFlow 1.15."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from tfmigrate.codemods.formats.environment import distributions as table
from tfmigrate.codemods.formats.environment.declarations import read_declaration, reader_of
from tfmigrate.codemods.formats.environment.pip_lists import is_list
from tfmigrate.codemods.syntax.source import Source

DISTRIBUTIONS = {
    module: table.normal(name)
    for module, name in (table.DISTRIBUTIONS | table.TF1_DISTRIBUTIONS).items()
}
# TensorFlow 1.15 brings these, in the releases that it needs.
_WITH_TENSORFLOW = re.compile(
    r"tensorflow(?:-gpu|-cpu|-estimator|-tensorboard)?|tensorboard.*|tf-nightly.*|protobuf|grpcio"
    r"|absl-py|gast|astor|six|wrapt|termcolor|keras-applications|keras-preprocessing|markdown"
    r"|werkzeug|pip|setuptools|wheel|pkg-resources|enum34|futures|functools32|typing|numpy|tf-keras"
)
_SUITABLE = {"tensorflow": r"1\.15\b", "tensorflow-gpu": r"1\.15\b", "numpy": r"=1\.1[678]\b"}
_PLAIN = re.compile(r"[a-z][\w.<>=!~*+,-]*", re.A)  # Never an option, a path or an address.


@dataclass(frozen=True)
class Needs:
    packages: list[list[str]]  # For each, the requirements to try in turn.
    notes: list[str]


def needs_of(script: str, texts: Mapping[str, str], imported: Iterable[str]) -> Needs:
    """`texts` are the tree's original files. `imported` are the top modules from outside it."""
    pinned = _nearest_pins(script, texts)
    provided = {DISTRIBUTIONS[module] for module in imported if module in DISTRIBUTIONS}
    if any(name.startswith("opencv-") for name in pinned):  # It comes under several names.
        provided.discard(DISTRIBUTIONS["cv2"])
    names = provided | set(pinned)
    names |= {other for name in names for other in table.TF1_COMPANIONS.get(name, ())}
    kept = {name for name in names if not _WITH_TENSORFLOW.fullmatch(name)}
    notes = []
    for name, suitable in _SUITABLE.items():
        versions = pinned.get(name, "")
        if re.search(suitable, versions):
            kept |= {name} & {"numpy"}
        elif "==" in versions:
            notes.append(f"the original ran without its pin {name}{versions}, on TensorFlow 1.15")
    packages = [_choices(name, pinned.get(name, "")) for name in sorted(kept)]
    return Needs([choices for choices in packages if choices], notes)


def _choices(name: str, versions: str) -> list[str]:
    ceiling = f"<{table.TF1_CEILINGS[name]}" if name in table.TF1_CEILINGS else ""
    is_open = not re.search(r"(?<![>!])=|<|~", versions)
    first = ",".join(filter(None, [versions, ceiling])) if is_open else versions
    options = [first, versions or ceiling, ceiling, ""]
    return list(filter(_PLAIN.fullmatch, dict.fromkeys(name + option for option in options)))


def _nearest_pins(script: str, texts: Mapping[str, str]) -> dict[str, str]:
    """From the closest folder that has any, from the script's own upwards. A list goes first."""
    files = [p for p in texts if reader_of(p)]
    files.sort(key=lambda path: (not is_list(path), len(path), path))
    for folder in PurePosixPath(script).parents:
        near = (p for p in files if PurePosixPath(p).parent in (folder, folder / "requirements"))
        if found := next(filter(None, (_pins_of(path, texts[path]) for path in near)), None):
            return found
    return {}


def _pins_of(path: str, text: str) -> dict[str, str]:
    """A private or conda package's name may be a stranger's on PyPI."""
    declared = read_declaration(Source(path, text))
    known = {*DISTRIBUTIONS.values(), *table.ALTERNATIVES}
    is_public = is_list(path) and declared and not declared.has_own_index
    return {
        entry.name: entry.versions
        for listing in (declared.listings if declared else ())
        for entry in listing.entries
        if not entry.has_address and (is_public or entry.name in known)
        if is_list(path) or entry.versions
    }
