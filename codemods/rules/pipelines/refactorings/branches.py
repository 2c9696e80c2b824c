"""Where a condition picks the batch call, the branches share one dataset of examples."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import BATCHES
from tfmigrate.codemods.analysis.repetition import are_exclusive, repeats
from tfmigrate.codemods.analysis.types.domain import SEQUENCES
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.tree import position

from ..analysis.sinks import is_threaded, readers_of
from ..analysis.trace import Trace
from ..context import Context, is_sink
from ..draft import Move, Round
from ..emit.style import Style
from ..legacy_calls import arguments_of, tensors_of
from ..links import Marker, Site
from ..refusal import Refusal
from .handover import examples_of, layout_for, unpacking, was_list


def fork_of(head: Place, end: Place) -> ast.If | None:
    """The outermost `if` that holds `end` but not `head`."""
    around_head = set(head.module.tree.ancestors(head.node))
    forks = (node for node in end.module.tree.ancestors(end.node) if node not in around_head)
    return next((node for node in reversed(list(forks)) if isinstance(node, ast.If)), None)


def share_dataset(
    context: Context, owners: set[Site], ends: list[Place], traces: list[Trace]
) -> Move:
    head = traces[0].start
    ends = sorted(ends, key=lambda end: position(end.node))
    fork = fork_of(head, ends[0])
    is_split = any(not are_exclusive(a, b) for index, a in enumerate(ends) for b in ends[:index])
    if fork is None or is_split or any(repeats(end, head.node) for end in ends):
        raise Refusal(
            ends[-1], "the same examples are batched more than once", "Batch once, then split."
        )
    entries = list(
        dict.fromkeys(_entry(head, end) or layout.following(head.module, fork) for end in ends)
    )
    shared: dict[str, list[Place]] = {}
    for trace in traces:
        for definition in trace.definitions:
            for read in definition.reads if position(definition.node) < position(fork) else ():
                if position(read.node) > position(fork) and _is_under(head.at(read.node), entries):
                    shared.setdefault(definition.variable, []).append(head.at(read.node))
    lists = _same_lists(fork, ends, [use for uses in shared.values() for use in uses])
    values = [uses[0] for uses in shared.values()]
    indexed = [
        uses[0] for uses in shared.values() if len(values) > 1 and _is_only_indexed(context, uses)
    ]
    if lists:
        values, indexed = list(map(head.at, lists[0].elts)), []
    shape = layout_for(context, values, indexed)
    threaded = any(is_threaded(end) for end in ends if is_sink(end))

    def make(current: Round) -> None:
        link, editor = current.new_link(owners), current.editor(head)
        link.layout, link.threaded, link.was_list = shape, threaded, was_list(context, values)
        handed = head.node.args[0] if isinstance(head.node, ast.Call) and head.node.args else None
        if isinstance(handed, ast.Name) and any(handed.id == k.variable for k in context.links):
            link.variable = handed.id
        else:
            link.variable = Style(editor, head).fresh("dataset", "examples")
        editor.insert_above(fork, [f"{link.variable} = {examples_of(link, values, indexed)}"])
        link.was_list |= bool(lists)
        link.readers = readers_of(context, ends[0])
        for written in lists:
            editor.replace(written, link.call(Marker.NEXT, link.variable))
        for entry in () if lists else filter(None, entries):
            editor.insert_above(entry, [unpacking(link, [v.code for v in values], link.variable)])

    return Move(owners, [head], make)


def _same_lists(fork: ast.If, ends: list[Place], uses: list[Place]) -> list[ast.List]:
    """The batch calls' lists, if they are alike, pick from a container, and use all there is."""
    lists = [tensors_of(arguments_of(end)) for end in ends if end.called_api in BATCHES]
    written = [each for each in lists if isinstance(each, ast.List) and len(each.elts) > 1]
    if len(written) < max(len(ends), 2) or len(set(map(ast.dump, written))) != 1:
        return []
    inside = {node for each in written for node in ast.walk(each)}
    reaching = (d for node in inside for d in ends[0].flow.reaching(node))
    is_settled = all(position(definition.node) < position(fork) for definition in reaching)
    kinds = {type(item) for item in written[0].elts if not ends[0].flow.variable(item)}
    is_computed = bool(kinds) and kinds <= {ast.Subscript, ast.Attribute}
    return written if is_computed and is_settled and all(use.node in inside for use in uses) else []


def _is_only_indexed(context: Context, uses: list[Place]) -> bool:
    keys = (getattr(use.parent, "slice", None) for use in uses)
    return context.kinds(uses[0]) <= SEQUENCES and all(type(key) is ast.Constant for key in keys)


def _entry(head: Place, end: Place) -> ast.stmt | None:
    """The first statement of the branch that leads to `end`."""
    fork, tree = fork_of(head, end), head.module.tree
    around = {end.statement, *tree.ancestors(end.node)}
    while fork is not None:
        branch = fork.body if around.intersection(fork.body) else fork.orelse
        is_elif = isinstance(branch[0], ast.If) and head.module.code(branch[0]).startswith("elif")
        if not is_elif or not isinstance(branch[0], ast.If):
            return branch[0]
        fork = branch[0]
    return None


def _is_under(use: Place, entries: list[ast.stmt | None]) -> bool:
    around = {use.statement, *use.module.tree.ancestors(use.node)}
    return any(around.intersection(use.module.tree.block(entry)) for entry in entries if entry)
