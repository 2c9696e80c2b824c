"""Takes out what only served queues and graphs. No queue is left: one would have been refused."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import dotted

from ..study.code import ProgramCode, call_node, inside
from ..study.obstacles import Why, require
from ..study.roles import Role
from ..study.sorts import Sorter
from ..write.desk import Desk
from ..write.erasure import STALE


def drop_written_graphs(desk: Desk, code: ProgramCode) -> None:
    """`FileWriter(folder, loss.graph)` names a tensor only to find its graph."""
    sorts = Sorter(code)
    for call in code.calls_of(Role.WRITER):
        graph = argument_at(call_node(call), 1, "graph")
        is_last = graph and call.arguments[-1].node is graph and dotted(graph)
        is_member = is_last and isinstance(graph, ast.Attribute) and graph.attr == "graph"
        if graph and is_member and sorts.of(call.at(vars(graph)["value"])):
            desk.editor(call).replace(graph, f"{desk.v1(call)}.get_default_graph()")


def drop_leftovers(desk: Desk, code: ProgramCode) -> None:
    for call in code.calls_of(Role.OUTDATED):
        editor, name = desk.editor(call), call.called_api.rpartition(".")[2]
        if name == "start_queue_runners" and call.parent is call.statement:
            editor.statements.remove(call.statement, STALE)
        elif name == "start_queue_runners":
            editor.replace(call.node, "[]")
        elif name == "match_filenames_once":
            editor.rewrite(call.node, desk.tf(call) + ".io.matching_files({})", _first(call))
        elif name == "get_next":
            is_made = code.values.functions(call.at(_first(call)))
            template = ".data.make_one_shot_iterator({}%s).get_next()" % ("()" * bool(is_made))
            editor.rewrite(call.node, desk.v1(call) + template, _first(call))
        elif name in ("QueueRunners", "in_place_of"):
            _unwrap(desk, call)


def _first(call: Place) -> ast.AST:
    return call.arguments[0].node


def _unwrap(desk: Desk, call: Place) -> None:
    """The count of ops that `in_place_of` keeps means nothing without a graph."""
    block, editor = call.statement, desk.editor(call)
    require(len(getattr(block, "items", ())) == 1, Why.NO_FORM, call, call.called_api)
    assert isinstance(block, ast.With)
    counter = getattr(block.items[0].optional_vars, "id", None)
    editor.statements.unwrap(block, STALE)
    for use in inside(call.at(block)):
        if use.called_method and getattr(use.receiver.node, "id", "") == counter:
            kept = use.arguments[:1] if use.called_method == "steps" else use.arguments[1:]
            editor.rewrite(use.node, "{}", kept[0].node if kept else "None")
