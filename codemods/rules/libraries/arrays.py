"""Keeps arrays behaving as they did in NumPy 1, where the source shows a difference."""

import ast
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.arrays import may_have_arrays
from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell

from . import pickles, promotion
from .pickles import Words
from .ragged import SHOWN, Clue, Clues, Raggedness, answerable, callee_name, is_plain_conversion
from .scalars import used_as_numbers

_SHIM = "tfmigrate_compat.numpy1"
_PREMISES = Premises(owns_attributes=True)


class _Signs(NamedTuple):
    answers: frozenset[tuple[str, bool]]  # As `answerable` gives them.
    needs_edit: bool = False  # Whatever other files show.
    loads: tuple[tuple[bool, Words], ...] = ()  # Whether each reads objects, and its file.
    converted: Clues = frozenset()  # What would make a list that becomes an array ragged,
    saved: tuple[tuple[Words, Clues], ...] = ()  # and one that is saved in this file.


class _Evidence(NamedTuple):
    clues: Clues  # Those of the file that hold.
    pickled: frozenset[int]  # The loads of objects, by number.


def _scan(module: Module) -> _Signs:
    if not may_have_arrays(module):
        return _Signs(answerable(module))
    facts = Facts.of(module, _PREMISES)
    conversions = list(Raggedness(facts).conversions())
    saved = [(name, frozenset({SHOWN})) for name in pickles.saved_dictionaries(facts)]
    saved += (
        (pickles.name_of(facts, argument_at(call, 0, "file")), clues)
        for call, _, clues in conversions
        if callee_name(call) == "save"
    )
    return _Signs(
        answerable(module),
        needs_edit=any(used_as_numbers(facts)) or any(promotion.casts(facts)),
        loads=tuple((load.reads_objects, load.name) for load in pickles.loads(facts)),
        converted=frozenset(clue for _, _, clues in conversions for clue in clues),
        saved=tuple(saved),
    )


def _survey(project: Project) -> dict[str, _Evidence]:
    scans = project.scanned(_scan)
    consequences = _consequences(project, scans)
    reached = [SHOWN]
    for clue in reached:
        reached += consequences.pop(clue, ())
    holding = frozenset(reached)
    saved = {name for found in scans.values() for name, clues in found.saved if clues & holding}
    rulings = Dialects(project).rulings
    evidence = {
        path: _Evidence(found.converted & holding, _pickled(found, saved, rulings[path].dialect))
        for path, found in scans.items()
    }
    return {path: found for path, found in evidence.items() if any(found) or scans[path].needs_edit}


def _pickled(signs: _Signs, saved: set[Words], dialect: Dialect) -> frozenset[int]:
    """The loads that read objects. Code for TF2 never had the old default."""
    return frozenset(
        number
        for number, (reads_objects, name) in enumerate(signs.loads)
        if dialect is not Dialect.TF2
        and (reads_objects or pickles.may_be_among(name, saved, dialect is Dialect.TF1))
    )


def _consequences(project: Project, scans: Mapping[str, _Signs]) -> dict[Clue, set[Clue]]:
    """The clues that follow from each clue. Only files that can answer an open one are parsed."""

    @cache
    def raggedness(path: str) -> Raggedness:
        return Raggedness(Facts.of(project.module(path), _PREMISES))

    consequences = defaultdict(set)
    asked: set[tuple[str, Clue]] = set()
    pending = [(path, clue) for path, found in scans.items() for clue in found.converted]
    for asker, clue in pending:
        is_result = clue.parameter is None
        near = project.graph.imports if is_result else project.graph.importers
        for path in (asker, *near[asker]):
            if (clue.function, is_result) in scans[path].answers and (path, clue) not in asked:
                asked.add((path, clue))
                for condition in raggedness(path).conditions(clue):
                    consequences[condition].add(clue)
                    pending.append((path, condition))
    return consequences


def _run(editor: Editor, evidence: _Evidence) -> None:
    facts = Facts.of(editor.module, _PREMISES)

    def wrap(node: ast.expr, function: str, message: str) -> None:
        editor.rewrite(node, "{}({})", spell(editor, function, node), node)
        editor.report(node, Status.CONVERTED, message)

    for node in used_as_numbers(facts):
        wrap(node, "numpy:squeeze", "An array of one element still stands for its number.")
    for node, function in promotion.casts(facts):
        wrap(node, function, "This arithmetic keeps the type that it had in NumPy 1.")
    message = "Items of different shapes still make an array of objects."
    for call, data, clues in Raggedness(facts).conversions():
        if SHOWN not in clues and clues.isdisjoint(evidence.clues):
            continue
        if not is_plain_conversion(facts.at(call)):
            wrap(data, f"{_SHIM}:asarray", message)
        elif len(call.args) == 1 and not call.keywords:
            name = editor.module.library_name(call.func).removeprefix("numpy.")
            editor.replace(call.func, spell(editor, f"{_SHIM}:{name}", call))
            editor.report(call, Status.CONVERTED, message)
    for number, (call, *_) in enumerate(pickles.loads(facts)):
        if number in evidence.pickled:
            editor.arguments(call).add("True", "allow_pickle")
            message = "`load` reads pickled objects, as before NumPy 1.16.3, which can run code."
            fix = "Remove `allow_pickle` if the file holds plain arrays, or is not your own."
            editor.report(call, Status.CHANGED, message, fix)


RULE = FileRule(
    name="numpy-arrays",
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Keep ragged arrays, one-element arrays and result types as in NumPy 1.",
    explanation=(
        "Where the source shows it, a ragged list still makes an array of objects, an array of one "
        "element still passes as a number, arithmetic keeps its type, and `np.load` reads objects."
    ),
    before="import numpy as np\n\nindex = int(np.random.rand(1) * 10)\n",
    after="import numpy as np\n\nindex = int(np.squeeze(np.random.rand(1) * 10))\n",
    run=_run,
    scan=_scan,
    survey=_survey,
)
