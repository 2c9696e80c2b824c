"""Writes one function's part of a pipeline as tf.data."""

import ast
import re
from dataclasses import replace
from itertools import takewhile

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor

from ..analysis.code import V1
from ..analysis.region import Region
from ..context import is_head
from ..facts import Pipeline, Result, Sink
from ..links import Link, Marker
from .batching import add_batch, add_selection, add_shuffle
from .chain import AUTOTUNE, Chain
from .function import MapFunction, field_edits
from .moving import Mover, comments_of
from .naming import Names
from .producers import start_chain
from .results import as_before, next_element
from .sources import source_of, zipped
from .style import WIDTH, Style

_BLOCKS = "# Records are parsed in blocks, which is several times faster than one by one."
_SUMMARIES = "# Summaries made inside map() are lost, so make them on examples of their own."


class PipelineWriter:
    def __init__(self, editor: Editor, pipeline: Pipeline, onward: Link | None = None) -> None:
        """`onward` takes the batches further, to a `prefetch_queue`."""
        self.editor, self.pipeline, self.onward = editor, pipeline, onward
        self.module, self.steps = editor.module, pipeline.steps
        self.style = Style(editor, pipeline.at)
        self.statement = pipeline.sink.statement if pipeline.sink else pipeline.at.statement
        self.names = Names(self.style, pipeline, self.statement)
        self.indent = layout.indent_of(self.module, self.statement)
        self.lines: list[str] = []
        self.comments: list[str] = []  # Those of statements that the dataset replaces.
        consumed = sorted(
            (s for found in pipeline.inputs for s in found.consumed), key=self.module.span
        )
        self.mover = Mover(
            editor, Region(pipeline.at.at(self.statement)), [*consumed, *self.steps.moved]
        )
        for statement in consumed:
            self._keep_comments(statement)
        for statement in self.steps.dropped:
            self.mover.replaced[statement] = comments_of(editor, statement)

    def write(self) -> None:
        definition = (
            self._write_to(self.pipeline.sink) if self.pipeline.sink else self._write_read()
        )
        module = self.module
        self.mover.remove(self.mover.outermost())
        lead = layout.lead_start(module, self.statement)
        comments = layout.comment_start(module, self.statement)
        start = layout.line_span(module, self.statement)[0]
        if definition:
            gap = "\n" if self.indent else "\n\n"
            before = "" if self._opens_block() else gap
            blank = module.text.count("\n", lead, comments)
            self.editor.replace((lead, lead), before + definition + gap[blank:])
        elif self._loses_gap():
            self.editor.replace((lead, lead), "\n")
        if self.pipeline.sink and (self.pipeline.sink.link or not self.pipeline.sink.call):
            start = comments  # The statement stays, and so its comments are still about it.
        self.editor.replace((comments, comments), self.style.block(self.comments, self.indent))
        self.editor.replace((start, start), self.style.block(self.lines, self.indent))

    def _opens_block(self) -> bool:
        block = self.module.tree.block(self.statement)
        return all(self.mover.is_emptied(s) for s in block[: block.index(self.statement)])

    def _loses_gap(self) -> bool:
        """Whether the blank line that began this paragraph leaves with the statements below it."""
        module, block = self.module, self.module.tree.block(self.statement)
        leaving = takewhile(self.mover.is_emptied, reversed(block[: block.index(self.statement)]))
        own, *others = (
            layout.lead_start(module, statement) < layout.comment_start(module, statement)
            for statement in (self.statement, *leaving)
        )
        return any(others) and not own and not self._opens_block()

    def _write_read(self) -> str:
        """No map: the element is taken where it was read."""
        (found,) = self.pipeline.inputs
        chain = source_of(self.style, found, self.lines, self.names.dataset())
        add_shuffle(chain, found.buffer)
        chain.then(f"prefetch({AUTOTUNE})", bool(found.link and found.link.batched))
        element = self._next(chain.value(), found.expression)
        self.editor.edits += field_edits(self.module, found)
        if found.targets is None or found.packed:
            self._replace(found.expression, f"list({element})" if found.was_list else element)
        else:
            targets = ", ".join(map(self.module.code, found.targets))
            comma = "," if found.layout.is_tuple and len(found.targets) == 1 else ""
            self._replace(self.statement, f"{targets}{comma} = {element}")
        return ""

    def _write_to(self, sink: Sink) -> str:
        pipeline, steps, batch = self.pipeline, self.steps, sink.batch
        if pipeline.own_rows and batch:
            chain = start_chain(self.style, pipeline.own_rows, self.lines, self.names.dataset())
            add_shuffle(chain, batch.buffer)
            add_batch(chain, replace(batch, padded=False))
            self._finish(chain, sink)
            return ""
        for found in pipeline.inputs:
            if found.targets is not None:
                self._keep_comments(pipeline.at.at(found.expression).statement)
        function = MapFunction(self.style, pipeline, sink, self.mover)
        chain = zipped(self.style, pipeline.inputs, self.lines, self.names.dataset())
        name, definition = None, ""
        if function.is_identity():
            self.comments += [
                line.strip() for line in function.body("").split("\n") if line.strip()
            ]
        elif not (name := function.forwarded_to()):
            name = self.names.function()
            definition = function.definition(name, self.indent)
        if name and steps.collects:
            self._repeat_outside(chain, function, name, sink)
        if len(pipeline.inputs) == 1:
            add_shuffle(chain, pipeline.inputs[0].buffer)
        one_to_one = batch is not None and not batch.unbatch and not batch.keep
        shuffles_first = one_to_one and steps.commutes_with_shuffle and not steps.still_used
        if batch and shuffles_first:
            add_shuffle(chain, batch.buffer)
        if pipeline.batch_first and batch:
            add_batch(chain, replace(batch, padded=False))  # The parser pads.
        elif pipeline.batch_first:
            self.lines.append(_BLOCKS)
            chain.then("batch(256)")
        if name:
            chain.then(
                f"map({name}, num_parallel_calls={AUTOTUNE})" if steps.parallel else f"map({name})"
            )
        chain.then("unbatch()", bool(pipeline.batch_first and not batch))
        if steps.still_used and not (name and steps.collects):
            self._bind_used(sink, next_element(chain.assign(), steps.stateful))
        if batch and pipeline.batch_first is None:
            add_selection(chain, batch, sink.layout)
            add_shuffle(chain, None if shuffles_first else batch.buffer)
            add_batch(chain, batch)
        self._finish(chain, sink)
        return definition

    def _keep_comments(self, head: ast.stmt) -> None:
        """A read's comments stay above the statements that follow it, if any do."""
        is_source = any(is_head(self.pipeline.at.at(node)) for node in ast.walk(head))
        continues = not is_source and self._leads_into_steps(head)
        comments = comments_of(self.editor, head)
        self.mover.replaced[head] = comments if continues else []
        self.comments += [] if continues else comments

    def _leads_into_steps(self, statement: ast.stmt) -> bool:
        """Whether a step follows in the same paragraph."""
        heads = {
            self.pipeline.at.at(i.expression).statement for i in self.pipeline.inputs if i.targets
        }
        while after := layout.following(self.module, statement):
            if layout.lead_start(self.module, after) < layout.line_span(self.module, after)[0]:
                break
            if after in self.steps.moved and after not in heads:
                return True
            statement = after
        return False

    def _finish(self, chain: Chain, sink: Sink) -> None:
        if sink.call is None:
            chain.then(f"prefetch({AUTOTUNE})")
            self._bind_all(sink, next_element(chain.assign(), self.steps.stateful))
        elif sink.link:
            self._hand_on(chain, sink.call)
        elif sink.prefetch:
            chain.then(f"prefetch({sink.prefetch})")
            self._replace(sink.call, f"{V1}.data.make_one_shot_iterator({chain.assign()})")
        else:
            chain.then(f"prefetch({AUTOTUNE})", self.onward is None)
            dataset = chain.assign()
            if self.onward is None:
                element = as_before(self.style, self.lines, self._next(dataset, sink.call), sink)
            elif sink.result in (Result.SAME, Result.LIST):
                self.onward.was_list = sink.result is Result.LIST
                element = self.onward.call(Marker.NEXT, dataset)
            else:
                self.onward.was_list = True
                element = as_before(
                    self.style, self.lines, self.onward.call(Marker.NEXT, dataset), sink
                )
            if self.onward:
                self.onward.variable = dataset
            self._replace(sink.call, element)

    def _next(self, dataset: str, replaced: ast.expr) -> str:
        """The iterator gets a line of its own where one line would be too long."""
        element = next_element(dataset, self.steps.stateful)
        start, first = self.module.span(replaced)[0], self.module.span(self.statement)[0]
        ahead = len(self.indent) + len(" ".join(self.module.text[first:start].split()))
        if self.steps.stateful or ahead + len(self.style.spell(element)) < WIDTH:
            return element
        iterator = self.names.iterator()
        self.lines.append(f"{iterator} = {element.removesuffix('.get_next()')}")
        return f"{iterator}.get_next()"

    def _hand_on(self, chain: Chain, call: ast.Call) -> None:
        statement = self.statement
        if isinstance(statement, ast.Assign) and statement.value is call:
            chain.assign(self.module.code(statement.targets[0]))
            if self.lines or len(self.module.tree.block(statement)) > 1:
                self.editor.replace(layout.line_span(self.module, statement), "")
                return
        self._replace(call, chain.value())

    def _repeat_outside(self, chain: Chain, function: MapFunction, name: str, sink: Sink) -> None:
        element = next_element(chain.assign(), self.steps.stateful)
        is_spread = len(function.parameters) > 1 or "".join(function.parameters).startswith("*")
        call = f"{name}({'*' if is_spread else ''}{element})"
        self.lines.append(_SUMMARIES)
        if self.steps.still_used:
            self._bind_used(sink, call)
        else:
            self.lines.append(call)

    def _bind_used(self, sink: Sink, element: str) -> None:
        used = self.steps.still_used
        targets = [self.module.code(output) if output in used else "_" for output in sink.outputs]
        self._bind(targets, sink, element)

    def _bind_all(self, sink: Sink, element: str) -> None:
        self._bind([self.module.code(output) for output in sink.outputs], sink, element)

    def _bind(self, targets: list[str], sink: Sink, element: str) -> None:
        comma = "," if sink.layout.is_tuple and len(targets) == 1 and not sink.is_whole else ""
        if sink.batch and (sink.batch.keep or sink.batch.bucket_length):
            element += "[0]" if sink.batch.keep else "[1]"
        self.lines.append(f"{', '.join(targets)}{comma} = {element}")

    def _replace(self, node: ast.AST, code: str) -> None:
        start, end = self.module.span(node)
        # `a, b = \` on a line of its own made room for the long call.
        broken = re.search(
            r"\s*\\\n\s*\Z", self.module.text[self.module.span(self.statement)[0] : start]
        )
        if broken and start - self.module.span(self.statement)[0] + len(code) < WIDTH:
            start, code = start - len(broken[0]), f" {code}"
        self.editor.replace((start, end), self.style.spell(code))
