"""Weighs the evidence of each program. TF1 or TF2, and Python 2 or 3, are decided alike."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.programs.evidence import Evidence, Ruling, Weight, variables_in
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import DIALECT_NAMES, Dialect

ANSWER = "--from"
_WEIGHT = attrgetter("weight")


class Question(NamedTuple):
    subject: str
    old: Dialect
    new: Dialect

    @property
    def fix(self) -> str:
        """That of each finding which asks this question."""
        return f"Run this again with `{ANSWER} {self.old}` or `{ANSWER} {self.new}`."

    def doubt(self, ruling: Ruling) -> str:
        """For such a finding: why the version is not known."""
        conflict = ", but ".join(f"{e} shows {DIALECT_NAMES[e.dialect]}" for e in ruling.evidence)
        return (
            conflict
            or f"nothing shows whether this is for {DIALECT_NAMES[self.old]} or {self.new[-1]}"
        )


TENSORFLOW = Question("tensorflow", Dialect.TF1, Dialect.TF2)
PYTHON = Question("python", Dialect.PY2, Dialect.PY3)
QUESTIONS = TENSORFLOW, PYTHON


def answers(names: Iterable[str]) -> frozenset[Dialect]:
    """What `--from` states. Raises ValueError for an unknown name, or two for one question."""
    given = set(names)
    if unknown := given - set(DIALECT_NAMES):
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(DIALECT_NAMES)}")
    for question in QUESTIONS:
        if given >= {question.old, question.new}:
            raise ValueError(f"{question.old} and {question.new} exclude each other")
    return frozenset(map(Dialect, given))


def settle(evidence: Sequence[Evidence]) -> Ruling:
    """The heavier side wins. The owner's answer wins too, except against an undisputed proof."""
    stated = [piece for piece in evidence if piece.what == ANSWER]
    shown = [piece for piece in evidence if piece.what != ANSWER]
    counted = stated if stated and not _undisputed(shown) else shown
    found = tuple(sorted(_strongest(counted)))  # The older dialect first.
    if not found or (len(found) == 2 and found[0].weight == found[1].weight):
        return Ruling(Dialect.UNKNOWN, found)
    best = max(found, key=_WEIGHT)
    return Ruling(best.dialect, (best,))


def _undisputed(evidence: Iterable[Evidence]) -> Evidence | None:
    """A proof that nothing but hints speaks against."""
    weighty = [piece for piece in evidence if piece.weight > Weight.HINT]
    is_agreed = len({piece.dialect for piece in weighty}) == 1
    return next((e for e in weighty if e.weight is Weight.PROOF and is_agreed), None)


def _strongest(evidence: Iterable[Evidence]) -> list[Evidence]:
    """The first of the heaviest pieces for each dialect."""
    best: dict[Dialect, Evidence] = {}
    for piece in sorted(evidence, key=_WEIGHT, reverse=True):
        best.setdefault(piece.dialect, piece)
    return list(best.values())


def _spread(
    starts: Iterable[tuple[str, Evidence]], edges: Mapping[str, set[str]]
) -> dict[str, list[Evidence]]:
    """For each file, the heaviest evidence of each kind that reaches it along the edges."""
    reached: dict[str, list[Evidence]] = defaultdict(list)
    seen: dict[tuple[Dialect, bool], set[str]] = defaultdict(set)
    for start, piece in sorted(starts, key=lambda item: (-item[1].weight, item[0])):
        known, pending = seen[piece.dialect, piece.what == ANSWER], [start]
        for path in pending:
            if path not in known:
                known.add(path)
                reached[path].append(piece)
                pending += edges[path]
    return reached


