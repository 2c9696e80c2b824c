"""Which files of the tree import which, as far as the source shows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from os.path import commonprefix

from tfmigrate.codemods.analysis.apis.old_keras import is_standalone
from tfmigrate.codemods.analysis.apis.queue_api import HAND_QUEUES, SIGNATURES
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.syntax.module import api_name

_LIBRARIES = {"tensorflow", "tf_slim", "numpy", "scipy", "tfmigrate_compat"}
_NONE = frozenset[str]()

Parts = tuple[str, ...]


def importable(path: str) -> str:
    """A notebook, which `%run` can load, counts as a module with a name of its own."""
    folder, slash, name = path.rpartition("/")
    return (
        folder + slash + re.sub(r"\W", "_", f"_{name}") + ".py" if name.endswith(".ipynb") else path
    )


def _module_parts(path: str) -> Parts:
    parts = tuple(importable(path).rpartition(".")[0].split("/"))
    return parts[:-1] if parts[-1] == "__init__" else parts


def _queue_names(outline: Outline, package: str) -> dict[str, str]:
    """Those that the file takes from a star import of this part of TensorFlow."""
    used = (name for name in outline.usage.names if name.startswith(package))
    queued = (
        name for name in used if api_name(name) in SIGNATURES or api_name(name) in HAND_QUEUES
    )
    firsts = sorted(name.removeprefix(package).partition(".")[0] for name in queued)
    return {first: package + first for first in firsts}


def _reachable(starts: Iterable[str], edges: Mapping[str, set[str]]) -> frozenset[str]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        new = edges.get(pending.pop(), set()) - seen
        seen |= new
        pending += new
    return frozenset(seen)


class ImportGraph:
    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.outlines = outlines
        self._exact = {
            _module_parts(path): path for path in outlines if path.endswith((".py", ".ipynb"))
        }
        self._by_suffix: dict[Parts, list[Parts]] = defaultdict(list)
        for parts in sorted(self._exact):
            for start in range(len(parts)):
                self._by_suffix[parts[start:]].append(parts)
        self._chain = cache(self._find_chain)
        self._tops_loading = Solver().question(self._find_tops_loading, _NONE, frozenset.union)
        self.imports: dict[str, set[str]] = {}
        self.importers: dict[str, set[str]] = {path: set() for path in outlines}
        for path, outline in outlines.items():
            loaded = {file for name in outline.imports for file, _ in self._chain(path, name)}
            self.imports[path] = loaded - {path}
            for file in self.imports[path]:
                self.importers[file].add(path)

    def locate(self, importer: str, qualified: str) -> tuple[str, list[str]] | None:
        """The file that a resolved name lies in, and the attributes that follow it."""
        chain = self._chain(importer, qualified)
        return chain[-1] if chain else None

    def _find_chain(self, importer: str, qualified: str) -> list[tuple[str, list[str]]]:
        """The packages and the module that importing this name loads, outermost first."""
        names = qualified.lstrip(".").split(".")
        folder = tuple(importer.split("/")[:-1])
        level = len(qualified) - len(qualified.lstrip("."))
        base = folder[: len(folder) - level + 1] if level else self._search_root(importer, names)
        if base is None:
            return []
        steps = range(0 if level else 1, len(names) + 1)
        found = ((self._exact.get((*base, *names[:count])), names[count:]) for count in steps)
        return [(path, rest) for path, rest in found if path]

    def _search_root(self, importer: str, names: list[str]) -> Parts | None:
        """The folder on `sys.path`. Scripts extend that freely, so the nearest match counts."""
        if names[0] in _LIBRARIES:
            return None
        prefixes = (tuple(names[:count]) for count in range(len(names), 0, -1))
        if not (wanted := [parts for parts in prefixes if parts in self._by_suffix]):
            return None
        folder, itself = tuple(importer.split("/")[:-1]), _module_parts(importer)
        for depth in range(len(folder), -1, -1):
            paths = ((*folder[:depth], *parts) for parts in wanted)
            if any(path in self._exact and path != itself for path in paths):
                return folder[:depth]
        for parts in wanted:
            roots = [
                match[: -len(parts)] for match in self._by_suffix.get(parts, ()) if match != itself
            ]
            if roots:
                return max(roots, key=lambda root: (len(commonprefix([root, folder])), -len(root)))
        return None

    def loaded_by(self, *paths: str) -> frozenset[str]:
        """These files and all that they import, directly or not."""
        return _reachable(paths, self.imports)

    def loading(self, paths: Iterable[str]) -> frozenset[str]:
        """These files and all that import one of them, directly or not."""
        return _reachable(paths, self.importers)

    def programs_with(self, paths: Iterable[str]) -> frozenset[str]:
        """Every file that can be in one process with one of these."""
        return _reachable(self.loading(paths), self.imports)

    def related(self, path: str) -> frozenset[str]:
        """`programs_with` for one file. The files of one script share the answer."""
        return self._loaded_with(self._tops_loading(path))

    @kept
    def _loaded_with(self, tops: frozenset[str]) -> frozenset[str]:
        return self.loaded_by(*tops)

    def _find_tops_loading(self, path: str) -> frozenset[str]:
        return (self.tops & {path}).union(*map(self._tops_loading, self.importers[path]))

    @cached_property
    def tops(self) -> frozenset[str]:
        """Files that together load all: those that none imports, and circles that none does."""
        tops = frozenset(path for path, importers in self.importers.items() if not importers)
        return tops | (self.importers.keys() - self.loaded_by(*tops))

    def is_star_imported(self, path: str) -> bool:
        """Whether another file takes over this file's names, those of its imports included."""
        return any(
            self.locate(importer, target) == (path, ["*"])
            for importer in self.importers[path]
            for target in self.outlines[importer].imports
            if target.endswith("*")
        )

    def taken_from(self, path: str) -> frozenset[str]:
        """The file's variables that others may read; "*" among them stands for all."""
        taken: set[str] = set()
        for importer in self.importers[path]:
            outline = self.outlines[importer]
            for name in outline.imports | outline.uses | outline.borrowed:
                for file, rest in self._chain(importer, name):
                    taken.update(rest[:1] if file == path else ())
                    is_handed_on = file == path and not rest and name in outline.uses
                    if is_handed_on:
                        taken.update(*(self.outlines[p].attributes for p in self.related(path)))
        return frozenset(taken)

    def parts(self) -> Iterator[list[str]]:
        """The files, in groups that no import connects."""
        linked = {path: loaded | self.importers[path] for path, loaded in self.imports.items()}
        seen: set[str] = set()
        for path in linked:
            if path not in seen:
                seen |= (part := _reachable([path], linked))
                yield sorted(part)

    def borrowed(self, path: str) -> dict[str, str]:
        """Library names that reach the file through other files; see `Module`."""
        names: dict[str, str] = {}
        outline = self.outlines[path]
        for target in sorted(outline.imports):
            if place := self.locate(path, target):
                file, rest = place
                offered = self._offered(file, {path})
                if rest == ["*"]:
                    names |= offered
                elif not rest:
                    reached = {
                        f"{target}.{name}": offered[name]
                        for name in offered.keys() & outline.attributes
                    }
                    names |= {name: reached[name] for name in reached if outline.reaches(name)}
                elif len(rest) == 1 and rest[0] in offered:
                    names[target] = offered[rest[0]]
            elif target.endswith(".*"):
                names |= _queue_names(outline, target[:-1])
        return names

    def _offered(self, path: str, seen: set[str]) -> dict[str, str]:
        names: dict[str, str] = {}
        if path in seen:
            return names
        seen.add(path)
        outline = self.outlines[path]
        for target in sorted(outline.imports):
            if target.endswith("*") and (place := self.locate(path, target)):
                names |= self._offered(place[0], seen)
        for name, meaning in outline.aliases.items():
            if meaning.partition(".")[0] in _LIBRARIES or is_standalone(meaning):
                names[name] = meaning
        return names
