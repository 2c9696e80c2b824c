"""Places where the order of a set or a dict, which Python 2 took from hashes, becomes data."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant
from tfmigrate.codemods.analysis.facts import Facts, ModuleFacts
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.editor import Editor

from .methods import is_own_method

_PAIRS = {"items", "iteritems", "viewitems"}
_VIEWS = {"keys", "iterkeys", "viewkeys", "values", "itervalues", "viewvalues", *_PAIRS}
_MESSAGE = (
    "These items come in another order than on Python 2, so numbers given by their places may "
    "not match an old checkpoint or label file."
)
_FIX = "Load the mapping that the old run saved. For new runs, sort the items."


def report(editor: Editor) -> None:
    facts = Facts.of(editor.module)
    for call in editor.module.tree.nodes(ast.Call):
        if _depends_on_hashes(facts, call) and not _is_sorted_after(facts, call):
            editor.report(call, Status.CHANGED, _MESSAGE, _FIX)


def _depends_on_hashes(facts: ModuleFacts, call: ast.Call) -> bool:
    module, name = facts.module, builtin_called(facts.module, call)
    if getattr(call.func, "attr", "") == "most_common":
        return not is_own_method(facts.at(call))  # Equal counts.
    if not call.args:
        return False
    items = call.args[0]
    if name == "sorted":
        return _leaves_ties(facts, call, items) and _is_unordered(facts, items, with_dicts=True)
    is_numbering = name == "enumerate" or (
        name == "zip" and any(builtin_called(module, a) in ("range", "xrange") for a in call.args)
    )
    is_kept = name in ("list", "tuple") and isinstance(module.tree.parents[call], ast.Assign)
    return (is_numbering or is_kept) and _is_unordered(facts, items, with_dicts=is_numbering)


def _is_unordered(facts: ModuleFacts, items: ast.expr, with_dicts: bool) -> bool:
    for origin in facts.values.origins(facts.at(items)):
        if isinstance(origin.node, ast.Set | ast.SetComp) or origin.called_builtin == "set":
            return True
        if with_dicts and isinstance(origin.node, ast.Dict | ast.DictComp):
            return True
        if with_dicts and _method_of(origin.node) in _VIEWS and not is_own_method(origin):
            owners = facts.values.origins(origin.receiver)
            if any(owner.called_api != "collections.OrderedDict" for owner in owners):
                return True
    return False


def _method_of(node: ast.AST) -> str:
    return getattr(node.func, "attr", "") if isinstance(node, ast.Call) else ""


def _leaves_ties(facts: ModuleFacts, sorting: ast.Call, items: ast.expr) -> bool:
    """Whether the key of a sort can be equal for two items, which then keep their order."""
    key = argument_at(sorting, None, "key")
    are_pairs = all(_method_of(origin) in _PAIRS for origin in facts.origins(items))

    def tells_apart(value: ast.expr, item: str) -> bool:
        match value:
            case ast.Tuple(parts) | ast.List(parts):
                return any(tells_apart(part, item) for part in parts)
            case ast.Subscript(ast.Name(name), ast.Constant(0)):
                return are_pairs and name == item
        return isinstance(value, ast.Name) and value.id == item

    def is_total(function: ast.AST) -> bool:
        match function:
            case ast.Lambda(ast.arguments(args=[parameter]), body):
                return tells_apart(body, parameter.arg)
            case ast.Call(_, indices) if facts.at(function).called_api == "operator.itemgetter":
                return are_pairs and any(is_constant(index, 0) for index in indices)
        return is_constant(function, None)

    return key is not None and not all(map(is_total, facts.origins(key)))


def _is_sorted_after(facts: ModuleFacts, call: ast.Call) -> bool:
    place, tree = facts.at(call), facts.module.tree
    if builtin_called(facts.module, tree.parents[call]) in ("sorted", "len", "set"):
        return True
    methods = (change.parent for change in facts.values.mutations(place))
    sorts = (tree.call_of(m) for m in methods if isinstance(m, ast.Attribute) and m.attr == "sort")
    return any(sort and not _leaves_ties(facts, sort, call) for sort in sorts)
