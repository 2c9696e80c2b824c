"""Calls that still run but give another result, where no spelling restores the old one."""

import ast
import re

from tfmigrate.codemods.analysis.dialects import Dialect
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import TF_VERSION_NAMES
from tfmigrate.codemods.analysis.programs import programs_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.seeds import is_seeded
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

_MEANS_ONE = re.compile(r"1(\.\d*)*")


def _survey(project: Project) -> dict[str, tuple[bool, bool]]:
    """For a TF1 file: whether its owner used tf.data, and asked for the version in TF1's days."""
    programs, found = programs_of(project), {}
    for path in programs.of_dialect(programs.loading, Dialect.TF1):
        first = project.first_outlines[path]
        has_datasets = any(use.startswith(("tf.data.", "tf.contrib.data.")) for use in first.uses)
        asks_version = any(use.startswith(TF_VERSION_NAMES) for use in first.uses)
        knows_tf2 = asks_version and any(".compat.v" in name for name in first.usage.names)
        found[path] = has_datasets, asks_version and not knows_tf2
    return {path: reasons for path, reasons in found.items() if any(reasons)}


def _check(editor: Editor, reasons: tuple[bool, bool]) -> None:
    module, (has_datasets, asks_version) = editor.module, reasons
    if has_datasets:
        _report_shuffles(editor)
    for node, _ in module.references if asks_version else ():
        version: ast.expr = node
        while module.api(version) not in TF_VERSION_NAMES and isinstance(version, ast.Attribute):
            version = version.value
        if module.api(version) in TF_VERSION_NAMES:
            _pin_version(editor, version)


def _report_shuffles(editor: Editor) -> None:
    module, facts = editor.module, Facts.of(editor.module)
    repeats = any(node.attr == "repeat" for node in module.tree.nodes(ast.Attribute))
    for call in map(facts.at, module.tree.nodes(ast.Call)):
        is_shuffle = call.called_api.endswith(".shuffle_and_repeat") or (
            repeats
            and call.called_method == "shuffle"
            and Kind.DATASET in facts.types.of(call).kinds
        )
        if is_shuffle and is_seeded(facts.values, call):
            message = (
                "With repeat(), this seed gives another order than in TF 1.15; "
                "it is still repeatable."
            )
            editor.report(call.node, Status.CHANGED, message)


def _pin_version(editor: Editor, version: ast.expr) -> None:
    """`if tf.__version__[0] != "1": raise` must go on taking the branch that was migrated."""
    for outer in editor.module.tree.ancestors(version):
        match outer:
            case (
                ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.Constant(wanted)])
                | ast.Compare(ast.Constant(wanted), [ast.Eq() | ast.NotEq()])
                | ast.Call(ast.Attribute(attr="startswith"), [ast.Constant(wanted)])
            ):
                break
    else:
        return
    if _MEANS_ONE.fullmatch(str(wanted)):
        # Given the node as a part, the template also takes the place of that node's new name.
        editor.rewrite(version, editor.string("1.15.5", version), version)
        message = "This test for TensorFlow 1 now sees 1.15.5, whose behaviour the program keeps."
        editor.report(version, Status.CHANGED, message, "Remove the test.")


RULE = FileRule(
    name="changed-results",
    phase=Phase.NAMES,
    summary="Report results that differ from TF 1.15, and keep tests for version 1 passing.",
    explanation=(
        "A seeded dataset shuffle that is repeated gives another order than it did. A test that "
        "TensorFlow's version is 1 sees 1.15.5, so that the migrated branch still runs."
    ),
    before="""\
import tensorflow as tf

assert tf.__version__.startswith("1.")
session = tf.Session()
""",
    after="""\
import tensorflow as tf

assert "1.15.5".startswith("1.")
session = tf.Session()
""",
    run=_check,
    survey=_survey,
)
