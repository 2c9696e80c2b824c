"""Changes what builders take and return, together with all their calls."""

import ast
from collections import defaultdict

from tfmigrate.codemods.analysis.arguments import default_of, is_spread
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.restating import assign
from tfmigrate.codemods.syntax.scopes import Function

from ..study.builders import Builders, elements
from ..study.code import call_node
from .desk import Desk


def definition(function: Place) -> Function:
    assert isinstance(function.node, Function)
    return function.node


class SignatureEdits:
    def __init__(self, desk: Desk, builders: Builders) -> None:
        self._desk, self._builders, self._code = desk, builders, builders.program
        self._dropped: dict[Place, set[int]] = defaultdict(set)
        self._added: dict[Place, list[str]] = defaultdict(list)
        self._received: dict[Place, list[str]] = defaultdict(list)  # By call.
        self._gone: set[tuple[Place, str]] = set()

    def _is_closed(self, function: Place) -> bool:
        """Whether all its calls are known, and run nothing else."""
        if not isinstance(function.node, Function):
            return False
        decorators = {getattr(node, "id", "") for node in function.node.decorator_list}
        return decorators <= {"staticmethod", "classmethod"} and all(
            self._code.callees(call) == [function]
            and not is_spread(call_node(call))
            and self._code.values.bound(call, function) is not None
            for call in self._builders.calls_to(function)
        )

    def can_take(self, function: Place) -> bool:
        return self._is_closed(function) and not definition(function).args.vararg

    def receiver(self, argument: Place) -> tuple[Place, str] | None:
        """The function that is given this argument, and its parameter."""
        holder = argument.at(argument.parent) if type(argument.parent) is ast.keyword else argument
        call = argument.at(holder.parent or holder.node)
        callees = self._code.callees(call) if isinstance(call.node, ast.Call) else []
        for function in (each for each in callees if isinstance(each.node, Function)):
            bound = self._code.values.bound(call, function) or {}
            for name, node in bound.items():
                if node is argument.node and self.can_take(function):
                    return function, name
        return None

    def can_return(self, function: Place) -> bool:
        if not self._is_closed(function) or len(returns_of(definition(function))) > 1:
            return False
        count = len(self._builders.results(function))
        return all(
            isinstance(call.parent, ast.Expr) or len(self._targets(call)) == count > 0
            for call in self._builders.calls_to(function)
        )

    def _targets(self, call: Place) -> list[ast.AST]:
        match call.parent:
            case ast.Assign([target]) if all(map(call.flow.variable, elements(target))):
                return elements(target)
        return []

    def drop_parameter(self, function: Place, name: str) -> None:
        if (function, name) in self._gone:
            return
        self._gone.add((function, name))
        node = definition(function)
        parameter = next(a for a in [*node.args.args, *node.args.kwonlyargs] if a.arg == name)
        self._desk.editor(function).parameters(node).remove(parameter)
        for call in self._builders.calls_to(function):
            if given := (self._code.values.bound(call, function) or {}).get(name):
                labelled = (
                    keyword for keyword in call_node(call).keywords if keyword.value is given
                )
                self._desk.editor(call).arguments(call_node(call)).remove(next(labelled, given))

    def add_parameter(self, function: Place, name: str, given: dict[Place, str]) -> None:
        """It goes by keyword, so the place of no other argument changes."""
        node = definition(function)
        has_defaults = any(default_of(node, parameter) for parameter in node.args.args)
        code = f"{name}=None" if has_defaults else name
        self._desk.editor(function).parameters(node).add(code)
        for call, value in given.items():
            self._desk.editor(call).arguments(call_node(call)).add(value, name)

    def drop_result(self, function: Place, index: int) -> None:
        self._dropped[function].add(index)

    def add_result(self, function: Place, code: str, name: str) -> None:
        self._added[function].append(code)
        for call in self._builders.calls_to(function):
            self._received[call].append(name)

    def finish(self) -> None:
        for function in dict.fromkeys([*self._dropped, *self._added]):
            self._return(function)
            for call in self._builders.calls_to(function):
                self._receive(function, call)

    def _kept(self, function: Place, nodes: list[ast.AST]) -> list[ast.AST]:
        return [node for index, node in enumerate(nodes) if index not in self._dropped[function]]

    def _return(self, function: Place) -> None:
        editor, node = self._desk.editor(function), definition(function)
        kept = self._kept(function, [result.node for result in self._builders.results(function)])
        template = ", ".join([*["{}"] * len(kept), *self._added[function]])
        match returns_of(node):
            case []:
                editor.statements.after(node.body[-1], f"return {template}")
            case [ast.Return(value)] if value and template:
                editor.rewrite(value, template, *kept)
            case [statement] if not template and statement is node.body[-1]:
                editor.statements.remove(statement)
            case [statement]:
                editor.statements.replace(statement, f"return {template}".rstrip())

    def _receive(self, function: Place, call: Place) -> None:
        editor = self._desk.editor(call)
        if isinstance(call.parent, ast.Expr):
            results = [result.node for result in self._builders.results(function)]
            names = ["_"] * len(self._kept(function, results)) if self._received[call] else []
        else:
            names = list(
                map(editor.preview().expression, self._kept(function, self._targets(call)))
            )
        assign(editor, call.statement, ", ".join([*names, *self._received[call]]))
