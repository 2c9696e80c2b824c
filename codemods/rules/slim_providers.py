"""slim data providers to plain tf.data."""

from codemods.pipelines.legacy_api import SLIM_SOURCES
from codemods.project import Project
from codemods.rule import Phase, ProjectRule

NAME = "slim-providers"


def _run(project: Project) -> None:
    if project.uses_any(SLIM_SOURCES):
        from codemods.pipelines.conversion import convert

        convert(project, NAME, SLIM_SOURCES, sourceless=False)


RULE = ProjectRule(
    name=NAME,
    phase=Phase.PROVIDERS,
    run=_run,
    summary="Turn slim's DatasetDataProvider and parallel_read into plain tf.data.",
    explanation="""\
The files and the decoder still come from the slim `Dataset`. Each `get` becomes a call of that
decoder inside the map function, and a `prefetch_queue` becomes an iterator.""",
    before="",
    after="",
)
