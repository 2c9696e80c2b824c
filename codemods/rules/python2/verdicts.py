"""The `python-2` rule: decides which files belong to Python 2 programs, and has them converted."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import filterfalse
from operator import itemgetter

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Types
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.source import Source

from .package_imports import Siblings, package_members
from .signs import OLD_METHODS, signs_in

UNDO = "If you ran it on Python 3, undo and rewrite with `--ignore python-2`."
_FLOORING, _DIVIDING = Premises(is_python2=True), Premises()


class _Strength(IntEnum):
    UNREACHED = 0  # A name in a function that nothing calls.
    LIKELY = 1  # A name, which a run on Python 3 might not reach.
    CERTAIN = 2


@dataclass
class Python2File:
    """Why a file is taken for Python 2, and what converting it needs to know of the others."""

    reason: str
    is_certain: bool
    # Why it may also run on Python 3. Then only what fails there is converted.
    doubt: str | None
    provided: frozenset[str]  # Modules, variables and methods that the tree's own files give it.
    siblings: Siblings | None
    is_seeded: bool  # Its program calls `random.seed`.
    types: dict[str, Types]  # Of imported constants, and of flags.
    unconverted: list[str]  # Read-only files that it imports and that divide.


class _Survey:
    def __init__(self, project: Project) -> None:
        self.project, self.graph, self.signs = project, project.graph, project.scanned(signs_in)
        self.provided = cache(self._provided)
        self._program_flags = cache(self._flags_in)
        self._reassigned = cache(
            lambda files: frozenset().union(*(self.signs[file].assigned for file in files))
        )

    def python3(self, path: str) -> str | None:
        """The place that shows the file to be Python 3."""
        signs = self.signs[path]
        if signs.declared == 3 and not signs.repaired:
            return path
        return _place(path, signs.python3) if signs.python3 else None

    def python2(self, path: str) -> tuple[str, _Strength] | None:
        """What shows the file itself to be Python 2."""
        signs = self.signs[path]
        if signs.repaired:
            return f"Python 2 syntax in {_place(path, signs.repaired)}", _Strength.CERTAIN
        if self.python3(path):
            return None
        if signs.declared == 2:
            where = "kernel" if path.endswith(".ipynb") else "first line"
            return f"the {where} of {path}", _Strength.CERTAIN
        found = None
        for sign in signs.python2:
            if sign.name not in self.provided(path):
                found = f"{sign.shown} in {_place(path, sign.line)}"
                if self._may_run(path, sign.function):
                    return found, _Strength.LIKELY
        return (found, _Strength.UNREACHED) if found else None

    def _may_run(self, path: str, function: str | None) -> bool:
        """Whether Python or a runner calls the function, or a file that loads it mentions it."""
        if function is None or function == "main" or function.startswith(("__", "test")):
            return True
        outlines = self.project.outlines
        return any(
            function in self.signs[file].mentioned
            or function in outlines[file].attributes
            or any(target.endswith(f".{function}") for target in outlines[file].imports)
            for file in self.graph.loading([path])
        )

    def _globals(self, path: str) -> frozenset[str]:
        signs = self.signs[path]
        return signs.defined.union(signs.variables, self.project.outlines[path].aliases)

    def _provided(self, path: str) -> frozenset[str]:
        outlines = self.project.outlines
        places = {target: self.graph.locate(path, target) for target in outlines[path].imports}
        names = {target.partition(".")[0] for target, place in places.items() if place}
        for file in self.graph.loaded_by(path) - {path}:
            names |= OLD_METHODS & outlines[file].members | OLD_METHODS & self.signs[file].defined
        for place in places.values():
            if place and place[1] == ["*"]:
                offered = frozenset().union(*map(self._globals, self.graph.loaded_by(place[0])))
                names |= (offered & self.signs[path].mentioned) - self._globals(path)
        return frozenset(names)

    def _flags_in(self, program: frozenset[str]) -> dict[str, Types]:
        flags: dict[str, Types] = {}
        for file in program:
            for name, types in self.signs[file].flags:
                flags[f"FLAGS.{name}"] = Types(flags.get(f"FLAGS.{name}", types) | types)
        return flags

    def types(self, path: str) -> dict[str, Types]:
        """The types of the flags, and of the other files' constants, that this file uses."""
        found = dict(self._program_flags(program := self.graph.programs_with([path])))
        for qualified in self.project.outlines[path].uses:
            match self.graph.locate(path, qualified):
                case file, [name] if qualified not in found and name in self.signs[file].variables:
                    found[qualified] = self._global_types(file, name)
        reassigned = self._reassigned(program)
        return {name: found[name] for name in found if name.rpartition(".")[2] not in reassigned}

    def _global_types(self, path: str, name: str) -> Types:
        module = self.project.module(path)
        facts = Facts.of(module, _FLOORING if self.signs[path].divides else _DIVIDING)
        binders = module.scopes.bindings(name, module.tree.root)
        return Types(each for binder in binders for each in facts.types_of(binder))


