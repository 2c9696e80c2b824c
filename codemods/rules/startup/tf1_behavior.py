"""Writes the start-up call, which gives a TF1 program the TensorFlow that it was written for."""

from tfmigrate.codemods.analysis.programs.starts import StartUp, programs_of
from tfmigrate.codemods.analysis.programs.usage import START_UP
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from .starts import Reach, reaches, starts

_HOME, _, _FUNCTION = START_UP.rpartition(".")
_CALLS = {
    StartUp.GRAPH: f"{_FUNCTION}()",
    StartUp.EAGER: f"{_FUNCTION}(eager=True)",
    StartUp.AS_SCRIPT: f'if __name__ == "__main__":  # Eager code imports this file.\n'
    f"    {_FUNCTION}()",
}


def _survey(project: Project) -> dict[str, tuple[StartUp, Reach]]:
    forms, outlines = programs_of(project).start_ups, project.outlines
    survey: dict[str, tuple[StartUp, Reach]] = {}
    for form in StartUp:
        paths = frozenset(p for p in forms if forms[p] is form and START_UP not in outlines[p].uses)
        enough = {StartUp.GRAPH, StartUp.EAGER} if form is StartUp.EAGER else {StartUp.GRAPH}
        prepared = frozenset(path for path in forms if forms[path] in enough)
        survey |= {path: (form, reach) for path, reach in reaches(project, paths, prepared).items()}
    return survey


def _add_call(editor: Editor, plan: tuple[StartUp, Reach]) -> None:
    form, reach = plan
    for start in starts(editor.module, reach):
        start.add(editor, f"from {_HOME} import {_FUNCTION}", "", _CALLS[form])
        editor.report(start.first, Status.CONVERTED, "Added the call that restores TF1 behaviour.")


RULE = FileRule(
    name="tf1-behavior",
    phase=Phase.NAMES,
    ends_phase=True,
    summary="Restore TF 1.15's behaviour before a TF1 file builds anything.",
    explanation=(
        "Each TF1 file that builds something calls `restore_tf1_behavior()` after its imports, or "
        "ahead of an import that already needs it. The call selects graph mode and Keras 2, "
        "repairs tf-slim, and restores the results that TensorFlow has changed. Eager code passes "
        "`eager=True`. No file that a TF2 program imports changes that program's TensorFlow."
    ),
    before="""\
import tensorflow as tf

x = tf.placeholder(tf.float32)
""",
    after="""\
import tensorflow as tf
from tfmigrate_compat.tf1 import restore_tf1_behavior

restore_tf1_behavior()

x = tf.placeholder(tf.float32)
""",
    run=_add_call,
    survey=_survey,
)
