"""Tells the tree's own methods from Python's of the same name."""

import ast

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place


def is_own_method(call: Place) -> bool:
    """Whether the call surely runs a method that a class of this file defines."""
    if not (isinstance(call.node, ast.Call) and call.called_method):
        return False
    values = Facts.of(call.module).values
    return values.is_own_object(call.receiver) and bool(values.own_members(call.at(call.node.func)))
