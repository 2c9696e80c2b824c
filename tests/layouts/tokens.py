"""A file as tokens and the gaps between them, and how to print it with changes to its layout.

fissix parses, because it reads both Python 2 and 3. Any subset of a file's changes can be printed
together, which is what lets a failure be shrunk.
"""

import ast
import warnings
from collections import defaultdict
from dataclasses import dataclass

from fissix import pygram, pytree
from fissix.pgen2 import driver, parse, token, tokenize

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")


@dataclass
class Token:
    text: str
    gap: str  # All between the token before and this one.
    node: pytree.Leaf
    starts_line: bool  # A logical line.
    level: int  # Of indentation.
    in_brackets: bool  # Whether its gap is.
    statement: int  # A compound statement has one number for each header.


@dataclass(frozen=True)
class Change:
    """Each edit is (token number, slot, value). The slots of a token:

    open, close, comma   brackets around it, and a comma after those
    text                 what stands in its place
    space, wrap          its gap gets a space, or a line break: aligned, hanging, closing, backslash
    comment              at the end of the line before it
    line                 a comment or statement on a line of its own above it
    join                 what stands in place of the line break before it
    indent, unfinished   of token 0: the file's unit of indentation, and no final newline
    """

    kind: str
    path: str
    edits: tuple


def parse_python3(text):
    """The `ast`, or None."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


def kind_of(node):
    """The grammar's name for an inner node; empty for a leaf or None."""
    return pytree.type_repr(node.type) if isinstance(node, pytree.Node) else ""


class File:
    def __init__(self, path, text):
        """Raises SyntaxError if fissix cannot read it."""
        self.path = path
        self.is_python3 = parse_python3(text) is not None
        self.root = _parse(text if text.endswith("\n") else text + "\n")
        self.tokens = list(_tokens(self.root))
        self._numbers = {id(each.node): number for number, each in enumerate(self.tokens)}

    def nodes(self, *kinds):
        return [node for node in self.root.pre_order() if kind_of(node) in kinds]

    def span(self, node):
        """The numbers of its first and last token."""
        numbers = [self._numbers[id(leaf)] for leaf in node.leaves() if id(leaf) in self._numbers]
        return numbers[0], numbers[-1]

    def first(self, node):
        return self.span(node)[0]

    def render(self, changes):
        """The new text, and the statements that stand on each of its lines."""
        slots = defaultdict(lambda: defaultdict(list))
        for change in changes:
            for number, slot, value in change.edits:
                slots[number][slot].append(value)
        page = _Page("".join(slots[0]["indent"]))
        for number, each in enumerate(self.tokens):
            page.add(each, slots[number])
        text = "".join(page.pieces)
        return text.rstrip("\n") if slots[0]["unfinished"] else text, page.statements


def _parse(text):
    for grammar in (pygram.python_grammar_no_print_statement, pygram.python_grammar):
        try:
            return driver.Driver(grammar, convert=pytree.convert).parse_string(text)
        except (parse.ParseError, tokenize.TokenError) as error:
            failure = error
    raise SyntaxError(str(failure))


def _tokens(root):
    gap, starts_line, level, depth, statement = "", True, 0, 0, 0
    for leaf in root.leaves():
        gap += leaf.prefix
        if leaf.type in (token.NEWLINE, token.INDENT, token.DEDENT):
            gap += leaf.value
            starts_line = True
            level += (leaf.type == token.INDENT) - (leaf.type == token.DEDENT)
            continue
        statement += starts_line
        yield Token(leaf.value, gap, leaf, starts_line, level, depth > 0, statement)
        statement += leaf.value == ";"
        depth += (leaf.value in OPENERS) - (leaf.value in CLOSERS)
        gap, starts_line = "", False


class _Page:
    def __init__(self, unit):
        self.pieces = []
        self.statements = defaultdict(set)
        self._unit = unit
        self._line, self._column, self._indent = 1, 0, ""
        self._brackets = []  # The column after each open one.

    def add(self, each, slots):
        above = self._line
        self._write(self._line_start(each, slots) if each.starts_line else self._gap(each, slots))
        first = self._line if each.starts_line else min(above + 1, self._line)
        text = slots["text"][0] if slots["text"] else each.text
        for piece in [*slots["open"], text, *slots["close"], *slots["comma"][:1]]:
            self._write(piece)
            if piece in OPENERS:
                self._brackets.append(self._column)
            elif piece in CLOSERS:
                self._brackets.pop()
        for line in range(first, self._line + 1):
            self.statements[line].add(each.statement)

    def _write(self, text):
        self.pieces.append(text)
        self._line += text.count("\n")
        self._column = len(text.rpartition("\n")[2]) + (0 if "\n" in text else self._column)

    def _line_start(self, each, slots):
        if slots["join"] and not (slots["comment"] or slots["line"]):
            return slots["join"][0]
        *lines, old = each.gap.split("\n")
        self._indent = self._unit * each.level if self._unit else old
        lines[1:] = [
            self._indent + line.lstrip() if line.startswith(old + "#") else line
            for line in lines[1:]
        ]
        if slots["comment"]:
            lines[0] += "  " + "  ".join(slots["comment"])
        return "\n".join([*lines, *(self._indent + line for line in slots["line"]), self._indent])

    def _gap(self, each, slots):
        comment = "".join("  " + comment for comment in slots["comment"])
        if "\n" in each.gap:
            return each.gap if "\\\n" in each.gap else comment + each.gap
        if not (comment or slots["wrap"]):
            return each.gap or "".join(slots["space"][:1])
        style = slots["wrap"][0] if slots["wrap"] else "aligned"
        if style == "aligned":
            return f"{comment}\n" + " " * self._brackets[-1]
        steps = max(len(self._brackets), 1) - (style == "closing")
        ending = comment or (" \\" if style == "backslash" else "")
        return f"{ending}\n{self._indent}" + (self._unit or "    ") * steps
