"""Recognises a drain that loops to the end of the data, as a `for` loop does."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.repetition import active, repeats

from .drains import Drain

_LEAVING = ast.Raise | ast.Break | ast.Continue  # These mean something else after the loop.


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
        case ast.While(_, steps) as loop, ast.Try(body, [handler], []) if active(body) == [loop]:
            exits = []
        case ast.Try(steps, [handler], [], []) as guard, ast.While(_, body) as loop:
            exits = active(handler.body)[-1:]
            if active(body)[0] is not guard or list(map(type, exits)) != [ast.Break]:
                return None
        case _:
            return None
    at_end = [
        s for s in handler.body if s not in exits + drain.needless and type(s) is not ast.Pass
    ]
    leaves_early = any(type(node) is ast.Break and node not in exits for node in ast.walk(loop))
    moved = [node for statement in at_end for node in ast.walk(statement)]
    is_endless = isinstance(loop.test, ast.Constant) and loop.test.value and not loop.orelse
    caught = fetch.module.api(handler.type) if handler.type and not handler.name else ""
    fits = (
        is_endless
        and caught.endswith(".OutOfRangeError")
        and active(steps)[:1] == [first]
        and not any(isinstance(node, _LEAVING) or node in drain.needless for node in moved)
        and not (repeats(fetch.at(loop)) or (leaves_early and active(at_end)))
    )
    return DrainLoop(loop, handler, at_end) if fits else None
