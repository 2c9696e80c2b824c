"""The `python-2` rule: decides which files belong to Python 2 programs, and has them converted."""

import ast
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.programs.evidence import (
    BY_COMPANY,
    Evidence,
    Ruling,
    Weight,
    variables_in,
)
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.usage import STRINGS_START_UP
from tfmigrate.codemods.analysis.programs.weighing import PYTHON, Scales
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Types
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.source import Source

from .orders import SeenOrders, seen_through_views
from .package_imports import Siblings, implicit_imports, package_members
from .signs import BYTES_AS_TEXT, KERNEL, OLD_METHODS, OLD_SYNTAX, SHEBANG, VersionSigns, signs_in

NAME = "python-2"
UNDO = "If you ran it on Python 3, undo and rewrite with `--from py3`."
_PASSES_VALUES = re.compile(
    r"^(tf|slim)\..*(Session|Supervisor|Estimator|learning\.train|evaluat\w+|enable_eager_execution"
    r"|py_func|from_generator|BytesList|Example|get_session)(\.|$)"
)
_FLOORING, _DIVIDING = Premises(is_python2=True), Premises()


@dataclass
class Python2File:
    """A file that may be Python 2, and what converting it needs to know of the others."""

    # Unless this says Python 2, only what fails on Python 3 is converted.
    ruling: Ruling
    is_editable: bool  # If not, questions are all that it gets.
    provided: frozenset[str]  # Modules, variables and methods that the tree's own files give it.
    siblings: Siblings | None
    is_seeded: bool  # Its program calls `random.seed`.
    types: dict[str, Types]  # Of imported constants, and of flags.
    owns_attributes: bool  # No other file assigns those of its objects.
    unconverted: list[str]  # Read-only files that it imports and that divide.
    orders: SeenOrders
    has_own_reducers: bool  # A star import may give it a library's `sum`, `all` or `max`.
    takes_strings: bool  # From TensorFlow.

    @property
    def is_python2(self) -> bool:
        return self.ruling.dialect is Dialect.PY2

    @property
    def reason(self) -> Evidence:
        return self.ruling.evidence[0]

    @property
    def is_certain(self) -> bool:
        """Whether more than a name in the code shows Python 2."""
        is_in_code, what = self.reason.path.endswith((".py", ".ipynb")), self.reason.what
        return what != BY_COMPANY and not (
            is_in_code and (what.startswith("`") or what == BYTES_AS_TEXT)
        )

    def ask(self, editor: Editor, node: ast.AST | int, difference: str) -> None:
        """Asks for the version if it is not known, since this node's result depends on it."""
        if self.ruling.dialect is Dialect.UNKNOWN:
            message = f"{difference} Here {PYTHON.doubt(self.ruling)}."
            editor.report(node, Status.LEFT, message, PYTHON.fix)


