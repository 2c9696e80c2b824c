"""Writes the call after which TensorFlow gives and takes Python 2's strings."""

import ast

from tfmigrate.codemods.analysis.apis.catalog import is_tensorflow
from tfmigrate.codemods.analysis.programs.usage import STRINGS_START_UP
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import ImportStatement
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.start_up import call_after
from tfmigrate.codemods.syntax.tree import position


def add_call(editor: Editor) -> None:
    module = editor.module
    for last in _last_imports(module):
        call_after(editor, last, STRINGS_START_UP)
        editor.report(last, Status.CONVERTED, "TensorFlow still gives and takes `str`.")


def _last_imports(module: Module) -> list[ast.stmt]:
    """The end of each run of imports that loads TensorFlow, or else of the file's first run."""
    tree = module.tree
    aliases = sorted(tree.nodes(ast.alias), key=position)
    loading = [tree.statement(a) for a in aliases if is_tensorflow(module.import_target(a))]
    on_top = [statement for statement in loading if tree.parents[statement] is tree.root]
    starred = [tree.statement(alias) for alias in aliases if alias.name == "*"]
    ends: dict[ast.stmt, None] = {}
    for last in on_top[:1] or loading or starred[-1:] or [tree.statement(aliases[-1])]:
        block = tree.block(last)
        for following in block[block.index(last) + 1 :]:
            if not isinstance(following, ImportStatement):
                break
            last = following
        ends[last] = None
    return list(ends)
