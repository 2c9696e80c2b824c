"""The one way in which rules change a file and report on it."""

import ast
from collections.abc import Callable
from functools import partial

from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.alignment import realigned
from tfmigrate.codemods.syntax.calls import Arguments, Parameters
from tfmigrate.codemods.syntax.comments import lost_comments, statement_for
from tfmigrate.codemods.syntax.expressions import filled, fitted
from tfmigrate.codemods.syntax.imports import Imports
from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.preview import Preview
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.splicing import Edit, Splicer
from tfmigrate.codemods.syntax.statements import Statements
from tfmigrate.codemods.syntax.tokens import tokens
from tfmigrate.codemods.syntax.tree import blocks_of, position
from tfmigrate.codemods.syntax.wrapping import wrapped


class Editor:
    """Collects edits to one module, by node, and makes them all at once.

    Edits nest: code that is kept or moved has the edits inside it made. Parentheses are added where
    they are needed, continuation lines stay aligned, and no comment is lost.
    """

    def __init__(self, module: Module, rule: str = "", shares_imports: bool = False) -> None:
        self.module = module
        self._rule = [rule]  # In a list, so that the parts below need not point back here.
        current = partial(self._rule.__getitem__, 0)
        self.statements = Statements(module, current)
        self.imports = Imports(module, self.statements, current, shares_imports)
        self.findings: list[Finding] = []
        self._edits: list[Edit] = []
        self._wraps: list[Edit] = []  # These take the result of any other edit of their node.
        self._arguments: dict[ast.Call, Arguments] = {}
        self._parameters: dict[Function, Parameters] = {}
        self._to_align: dict[ast.AST, str] = {}
        self._moved: dict[str, int] = {}

    @property
    def rule(self) -> str:
        """The name of the rule that edits and reports now."""
        return self._rule[0]

    @rule.setter
    def rule(self, name: str) -> None:
        self._rule[0] = name

    def report(self, at: ast.AST | int, status: Status, message: str, fix: str = "") -> None:
        """Reports on a node, or on a line of the file as it was before the run."""
        line = at if isinstance(at, int) else self.module.line(at)
        self.findings.append(Finding(self.module.path, line, self.rule, status, message, fix))

    def replace(self, node: ast.AST, code: str) -> None:
        """Puts new code in place of an expression."""
        self._add(self._edits, node, fitted(self.module, node, code))

    def rewrite(self, node: ast.AST, template: str, *parts: ast.AST | str) -> None:
        """Puts a template in place of an expression, as in `rewrite(call, "{} in {}", key, table)`.

        Each `{}` takes new code, a node inside the expression, or the expression itself.
        """
        module, nodes = self.module, [part for part in parts if isinstance(part, ast.AST)]

        def change(*codes: str) -> str:
            given = dict(zip(nodes, codes, strict=False))
            arguments = (part if isinstance(part, str) else given[part] for part in parts)
            return fitted(module, node, filled(template, *arguments))

        if not nodes:
            self._add(self._edits, node, change())
        else:
            edits = self._wraps if node in nodes else self._edits
            self._add(edits, node, change, list(map(module.span, nodes)))

    def ungroup(self, node: ast.expr) -> None:
        """Drops the parentheses around an operand that an edit turns into a call."""
        text, (start, end) = self.module.text, self.module.span(node)
        parent = self.module.tree.parents[node]
        is_one_of_several = isinstance(parent, ast.Call) and len(parent.args) > 1
        is_operand = is_one_of_several or isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Assign)
        if is_operand and text[start - 1] + text[end : end + 1] == "()":
            gap = " " if text[start - 2 : start - 1].isalnum() else ""  # As in `return(a / b) * c`.
            self._edits += [
                Edit(start - 1, start, gap, self.rule),
                Edit(end, end + 1, "", self.rule),
            ]

    def transform(self, node: ast.AST, change: Callable[[str], str]) -> None:
        """Hands a node's code to another parser, or a docstring to a function that edits it."""
        fit = partial(fitted, self.module, node) if isinstance(node, ast.expr) else str
        self._add(self._wraps, node, lambda code: fit(change(code)))

    def rename(self, node: ast.Name | ast.Attribute | ast.keyword | ast.arg, name: str) -> None:
        """Changes only the identifier: a variable, the last attribute, a keyword or a parameter."""
        start, end = self.module.span(node)
        if isinstance(node, ast.Attribute):
            start = end - len(node.attr)
        elif not isinstance(node, ast.Name):
            end = start + len(node.arg or "")
        self._edits.append(Edit(start, end, name, self.rule))
        self._align_after(node)

    def set_operator(self, node: ast.BinOp | ast.AugAssign, operator: str) -> None:
        sides = (
            (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
        )
        start, end = self.module.span(sides[0])[1], self.module.span(sides[1])[0]
        between = tokens(self.module.text[start:end])
        old = next(t for t in between if t.is_operator and not (t.opens or t.closes))
        self._edits.append(Edit(start + old.start, start + old.end, operator, self.rule))
        self._align_after(node)

    def set_header(self, statement: ast.stmt, code: str) -> None:
        """Replaces a compound statement's first line, as in `for x in y:`."""
        self._edits.append(Edit(*layout.header_span(self.module, statement), code, self.rule))

    def decorate(self, function: ast.FunctionDef, decorator: str) -> None:
        """Adds a decorator, below those that the function has."""
        start, indent = self.module.span(function)[0], layout.indent_of(self.module, function)
        self._edits.append(Edit(start, start, f"@{decorator}\n{indent}", self.rule))

    def set_shebang(self, line: str) -> None:
        self.statements.stale_comments.append(self.module.lines[0])
        self._edits.append(Edit(0, len(self.module.lines[0]), line, self.rule))

    def append(self, *lines: str) -> None:
        """Adds code at the end of the file, which may have no statement to put it after."""
        text = self.module.text
        code = "".join(f"{line}\n" for line in lines)
        ending = "\n" if text and not text.endswith("\n") else ""
        self._edits.append(Edit(len(text), len(text), ending + code, self.rule))

    def arguments(self, call: ast.Call) -> Arguments:
        if call not in self._arguments:
            self._arguments[call] = Arguments(call)
            self._add(self._edits, call, self._arguments[call].edited)
        return self._arguments[call]

    def parameters(self, function: Function) -> Parameters:
        if function not in self._parameters:
            change = (self._parameters.setdefault(function, Parameters())).edited
            self._edits.append(Edit(*layout.header_span(self.module, function), change, self.rule))
        return self._parameters[function]

    def replace_wrapping(self, node: ast.AST, code: str) -> None:
        """Like `replace`, and breaks the code if it would make its line too long."""
        module, statement = self.module, self.module.tree.statement(node)
        indent, unit = layout.indent_of(module, statement), layout.indent_unit(module)
        ahead = position(node)[1] - statement.col_offset
        self.replace(node, f"\n{indent}".join(wrapped(code, indent, unit, ahead)))

    def string(self, text: str, at: ast.AST) -> str:
        """A literal in the file's usual quotes; inside an f-string, in the other kind."""
        quote = layout.quote_of(self.module)
        for outer in self.module.tree.ancestors(at):
            if isinstance(outer, ast.JoinedStr):
                quote = "'" if self.module.code(outer).endswith('"') else '"'
        is_plain = text.isprintable() and quote not in text and "\\" not in text
        return f"{quote}{text}{quote}" if is_plain else repr(text)

    def _add(
        self,
        edits: list[Edit],
        node: ast.AST,
        change: str | Callable[..., str],
        pieces: list[Span] | None = None,
    ) -> None:
        edits.append(Edit(*self.module.span(node), change, self.rule, pieces))
        self._align_after(node)

    def _align_after(self, node: ast.AST) -> None:
        """Notes the code around an edit, if the next line may be aligned with what it shifts."""
        module, (line, column) = self.module, position(node)
        following = module.lines[line] if line < len(module.lines) else ""
        if vars(node)["end_lineno"] == line and following[: column + 1].strip():
            return
        while not isinstance(node, ast.stmt):
            parent = module.tree.parents[node]
            if not hasattr(parent, "lineno") and not isinstance(parent, ast.comprehension):
                break
            if isinstance(parent, ast.ExceptHandler) or (
                isinstance(parent, ast.stmt) and blocks_of(parent)
            ):
                break
            node = parent
        if vars(node)["end_lineno"] > line and not (isinstance(node, ast.stmt) and blocks_of(node)):
            self._to_align.setdefault(node, self.rule)

    def _splicer(self) -> Splicer:
        module, alignments = self.module, []
        for node, rule in self._to_align.items():
            start, end = module.span(node)
            column = start - module.line_starts[position(node)[0] - 1]
            alignments.append(Edit(start, end, partial(realigned, module.code(node), column), rule))
        edits = [
            *self._edits,
            *self._wraps,
            *alignments,
            *self.statements.edits(),
        ]
        return Splicer(module, edits, self._moved)

    def preview(self, mover: "Editor | None" = None) -> Preview:
        """The code as the edits so far leave it, for this or another editor to copy or move."""
        return Preview(self.module, self._splicer(), (mover or self)._moved)

    def result(self) -> Source:
        """Makes the edits. The editor is done with after this."""
        module, statements = self.module, self.statements
        self._edits += self.imports.finish()
        for statement in self.imports.changes:
            self._align_after(statement)
        if not (self._edits or self._wraps or statements.are_edited):
            return module.source
        source = self._splicer().source()
        lost = list(lost_comments(module, source, statements.stale_comments))
        for line, comment in lost:
            statements.before(statement_for(module, line, statements.is_rewritten), comment)
        source = self._splicer().source() if lost else source
        return module.source if source.text == module.text else source
