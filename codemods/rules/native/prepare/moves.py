"""Plays the moves, each on facts of the text that the one before it left."""

from collections.abc import Collection

from tfmigrate.codemods.analysis.project import Project

from ..study.builders import Builders
from ..study.code import ProgramCode
from ..study.uses import check_names
from ..write.desk import Desk
from .batches import name_batches, return_iterators
from .fetches import inline_fetches, pass_runs
from .hoisting import name_passed_tensors
from .metrics import split_metrics
from .training import spell_out_gradients

_MOVES = (
    *(return_iterators, name_batches, split_metrics, inline_fetches, pass_runs),
    *(name_passed_tensors, spell_out_gradients),
)


def prepared(draft: Project, scripts: Collection[str]) -> Builders:
    code = ProgramCode(draft, scripts)
    check_names(code)
    builders = Builders(code)
    for move in _MOVES:
        desk = Desk(draft, builders.program)
        move(desk, builders)
        if desk.commit():
            builders = Builders(ProgramCode(draft, scripts))
    return builders
