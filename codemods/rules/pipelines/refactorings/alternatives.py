"""Where a condition picks the source, each branch ends in a dataset of the same examples."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import position

from ..analysis.sinks import is_threaded
from ..analysis.trace import Trace
from ..context import Context, is_sink
from ..draft import Move, Round
from ..emit.style import Style
from ..links import Site
from ..refusal import Refusal
from .handover import examples_of, layout_for, unpacking, was_list


def join_branches(
    context: Context, owners: set[Site], fork: Place, end: Place, traces: list[Trace]
) -> Move:
    assert isinstance(choice := fork.node, ast.If)
    tree, inside = fork.module.tree, set(ast.walk(choice))
    heads = [trace.start for trace in traces if trace.start.node in inside]
    around_heads = {node for head in heads for node in tree.ancestors(head.node)}
    branches = [block for block in _branches(choice) if not _only_raises(block)]
    shared: dict[str, Place] = {}
    for definition in (d for trace in traces for d in trace.definitions if d.node in inside):
        for read in (read for read in definition.reads if read.node not in inside):
            shared.setdefault(definition.variable, fork.at(read.node))
    values = sorted(shared.values(), key=lambda value: position(value.node))
    defined = [
        {d.variable for s in block for d in fork.flow.definitions_in(s)} for block in branches
    ]
    if any(around_heads.isdisjoint(b) for b in branches) or any(shared.keys() - d for d in defined):
        raise Refusal(fork, "only some branches read examples", "Read in every branch.")
    shape = layout_for(context, values)
    threaded = is_sink(end) and is_threaded(end)

    def make(current: Round) -> None:
        link, editor = current.new_link(owners), current.editor(fork)
        link.layout, link.threaded, link.was_list = shape, threaded, was_list(context, values)
        link.variable = Style(editor, fork).fresh("dataset", "examples")
        for block in branches:
            editor.insert_after(block[-1], [f"{link.variable} = {examples_of(link, values)}"])
        editor.insert_after(choice, [unpacking(link, [v.code for v in values], link.variable)])

    return Move(owners, [fork], make)


def _branches(choice: ast.If) -> list[list[ast.stmt]]:
    blocks = [choice.body]
    while len(choice.orelse) == 1 and isinstance(choice.orelse[0], ast.If):
        choice = choice.orelse[0]
        blocks.append(choice.body)
    return [*blocks, choice.orelse]


def _only_raises(block: list[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], ast.Raise)
