"""A function that returns an example as an object returns a dataset of its tensors instead."""

import ast

from tfmigrate.codemods.analysis.place import Place

from ..context import Context
from ..draft import Round
from ..emit.style import Style
from ..links import Layout, Link, Marker
from ..refusal import Refusal
from .handover import PYTHON_OBJECT, layout_for, unpacking


class RecordObject:
    def __init__(self, context: Context, calls: list[Place]) -> None:
        self.uses = {call: _attributes_used(call) for call in calls}
        examples = {_name(use): use for uses in self.uses.values() for use in uses}
        self.fields = list(examples)
        self.layout: Layout = layout_for(context, list(examples.values()))

    def examples(self, link: Link, record: str) -> str:
        parts = ", ".join(f"{record}.{field}" for field in self.fields)
        return link.call(Marker.EXAMPLES, f"({parts})" if len(self.fields) > 1 else parts)

    def unpack_in(self, current: Round, link: Link, call: Place) -> None:
        editor = current.editor(call)
        style = Style(editor, call)
        names = {field: style.fresh(field) for field in self.fields}
        editor.replace(call.statement, unpacking(link, list(names.values()), call.code))
        for use in self.uses[call]:
            editor.replace(use.node, names[_name(use)])


def _name(attribute: Place) -> str:
    assert isinstance(attribute.node, ast.Attribute)
    return attribute.node.attr


def _attributes_used(call: Place) -> list[Place]:
    statement = call.parent
    if not isinstance(statement, ast.Assign) or not isinstance(statement.targets[0], ast.Name):
        raise Refusal(call, *PYTHON_OBJECT)
    reads = [read for definition in call.flow.definitions[statement] for read in definition.reads]
    uses = [call.at(call.at(read.node).parent or read.node) for read in reads]
    for use, read in zip(uses, reads, strict=True):
        is_field = isinstance(use.node, ast.Attribute) and not call.module.tree.call_of(use.node)
        if not is_field or sum(not definition.mutates for definition in read.definitions) > 1:
            raise Refusal(use, *PYTHON_OBJECT)
    if not uses:
        raise Refusal(call, *PYTHON_OBJECT)
    return list(dict.fromkeys(uses))
