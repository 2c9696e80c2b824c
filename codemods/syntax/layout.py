"""Where statements sit in the text, and how the owner lays code out."""

import ast
import io
import tokenize
from bisect import bisect_left
from collections import Counter

from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.splicing import Edit
from tfmigrate.codemods.syntax.tree import position


def first_line(statement: ast.stmt) -> int:
    if isinstance(statement, Function | ast.ClassDef) and statement.decorator_list:
        return statement.decorator_list[0].lineno
    return statement.lineno


def indent_of(module: Module, statement: ast.stmt) -> str:
    line = module.lines[statement.lineno - 1]
    return line[: len(line) - len(line.lstrip())]


def owns_its_lines(module: Module, statement: ast.stmt) -> bool:
    """False beside a semicolon, and for a body on the line of its `if` or `def`."""
    start, end = module.span(statement)
    before = module.text[module.line_starts[statement.lineno - 1] : start]
    after = module.text[end : module.line_starts[statement.end_lineno or 0]].lstrip(" \t;")
    return not before.strip() and after[:1] in ("", "\n", "#")


def line_span(module: Module, statement: ast.stmt) -> Span:
    """The statement's whole lines, with the last line break."""
    end = module.line_starts[statement.end_lineno or 0]
    return module.line_starts[first_line(statement) - 1], min(end, len(module.text))


def indent_unit(module: Module) -> str:
    """One level of indentation in this file."""
    owners: list[ast.FunctionDef | ast.With | ast.For | ast.While] = [
        *module.tree.nodes(ast.FunctionDef),
        *module.tree.nodes(ast.With),
        *module.tree.nodes(ast.For),
        *module.tree.nodes(ast.While),
    ]
    steps = Counter(
        indent_of(module, owner.body[0]).removeprefix(indent_of(module, owner)) for owner in owners
    )
    return next((step for step, _ in steps.most_common() if step), "    ")


def quote_of(module: Module) -> str:
    """The quotation mark that most strings of this file use."""
    marks = Counter(
        module.code(constant)[-1:]
        for constant in module.tree.nodes(ast.Constant)
        if isinstance(constant.value, str) and "\n" not in constant.value
    )
    return "'" if marks["'"] > marks['"'] else '"'


def insertion_after(module: Module, statement: ast.stmt, lines: list[str]) -> Edit:
    """The edit that adds simple statements after this one."""
    if not owns_its_lines(module, statement):
        end = module.span(statement)[1]
        return Edit(end, end, "".join(f"; {line}" for line in lines))
    end = line_span(module, statement)[1]
    text = "\n".join(indent_of(module, statement) + line if line else "" for line in lines)
    return Edit(end, end, f"{text}\n" if module.text[end - 1] == "\n" else f"\n{text}")


def lead_start(module: Module, statement: ast.stmt) -> int:
    """Where the blank lines and comments above the statement begin."""
    block = module.tree.block(statement)
    index = bisect_left(block, position(statement), key=position)
    floor = block[index - 1].end_lineno or 0 if index else 0
    line = first_line(statement) - 1
    while line > floor and module.lines[line - 1].lstrip()[:1] in ("", "#"):
        line -= 1
    return module.line_starts[line]


def comment_start(module: Module, statement: ast.stmt) -> int:
    """Where the comments that touch the statement from above begin."""
    line, floor = first_line(statement) - 1, module.line_at(lead_start(module, statement))
    while line >= floor and module.lines[line - 1].strip():
        line -= 1
    return module.line_starts[line]


def following(module: Module, statement: ast.stmt) -> ast.stmt | None:
    block = module.tree.block(statement)
    index = bisect_left(block, position(statement), key=position) + 1
    return block[index] if index < len(block) else None


def comments_in(code: str) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(f"({code}\n)").readline) if "#" in code else ()
    return [token.string for token in tokens if token.type == tokenize.COMMENT]


def reindent(code: str, old: str, new: str) -> str:
    """Move whole statements from one indentation to another. Strings keep their text."""
    inside_strings: set[int] = set()
    if '"""' in code or "'''" in code or "\\\n" in code:
        for token in tokenize.generate_tokens(io.StringIO(f"({code}\n)").readline):
            if token.type not in (tokenize.NL, tokenize.NEWLINE):
                inside_strings.update(range(token.start[0] + 1, token.end[0] + 1))
    return "\n".join(
        new + line.removeprefix(old)
        if line.strip() and line.startswith(old) and number not in inside_strings
        else line
        for number, line in enumerate(code.split("\n"), 1)
    )


def unwrap(module: Module, outer: ast.With | ast.Try | ast.For) -> list[Edit]:
    """The edits that drop a statement's first line and move its body out one level."""
    start, end = lead_start(module, outer.body[0]), line_span(module, outer.body[-1])[1]
    old, new = indent_of(module, outer.body[0]), indent_of(module, outer)
    return [
        Edit(line_span(module, outer)[0], start, ""),
        Edit(start, end, lambda body: reindent(body, old, new)),
    ]
