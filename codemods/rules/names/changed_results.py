"""Calls that still run but give another result, where no spelling restores the old one."""

import ast

from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from .exact_classes import keep_class_tests
from .unrestored import report_unrestored
from .version_tests import pin_existence, pin_versions


def _survey(project: Project) -> dict[str, tuple[bool, bool]]:
    """For a TF1 file: whether it uses tf.data eagerly, and was written for TF2 as well."""
    programs, outlines = programs_of(project), project.original_outlines
    return {
        path: (
            path not in programs.in_graph_mode
            and any(
                use.startswith(("tf.data.", "tf.contrib.data.")) for use in outlines[path].uses
            ),
            any(".compat.v" in name for name in outlines[path].usage.names),
        )
        for path in programs.loading
        if programs.versions.reading(project.rule, path).dialect is Dialect.TF1
    }


def _check(editor: Editor, past: tuple[bool, bool]) -> None:
    has_datasets, knows_tf2 = past
    if has_datasets:
        _report_shuffles(editor)
    report_unrestored(editor)
    keep_class_tests(editor)
    pin_versions(editor, knows_tf2)
    if not knows_tf2:
        pin_existence(editor)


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


RULE = FileRule(
    name="changed-results",
    phase=Phase.NAMES,
    summary="Report results that differ from TF 1.15, and keep tests for version 1 passing.",
    explanation=(
        "The few ops that the start-up call cannot restore are reported where they are used. "
        "In eager code, a seeded shuffle that is repeated gives another order. A test of "
        "TensorFlow's version that would now go the other way keeps its result, or goes if it "
        "only stopped the program. `hasattr` still finds a name that was moved, so that the "
        "migrated branch runs. `type(x) == tf.Tensor` "
        "becomes `tf.is_symbolic_tensor(x)`, since a graph's tensors are of a subclass now."
    ),
    before="""\
import tensorflow as tf

assert tf.__version__.startswith("1.")
session = tf.Session()
""",
    after="""\
import tensorflow as tf

session = tf.Session()
""",
    run=_check,
    survey=_survey,
)
