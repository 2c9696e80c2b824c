"""Edit a small program by naming its nodes."""

import ast
from textwrap import dedent

from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tree import position


class Editing(Editor):
    def __init__(self, text):
        super().__init__(Module(Source("main.py", dedent(text).removeprefix("\n"))), "first")

    def node(self, start, kind=ast.expr):
        """The innermost first node of this kind whose plain spelling is, or starts with, this."""
        nodes = [node for node in self.module.tree.parents if isinstance(node, kind)]
        found = [node for node in nodes if ast.unparse(node) == start]
        return min(found or (n for n in nodes if ast.unparse(n).startswith(start)), key=position)

    def statement(self, start):
        return self.node(start, ast.stmt)

    def call(self, start):
        return self.node(start, ast.Call)

    def gives(self, expected):
        text = self.result().text
        ast.parse(text)
        assert text == dedent(expected).removeprefix("\n"), text
