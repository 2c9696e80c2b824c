"""Plays the moves, each on facts of the text that the one before it left."""

from collections.abc import Collection

from tfmigrate.codemods.analysis.project import Project

from ..study.builders import Builders
from ..study.code import ProgramCode
from ..study.roles import Role
from ..study.uses import check_names, check_seeds
from ..write.desk import Desk
from .batches import name_batches, return_iterators
from .fetches import inline_fetches, pass_runs
from .hoisting import name_lookups, name_passed_tensors
from .inputs import name_inputs
from .leftovers import drop_leftovers
from .metrics import split_metrics
from .slim_training import spell_out_train_ops
from .supervision import spell_out_supervision
from .training import spell_out_gradients

_BY_NAME = (drop_leftovers, spell_out_train_ops, spell_out_supervision, name_inputs)
_BY_STUDY = (
    *(return_iterators, name_batches, split_metrics, inline_fetches, pass_runs),
    *(name_passed_tensors, name_lookups, spell_out_gradients),
)


def prepared(draft: Project, scripts: Collection[str], may_redraw: bool) -> Builders:
    code = ProgramCode(draft, scripts)
    check_names(code, [Role.OUTDATED])
    check_seeds(code, may_redraw)
    for spell_out in _BY_NAME:
        desk = Desk(draft, code)
        spell_out(desk, code)
        code = ProgramCode(draft, scripts) if desk.commit() else code
    check_names(code)
    builders = Builders(code)
    for move in _BY_STUDY:
        desk = Desk(draft, builders.program)
        move(desk, builders)
        if desk.commit():
            builders = Builders(ProgramCode(draft, scripts))
    return builders
