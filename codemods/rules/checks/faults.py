"""How a check is declared, and the one name that stands for all checks."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.expectations import FeatureSpec, RawUse
from tfmigrate.codemods.analysis.apis.feature_specs import where
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.rules.rule import Check, Phase, RuleGroup

from .inspection import Inspection, inspection_of

_EXAMPLE = """\
import tensorflow as tf

FEATURES = {"label": tf.io.FixedLenFeature([], tf.uint8)}
"""


class Fault(NamedTuple):
    at: Place | FeatureSpec | RawUse
    cause: str
    symptom: str
    fix: str  # Code.
    status: Status = Status.LEFT

    def finding(self, rule: str) -> Finding:
        at, message = self.at, f"{self.cause}. You would see: {self.symptom}"
        path, line = where(at) if isinstance(at, Place) else (at.path, at.line)
        return Finding(path, line, rule, self.status, message, self.fix)


def check(
    name: str,
    faults_in: Callable[[Inspection], Iterable[Fault]],
    *,
    summary: str,
    explanation: str,
    example: str,
) -> Check:
    """`example` is a faulty program, less its import of TensorFlow."""

    def find(project: Project) -> list[Finding]:
        return sorted({fault.finding(name) for fault in faults_in(inspection_of(project))})

    program = f"import tensorflow as tf\n\n{example}"
    return Check(
        name=name,
        phase=Phase.CHECKS,
        find=find,
        summary=summary,
        explanation=explanation,
        before=program,
        after=program,
    )


RULE = RuleGroup(
    name="faults",
    phase=Phase.CHECKS,
    includes=lambda rule: isinstance(rule, Check),
    summary="Report the faults in input pipelines that `tfmigrate check` knows.",
    explanation="""\
These were faults on TensorFlow 1 as well. Nothing is edited; each finding gives the cause, the
error that you would see, and the fix.""",
    before=_EXAMPLE,
    after=_EXAMPLE,
)
