"""Writes a draining Session as eager code: a `for` loop where that means the same."""

import ast
import re
from typing import NamedTuple

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import repeats
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.deletion import delete
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.expressions import inline
from tfmigrate.codemods.syntax.naming import FreshNames

from .drains import Drain, Element, Fetch, require
from .numpy_values import NumpyConverter

_TOPIC = re.compile(r"session|initiali[sz]|\binit\b|iterator|初始化|会话", re.IGNORECASE)


class _Loop(NamedTuple):
    """`while True` and the `try` that ends it, one directly inside the other."""

    loop: ast.While
    guard: ast.Try
    at_end: list[ast.stmt]


def write_eager(context: Facts, editor: Editor, drain: Drain) -> None:
    module, session = editor.module, drain.session
    names, dead = FreshNames(module, session.body), set(drain.needless)
    converter = NumpyConverter(context, editor, names, drain)
    loop = _plain_loop(drain)
    iterators: dict[Place, str] = {}
    for element in drain.elements:
        if element.maker not in iterators:
            iterators[element.maker] = _start_iterator(editor, names, element, dead, loop)
        if element.target and element.call.statement is not element.maker.statement:
            dead.add(element.call.statement)
    for fetch in drain.fetches:
        fetched = inline(module, fetch.fetched)
        if loop:
            fetched = (
                _write_for(editor, names, loop, fetch, iterators[fetch.elements[0].maker])
                or fetched
            )
        else:
            _check_not_overwritten(drain, fetch)
            pulls = [
                _pull(element, iterators[element.maker])
                for element in fetch.elements
                if element.target
            ]
            _put_before(editor, fetch.call.statement, pulls)
        editor.replace(fetch.call.node, converter.values_of(fetch, fetched))
    if isinstance(session.statement, ast.With):
        editor.edits += layout.unwrap(module, session.statement)
    else:
        dead.add(session.statement)
    delete(editor, dead, _TOPIC)


def _pull(element: Element, iterator: str) -> str:
    assert element.target is not None
    value = f"list({iterator}.get_next())" if element.is_listed else f"{iterator}.get_next()"
    return f"{element.call.at(element.target).code} = {value}"


def _put_before(editor: Editor, statement: ast.stmt, lines: list[str]) -> None:
    """As part of the statement, so that they move with it when its block does."""
    line_break = "\n" + layout.indent_of(editor.module, statement)
    editor.replace(statement, lambda code: line_break.join([*lines, code]))


def _start_iterator(
    editor: Editor, names: FreshNames, element: Element, dead: set[ast.stmt], loop: _Loop | None
) -> str:
    """What the program iterates over from now on."""
    maker = element.maker
    dataset, statement = maker.at(element.dataset), maker.statement
    bindings = maker.module.scopes.bindings(getattr(dataset.node, "id", ""), dataset.node)
    if loop and bindings and maker.module.span(bindings[-1]) < maker.module.span(maker.node):
        dead.add(statement)
        return dataset.code
    if isinstance(maker.parent, ast.Assign):
        editor.replace(maker.node, f"iter({dataset.code})")
        return maker.module.code(maker.parent.targets[0])
    name = names.take("iterator", "batches")
    editor.replace(statement, f"{name} = iter({dataset.code})")
    return name


def _check_not_overwritten(drain: Drain, fetch: Fetch) -> None:
    """Taking the next element assigns all of its names again."""
    scopes = fetch.call.module.scopes
    for element in fetch.elements if len(drain.fetches) > 1 else ():
        names = [n for n in ast.walk(element.target or ast.Pass()) if isinstance(n, ast.Name)]
        require(all(n.id == "_" or scopes.bindings(n.id, n)[-1] is n for n in names))


def _plain_loop(drain: Drain) -> _Loop | None:
    if len(drain.fetches) != 1 or len(drain.elements) != 1:
        return None
    first = drain.fetches[0].call.statement
    is_unpacked = isinstance(first, ast.Assign) and isinstance(
        first.targets[0], ast.Tuple | ast.List
    )
    if drain.elements[0].is_listed and not (is_unpacked and drain.fetches[0].call.parent is first):
        return None
    module, parents = drain.session.module, drain.session.module.tree.parents
    inner, outer = parents[first], parents.get(parents[first])
    loop, guard = (inner, outer) if isinstance(inner, ast.While) else (outer, inner)
    if (
        not isinstance(loop, ast.While)
        or not isinstance(guard, ast.Try)
        or len(guard.handlers) != 1
    ):
        return None
    handler = guard.handlers[0]
    is_endless = isinstance(loop.test, ast.Constant) and loop.test.value and not loop.orelse
    is_end = (
        handler.type and module.api(handler.type).endswith("OutOfRangeError") and not handler.name
    )
    blocks = (loop.body, guard.body, handler.body)
    if not is_endless or not is_end or guard.orelse or repeats(drain.session.at(loop)):
        return None
    if not all(layout.owns_its_lines(module, s) for block in blocks for s in block):
        return None
    at_end = [statement for statement in handler.body if not isinstance(statement, ast.Pass)]
    if loop is inner:
        fits = guard.body == [loop] and loop.body[0] is first
    else:
        fits = loop.body[0] is guard and guard.body[0] is first and not guard.finalbody
        fits = fits and bool(at_end) and isinstance(at_end.pop(), ast.Break)
    jumps = [n for n in ast.walk(loop) if isinstance(n, ast.Break) and n is not handler.body[-1]]
    rethrows = any(
        isinstance(n, ast.Raise | ast.Continue | ast.Break) for s in at_end for n in ast.walk(s)
    )
    return _Loop(loop, guard, at_end) if fits and not rethrows and not (jumps and at_end) else None


def _write_for(
    editor: Editor, names: FreshNames, found: _Loop, fetch: Fetch, iterable: str
) -> str | None:
    """Returns the new text of what is fetched, if that changes."""
    module = editor.module
    loop, guard, at_end = found
    element = fetch.elements[0]
    target = module.code(element.target) if element.target else names.take("element")
    colon = module.text.index(":", module.span(loop.test)[1])
    editor.replace((module.span(loop)[0], colon), f"for {target} in {iterable}")
    handler = guard.handlers[0]
    handler_span = (
        layout.line_span(module, guard.body[-1])[1],
        layout.line_span(module, handler.body[-1])[1],
    )
    editor.replace(handler_span, "")
    if at_end:
        start, end = layout.lead_start(module, at_end[0]), layout.line_span(module, at_end[-1])[1]
        old, new = layout.indent_of(module, at_end[0]), layout.indent_of(module, loop)
        ending = layout.reindent(module.text[start:end].rstrip("\n") + "\n", old, new)
        editor.replace(
            layout.line_span(module, loop), lambda code: code.rstrip("\n") + "\n" + ending
        )
    if not guard.finalbody:
        editor.edits += layout.unwrap(module, guard)
    if element.target:
        return None
    return inline(module, fetch.fetched).replace(element.call.code, target)
