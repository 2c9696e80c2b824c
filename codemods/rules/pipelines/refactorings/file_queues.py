"""A producer that stands apart from its reader becomes a dataset where it stands."""

import ast

from tfmigrate.codemods.analysis.apis.queue_api import QUEUE_PRODUCERS
from tfmigrate.codemods.analysis.place import Place

from ..describe.context import Context
from ..describe.hazards import check_captured
from ..describe.links import Marker
from ..describe.producers import read_producer
from ..describe.queue_calls import require_unconditional
from ..describe.queue_ops import producer_ops
from ..describe.queue_uses import takings
from ..describe.refusal import Refusal
from ..describe.trace import functions_run_by
from ..emit.seeding import Counting
from ..emit.sources import start_chain
from .moves import Move, Round
from .signatures import every_call


def convert_in_place(context: Context, first: Place) -> Move:
    """Converts every producer that can reach the same readers as this one."""
    producers = [first]
    queues: dict[Place, None] = {}
    for producer in producers:
        for taking in takings(context, producer):
            queues[taking.queue] = None
            for call in taking.passed_by:
                every_call(context, functions_run_by(context, call)[0])
            for origin in context.values.origins(taking.queue):
                if origin.called_api not in QUEUE_PRODUCERS:
                    raise Refusal(origin, "one reader serves other kinds of queue too", "Split it.")
                producers += [] if origin in producers else [origin]
    described = {producer: read_producer(context, producer) for producer in producers}
    stateful = check_captured(context, [s for _, settings in described.values() for s in settings])
    for producer in producers:
        require_unconditional(producer, "read")
    queue_ops = {call: producer_ops(context, call, found) for call, (found, _) in described.items()}
    owners = set(map(context.id_of, producers))

    def make(current: Round) -> None:
        link = context.new_link(owners, stateful=stateful)
        for producer, (found, _) in described.items():
            pen, statement = current.pen(producer), producer.parent
            is_assigned = isinstance(statement, ast.Assign)
            name = pen.unedited.expression(vars(statement)["targets"][0]) if is_assigned else ""
            with Counting(pen, queue_ops[producer]):
                name = start_chain(pen, found, name or pen.fresh("files", "input_files")).assign()
            if isinstance(statement, ast.Assign):
                pen.editor.statements.replace(statement, *pen.wrapped(pen.written))
            else:
                pen.editor.statements.before(producer.statement, *pen.wrapped(pen.written))
                pen.editor.replace(producer.node, name)
        for queue in queues:
            current.editor(queue).rewrite(queue.node, link.call(Marker.QUEUE, "{}"), queue.node)

    return Move(owners, [*producers, *queues], make, replaces=producers)
