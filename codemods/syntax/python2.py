"""Makes a file that only Python 2 can parse into one that the other rules can read.

fissix parses slowly, so it gets only the statements that need it, one at a time.
"""

import ast
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from fissix.pgen2 import token, tokenize

from tfmigrate.codemods.syntax.parsing import check_rough_nesting, is_python3, parse
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tokens import (
    CLOSING,
    OPENING,
    comments_in,
    one_line,
    rows_in_strings,
)
from tfmigrate.codemods.syntax.tree import Tree, python3_syntax

# By a token that a statement must have to need it.
_FIXERS = {
    **{word: word for word in ("print", "except", "exec", "raise")},
    **{"`": "repr", "for": "paren", "lambda": "tuple_params", "def": "tuple_params"},
}
_HEADERS = {
    "if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class",
}  # fmt: skip
# What a clause needs around it to parse by itself, other than a body.
_BEFORE = {"elif": "if _: pass\n", "except": "try: pass\n"}
_AFTER = {"@": "\ndef _(): pass", **dict.fromkeys(_HEADERS, "\n pass")}
_LAYOUT = {token.COMMENT, token.NL, token.INDENT, token.DEDENT}


@dataclass
class _Clause:
    """A simple statement, a decorator, or the header of a compound statement."""

    start: int
    end: int
    line_start: int  # Where the first clause of its logical line starts.
    words: list[str] = field(default_factory=list)  # Its tokens outside brackets, and those.
    inner: set[str] = field(default_factory=set)  # Its tokens inside one pair of brackets.
    comments: list[str] = field(default_factory=list)  # Those inside brackets.
    fixers: set[str] = field(default_factory=set)
    literals: list[tuple[int, int, str]] = field(default_factory=list)  # Tokens to respell.


def repair(source: Source) -> Source:
    """Raises SyntaxError if the text is not Python 2 either."""
    lines: list[int] = []
    try:
        text, lines = _spliced(source.text, _repairs(source.text))
        text, root = _with_clear_indentation(text)
    except SyntaxError as error:
        check_rough_nesting(source.text)  # This knows the line, where the parser does not.
        line = lines[min(error.lineno or 1, len(lines)) - 1] if lines else 1
        raise SyntaxError(f"{error.msg}, also as Python 2", ("", line, 1, "")) from None
    if python3_syntax(Tree(root)):
        raise SyntaxError("Python 2 and Python 3 are mixed")
    return Source(source.path, text, tuple(map(source.original_line, lines)))


def _tokens(text: str) -> Iterator[Any]:
    """fissix's tokens, which are Python 2's on every interpreter, up to any fault."""
    with suppress(tokenize.TokenError):  # Python's own parser will name it better.
        yield from tokenize.generate_tokens(io.StringIO(f"{text}\n", newline="\n").readline)


