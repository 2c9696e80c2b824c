"""One try at some scripts, on a draft of the project."""

from collections.abc import Collection

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project

from ..plan.hazards import MustMove
from ..plan.whole import NativePlan, plan_for
from ..prepare.moves import prepared
from ..study.builders import Builders
from ..study.saved_graphs import check_saved_graphs
from ..study.uses import check_seeds
from ..write.writer import write


def converted(project: Project, scripts: Collection[str], may_redraw: bool) -> Project:
    """The draft, or an `Obstacle` is raised."""
    draft = project.draft()
    builders = prepared(draft, scripts, may_redraw)
    check_saved_graphs(builders.program, project.graph_readers)
    plan = _plan(builders)
    write(draft, plan, check_seeds(builders.program, may_redraw))
    return draft


def _plan(builders: Builders) -> NativePlan:
    forced: set[Place] = set()
    while True:
        try:
            return plan_for(builders, forced)
        except MustMove as obstacle:
            if forced.issuperset(obstacle.statements):
                raise
            forced.update(obstacle.statements)
