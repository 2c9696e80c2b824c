"""Keeps the types of array arithmetic and the objects of `np.load`, where the source shows them."""

from collections.abc import Mapping
from typing import NamedTuple

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from . import pickles, promotion
from .pickles import Words


class _Signs(NamedTuple):
    operands: promotion.Operands = promotion.Operands()
    loads: tuple[tuple[bool, Words], ...] = ()  # Whether each reads objects, and its file.
    saved: tuple[Words, ...] = ()  # The files that it saves objects in.


class _Edits(NamedTuple):
    may_widen_floats: bool = False
    pickled: frozenset[int] = frozenset()
    literals: promotion.Casts | None = None


def _scan(module: Module) -> _Signs:
    facts = Facts.of(module, promotion.PREMISES)
    return _Signs(
        operands=promotion.operands_in(module),
        loads=tuple((load.reads_objects, load.name) for load in pickles.loads(facts)),
        saved=tuple(pickles.saved_objects(facts)),
    )


def _survey(project: Project) -> dict[str, _Edits]:
    scans = project.scanned(_scan)
    saved = {name for found in scans.values() for name in found.saved}
    rulings = Dialects(project).rulings
    edits = {
        path: _Edits(found.operands.may_widen_floats, _pickled(found, saved, rulings[path].dialect))
        for path, found in scans.items()
    }
    return {path: found for path, found in edits.items() if any(found)}


def _with_literals(project: Project, edits: Mapping[str, _Edits]) -> dict[str, _Edits]:
    operands = {path: found.operands for path, found in project.scanned(_scan).items()}
    casts = promotion.casts(project, operands)
    return {path: edits.get(path, _Edits())._replace(literals=casts[path]) for path in casts}


def _pickled(signs: _Signs, saved: set[Words], dialect: Dialect) -> frozenset[int]:
    """The loads that read objects, by number. Code for TF2 never had the old default."""
    return frozenset(
        number
        for number, (reads_objects, name) in enumerate(signs.loads)
        if dialect is not Dialect.TF2
        and (reads_objects or pickles.may_be_among(name, saved, dialect is Dialect.TF1))
    )


def _run(editor: Editor, edits: _Edits) -> None:
    facts = Facts.of(editor.module, promotion.PREMISES)
    promotion.cast(editor, edits.literals or {}, edits.may_widen_floats)
    for number, (call, *_) in enumerate(pickles.loads(facts)):
        if number in edits.pickled:
            editor.arguments(call).add("True", "allow_pickle")
            message = "`load` reads pickled objects, as before NumPy 1.16.3, which can run code."
            fix = "Remove `allow_pickle` if the file holds plain arrays, or is not your own."
            editor.report(call, Status.CHANGED, message, fix)


RULE = FileRule(
    name="numpy-arrays",
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Keep the result types of NumPy 1, and let `np.load` read objects.",
    explanation=(
        "A literal that does not fit an array of small integers still widens it, and `np.load` "
        "reads the objects that the program saved. The start-up call restores the rest of NumPy 1."
    ),
    before="import numpy as np\n\nshifted = np.ones(3, np.uint8) * 256\n",
    after="import numpy as np\n\nshifted = np.ones(3, np.uint8) * np.uint16(256)\n",
    run=_run,
    scan=_scan,
    survey=_survey,
    amend=_with_literals,
)
