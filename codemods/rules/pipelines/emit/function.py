"""The map function: its parameters, the owner's statements, and what it returns."""

import ast

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.expressions import filled, operand
from tfmigrate.codemods.syntax.moving import Mover

from ..describe.segment import Input, Segment, Sink
from .pen import Pen
from .sources import commas, last_name, name_of


def index_fields(editor: Editor, found: Input) -> None:
    """A read gave a named tuple, and a dataset gives a plain one."""
    for node, index in found.fields.items():
        editor.rewrite(node, f"{{}}[{index}]", node.value)


class MapFunction:
    def __init__(self, pen: Pen, segment: Segment, sink: Sink, mover: Mover) -> None:
        self._pen, self._segment, self._sink, self._mover = pen, segment, sink, mover
        self._new_names: dict[ast.AST, str] = {}  # For attributes, and for reads in an expression.
        self._inside = Editor(pen.at.module)  # Edits the code that moves, and not its old place.
        self._edit_steps()
        self._code = self._inside.preview().expression
        self._steps = [unit for unit in segment.steps.moved if unit not in mover.stand_ins]
        self._has_bindings = False  # Statements give the parameters to the read's targets.
        self.parameters = [name for found in segment.inputs for name in self._bind(found)] or ["_"]
        first = segment.inputs[0] if len(segment.inputs) == 1 else None
        self.is_starred = bool(
            first and first.structure.is_tuple and (first.packed or first.targets is None)
        )

    def _edit_steps(self) -> None:
        segment, editor = self._segment, self._inside
        for variable, nodes in segment.steps.attributes.items():
            self._new_names |= dict.fromkeys(nodes, self._new_name(variable.partition(".")[2]))
        for found in segment.inputs:
            self._new_names |= self._renamed_queue(found)
        for node, name in self._new_names.items():
            editor.replace(node, name)
        for edit in segment.batch_first.edits if segment.batch_first else ():
            edit(editor, self._pen.editor.imports)
        for found in segment.inputs:
            index_fields(editor, found)
            if found.targets is None:
                name = self._parameter_for(found)
                is_list = found.was_list and found.expression not in self._sink.outputs
                editor.replace(found.expression, self._pen.call("list", name, is_list))
                self._new_names[found.expression] = name

    def _new_name(self, old: str) -> str:
        """What was a queue to its owner is one example in the function."""
        is_queue = "queue" in old.lower()
        return self._pen.fresh(*(("example", "row") if is_queue else (old,)))

    def _renamed_queue(self, found: Input) -> dict[ast.AST, str]:
        match found.targets:
            case [ast.Name(name) as target] if "queue" in name.lower():
                scopes = self._pen.at.module.scopes
                uses = (n for n in self._pen.at.module.tree.nodes(ast.Name) if n.id == name)
                own = [use for use in uses if scopes.bindings(name, use) == [target]]
                if target in own and target not in self._segment.steps.bound_late:
                    return dict.fromkeys(own, self._new_name(name))
        return {}

    def _parameter_for(self, found: Input) -> str:
        """One of several inputs is named after what the owner makes of it."""
        own, plain = name_of(self._pen, found), found.hint
        wishes = (own, plain) if len(self._segment.inputs) > 1 else (plain, own)
        return self._pen.fresh(*wishes, f"raw_{plain}")

    def _name(self, node: ast.AST) -> str:
        """The variable that the node is inside the function; empty if it is none."""
        return self._new_names.get(node) or getattr(node, "id", "")

    def _bind(self, found: Input) -> list[str]:
        """The parameters for one input. Zipped inputs arrive as one parameter each."""
        if found.targets is None:
            return [self._name(found.expression)]
        names, lines = [], []
        for target in found.targets:
            name = self._name(target)
            if not name or target in self._segment.steps.bound_late:
                is_unused = name == "_"
                name = self._pen.fresh("unused" if is_unused else last_name(target) or "value")
                lines += [] if is_unused else [f"{self._code(target)} = {name}"]
            names.append(name)
        if found.packed:
            lines += [f"{names[0]} = {self._pen.call('list', names[0])}"] if found.was_list else []
        elif found.structure.is_tuple and len(self._segment.inputs) > 1:
            whole = self._pen.fresh("_and_".join(names[-2:]).strip("_"))
            names, lines = [whole], [f"{commas(names, is_tuple=True)} = {whole}", *lines]
        self._mover.stand_ins[self._pen.at.at(found.expression).statement] += lines
        self._has_bindings |= bool(lines)
        return names

    @property
    def _needs_tuple(self) -> bool:
        """Whether the one expression for all outputs may be another kind of sequence."""
        sink = self._sink
        is_parameter = self.is_starred and [self._name(sink.outputs[0])] == self.parameters
        is_sequence = sink.is_whole and sink.structure.is_tuple
        return is_sequence and not sink.is_tuple_already and not is_parameter

    @property
    def _stacked(self) -> set[ast.expr]:
        return (
            set() if self._segment.batch_first and not self._sink.is_whole else self._sink.stacked
        )

    def _adds_nothing(self) -> bool:
        """Whether the function is only the owner's steps and outputs, as they were written."""
        batch, batch_first = self._sink.batch, self._segment.batch_first
        has_extras = batch and (batch.keep or batch.bucket_length or batch.shape_of)
        is_edited = self._has_bindings or (batch_first and batch_first.edits)
        return not (has_extras or is_edited or self._stacked or self._needs_tuple)

    def is_identity(self) -> bool:
        sink, inputs = self._sink, self._segment.inputs
        is_spread = len(inputs) != 1 or inputs[0].structure.is_tuple
        return (
            not self._steps
            and self._adds_nothing()
            and list(map(self._name, sink.outputs)) == self.parameters
            and is_spread == sink.structure.is_tuple
            and self.is_starred == (sink.is_whole and is_spread)
        )

    def forwarded_to(self) -> str | None:
        """The owner's function, if the map function would do nothing but call it."""
        outputs = self._sink.outputs
        is_listed = self._sink.structure.is_tuple and not self._sink.is_whole
        match self._steps, outputs:
            case [ast.Assign([target], ast.Call(keywords=[]) as call)], _:
                names = list(
                    map(self._name, getattr(target, "elts", []) if is_listed else [target])
                )
                is_result = all(names) and names == list(map(self._name, outputs))
            case [], [ast.Call(keywords=[]) as call]:
                is_result = not is_listed and call not in self._new_names
            case _:
                return None
        is_forwarding = list(map(self._name, call.args)) == self.parameters and not self.is_starred
        is_fixed = not any(
            isinstance(node, ast.Call) or self._name(node) in self.parameters
            for node in ast.walk(call.func)
        )
        is_plain = self._adds_nothing() and not self._segment.steps.skips_autograph
        return (
            self._code(call.func) if is_result and is_forwarding and is_fixed and is_plain else None
        )

    def definition(self, name: str) -> list[str]:
        pen, steps, sink = self._pen, self._segment.steps, self._sink
        parameters = [*self.parameters, *(f"{variable}={variable}" for variable in steps.rebound)]
        header = [f"def {name}({'*' if self.is_starred else ''}{', '.join(parameters)}):"]
        if steps.skips_autograph:
            header.insert(0, f"@{pen.tf}.autograph.experimental.do_not_convert")
        header += [f"{pen.unit}{self._code(output)} = None" for output in steps.unset]
        result = self._result()
        if len(f"{pen.indent}{pen.unit}return {result}") > layout.WIDTH and not sink.is_whole:
            result = f"({result})"
        ending = [*(pen.unedited.comments(sink.call) if sink.call else ()), f"return {result}"]
        return [
            *pen.wrapped(header),
            *self._mover.body(self._inside),
            *pen.wrapped(pen.unit + line for line in ending),
        ]

    def _result(self) -> str:
        sink, batch, tf = self._sink, self._sink.batch, self._pen.tf
        if sink.is_whole:
            result = grouped = self._whole(self._code(sink.outputs[0]))
        else:
            result = commas(list(map(self._item, sink.outputs)), sink.structure.is_tuple)
            grouped = f"({result})" if sink.structure.is_tuple else result
        if batch and batch.bucket_length:
            return f"{self._code(batch.bucket_length)}, {grouped}"
        if batch and batch.keep:
            keep = self._code(batch.keep)
            rows = f"{tf}.shape({tf}.nest.flatten({grouped})[0])[:1]"
            return f"{grouped}, {f'{tf}.broadcast_to({keep}, {rows})' if batch.unbatch else keep}"
        return result

    def _whole(self, code: str) -> str:
        pen = self._pen
        if not self._stacked:
            return pen.call("tuple", code, self._needs_tuple)
        is_tuple = pen.call("isinstance", f"value, {pen.builtin('tuple')}")
        stacked = f"{pen.tf}.stack(value) if {is_tuple} else value"
        if self._sink.structure.is_tuple:
            return filled(pen.call("tuple", f"{stacked} for value in {{}}"), code)
        return f"{{name: {stacked} for name, value in {operand(code)}.items()}}"

    def _item(self, output: ast.expr) -> str:
        code, batch = self._code(output), self._sink.batch
        if batch and (shape := batch.shape_of.get(output)):
            return f"{self._pen.tf}.ensure_shape({code}, {self._code(shape)})"
        return f"{self._pen.tf}.convert_to_tensor({code})" if output in self._stacked else code
