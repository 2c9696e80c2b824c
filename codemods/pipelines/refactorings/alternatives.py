"""Where a condition picks the source, each branch ends in a dataset of the same examples."""

import ast

from codemods.dataflow.place import Place
from codemods.pipelines.analysis.sinks import is_threaded
from codemods.pipelines.analysis.trace import Trace
from codemods.pipelines.context import Context, is_sink
from codemods.pipelines.draft import Move, Round
from codemods.pipelines.emit.style import Style
from codemods.pipelines.links import Site
from codemods.pipelines.refactorings.handover import examples_of, layout_for, unpacking, was_list
from codemods.pipelines.refusal import Refusal
from codemods.syntax.tree import position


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
