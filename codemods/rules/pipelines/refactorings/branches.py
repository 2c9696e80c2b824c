"""Moves for a condition that picks the batch call, or the source."""

import ast
from itertools import combinations
from typing import cast

from tfmigrate.codemods.analysis.apis.queue_api import BATCHES
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import are_exclusive, repeats
from tfmigrate.codemods.analysis.types.domain import SEQUENCES
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.tree import position

from ..describe.context import Context
from ..describe.links import Marker
from ..describe.queue_calls import code_of, tensors_of
from ..describe.refusal import BATCHED_TWICE, Refusal
from ..describe.sinks import readers_of
from ..describe.trace import Trace
from .moves import Move, Round, handover


def fork_of(head: Place, end: Place) -> ast.If | None:
    """The outermost `if` that holds `end` but not `head`."""
    around_head = set(head.module.tree.ancestors(head.node))
    forks = (node for node in end.module.tree.ancestors(end.node) if node not in around_head)
    return next((node for node in reversed(list(forks)) if isinstance(node, ast.If)), None)


def share_dataset(
    context: Context, owners: set[PipelineId], ends: list[Place], traces: list[Trace]
) -> Move:
    """The branches that batch share one dataset of examples."""
    head = traces[0].start
    ends = sorted(ends, key=lambda end: position(end.node))
    fork = fork_of(head, ends[0])
    is_split = not all(are_exclusive(*pair) for pair in combinations(ends, 2))
    if fork is None or is_split or any(repeats(end, head.node) for end in ends):
        raise Refusal(ends[-1], *BATCHED_TWICE)
    after = layout.following(head.module, fork)
    entries = list(dict.fromkeys(_entry(head, end) or after for end in ends))
    shared: dict[str, list[Place]] = {}
    for trace in traces:
        for definition in trace.definitions:
            for read in definition.reads if position(definition.node) < position(fork) else ():
                if position(read.node) > position(fork) and _is_under(head.at(read.node), entries):
                    shared.setdefault(definition.variable, []).append(head.at(read.node))
    lists = _same_lists(fork, ends, [use for uses in shared.values() for use in uses])
    values = [uses[0] for uses in shared.values()]
    several = shared.values() if len(values) > 1 else ()
    indexed = [uses[0] for uses in several if _is_only_indexed(context, uses)]
    if lists:
        values, indexed = list(map(head.at, lists[0].elts)), []
    link = handover(context, owners, values, ends, indexed)
    link.was_list |= bool(lists)

    def make(current: Round) -> None:
        pen = current.pen(head)
        link.readers = readers_of(context, ends[0])
        handed = getattr(next(iter(vars(head.node)["args"]), None), "id", None)
        is_dataset = any(handed == other.variable for other in context.memory.links)
        link.variable = handed if handed and is_dataset else pen.fresh("dataset", "examples")
        parts = [pen.call("tuple", code_of(v), v in indexed) for v in values]
        pen.editor.statements.above(fork, f"{link.variable} = {link.examples(parts)}")
        for written in lists:
            pen.editor.replace(written, link.call(Marker.NEXT, link.variable))
        for entry in () if lists else filter(None, entries):
            pen.editor.statements.above(entry, link.unpacking(map(code_of, values), link.variable))

    return Move(owners, [head], make)


def _same_lists(fork: ast.If, ends: list[Place], uses: list[Place]) -> list[ast.List]:
    """The batch calls' lists, if they are alike, pick from a container, and use all there is."""
    lists = [getattr(tensors_of(end), "node", None) for end in ends if end.called_api in BATCHES]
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
        if not (isinstance(branch[0], ast.If) and layout.is_elif(head.module, branch[0])):
            return branch[0]
        fork = branch[0]
    return None


def _is_under(use: Place, entries: list[ast.stmt | None]) -> bool:
    around = {use.statement, *use.module.tree.ancestors(use.node)}
    return any(around.intersection(use.module.tree.block(entry)) for entry in entries if entry)


def join_branches(
    context: Context, owners: set[PipelineId], fork: Place, end: Place, traces: list[Trace]
) -> Move:
    """Each branch that reads ends in a dataset of the same examples."""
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
    link = handover(context, owners, values, [end])

    def make(current: Round) -> None:
        pen, names = current.pen(fork), list(map(code_of, values))
        link.variable = pen.fresh("dataset", "examples")
        for block in branches:
            pen.editor.statements.after(block[-1], f"{link.variable} = {link.examples(names)}")
        pen.editor.statements.after(choice, link.unpacking(names, link.variable))

    return Move(owners, [fork], make)


def _branches(choice: ast.If) -> list[list[ast.stmt]]:
    blocks = [choice.body]
    while len(choice.orelse) == 1 and isinstance(choice.orelse[0], ast.If):
        choice = choice.orelse[0]
        blocks.append(choice.body)
    return [*blocks, choice.orelse]


def _only_raises(block: list[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], ast.Raise)


def chooses_between(end: Place) -> ast.IfExp | None:
    """The conditional expression around the call, if that is its statement's whole value."""
    choice, statement = end.parent, end.statement
    is_whole = isinstance(statement, ast.Assign | ast.Return) and statement.value is choice
    return choice if is_whole and isinstance(choice, ast.IfExp) else None


def spell_out(owners: set[PipelineId], choice: Place) -> Move:
    """`shuffle_batch(...) if flag else batch(...)` becomes an `if` statement."""
    node, statement = cast(ast.IfExp, choice.node), choice.statement

    def make(current: Round) -> None:
        pen = current.pen(choice)
        code = pen.unedited.expression
        start = "".join(f"{code(target)} = " for target in getattr(statement, "targets", []))
        first, second = (
            pen.unit + (start or "return ") + code(v) for v in (node.body, node.orelse)
        )
        pen.editor.statements.replace(statement, f"if {code(node.test)}:", first, "else:", second)

    return Move(owners, [choice], make)
