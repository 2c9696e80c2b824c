"""A producer that stands apart from its reader becomes a dataset where it stands."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import QUEUE_PRODUCERS
from tfmigrate.codemods.syntax import layout

from ..analysis.hazards import check_captured
from ..analysis.producers import read_producer
from ..analysis.queue_uses import takings
from ..analysis.trace import functions_run_by
from ..context import Context
from ..draft import Move, Round
from ..emit.producers import start_chain
from ..emit.style import Style
from ..legacy_calls import require_own_line
from ..links import Marker, site_of
from ..refusal import Refusal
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
    facts = {producer: read_producer(context, producer) for producer in producers}
    stateful = any([check_captured(context, settings) for _, settings in facts.values()])  # noqa: C419
    for producer in producers:
        require_own_line(producer, "read")
    owners = set(map(site_of, producers))

    def make(current: Round) -> None:
        link = current.new_link(owners)
        link.stateful = stateful
        for producer, (found, _) in facts.items():
            editor, statement = current.editor(producer), producer.statement
            style, lines = Style(editor, producer), layout.comments_in(producer.code)
            target = (
                statement.targets[0]
                if isinstance(statement, ast.Assign) and statement.value is producer.node
                else None
            )
            name = producer.module.code(target) if target else style.fresh("files", "input_files")
            start_chain(style, found, lines, name).assign()
            lines = [style.spell(line) for line in lines]
            if target:
                indent = layout.indent_of(producer.module, statement)
                editor.replace(statement, f"\n{indent}".join(lines))
            else:
                editor.insert_before(statement, lines)
                editor.replace(producer.node, name)
        for queue in queues:
            current.editor(queue).replace(queue.node, lambda code: link.call(Marker.QUEUE, code))

    return Move(owners, [*producers, *queues], make)
