"""A helper that reads a queue takes the record instead, and its callers do the read."""

import ast
from itertools import chain, count, takewhile
from typing import cast

from tfmigrate.codemods.analysis.apis.queue_api import DEQUEUES, READS
from tfmigrate.codemods.analysis.arguments import default_of, is_constant, positional_parameters
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_unconditional, repeats
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax.expressions import operand
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted, position

from ..describe.context import Context
from ..describe.inputs import is_read
from ..describe.portable import copied, is_changed, is_visible, portable
from ..describe.queue_calls import arguments_of, code_of
from ..describe.queue_uses import Taking
from ..describe.readers import constructor_of
from ..describe.refusal import Refusal
from ..describe.segment import ONE_RECORD, Copied
from ..describe.trace import assignment_reads, parameter_reads, user_of
from ..emit.pen import Pen
from .moves import Move, Round
from .signatures import (
    arguments_for,
    every_call,
    parameter_named,
    replace_arguments,
    replace_parameters,
)

_UNUSUAL = "the helper does not simply read one record", "Read in the caller, and pass the record."
_OUT_OF_REACH = "the reader's settings are out of reach", "Make them parameters."
TAKES_RECORD = "now takes a record"


class _Hoisting:
    def __init__(self, context: Context, taking: Taking) -> None:
        self.context, self.read = context, taking.call
        self.function = self.read.at(self.read.body)
        self.calls = every_call(context, self.function)
        self.node = cast(Function, self.function.node)
        queue, tree = getattr(taking.queue.node, "id", ""), self.read.module.tree
        self.parameter = parameter_named(self.function, queue)
        around = takewhile(lambda node: node is not self.node, tree.ancestors(self.read.node))
        is_in_branch = any(isinstance(node, ast.If | ast.Try) for node in around)
        is_once = is_unconditional(self.read) and not (is_in_branch or repeats(self.read))
        if not is_once or parameter_reads(self.function, queue) != [taking.queue]:
            raise Refusal(self.read, *_UNUSUAL)
        self.key, self.value, self.expression = self._targets()
        self.constants: dict[str, str] = {}
        self._names: dict[str, str] = {}  # Of the constants, by their role.
        self.reads = {call: self._read_at(call) for call in self.calls}
        self.unneeded = self._reader_parameters()

    def _targets(self) -> tuple[ast.expr | None, ast.expr | None, ast.AST]:
        """The key's target if it is used, the value's, and the code that the parameter replaces."""
        read, parent = self.read, self.read.parent
        is_indexed = isinstance(parent, ast.Subscript) and is_constant(parent.slice, 1)
        read = user_of(read) if is_indexed and read.called_method in READS else read
        target = read.parent.targets[0] if isinstance(read.parent, ast.Assign) else None
        if read.called_method not in READS:
            is_named = isinstance(target, ast.Name)
            return (None, target, read.statement) if is_named else (None, None, read.node)
        if not isinstance(target, ast.Tuple | ast.List) or type(target.elts[-1]) is not ast.Name:
            raise Refusal(read, *_UNUSUAL)
        key, value = target.elts
        return key if is_read(self.context, read.at(key)) else None, value, read.statement

    def _reader_parameters(self) -> list[ast.arg]:
        """Parameters that only the read used. The helper would ignore them from now on."""
        leaving = set(ast.walk(self.read.node))
        if self.read.called_method in READS:
            leaving.update(ast.walk(constructor_of(self.context, self.read).node))
        return [
            parameter
            for parameter in positional_parameters(self.node)[1:]
            if parameter is not self.parameter
            and not self.key
            and (reads := parameter_reads(self.function, parameter.arg))
            and leaving.issuperset(read.node for read in reads)
        ]

    def _read_at(self, call: Place) -> tuple[str, str]:
        """The read for this caller: the reader's class if it builds one, and the rest."""
        read = self.read
        queue = code_of(arguments_for(self.context, call, self.function)[self.parameter.arg])
        arguments = arguments_of(read, {**READS, **DEQUEUES}[read.called_method])
        sizes = [self._at(call, arguments[n], n) for n in ("n", "num_records") if n in arguments]
        if read.called_method in DEQUEUES:
            return "", f"{operand(queue)}.{read.called_method}({', '.join(sizes)})"
        constructor = constructor_of(self.context, read)
        reading = f".{read.called_method}({', '.join([queue, *sizes])})"
        if constructor.body is not read.body:
            return "", operand(self._at(call, read.receiver, "reader")) + reading
        settings = arguments_of(constructor).items()
        options = [f"{n}={self._at(call, value, n)}" for n, value in settings if n != "name"]
        return constructor.called_api.removeprefix("tf."), f"({', '.join(options)}){reading}"

    def _at(self, call: Place, value: Place, role: str) -> str:
        """An expression of the helper, written for a caller."""
        given = arguments_for(self.context, call, self.function)
        callee, passed = cast(ast.Call, call.node).func, []
        receiver = callee.value if isinstance(callee, ast.Attribute) and dotted(callee) else None
        if receiver and value.flow.self_name and not self._reads_own_stores():
            given[value.flow.self_name] = call.at(receiver)

        def argument(parameter: ast.arg) -> Copied | None:
            if parameter.arg in given:
                passed.append(parameter)
                return copied(given[parameter.arg])
            default = default_of(self.node, parameter)
            return copied(value.at(default)) if isinstance(default, ast.Constant) else None

        found = portable(self.context, value, argument)
        is_as_written = found.place == value and found.parts == 1
        is_plain = passed or is_as_written or isinstance(found.place.node, ast.Constant)
        is_in_reach = is_visible(found, call)
        if not passed and not (is_plain and is_in_reach):
            if call.module is self.function.module:
                return self._constant(role, found)
            if receiver and call.module.resolve(callee):
                return f"{dotted(receiver)}.{self._constant(role, found)}"
        if not is_in_reach:
            raise Refusal(value, *_OUT_OF_REACH)
        return found.code

    def _reads_own_stores(self) -> bool:
        """Whether the helper uses an attribute that it assigns itself, too late for a caller."""
        flow = self.read.flow
        return any(
            definition.reads and definition.variable.startswith(f"{flow.self_name}.")
            for statement in self.node.body
            for definition in flow.definitions_in(statement)
        )

    def _constant(self, role: str, value: Copied) -> str:
        """A variable of the helper's module that holds the value."""
        if isinstance(value.place.node, ast.Name):
            return value.code
        if not all(map(self._is_fixed_on_load, value.names)):
            raise Refusal(self.read, *_OUT_OF_REACH)
        name = self._names[role] = self._names.get(role) or self._new_global(role.upper())
        self.constants[name] = value.code
        return name

    def _new_global(self, wish: str) -> str:
        module, taken = self.read.module, self.context.new_globals
        longer = f"{self.node.name.strip('_').upper()}_{wish}"
        is_alone = len(self.context.calls_beside(self.read)) <= 1
        names = chain([wish] * is_alone, [longer], (f"{longer}_{n}" for n in count(2)))
        name = next(
            n for n in names if not (module.scopes.is_bound(n) or (module.path, n) in taken)
        )
        taken.add((module.path, name))
        return name

    def _is_fixed_on_load(self, name: Place) -> bool:
        """Whether a global has its value where the helper is defined.

        Flags get theirs later, and a function may read anything.
        """
        module, use = name.module, name.parent
        bindings = module.scopes.bindings(vars(name.node)["id"], name.node)
        if len(bindings) > 1 or any(position(b) > position(self.node) for b in bindings):
            return False
        if is_changed(self.context, name) or self.context.values.functions(name):
            return False
        if not isinstance(use, ast.Attribute):
            return True
        named = self.context.values.symbols.named(module.path, use.attr)
        is_set = any(type(p.node) is ast.Attribute and type(p.node.ctx) is ast.Store for p in named)
        return not is_set and "flags" not in (module.resolve(use) or "flags").lower()

    def make(self, current: Round) -> None:
        pen, module = current.pen(self.read), self.function.module
        editor = pen.editor
        record = getattr(self.value, "id", None) or pen.fresh("record")
        key = getattr(self.key, "id", None) or (pen.fresh("key") if self.key else "")
        what = "A vector of records." if "up_to" in self.read.called_method else ONE_RECORD
        self.context.memory.record_takers.add((module.path, self.node.name))
        replace_parameters(editor, self.node, [self.parameter, *self.unneeded], record, what)
        if self.key:
            editor.parameters(self.node).add(f"{key}=None")
        if not isinstance(self.expression, ast.stmt):
            editor.replace(self.expression, record)
        elif self.key and not isinstance(self.key, ast.Name):
            editor.statements.replace(self.expression, f"{code_of(pen.at.at(self.key))} = {key}")
        else:
            editor.statements.remove(self.expression)
        if self.constants:
            top = cast(ast.stmt, [self.node, *module.tree.ancestors(self.node)][-2])
            lines = [f"{name} = {code}" for name, code in self.constants.items()]
            editor.statements.above(top, *self._take_settings(pen), *lines, gap=2)
        for call in self.calls:
            self._read_in_caller(current.pen(call), record, key)
        in_step = "".join(f"; {name} must stay in step with it" for name in self.constants)
        current.note_signature(self.function, f"{TAKES_RECORD} in place of the queue{in_step}")

    def _take_settings(self, pen: Pen) -> list[str]:
        """Removes the reader and the variables that only it used. Returns their comments."""
        if self.read.called_method not in READS:
            return []
        reader, flow = constructor_of(self.context, self.read), self.read.flow
        if reader.body is not self.read.body:
            return []
        leaving = {reader.statement} - {self.read.statement}
        for used in (d for node in ast.walk(reader.node) for d in flow.reaching(node)):
            is_private = len(used.reads) == 1 and isinstance(used.statement, ast.Assign)
            if is_private and used.statement and flow.definitions[used.statement] == [used]:
                leaving.add(used.statement)
        comments = []
        for statement in sorted(leaving, key=position):
            comments += pen.unedited.comments(statement)
            pen.editor.statements.take_away(statement)
        return comments

    def _read_in_caller(self, pen: Pen, record: str, key: str) -> None:
        call, (reader, read) = pen.at, self.reads[pen.at]
        read = f"{pen.v1}.{reader}{read}" if reader else read
        value = read if self.read.called_method in DEQUEUES else f"{read}[1]"
        if self.key and self._wants_key(call):
            own_key, value = pen.fresh(key, "record_key"), pen.fresh(record, "record")
            pen.editor.statements.before(call.statement, f"{own_key}, {value} = {read}")
            pen.editor.arguments(cast(ast.Call, call.node)).add(own_key, key)
        given = arguments_for(self.context, call, self.function)
        old = [given[p.arg] for p in [self.parameter, *self.unneeded] if p.arg in given]
        replace_arguments(pen.editor, call, old, record, value)

    def _wants_key(self, call: Place) -> bool:
        """A key that only goes into a record object is needed where that attribute is read."""
        if not isinstance(self.key, ast.Attribute) or not isinstance(call.parent, ast.Assign):
            return True
        users = (read.parent for read in assignment_reads(call))
        return any(getattr(user, "attr", self.key.attr) == self.key.attr for user in users)


def hoist_read(context: Context, owners: set[PipelineId], taking: Taking) -> Move:
    hoisting = _Hoisting(context, taking)
    return Move(owners, [hoisting.function, *hoisting.calls], hoisting.make)
