"""One try at some scripts, on a draft of the project."""

from collections.abc import Collection
from contextlib import suppress

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project

from ..plan.hazards import MustKeep, MustMove
from ..plan.options import optional_moves
from ..plan.whole import NativePlan, plan_for
from ..prepare.moves import Liberties, prepared, spell_out
from ..prepare.passing import setting_methods
from ..study.builders import Builders
from ..study.code import ProgramCode
from ..study.obstacles import Obstacle, Why
from ..study.saved_graphs import check_saved_graphs
from ..study.uses import check_seeds
from ..write.writer import write
from .result import check_result

_OF_BRANCHES = (Why.CONDITIONAL, Why.AMBIGUOUS, Why.COLLECTION)


def converted(project: Project, scripts: Collection[str], may_redraw: bool) -> Project:
    """The draft, or an `Obstacle` is raised."""
    spelled = project.draft()
    code = spell_out(spelled, scripts, may_redraw)
    check_saved_graphs(code, project.graph_readers)
    try:
        draft = _written(spelled, code, Liberties(keeps_methods_whole=True), may_redraw)
    except Obstacle:
        if not setting_methods(Builders(code)):
            raise
        draft = _written(spelled, code, Liberties(), may_redraw)
    check_result(project, draft)
    spelled.adopt(draft)
    return spelled


def _written(
    spelled: Project, code: ProgramCode, liberties: Liberties, may_redraw: bool
) -> Project:
    rebound: set[str] = set()
    while True:
        draft = spelled.draft()
        try:
            builders = prepared(draft, code, liberties)
            plan = _shortest_plan(builders, rebound)
            write(draft, plan, check_seeds(builders.program, may_redraw))
        except Obstacle as obstacle:
            if not _widen(liberties, obstacle, rebound):
                raise
        else:
            return draft


def _widen(liberties: Liberties, obstacle: Obstacle, rebound: set[str]) -> bool:
    """Allows one more move that may clear the obstacle, if there is one left."""
    if isinstance(obstacle, MustKeep) and obstacle.owner not in {"", *liberties.keepers}:
        liberties.keepers.add(obstacle.owner)
    elif rebound - liberties.rebound:
        liberties.rebound |= rebound
    elif obstacle.why in _OF_BRANCHES and not liberties.settles_branches:
        liberties.settles_branches = True
    elif obstacle.why is Why.ITERATOR and not liberties.restarts_in_place:
        liberties.restarts_in_place = True
    elif obstacle.why is Why.UNFED and not liberties.splits_branches:
        liberties.splits_branches = True
    else:
        return False
    return True


def _shortest_plan(builders: Builders, rebound: set[str]) -> NativePlan:
    best, forced = _plan(builders, set(), rebound), set[Place]()
    for more in filter(None, list(optional_moves(best.pieces))):
        with suppress(Obstacle):
            plan = _plan(builders, forced | more, set())
            if plan.staging.length < best.staging.length:
                best, forced = plan, forced | more
    return best


def _plan(builders: Builders, forced: set[Place], rebound: set[str]) -> NativePlan:
    """Adds to `rebound` the variables that changed after the graph had read them."""
    while True:
        try:
            return plan_for(builders, forced)
        except Obstacle as obstacle:
            rebound.update([obstacle.name] * (obstacle.why is Why.REBOUND))
            if not isinstance(obstacle, MustMove) or forced.issuperset(obstacle.statements):
                raise
            forced.update(obstacle.statements)
