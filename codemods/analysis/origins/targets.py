"""Where a target gets its value from, if that is no whole expression."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.place import Place


def iterated_into(target: Place) -> Place | None:
    """What a loop takes the target from, through `zip` and `enumerate`."""
    parent = target.parent
    if isinstance(parent, ast.For | ast.comprehension):
        return target.at(parent.iter)
    if not isinstance(parent, ast.Tuple | ast.List):
        return None
    source = iterated_into(target.at(parent))
    index = parent.elts.index(target.node)  # type: ignore[arg-type]
    if source is None or not isinstance(call := source.node, ast.Call) or is_spread(call):
        return None
    if source.called_builtin == "zip" and len(call.args) == len(parent.elts):
        return target.at(call.args[index])
    if source.called_builtin == "enumerate" and call.args and index == 1:
        return target.at(call.args[0])
    return None


def is_count(target: Place) -> bool:
    """`i` in `for i, item in enumerate(items)`."""
    pair = target.parent
    if not isinstance(pair, ast.Tuple | ast.List) or pair.elts[0] is not target.node:
        return False
    source = iterated_into(target.at(pair))
    return source is not None and source.called_builtin == "enumerate"


def fetched_into(target: Place) -> Place | None:
    """`y` for `b` in `a, b = session.run([x, y])`."""
    targets = target.parent
    if not isinstance(targets, ast.Tuple | ast.List):
        return None
    call = target.module.assigned_value(targets)
    if not isinstance(call, ast.Call) or target.at(call).called_method != "run":
        return None
    fetches = getattr(argument_at(call, 0, "fetches"), "elts", [])
    is_plain = not any(isinstance(node, ast.Starred) for node in (*fetches, *targets.elts))
    if not is_plain or len(fetches) != len(targets.elts):
        return None
    return target.at(fetches[targets.elts.index(target.node)])  # type: ignore[arg-type]
