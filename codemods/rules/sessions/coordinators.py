"""Recognises the calls to a `Coordinator` that do nothing once no runner is started."""

import ast
from collections.abc import Collection

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import repeats
from tfmigrate.codemods.syntax.tree import position

_GIVE_WORK_TO_JOIN = ("stop_on_exception", "register_thread", "LooperThread")


def taker_of(argument: Place) -> Place:
    """The node around an expression; for an argument, that is the call."""
    parent = argument.at(argument.parent or argument.node)
    return taker_of(parent) if isinstance(parent.node, ast.keyword) else parent


def idle_calls(made: Place, reads: list[Place], empty: Collection[Place]) -> list[Place] | None:
    """The method calls behind these reads of a coordinator; None if it still has a purpose.

    `empty` has the lists of threads that are now empty.
    """
    calls = [taker_of(taker_of(read)) for read in reads if isinstance(read.parent, ast.Attribute)]
    if len(calls) < len(reads) or not all(_is_idle(call, empty) for call in calls):
        return None
    polls = [call for call in calls if call.called_method == "should_stop"]
    stops = [call for call in calls if call.called_method == "request_stop"]
    if any(_may_see(poll, stop, made) for poll in polls for stop in stops):
        return None
    return calls


def _is_idle(call: Place, empty: Collection[Place]) -> bool:
    node, method = call.node, call.called_method
    if not isinstance(node, ast.Call) or is_spread(node):
        return False
    if method == "should_stop":
        return _can_lose_poll(call)
    threads = argument_at(node, 0, "threads")
    is_empty_join = method == "join" and (threads is None or call.at(threads) in empty)
    return isinstance(call.parent, ast.Expr) and (is_empty_join or _is_quiet_stop(call))


def _is_quiet_stop(call: Place) -> bool:
    """A `request_stop` without an error for `join` to raise."""
    match call.node:
        case ast.Call(ast.Attribute(_, "request_stop"), [], []):
            return True
    return False


def _can_lose_poll(poll: Place) -> bool:
    """`if poll:` with no other branch, `while not poll:`, or `not poll` in a condition's `and`."""
    test = taker_of(poll)
    owner = taker_of(test)
    match test.node, owner.node:
        case ast.If(orelse=[]), outer:
            return getattr(outer, "orelse", None) != [test.node]
        case ast.UnaryOp(ast.Not()), ast.BoolOp(ast.And()):
            return isinstance(owner.parent, ast.While | ast.If)
        case ast.UnaryOp(ast.Not()), ast.While():
            return True
    return False


def _may_see(poll: Place, stop: Place, made: Place) -> bool:
    """Whether the poll can run after the stop. In a function, it may do so from a thread."""
    if not (poll.body is stop.body is made.body) or position(stop.node) < position(poll.node):
        return True
    around_poll = set(poll.module.tree.ancestors(poll.node))
    shared = next(node for node in stop.module.tree.ancestors(stop.node) if node in around_poll)
    is_loop = isinstance(shared, ast.For | ast.While)
    return is_loop or (shared is not made.body and repeats(poll.at(shared)))


def is_idle_join(facts: Facts, join: Place) -> bool:
    """Whether a coordinator that is given no threads has none to join, and no error to raise."""
    symbols, path = facts.values.symbols, join.module.path
    return (
        isinstance(join.parent, ast.Expr)
        and not any(symbols.named(path, name) for name in _GIVE_WORK_TO_JOIN)
        and all(_is_quiet_stop(taker_of(stop)) for stop in symbols.named(path, "request_stop"))
    )
