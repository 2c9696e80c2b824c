"""What migrated code needs installed, and the `requirements*.txt` files that should say so."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.usage import START_UP
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.syntax.source import Source

RULE_NAME = "requirements"

_LIST = re.compile(r"(?:^|/)(?:(?:[^/]*[-_.])?requirements[^/]*|requirements/[^/]+)\.txt$")
_LINE = re.compile(
    r"(?P<indent>[ \t]*)(?P<head>(?P<name>[A-Za-z][\w.-]*)(?:\[[^\]]*\])?)"
    r"(?P<versions>(?:[ \t]*,?[ \t]*[<>=!~]=*[ \t]*[\w.*+]+)*)(?P<rest>[ \t]*(?:[;#\\-].*)?)"
)
_SPECIFIER = re.compile(r"([<>=!~]=*)[ \t]*([\w.*+]+)")
_TENSORFLOW = {"tensorflow", "tensorflow-gpu", "tensorflow-cpu"}
_LIBRARIES = {"tensorboard", "tensorflow", "tf_keras", "tf_slim"}
_ESTIMATOR = ("tf.estimator.", "tf.keras.estimator.", "tensorflow_estimator.")
_OLDEST_TENSORFLOW = (2, 15)
OLDEST_PYTHON = (3, 9)  # For that TensorFlow.

# TensorFlow 2.22 installs beside this NumPy, and then cannot be imported.
_NUMPY_CEILING = (2, 6)
_NUMPY_PIN = "<{}.{}".format(*_NUMPY_CEILING)
_OPEN_TO_ANY_NUMPY = (2, 20)  # Earlier releases of TensorFlow set a lower ceiling themselves.

# Older releases conflict with TensorFlow 2.15 and later, or do not install beside it.
# TensorFlow 2.22 does install beside NumPy 1.26, and then fails in `Session.run`.
_FLOORS = {
    "absl-py": (1, 0), "gast": (0, 4), "grpcio": (1, 48), "h5py": (3, 11), "keras": (2, 15),
    "lxml": (4, 9), "matplotlib": (3, 8), "numpy": (2, 0), "opencv-python": (4, 10),
    "pandas": (2, 2), "pillow": (9, 1), "protobuf": (4, 21), "scikit-image": (0, 23),
    "scikit-learn": (1, 4), "scipy": (1, 13), "six": (1, 12), "tensorboard": (2, 15),
    "tensorflow-estimator": (2, 15), "tf-slim": (1, 1), "wrapt": (1, 14),
}  # fmt: skip


def is_list(path: str) -> bool:
    return _LIST.search(path) is not None


def packages_for(outlines: Iterable[Outline], also: Iterable[str] = ()) -> list[str]:
    """Arguments for `pip install`, TensorFlow first."""
    outlines = list(outlines)
    for_shim = shim_manifest.libraries_for({name for each in outlines for name in each.names})
    needed = {need for outline in outlines for need in _needs(outline)}.union(also)
    needed |= {{"PIL": "Pillow"}.get(name, name.replace("_", "-")) for name in for_shim - {"numpy"}}
    pins = {"tensorflow": ">=2.16", "numpy": _NUMPY_PIN, "tensorflow-estimator": ">=2.15"}
    needed |= {"numpy"} if "tensorflow" in needed else set()
    names = (
        "tensorflow", "numpy", "tf-keras", "tf-slim", "tensorflow-estimator", "tensorboard",
        "Pillow",
    )  # fmt: skip
    return [name + pins.get(name, "") for name in names if name in needed]


def _needs(outline: Outline) -> set[str]:
    roots = {target.partition(".")[0] for target in outline.imports}
    needed = {root.replace("_", "-") for root in roots & _LIBRARIES}
    if "TF_USE_LEGACY_KERAS" in outline.environment or START_UP in outline.uses:
        needed.add("tf-keras")
    for name in outline.names:
        if f"{name}.".startswith(_ESTIMATOR):
            needed.add("tensorflow-estimator")
        elif name.startswith("tfmigrate_compat.slim_repairs"):
            needed |= {"tf-slim", "tf-keras"}
    if needed:
        needed.add("tensorflow")
    return needed


@dataclass
class _Entry:
    """A line of a list that names a package."""

    line: int
    name: str  # As pip compares it.
    indent: str
    head: str  # The name and the extras, as written.
    versions: str
    rest: str  # Markers, options and the comment.


class _List:
    def __init__(self, source: Source) -> None:
        self._path, self.lines = source.path, source.text.split("\n")
        self.findings: list[Finding] = []
        self.entries = [
            _Entry(line, _normal(found["name"]), *found.group("indent", "head", "versions", "rest"))
            for line, text in enumerate(self.lines, 1)
            if (found := _LINE.fullmatch(text))
        ]

    def report(self, entry: _Entry, status: Status, message: str, fix: str = "") -> None:
        self.findings.append(Finding(self._path, entry.line, RULE_NAME, status, message, fix))

    def pin(self, entry: _Entry, versions: str, status: Status, note: str = "") -> None:
        old, new = (
            self.lines[entry.line - 1].removesuffix(entry.rest).lstrip(),
            entry.head + versions,
        )
        if old != new:
            entry.versions, self.lines[entry.line - 1] = versions, entry.indent + new + entry.rest
            self.report(entry, status, f"`{old}` became `{new}`{note}.")

    def add_after(self, entry: _Entry, requirements: Iterable[str]) -> None:
        """Add those whose packages the list does not name."""
        named = {entry.name for entry in self.entries}
        if missing := [r for r in requirements if _normal(re.split("[<=>]", r)[0]) not in named]:
            self.lines[entry.line : entry.line] = missing
            self.report(entry, Status.CONVERTED, f"Added {', '.join(missing)}.")


def update(source: Source, outlines: Mapping[str, Outline]) -> tuple[str, list[Finding]]:
    """The list's new text. A list that does not name TensorFlow is not the one to extend."""
    listed = _List(source)
    own = [entry for entry in listed.entries if entry.name in _TENSORFLOW]
    if not own:
        return source.text, []
    tensorflow, *others = wanted = packages_near(source.path, outlines)
    if any("--hash" in line.partition("#")[0] for line in listed.lines):
        if any(is_below(entry.versions, _OLDEST_TENSORFLOW) for entry in own):
            message = "The pins are locked by hashes, so they were not updated."
            fix = f"Lock the file again with: {' '.join(wanted)}"
            listed.report(own[0], Status.LEFT, message, fix)
        return source.text, listed.findings

    for entry in own:
        _pin_tensorflow(listed, entry, tensorflow.removeprefix("tensorflow"))
    # An open pin installs a current TensorFlow too, unless the old pins beside it hold it back.
    is_upgraded = bool(listed.findings) or not any(is_above(e.versions, (2, 0)) for e in own)
    needs_ceiling = not all(is_below(entry.versions, _OPEN_TO_ANY_NUMPY) for entry in own)
    for entry in listed.entries:
        has_ceiling = needs_ceiling and entry.name == "numpy"
        if is_upgraded and is_below(entry.versions, _FLOORS.get(entry.name, ())):
            note = ", since that release does not install beside this TensorFlow"
            listed.pin(entry, _NUMPY_PIN if has_ceiling else "", Status.CHANGED, note)
        elif has_ceiling and not is_below(entry.versions, _NUMPY_CEILING):
            _cap_numpy(listed, entry)
    listed.add_after(own[-1], (r for r in others if needs_ceiling or not r.startswith("numpy")))
    return "\n".join(listed.lines), listed.findings


