"""Takes statements out of their place, with their comments, for use somewhere else."""

import ast
from collections.abc import Collection

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.splicing import Edit, render

from ..analysis.region import Region


def comments_of(editor: Editor, statement: ast.stmt) -> list[str]:
    """The comments above, inside and beside a statement."""
    module = editor.module
    start, end = layout.line_span(module, statement)
    above = module.text[layout.lead_start(module, statement) : start].split("\n")
    return [*filter(None, map(str.strip, above)), *layout.comments_in(module.text[start:end])]


class Mover:
    """Statements leave a region; `with` blocks go along, and go away once they are empty."""

    def __init__(self, editor: Editor, region: Region, leaving: Collection[ast.stmt]) -> None:
        self.editor, self.module, self.region = editor, editor.module, region
        self.leaving = set(leaving)
        self.edits: list[Edit] = []
        # Statements that leave no code behind, with the comments that stand in for them.
        self.replaced: dict[ast.stmt, list[str]] = {}
        self._blocks = {
            block
            for statement in leaving
            for block in self.module.tree.ancestors(statement)
            if block in region.scope_blocks
        }

    def outermost(self) -> list[ast.stmt]:
        parents = self.module.tree.parents
        found = [s for s in [*self.leaving, *self._blocks] if parents[s] not in self._blocks]
        return sorted(found, key=self.module.span)

    def text(self, statements: list[ast.stmt], indent: str, unit: str) -> str:
        text = ""
        for statement in statements:
            piece = self._text(statement, indent, unit)
            text += piece.lstrip("\n") if not text or text.endswith("\n\n") else piece
        return text[:-1] if text.endswith("\n\n") else text

    def _text(self, statement: ast.stmt, indent: str, unit: str) -> str:
        module = self.module
        start, end = layout.lead_start(module, statement), layout.line_span(module, statement)[1]
        if statement in self.replaced:
            lines = self.replaced[statement]
            gap = "\n" if not module.lines[module.line_at(start) - 1].strip() else ""
            return gap + "".join(f"{indent}{line}\n" for line in lines)
        old = layout.indent_of(module, statement)
        if statement in self.leaving:
            text = render(module, start, end, self.edits)
            return layout.reindent(_without_blank_runs(text), old, indent)
        if statement not in self._blocks:
            return ""
        assert isinstance(statement, ast.With)
        body = self.text(statement.body, indent + unit, unit)
        is_gone = self.is_emptied(statement)
        header_start = start if is_gone else layout.line_span(module, statement)[0]
        header = module.text[header_start : layout.lead_start(module, statement.body[0])]
        if all(line.lstrip()[:1] in ("", "#") for line in body.split("\n")):
            comments = [line.strip() for line in header.split("\n") if line.lstrip()[:1] == "#"]
            return "".join(f"{indent}{c}\n" for c in comments) + layout.reindent(
                body, indent + unit, indent
            )
        return layout.reindent(_without_blank_runs(header), old, indent) + body

    def is_emptied(self, statement: ast.stmt) -> bool:
        if statement in self._blocks and isinstance(statement, ast.With):
            return all(map(self.is_emptied, statement.body))
        return statement in self.leaving

    def remove(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if self.is_emptied(statement):
                start = layout.lead_start(self.module, statement)
                self.editor.replace((start, layout.line_span(self.module, statement)[1]), "")
            elif statement in self._blocks and isinstance(statement, ast.With):
                self.remove(statement.body)


def _without_blank_runs(text: str) -> str:
    """Blank lines above a statement become one."""
    lines = text.split("\n")
    blank = next((index for index, line in enumerate(lines) if line.strip()), 0)
    return "\n".join([""] * min(blank, 1) + lines[blank:])
