"""Writes one segment of a pipeline as tf.data."""

import ast
from collections.abc import Collection
from dataclasses import replace

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.moving import Mover
from tfmigrate.codemods.syntax.tree import position
from tfmigrate.codemods.syntax.wrapping import plain_length

from ..describe.links import Link, Marker
from ..describe.queue_calls import is_head
from ..describe.segment import Container, Gives, Segment, Sink
from ..describe.steps import Region
from .batching import add_batch, add_selection, as_before
from .function import MapFunction, index_fields
from .pen import Chain, Pen
from .seeding import Counting
from .sources import commas, start_chain, zipped

_BLOCKS = "# Records are parsed in blocks, which is several times faster than one by one."
_SUMMARIES = "# Summaries made inside map() are lost, so make them on examples of their own."
# AUTOTUNE allows one call for each core, so a core idles whenever its call ends. A queue held this
# many examples by default.
_EXAMPLES_AT_ONCE = 32
_FUNCTION_NAMES = {"tf.TextLineReader": "parse_line", "tf.WholeFileReader": "decode_file"}


class SegmentWriter:
    def __init__(self, pen: Pen, segment: Segment, onward: Link | None = None) -> None:
        """`onward` takes the batches further, to a `prefetch_queue`."""
        self.pen, self.segment, self.onward = pen, segment, onward
        self.editor, self.steps, self.statement = pen.editor, segment.steps, segment.at.statement
        self.targets: list[ast.expr] = getattr(self.statement, "targets", [])
        names = (n.id for target in self.targets for n in ast.walk(target) if type(n) is ast.Name)
        # Tells a second pipeline's names from the first's.
        self.subject = next((name for name in names if name.strip("_") and name != "self"), "input")
        self.counting = Counting(pen, segment.queue_ops)
        self.comments: list[str] = []  # Those of statements that the dataset replaces.
        self.unpackings = [
            segment.at.at(i.expression).statement for i in segment.inputs if i.targets
        ]
        consumed = sorted((s for found in segment.inputs for s in found.consumed), key=position)
        leaving = [*consumed, *self.steps.moved]
        self.mover = Mover(self.editor, leaving, Region(segment.at).scope_blocks)
        for statement in [*consumed, *(self.unpackings if self.steps.moved else ())]:
            self._keep_comments(statement)

    def write(self) -> None:
        sink, statements = self.segment.sink, self.editor.statements
        with self.counting:
            self._write_dataset(sink)
        self.mover.take_away()
        statements.leading(self.statement, *self.comments)
        # Where the statement stays, its comments are still about it.
        add = statements.leading if sink and (sink.link or not sink.call) else statements.before
        add(self.statement, *self.pen.wrapped(self.pen.written))

    def _write_dataset(self, sink: Sink | None) -> None:
        if sink is None:
            self._write_read()
        elif self.segment.own_rows and sink.batch:
            chain = start_chain(self.pen, self.segment.own_rows, self._dataset_name())
            chain.shuffle(sink.batch.buffer)
            add_batch(chain, replace(sink.batch, padded=False))
            self._finish(chain, sink)
        else:
            self._finish(self._mapped(sink), sink)

    def _keep_comments(self, replaced: ast.stmt) -> None:
        """A read's comments stay above the steps that follow it, if any do."""
        is_source = any(is_head(self.pen.at.at(node)) for node in ast.walk(replaced))
        leads_on = not is_source and any(
            after in self.steps.moved and after not in self.unpackings
            for after in self.mover.directly_after(replaced)
        )
        comments = self.pen.unedited.comments(replaced)
        self.mover.stand_ins[replaced] = comments if leads_on else []
        self.comments += [] if leads_on else comments

    def _dataset_name(self) -> str:
        """A variable that an earlier move made for this dataset is used again."""
        sink, inputs = self.segment.sink, self.segment.inputs
        is_assigned = sink and sink.link and isinstance(self.segment.at.parent, ast.Assign)
        if is_assigned and isinstance(self.targets[0], ast.Name):
            return self.targets[0].id
        link = inputs[0].link if len(inputs) == 1 else None
        if link and link.variable and link.variable == inputs[0].producer.columns[0].variable:
            return link.variable
        return self.pen.fresh("dataset", "examples", f"{self.subject}_dataset")

    def _function_name(self) -> str:
        first, name = next(iter(self.segment.inputs), None), "load_example"
        if self.segment.batch_first:
            name = "parse_batch" if first and first.reader else "prepare_batch"
        elif first and first.reader:
            name = _FUNCTION_NAMES.get(first.reader.api, "parse_example")
        elif first and first.producer.gives is Gives.DATASET and first.link:
            name = "prepare_batch" if first.link.batched else "preprocess_example"
        return self.pen.fresh(name, f"{name}_{self.subject}")

    def _write_read(self) -> None:
        """No map: the element is taken where it was read."""
        (found,) = self.segment.inputs
        chain = zipped(self.pen, [found], self._dataset_name())
        chain.shuffle(found.buffer)
        if found.link and found.link.batched:
            chain.prefetch()
        element = self._next_in_place(chain.value(), found.expression)
        index_fields(self.editor, found)
        if found.targets is None or found.packed:
            self._replace(found.expression, self.pen.call("list", element, found.was_list))
        else:
            targets = commas(
                list(map(self.pen.unedited.expression, found.targets)), found.structure.is_tuple
            )
            self.editor.statements.replace(self.statement, f"{targets} = {element}")

    def _mapped(self, sink: Sink) -> Chain:
        """The dataset up to and with its batches."""
        pen, segment, steps, batch = self.pen, self.segment, self.steps, sink.batch
        function = MapFunction(pen, segment, sink, self.mover)
        chain = zipped(pen, segment.inputs, self._dataset_name())
        name = self._define(function)
        if name and steps.collects:
            self._repeat_outside(chain, function, name, sink)
        if len(segment.inputs) == 1:
            chain.shuffle(segment.inputs[0].buffer)
        one_to_one = batch is not None and not batch.unbatch and not batch.keep
        shows_order = steps.is_seeded or steps.calls_python
        shuffles_first = one_to_one and not (shows_order or steps.still_used)
        chain.shuffle(batch.buffer if batch and shuffles_first else None)
        block = segment.batch_first.block if segment.batch_first else 0
        if block:
            pen.written.append(_BLOCKS)
            chain.then(f"batch({block})")
        elif segment.batch_first and batch:
            add_batch(chain, replace(batch, padded=False))  # The parser pads.
        if name:
            name = self.counting.steps(name)
            name = f"{pen.shim('pruning')}.only_needed({name})" if steps.has_idle_ops else name
            calls = self._parallel_calls(sink)
            chain.then(f"map({name}, num_parallel_calls={calls})" if calls else f"map({name})")
        chain.then("unbatch()", bool(block))
        if steps.still_used and not (name and steps.collects):
            self._bind(sink, self._next(chain.assign()), steps.still_used)
        if batch and (block or not segment.batch_first):
            add_selection(chain, batch, sink.structure)
            chain.shuffle(None if shuffles_first else batch.buffer)
            add_batch(chain, batch)
        return chain

    def _parallel_calls(self, sink: Sink) -> str:
        if self.steps.is_ordered:
            return sink.threads
        links = (found.link for found in self.segment.inputs)
        if self.segment.batch_first or any(link and link.batched for link in links):
            return f"{self.pen.tf}.data.AUTOTUNE"
        return str(max(_EXAMPLES_AT_ONCE, int(sink.threads) if sink.threads.isdigit() else 0))

    def _define(self, function: MapFunction) -> str | None:
        """Writes the map function if it needs a definition. Returns what to map, if anything."""
        name = None
        if function.is_identity() or (name := function.forwarded_to()):
            self.comments += self.mover.comments()
            return name
        name, gap = self._function_name(), 1 if self.pen.indent else 2
        self.editor.statements.above(self.statement, *function.definition(name), gap=gap)
        return name

    def _finish(self, chain: Chain, sink: Sink) -> None:
        if sink.call is None:
            chain.prefetch()
            self._bind(sink, self._next(chain.assign()), sink.outputs)
        elif sink.link and isinstance(self.segment.at.parent, ast.Assign):
            chain.assign(self.pen.unedited.expression(self.targets[0]))
            self.editor.statements.remove(self.statement)
        elif sink.link:
            self._replace(sink.call, chain.assign() if self.segment.queue_ops else chain.value())
        elif sink.prefetch:
            chain.then(f"prefetch({sink.prefetch})")
            self._replace(sink.call, self._iterator(chain.assign()))
        elif link := self.onward:
            link.variable, link.was_list = chain.assign(), sink.container is not Container.SAME
            element = link.call(Marker.NEXT, link.variable)
            is_same = sink.container in (Container.SAME, Container.LIST)
            self._replace(sink.call, element if is_same else as_before(self.pen, element, sink))
        else:
            chain.prefetch()
            element = self._next_in_place(chain.assign(), sink.call)
            self._replace(sink.call, as_before(self.pen, element, sink))

    def _iterator(self, dataset: str) -> str:
        return f"{self.pen.v1}.data.make_one_shot_iterator({dataset})"

    def _next(self, dataset: str) -> str:
        if self.steps.stateful:
            return f"{self.pen.shim('inputs')}.get_next({dataset})"
        return f"{self._iterator(dataset)}.get_next()"

    def _next_in_place(self, dataset: str, replaced: ast.expr) -> str:
        """The iterator gets a statement of its own where one for both would be too long."""
        element, module = self._next(dataset), self.editor.module
        if self.segment.queue_ops:  # The statement's other ops count, and the iterator's do not.
            return self.pen.assign(element, "element", f"{self.subject}_element")
        depth = sum(isinstance(outer, ast.stmt) for outer in module.tree.ancestors(self.statement))
        rest = plain_length(module.code(self.statement)) - plain_length(module.code(replaced))
        if self.steps.stateful or 4 * (depth + 2) + rest + plain_length(element) < layout.WIDTH:
            return element
        iterator = self.pen.assign(self._iterator(dataset), "iterator", f"{self.subject}_iterator")
        return f"{iterator}.get_next()"

    def _repeat_outside(self, chain: Chain, function: MapFunction, name: str, sink: Sink) -> None:
        star = "*" if len(function.parameters) > 1 or function.is_starred else ""
        call = f"{name}({star}{self._next(chain.assign())})"
        self.pen.written.append(_SUMMARIES)
        if self.steps.still_used:
            self._bind(sink, call, self.steps.still_used)
        else:
            self.pen.written.append(call)

    def _bind(self, sink: Sink, element: str, used: Collection[ast.expr]) -> None:
        """Gives these outputs' variables their parts of the element."""
        targets = [self.pen.unedited.expression(o) if o in used else "_" for o in sink.outputs]
        if sink.batch and (sink.batch.keep or sink.batch.bucket_length):
            element += "[0]" if sink.batch.keep else "[1]"
        is_tuple = sink.structure.is_tuple and not sink.is_whole
        self.pen.written.append(f"{commas(targets, is_tuple)} = {element}")

    def _replace(self, node: ast.expr, code: str) -> None:
        """A line break after `=` made room for the long call, and goes if it can."""
        is_whole = self.targets and self.editor.module.assigned_value(self.targets[0]) is node
        if is_whole and node.lineno > (self.targets[-1].end_lineno or 0):
            line = " = ".join([*map(self.pen.unedited.expression, self.targets), code])
            if len(self.pen.indent + line) <= layout.WIDTH:
                self.editor.statements.replace(self.statement, line)
                return
        self.editor.replace(node, code)
