"""Finds the comments that edits would lose, so that the editor can put them back."""

import ast
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tokens import comments_in, tokens
from tfmigrate.codemods.syntax.tree import blocks_of


def lost_comments(module: Module, new: Source, stale: Collection[str]) -> Iterator[tuple[int, str]]:
    """Each comment of the module that `new` lacks and that is not `stale`, with its line."""
    if not _ends_of_comments(module.text) - _ends_of_comments("\n".join([new.text, *stale])):
        return
    old = [token for token in tokens(module.text) if token.is_comment]
    kept = Counter(map(str.rstrip, [*comments_in(new.text), *stale]))
    lost = Counter(token.text.rstrip() for token in old) - kept
    # Of equal comments, those are lost whose lines have changed.
    unchanged = Counter(row.strip() for row in new.text.split("\n"))
    found = []
    for token in sorted(old, key=lambda token: module.lines[token.row].strip() in unchanged):
        if lost[text := token.text.rstrip()] > 0:
            lost[text] -= 1
            found.append((token.row + 1, text))
    yield from sorted(found)


def _ends_of_comments(text: str) -> Counter[str]:
    """What follows the last `#` of each line. Much quicker than tokens, and misses no comment."""
    return Counter(row[row.rindex("#") :].rstrip() for row in text.split("\n") if "#" in row)


def statement_for(module: Module, line: int, goes: Callable[[ast.stmt], bool]) -> ast.stmt:
    """The statement above which a comment of this line belongs, if those that `goes` names go."""
    found, blocks = module.tree.root.body[0], [module.tree.root.body]
    while blocks:
        block = blocks[-1]
        index = bisect_left(block, line, key=lambda statement: statement.end_lineno or 0)
        statement = block[min(index, len(block) - 1)]
        found = found if layout.is_elif(module, statement) else statement
        inner = [] if goes(statement) else blocks_of(statement)
        blocks = [block for block in inner if block[0].lineno <= line]
    return found
