"""What each file of the shim needs. scripts/build_shim_manifest.py writes the table."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from tfmigrate.codemods.analysis.apis import catalog

SHIM = "tfmigrate_compat"


def entries() -> dict[str, Any]:
    """By path inside the package."""
    return catalog.table("shim")


def files_for(names: Collection[str]) -> set[str]:
    """The files that these dotted names lead to, and the optional topics that they call for.

    `names` are those of all the files that share a copy of the shim, since one file may make the
    start-up call and another use the topic.
    """
    files = {file for name in names for file in files_on_way(name)}
    copied = with_imports(files)
    for file, entry in entries().items():
        if "used_by" in entry and f"{file.partition('/')[0]}/__init__.py" in copied:
            stems = tuple(f"{stem}." for stem in entry["used_by"])
            if any(f"{name}.".startswith(stems) for name in names):
                files.add(file)
    return files


def libraries_for(names: Collection[str]) -> set[str]:
    """The top modules from outside the shim that it imports for a program with these names."""
    libraries = {found for file in files_for(names) for found in entries()[file].get("needs", ())}
    for name in names:
        for file in files_on_way(name):
            by_member = entries()[file].get("members_need", {})
            libraries.update(*(by_member.get(part, ()) for part in name.split(".")))
    return libraries


def with_imports(files: Iterable[str]) -> set[str]:
    found = list(files)
    for file in found:
        found += [other for other in entries()[file].get("imports", ()) if other not in found]
    return set(found)


def files_on_way(name: str) -> Iterator[str]:
    """The packages and the module that lie on the way to a dotted name of the shim.

    A package that declares `HOMES` loads the module of a member when that is asked for.
    """
    package, *parts = name.split(".")
    if package == SHIM:
        for file in filter(entries().__contains__, candidates(parts)):
            homes = entries()[file].get("homes", {})
            yield from (file, *(homes[key] for key in homes if key in parts or "*" in parts))


def candidates(parts: list[str]) -> Iterator[str]:
    for count in range(len(parts) + 1):
        yield "/".join([*parts[:count], "__init__.py"])
        yield "/".join(parts[:count]) + ".py"
