"""Follows control through one function, class or module, to give each variable its versions.

Every statement is walked once, and a branch costs only what it assigns.
"""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, get_args

from tfmigrate.codemods.analysis.flow.mutation import is_changed_in_place, may_be_filled
from tfmigrate.codemods.analysis.flow.versions import Definition, Merge, Version
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Comprehension, Function, bound_name
from tfmigrate.codemods.syntax.tree import children, position

Body = ast.Module | Function | ast.ClassDef
JUMPS = ast.Return | ast.Raise | ast.Break | ast.Continue
_CONTAINERS = ast.List | ast.Dict | ast.ListComp | ast.DictComp
_NAMED = ast.ExceptHandler | ast.MatchAs | ast.MatchStar | Function | ast.ClassDef
_MENTIONS = {ast.Attribute, ast.alias, ast.MatchMapping, *get_args(_NAMED)}
_INNER_SCOPES = set(get_args(Comprehension | Function | ast.Lambda | ast.ClassDef))


class Load(NamedTuple):
    variable: str
    statement: ast.stmt
    time: int


class _State:
    """The version of each variable at every time of the walk. Time counts the changes."""

    def __init__(self) -> None:
        self.changes: list[str] = []
        self.is_reachable = True
        self._history: dict[str, tuple[list[int], list[Version]]] = {}

    @property
    def time(self) -> int:
        return len(self.changes)

    def _history_of(self, variable: str) -> tuple[list[int], list[Version]]:
        if variable not in self._history:
            self._history[variable] = [], [Definition(variable, None, None, may_be_unset=True)]
        return self._history[variable]

    def at(self, variable: str, time: int) -> Version:
        times, versions = self._history_of(variable)
        return versions[bisect_left(times, time)]

    def merges(self) -> set[Merge]:
        versions = (version for _, versions in self._history.values() for version in versions)
        return {version for version in versions if isinstance(version, Merge)}

    def __getitem__(self, variable: str) -> Version:
        return self._history_of(variable)[1][-1]

    def __setitem__(self, variable: str, version: Version) -> None:
        times, versions = self._history_of(variable)
        if version is not versions[-1]:
            times.append(self.time)
            versions.append(version)
            self.changes.append(variable)


class _Junction:
    """A point that several paths lead to. Each arrival costs only the changes since the last."""

    def __init__(self, state: _State) -> None:
        self._state = state
        self._time = state.time
        self._arrived: dict[str, dict[Version, None]] = {}
        self.is_reached = False

    def _changed(self) -> Iterable[str]:
        state = self._state
        changed = dict.fromkeys(state.changes[self._time :])
        for variable in changed:
            if variable not in self._arrived:
                before = {state.at(variable, self._time): None}
                self._arrived[variable] = before if self.is_reached else {}
        self._time = state.time
        return changed

    def arrive(self) -> "_Junction":
        if self._state.is_reachable:
            for variable in self._changed():
                self._arrived[variable][self._state[variable]] = None
            self.is_reached = True
        return self

    def resume(self) -> None:
        """Goes on from here. Code that nothing reaches sees the versions of the code above it."""
        self._state.is_reachable = self.is_reached
        if self.is_reached:
            self._changed()
            for variable, versions in self._arrived.items():
                only = len(versions) == 1
                self._state[variable] = next(iter(versions)) if only else Merge(versions)


def self_name(module: Module, scope: ast.AST) -> str | None:
    """The first parameter of a method that has an instance."""
    if not isinstance(scope, Function) or not isinstance(module.tree.parents[scope], ast.ClassDef):
        return None
    parameters = scope.args.posonlyargs or scope.args.args
    static = any(isinstance(d, ast.Name) and d.id == "staticmethod" for d in scope.decorator_list)
    return parameters[0].arg if parameters and not static else None


