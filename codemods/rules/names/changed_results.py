"""Calls that still run but give another result, where no spelling restores the old one."""

import ast
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import TF_VERSION_NAMES
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.seeds import is_seeded
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from .datasets import is_dataset
from .programs import FileFacts
from .spelling import quoted
from .successors import Dialect

RULE_NAME = "changed-results"
_SUSPECT = re.compile(r"(?i)shuffle_and_repeat|version")
_MEANS_ONE = re.compile(r"1(\.\d*)*")


def check_results(editor: Editor, facts: FileFacts) -> None:
    module = editor.module
    if facts.dialect is not Dialect.TF1:
        return
    suspects = set(filter(_SUSPECT.search, {name for _, name in module.references}))
    for node in (node for node, name in module.references if name in suspects):
        name, call = module.api(node), module.tree.call_of(node)
        if call and name.endswith(".shuffle_and_repeat") and _is_seeded(module, call):
            _report_order(editor, call)
        elif name.startswith(TF_VERSION_NAMES) and not _knows_tf2(module):
            _pin_version(editor, node)
    if any(use.startswith(("tf.data.", "tf.contrib.data.")) for use in facts.first_uses):
        for call in _seeded_shuffles(module):
            _report_order(editor, call)


def _knows_tf2(module: Module) -> bool:
    return any(".compat.v" in qualified for _, qualified in module.references)


def _is_seeded(module: Module, call: ast.Call) -> bool:
    return is_seeded(Facts.of(module).values, Place(module, call))


def _seeded_shuffles(module: Module) -> Iterator[ast.Call]:
    attributes = module.tree.nodes(ast.Attribute)
    if any(node.attr == "repeat" for node in attributes):
        for node in attributes:
            call = module.tree.call_of(node) if node.attr == "shuffle" else None
            if call and _is_seeded(module, call) and is_dataset(module, call):
                yield call


def _report_order(editor: Editor, call: ast.Call) -> None:
    message = (
        "With repeat(), this seed gives another order than in TF 1.15; it is still repeatable."
    )
    editor.report(RULE_NAME, call, Status.CHANGED, message)


def _pin_version(editor: Editor, reference: ast.expr) -> None:
    """`if tf.__version__[0] != "1": raise` must go on taking the branch that was migrated."""
    module = editor.module
    version = reference
    while module.api(version) not in TF_VERSION_NAMES and isinstance(version, ast.Attribute):
        version = version.value
    for outer in module.tree.ancestors(version):
        match outer:
            case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.Constant(wanted)]):
                pass
            case ast.Call(ast.Attribute(attr="startswith"), [ast.Constant(wanted)]):
                pass
            case ast.stmt():
                return
            case _:
                continue
        if _MEANS_ONE.fullmatch(str(wanted)):
            pinned = quoted(module, "1.15.5", version)
            editor.replace(version, lambda _: pinned)  # noqa: B023
            message = (
                "This test for TensorFlow 1 now sees 1.15.5, whose behaviour the program keeps."
            )
            editor.report(RULE_NAME, version, Status.CHANGED, message, "Remove the test.")
        return
