"""Takes statements out of their place, with their comments, to be the body of a new function."""

import ast
from collections.abc import Collection, Iterator

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.tokens import comments_in, reindent
from tfmigrate.codemods.syntax.tree import position


class Mover:
    def __init__(
        self, editor: Editor, leaving: Collection[ast.stmt], blocks: Collection[ast.With]
    ) -> None:
        """Those of `blocks` that lie around leaving statements are copied, and go once empty."""
        self._editor, self._module = editor, editor.module
        self._leaving = set(leaving)
        around = {
            outer for statement in leaving for outer in self._module.tree.ancestors(statement)
        }
        self._blocks = {block for block in blocks if block in around}
        inner = [*self._leaving, *self._blocks]
        outermost = (s for s in inner if self._module.tree.parents[s] not in self._blocks)
        self._outermost = sorted(outermost, key=position)
        self.stand_ins: dict[ast.stmt, list[str]] = {}  # Lines that arrive in place of a statement.

    def body(self, edited: Editor) -> list[str]:
        """The statements one level in, as another editor of the same module leaves them."""
        self._preview = edited.preview(self._editor)
        text = self._joined(self._outermost).removesuffix("\n")
        return [reindent(text, "", layout.indent_unit(self._module))] if text else []

    def comments(self) -> list[str]:
        """The comments of the body, for when its code is not needed."""
        return comments_in("\n".join(self.body(Editor(self._module))))

    def take_away(self) -> None:
        pending: list[ast.stmt] = [*self._outermost]
        for statement in pending:
            if self._is_emptied(statement):
                self._editor.statements.take_away(statement)
            elif isinstance(statement, ast.With) and statement in self._blocks:
                pending += statement.body

    def directly_after(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        """The statements that follow, up to the next blank line or comment."""
        module, after = self._module, layout.following(self._module, statement)
        while after and layout.lead_start(module, after) == layout.line_span(module, after)[0]:
            yield after
            after = layout.following(module, after)

    def _is_emptied(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.With) and statement in self._blocks:
            return all(map(self._is_emptied, statement.body))
        return statement in self._leaving

    def _joined(self, statements: list[ast.stmt]) -> str:
        """Whole lines, with single blank ones between them and none around."""
        text = ""
        for piece in map(self._piece, statements):
            text += piece.lstrip("\n") if not text or text.endswith("\n\n") else piece
        return text[:-1] if text.endswith("\n\n") else text

    def _piece(self, statement: ast.stmt) -> str:
        if statement in self.stand_ins:
            gap = "\n" * self._lead(statement).startswith("\n")
            return gap + "".join(f"{line}\n" for line in self.stand_ins[statement])
        if statement in self._leaving:
            return self._preview.statement(statement) + "\n"
        if isinstance(statement, ast.With) and statement in self._blocks:
            return self._block(statement)
        return ""

    def _block(self, block: ast.With) -> str:
        module, body, lead, beside = self._module, self._joined(block.body), "", []
        if self._is_emptied(block):
            header_end = layout.header_span(module, block)[1]
            beside = comments_in(module.text[header_end : layout.lead_start(module, block.body[0])])
            lead = self._lead(block)
        if all(row.lstrip()[:1] in ("", "#") for row in body.split("\n")):
            return lead.lstrip("\n") + "".join(f"{comment}\n" for comment in beside) + body
        header = "  ".join([self._preview.header(block), *beside])
        return f"{lead}{header}\n{reindent(body, '', layout.indent_unit(module))}"

    def _lead(self, statement: ast.stmt) -> str:
        """The comments above the statement, without indentation, below at most one blank line."""
        module = self._module
        above = module.text[
            layout.lead_start(module, statement) : layout.line_span(module, statement)[0]
        ]
        text = "".join(f"{row.strip()}\n" for row in above.split("\n")[:-1])
        return "\n" * text.startswith("\n") + text.lstrip("\n")
