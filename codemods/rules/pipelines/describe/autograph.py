"""Whether AutoGraph, which `Dataset.map` applies, leaves the steps their meaning and speed."""

import ast
from collections import Counter

from tfmigrate.codemods.analysis.effects import Effect, Effects
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

from .context import Context

_MOST_FORKS = 16  # The time that AutoGraph takes doubles with each `if` and `elif` pair.
# It keeps these statements' meaning. A `try` may count on an error that it would prevent.
_STATEMENTS = (
    *(ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Pass, ast.Return, ast.Raise),
    *(ast.If, ast.For, ast.While, ast.Break, ast.Continue, ast.With, ast.Assert, ast.FunctionDef),
)
_SEE_THEIR_FRAME = {"locals", "vars", "dir", "eval", "exec"}


def is_safe_with_autograph(context: Context, running: list[Place], effects: Effects) -> bool:
    # `print(tensor)` would become a print of every example.
    if Effect.UNKNOWN in effects or Effect.PRINT_VALUE in effects:
        return False
    reached = context.effects.reached(running)
    places = [code.at(node) for code in reached for node in ast.walk(code.node)]
    functions = {code.node for code in reached if code not in running}
    nested = [p for p in places if isinstance(p.node, Function | ast.Lambda)]
    forks = Counter(place.body for place in places if isinstance(place.node, ast.If))
    return not (
        # It converts a callback together with the function that defines it.
        (Effect.PY_FUNC in effects and any(_is_nested(f, functions, running) for f in nested))
        or any(count > _MOST_FORKS for count in forks.values())
        or any(_changes(context, place) for place in places)
    )


def _is_nested(function: Place, called: set[ast.AST], running: list[Place]) -> bool:
    """Whether it is defined by code that runs for the steps."""
    return function in running or function.node not in called or function.body in called


def _changes(context: Context, place: Place) -> bool:
    node = place.node
    if isinstance(node, ast.For | ast.While):
        # A loop's body becomes a function, so a closure there would keep each round's values.
        has_closure = any(isinstance(inner, Function | ast.Lambda) for inner in ast.walk(node))
        if has_closure or node.orelse:
            return True
    if isinstance(node, ast.stmt) and not isinstance(node, _STATEMENTS):
        return True
    name = getattr(node, "attr", "")
    return (
        isinstance(node, ast.Yield | ast.YieldFrom | ast.NamedExpr)
        or (name.startswith("__") and not name.endswith("__"))
        or place.called_builtin in _SEE_THEIR_FRAME
        or _tests_a_variable(context, place)
    )


def _tests_a_variable(context: Context, place: Place) -> bool:
    """To Python a TF1 variable was true, as any object is. AutoGraph would test its value."""
    node = place.node
    is_logic = isinstance(node, ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)
    is_fork = isinstance(node, ast.If | ast.IfExp | ast.While)
    tested = children(node) if is_logic else [vars(node)["test"]] if is_fork else []
    named = (place.at(test) for test in tested if isinstance(test, ast.Name | ast.Attribute))
    origins = (origin for test in named for origin in context.values.origins(test))
    return any(origin.called_api in ("tf.Variable", "tf.get_variable") for origin in origins)
