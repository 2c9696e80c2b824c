"""What version specifiers rule out. They are read leniently, as pip used to read them."""

import re

_SPECIFIER = re.compile(r"([<>=!~]=*)[ \t]*([\w.*+]+)")


def release(version: str) -> tuple[int, ...]:
    """The numbers that a version starts with: (1, 4) for `1.4.*` and `1.4rc0`."""
    return tuple(map(int, re.findall(r"\d+", re.split(r"[^\d.]", version.lstrip("v"))[0])))


def _padded(parts: tuple[int, ...]) -> tuple[int, ...]:
    return (*parts, 0, 0, 0, 0)[:4]


def is_above(versions: str, floor: str) -> bool:
    """Whether the specifiers rule out every release before `floor`."""
    return any(
        operator[0] in "=>~" and _padded(release(version)) >= _padded(release(floor))
        for operator, version in _SPECIFIER.findall(versions)
    )


def is_below(versions: str, floor: str) -> bool:
    """Whether the specifiers rule out `floor` and every later release."""
    first = _padded(release(floor))
    for operator, version in _SPECIFIER.findall(versions):
        if operator[0] in ">!":
            continue
        parts = release(version)
        if operator == "~=" or version.endswith("*"):
            parts = (*(parts[:-1] if operator == "~=" else parts), 10**9)
        if _padded(parts) < first or (operator == "<" and _padded(parts) == first):
            return True
    return False


def is_capped(versions: str) -> bool:
    """Whether some release is the last that the specifiers allow."""
    return is_below(versions, str(10**10))


def capped(versions: str, ceiling: str) -> str:
    """The specifiers with this ceiling in place of a higher one, and of any floor above it."""
    kept = [
        operator + version
        for operator, version in _SPECIFIER.findall(versions)
        if operator[0] != "<" and not is_above(operator + version, ceiling)
    ]
    return ",".join([*kept, f"<{ceiling}"])


def from_other_notation(versions: str) -> str:
    """Pip's notation for that of conda (`=1.4=py36_0`), Docker (`:1.4`) or Poetry (`^1.4`)."""
    versions = re.sub(r"^\s*(?:[:=-]\s*)?(\d[\w.]*?)\.?\*?(?:[= ]\S+)?$", r"==\1.*", versions)
    versions = re.sub(r"(?:\^\s*(?=0\.)|~\s*)(\d+(?:\.\d+)?)[\w.]*", r"==\1.*", versions)
    return re.sub(r"\^\s*(\d+)[\w.]*", r"==\1.*", versions).strip().removeprefix("*")
