"""Sessions that only drain data, to eager loops."""

from codemods.project import Project
from codemods.rule import Phase, ProjectRule

NAME = "eager-loops"


def _run(project: Project) -> None:
    if project.uses_any(["tf.Session", "tf.InteractiveSession"]):
        from codemods.sessions.eager import make_eager

        make_eager(project, NAME)


RULE = ProjectRule(
    name=NAME,
    phase=Phase.EAGER,
    run=_run,
    summary="Turn a Session that only drains a one-shot iterator into an eager loop.",
    explanation="""\
The loop still gets writable NumPy values. A program with any other use for a graph keeps its
Session, as does one whose results would change eagerly: a seeded shuffle, or `==` on tensors.""",
    before="",
    after="",
)
