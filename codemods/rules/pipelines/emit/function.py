"""The map function: its parameters, the owner's statements, and what it returns."""

import ast
import re

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.splicing import Edit, render

from ..analysis.code import TF
from ..facts import Input, Pipeline, Sink
from .moving import Mover
from .style import WIDTH, Style


def field_edits(module: Module, found: Input) -> list[Edit]:
    """A read gave a named tuple, and a dataset gives a plain one."""
    return [
        Edit(module.span(node.value)[1], module.span(node)[1], f"[{index}]")
        for node, index in found.fields.items()
    ]


class MapFunction:
    def __init__(self, style: Style, pipeline: Pipeline, sink: Sink, mover: Mover) -> None:
        self.style, self.pipeline, self.sink, self.mover = style, pipeline, sink, mover
        self.module = pipeline.at.module
        self._renamed: dict[ast.AST, str] = {}
        for variable, nodes in pipeline.steps.attributes.items():
            name = style.fresh(variable.partition(".")[2])
            self._renamed |= dict.fromkeys(nodes, name)
        mover.edits += [Edit(*self.module.span(node), name) for node, name in self._renamed.items()]
        mover.edits += pipeline.batch_first.edits if pipeline.batch_first else []
        mover.edits += [
            edit for found in pipeline.inputs for edit in field_edits(self.module, found)
        ]
        self.parameters = [name for found in pipeline.inputs for name in self._parameters(found)]
        self.parameters = self.parameters or ["_"]
        self.result = self._result()

    def _parameters(self, found: Input) -> list[str]:
        """Binds one input. Zipped inputs arrive as one parameter each."""
        statement = self.pipeline.at.at(found.expression).statement
        is_spread = found.layout.is_tuple and len(self.pipeline.inputs) == 1
        if found.targets is None:
            name = self.style.fresh(found.hint, f"one_{found.hint}")
            code = (
                f"list({name})"
                if found.was_list and found.expression not in self.sink.outputs
                else name
            )
            self.mover.edits.append(Edit(*self.module.span(found.expression), code))
            return [f"*{name}" if is_spread else name]
        names, lines = [], self.mover.replaced.setdefault(statement, [])
        for target in found.targets:
            code = self._code(target)
            is_direct = code.isidentifier() and target not in self.pipeline.steps.bound_late
            names.append(
                code
                if is_direct
                else self.style.fresh(
                    getattr(target, "attr", None)
                    or getattr(target, "id", "value").strip("_")
                    or "unused"
                )
            )
            lines += [] if is_direct or code == "_" else [f"{code} = {names[-1]}"]
        if found.packed:
            lines += [f"{names[0]} = list({names[0]})"] if found.was_list else []
            return [f"*{names[0]}" if is_spread else names[0]]
        if is_spread or not found.layout.is_tuple:
            return names
        whole = self.style.fresh("_and_".join(names[-2:]).strip("_"))
        lines.insert(0, f"{', '.join(names)}{',' if len(names) == 1 else ''} = {whole}")
        return [whole]

    def _code(self, node: ast.AST) -> str:
        code = render(self.module, *self.module.span(node), self.mover.edits)
        return code if "#" in code or '"""' in code else re.sub(r"\s*\\?\n\s*", " ", code)

    def _result(self) -> str:
        sink = self.sink
        stacked_items = sink.stacked if self.pipeline.batch_first is None else set()
        if sink.is_whole:
            whole = result = self._code(sink.outputs[0])
            if sink.stacked:
                stacked = f"{TF}.stack(value) if isinstance(value, tuple) else value"
                result = f"{{name: {stacked} for name, value in {whole}.items()}}"
                if sink.layout.is_tuple:
                    result = f"tuple({stacked} for value in {whole})"
            elif (
                sink.layout.is_tuple
                and not sink.is_tuple_already
                and f"*{whole}" not in self.parameters
            ):
                result = f"tuple({whole})"
        else:
            items = [self._item(item, item in stacked_items) for item in sink.outputs]
            result = ", ".join(items) + ("," if len(items) == 1 and sink.layout.is_tuple else "")
        batch = sink.batch
        grouped = f"({result})" if sink.layout.is_tuple and not sink.is_whole else result
        if batch and batch.bucket_length:
            return f"{self._code(batch.bucket_length)}, {grouped}"
        if batch and batch.keep:
            keep = self._code(batch.keep)
            if batch.unbatch:
                rows = f"{TF}.shape({TF}.nest.flatten({grouped})[0])[:1]"
                keep = f"{TF}.broadcast_to({keep}, {rows})"
            return f"{grouped}, {keep}"
        return result

    def _item(self, output: ast.expr, is_stacked: bool) -> str:
        code = self._code(output)
        if self.sink.batch and (shape := self.sink.batch.shape_of.get(output)):
            return f"{TF}.ensure_shape({code}, {self._code(shape)})"
        return f"{TF}.convert_to_tensor({code})" if is_stacked else code

    def _statements(self) -> list[ast.stmt]:
        replaced = self.mover.replaced
        return [
            unit
            for unit in self.pipeline.steps.moved
            if unit not in replaced or any(line[0] != "#" for line in replaced[unit])
        ]

    def is_identity(self) -> bool:
        unchanged = ", ".join(self.parameters).lstrip("*") == self.result.rstrip(",")
        is_spread = len(self.pipeline.inputs) != 1 or self.pipeline.inputs[0].layout.is_tuple
        return unchanged and is_spread == self.sink.layout.is_tuple and not self._statements()

    def forwarded_to(self) -> str | None:
        """The owner's function, if the map function would do nothing but call it."""
        match self._statements(), self.sink.outputs:
            case [ast.Assign([target], ast.Call(keywords=[]) as call) as step], _:
                is_whole_result = self._code(target).strip("[]()") == self.result
                is_whole_result &= step not in self.mover.replaced
            case [], [ast.Call(keywords=[]) as call]:
                # The call's own code would include edits around it, such as a `tf.stack`.
                bare = f"{self._code(call.func)}({', '.join(self.parameters)})"
                is_whole_result = bare == self.result
            case _:
                return None
        is_forwarding = [self._code(argument) for argument in call.args] == self.parameters
        is_plain = not self.pipeline.steps.prints and "*" not in self.parameters[0]
        has_comments = any("#" in line for line in self.body("").split("\n"))
        callee = self._code(call.func)
        if (
            is_whole_result
            and is_forwarding
            and is_plain
            and not has_comments
            and "(" not in callee
        ):
            return callee
        return None

    def body(self, indent: str) -> str:
        return self.mover.text(self.mover.outermost(), indent, self.style.unit)

    def definition(self, name: str, indent: str) -> str:
        style, steps = self.style, self.pipeline.steps
        parameters = [*self.parameters, *(f"{variable}={variable}" for variable in steps.rebound)]
        header = [f"def {name}({', '.join(parameters)}):"]
        if steps.prints:  # AutoGraph would turn `print(tensor)` into a print of every example.
            header.insert(0, f"@{TF}.autograph.experimental.do_not_convert")
        header += [f"{style.unit}{self._code(output)} = None" for output in steps.unset]
        inner = indent + style.unit
        result = [f"return {self.result}"]
        if len(inner + result[0]) > WIDTH and not self.sink.is_whole:
            result = [f"return ({self.result})"]
        comments = layout.comments_in(self.module.code(self.sink.call)) if self.sink.call else []
        return (
            style.block(header, indent)
            + style.spell(self.body(inner))
            + style.block([*comments, *result], inner)
        )
