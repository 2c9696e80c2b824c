"""Plays the moves, each on facts of the text that the one before it left."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from tfmigrate.codemods.analysis.project import Project

from ..study.builders import Builders
from ..study.code import ProgramCode
from ..study.roles import Role
from ..study.uses import check_names
from ..write.desk import Desk
from .batches import join_branches, name_batches, return_iterators, return_tails
from .branches import choose_values, settle_branches, split_branches
from .cell_states import detach_zero_states
from .fed_datasets import wrap_fed_datasets
from .fetches import inline_aliases, inline_fetches, pass_runs, read_variables_apart
from .growing import branch_runs, feed_nests_whole
from .hoisting import name_lookups, name_passed_tensors
from .inputs import name_inputs, rename_feeds
from .leftovers import drop_leftovers, drop_written_graphs
from .metrics import split_metrics
from .passing import inline_properties, mark_static_methods, pass_attributes, return_attributes
from .profiling import drop_run_tracing
from .records import return_parts, unpack_records, unpack_results
from .restarting import restart_in_place
from .reuse import clear_reused_names, rename_apart
from .seeding import number_draws
from .slim_training import spell_out_train_ops
from .supervision import spell_out_supervision
from .training import part_updates, spell_out_gradients

_BY_NAME = (
    *(drop_leftovers, drop_run_tracing, drop_written_graphs),
    *(spell_out_train_ops, spell_out_supervision, name_inputs, rename_feeds),
)
_BY_STUDY = (
    *(mark_static_methods, branch_runs, feed_nests_whole, wrap_fed_datasets),
    *(inline_properties, return_parts, unpack_records, unpack_results, pass_attributes),
    *(join_branches, return_iterators, return_tails, name_batches, split_metrics),
    *(detach_zero_states, inline_fetches, pass_runs, inline_fetches, inline_aliases),
    *(read_variables_apart, name_passed_tensors, name_lookups, part_updates, spell_out_gradients),
)
# Each time, these go one level further.
_REPEATED = {inline_properties, return_parts, unpack_records, pass_attributes, return_attributes}
_REPEATED |= {return_iterators, return_tails, name_batches, split_branches, restart_in_place}
_MOST_LEVELS = 8


@dataclass
class Liberties:
    """Further moves, each taken only after a try without it has failed."""

    keeps_methods_whole: bool = False  # This one is tried first.
    keepers: set[str] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)
    rebound: set[str] = field(default_factory=set)
    settles_branches: bool = False
    splits_branches: bool = False
    restarts_in_place: bool = False
    traces_once: bool = False


def spell_out(draft: Project, scripts: Collection[str], redraws: bool) -> ProgramCode:
    code = ProgramCode(draft, scripts)
    check_names(code, [Role.OUTDATED])
    for move in _BY_NAME if redraws else (number_draws, *_BY_NAME):
        desk = Desk(draft, code)
        move(desk, code)
        code = ProgramCode(draft, scripts) if desk.commit() else code
    check_names(code)
    return code


def prepared(draft: Project, code: ProgramCode, liberties: Liberties) -> Builders:
    builders = Builders(code, liberties.keepers, liberties.opened)
    first: list[Callable[[Desk, Builders], None]] = []
    first += [settle_branches, clear_reused_names] * liberties.settles_branches
    first += [partial(rename_apart, names=liberties.rebound)] * bool(liberties.rebound)
    first += [return_attributes] * liberties.keeps_methods_whole
    first += [restart_in_place] * liberties.restarts_in_place
    first += [split_branches] * liberties.splits_branches
    for move in (*first, *_BY_STUDY, *[choose_values] * liberties.settles_branches):
        for _ in range(_MOST_LEVELS if move in _REPEATED else 1):
            desk = Desk(draft, builders.program)
            move(desk, builders)
            if not desk.commit():
                break
            edited = ProgramCode(draft, code.scripts)
            builders = Builders(edited, liberties.keepers, liberties.opened)
    return builders
