"""Recognises a drain that loops to the end of the data, as a `for` loop does."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.repetition import repeats

from .drains import Drain


class DrainLoop(NamedTuple):
    """`while True` and the `try` that ends it, one directly inside the other."""

    loop: ast.While
    handler: ast.ExceptHandler
    at_end: list[ast.stmt]  # What the handler does besides leaving the loop.


def loop_of(drain: Drain) -> DrainLoop | None:
    if len(drain.fetches) != 1 or len(drain.elements) != 1:
        return None
    fetch = drain.fetches[0].call
    first, parents = fetch.statement, fetch.module.tree.parents
    is_unpacked = isinstance(first, ast.Assign) and hasattr(first.targets[0], "elts")
    if drain.elements[0].is_listed and not (is_unpacked and fetch.parent is first):
        return None
    match parents[first], parents.get(parents[first]):
        case ast.While() as loop, ast.Try([only], [handler], []) if only is loop:
            at_end = handler.body
        case ast.Try(_, [handler], [], []) as guard, ast.While() as loop if loop.body[0] is guard:
            *at_end, last = handler.body
            if not isinstance(last, ast.Break):
                return None
        case _:
            return None
    at_end = [s for s in at_end if not isinstance(s, ast.Pass) and s not in drain.needless]
    leaves_early = any(type(n) is ast.Break and n not in handler.body for n in ast.walk(loop))
    jumps = (
        n for s in at_end for n in ast.walk(s) if type(n) in (ast.Raise, ast.Continue, ast.Break)
    )
    is_endless = isinstance(loop.test, ast.Constant) and loop.test.value and not loop.orelse
    caught = fetch.module.api(handler.type) if handler.type and not handler.name else ""
    fits = (
        is_endless
        and caught.endswith(".OutOfRangeError")
        and vars(parents[first])["body"][0] is first
        and not (repeats(fetch.at(loop)) or any(jumps) or (leaves_early and at_end))
    )
    return DrainLoop(loop, handler, at_end) if fits else None
