"""Scans each file for arrays that NumPy now treats differently, and edits those that have some."""

import ast
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.libraries.calls import add_keyword
from tfmigrate.codemods.rules.moved_names import spell
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from . import pickles, promotion
from .ragged import SHOWN, Clues, Raggedness, callee_name, is_plain_conversion
from .scalars import used_as_numbers

RULE_NAME = "numpy-arrays"
_SHIM = "tfmigrate_compat.numpy1"
_GIVES_ARRAYS = {"run", "eval", "predict", "predict_classes"}
_PREMISES = Premises(owns_attributes=True)


class ArraySigns(NamedTuple):
    needs_edit: bool = False  # Whatever other files show.
    has_loads: bool = False
    converted: Clues = frozenset()  # What would make a list that becomes an array ragged,
    saved: Clues = frozenset()  # and one that is saved.


class Evidence(NamedTuple):
    clues: Clues  # Those of the file that hold.
    saves_objects: bool  # Some file of the tree does.


def scan(module: Module) -> ArraySigns:
    has_numpy = "np." in module.text or "numpy" in module.text
    if not has_numpy and _GIVES_ARRAYS.isdisjoint(a.attr for a in module.tree.nodes(ast.Attribute)):
        return ArraySigns()
    facts = Facts.of(module, _PREMISES)
    raggedness = Raggedness(facts)
    loads = [is_shown for _, is_shown in pickles.loads(facts)]
    conversions = list(raggedness.conversions())
    saved = {
        clue for call, _, clues in conversions if callee_name(call) == "save" for clue in clues
    }
    signs = ArraySigns(
        needs_edit=any(loads)
        or any(used_as_numbers(facts))
        or (has_numpy and any(promotion.casts(facts))),
        has_loads=bool(loads),
        converted=frozenset(clue for _, _, clues in conversions for clue in clues),
        saved=frozenset(saved | {SHOWN} if pickles.saves_dictionary(facts) else saved),
    )
    module.forget_analyses()
    return signs


def plan(project: Project, scans: Mapping[str, ArraySigns]) -> dict[str, Evidence]:
    holding = _holding(project, scans)
    saves_objects = any(not holding.isdisjoint(found.saved) for found in scans.values())
    return {
        path: Evidence(found.converted & holding, saves_objects)
        for path, found in scans.items()
        if found.needs_edit or found.converted & holding or (found.has_loads and saves_objects)
    }


def _consequences(project: Project, scans: Mapping[str, ArraySigns]) -> dict[str, set[str]]:
    """The clues that follow from each clue. Only files that can answer an open one are parsed."""

    @cache
    def raggedness(path: str) -> Raggedness:
        return Raggedness(Facts.of(project.module(path), _PREMISES))

    consequences = defaultdict(set)
    asked: set[tuple[str, str]] = set()
    pending = [(path, clue) for path, found in scans.items() for clue in found.converted]
    for asker, clue in pending:
        name, _, place = clue[:-1].partition("(")
        graph = project.graph
        near = graph.importers[asker] if place else graph.imports[asker]
        for path in (asker, *near) if clue != SHOWN else ():
            text = project.sources[path].text
            definitions = text.count(f"def {name}(")
            can_answer = text.count(f"{name}(") > definitions if place else definitions
            if can_answer and (path, clue) not in asked:
                asked.add((path, clue))
                for condition in raggedness(path).conditions(clue):
                    consequences[condition].add(clue)
                    pending.append((path, condition))
    return consequences


def _holding(project: Project, scans: Mapping[str, ArraySigns]) -> set[str]:
    consequences = _consequences(project, scans)
    holding, pending = {SHOWN}, [SHOWN]
    while pending:
        new = set(consequences.pop(pending.pop(), ())) - holding
        holding |= new
        pending += new
    return holding


def convert(editor: Editor, evidence: Evidence) -> None:
    facts = Facts.of(editor.module, _PREMISES)

    def wrap(node: ast.expr, function: str, message: str) -> None:
        name = spell(editor, function, node)
        editor.replace(node, lambda text: f"{name}({text})")
        editor.report(RULE_NAME, node, Status.CONVERTED, message)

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
            editor.report(RULE_NAME, call, Status.CONVERTED, message)
    for call, is_shown in pickles.loads(facts):
        if is_shown or evidence.saves_objects:
            add_keyword(editor, call, "allow_pickle=True")
            message = "`load` still reads pickled objects, as it did before NumPy 1.16.3."
            editor.report(RULE_NAME, call, Status.CONVERTED, message)
