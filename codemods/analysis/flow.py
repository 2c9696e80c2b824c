"""Reaching definitions in one function or module body."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function, bound_name
from tfmigrate.codemods.syntax.tree import children

MUTATORS = {"append", "extend", "insert", "update", "add", "setdefault", "pop", "set_shape"}
MUTATORS |= {"reverse", "sort", "remove", "clear"}
_CONTAINERS = ast.List | ast.Dict | ast.ListComp | ast.DictComp
JUMPS = ast.Return | ast.Raise | ast.Break | ast.Continue


@dataclass(eq=False)
class Definition:
    variable: str  # A local name, or `self.name` in a method.
    node: ast.AST | None  # None for the value that an attribute had on entry.
    statement: ast.stmt | None  # None on entry.
    mutates: bool = False  # Changes the object rather than rebinding the variable.
    reads: list["Read"] = field(default_factory=list)


@dataclass(eq=False)
class Read:
    variable: str
    node: ast.expr
    statement: ast.stmt  # For a closure's read: its `def`, and each statement that names it.
    definitions: dict[Definition, None] = field(default_factory=dict)


State = dict[str, tuple[Definition, ...]]


def self_name(module: Module, scope: ast.AST) -> str | None:
    """The first parameter of a method that has an instance."""
    if not isinstance(scope, Function) or not scope.args.args:
        return None
    if not isinstance(module.tree.parents[scope], ast.ClassDef):
        return None
    static = any(isinstance(d, ast.Name) and d.id == "staticmethod" for d in scope.decorator_list)
    return None if static else scope.args.args[0].arg


class Flow:
    def __init__(self, module: Module, scope: ast.Module | Function | ast.ClassDef) -> None:
        self.module = module
        self.scope = scope
        self.self_name = self_name(module, scope)
        self.reads: dict[ast.stmt, list[Read]] = defaultdict(list)
        self.definitions: dict[ast.stmt, list[Definition]] = defaultdict(list)
        self.reads_of_node: dict[ast.AST, list[Read]] = defaultdict(list)
        self.definition_at: dict[ast.AST, Definition] = {}
        self._read_index: dict[tuple[ast.AST, ast.stmt], Read] = {}
        self._on_entry: dict[str, tuple[Definition, ...]] = {}
        self._free: dict[ast.stmt, list[tuple[str, ast.expr]]] = {}
        self._leaving_loop: list[State] = []
        self._leaving_scope: list[State] = []
        self._loop_depth = 0
        self._defined: list[str] = []  # Lets a merge skip the variables that no branch touched.
        state: State = {}
        if isinstance(scope, Function):
            for node in ast.walk(scope.args):
                if isinstance(node, ast.arg):
                    self._define(node.arg, node, None, state)
        self._block(scope.body, state)
        self.at_exit = self._merge([state, *self._leaving_scope], 0)
        for definition in list(self.definition_at.values()):
            if not definition.reads and isinstance(definition.node, Function | ast.ClassDef):
                self._read_closure(definition.node, definition.node, self.at_exit, set())
        # A closure that was stored before a variable existed sees its last value.
        for read in list(self._read_index.values()):
            if not read.definitions:
                self._read(read.variable, read.node, read.statement, self.at_exit, set())

    def variable(self, node: ast.AST) -> str | None:
        """The variable of this scope that the node is."""
        if isinstance(node, ast.Name):
            return node.id if self.module.scopes.owner(node.id, node) is self.scope else None
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            is_self = node.value.id == self.self_name and self.variable(node.value)
            return f"{self.self_name}.{node.attr}" if is_self else None
        return None

    def reaching(self, node: ast.AST) -> list[Definition]:
        return list({d: None for read in self.reads_of_node[node] for d in read.definitions})

    def reads_in(self, outer: ast.stmt) -> list[Read]:
        return [read for statement in statements_in(outer) for read in self.reads[statement]]

    def definitions_in(self, outer: ast.stmt) -> list[Definition]:
        return [d for statement in statements_in(outer) for d in self.definitions[statement]]

    def _block(self, body: list[ast.stmt], state: State) -> bool:
        """Whether control can reach the block's end."""
        return all([self._statement(statement, state) for statement in body])  # noqa: C419

    def _statement(self, node: ast.stmt, state: State) -> bool:
        if isinstance(node, ast.If):
            self._expressions([node.test], node, state)
            return self._branches([node.body, node.orelse], state)
        if isinstance(node, ast.Match):
            self._expressions([node.subject], node, state)
            return self._branches([[], *(case.body for case in node.cases)], state)
        if isinstance(node, ast.For | ast.AsyncFor | ast.While):
            self._loop(node, state)
        elif isinstance(node, ast.With | ast.AsyncWith):
            self._expressions(node.items, node, state)
            return self._block(node.body, state)
        elif isinstance(node, ast.Try | ast.TryStar):
            before, since = dict(state), len(self._defined)
            self._block(node.body, state)
            state.update(self._merge([before, state], since) if node.handlers else {})
            self._branches([node.orelse, *(handler.body for handler in node.handlers)], state)
            self._block(node.finalbody, state)
        elif isinstance(node, Function | ast.ClassDef):
            headers = [node.args] if isinstance(node, Function) else node.bases
            self._expressions([*node.decorator_list, *headers], node, state)
            self._define(node.name, node, node, state)
        else:
            self._expressions([node], node, state)
        if isinstance(node, JUMPS):
            in_loop = isinstance(node, ast.Break | ast.Continue)
            (self._leaving_loop if in_loop else self._leaving_scope).append(dict(state))
        return not isinstance(node, JUMPS)

    def _branches(self, blocks: list[list[ast.stmt]], state: State) -> bool:
        since = len(self._defined)
        ends = [end for block in blocks if self._block(block, end := dict(state))]
        state.update(self._merge(ends, since))
        return bool(ends)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, state: State) -> None:
        outer, self._leaving_loop = self._leaving_loop, []
        self._loop_depth += 1
        # A second pass carries values round the loop. Deep nests lean on the outer loops' passes.
        for _ in range(2 if self._loop_depth < 4 else 1):
            inside, since = dict(state), len(self._defined)
            header = [node.test] if isinstance(node, ast.While) else [node.iter, node.target]
            self._expressions(header, node, inside)
            self._block(node.body, inside)
            state.update(self._merge([state, inside, *self._leaving_loop], since))
        self._loop_depth -= 1
        self._leaving_loop = outer
        self._block(node.orelse, state)

    def _merge(self, states: list[State], since: int) -> State:
        """The variables defined since that point of `_defined`, as any of the states has them."""
        return {
            variable: tuple(dict.fromkeys(d for s in states for d in self._lookup(variable, s)))
            for variable in dict.fromkeys(self._defined[since:] if states else ())
        }

    def _lookup(self, variable: str, state: State) -> tuple[Definition, ...]:
        if variable in state or "." not in variable:
            return state.get(variable, ())
        return self._on_entry.setdefault(variable, (Definition(variable, None, None),))

    def _expressions(self, roots: Iterable[ast.AST], statement: ast.stmt, state: State) -> None:
        stores: list[tuple[str, ast.AST, bool]] = []
        for node in _names_in(roots):
            if isinstance(node, ast.alias):
                stores.append((bound_name(node), node, False))
            elif isinstance(node, ast.Name | ast.Attribute) and (variable := self.variable(node)):
                updates = isinstance(statement, ast.AugAssign) and statement.target is node
                if updates or not isinstance(node.ctx, ast.Store):
                    self._read(variable, node, statement, state, set())
                if isinstance(node.ctx, ast.Store):
                    stores.append((variable, node, False))
                elif variable != self.self_name and self._is_mutated(node):
                    stores.append((variable, node, True))
        for variable, node, mutates in stores:
            self._define(variable, node, statement, state, mutates)

    def _is_mutated(self, node: ast.expr) -> bool:
        parents = self.module.tree.parents
        if self.module.resolve(node):
            return False
        call = parents[node]
        if isinstance(call, ast.Call) and isinstance(parents[call], ast.Expr):
            if self.module.api(call.func) in ("random.shuffle", "numpy.random.shuffle"):
                return True
            # `collect(results, tensor)`: a call for its effect may fill a container.
            is_print = isinstance(call.func, ast.Name) and call.func.id == "print"
            is_run = isinstance(call.func, ast.Attribute) and call.func.attr == "run"
            return not (is_print or is_run or self.module.resolve(call.func)) and any(
                d.node is not None and isinstance(self.module.assigned_value(d.node), _CONTAINERS)
                for d in self.reaching(node)
            )
        while isinstance(parent := parents[node], ast.Attribute | ast.Subscript):
            if parent.value is not node:
                return False
            if not isinstance(parent.ctx, ast.Load):
                return True
            node = parent
        is_called = self.module.tree.call_of(node) is not None
        return is_called and isinstance(node, ast.Attribute) and node.attr in MUTATORS

    def _define(
        self,
        variable: str,
        node: ast.AST,
        statement: ast.stmt | None,
        state: State,
        mutates: bool = False,
    ) -> None:
        if node not in self.definition_at:
            self.definition_at[node] = Definition(variable, node, statement, mutates)
            if statement is not None:
                self.definitions[statement].append(self.definition_at[node])
        self._defined.append(variable)
        kept = self._lookup(variable, state) if mutates else ()
        state[variable] = tuple(dict.fromkeys((*kept, self.definition_at[node])))

    def _read(
        self, variable: str, node: ast.expr, statement: ast.stmt, state: State, seen: set[ast.AST]
    ) -> None:
        read = self._read_index.get((node, statement))
        if read is None:
            read = self._read_index[node, statement] = Read(variable, node, statement)
            self.reads[statement].append(read)
            self.reads_of_node[node].append(read)
        for definition in self._lookup(variable, state):
            if definition not in read.definitions:
                read.definitions[definition] = None
                definition.reads.append(read)
            if isinstance(definition.node, Function | ast.ClassDef):
                self._read_closure(definition.node, statement, state, seen)

    def _read_closure(
        self, closure: Function | ast.ClassDef, user: ast.stmt, state: State, seen: set[ast.AST]
    ) -> None:
        """A nested function reads its free variables when it is used, not when it is defined."""
        if closure in seen:
            return
        seen.add(closure)
        if closure not in self._free:
            self._free[closure] = [
                (variable, node)
                for node in _names_in(closure.body)
                if isinstance(node, ast.Name | ast.Attribute)
                and (variable := self.variable(node))
                and not self.module.resolve(node)
            ]
        for variable, node in self._free[closure]:
            for statement in (closure, user):
                self._read(variable, node, statement, state, seen)


def _names_in(roots: Iterable[ast.AST]) -> list[ast.AST]:
    nodes = list(roots)
    for node in nodes:
        nodes += children(node)
    return [node for node in nodes if type(node) in (ast.Name, ast.Attribute, ast.alias)]


def statements_in(outer: ast.stmt) -> list[ast.stmt]:
    """The statement and those nested in it that belong to the same scope."""
    found = [outer]
    for statement in found:
        if not isinstance(statement, Function | ast.ClassDef):
            for child in ast.iter_child_nodes(statement):
                if isinstance(child, ast.stmt):
                    found.append(child)
                elif isinstance(child, ast.ExceptHandler | ast.match_case):
                    found += child.body
    return found
