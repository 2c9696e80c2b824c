"""Where the per-example steps end in a pipeline that has no batch call."""

import ast

from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.analysis.versions import reads_of
from tfmigrate.codemods.syntax.tree import position

from ..context import Context
from ..facts import Sink
from ..links import Layout
from ..refusal import Refusal
from .trace import Trace


def unbatched_sink(context: Context, trace: Trace) -> Sink:
    """The steps end before the first statement that returns or fetches examples.

    A refusal costs nothing here: the steps then stay outside the dataset, as they were.
    """
    head, flow = trace.start, trace.flow
    stay = Refusal(head, "the steps stay where they are", "")
    block = head.module.tree.block(head.statement)
    users = [s for s in block if position(s) > position(head.statement) and _consumes(head, s)]
    reads = reads_of(trace.definitions)
    if not users or _feeds_anything(context, head):
        raise stay
    end = users[0]
    outputs = {
        definition.variable: read.node
        for read in sorted(reads, key=lambda read: position(read.node))
        for definition in read.definitions
        if position(read.node) >= position(end) > position(definition.node)
    }
    if not outputs or any(context.kinds(head.at(o)) != {Kind.TENSOR} for o in outputs.values()):
        raise stay
    if any(
        head.at(output).body is not flow.scope or "." in name for name, output in outputs.items()
    ):
        raise stay
    shape = Layout(True, len(outputs)) if len(outputs) > 1 else Layout()
    return Sink(end, None, list(outputs.values()), False, shape)


def _consumes(head: Place, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Return) or any(
        is_fetch(head.at(node)) or head.at(node).called_api.endswith("Session")
        for node in ast.walk(statement)
    )


def _feeds_anything(context: Context, head: Place) -> bool:
    """A feed could replace a tensor in the middle of the steps."""
    return any(keyword.arg == "feed_dict" for keyword in head.module.tree.nodes(ast.keyword))
