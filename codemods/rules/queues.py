"""Queue pipelines to plain tf.data."""

from codemods.pipelines.legacy_api import BATCHES, PRODUCERS
from codemods.project import Project
from codemods.rule import Phase, ProjectRule

NAME = "queues"


def _run(project: Project) -> None:
    if project.uses_any([*PRODUCERS, *BATCHES]):
        from codemods.pipelines.conversion import convert

        convert(project, NAME, PRODUCERS, sourceless=True)


RULE = ProjectRule(
    name=NAME,
    phase=Phase.PIPELINES,
    run=_run,
    summary="Turn producers, readers and batch calls into plain tf.data.",
    explanation="""\
The statements between the read and the batch move into a map function, with their names and
comments. A pipeline may cross functions, classes and files; a helper whose signature changes is
changed with every caller, and reported. A pipeline converts whole or not at all.""",
    before="",
    after="",
)
