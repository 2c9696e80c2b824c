"""A variable that is bound again before the batch leaves its value to a new one."""

from tfmigrate.codemods.findings import PipelineId

from ..describe.refusal import Rebound
from ..describe.variables import can_be_renamed
from ..emit.sources import last_name
from .moves import Move, Round


def keep_value(owners: set[PipelineId], rebound: Rebound) -> Move:
    read, statement = rebound.read, rebound.statement

    def make(current: Round) -> None:
        pen, flow = current.pen(statement), read.flow
        name = pen.fresh(f"earlier_{last_name(read.node) or 'value'}")
        pen.editor.statements.above(statement.statement, f"{name} = {flow.variable(read.node)}")
        for other in flow.reads_in(statement.statement):
            is_same = other.variable == flow.variable(read.node)
            is_plain = can_be_renamed(read.at(other.node), other)
            if is_same and is_plain and flow.reaching(other.node) == flow.reaching(read.node):
                pen.editor.replace(other.node, name)

    return Move(owners, [statement], make)
