"""Decides which files belong to Python 2 programs, and gathers what converting them needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from itertools import filterfalse
from operator import itemgetter

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Types
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.rules.moved_names import star_imported

from . import evidence
from .evidence import VersionSigns
from .relative_imports import Siblings, package_members

_PROVIDABLE = (*evidence.OLD_BUILTINS, *evidence.OLD_METHODS, "long", "cmp", "file", "round")
_FLOORING, _DIVIDING = Premises(is_python2=True), Premises()
_DECLARED = re.compile(r"\n(?:def|class) (\w+)")


class _Strength(IntEnum):
    UNREACHED = 0  # A name in a function that nothing calls.
    LIKELY = 1  # A name, which a run on Python 3 might not reach.
    CERTAIN = 2


@dataclass
class Verdict:
    reason: str  # Why the file is taken for Python 2.
    is_certain: bool
    # Why it may also run on Python 3. Then only what fails there is converted.
    doubt: str | None
    provided: frozenset[str]  # Names that the tree's own files give it.
    is_star_imported: bool
    siblings: Siblings | None
    is_seeded: bool  # Its program calls `random.seed`.
    types: dict[str, Types] = field(default_factory=dict)  # Of imported constants, and of flags.
    unconverted: tuple[str, ...] = ()  # Read-only files that it imports and that divide.


class _Survey:
    def __init__(self, project: Project, scans: Mapping[str, VersionSigns]) -> None:
        self.project, self.graph, self.scans = project, project.graph, scans
        self.provided = cache(self._provided)
        self._defined = cache(self._defined_in)
        self._program_flags = cache(self._flags_in)
        self._reassigned = cache(
            lambda files: frozenset().union(*(scans[f].assigned for f in files))
        )
        # A function or class is no number, and its file need not be parsed to learn that.
        self._declared = cache(lambda path: set(_DECLARED.findall(project.sources[path].text)))

    def python3(self, path: str) -> str | None:
        """The place that shows the file to be Python 3."""
        scan = self.scans[path]
        if scan.declared == "3" and not scan.repaired:
            return path
        return _place(path, scan.python3) if scan.python3 else None

    def python2(self, path: str) -> tuple[str, _Strength] | None:
        scan = self.scans[path]
        if scan.repaired:
            return f"Python 2 syntax in {_place(path, scan.repaired)}", _Strength.CERTAIN
        if self.python3(path):
            return None
        if scan.declared == "2":
            where = "kernel" if path.endswith(".ipynb") else "first line"
            return f"the {where} of {path}", _Strength.CERTAIN
        found = None
        for sign in scan.python2:
            if sign.name not in self.provided(path):
                found = f"{sign.shown} in {_place(path, sign.line)}"
                if self._is_called(path, sign.function):
                    return found, _Strength.LIKELY
        return (found, _Strength.UNREACHED) if found else None

    def _is_called(self, path: str, function: str | None) -> bool:
        if function is None or function == "main" or function.startswith(("__", "test")):
            return True
        mention = re.compile(rf"{function}\b(?<!\w{function})(?<!def {function})")
        files = self.graph.loading([path])
        texts = (self.project.sources[file].text for file in files)
        return any(function in text and mention.search(text) for text in texts)

    def _defined_in(self, path: str) -> frozenset[str]:
        text, names = self.project.sources[path].text, "|".join(_PROVIDABLE)
        found = re.findall(rf"\n[ \t]*+(?:def ({names})\(|({names}) = )", f"\n{text}")
        imported = self.project.outlines[path].aliases.keys() & _PROVIDABLE
        return frozenset({defined or assigned for defined, assigned in found} | imported)

    def _provided(self, path: str) -> frozenset[str]:
        imports = self.project.outlines[path].imports
        places = {target: self.graph.locate(path, target) for target in imports}
        names = {target.partition(".")[0] for target, place in places.items() if place}
        for file in self.graph.loaded_by(path) - {path}:
            names |= self._defined(file) & evidence.OLD_METHODS
        for place in places.values():
            if place and place[1] == ["*"]:
                names.update(*map(self._defined, self.graph.loaded_by(place[0])))
        return frozenset(names)

    def _flags_in(self, program: frozenset[str]) -> dict[str, Types]:
        flags: dict[str, Types] = {}
        for file in program:
            for name, types in self.scans[file].flags:
                flags[f"FLAGS.{name}"] = Types(flags.get(f"FLAGS.{name}", types) | types)
        return flags

    def types(self, path: str) -> dict[str, Types]:
        """The types of the flags, and of the other files' constants, that this file uses."""
        found = dict(self._program_flags(program := self.graph.programs_with([path])))
        for qualified in self.project.outlines[path].uses:
            match self.graph.locate(path, qualified):
                case file, [name] if qualified not in found and name not in self._declared(file):
                    found[qualified] = self._global_types(file, name)
        reassigned = self._reassigned(program)
        return {
            name: types
            for name, types in found.items()
            if types and name.rpartition(".")[2] not in reassigned
        }

    def _global_types(self, path: str, name: str) -> Types:
        module = self.project.module(path)
        facts = Facts.of(module, _FLOORING if self.scans[path].divides else _DIVIDING)
        binders = module.scopes.bindings(name, module.tree.root)
        return Types(each for binder in binders for each in facts.types_of(binder))


def _place(path: str, line: int) -> str:
    return path if path.endswith(".ipynb") else f"{path}:{line}"


def plan(project: Project, scans: Mapping[str, VersionSigns]) -> dict[str, Verdict]:
    """A program is Python 2 if one of its files fails on Python 3 and none fails on Python 2."""
    facts, graph = _Survey(project, scans), project.graph
    own = {path: sign for path in project.sources if (sign := facts.python2(path))}
    signs = dict(own)
    doubts = dict.fromkeys(own, "nothing that runs shows Python 2")
    binding = {path for path, (_, strength) in own.items() if strength > _Strength.UNREACHED}
    for start in sorted(graph.loading(binding)):
        files = sorted(graph.loaded_by(start))
        if scans[start].repaired or not any(map(facts.python3, files)):
            best = max((own[file] for file in files if file in binding), key=itemgetter(1))
            for file in filterfalse(facts.python3, files):
                doubts.pop(file, None)
                signs[file] = max(signs.get(file, best), best, key=itemgetter(1))
    for path in signs:
        if scans[path].repaired:
            doubts.pop(path, None)
            continue
        users = graph.loading([path]) | (graph.loaded_by(path) if path in doubts else set())
        if place := next(filter(None, map(facts.python3, sorted(users))), None):
            doubts[path] = f"{place} is Python 3 and runs with it"

    members = package_members(project) if signs else {}
    seeded = graph.programs_with(
        path for path, outline in project.outlines.items() if "random.seed" in outline.uses
    )
    unconverted = {path for path in project.read_only & signs.keys() if scans[path].divides}
    return {
        path: Verdict(
            reason,
            strength is _Strength.CERTAIN,
            doubts.get(path),
            facts.provided(path),
            star_imported(project, path),
            members.get(path),
            path in seeded,
            facts.types(path) if scans[path].divides else {},
            tuple(sorted(graph.imports[path] & unconverted - own.keys())),
        )
        for path, (reason, strength) in signs.items()
        if path not in project.read_only
    }
