"""Writes the start-up call, which gives a TF1 program the TensorFlow that it was written for."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.catalog import loads_estimator
from tfmigrate.codemods.analysis.apis.old_keras import is_standalone
from tfmigrate.codemods.analysis.programs.starts import StartUp, programs_of
from tfmigrate.codemods.analysis.programs.usage import START_UP
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import position

from .starts import Reach, reaches, starts

_FUNCTION = START_UP.rpartition(".")[2]
_ADDED = "Added the call that restores TF1 behaviour."
_CALLS = {
    StartUp.GRAPH: f"{_FUNCTION}()",
    StartUp.EAGER: f"{_FUNCTION}(eager=True)",
    StartUp.AS_SCRIPT: f'if __name__ == "__main__":  # Eager code imports this file.\n'
    f"    {_FUNCTION}()",
}


class _Plan(NamedTuple):
    form: StartUp
    reach: Reach
    keras: tuple[str, str] | None  # The version of standalone Keras, and what shows it.


def _survey(project: Project) -> dict[str, _Plan]:
    programs, outlines = programs_of(project), project.outlines
    keras = programs.keras
    forms = programs.start_ups | dict.fromkeys(keras.standing_in, StartUp.GRAPH)
    # An earlier release may have written the call, but below the import of Keras or Estimator.
    borrowers = {*keras.old, *programs.estimating}
    unmoved = {path for path in borrowers if any(map(_needs_call, outlines[path].imports))}
    survey: dict[str, _Plan] = {}
    for form in StartUp:
        lacking = (p for p in forms if START_UP not in outlines[p].uses or p in unmoved)
        paths = frozenset(path for path in lacking if forms[path] is form)
        enough = {StartUp.GRAPH, StartUp.EAGER} if form is StartUp.EAGER else {StartUp.GRAPH}
        prepared = frozenset(path for path in forms if forms[path] in enough)
        survey |= {
            path: _Plan(form, reach, keras.version(path) if path in keras.standing_in else None)
            for path, reach in reaches(project, paths, prepared).items()
        }
    return survey


def _add_call(editor: Editor, plan: _Plan) -> None:
    module, code, message = editor.module, _CALLS[plan.form], _ADDED
    if plan.keras:
        version, why = plan.keras
        code = f"{_FUNCTION}(keras={editor.string(version, module.tree.root)})"
        message = f"{_ADDED[:-1]}, as with Keras {version}: {why}."
    if (call := _ahead_of_imports(module)) is None:
        for start in starts(editor, plan.reach):
            start.call(editor, START_UP, code)
            editor.report(start.first, Status.CONVERTED, message)
    elif plan.keras and not any(keyword.arg == "keras" for keyword in call.keywords):
        editor.replace(call, code)
        editor.report(call, Status.CONVERTED, message)


def _needs_call(imported: str) -> bool:
    return is_standalone(imported) or loads_estimator(imported)


def _ahead_of_imports(module: Module) -> ast.Call | None:
    """The call that the file has, if it comes before every import that needs it."""
    calls = (module.tree.call_of(node) for node, name in module.references if name == START_UP)
    call = next(filter(None, calls), None)
    imports = (a for a in module.tree.nodes(ast.alias) if _needs_call(module.import_target(a)))
    return call if call and all(position(call) < position(alias) for alias in imports) else None


RULE = FileRule(
    name="tf1-behavior",
    phase=Phase.NAMES,
    ends_phase=True,
    summary="Restore TF 1.15's behaviour before a TF1 file builds anything.",
    explanation=(
        "Each TF1 file that builds something calls `restore_tf1_behavior()` after its imports, or "
        "ahead of an import that already needs it. The call selects graph mode and Keras 2, "
        "repairs tf-slim, and restores the results that TensorFlow has changed. Eager code passes "
        "`eager=True`, and standalone Keras its version. "
        "No file that a TF2 program imports changes that program's TensorFlow."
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
