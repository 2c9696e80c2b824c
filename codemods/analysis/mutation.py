"""Whether a mention of a variable changes the object that it holds."""

import ast

from tfmigrate.codemods.syntax.module import Module

MUTATORS = {"append", "extend", "insert", "update", "add", "setdefault", "pop", "set_shape"}
MUTATORS |= {"reverse", "sort", "remove", "clear"}
_SHUFFLES = ("random.shuffle", "numpy.random.shuffle")


def is_changed_in_place(module: Module, mention: ast.AST) -> bool:
    """`x[i] = y`, `x.size = y`, `x.append(y)` or `random.shuffle(x)`."""
    parents, node = module.tree.parents, mention
    if call := _statement_call(module, mention):
        return module.api(call.func) in _SHUFFLES and not module.resolve(mention)
    while isinstance(parent := parents[node], ast.Attribute | ast.Subscript):
        if parent.value is not node:
            return False
        if not isinstance(parent.ctx, ast.Load):
            return not module.resolve(mention)
        node = parent
    is_mutator = node is not mention and getattr(node, "attr", "") in MUTATORS
    return is_mutator and bool(module.tree.call_of(node)) and not module.resolve(mention)


def may_be_filled(module: Module, mention: ast.AST) -> bool:
    """`collect(results, tensor)`: a call for its effect may fill a container that it gets."""
    call = _statement_call(module, mention)
    if call is None or call.func is mention:
        return False
    is_print = isinstance(call.func, ast.Name) and call.func.id == "print"
    is_run = isinstance(call.func, ast.Attribute) and call.func.attr == "run"
    return not (is_print or is_run or module.resolve(call.func))


def _statement_call(module: Module, argument: ast.AST) -> ast.Call | None:
    call = module.tree.parents[argument]
    is_statement = isinstance(call, ast.Call) and isinstance(module.tree.parents[call], ast.Expr)
    return call if is_statement and isinstance(call, ast.Call) else None
