"""The packages that the original program needs beside TensorFlow 1.15."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from tfmigrate.codemods.formats.requirements import is_list, pins
from tfmigrate.verify.libraries import CEILINGS, COMPANIONS, DISTRIBUTIONS

# TensorFlow 1.15 brings these, in the releases that it needs.
_WITH_TENSORFLOW = re.compile(
    r"tensorflow(?:-gpu|-cpu|-estimator|-tensorboard)?|tensorboard.*|tf-nightly.*|protobuf|grpcio"
    r"|absl-py|gast|astor|six|wrapt|termcolor|keras-applications|keras-preprocessing|markdown"
    r"|werkzeug|pip|setuptools|wheel|pkg-resources|enum34|futures|functools32|typing|numpy|tf-keras"
)
_SUITABLE = {"tensorflow": r"1\.15\b", "tensorflow-gpu": r"1\.15\b", "numpy": r"=1\.1[678]\b"}
_PLAIN = re.compile(r"[a-z][\w.<>=!~*+,-]*", re.A)  # Never an option, a path or an address.
_OTHER_SOURCE = re.compile(r"(?m)^\s*(?:-[if]|--(?:extra-)?index-url|--find-links|--no-index)")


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
    names |= {other for name in names for other in COMPANIONS.get(name, ())}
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
    ceiling = CEILINGS.get(name, "")
    is_open = not re.search(r"(?<![>!])=|<|~", versions)
    first = ",".join(filter(None, [versions, ceiling])) if is_open else versions
    options = [first, versions or ceiling, ceiling, ""]
    return list(filter(_PLAIN.fullmatch, dict.fromkeys(name + option for option in options)))


def _nearest_pins(script: str, texts: Mapping[str, str]) -> dict[str, str]:
    """From the closest folder that has a list, from the script's own upwards."""
    lists = sorted(filter(is_list, texts), key=lambda path: (len(path), path))
    for folder in PurePosixPath(script).parents:
        homes = (folder, folder / "requirements")
        if near := [path for path in lists if PurePosixPath(path).parent in homes]:
            found = pins(texts[near[0]])
            if _OTHER_SOURCE.search(texts[near[0]]):
                # A private package's name may be a stranger's on PyPI.
                return {name: found[name] for name in found if name in DISTRIBUTIONS.values()}
            return found
    return {}
