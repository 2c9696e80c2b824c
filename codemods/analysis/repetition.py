"""How often a piece of code runs, relative to another."""

import ast
from itertools import combinations

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.flow.control_flow import JUMPS
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Comprehension, Function
from tfmigrate.codemods.syntax.tree import dotted, position

_REPEATING = ast.For | ast.While | Comprehension | ast.Lambda | Function


def active(block: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that do something: all but `pass`, and strings that serve as comments."""
    values = ((s, s.value if isinstance(s, ast.Expr) else s) for s in block)
    return [s for s, value in values if not isinstance(value, ast.Pass | ast.Constant)]


def repeats(use: Place, definition: ast.AST | None = None) -> bool:
    """Whether the use can run again without the definition running again."""
    tree = use.module.tree
    shared = set(tree.ancestors(definition)) if definition else {use.body}
    for ancestor in tree.ancestors(use.node):
        if ancestor in shared:
            break
        if isinstance(ancestor, _REPEATING):
            return True
    return False


def is_unconditional(place: Place) -> bool:
    """Whether its statement is a simple one that evaluates the expression exactly once."""
    for ancestor in place.module.tree.ancestors(place.node):
        if isinstance(ancestor, ast.stmt):
            return isinstance(ancestor, ast.Assign | ast.AnnAssign | ast.Expr | ast.Return)
        if isinstance(ancestor, _REPEATING | ast.IfExp | ast.BoolOp):
            break
    return False


def is_settled(value: Place) -> bool:
    """Whether a variable keeps this value to the end of the function."""
    final = value.flow.at_exit(value.flow.variable(value.node) or "")
    return set(final) <= set(value.flow.reaching(value.node))


def is_rebound(name: Place, later: Place) -> bool:
    """Whether a variable can be assigned after this mention, and before a later statement runs."""
    assert isinstance(name.node, ast.Name)
    tree, scopes = name.module.tree, name.module.scopes
    loops = [node for node in tree.ancestors(later.node) if isinstance(node, ast.For | ast.While)]
    end = ((loops[-1].end_lineno or 0) + 1, 0) if loops else position(later.statement)
    bindings = scopes.bindings(name.node.id, name.node)
    # The targets of the mention's own statement stand before it, and are assigned after it.
    others = (position(binding) for binding in bindings if binding is not name.node)
    start = position(name.statement)
    return scopes.is_shared(name.node.id) or any(start <= other < end for other in others)


def surely_assigned(statements: list[ast.stmt]) -> set[str] | None:
    """The names that have a value however control reaches the end; None if it never does."""
    names: set[str] = set()
    for statement in statements:
        if isinstance(statement, JUMPS):
            return None
        if isinstance(statement, ast.If | ast.With):
            blocks = [
                statement.body,
                *([statement.orelse] if isinstance(statement, ast.If) else []),
            ]
            ends = [end for block in blocks if (end := surely_assigned(block)) is not None]
            if not ends:
                return None
            names |= set.intersection(*ends)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            stored = (n for n in ast.walk(statement) if type(getattr(n, "ctx", 0)) is ast.Store)
            names.update(filter(None, map(dotted, stored)))
    return names


def are_exclusive(first: Place, second: Place) -> bool:
    """Whether at most one of two places of a function runs."""
    first, second = sorted((first, second), key=lambda place: position(place.node))
    tree = first.module.tree
    around_second = {second.node, *tree.ancestors(second.node)}
    statement: ast.AST = first.statement
    while isinstance(statement, ast.stmt) and statement not in around_second:
        block, parent = tree.block(statement), tree.parents[statement]
        if around_second.isdisjoint(block):
            in_branch = isinstance(parent, ast.If) and parent in around_second
            if in_branch or isinstance(block[-1], JUMPS):
                return True
        statement = parent
    return False


def may_run_twice(facts: Facts, place: Place) -> bool:
    """Whether the source shows a way for one program to reach the place twice."""
    pending, seen = [place], set[ast.AST]()
    for current in pending:
        if repeats(current):
            return True
        if isinstance(current.body, Function) and current.body not in seen:
            seen.add(current.body)
            calls = facts.values.callers(current.at(current.body)).calls
            pairs = ((a, b) for a, b in combinations(calls, 2) if a.module is b.module)
            if any(a.body is not b.body or not are_exclusive(a, b) for a, b in pairs):
                return True
            pending += calls
    return False


def runs_once_per_object(facts: Facts, methods: list[Place]) -> bool:
    """Whether no object has these methods called twice. A queue would split its data then."""
    callers = [facts.values.callers(method) for method in methods]
    calls = [call for found in callers for call in found.calls]
    if any(found.others for found in callers):
        return False
    by_object: dict[ast.AST, list[Place]] = {}
    for call in calls:
        assert isinstance(call.node, ast.Call)
        if not isinstance(call.node.func, ast.Attribute):
            continue
        receiver = call.at(call.node.func.value)
        for origin in facts.values.origins(receiver):
            is_local = origin.body is call.body and not isinstance(origin.node, ast.arg)
            if repeats(call, origin.node if is_local else None):
                return False
            is_self = dotted(receiver.node) == call.flow.self_name
            by_object.setdefault(call.body if is_self else origin.node, []).append(call)
    return all(
        a.body is b.body and are_exclusive(a, b)
        for same in by_object.values()
        for index, a in enumerate(same)
        for b in same[:index]
    )
