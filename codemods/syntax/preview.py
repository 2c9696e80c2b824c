"""Reads edited code back, to copy or move it."""

import ast

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.splicing import Splicer
from tfmigrate.codemods.syntax.tokens import comments_in, one_line, reindent


class Preview:
    def __init__(self, module: Module, splicer: Splicer, moved: dict[str, int]) -> None:
        """Notes in `moved` where each line that it gives out came from."""
        self._module, self._splicer, self._moved = module, splicer, moved

    def expression(self, node: ast.AST) -> str:
        """The expression on one line."""
        return one_line(self._splicer.excerpt(self._module.span(node)).text)

    def statement(self, statement: ast.stmt) -> str:
        """The statement without indentation, below its comments and at most one blank line."""
        module, indent = self._module, layout.indent_of(self._module, statement)
        lead, (start, end) = (
            layout.lead_start(module, statement),
            layout.line_span(module, statement),
        )
        if layout.owns_its_lines(module, statement):
            text = self._excerpt((lead, end))
        else:
            is_last = statement is layout.line_mates(module, statement)[-1]
            comment = layout.ending(module, statement).rstrip() if is_last else ""
            text = module.text[lead:start] + indent + self._excerpt(module.span(statement), comment)
        rows = reindent(text.rstrip(), indent, "").split("\n")
        blank = next((index for index, row in enumerate(rows) if row.strip()), 0)
        return "\n".join([""] * min(blank, 1) + rows[blank:])

    def header(self, statement: ast.stmt) -> str:
        """A compound statement up to its first colon, without indentation or comments around it."""
        indent = layout.indent_of(self._module, statement)
        code = indent + self._excerpt(layout.header_span(self._module, statement))
        return reindent(code, indent, "")

    def comments(self, node: ast.AST) -> list[str]:
        """The comments inside an expression, or above, inside and beside a statement."""
        return comments_in(
            self.statement(node) if isinstance(node, ast.stmt) else self._module.code(node)
        )

    def _excerpt(self, span: Span, comment: str = "") -> str:
        text, lines = self._splicer.excerpt(span)
        text += comment
        rows = zip(map(str.strip, text.split("\n")), lines, strict=True)
        self._moved |= {row: line for row, line in rows if row}
        return text
