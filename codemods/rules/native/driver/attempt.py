"""One try at some scripts, on a draft of the project."""

from collections.abc import Collection

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project

from ..plan.hazards import MustKeep, MustMove
from ..plan.whole import NativePlan, plan_for
from ..prepare.moves import Liberties, prepared, spell_out
from ..study.builders import Builders
from ..study.obstacles import Obstacle, Why
from ..study.saved_graphs import check_saved_graphs
from ..study.uses import check_seeds
from ..write.writer import write
from .result import check_result

_OF_BRANCHES = (Why.CONDITIONAL, Why.AMBIGUOUS, Why.COLLECTION)


def converted(project: Project, scripts: Collection[str], may_redraw: bool) -> Project:
    """The draft, or an `Obstacle` is raised."""
    spelled, liberties = project.draft(), Liberties()
    code = spell_out(spelled, scripts, may_redraw)
    check_saved_graphs(code, project.graph_readers)
    while True:
        draft = spelled.draft()
        try:
            builders = prepared(draft, code, liberties)
            write(draft, _plan(builders), check_seeds(builders.program, may_redraw))
        except Obstacle as obstacle:
            if isinstance(obstacle, MustKeep) and obstacle.owner not in {"", *liberties.keepers}:
                liberties.keepers.add(obstacle.owner)
            elif obstacle.why in _OF_BRANCHES and not liberties.settles_branches:
                liberties.settles_branches = True
            elif obstacle.why is Why.UNFED and not liberties.splits_branches:
                liberties.splits_branches = True
            else:
                raise
        else:
            check_result(project, draft)
            spelled.adopt(draft)
            return spelled


def _plan(builders: Builders) -> NativePlan:
    forced: set[Place] = set()
    while True:
        try:
            return plan_for(builders, forced)
        except MustMove as obstacle:
            if forced.issuperset(obstacle.statements):
                raise
            forced.update(obstacle.statements)