def _clauses(text: str) -> Iterator[_Clause]:
    starts = [0, 0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    clause, line_start, depth, is_unicode = None, None, 0, False
    for kind, word, (row, column), (last_row, end), _ in _tokens(text):
        if kind in _LAYOUT:
            if clause and depth and kind == token.COMMENT:
                clause.comments.append(word)
            continue
        if kind in (token.NEWLINE, token.ENDMARKER) or word == ";":
            yield from [clause] if clause else ()
            clause, line_start = None, line_start if word == ";" else None
            continue
        start = starts[row] + column
        if clause is None:
            line_start = start if line_start is None else line_start
            clause = _Clause(start, start, line_start)
        clause.end, words = starts[last_row] + end, clause.words
        depth -= depth and word in CLOSING
        if not depth:
            words.append(word)
        elif depth == 1:
            clause.inner.add(word)
        depth += word in OPENING
        if word in _FIXERS:
            clause.fixers.add(_FIXERS[word])
        elif kind == token.NAME:
            is_unicode |= word == "unicode_literals" and words[:2] == ["from", "__future__"]
        elif (new := _respelled(kind, word, is_unicode)) != word:
            clause.literals.append((start - clause.start, clause.end - clause.start, new))
        elif word == ":" and words[0] in _HEADERS and words.count(":") > words.count("lambda"):
            yield clause
            clause = None


def _respelled(kind: int, word: str, is_unicode: bool) -> str:
    """`10L`, `0755`, `ur"..."`, `"C:\\Users"` or `<>` as Python 3 has it."""
    if kind == token.NUMBER:
        word = word.rstrip("lL")
        return f"0o{word[1:]}" if word[0] == "0" and word.isdigit() and word.strip("0") else word
    if kind == token.STRING and word[0] in "'\"" and not is_unicode:
        return re.sub(r"\\(?:\\|([uUN]))", lambda m: f"\\{m[0]}" if m[1] else m[0], word)
    if kind == token.STRING and word[:2].lower() == "ur":
        return word[1:]
    return "!=" if word == "<>" else word


def _repairs(text: str) -> Iterator[tuple[int, int, str]]:
    """Each part of the text that changes, with its new code."""
    clauses = list(_clauses(text))
    # In a notebook, only a call may show that an earlier cell imported the function.
    has_print_function = any(
        (c.words[:2] == ["from", "__future__"] and "print_function" in {*c.words, *c.inner})
        or (c.words[:3] == ["print", "(", ")"] and "=" in c.inner and len(c.words) < 5)
        for c in clauses
    )
    opening: list[str] = []  # Statements that the last header needs at the top of its body.
    for clause in clauses:
        # `print("a", b)` is left alone, although Python 2 showed it as a tuple.
        if has_print_function or clause.words == ["print", "(", ")"]:
            clause.fixers.discard("print")
        if "," not in clause.words:
            clause.fixers.discard("except")
        if not (clause.fixers or clause.literals or opening):
            continue
        old = text[clause.start : clause.end]
        code, *needed = parts = _fixed(clause, _spliced(old, clause.literals)[0])
        margin = text[text.rfind("\n", 0, clause.line_start) + 1 : clause.line_start]
        if clause.comments and clause.fixers and comments_in("\n".join(parts)) != clause.comments:
            # Some fixers drop a comment, or copy it.
            code, *needed = map(one_line, parts)
            above = "".join(f"{comment}\n{margin}" for comment in clause.comments)
            yield clause.line_start, clause.line_start, above
        is_docstring = all(word[-1] in "'\"" for word in clause.words)
        separator = f"\n{margin}" if clause.start == clause.line_start else "; "
        new = separator.join([code, *opening] if is_docstring else [*opening, code])
        opening = needed
        yield clause.start, clause.end, new


def _fixed(clause: _Clause, code: str) -> list[str]:
    """The clause in Python 3, followed by any statements that must now open its body."""
    first = clause.words[0]
    before, after = _BEFORE.get(first, ""), _AFTER.get(first, "")
    # Python 3 parses some of these, and takes them to mean something else.
    is_ambiguous = first in clause.fixers & {"print", "exec", "except"}
    if not clause.fixers or (not is_ambiguous and is_python3(before + code + after)):
        return [code]
    from tfmigrate.codemods.syntax.fixers import fixed

    code = fixed(before + code + after, *sorted(clause.fixers))
    code = code.removeprefix(before).removesuffix(after)
    # Below a header, fissix unpacks what was a tuple of parameters or of exception arguments.
    return [code[each.start : each.end] for each in _clauses(code)]


def _spliced(text: str, changes: Iterable[tuple[int, int, str]]) -> tuple[str, list[int]]:
    """The changed text, and the old line of each of its lines."""
    pieces, lines, position, line = [], [1], 0, 1
    for start, end, code in [*sorted(changes, key=lambda c: c[:2]), (len(text), len(text), "")]:
        first = line + text.count("\n", position, start)
        last = first + text.count("\n", start, end)
        lines += range(line + 1, first + 1)
        lines += (min(first + row, last) for row in range(1, code.count("\n") + 1))
        pieces += [text[position:start], code]
        position, line = end, last
    return "".join(pieces), lines


def _with_clear_indentation(text: str) -> tuple[str, ast.Module]:
    """Expands tabs, as Python 2 did to multiples of eight columns, if Python 3 refuses them."""
    try:
        return text, parse(text)
    except IndentationError:
        kept = rows_in_strings(text)
        text = "\n".join(
            line if row in kept else re.sub(r"^[ \t]+", lambda m: m[0].expandtabs(), line)
            for row, line in enumerate(text.split("\n"))
        )
        return text, parse(text)
