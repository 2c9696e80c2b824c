"""`range`, `map`, `zip`, `filter` and the methods of `dict` gave lists."""

import ast
import re
from functools import partial

from tfmigrate.codemods.analysis.builtin_names import builtin_called
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted

from . import RULE_NAME, fixers
from .evidence import is_old_method
from .programs import Verdict

_FIXERS = {"range": "xrange", "map": "map", "zip": "zip", "filter": "filter"}
_ITERATE_ONCE = {
    "all", "any", "dict", "enumerate", "filter", "frozenset", "iter", "list", "map", "max", "min",
    "reduce", "set", "sorted", "sum", "tuple", "zip",
}  # fmt: skip
_ALSO_ITERATE_ONCE = {"join", "extend", "update", "OrderedDict", "Counter", "izip", "product"}


def convert(editor: Editor, plan: Verdict) -> None:
    module = editor.module
    own = plan.provided | {function.name for function in module.tree.nodes(ast.FunctionDef)}
    for call in module.tree.nodes(ast.Call):
        method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
        name = builtin_called(module, call)
        is_view = method in ("keys", "values", "items") and not (call.args or call.keywords)
        if (
            is_old_method(call)
            and not _may_be_own(module, call, own)
            and not is_for_one_python(module, call)
        ):
            _old_method(editor, call)
            editor.report(RULE_NAME, call, Status.CONVERTED, f"Replaced `.{method}()`.")
        elif name == "filter" and call.args and module.code(call.args[0]).startswith("str."):
            if not _is_consumed(module, call, name):
                editor.replace(call, lambda text: f'"".join({text})')
        elif name in _FIXERS and call.args and not _is_consumed(module, call, name):
            _make_list(editor, call, _FIXERS[name], name)
        elif is_view and not _is_consumed(module, call, "dict"):
            _make_list(editor, call, "dict", f".{method}")


def _may_be_own(module: Module, call: ast.Call, own: frozenset[str]) -> bool:
    """Whether the method can be the tree's own, given the names that the tree defines."""
    place = Place(module, call)
    is_defined = getattr(call.func, "attr", "") in own
    return is_defined and Facts.of(module).types.of(place.receiver).kinds != {Kind.DICT}


def _make_list(editor: Editor, call: ast.Call, fixer: str, name: str) -> None:
    if any(isinstance(argument, ast.IfExp) for argument in call.args):
        # fissix would move it into a comprehension, without the parentheses that it needs there.
        editor.replace(call, "list({})".format)
    else:
        editor.replace(call, partial(fixers.convert_expression, name=fixer))
    editor.report(RULE_NAME, call, Status.CONVERTED, f"`{name}()` still gives a list.")


def _old_method(editor: Editor, call: ast.Call) -> None:
    module = editor.module
    assert isinstance(call.func, ast.Attribute)
    method, parents = call.func.attr, module.tree.parents
    if method == "has_key":
        parent = parents[call]
        is_negated = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)
        node = parent if is_negated and not module.code(parent).endswith("))") else call
        tight = ast.BinOp | ast.Compare | ast.UnaryOp | ast.Attribute | ast.Subscript
        form = "({})" if isinstance(parents[node], tight) else "{}"
        editor.replace(node, lambda text: form.format(fixers.convert_expression(text, "has_key")))
    elif _is_consumed(module, call, "iterator"):
        end = module.span(call.func)[1]
        editor.replace((end - len(method), end), method[4:])
    else:
        editor.replace(call, partial(fixers.convert_expression, name="dict"))


def _is_consumed(module: Module, call: ast.Call, kind: str) -> bool:
    """Whether the code only iterates over the result, at once, so that no list is needed."""
    parent = module.tree.parents[call]
    match parent:
        case ast.For() if kind == "dict" and isinstance(call.func, ast.Attribute):
            return not _may_resize(module, parent, call.func.value)
        case ast.For() | ast.Starred():
            return True
        case ast.comprehension():
            return parent.iter is call
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return parent.left is not call
        case ast.Assign():
            return all(isinstance(target, ast.Tuple | ast.List) for target in parent.targets)
        case ast.Call():
            function = module.code(parent.func).rpartition(".")[2]
            sized = ("len", "tqdm", "reversed") if kind in ("range", "dict") else ()
            outer = module.tree.parents[parent]
            if (
                kind == "dict"
                and isinstance(outer, ast.For)
                and isinstance(call.func, ast.Attribute)
            ):
                is_lazy = function in ("enumerate", "zip", "tqdm")
                if is_lazy and _may_resize(module, outer, call.func.value):
                    return False
            is_builtin = builtin_called(module, parent) in _ITERATE_ONCE
            return is_builtin or function in _ALSO_ITERATE_ONCE or function in sized
    return False


def _may_resize(module: Module, loop: ast.For, mapping: ast.expr) -> bool:
    """Whether the loop's body may add or remove keys: it changes the mapping or hands it on."""
    name = dotted(mapping)
    if name is None:
        return False
    for node in (inner for statement in loop.body for inner in ast.walk(statement)):
        if isinstance(node, ast.Call) and name.startswith("self."):
            if module.code(node.func).count(".") == 1 and module.code(node).startswith("self."):
                return True
        elif isinstance(node, ast.Name | ast.Attribute) and dotted(node) == name:
            use = module.tree.parents[node]
            is_read = isinstance(use, ast.Subscript) and isinstance(use.ctx, ast.Load)
            is_asked = isinstance(use, ast.Attribute) and re.match("get|keys|has_key", use.attr)
            if not (is_read or is_asked or isinstance(use, ast.Compare)):
                return True
    return False
