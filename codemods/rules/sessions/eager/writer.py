"""Writes drains as eager code: `for` loops where those mean the same, else calls of `get_next`."""

import ast
import re
from functools import cache, partial

from tfmigrate.codemods.analysis.apis.datasets import tensor_names
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_rebound
from tfmigrate.codemods.analysis.types.library import MAKES_SPARSE
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.naming import FreshNames

from .drain_loops import DrainLoop, loop_of
from .drains import Drain, Element, Fetch

_STALE_COMMENT = r"(?i)session|会话"
_STALE_BY_INITIALIZERS = rf"{_STALE_COMMENT}|initiali[sz]|\binit\b|初始化"
_TO_NUMPY = """\
def {name}(tensor):
{unit}if isinstance(tensor, {tf}.SparseTensor):
{unit}{unit}parts = tensor.indices, tensor.values, tensor.dense_shape
{unit}{unit}return {v1}.SparseTensorValue(*(part.numpy() for part in parts))
{unit}return tensor.numpy()"""


class EagerWriter:
    def __init__(self, facts: Facts, editor: Editor) -> None:
        self._facts, self._editor, self._module = facts, editor, editor.module
        self._statements = editor.statements
        self._old = Editor(editor.module).preview(mover=editor)
        self._names = cache(partial(FreshNames, editor.module))
        self._converters: dict[Place, str] = {}  # By the Session.

    def write(self, drains: list[Drain], graph_statements: list[ast.stmt]) -> None:
        for drain in drains:
            if loop := loop_of(drain):
                self._write_loop(drain, loop)
            else:
                self._write_pulls(drain)
            for statement in drain.needless:
                self._statements.remove(statement, re.compile(_STALE_BY_INITIALIZERS))
        sessions = {drain.session.statement for drain in drains}
        for statement in graph_statements:
            if isinstance(statement, ast.With):
                self._statements.unwrap(statement, re.compile(_STALE_COMMENT))
            else:
                self._statements.remove(statement, re.compile(_STALE_COMMENT))
            what = "the Session only read data: now an eager loop"
            what = what if statement in sessions else "eager code needs no graph"
            self._editor.report(statement, Status.CONVERTED, what)

    def _write_loop(self, drain: Drain, found: DrainLoop) -> None:
        (fetch,), (element,) = drain.fetches, drain.elements
        dataset = element.dataset
        if isinstance(dataset.node, ast.Name) and not is_rebound(dataset, fetch.call):
            iterable = dataset.node.id
            self._statements.remove(element.maker.statement)
        else:
            iterable = self._start_iterator(element)
        self._drop_assignment(element)
        names = self._names(drain.session.body)
        target = self._old.expression(element.target) if element.target else names.take("element")
        self._editor.set_header(found.loop, f"for {target} in {iterable}:")
        self._statements.remove_handler(found.handler)
        for statement in found.at_end:
            self._statements.after(found.loop, self._old.statement(statement))
            self._statements.take_away(statement)
        self._write_values(drain, fetch, {} if element.target else {element.call.node: target})

    def _write_pulls(self, drain: Drain) -> None:
        by_maker = {element.maker: element for element in drain.elements}
        iterators = {maker: self._start_iterator(element) for maker, element in by_maker.items()}
        for element in drain.elements:
            self._drop_assignment(element)
        for fetch in drain.fetches:
            for element in fetch.elements:
                if element.target:
                    pull = f"{iterators[element.maker]}.get_next()"
                    pull = f"list({pull})" if element.is_listed else pull
                    target = self._old.expression(element.target)
                    self._statements.before(fetch.call.statement, f"{target} = {pull}")
            self._write_values(drain, fetch, {})

    def _start_iterator(self, element: Element) -> str:
        """Makes the assignment that holds the maker give a Python iterator. Returns its name."""
        statement = element.maker.statement
        assert isinstance(statement, ast.Assign)
        self._editor.rewrite(statement.value, "iter({})", element.dataset.node)
        if statement.value is element.maker.node:
            return self._old.expression(statement.targets[0])
        name = self._names(element.maker.body).take("iterator", "batches")
        self._editor.replace(statement.targets[0], name)
        return name

    def _drop_assignment(self, element: Element) -> None:
        if element.target and element.call.statement is not element.maker.statement:
            self._statements.remove(element.call.statement)

    def _write_values(self, drain: Drain, fetch: Fetch, renamed: dict[ast.AST, str]) -> None:
        """Replaces the fetch by code that gives the same: writable arrays, scalars and bytes."""
        tensors = {
            name
            for element in fetch.elements
            if element.target
            for name in tensor_names(self._facts, element.dataset, element.target)
        }
        items = getattr(fetch.fetched, "elts", [fetch.fetched])
        are_tensors = all(isinstance(item, ast.Name) and item.id in tensors for item in items)
        if are_tensors:
            renamed = {item: f"{item.id}.numpy()" for item in items}
        scratch = Editor(self._module)
        for node, code in renamed.items():
            scratch.replace(node, code)
        code = scratch.preview().expression(fetch.fetched)
        if not are_tensors:
            tf = self._editor.imports.tf(drain.session.node)
            code = f"{tf}.nest.map_structure({self._converter(drain.session)}, {code})"
        self._editor.replace_wrapping(fetch.call.node, code)

    def _converter(self, session: Place) -> str:
        """A function from one tensor to its value. Sparse tensors need a definition."""
        if not any(map(MAKES_SPARSE.search, self._facts.values.symbols.uses(self._module.path))):
            return "lambda t: t.numpy()"
        if session not in self._converters:
            name = self._converters[session] = self._names(session.body).take("to_numpy")
            imports, unit = self._editor.imports, layout.indent_unit(self._module)
            tf, v1 = imports.tf(session.node), imports.v1(session.node)
            definition = _TO_NUMPY.format(name=name, unit=unit, tf=tf, v1=v1)
            is_top_level = session.statement in self._module.tree.root.body
            self._statements.above(session.statement, definition, gap=1 + is_top_level)
        return self._converters[session]