class _Survey:
    def __init__(self, project: Project) -> None:
        self.project, self.graph, self.signs = project, project.graph, project.scanned(signs_in)
        self.scales, self._mentioned = Scales(project, PYTHON), project.scanned(variables_in)
        self._with_strings = self.graph.programs_with(
            path for path, now in project.outlines.items() if STRINGS_START_UP in now.imports
        )
        self.provided = cache(self._provided)
        self._program_flags = cache(self._flags_in)
        self._reassigned = cache(
            lambda files: frozenset().union(*(self.signs[file].assigned for file in files))
        )
        self._inherited = cache(
            lambda files: {
                base.rpartition(".")[2]
                for file in files
                for base in self.signs[file].bases - self.signs[file].defined
            }
        )
        self.old = {path: self._python2(path, signs) for path, signs in self.signs.items()}
        originals = project.scanned_originals(signs_in)
        self.converted = self.scales.converted(
            NAME,
            lambda path: bool(self.old[path]),
            lambda path: path in originals and bool(self._python2(path, originals[path])),
        )
        self._shown = self.scales.history(
            {path: self._evidence(path, signs) for path, signs in self.signs.items()},
            {path: self._evidence(path, signs) for path, signs in originals.items()},
            self.converted,
        )

    def rulings(self) -> dict[str, Ruling]:
        rulings = self.scales.rulings(self._shown)
        hints = {
            path: [Evidence(dialect, Weight.HINT, BY_COMPANY)]
            for dialect in (Dialect.PY2, Dialect.PY3)
            for path in self._undated_among(rulings, dialect)
        }
        if hints:
            rulings = self.scales.rulings(self._shown | hints)
        was_python2 = (path for path in self.converted if rulings[path].dialect is Dialect.PY2)
        for path in self.scales.newcomers(was_python2):
            if rulings[path].dialect is Dialect.PY2 and not self.old[path]:
                is_new = Evidence(Dialect.PY3, Weight.SIGN, "being added since the rewrite", path)
                both = Ruling(Dialect.UNKNOWN, (*rulings[path].evidence, is_new))
                rulings[path] = self.scales.answered(path, both)
        return rulings

    def _undated_among(self, rulings: Mapping[str, Ruling], dialect: Dialect) -> list[str]:
        """The scripts that nothing dates, in a tree that only shows this version.

        One other script is too little, unless `__future__` shows that this one ran on Python 2 too.
        After a rewrite, a script may also have been written for what that made.
        """
        if any(e.dialect is not dialect for ruling in rulings.values() for e in ruling.evidence):
            return []
        tops, outlines = self.graph.tops, self.project.original_outlines
        dated = sum(rulings[path].weight > Weight.HINT for path in tops)

        def belongs(path: str) -> bool:
            has_future = any(name.startswith("__future__.") for name in outlines[path].imports)
            if dialect is Dialect.PY3:
                return dated > 1 and not has_future
            return dated > (not has_future) and (path in self.converted or not self.converted)

        return [path for path in tops if not rulings[path].evidence and belongs(path)]

    def _python2(self, path: str, signs: VersionSigns) -> list[Evidence]:
        """What fails on Python 3."""
        return [piece for piece in self._shown_old(path, signs) if piece.weight > Weight.HINT]

    def _shown_old(self, path: str, signs: VersionSigns) -> list[Evidence]:
        is_mended = path in self._with_strings and signs is self.signs[path]
        void = self.provided(path) | ({STRINGS_START_UP} if is_mended else set())
        pieces = (piece for name, piece in signs.python2 if name not in void)
        return sorted(pieces, key=lambda piece: piece.weight is Weight.HINT)

    def _evidence(self, path: str, signs: VersionSigns) -> list[Evidence]:
        """An old name outlives its use, but a new one shows its date wherever it stands."""
        old = filter(self.scales.may_run, self._shown_old(path, signs))
        return [
            *islice(old, 1),
            *implicit_imports(self.project, path),
            *map(self.scales.discounted, signs.python3),
        ]

    def needs_repair(self, path: str, ruling: Ruling) -> bool:
        """Whether to mend what fails on Python 3. Not in a file that looks new itself."""
        if ruling.dialect is Dialect.PY2 or any(e.what == OLD_SYNTAX for e in self.old[path]):
            return True
        is_new = any(
            piece.what in (SHEBANG, KERNEL)
            or (piece.weight is Weight.PROOF and piece.function is None)
            for piece in self.signs[path].python3
        )
        return bool(self.old[path]) and not is_new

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
                names |= (offered & self._mentioned[path]) - self._globals(path)
        return frozenset(names - {""})  # The root of a relative import.

    def has_library_star(self, path: str) -> bool:
        """Whether it takes all names of a library other than Python's, perhaps by way of a file."""
        pending = [path]
        for file in pending:
            for target in self.project.outlines[file].imports:
                if not target.endswith("*"):
                    continue
                if place := self.graph.locate(file, target):
                    pending += [place[0]] * (place[0] not in pending)
                elif target.partition(".")[0] not in sys.stdlib_module_names:
                    return True
        return False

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

    def owns_attributes(self, path: str) -> bool:
        """Not if its classes have kin in other files, or anyone sets a member from outside."""
        program, signs = self.graph.programs_with([path]), self.signs[path]
        inherits = any(self.graph.locate(path, base) for base in signs.bases)
        is_starred = any(target.endswith("*") for target in self.project.outlines[path].imports)
        return not (
            inherits
            or (is_starred and signs.bases - signs.defined - {"object"})
            or signs.defined & self._inherited(program)
            or self.project.outlines[path].members & self._reassigned(program)
        )

    def _global_types(self, path: str, name: str) -> Types:
        module = self.project.module(path)
        facts = Facts.of(module, _FLOORING if self.signs[path].divides else _DIVIDING)
        binders = module.scopes.bindings(name, module.tree.root)
        return Types(each for binder in binders for each in facts.types_of(binder))