def _place(path: str, line: int) -> str:
    return path if path.endswith(".ipynb") else f"{path}:{line}"


def _verdicts(project: Project) -> dict[str, Python2File]:
    """A program is Python 2 if one of its files fails on Python 3 and none fails on Python 2."""
    survey, graph = _Survey(project), project.graph
    own = {path: reason for path in project.sources if (reason := survey.python2(path))}
    reasons = dict(own)
    doubts = dict.fromkeys(own, "nothing that runs shows Python 2")
    binding = {path for path, (_, strength) in own.items() if strength > _Strength.UNREACHED}
    for start in sorted(graph.loading(binding)):
        files = sorted(graph.loaded_by(start))
        if survey.signs[start].repaired or not any(map(survey.python3, files)):
            best = max((own[file] for file in files if file in binding), key=itemgetter(1))
            for file in filterfalse(survey.python3, files):
                doubts.pop(file, None)
                reasons[file] = max(reasons.get(file, best), best, key=itemgetter(1))
    for path in reasons:
        if survey.signs[path].repaired:
            doubts.pop(path, None)
            continue
        users = graph.loading([path]) | (graph.loaded_by(path) if path in doubts else set())
        if place := next(filter(None, map(survey.python3, sorted(users))), None):
            doubts[path] = f"{place} is Python 3 and runs with it"

    members = package_members(project) if reasons else {}
    seeded = graph.programs_with(
        path for path, outline in project.outlines.items() if "random.seed" in outline.uses
    )
    dividing = {path for path in reasons if survey.signs[path].divides}
    unconverted = (dividing & project.read_only).difference(own)
    return {
        path: Python2File(
            reason,
            strength is _Strength.CERTAIN,
            doubts.get(path),
            survey.provided(path),
            members.get(path),
            path in seeded,
            survey.types(path) if path in dividing else {},
            sorted(graph.imports[path] & unconverted),
        )
        for path, (reason, strength) in reasons.items()
        if path not in project.read_only
    }


def _repair(source: Source) -> Source:
    from tfmigrate.codemods.syntax.python2 import repair

    return repair(source)


def _run(editor: Editor, verdict: Python2File) -> None:
    from .rewrites.whole_file import convert

    convert(editor, verdict)


RULE = FileRule(
    name="python-2",
    phase=Phase.PYTHON2,
    summary="Convert Python 2 programs, with the same numbers.",
    explanation=(
        "A program is Python 2 if one of its files cannot run on Python 3. Then all its files get "
        "today's syntax and names, explicit relative imports, and a `/` that still floors "
        "integers: `//` where the source shows the types, else `python2.div`. Python 3 code is "
        "never touched."
    ),
    before="for step in xrange(len('abcde') / 2):\n    print 'step', step\n",
    after="for step in range(len('abcde') // 2):\n    print('step', step)\n",
    run=_run,
    scan=signs_in,
    survey=_verdicts,
    repair=_repair,
)
