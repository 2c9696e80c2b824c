"""A helper that reads a queue takes the record instead, and its callers do the read."""

import ast

from tfmigrate.codemods.analysis.arguments import default_of, positional_parameters
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import DEQUEUES, READS
from tfmigrate.codemods.analysis.repetition import is_unconditional, repeats
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted

from ..analysis.code import V1, code_of, operand
from ..analysis.inputs import is_read
from ..analysis.portable import is_visible, portable
from ..analysis.queue_uses import Taking
from ..analysis.readers import constructor_of
from ..analysis.trace import parameter_reads
from ..context import Context
from ..draft import Move, Round
from ..emit.moving import comments_of
from ..emit.style import Style
from ..facts import ONE_RECORD
from ..legacy_calls import arguments_of
from ..links import Site
from ..notes import TAKES_RECORD
from ..refusal import Refusal
from .signatures import every_call, parameter_named, replace_arguments, replace_parameters

_UNUSUAL = "the helper does not simply read one record", "Read in the caller, and pass the record."


class _Hoisting:
    def __init__(self, context: Context, taking: Taking) -> None:
        self.context, self.read = context, taking.call
        self.function = self.read.at(self.read.body)
        self.calls = every_call(context, self.function)
        assert isinstance(self.function.node, Function)
        self.name = self.function.node.name
        queue = getattr(taking.queue.node, "id", "")
        self.parameter = parameter_named(self.function, queue)
        around = self.read.module.tree.ancestors(self.read.statement)
        is_conditional = any(
            isinstance(node, ast.If | ast.Try)
            for node in around
            if node in set(ast.walk(self.function.node))
        )
        is_only_use = parameter_reads(self.function, queue) == [taking.queue]
        if (
            is_conditional
            or repeats(self.read)
            or not is_only_use
            or not is_unconditional(self.read)
        ):
            raise Refusal(self.read, *_UNUSUAL)
        self.key, self.value, self.expression = self._targets()
        self.constants: dict[str, str] = {}
        self.reads = {call: self._read_at(call) for call in self.calls}
        self.unneeded = self._reader_parameters()

    def _targets(self) -> tuple[ast.expr | None, ast.expr | None, ast.AST]:
        """The key's target if it is used, the value's, and the code that the parameter replaces."""
        read, parent = self.read, self.read.parent
        if (
            read.called_method in READS
            and isinstance(parent, ast.Subscript)
            and ast.unparse(parent.slice) == "1"
        ):
            read, parent = read.at(parent), read.module.tree.parents[parent]
        target = parent.targets[0] if isinstance(parent, ast.Assign) else None
        if read.called_method not in READS:
            return (
                (None, target, read.statement)
                if isinstance(target, ast.Name)
                else (None, None, read.node)
            )
        if not isinstance(target, ast.Tuple | ast.List) or not isinstance(
            target.elts[-1], ast.Name
        ):
            raise Refusal(read, *_UNUSUAL)
        key, value = target.elts
        return key if is_read(self.context, read.at(key)) else None, value, read.statement

    def _reader_parameters(self) -> list[ast.arg]:
        """Parameters that only the read used. The helper would ignore them from now on."""
        assert isinstance(self.function.node, Function)
        leaving = set(ast.walk(self.read.node))
        if self.read.called_method in READS:
            leaving.update(ast.walk(constructor_of(self.context, self.read).node))
        return [
            parameter
            for parameter in positional_parameters(self.function.node)[1:]
            if parameter is not self.parameter
            and not self.key
            and (reads := parameter_reads(self.function, parameter.arg))
            and leaving.issuperset(read.node for read in reads)
        ]

    def _read_at(self, call: Place) -> str:
        """The read as this caller will write it."""
        read, given = self.read, self.context.values.bound(call, self.function) or {}
        queue = code_of(call.at(given[self.parameter.arg]))
        arguments = arguments_of(read, {**READS, **DEQUEUES}[read.called_method])
        sizes = [
            self._at(call, read.at(arguments[n]), n) for n in ("n", "num_records") if n in arguments
        ]
        if read.called_method in DEQUEUES:
            return f"{operand(queue)}.{read.called_method}({', '.join(sizes)})"
        constructor = constructor_of(self.context, read)
        if constructor.body is read.body:
            settings = arguments_of(constructor).items()
            options = [
                f"{n}={self._at(call, constructor.at(v), n)}" for n, v in settings if n != "name"
            ]
            reader = f"{V1}.{constructor.called_api.removeprefix('tf.')}({', '.join(options)})"
        else:
            reader = self._at(call, read.at(read.node.func.value), "reader")  # type: ignore[attr-defined]
        return f"{reader}.{read.called_method}({', '.join([queue, *sizes])})"

    def _at(self, call: Place, value: Place, role: str) -> str:
        """An expression of the helper, written for a caller."""
        function, given = self.function, self.context.values.bound(call, self.function) or {}
        callee = call.node.func  # type: ignore[attr-defined]
        passed = []

        def argument(parameter: ast.arg) -> str | None:
            assert isinstance(function.node, Function)
            if parameter.arg == value.flow.self_name:
                passed.append(parameter)
                return dotted(callee.value) if isinstance(callee, ast.Attribute) else None
            if parameter.arg in given:
                passed.append(parameter)
                return code_of(call.at(given[parameter.arg]))
            default = default_of(function.node, parameter)
            return code_of(function.at(default)) if isinstance(default, ast.Constant) else None

        code = portable(self.context, value, argument)
        if passed:
            if is_visible(portable(self.context, value, lambda _: "None"), value, call):
                return code
        elif is_visible(code, value, call) and (code == code_of(value) or code.isdigit()):
            return code
        elif prefix := self._module_prefix(call):
            return prefix.strip() + self._constant(role, code)
        elif is_visible(code, value, call):
            return code
        raise Refusal(value, "the reader's settings are out of reach", "Make them parameters.")

    def _module_prefix(self, call: Place) -> str | None:
        """How the caller reaches the helper's module; a space if it is its own."""
        callee = call.node.func  # type: ignore[attr-defined]
        if call.module is self.function.module:
            return " "
        is_qualified = isinstance(callee, ast.Attribute) and call.module.resolve(callee)
        return f"{dotted(callee.value)}." if is_qualified else None

    def _constant(self, role: str, code: str) -> str:
        module = self.function.module
        if code.isidentifier():
            return code
        # Only what is fixed when the module loads can be computed there.
        for node in ast.walk(ast.parse(code, mode="eval")):
            bindings = (
                module.scopes.bindings(node.id, module.tree.root)
                if isinstance(node, ast.Name)
                else []
            )
            is_late = any(module.span(b) > module.span(self.function.node) for b in bindings)
            if is_late or len(bindings) > 1 or "flags" in getattr(node, "id", "").lower():
                raise Refusal(
                    self.read, "the reader's settings are out of reach", "Make them parameters."
                )
        name = role.upper()
        if module.scopes.is_bound(name) or len(self.context.calls_beside(self.read)) > 1:
            name = f"{self.name.strip('_').upper()}_{name}"
        self.constants[name] = code
        return name

    def make(self, current: Round) -> None:
        editor, module = current.editor(self.function), self.function.module
        style = Style(editor, self.read)
        record = getattr(self.value, "id", None) or style.fresh("record")
        key = (
            style.fresh("key")
            if self.key and not isinstance(self.key, ast.Name)
            else getattr(self.key, "id", "")
        )
        what = "A vector of records." if "up_to" in self.read.called_method else ONE_RECORD
        current.context.record_takers.add((module.path, self.name))
        replace_parameters(editor, self.function, [self.parameter, *self.unneeded], record, what)
        if self.key:
            self._add_key_parameter(current, key)
        if self.key and not isinstance(self.key, ast.Name):
            editor.replace(self.expression, f"{module.code(self.key)} = {key}")
        elif isinstance(self.expression, ast.stmt):
            editor.remove(self.expression)
        else:
            editor.replace(self.expression, record)
        top = [self.function.node, *module.tree.ancestors(self.function.node)][-2]
        if self.constants:
            lines = [
                *self._take_settings(editor),
                *(f"{n} = {c}" for n, c in self.constants.items()),
            ]
            start = layout.comment_start(module, self.function.at(top).statement)
            editor.replace((start, start), "\n".join([*lines, "", "", ""]))
        for call, read in self.reads.items():
            self._read_in_caller(current, call, read, record, key)
        current.note_change(
            self.function,
            f"`{self.name}` {TAKES_RECORD} in place of the queue"
            + "".join(f"; {name} must stay in step with it" for name in self.constants),
            "Update callers outside this tree.",
        )

    def _take_settings(self, editor: Editor) -> list[str]:
        """Removes the reader and the variables that only it used. Returns their comments."""
        if self.read.called_method not in READS:
            return []
        reader, flow = constructor_of(self.context, self.read), self.read.flow
        if reader.body is not self.read.body or reader.statement is self.read.statement:
            return []
        used = (d for read in flow.reads[reader.statement] for d in read.definitions)
        private = [
            d.statement
            for d in used
            if len(d.reads) == 1 and d.statement and flow.definitions[d.statement] == [d]
        ]
        comments = []
        for statement in [*private, reader.statement]:
            comments += comments_of(editor, statement)
            start = layout.comment_start(editor.module, statement)
            editor.replace((start, layout.line_span(editor.module, statement)[1]), "")
        return comments

    def _add_key_parameter(self, current: Round, key: str) -> None:
        assert isinstance(node := self.function.node, Function)
        signature = node.args
        last = max([*signature.args, *signature.defaults], key=self.function.module.span)
        end = self.function.module.span(last)[1]
        current.editor(self.function).replace((end, end), f", {key}=None")

    def _read_in_caller(
        self, current: Round, call: Place, read: str, record: str, key: str
    ) -> None:
        editor = current.editor(call)
        style = Style(editor, call)
        read = style.spell(read)
        value = read if self.read.called_method in DEQUEUES else f"{read}[1]"
        if self.key and self._wants_key(call):
            own_key, value = style.fresh(key, "record_key"), style.fresh(record, "record")
            editor.insert_before(call.statement, [f"{own_key}, {value} = {read}"])
            editor.replace(
                call.node, lambda code: f"{code[:-1].rstrip().rstrip(',')}, {key}={own_key})"
            )
        changes = dict.fromkeys(parameter.arg for parameter in self.unneeded)
        replace_arguments(
            editor, call, self.function, changes | {self.parameter.arg: (record, value)}
        )

    def _wants_key(self, call: Place) -> bool:
        """A key that only goes into a record object is needed where that attribute is read."""
        if not isinstance(self.key, ast.Attribute) or not isinstance(call.parent, ast.Assign):
            return True
        reads = (read for d in call.flow.definitions[call.parent] for read in d.reads)
        users = (call.at(read.node).parent for read in reads)
        return any(getattr(user, "attr", self.key.attr) == self.key.attr for user in users)


def hoist_read(context: Context, owners: set[Site], taking: Taking) -> Move:
    hoisting = _Hoisting(context, taking)
    return Move(owners, [hoisting.function, *hoisting.calls], hoisting.make)
