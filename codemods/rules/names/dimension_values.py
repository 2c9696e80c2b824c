"""Replaces `shape[i].value` in programs that keep TF2's shapes."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from .methods import attribute_to_call
from .programs import FileFacts, survey


def _dimension_values(module: Module) -> Iterator[ast.Attribute]:
    for node in module.tree.nodes(ast.Attribute):
        is_read = node.attr == "value" and type(node.ctx) is ast.Load
        if is_read and Kind.DIMENSION in Facts.of(module).types_of(node.value).kinds:
            yield node


def _replace(editor: Editor, facts: FileFacts) -> None:
    if not facts.graph_mode:
        for node in _dimension_values(editor.module):
            attribute_to_call(editor, node, f"{editor.imports.tf(node)}.compat.dimension_value(")


RULE = FileRule(
    name="dimension-values",
    phase=Phase.NAMES,
    summary="Replace shape[i].value where TF1 behaviour stays off.",
    explanation=(
        "A TF2 shape holds plain integers. A graph program gets TF1's shapes back with the rest of "
        "TF1 behaviour; an eager one calls `tf.compat.dimension_value` instead."
    ),
    before="""\
import tensorflow as tf

width = tf.zeros([2, 3]).shape[1].value
""",
    after="""\
import tensorflow as tf

width = tf.compat.dimension_value(tf.zeros([2, 3]).shape[1])
""",
    run=_replace,
    survey=survey,
)