def _pin_tensorflow(listed: _List, entry: _Entry, versions: str) -> None:
    if entry.name == "tensorflow-gpu":
        entry.head = "tensorflow"
        note = "; for a GPU on Linux, install `tensorflow[and-cuda]`"
        listed.pin(entry, versions, Status.CHANGED, note)
    elif is_below(entry.versions, _OLDEST_TENSORFLOW):
        listed.pin(entry, versions, Status.CONVERTED)


def _cap_numpy(listed: _List, entry: _Entry) -> None:
    """Put the ceiling in place of a higher one, and of any floor that lies above it."""
    kept, status = [], Status.CONVERTED
    for operator, version in _SPECIFIER.findall(entry.versions):
        if operator[0] in "=>~" and _release(version) >= _NUMPY_CEILING:
            status = Status.CHANGED
        elif operator[0] != "<":
            kept.append(operator + version)
    note = ", since TensorFlow cannot be imported beside a later NumPy"
    listed.pin(entry, ",".join([*kept, _NUMPY_PIN]), status, note)


def packages_near(path: str, outlines: Mapping[str, Outline]) -> list[str]:
    """For the closest folder, from the list's own upwards, that holds TensorFlow code."""
    folders = path.split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        prefix = "".join(f"{folder}/" for folder in folders[:depth])
        packages = packages_for(
            found for file, found in outlines.items() if file.startswith(prefix)
        )
        if packages and packages[0].startswith("tensorflow"):
            return packages
    return packages_for(outlines.values(), also={"tensorflow"})


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _release(version: str) -> tuple[int, ...]:
    """The numbers that a version starts with: (1, 4) for `1.4.*` and `1.4rc0`."""
    return tuple(map(int, re.findall(r"\d+", re.split(r"[^\d.]", version.lstrip("v"))[0])))


def is_above(versions: str, floor: tuple[int, ...]) -> bool:
    """Whether the specifiers rule out every release before `floor`."""
    return any(
        operator[0] in "=>~" and (*_release(version), 0)[:2] >= floor
        for operator, version in _SPECIFIER.findall(versions)
    )


def is_below(versions: str, floor: tuple[int, ...]) -> bool:
    """Whether the specifiers rule out `floor` and every later release."""
    for operator, version in _SPECIFIER.findall(versions):
        if operator[0] in ">!":
            continue
        parts = _release(version)
        if operator == "~=" or version.endswith("*"):
            parts = (*(parts[:-1] if operator == "~=" else parts), 10**6)
        if (*parts, 0)[:2] < floor or (operator == "<" and (*parts, 0, 0)[:3] == (*floor, 0)):
            return True
    return False


def pins(text: str) -> dict[str, str]:
    """Each package of a list with its specifiers. Options, addresses and files are left out."""
    is_file = re.compile(r"\.(?:whl|zip|tar|t?gz|t?bz2?|t?xz|t?lz|lzma)\b").search
    entries = [entry for entry in _List(Source("", text)).entries if not is_file(entry.head)]
    return {entry.name: "".join(entry.versions.split()).strip(",") for entry in entries}
