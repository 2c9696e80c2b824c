"""Code that gives what `Session.run` gave: writable arrays, NumPy scalars and bytes."""

import ast
import re
from functools import cached_property

from tfmigrate.codemods.analysis.datasets import tensor_names
from tfmigrate.codemods.analysis.types.library import MAKES_SPARSE
from tfmigrate.codemods.rules.pipelines.analysis.code import TF, V1
from tfmigrate.codemods.rules.pipelines.context import Context
from tfmigrate.codemods.rules.pipelines.emit.style import Style
from tfmigrate.codemods.syntax import layout

from .drains import Drain, Fetch


class NumpyConverter:
    def __init__(self, context: Context, style: Style, drain: Drain) -> None:
        self.context, self.style, self.session = context, style, drain.session
        self._tensors = {
            name
            for element in drain.elements
            if element.target
            for name in tensor_names(context, element.maker.at(element.dataset), element.target)
        }

    def values_of(self, fetch: Fetch, code: str) -> str:
        """`code` is what the fetch names, as it is written now."""
        fetched, statement = fetch.fetched, fetch.call.statement
        leaves = fetched.elts if isinstance(fetched, ast.List | ast.Tuple) else [fetched]
        if all(isinstance(leaf, ast.Name) and leaf.id in self._tensors for leaf in leaves):
            code = re.sub(r"\w+", r"\g<0>.numpy()", code)
        else:
            code = f"{TF}.nest.map_structure({self._converter}, {code})"
        module = fetch.call.module
        indent, ahead = layout.indent_of(module, statement), module.span(fetch.call.node)[0]
        rows = self.style.wrapped(self.style.spell(code), indent, ahead - module.span(statement)[0])
        return f"\n{indent}".join(rows)

    @cached_property
    def _converter(self) -> str:
        style, session = self.style, self.session
        if not any(map(MAKES_SPARSE.search, self.context.uses(session))):
            return "lambda t: t.numpy()"
        name, unit = style.fresh("to_numpy"), style.unit
        lines = [
            f"def {name}(tensor):",
            f"{unit}if isinstance(tensor, {TF}.SparseTensor):",
            f"{unit * 2}parts = tensor.indices, tensor.values, tensor.dense_shape",
            f"{unit * 2}return {V1}.SparseTensorValue(*(part.numpy() for part in parts))",
            f"{unit}return tensor.numpy()",
            "",
        ]
        start = layout.comment_start(session.module, session.statement)
        indent = layout.indent_of(session.module, session.statement)
        style.editor.replace((start, start), style.block(lines, indent))
        return name