class Scales:
    """Decides one question for every file. Time is linear in the files and their imports."""

    def __init__(self, project: Project, question: Question) -> None:
        self._project, self._question = project, question
        self._graph, self._background = project.graph, project.background
        self._outlines = project.original_outlines

    def rulings(
        self,
        shown: Mapping[str, Sequence[Evidence]],
        concerns: Callable[[Evidence, str], bool] = lambda _pin, _script: True,
    ) -> dict[str, Ruling]:
        """`shown` has the evidence in each file's own code, as far as that may run.

        A program is decided by all that it loads, and a file by the programs that load it.
        """
        graph = self._graph
        own = {path: _strongest(pieces) for path, pieces in shown.items()}
        pieces = [(path, piece) for path in own for piece in (*own[path], *self._answer(path))]
        loaded = _spread(pieces, graph.importers)
        mains = (path for path in own if self._outlines[path].usage.has_main_guard)
        starts = graph.tops.union(mains)
        # A bot may have raised a pin. One that some program proves wrong counts for none.
        stale = {
            pin
            for start in starts
            if (proof := _undisputed([e for e in loaded[start] if e.what != ANSWER]))
            for pin in self.pins(start)
            if pin.dialect is not proof.dialect
        }
        programs = {}
        for start in starts:
            pins = (pin for pin in self.pins(start) if pin not in stale and concerns(pin, start))
            programs[start] = settle([*loaded[start], *pins])
        # Sharing a file with a program of the other version is a conflict, whatever proves that.
        handed_down = _spread(
            (
                (start, piece._replace(weight=min(piece.weight, Weight.SIGN)))
                for start, ruling in programs.items()
                for piece in ruling.evidence
            ),
            graph.imports,
        )
        return {path: self._ruling(path, own[path], handed_down[path]) for path in own}

    def _ruling(self, path: str, own: list[Evidence], of_programs: list[Evidence]) -> Ruling:
        question = self._question
        if proof := _undisputed(own):
            return Ruling(proof.dialect, (proof,))
        ruling = settle(of_programs)
        # Old code beside it is no reason to change a file that looks new itself.
        itself = settle(own)
        is_stated = any(piece.what == ANSWER for piece in ruling.evidence)
        looks_new = itself.dialect is question.new and itself.weight > Weight.HINT
        if ruling.dialect is question.old and looks_new and not is_stated:
            ruling = Ruling(Dialect.UNKNOWN, (*ruling.evidence, *itself.evidence))
        return self.answered(path, ruling)

    def answered(self, path: str, ruling: Ruling) -> Ruling:
        """The owner's answer for the file, if the ruling leaves the question open."""
        answer = self._answer(path) if ruling.dialect is Dialect.UNKNOWN else ()
        return Ruling(answer[0].dialect, answer) if answer else ruling

    def _answer(self, path: str) -> tuple[Evidence, ...]:
        options, past = set(self._question[1:]), self._background.past.get(path)
        stated = options & self._background.stated or options & (past.answers if past else set())
        return tuple(Evidence(dialect, Weight.SIGN, ANSWER) for dialect in stated)

    def pins(self, path: str) -> list[Evidence]:
        """Those of the nearest folder that has some."""
        parts, pins = path.split("/"), self._background.pins
        for depth in range(len(parts), -1, -1):
            near = pins.get("/".join(parts[:depth]), ())
            if found := [pin for pin in near if pin.dialect in self._question]:
                return found
        return []

    def may_run(self, piece: Evidence) -> bool:
        """Whether it lies outside every function, or a file that loads it mentions its function."""
        return not piece.function or self._is_mentioned(piece.path, piece.function)

    def discounted(self, piece: Evidence) -> Evidence:
        """What may never run proves nothing."""
        is_less = piece.weight is Weight.PROOF and not self.may_run(piece)
        return piece._replace(weight=Weight.SIGN) if is_less else piece

    @kept
    def _is_mentioned(self, path: str, function: str) -> bool:
        return any(function in self._words(file) for file in self._loaders(path, function))

    def _loaders(self, path: str, function: str) -> Iterator[str]:
        yield path
        yield from self._graph.importers[path]
        if function in self._all_words:  # This spares most walks of the graph.
            yield from self._graph.loading([path])

    @kept
    def _words(self, path: str) -> frozenset[str]:
        outline = self._outlines[path]
        imported = (target.rpartition(".")[2] for target in outline.imports)
        return self._variables[path].union(outline.attributes, outline.strings, imported)

    @cached_property
    def _variables(self) -> dict[str, frozenset[str]]:
        return self._project.scanned(variables_in) | self._project.scanned_originals(variables_in)

    @cached_property
    def _all_words(self) -> frozenset[str]:
        return frozenset().union(*map(self._words, self._outlines))

    def converted(
        self, rule: str, shows_old: Callable[[str], bool], looks_converted: Callable[[str], bool]
    ) -> set[str]:
        """The files that an earlier run took through the rule, and that have not gone back since.

        Where the rules of that run are not recorded, the file's text has to tell.
        """
        return {
            path
            for path, past in self._background.past.items()
            if path in self._outlines
            and (
                (past.is_edited or looks_converted(path)) and not shows_old(path)
                if past.applied is None
                else rule in past.applied and not (past.is_edited and shows_old(path))
            )
        }

    def history(
        self,
        now: Mapping[str, Sequence[Evidence]],
        originally: Mapping[str, Sequence[Evidence]],
        converted: Collection[str],
    ) -> dict[str, Sequence[Evidence]]:
        """The evidence of each file. What a rewrite has written shows nothing."""
        past = self._background.past
        return dict(now) | {
            path: [*pieces, *(now[path] if past[path].is_edited and path not in converted else ())]
            for path, pieces in originally.items()
        }

    def newcomers(self, migrated: Iterable[str]) -> frozenset[str]:
        """Files that run with migrated ones, and that may have been written for those."""
        found = self.unfamiliar(self._graph.programs_with(migrated))
        self._project.newcomers.update(found)
        return found

    def unfamiliar(self, paths: frozenset[str]) -> frozenset[str]:
        """Those of the files that no run has seen before their program was migrated."""
        past = self._background.past
        return frozenset(path for path in paths if path not in past or past[path].is_newcomer)
