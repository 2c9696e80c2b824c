"""Places where the order of a set or a dict, which Python 2 took from hashes, becomes data."""

import ast

from tfmigrate.codemods.analysis.builtin_names import builtin_called
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from . import RULE_NAME

_VIEWS = {"keys", "values", "items", "iterkeys", "itervalues", "iteritems"}
_MESSAGE = (
    "These items come in another order than on Python 2, so numbers given by their places may "
    "not match an old checkpoint or label file."
)
_FIX = "Load the mapping that the old run saved. For new runs, sort the items."


def report(editor: Editor) -> None:
    module = editor.module
    for call in module.tree.nodes(ast.Call):
        if _depends_on_hashes(module, call) and not _is_sorted_after(module, call):
            editor.report(RULE_NAME, call, Status.CHANGED, _MESSAGE, _FIX)


def _depends_on_hashes(module: Module, call: ast.Call) -> bool:
    name = builtin_called(module, call)
    if getattr(call.func, "attr", "") == "most_common":
        return True  # Equal counts.
    if not call.args:
        return False
    items = call.args[0]
    if name == "sorted":  # Equal keys. One that holds the whole item has none.
        keys = [keyword.value for keyword in call.keywords if keyword.arg == "key"]
        is_total = all(isinstance(getattr(key, "body", None), ast.Tuple) for key in keys)
        return not is_total and _is_unordered(module, items, with_dicts=True)
    is_numbering = name == "enumerate" or (
        name == "zip" and any(builtin_called(module, a) in ("range", "xrange") for a in call.args)
    )
    is_kept = name in ("list", "tuple") and isinstance(module.tree.parents[call], ast.Assign)
    return (is_numbering or is_kept) and _is_unordered(module, items, with_dicts=is_numbering)


def _is_unordered(module: Module, items: ast.expr, with_dicts: bool) -> bool:
    for value in Facts.of(module).origins(items):
        if isinstance(value, ast.Set | ast.SetComp) or builtin_called(module, value) == "set":
            return True
        is_view = isinstance(value, ast.Call) and getattr(value.func, "attr", "") in _VIEWS
        is_dict = is_view or isinstance(value, ast.Dict | ast.DictComp)
        if with_dicts and is_dict and not _has_ordered_dicts(module):
            return True
    return False


def _has_ordered_dicts(module: Module) -> bool:
    return "collections.OrderedDict" in Facts.of(module).values.symbols.uses(module.path)


def _is_sorted_after(module: Module, call: ast.Call) -> bool:
    parent = module.tree.parents[call]
    if builtin_called(module, parent) in ("sorted", "len", "set"):
        return True
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    return any(f"{module.code(target)}.sort()" in module.text for target in targets)
