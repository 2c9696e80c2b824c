"""Collects the edits, imports and findings of one phase for one module."""

import ast
from collections import defaultdict
from collections.abc import Callable

from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.imports import Imports
from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.splicing import Edit, splice


class Editor:
    def __init__(self, module: Module, rule: str = "", shares_imports: bool = False) -> None:
        self.rule = rule
        self.module = module
        self.imports = Imports(module)
        self.findings: list[Finding] = []
        self.edits: list[Edit] = []
        self._removed: dict[ast.stmt, None] = {}

    def replace(self, target: ast.AST | Span, change: str | Callable[[str], str]) -> None:
        """Replace a node or a span. A function gets its text with the inner edits made."""
        start, end = self.module.span(target) if isinstance(target, ast.AST) else target
        self.edits.append(Edit(start, end, change))

    def insert_before(self, statement: ast.stmt, lines: list[str]) -> None:
        """Add simple statements, at the indentation of this one."""
        if layout.owns_its_lines(self.module, statement):
            start = layout.line_span(self.module, statement)[0]
            indent = layout.indent_of(self.module, statement)
            self.replace((start, start), "".join(f"{indent}{line}\n" for line in lines))
        else:
            start = self.module.span(statement)[0]
            self.replace((start, start), "".join(f"{line}; " for line in lines))

    def insert_above(self, statement: ast.stmt, lines: list[str]) -> None:
        """Like `insert_before`, but leaves the statement its comments."""
        start = layout.lead_start(self.module, statement)
        indent = layout.indent_of(self.module, statement)
        if layout.owns_its_lines(self.module, statement):
            self.replace((start, start), "".join(f"{indent}{line}\n" for line in lines))
        else:
            self.insert_before(statement, lines)

    def insert_after(self, statement: ast.stmt, lines: list[str]) -> None:
        self.edits.append(layout.insertion_after(self.module, statement, lines))

    def remove(self, statement: ast.stmt) -> None:
        """Delete a statement with its lines; a block that would be empty gets `pass`."""
        self._removed[statement] = None

    def report(self, rule: str, at: ast.AST, status: Status, message: str, fix: str = "") -> None:
        line = self.module.line(at)
        self.findings.append(Finding(self.module.path, line, rule, status, message, fix))

    def result(self) -> Source:
        edits = [*self.imports.edits(), *self.edits, *self._removals()]
        return splice(self.module, edits) if edits else self.module.source

    def _removals(self) -> list[Edit]:
        module, edits = self.module, []
        gone: dict[ast.stmt, int] = defaultdict(int)
        for statement in self._removed:
            block = module.tree.block(statement)
            gone[block[0]] += 1
            emptied = gone[block[0]] == len(block) and block is not module.tree.root.body
            if emptied or not layout.owns_its_lines(module, statement):
                edits.append(Edit(*module.span(statement), lambda _: "pass"))
            else:
                edits.append(Edit(*layout.line_span(module, statement), ""))
        return edits
