"""One try at some scripts, on a draft of the project."""

from collections.abc import Collection
from contextlib import suppress

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project

from ..plan.hazards import MustKeep, MustMove
from ..plan.options import optional_moves
from ..plan.steps import MustOpen
from ..plan.whole import NativePlan, plan_for
from ..prepare.moves import Liberties, prepared, spell_out
from ..prepare.passing import setting_methods
from ..study.builders import Builders
from ..study.code import ProgramCode
from ..study.obstacles import Obstacle, Why
from ..study.saved_graphs import check_saved_graphs
from ..study.uses import seeds_in_use
from ..write.writer import write
from .result import check_result

_OF_BRANCHES = (Why.CONDITIONAL, Why.AMBIGUOUS, Why.COLLECTION)
_OF_SEEDS = (Why.GRAPH_SEED, Why.SEEDED, Why.DRAWN_AGAIN)


def converted(project: Project, scripts: Collection[str], may_redraw: bool) -> Project:
    """The draft, or an `Obstacle` is raised. Other draws are the last resort."""
    try:
        return _converted(project, scripts, redraws=False)
    except Obstacle as obstacle:
        if not (may_redraw and obstacle.why in _OF_SEEDS):
            raise
    return _converted(project, scripts, redraws=True)


def _converted(project: Project, scripts: Collection[str], redraws: bool) -> Project:
    spelled = project.draft()
    code = spell_out(spelled, scripts, redraws)
    check_saved_graphs(code, project.graph_readers)
    try:
        draft = _written(spelled, code, Liberties(keeps_methods_whole=True), redraws)
    except Obstacle:
        if not setting_methods(Builders(code)):
            raise
        draft = _written(spelled, code, Liberties(), redraws)
    check_result(project, draft)
    spelled.adopt(draft)
    return spelled


def _written(spelled: Project, code: ProgramCode, liberties: Liberties, redraws: bool) -> Project:
    while True:
        draft = spelled.draft()
        planner = _Planner(liberties.traces_once)
        try:
            builders = prepared(draft, code, liberties)
            plan = planner.shortest_plan(builders)
            write(draft, plan, seeds_in_use(builders.program) if redraws else [])
        except Obstacle as obstacle:
            if not _widen(liberties, obstacle, planner.rebound):
                raise
        else:
            return draft


def _widen(liberties: Liberties, obstacle: Obstacle, rebound: set[str]) -> bool:
    """Allows one more move that may clear the obstacle, if there is one left."""
    if isinstance(obstacle, MustKeep) and obstacle.owner not in {"", *liberties.keepers}:
        liberties.keepers.add(obstacle.owner)
    elif isinstance(obstacle, MustOpen) and obstacle.helpers - liberties.opened:
        liberties.opened |= obstacle.helpers
    elif rebound - liberties.rebound:
        liberties.rebound |= rebound
    elif obstacle.why in _OF_BRANCHES and not liberties.settles_branches:
        liberties.settles_branches = True
    elif obstacle.why is Why.ITERATOR and not liberties.restarts_in_place:
        liberties.restarts_in_place = True
    elif obstacle.why is Why.UNFED and not liberties.splits_branches:
        liberties.splits_branches = True
    elif obstacle.why is Why.PYTHON_EFFECT and not liberties.traces_once:
        liberties.traces_once = True
    else:
        return False
    return True


class _Planner:
    def __init__(self, traces_once: bool) -> None:
        self._traces_once = traces_once
        self.rebound: set[str] = set()  # The variables that changed after the graph had read them.

    def shortest_plan(self, builders: Builders) -> NativePlan:
        best, forced = self._plan(builders, set()), set[Place]()
        for more in filter(None, list(optional_moves(best.pieces))):
            with suppress(Obstacle):
                plan = _Planner(self._traces_once)._plan(builders, forced | more)
                if plan.staging.length < best.staging.length:
                    best, forced = plan, forced | more
        return best

    def _plan(self, builders: Builders, forced: set[Place]) -> NativePlan:
        while True:
            try:
                return plan_for(builders, forced, self._traces_once)
            except Obstacle as obstacle:
                self.rebound.update([obstacle.name] * (obstacle.why is Why.REBOUND))
                if not isinstance(obstacle, MustMove) or forced.issuperset(obstacle.statements):
                    raise
                forced = forced | set(obstacle.statements)