def _verdicts(project: Project) -> dict[str, Python2File]:
    """The files that are Python 2, that may be, or that have some of its names."""
    survey, graph = _Survey(project), project.graph
    rulings = project.rulings[PYTHON.subject] = survey.rulings()
    of_tensorflow = Dialects(project).rulings
    files = {
        path
        for path, ruling in rulings.items()
        if path not in survey.converted
        and (
            ruling.dialect is Dialect.PY2
            or ruling.is_conflict
            or survey.old[path]
            # TF1 ran on both. Any other code that nothing dates is taken as it runs today.
            or (
                not ruling.evidence
                and survey.signs[path].divides
                and of_tensorflow[path].dialect is Dialect.TF1
            )
        )
    }

    members = package_members(project) if files else {}
    seeded = graph.programs_with(
        path for path, outline in project.outlines.items() if "random.seed" in outline.uses
    )
    dividing = {path for path in files if survey.signs[path].divides}
    unconverted = {path for path in dividing & project.read_only if not survey.old[path]}
    return {
        path: Python2File(
            rulings[path],
            survey.needs_repair(path, rulings[path]),
            survey.provided(path),
            members.get(path),
            path in seeded,
            survey.types(path) if path in dividing else {},
            path in dividing and survey.owns_attributes(path),
            sorted(graph.imports[path] & unconverted),
            SeenOrders(set(), set()),
            survey.has_library_star(path),
            _takes_strings(project.outlines[path]),
        )
        for path in sorted(files - project.read_only)
    }


def _with_orders(project: Project, files: Mapping[str, Python2File]) -> dict[str, Python2File]:
    old = {path for path, file in files.items() if file.is_python2}
    seen = seen_through_views(project, old)
    return {path: replace(files[path], orders=orders) for path, orders in seen.items()}


def _takes_strings(outline: Outline) -> bool:
    """Whether values can pass between the file's program and TensorFlow because of this file."""
    has_examples = bool(outline.usage.names) and "bytes_list" in outline.attributes
    return has_examples or any(map(_PASSES_VALUES.search, outline.uses))


def _repair(source: Source) -> Source:
    from tfmigrate.codemods.syntax.python2 import repair

    return repair(source)


def _run(editor: Editor, verdict: Python2File) -> None:
    from .rewrites.whole_file import convert

    convert(editor, verdict)


RULE = FileRule(
    name=NAME,
    phase=Phase.PYTHON2,
    summary="Convert Python 2 programs, with the same numbers.",
    explanation=(
        "Where syntax, names, a shebang, a kernel or a pin show Python 2, a program's files get "
        "today's syntax and names, explicit relative imports, and a `/` that still floors "
        "integers: `//` where the source shows the types, else `python2.div`. Python 3 code is "
        "never touched."
    ),
    before="for step in xrange(len('abcde') / 2):\n    print 'step', step\n",
    after="for step in range(len('abcde') // 2):\n    print('step', step)\n",
    run=_run,
    scan=signs_in,
    survey=_verdicts,
    amend=_with_orders,
    repair=_repair,
)
