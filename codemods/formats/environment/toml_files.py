"""Reads the requirements of a `pyproject.toml` or a `Pipfile`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tfmigrate.codemods.formats.environment.entries import ListEntry, parse_entry
from tfmigrate.codemods.formats.environment.listings import (
    ArrayListing,
    Declaration,
    Listing,
    Wanted,
)
from tfmigrate.codemods.formats.environment.patch import Patch
from tfmigrate.codemods.formats.environment.toml_values import Key, TomlValue, toml_values
from tfmigrate.codemods.formats.environment.versions import from_other_notation

PYPROJECT = "pyproject.toml"
_POETRY = ("tool", "poetry", "dependencies")


@dataclass(eq=False)
class _TableListing(Listing):
    """`name = "versions"`, or `name = {version = "versions"}`, as Pipenv and Poetry have it."""

    opening: int = 0
    values: dict[ListEntry, TomlValue] = field(default_factory=dict)

    def change(self, entry: ListEntry, name: str, versions: str) -> None:
        start = self.patch.text.index(entry.written, self.values[entry].start)
        self.patch.replace((start, start + len(entry.written)), name)
        self.patch.replace(entry.span, versions or "*")

    def remove(self, entry: ListEntry) -> None:
        self.patch.remove((self.values[entry].start, self.values[entry].span[1]))

    def add(self, after: ListEntry | None, wanted: Sequence[Wanted]) -> bool:
        lines = []
        for name, rest in wanted:
            versions, _, marker = rest.partition("; ")
            value = f'"{versions or "*"}"'
            value = f"{{version = {value}, markers = '{marker}'}}" if marker else value
            lines.append(f'"{name}" = {value}' if "." in name else f"{name} = {value}")
        self.patch.add_lines(self.values[after].span[1] if after else self.opening, lines)
        return True


def read_pipfile(patch: Patch) -> Declaration:
    values = toml_values(patch.text)
    tables = [key for key in [("packages",), ("dev-packages",)] if key in values]
    listings = [_table(patch, values, key, is_main=key == ("packages",)) for key in tables]
    pythons = (_versions(patch, values, ("requires", f"python{n}_version")) for n in ("", "_full"))
    python = next(filter(None, pythons), None)
    sources = values[("source",)].content if ("source",) in values else []
    is_full = ("requires", "python_version") not in values
    new_python = "3.12.11" if is_full else "3.12"
    return Declaration(patch, listings, python, new_python, has_own_index=len(sources) > 1)


def read_pyproject(patch: Patch) -> Declaration:
    values = toml_values(patch.text)
    listings: list[Listing] = []
    for key, value in values.items():
        match key:
            case (
                ("project", "dependencies")
                | ("project", "optional-dependencies", _)
                | ("dependency-groups", _)
                | ("build-system", "requires")
            ) if isinstance(value.content, list):
                listings.append(_array(patch, value, is_main=key[1] == "dependencies"))
            case ("tool", "poetry", *_, "dependencies" | "dev-dependencies") if not value.is_inline:
                listings.append(_table(patch, values, key, is_main=key == _POETRY))
    own_index = ("tool", "poetry", "source") in values or ("tool", "uv", "index") in values
    declared = Declaration(patch, listings, is_package=True, has_own_index=own_index)
    if python := _versions(patch, values, (*_POETRY, "python")):
        # Poetry solves for the whole range, so its floor must suit TensorFlow too.
        written = values[(*_POETRY, "python")].content.lstrip("^~>= ").partition(",")[0]
        declared.python = ListEntry(python.span, "python", f"=={written}")
        declared.new_python = ">=3.11,<3.14"
    else:
        declared.python = _versions(patch, values, ("project", "requires-python"))
    return declared


def _array(patch: Patch, array: TomlValue, is_main: bool) -> Listing:
    listing = ArrayListing(patch, is_main=is_main, opening=array.span[0] + 1)
    for item in array.items:
        start = item.inner(patch.text)[0]
        if isinstance(text := item.content, str) and patch.text.startswith(
            text.split(";")[0], start
        ):
            listing.take(parse_entry(text, start), item.span)
    return listing


def _table(patch: Patch, values: dict[Key, TomlValue], table: Key, is_main: bool) -> Listing:
    listing = _TableListing(patch, is_main=is_main, opening=values[table].span[1])
    for key, value in values.items():
        is_header = isinstance(value.content, dict) and not value.is_inline
        if key[:-1] == table and key[-1] != "python" and not is_header:
            entry = _versions(patch, values, key) or _versions(patch, values, (*key, "version"))
            found = ListEntry(value.span, key[-1], "", has_address=True)
            found = ListEntry(entry.span, key[-1], entry.versions) if entry else found
            listing.entries.append(found)
            listing.values[found] = value
    return listing


def _versions(patch: Patch, values: dict[Key, TomlValue], key: Key) -> ListEntry | None:
    value = values.get(key)
    if value is None or not isinstance(value.content, str):
        return None
    return ListEntry(value.inner(patch.text), "python", from_other_notation(value.content))
