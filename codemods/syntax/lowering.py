"""Syntax newer than the running interpreter, respelled so that `ast` can locate the code in it.

libcst finds the new constructs. Each is overwritten with older syntax of the same size, so every
position in the tree holds for the real text:

    def f[T](x):        def f(   x):
    type A[T] = b       A     [0] = b
    f"{a["k"]}: {b}"    (_(a["k"])  (b))     (a `JoinedStr` of its fields in the tree)
    except A, B:        except A| B:
"""

import ast
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

_Interpolated = cst.FormattedString | cst.TemplatedString
_Field = cst.FormattedStringExpression | cst.TemplatedStringExpression


@dataclass
class Lowered:
    text: str
    strings: set[tuple[int, int]]  # The line and byte column of each `_` that stands for a string.

    def restore(self, root: ast.Module) -> ast.Module:
        """Turn the stand-ins of strings back into `JoinedStr`, without their literal parts."""
        lines = self.text.split("\n")
        strings = self.strings

        class Restorer(ast.NodeTransformer):
            def visit_Call(self, node: ast.Call) -> ast.AST:
                calls, head = [], node
                while isinstance(head.func, ast.Call):
                    calls.append(head)
                    head = head.func
                if (node.lineno, node.col_offset) not in strings or not _is_stand_in(head.func):
                    return self.generic_visit(node)
                fields = [self.visit(a) for call in (head, *reversed(calls)) for a in call.args]
                values = [ast.copy_location(ast.FormattedValue(f, -1), f) for f in fields]
                joined = ast.copy_location(ast.JoinedStr(list(values)), node)
                joined.col_offset -= 1
                line, column = node.end_lineno or 0, node.end_col_offset or 0
                while (end := lines[line - 1].encode().find(b")", column)) < 0:
                    line, column = line + 1, 0
                joined.end_lineno, joined.end_col_offset = line, end + 1
                return joined

        Restorer().visit(root)
        return root


def _is_stand_in(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "_"


def lower(text: str) -> Lowered | None:
    """None if the text is not Python 3 of any version."""
    try:
        module = cst.parse_module(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError):
        return None
    lowerer = _Lowerer(text)
    MetadataWrapper(module, unsafe_skip_copy=True).visit(lowerer)
    return Lowered("".join(lowerer.characters), lowerer.strings)


class _Lowerer(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, text: str) -> None:
        self.text = text
        self.characters = list(text)
        self.strings: set[tuple[int, int]] = set()
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._joined: set[cst.CSTNode] = set()

    def _span(self, node: cst.CSTNode) -> tuple[int, int]:
        place = self.get_metadata(PositionProvider, node)
        return (
            self._line_starts[place.start.line - 1] + place.start.column,
            self._line_starts[place.end.line - 1] + place.end.column,
        )

    def _blank(self, start: int, end: int) -> None:
        for index in range(start, end):
            self._put(index, "")

    def _put(self, index: int, character: str) -> None:
        if self.text[index] != "\n":  # `ast` counts columns in bytes.
            self.characters[index] = character.ljust(len(self.text[index].encode()))

    def _brackets(self, parameters: cst.TypeParameters) -> tuple[int, int]:
        """Blank the type parameters, and return the places of their brackets."""
        start, end = self._span(parameters.lbracket)[0], self._span(parameters.rbracket)[1]
        self._blank(start, end)
        return start, end - 1

    def visit_TypeParameters(self, node: cst.TypeParameters) -> bool:
        return False

    def visit_FunctionDef(self, node: cst.FunctionDef) -> None:
        self._definition(node.type_parameters, has_parentheses=True)

    def visit_ClassDef(self, node: cst.ClassDef) -> None:
        self._definition(node.type_parameters, isinstance(node.lpar, cst.LeftParen))

    def _definition(self, parameters: cst.TypeParameters | None, has_parentheses: bool) -> None:
        if parameters:
            opening, closing = self._brackets(parameters)
            self._put(opening, "(")
            if has_parentheses:
                self._put(self.text.index("(", closing), "")
            else:
                self._put(closing, ")")

    def visit_TypeAlias(self, node: cst.TypeAlias) -> None:
        start, (name_start, name_end) = self._span(node)[0], self._span(node.name)
        self._blank(start, name_end)
        self.characters[start] = node.name.value
        self.characters[name_start:name_end] = [""] * (name_end - name_start)
        self.characters[start + 1] += " "
        if node.type_parameters:
            opening, closing = self._brackets(node.type_parameters)
            self._put(opening, "[")
            self._put(self._span(node.type_parameters.params[0].param)[0], "0")
            self._put(closing, "]")

    def visit_ExceptHandler(self, node: cst.ExceptHandler | cst.ExceptStarHandler) -> None:
        if isinstance(node.type, cst.Tuple) and not node.type.lpar:
            for element in node.type.elements:
                if isinstance(element.comma, cst.Comma):
                    is_last = element is node.type.elements[-1]
                    comma = self.text.index(",", self._span(element.value)[1])
                    self._put(comma, "" if is_last else "|")

    def visit_ExceptStarHandler(self, node: cst.ExceptStarHandler) -> None:
        self.visit_ExceptHandler(node)

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.ConcatenatedString | _Interpolated) and node not in self._joined:
            self._string(node)
        return super().on_visit(node)

    def _string(self, node: cst.BaseString) -> None:
        pieces: list[cst.BaseString] = []
        while isinstance(node, cst.ConcatenatedString):
            pieces.append(node.left)
            node = node.right
            self._joined.update((pieces[-1], node))
        pieces.append(node)
        interpolated = [piece for piece in pieces if isinstance(piece, _Interpolated)]
        if not interpolated:
            return
        start, end = self._span(pieces[0])[0], self._span(pieces[-1])[1]
        fields = [self._span(field) for piece in interpolated for field in _fields(piece.parts)]
        if not fields:
            for piece in interpolated:
                if isinstance(piece, cst.TemplatedString):
                    self._put(self._span(piece)[0] + piece.prefix.index("t"), "f")
            return
        if "\n" not in self.text[start:end] and _parses(self.text[start:end]):
            return
        self._blank(start, end)
        for first, last in fields:
            self.characters[first:last] = self.text[first:last]
            self._put(self.text.rindex("{", start, first), "(")
            while self.text[last] == "\n":
                last += 1
            self._put(last, ")")
        self._put(start, "(")
        self._put(start + 1, "_")
        self._put(end - 1, ")")
        line = self.get_metadata(PositionProvider, pieces[0]).start.line
        self.strings.add((line, len(self.text[self._line_starts[line - 1] : start].encode()) + 1))


def _fields(parts: Sequence[cst.CSTNode] | None) -> list[cst.BaseExpression]:
    """The expressions in a string, those of format specifications included."""
    found = []
    for part in parts or ():
        if isinstance(part, _Field):
            found += [part.expression, *_fields(part.format_spec)]
    return found


def _parses(expression: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(expression)
    except SyntaxError:
        return False
    return True
