"""Makes a tuple of an index that is a list of sequences or slices, as NumPy did until 1.23."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

_NAME = "numpy-indices"


def _selects_along_an_axis(facts: Facts, item: Place) -> bool:
    """Whether it is more than one position. In a list of column names, no item is."""
    if item.called_builtin in ("slice", "range") or getattr(item.node, "value", None) is ...:
        return True
    types = facts.types.of(item)
    is_array = types.kinds == {Kind.ARRAY} and types.rank > 0
    return is_array or types.kinds == {Kind.LIST}


def _is_list_of_selections(facts: Facts, index: Place) -> bool:
    match index.node:
        case ast.List(items):
            return any(_selects_along_an_axis(facts, index.at(item)) for item in items)
        case ast.ListComp(item):
            return index.at(item).called_builtin == "slice"
        case ast.BinOp(left, ast.Add() | ast.Mult(), right):
            return any(_is_list_of_selections(facts, index.at(side)) for side in (left, right))
    return False


def _subscripts(module: Module) -> Iterator[ast.Subscript]:
    """A variable is followed only in a file that makes slices, since that takes time."""
    subscripts = module.tree.nodes(ast.Subscript)
    has_slices = any(
        getattr(call.func, "id", "") == "slice" for call in module.tree.nodes(ast.Call)
    )
    kinds = ast.List | ast.ListComp | ast.BinOp | ast.Name if has_slices else ast.List
    for subscript in subscripts:
        if isinstance(subscript.slice, kinds) and not module.resolve(subscript.value):
            facts = Facts.of(module)
            origins = facts.values.origins(facts.at(subscript.slice))
            if origins and all(_is_list_of_selections(facts, origin) for origin in origins):
                yield subscript


def _scan(module: Module) -> bool:
    return any(_subscripts(module))


def _survey(project: Project) -> dict[str, None]:
    paths = {path for path, has_one in project.scanned(_scan).items() if has_one}
    return dict.fromkeys(sorted(paths and paths & Dialects(project).with_old_libraries(_NAME)))


def _run(editor: Editor, _: None) -> None:
    for subscript in list(_subscripts(editor.module)):
        index = subscript.slice
        items = getattr(index, "elts", ())
        if len(items) > 1 and not any(isinstance(item, ast.Starred) for item in items):
            template = "{}[" + ", ".join(["{}"] * len(items)) + "]"
            editor.rewrite(subscript, template, subscript.value, *items)
        else:
            editor.rewrite(index, "tuple({})", index)
        editor.report(index, Status.CONVERTED, "This list still selects along several axes.")


RULE = FileRule(
    name=_NAME,
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Keep the meaning of a list of lists or slices as an index.",
    explanation=(
        "Until NumPy 1.23, each item of such a list selected along its own axis, as in a tuple. "
        "Now the whole list selects along the first axis, which silently gives another shape."
    ),
    before="""\
import tensorflow as tf

session = tf.Session()
chosen = scores[[range(len(labels)), labels]]
""",
    after="""\
import tensorflow as tf

session = tf.Session()
chosen = scores[range(len(labels)), labels]
""",
    run=_run,
    scan=_scan,
    survey=_survey,
)
