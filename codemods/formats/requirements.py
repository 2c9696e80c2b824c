"""What migrated code needs installed, and the `requirements*.txt` files that should say so."""

import re
from collections.abc import Iterable, Mapping

from tfmigrate.codemods.analysis.outline import Outline
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.syntax.module import api_name
from tfmigrate.codemods.syntax.source import Source

RULE_NAME = "requirements"

_LIST = re.compile(r"(?:^|/)(?:(?:[^/]*[-_.])?requirements[^/]*|requirements/[^/]+)\.txt$")
_LINE = re.compile(
    r"(?P<name>[A-Za-z][\w.-]*)(?P<extras>\[[^\]]*\])?"
    r"(?P<versions>(?:[ \t]*,?[ \t]*[<>=!~]=*[ \t]*[\w.*+]+)*)(?P<rest>[ \t]*(?:[;#\\-].*)?)"
)
_CEILING = re.compile(r"(===?|~=|<=?)[ \t]*(\d+(?:\.\d+)*)")
_TENSORFLOW = {"tensorflow", "tensorflow-gpu", "tensorflow-cpu"}

# What a module of the shim needs, other than TensorFlow and what comes with it.
SHIM_NEEDS = {
    "contrib_layers": ("tf-slim",),
    "scipy_misc": ("Pillow",),
    "slim_repairs": ("tf-slim", "tf-keras"),
}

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
    needed = {need for outline in outlines for need in _needs(outline)}.union(also)
    if "estimator" in needed:
        pins = {"tensorflow": "==2.15.*", "tf-keras": "==2.15.*"}
    else:
        pins = {"tensorflow": ">=2.16"}
    names = ("tensorflow", "tf-keras", "tf-slim", "tensorboard", "Pillow")
    return [name + pins.get(name, "") for name in names if name in needed]


def _needs(outline: Outline) -> set[str]:
    imported = [target.split(".") for target in outline.imports]
    packages = {parts[0] for parts in imported} & {
        "tensorboard",
        "tensorflow",
        "tf_keras",
        "tf_slim",
    }
    needed = {package.replace("_", "-") for package in packages}
    if "TF_USE_LEGACY_KERAS" in outline.environment:
        needed.add("tf-keras")
    for parts in imported:
        if parts[0] == "tfmigrate_compat":
            needed.update(*(SHIM_NEEDS.get(part, ()) for part in parts))
    names = {*outline.uses, *map(api_name, outline.imports)}
    if any(f"{name}.".startswith(("tf.estimator.", "tensorflow_estimator.")) for name in names):
        needed.add("estimator")
    if needed - {"Pillow"}:
        needed.add("tensorflow")
    return needed


def update(source: Source, outlines: Mapping[str, Outline]) -> tuple[str, list[Finding]]:
    """The list's new text. A list that does not name TensorFlow is not the one to extend."""
    path, text = source.path, source.text
    lines = text.split("\n")
    entries = {
        number: entry for number, line in enumerate(lines) if (entry := _LINE.fullmatch(line))
    }
    names = {number: _normal(entry["name"]) for number, entry in entries.items()}
    own = [number for number, name in names.items() if name in _TENSORFLOW]
    if not own:
        return text, []
    wanted = _packages_near(path, outlines)
    if "--hash" in text:
        message = "The pins are locked by hashes, so they were not updated."
        fix = f"Lock the file again with: {' '.join(wanted)}"
        is_old = any(_is_below(entries[number]["versions"], (2, 15)) for number in own)
        return text, [Finding(path, own[0] + 1, RULE_NAME, Status.LEFT, message, fix)] * is_old

    findings = []

    def change(number: int, requirement: str, status: Status, note: str = "") -> None:
        old = lines[number].removesuffix(entries[number]["rest"])
        if old != requirement:
            lines[number] = requirement + entries[number]["rest"]
            message = f"`{old}` became `{requirement}`{note}."
            findings.append(Finding(path, number + 1, RULE_NAME, status, message))

    versions = wanted[0].removeprefix("tensorflow")
    for number in own:
        entry = entries[number]
        is_gpu, is_exact = names[number] == "tensorflow-gpu", versions.startswith("==")
        if is_gpu:
            note = "; for a GPU on Linux, install `tensorflow[and-cuda]`"
            change(number, wanted[0], Status.CHANGED, note)
        elif _is_below(entry["versions"], (2, 15)) or (is_exact and "2.15" not in entry[0]):
            change(number, entry["name"] + (entry["extras"] or "") + versions, Status.CONVERTED)
    if findings:
        for number, entry in entries.items():
            if _is_below(entry["versions"], _FLOORS.get(names[number], ())):
                note = ", since that release does not install beside this TensorFlow"
                change(number, entry["name"] + (entry["extras"] or ""), Status.CHANGED, note)
    missing = [p for p in wanted[1:] if _normal(p.partition("=")[0]) not in names.values()]
    if missing:
        lines[own[-1] + 1 : own[-1] + 1] = missing
        message = f"Added {', '.join(missing)}."
        findings.append(Finding(path, own[-1] + 1, RULE_NAME, Status.CONVERTED, message))
    return "\n".join(lines), findings


def _packages_near(path: str, outlines: Mapping[str, Outline]) -> list[str]:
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


def _is_below(versions: str, floor: tuple[int, ...]) -> bool:
    """Whether the specifiers rule out `floor` and every later release."""
    for operator, version in _CEILING.findall(versions):
        parts = tuple(map(int, version.split(".")))
        if operator == "~=" or f"{version}.*" in versions:
            parts = (*(parts[:-1] if operator == "~=" else parts), 10**6)
        if (*parts, 0)[:2] < floor or (operator == "<" and (*parts, 0, 0)[:3] == (*floor, 0)):
            return True
    return False
