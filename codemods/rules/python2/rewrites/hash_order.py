"""Gives dicts and sets Python 2's order, and reports where one is numbered that cannot have it."""

import ast

from tfmigrate.codemods.analysis.apis.shim_manifest import SHIM
from tfmigrate.codemods.analysis.facts import Facts, ModuleFacts
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell
from tfmigrate.codemods.syntax.tree import position

from ..orders import VIEWS, SeenOrders, class_for, leaves_ties, method_of, spot, with_loops
from . import ORDER
from .methods import is_own_method

_MESSAGE = (
    "These items come in another order than on Python 2, so numbers given by their places may "
    "not match an old checkpoint or label file."
)
_FIX = "Load the mapping that the old run saved. For new runs, sort the items."
_MAKERS: tuple[type[ast.expr], ...] = ast.Call, ast.Dict, ast.DictComp, ast.Set, ast.SetComp


def convert(editor: Editor, through_views: SeenOrders) -> None:
    seen = with_loops(editor.module, through_views)
    facts, tree = Facts.of(editor.module), editor.module.tree
    for node in (node for kind in _MAKERS for node in tree.nodes(kind)):
        if spot(node) in seen.makers and (name := class_for(facts.at(node))):
            _make_by_shim(editor, node, spell(editor, f"{ORDER}:{name}", node))
            editor.report(node, Status.CONVERTED, "Its items come in the order of Python 2.")
    for call in tree.nodes(ast.Call):
        if _depends_on_hashes(facts, call, seen) and not _is_sorted_after(facts, call):
            editor.report(call, Status.CHANGED, _MESSAGE, _FIX)
    _order_graphs(editor)


def _order_graphs(editor: Editor) -> None:
    """A graph of networkx keeps its nodes in dicts of its own."""
    module, ordered = editor.module, set[ast.AST]()
    for alias in sorted(module.tree.nodes(ast.alias), key=position):
        if module.import_target(alias).partition(".")[0] != "networkx":
            continue
        statement = module.tree.statement(alias)
        if ordered.isdisjoint([module.tree.root, parent := module.tree.parents[statement]]):
            ordered.add(parent)
            editor.statements.after(statement, f"from {SHIM} import python2_graphs  # noqa: F401")
            editor.report(statement, Status.CONVERTED, "Nodes come in the order of Python 2.")


def _make_by_shim(editor: Editor, node: ast.expr, maker: str) -> None:
    match node:
        case ast.Call(function):
            editor.replace(function, maker)
        case ast.Dict([]):
            editor.replace(node, f"{maker}()")
        case ast.Dict():
            editor.rewrite(node, "{}({})", maker, node)
        case ast.DictComp():  # Its table grew item by item, unlike that of a display.
            editor.rewrite(node, "{}({}.items())", maker, node)
        case _:  # A set would forget which item came first.
            editor.transform(node, lambda code: f"{maker}([{code[1:-1]}])")


def _depends_on_hashes(facts: ModuleFacts, call: ast.Call, seen: SeenOrders) -> bool:
    module, name = facts.module, builtin_called(facts.module, call)
    if method_of(call) == "most_common":  # Equal counts.
        return not (spot(call) in seen.settled or is_own_method(facts.at(call)))
    if not call.args or spot(items := call.args[0]) in seen.settled:
        return False
    if name == "sorted":
        has_ties = leaves_ties(facts.at(call), facts.at(items))
        return has_ties and _is_unordered(facts, items, seen, with_dicts=True)
    is_numbering = name == "enumerate" or (
        name == "zip" and any(builtin_called(module, a) in ("range", "xrange") for a in call.args)
    )
    is_kept = name in ("list", "tuple") and isinstance(module.tree.parents[call], ast.Assign)
    return (is_numbering or is_kept) and _is_unordered(facts, items, seen, with_dicts=is_numbering)


def _is_unordered(facts: ModuleFacts, items: ast.expr, seen: SeenOrders, with_dicts: bool) -> bool:
    for origin in facts.values.origins(facts.at(items)):
        if spot(origin.node) in seen.makers or spot(origin.node) in seen.settled:
            continue
        if isinstance(origin.node, ast.BinOp):
            sides = origin.node.left, origin.node.right
            if any(
                class_for(o) == "Set" for s in sides for o in facts.values.origins(origin.at(s))
            ):
                return True
        if with_dicts and method_of(origin.node) in VIEWS and not is_own_method(origin):
            owners = facts.values.origins(origin.receiver)
            if any(owner.called_api != "collections.OrderedDict" for owner in owners):
                return True
    return False


def _is_sorted_after(facts: ModuleFacts, call: ast.Call) -> bool:
    place, tree = facts.at(call), facts.module.tree
    if builtin_called(facts.module, tree.parents[call]) in ("sorted", "len", "set"):
        return True
    methods = (change.parent for change in facts.values.mutations(place))
    sorts = (tree.call_of(m) for m in methods if isinstance(m, ast.Attribute) and m.attr == "sort")
    return any(sort and not leaves_ties(facts.at(sort), place) for sort in sorts)
