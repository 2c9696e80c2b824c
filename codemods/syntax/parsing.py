"""Text to syntax tree, and the check that a result compiles.

Current Python syntax is read on every supported interpreter; see `lowering`.
"""

import ast
import builtins
import re
import sys
import warnings
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from tfmigrate.codemods.syntax.tokens import tokens

MAX_NESTING = 1000  # Levels of the syntax tree: a sum takes one for each term.
TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"

# These patterns only spare slow work on texts that cannot need it.
_HANDLER_WITH_COMMA = re.compile(r"\bexcept\b(?:#.*+|[^:,#]++)*+,")
_NEW_SYNTAX = re.compile(
    r"""\b(?:(?:def|class)\s+\w+\s*\[|type[ \t]+\w|(?i:r?[ft]|[ft]r)["'])|"""
    + _HANDLER_WITH_COMMA.pattern
)
# Python 3.11 misplaces the fields of an f-string that spans lines.
_LONG_FSTRING = re.compile(r"""[fF][rR]?(?:\"\"\"|'''|["'].*\\\n)""")
_MAX_BRACKETS = 200  # Python's own limit.
_NESTING_TOKENS = re.compile(
    r"""#[^\n]*|"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}"""
    r"""|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|\\\n"""
    r"|\n(?P<branch>[ \t]*)(?:el)?if\b|(?P<newline>\n)|(?P<comma>[,;])|(?P<open>[(\[{])"
    r"|(?P<close>[)\]}])|(?P<operator>[-+*/%@&|^~.<>]|\b(?:not|lambda|if|and|or|await)\b)",
    re.S,
)


def parse(text: str) -> ast.Module:
    """Raises SyntaxError for anything but Python 3 within the limit of nesting."""
    try:
        root = _parse(text)
    except SyntaxError as error:
        if not _NEW_SYNTAX.search(text) or re.search(
            "call to 'print'|nested (?:more|par)", error.msg
        ):
            raise
        if _python2_handler(text) or (lowered := _parse_lowered(text)) is None:
            raise
        return lowered
    if sys.version_info >= (3, 14) and (line := _python2_handler(text)):
        for node in ast.walk(root):
            if isinstance(node, ast.ExceptHandler) and node.lineno == line:
                raise SyntaxError("Python 2's `except Error, name`", ("", line, 1, ""))
    if sys.version_info < (3, 12) and _LONG_FSTRING.search(text) and _has_long_fstring(root):
        return _parse_lowered(text) or root
    return root


def is_python3(code: str) -> bool:
    """Whether the running interpreter parses the code as it is."""
    try:
        _parse(code)
    except SyntaxError:
        return False
    return True


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (RecursionError, MemoryError):  # The parser's own stack is full.
        raise SyntaxError(TOO_DEEP) from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


def _parse_lowered(text: str) -> ast.Module | None:
    from tfmigrate.codemods.syntax.lowering import lower  # libcst is slow to import.

    check_rough_nesting(text)
    if (lowered := lower(text)) is None:
        return None
    return lowered.restore(_parse(lowered.text))


def _has_long_fstring(root: ast.Module) -> bool:
    return any(type(n) is ast.JoinedStr and n.lineno != n.end_lineno for n in ast.walk(root))


def _python2_handler(text: str) -> int | None:
    """The line of an `except A, b:` whose `b` is a variable; Python 3.14 reads a second type."""
    code = [t for t in tokens(text) if not t.is_comment] if _HANDLER_WITH_COMMA.search(text) else []
    classes = {name.text for word, name in pairwise(code) if word.text in ("class", "import")}
    line, depth, items = 0, 0, list[list[str]]()
    for token in code:
        depth += token.opens - token.closes
        if token.text == "except":
            line, items = token.row + 1, [[]]
        elif items and not depth and token.text == ":":
            if len(items) == 2 and not _names_class(items[1], classes):
                return line
            items = []
        elif items and not depth and token.text == ",":
            items.append([])
        elif items:
            items[-1].append(token.text)
    return None


def _names_class(words: list[str], classes: set[str]) -> bool:
    """Whether these tokens are more likely an exception than a target that takes one."""
    if len(words) != 1:
        return not words or words[0] not in ("(", "[", "self")
    name = words[0]
    is_builtin = isinstance(getattr(builtins, name, None), type) and name[0].isupper()
    return name in classes or is_builtin or bool(re.fullmatch(r"_*[A-Z]+[a-z]+[A-Z]\w*", name))


def check_nesting(parents: Mapping[ast.AST, ast.AST]) -> None:
    """`parents` lists each node after its parent."""
    if len(parents) <= MAX_NESTING:
        return
    depths: dict[ast.AST, int] = {}
    for node, parent in parents.items():
        depths[node] = depth = depths.get(parent, 0) + 1
        if depth > MAX_NESTING:
            raise SyntaxError(TOO_DEEP, ("", getattr(node, "lineno", 1), 1, ""))


def check_rough_nesting(text: str) -> None:
    """Guards libcst and fissix, which have no limit of their own and would crash or crawl."""
    chains = [0]  # For each open bracket, the operators since the last comma.
    elifs: Counter[str] = Counter()
    for token in _NESTING_TOKENS.finditer(text):
        kind = token.lastgroup
        if kind == "branch":
            indent = token["branch"]
            elifs[indent] = elifs[indent] + 1 if token[0].endswith("elif") else 0
            if len(chains) == 1:
                chains[0] = elifs[indent]
        elif kind == "comma" or (kind == "newline" and len(chains) == 1):
            chains[-1] = 0
        elif kind == "operator":
            chains[-1] += 5 if token[0] in ("lambda", "if") else 1
        elif kind == "open":
            chains[-1] += 1
            chains.append(0)
        elif kind == "close" and len(chains) > 1:
            chains.pop()
        # A term such as `a.b(c)` adds to the count but not to the depth, hence the margin.
        if len(chains) > _MAX_BRACKETS or sum(chains) > 5 * MAX_NESTING:
            raise SyntaxError(TOO_DEEP, ("", text.count("\n", 0, token.end()) + 1, 1, ""))


def check_compiles(text: str, path: str) -> None:
    try:
        _compile(text, path)
    except SyntaxError:
        if not _NEW_SYNTAX.search(text):
            raise
        from tfmigrate.codemods.syntax.lowering import lower

        if (lowered := lower(text)) is None:
            raise
        _compile(lowered.text, path)


def _compile(text: str, path: str) -> None:
    flags = 0
    if path.endswith(".ipynb"):  # IPython takes `await` and future imports anywhere in a cell.
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        text = text.replace("from __future__ ", "from future ")
    with warnings.catch_warnings(action="ignore"):
        compile(text, path, "exec", flags, dont_inherit=True)
