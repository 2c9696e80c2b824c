"""Whether a mention of a variable changes the object that it holds."""

import ast
from collections import defaultdict

from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted

MUTATORS = {"append", "extend", "insert", "update", "add", "setdefault", "pop", "set_shape"}
MUTATORS |= {"reverse", "sort", "remove", "clear", "popitem"}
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


def changes_items(module: Module, value: ast.AST) -> bool:
    """Whether the list or dict that the expression gives gets or loses items there."""
    match parent := module.tree.parents.get(value):
        case ast.Subscript(whole, _, ast.Store() | ast.Del()) | ast.AugAssign(whole):
            return whole is value
        case ast.Attribute(_, method):
            return method in MUTATORS and bool(module.tree.call_of(parent))
        case ast.Call(callee):
            return module.api(callee) in _SHUFFLES
    return False


def may_be_filled(module: Module, mention: ast.AST) -> bool:
    """`collect(results, tensor)`: a call for its effect may fill a container that it gets."""
    call = _statement_call(module, mention)
    if call is None or call.func is mention:
        return False
    is_print = isinstance(call.func, ast.Name) and call.func.id == "print"
    is_run = isinstance(call.func, ast.Attribute) and call.func.attr == "run"
    return not (is_print or is_run or module.resolve(call.func))


def appended_to(module: Module, mention: ast.AST) -> list[ast.expr]:
    """What the file appends to this variable or attribute, in any function."""
    return _appended(module).get(_variable(module, mention), [])


@per_module
def _appended(module: Module) -> dict[object, list[ast.expr]]:
    index: dict[object, list[ast.expr]] = defaultdict(list)
    for node in module.tree.nodes(ast.Attribute):
        call = module.tree.call_of(node) if node.attr == "append" else None
        if call and len(call.args) == 1 and dotted(node):
            index[_variable(module, node.value)].append(call.args[0])
    return index


def _variable(module: Module, mention: ast.AST) -> tuple[str | None, ast.AST | None]:
    owner = module.scopes.owner(mention.id, mention) if isinstance(mention, ast.Name) else None
    return dotted(mention), owner


def _statement_call(module: Module, argument: ast.AST) -> ast.Call | None:
    call = module.tree.parents[argument]
    is_statement = isinstance(call, ast.Call) and isinstance(module.tree.parents[call], ast.Expr)
    return call if is_statement and isinstance(call, ast.Call) else None
