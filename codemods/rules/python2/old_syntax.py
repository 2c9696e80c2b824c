"""Makes a file that only Python 2 can parse into one that the other rules can read."""

import ast
import re
from difflib import SequenceMatcher

from tfmigrate.codemods.syntax.parsing import check_rough_nesting, parse
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tree import Tree

from .evidence import python3_syntax

# Each fixer, and what a text that needs it must contain. Unneeded ones would cost time.
_FIXERS = {
    "print": r"\bprint\b",
    "except": r"\bexcept\b[^:]*,",
    "exec": r"\bexec\b",
    "ne": r"<>",
    "numliterals": r"\b0\d|[\da-fA-F][lL]\b",
    "paren": r"\bfor\b.*\bin\b.*,.*\]",
    "raise": r"\braise\b.*,",
    "repr": r"`",
    "tuple_params": r"\blambda\b[^:]*\(|\bdef\b[^:]*[(,]\s*\(",
    "unicode": r"""\b[uU][rR]["']|\\[uU]""",
}
_PRINT_FUNCTION = re.compile(r"^from\s+__future__\s+import\b[\s\w,(\\]*\bprint_function\b", re.M)


def repair(source: Source) -> Source:
    """Raises SyntaxError if the text is not Python 2 either."""
    check_rough_nesting(source.text)
    try:
        text, root = _converted(source.text, not _PRINT_FUNCTION.search(source.text))
    except SyntaxError as error:
        try:  # In a notebook, an earlier cell may have imported `print_function`.
            text, root = _converted(source.text, print_statement=False)
        except SyntaxError:
            raise error from None
    if python3_syntax(Tree(root)):  # fissix reads a mix of both, which no interpreter does.
        raise SyntaxError("Python 2 and Python 3 are mixed")
    return Source(source.path, text, _origins(source, text))


def _converted(text: str, print_statement: bool) -> tuple[str, ast.Module]:
    from . import fixers

    tree = fixers.parse(text, print_statement)
    names = [name for name, sign in _FIXERS.items() if re.search(sign, text)]
    text = fixers.convert(tree, *(name for name in names if print_statement or name != "print"))
    try:
        return text, parse(text)
    except IndentationError:
        text = _expand_tabs(text, fixers.lines_in_strings(fixers.parse(text, False)))
        return text, parse(text)


def _expand_tabs(text: str, in_strings: set[int]) -> str:
    """Python 2 took a tab to reach the next multiple of eight columns."""
    return "\n".join(
        line if number in in_strings else re.sub(r"^[ \t]+", lambda m: m[0].expandtabs(), line)
        for number, line in enumerate(text.split("\n"), 1)
    )


def _origins(source: Source, text: str) -> tuple[int, ...] | None:
    old, new = ([line.strip() for line in t.split("\n")] for t in (source.text, text))
    if len(old) == len(new):
        return source.origins
    return tuple(
        source.original_line(min(first + offset, max(last - 1, first)) + 1)
        for _, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
        for offset in range(end - start)
    )
