"""Where statements sit in the text, and how the owner lays code out."""

import ast
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tokens import comments_in, tokens
from tfmigrate.codemods.syntax.tree import blocks_of, position

WIDTH = 100  # Of the lines that rules write.


def first_line(statement: ast.stmt) -> int:
    if isinstance(statement, Function | ast.ClassDef) and statement.decorator_list:
        return statement.decorator_list[0].lineno
    return statement.lineno


def indent_of(module: Module, statement: ast.stmt) -> str:
    """The indentation that the statement has, or would have on a line of its own."""
    first = line_mates(module, statement)[0]
    if follows_header(module, first):
        parent = module.tree.parents[first]
        line = position(parent.pattern if isinstance(parent, ast.match_case) else parent)[0]
        return _margin(module, line) + indent_unit(module)
    return _margin(module, first.lineno)


def _margin(module: Module, line: int) -> str:
    text = module.lines[line - 1]
    return text[: len(text) - len(text.lstrip())]


def line_mates(module: Module, statement: ast.stmt) -> list[ast.stmt]:
    """The statement and those that semicolons join to it, in order."""
    known: dict[ast.stmt, list[ast.stmt]] = module.analyses.setdefault(line_mates, {})
    if statement in known:
        return known[statement]
    block = module.tree.block(statement)
    first = last = index_in(block, statement)
    while first and _are_joined(module, block[first - 1], block[first]):
        first -= 1
    while last + 1 < len(block) and _are_joined(module, block[last], block[last + 1]):
        last += 1
    mates = block[first : last + 1]
    known |= dict.fromkeys(mates, mates)
    return mates


def index_in(block: list[ast.stmt], statement: ast.stmt) -> int:
    return bisect_left(block, position(statement), key=position)


def _are_joined(module: Module, first: ast.stmt, second: ast.stmt) -> bool:
    gap = module.text[module.span(first)[1] : module.span(second)[0]]
    return "#" not in gap and "\n" not in gap.replace("\\\n", "")


def follows_header(module: Module, statement: ast.stmt) -> bool:
    """Whether it starts a body on the line of its `if`, `def` or the like."""
    if module.tree.block(statement)[0] is not statement or is_elif(module, statement):
        return False
    above = module.lines[statement.lineno - 2] if statement.lineno > 1 else ""
    is_continued = above.endswith("\\") and not comments_in(above)
    return is_continued or len(_margin(module, statement.lineno).encode()) < statement.col_offset


def is_elif(module: Module, statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and module.text.startswith(
        "elif", module.span(statement)[0]
    )


def owns_its_lines(module: Module, statement: ast.stmt) -> bool:
    """False beside a semicolon, and for a body on the line of its header."""
    return line_mates(module, statement) == [statement] and not follows_header(module, statement)


def header_span(module: Module, statement: ast.stmt) -> Span:
    """A compound statement from its keyword to its first colon."""
    start, end = module.span(statement)[0], module.span(vars(statement)["body"][0])[0]
    colons, depth = [], 0
    for token in tokens(module.text[start:end]):
        depth += token.opens - token.closes
        colons += [token.end] if token.text == ":" and not depth else []
    return start, start + colons[-1]


def line_span(module: Module, statement: ast.stmt) -> Span:
    """The statement's whole lines, with the last line break."""
    end = module.line_starts[statement.end_lineno or 0]
    return module.line_starts[first_line(statement) - 1], min(end, len(module.text))


def indent_unit(module: Module) -> str:
    """One level of indentation in this file."""
    if indent_unit not in module.analyses:
        kinds: list[type[ast.FunctionDef | ast.With | ast.For | ast.While | ast.If]]
        kinds = [ast.FunctionDef, ast.With, ast.For, ast.While, ast.If]
        steps = Counter(
            _margin(module, owner.body[0].lineno).removeprefix(_margin(module, owner.lineno))
            for kind in kinds
            for owner in module.tree.nodes(kind)
            if not follows_header(module, owner.body[0])
        )
        module.analyses[indent_unit] = next((step for step, _ in steps.most_common(1)), "    ")
    return str(module.analyses[indent_unit])


def quote_of(module: Module) -> str:
    """The quotation mark that most strings of this file use."""
    if quote_of not in module.analyses:
        marks = Counter(
            module.code(constant)[-1:]
            for constant in module.tree.nodes(ast.Constant)
            if isinstance(constant.value, str) and "\n" not in constant.value
        )
        module.analyses[quote_of] = "'" if marks["'"] > marks['"'] else '"'
    return str(module.analyses[quote_of])


def lead_start(module: Module, statement: ast.stmt) -> int:
    """Where the blank lines and comments above the statement begin. A file's own are no lead."""
    block, line = module.tree.block(statement), first_line(statement) - 1
    if index := index_in(block, statement):
        floor = block[index - 1].end_lineno or 0
    else:
        is_first = block is module.tree.root.body or follows_header(module, statement)
        floor = line if is_first else 0
    while line > floor and module.lines[line - 1].lstrip()[:1] in ("", "#"):
        line -= 1
    return module.line_starts[line]


def comment_start(module: Module, statement: ast.stmt) -> int:
    """Where the comments that touch the statement from above begin."""
    line, floor = first_line(statement) - 1, module.line_at(lead_start(module, statement))
    while line >= floor and module.lines[line - 1].strip():
        line -= 1
    return module.line_starts[line]


def comments_above(module: Module, statement: ast.stmt) -> list[str]:
    return comments_in(
        module.text[comment_start(module, statement) : line_span(module, statement)[0]]
    )


def commented(module: Module, words: re.Pattern[str]) -> Iterator[tuple[ast.stmt, str]]:
    """Each statement with a comment above it that has these words, and that comment."""
    pending = list(module.tree.root.body)
    for statement in pending:
        pending += (inner for block in blocks_of(statement) for inner in block)
        if "#" in module.lines[first_line(statement) - 2] and owns_its_lines(module, statement):
            comments = filter(words.search, comments_above(module, statement))
            yield from ((statement, comment) for comment in comments)


def ending(module: Module, statement: ast.stmt) -> str:
    """What follows the last statement of a line: its comment, if any, and the line break."""
    rest = module.text[module.span(statement)[1] : line_span(module, statement)[1]]
    return rest.replace(";", "", rest.lstrip().startswith(";")).rstrip() + "\n"


def following(module: Module, statement: ast.stmt) -> ast.stmt | None:
    block = module.tree.block(statement)
    index = index_in(block, statement) + 1
    return block[index] if index < len(block) else None
