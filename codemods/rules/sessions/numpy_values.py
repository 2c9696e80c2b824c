"""Code that gives what `Session.run` gave: writable arrays, NumPy scalars and bytes."""

import ast
import re
from functools import cached_property

from tfmigrate.codemods.analysis.datasets import tensor_names
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.types.library import MAKES_SPARSE
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.naming import FreshNames
from tfmigrate.codemods.syntax.wrapping import wrapped

from .drains import Drain, Fetch


class NumpyConverter:
    def __init__(self, context: Facts, editor: Editor, names: FreshNames, drain: Drain) -> None:
        self.context, self.editor, self.names, self.session = context, editor, names, drain.session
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
            tf = self.editor.imports.tf(self.session.node)
            code = f"{tf}.nest.map_structure({self._converter}, {code})"
        module = fetch.call.module
        indent, ahead = layout.indent_of(module, statement), module.span(fetch.call.node)[0]
        rows = wrapped(code, indent, layout.indent_unit(module), ahead - module.span(statement)[0])
        return f"\n{indent}".join(rows)

    @cached_property
    def _converter(self) -> str:
        session = self.session
        if not any(map(MAKES_SPARSE.search, self.context.values.symbols.uses(session.module.path))):
            return "lambda t: t.numpy()"
        name, unit = self.names.take("to_numpy"), layout.indent_unit(session.module)
        tf, v1 = self.editor.imports.tf(session.node), self.editor.imports.v1(session.node)
        lines = [
            f"def {name}(tensor):",
            f"{unit}if isinstance(tensor, {tf}.SparseTensor):",
            f"{unit * 2}parts = tensor.indices, tensor.values, tensor.dense_shape",
            f"{unit * 2}return {v1}.SparseTensorValue(*(part.numpy() for part in parts))",
            f"{unit}return tensor.numpy()",
            "",
        ]
        start = layout.comment_start(session.module, session.statement)
        indent = layout.indent_of(session.module, session.statement)
        self.editor.replace(
            (start, start), "".join(f"{indent}{row}\n" if row else "\n" for row in lines)
        )
        return name