class ControlFlow:
    def __init__(self, module: Module, scope: Body) -> None:
        self.module = module
        self.scope = scope
        self.self_name = self_name(module, scope)
        self.loads: dict[ast.AST, Load] = {}
        self.definition_at: dict[ast.AST, Definition] = {}
        self.definitions: dict[ast.stmt, list[Definition]] = defaultdict(list)
        self._state = _State()
        leaving = _Junction(self._state)
        self._targets: dict[type, _Junction] = {ast.Return: leaving}  # Where each jump leads.
        if isinstance(scope, Function):
            for node in children(scope.args):
                if isinstance(node, ast.arg):
                    self._define(node.arg, node, None)
        self._block(scope.body)
        self.runs_out = self._state.is_reachable  # It can end without `return` or `raise`.
        leaving.arrive().resume()
        self.end = self._state.time

    def at(self, variable: str, time: int) -> Version:
        return self._state.at(variable, time)

    def merges(self) -> set[Merge]:
        return self._state.merges()

    def read_by(self, node: ast.AST) -> Version | None:
        """The version that a variable has where this scope's own code reads it."""
        load = self.loads.get(node)
        return self.at(load.variable, load.time) if load else None

    def lends_self(self, version: Version, read: ast.AST) -> bool:
        """Whether other code can get `self` after this version is made, and before it is read."""
        made = version.statement if isinstance(version, Definition) else None
        start, end = _end(made) if made else (0, 0), position(read)
        for outer in self.module.tree.ancestors(read):
            if isinstance(outer, ast.For | ast.While) and position(outer) >= start:
                end = _end(outer)
        return bisect_left(self._loans, start) < bisect_left(self._loans, end)

    @cached_property
    def _loans(self) -> list[tuple[int, int]]:
        """Where `self` is passed on or has a method called, which happens after the arguments."""
        tree, found = self.module.tree, []
        for node in ast.walk(self.scope):
            if isinstance(node, ast.Name) and node.id in (self.self_name, "super"):
                user = tree.parents[node]
                if call := tree.call_of(user) if isinstance(user, ast.Attribute) else node:
                    line, column = _end(call)
                    found.append((line, column - 1))
        return sorted(found)

    def variable(self, node: ast.AST) -> str | None:
        """The variable of this scope that the node is."""
        if isinstance(node, ast.Name):
            return node.id if self.module.scopes.owner(node.id, node) is self.scope else None
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            is_self = node.value.id == self.self_name and self.variable(node.value)
            return f"{self.self_name}.{node.attr}" if is_self else None
        return None

    def mentions(
        self, roots: Iterable[ast.AST], is_nested: bool = False
    ) -> Iterator[tuple[str, ast.AST]]:
        """The nodes under these that read or bind a variable, each with that variable."""
        nodes, binds = list(roots), self.module.scopes.binds
        for node in nodes:
            if type(node) is ast.Name:
                # Only an inner scope can hide a variable, and finding a name's owner is slow.
                if binds(self.scope, node.id) and (not is_nested or self.variable(node)):
                    yield node.id, node
                continue
            nodes += children(node)
            is_nested = is_nested or type(node) in _INNER_SCOPES
            if type(node) in _MENTIONS and (variable := self._mentioned(node)):
                yield variable, node

    def _mentioned(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Attribute):
            return self.self_name and self.variable(node)
        if isinstance(node, ast.alias):
            return bound_name(node)
        return getattr(node, "name", None) or getattr(node, "rest", None)

    def _block(self, body: list[ast.stmt]) -> None:
        for statement in body:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.If():
                self._if(node)
            case ast.Match():
                self._match(node)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.Try() | ast.TryStar():
                (self._try_finally if node.finalbody else self._try)(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._evaluate([*node.decorator_list, node.args], node)
                self._define(node.name, node, node)
            case ast.ClassDef():
                self._evaluate([*node.decorator_list, *node.bases, *node.keywords], node)
                self._define(node.name, node, node)
            case ast.AnnAssign(value=None):
                pass
            case _:
                self._evaluate([node], node)
        if isinstance(node, JUMPS):
            self._jump(type(node))
            if isinstance(node, ast.Raise):
                self._jump(ast.Return)  # What it stored in attributes outlives the call.
            self._state.is_reachable = False

    def _jump(self, jump: type) -> None:
        if jump in self._targets:
            self._targets[jump].arrive()

    @contextmanager
    def _catching(self, *jumps: type) -> Iterator[list[_Junction]]:
        """New junctions, to which these jumps lead from inside the block."""
        outer, junctions = self._targets, [_Junction(self._state) for _ in jumps]
        self._targets = outer | dict(zip(jumps, junctions, strict=True))
        if ast.Raise in jumps:
            self._jump(ast.Raise)
        yield junctions
        self._targets = outer

    def _branch(self, body: list[ast.stmt], end: _Junction) -> None:
        """Walks a block that may be skipped, and goes on as if it was."""
        skipped = _Junction(self._state).arrive()
        self._block(body)
        end.arrive()
        skipped.resume()

    def _if(self, node: ast.If) -> None:
        end, rest = _Junction(self._state), list[ast.stmt]([node])
        while len(rest) == 1 and isinstance(branch := rest[0], ast.If):
            self._evaluate([branch.test], branch)
            self._branch(branch.body, end)
            rest = branch.orelse
        self._block(rest)
        end.arrive().resume()

    def _match(self, node: ast.Match) -> None:
        self._evaluate([node.subject], node)
        end = _Junction(self._state)
        for case in node.cases:
            failed = _Junction(self._state).arrive()
            self._evaluate([case.pattern], node)
            self._evaluate([case.guard] if case.guard else [], node)
            failed.arrive()  # What a pattern captured stays, though its guard fails.
            self._block(case.body)
            end.arrive()
            failed.resume()
        end.arrive().resume()

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        state = self._state
        tests = [node.test] if isinstance(node, ast.While) else []
        targets = [] if isinstance(node, ast.While) else [node.target]
        self._evaluate([] if isinstance(node, ast.While) else [node.iter], node)
        heads: dict[str, Merge] = {}
        for variable, mention in self.mentions([*tests, *targets, *node.body]):
            if not _is_load(mention) or self._changes(variable, mention, may_be_container=True):
                if variable not in heads:
                    state[variable] = heads[variable] = Merge([state[variable]])
                heads[variable].may_be_container |= self._gets_container(mention)
        with self._catching(ast.Break, ast.Continue) as (end, again):
            self._evaluate(tests, node)
            exhausted = _Junction(state)
            if not any(isinstance(test, ast.Constant) and test.value for test in tests):
                exhausted.arrive()
            self._evaluate(targets, node)
            self._block(node.body)
        again.arrive().resume()
        for variable, head in heads.items() if again.is_reached else ():
            head.add(state[variable])
        exhausted.resume()
        self._block(node.orelse)
        end.arrive().resume()

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            self._evaluate([item], node)
        managers = (getattr(item.context_expr, "func", item) for item in node.items)
        if "contextlib.suppress" not in map(self.module.resolve, managers):
            self._block(node.body)
            return
        with self._catching(ast.Raise) as (raised,):
            self._block(node.body)
        raised.arrive().resume()
        self._jump(ast.Raise)

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        end = _Junction(self._state)
        with self._catching(ast.Raise) as (raised,):
            self._block(node.body)
        self._block(node.orelse)
        end.arrive()
        raised.resume()
        self._jump(ast.Raise)  # No handler may fit.
        for handler in node.handlers:
            self._evaluate([handler.type] if handler.type else [], node)
            skipped = _Junction(self._state).arrive()
            if handler.name:
                self._define(handler.name, handler, node)
            self._block(handler.body)
            end.arrive()
            if isinstance(node, ast.TryStar):
                skipped.arrive()  # Several handlers can run.
            skipped.resume()
        end.resume()

    def _try_finally(self, node: ast.Try | ast.TryStar) -> None:
        """The last block is walked once, from all ways in; then each way goes on by itself."""
        state, jumps = self._state, get_args(JUMPS)
        entering, passing = _Junction(state), _Junction(state)
        with self._catching(*jumps) as ways:
            self._try(node)
        for way in (passing.arrive(), *ways):
            way.resume()
            entering.arrive()
        entering.resume()
        self._jump(ast.Raise)  # The last block may raise before it assigns anything.
        start = state.time
        self._block(node.finalbody)
        if not state.is_reachable:
            return
        assigned = {variable: state[variable] for variable in state.changes[start:]}
        for jump, way in zip((*jumps, None), (*ways, passing), strict=True):
            way.resume()
            for variable, version in assigned.items():
                state[variable] = version
            if jump:
                self._jump(jump)

    def _evaluate(self, roots: Iterable[ast.AST], statement: ast.stmt) -> None:
        """The reads of one statement or header, and then what it binds."""
        loads, stores = [], []
        for variable, node in self.mentions(roots):
            if _is_load(node):
                loads.append((variable, node))
            elif isinstance(self.module.tree.parents[node], ast.NamedExpr):
                # `:=` may be skipped or repeated, and may come before any of the reads.
                self._define(variable, node, statement, is_certain=False)
            else:
                stores.append((variable, node))
        updated = statement.target if isinstance(statement, ast.AugAssign) else None
        also_read = [(v, node) for v, node in stores if node is updated or _is_deleted(node)]
        for variable, node in also_read + loads:
            self.loads[node] = Load(variable, statement, self._state.time)
        for variable, node in loads:
            if self._changes(variable, node):
                self._define(variable, node, statement, is_certain=False, mutates=True)
        for variable, node in stores:
            if _is_deleted(node):
                self._state[variable] = self._state.at(variable, 0)
                self._jump(ast.Raise)
            else:
                self._define(variable, node, statement)

    def _changes(self, variable: str, node: ast.AST, may_be_container: bool = False) -> bool:
        """Whether a read changes the object that the variable holds."""
        may_be_container = may_be_container or self._state[variable].may_be_container
        return variable != self.self_name and (
            is_changed_in_place(self.module, node)
            or (may_be_container and may_be_filled(self.module, node))
        )

    def _gets_container(self, node: ast.AST) -> bool:
        return isinstance(self.module.assigned_value(node), _CONTAINERS)

    def _define(
        self,
        variable: str,
        node: ast.AST,
        statement: ast.stmt | None,
        is_certain: bool = True,
        mutates: bool = False,
    ) -> None:
        definition = self.definition_at[node] = Definition(variable, node, statement, mutates)
        definition.may_be_container = not mutates and self._gets_container(node)
        if statement is not None:
            self.definitions[statement].append(definition)
        state = self._state
        state[variable] = definition if is_certain else Merge([state[variable], definition])
        self._jump(ast.Raise)  # Anything may raise, so a handler sees every version.


def _end(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0


def _is_load(node: ast.AST) -> bool:
    return type(getattr(node, "ctx", None)) is ast.Load


def _is_deleted(node: ast.AST) -> bool:
    return type(getattr(node, "ctx", None)) is ast.Del


@per_module
def control_flow_of(module: Module, body: Body) -> ControlFlow:
    return ControlFlow(module, body)
