"""Which definitions reach which reads, in one function, class or module."""

import ast
from collections import defaultdict
from functools import reduce
from operator import attrgetter

from tfmigrate.codemods.analysis.flow.control_flow import Body, control_flow_of
from tfmigrate.codemods.analysis.flow.versions import (
    Definition,
    Read,
    Version,
    definitions_of,
    merged_in,
)
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.solver import Solver, extended
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

_Closure = Function | ast.ClassDef


class Flow:
    def __init__(self, module: Module, scope: Body) -> None:
        self.module = module
        self.scope = scope
        self._control = control = control_flow_of(module, scope)
        self.self_name, self.variable = control.self_name, control.variable
        self.definitions, self.definition_at = control.definitions, control.definition_at
        self.reads: dict[ast.stmt, list[Read]] = defaultdict(list)
        self.reads_of_node: dict[ast.AST, list[Read]] = defaultdict(list)
        self._all_reads: dict[tuple[ast.AST, ast.stmt], Read] = {}
        self._free: dict[ast.AST, list[tuple[str, ast.AST]]] = {}
        self._at_exit: dict[str, dict[Definition, None]] = {}
        self._changes = Solver().question(self._find_changes, list[Read](), extended)
        for merge in control.merges():
            for source in merge.sources:
                source.merges.append(merge)
        closures = {n: d for n, d in self.definition_at.items() if isinstance(n, _Closure)}
        self._closure_names = {definition.variable for definition in closures.values()}
        for node, load in control.loads.items():
            self._read(load.variable, node, load.statement, load.time)
        for closure in closures:
            if closure not in self._free:
                self._read_closures([closure], closure, control.end)
        # A closure that was stored before a variable existed sees its last value.
        for read in list(self._all_reads.values()):
            is_merged = not all(isinstance(version, Definition) for version in read.versions)
            if not is_merged and not merged_in(read.versions):
                self._read(read.variable, read.node, read.statement, control.end)

    def reaching(self, node: ast.AST) -> list[Definition]:
        return definitions_of(self.reads_of_node.get(node, ()))

    def is_assigned(self, node: ast.AST) -> bool:
        """Whether this scope has given the variable a value on every way to the read."""
        versions = [v for read in self.reads_of_node.get(node, ()) for v in read.versions]
        return bool(versions) and not any(version.may_be_unset for version in versions)

    def changes(self, statement: ast.stmt) -> list[ast.AST]:
        """The mentions that change in place what the statement assigns."""
        reads = {read for made in self.definitions[statement] for read in self._changes(made)}
        return [read.node for read in sorted(reads, key=attrgetter("number"))]

    def _find_changes(self, version: Version) -> list[Read]:
        made = ((read, self.definition_at.get(read.node)) for read in version.readers)
        found = [read for read, definition in made if definition and definition.mutates]
        return reduce(extended, map(self._changes, version.merges), found)

    def at_exit(self, variable: str) -> dict[Definition, None]:
        """The definitions that can be the variable's last."""
        if variable not in self._at_exit:
            last = self._control.at(variable, self._control.end)
            self._at_exit[variable] = dict.fromkeys(merged_in([last]))
        return self._at_exit[variable]

    def reads_in(self, outer: ast.stmt) -> list[Read]:
        return [read for statement in statements_in(outer) for read in self.reads[statement]]

    def definitions_in(self, outer: ast.stmt) -> list[Definition]:
        return [d for statement in statements_in(outer) for d in self.definitions[statement]]

    def _read(self, variable: str, node: ast.AST, statement: ast.stmt, time: int) -> None:
        self._read_closures(self._note(variable, node, statement, time), statement, time)

    def _note(self, variable: str, node: ast.AST, statement: ast.stmt, time: int) -> list[_Closure]:
        """Records one read. Returns the nested functions and classes that it can give."""
        assert isinstance(node, ast.expr)
        read = self._all_reads.get((node, statement))
        if read is None:
            read = self._all_reads[node, statement] = Read(
                variable, node, statement, len(self._all_reads)
            )
            self.reads[statement].append(read)
            self.reads_of_node[node].append(read)
        version = self._control.at(variable, time)
        if version not in read.versions:
            read.versions[version] = None
            version.readers.append(read)
        given = merged_in([version]) if variable in self._closure_names else ()
        return [d.node for d in given if isinstance(d.node, _Closure)]

    def _read_closures(self, closures: list[_Closure], user: ast.stmt, time: int) -> None:
        """A nested function reads its free variables when it is used, not when it is defined."""
        seen = set()
        for closure in closures:
            if closure not in seen:
                seen.add(closure)
                for variable, node in self._free_in(closure):
                    self._note(variable, node, closure, time)
                    closures += self._note(variable, node, user, time)

    def _free_in(self, closure: _Closure) -> list[tuple[str, ast.AST]]:
        if closure not in self._free:
            self._free[closure] = [
                (variable, node)
                for variable, node in self._control.mentions(closure.body, is_nested=True)
                if isinstance(node, ast.expr) and not self.module.resolve(node)
            ]
        return self._free[closure]


@per_module
def flow_of(module: Module, body: Body) -> Flow:
    return Flow(module, body)


def statements_in(outer: ast.stmt) -> list[ast.stmt]:
    """The statement and those nested in it that belong to the same scope."""
    found = [outer]
    for statement in found:
        is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
        if is_compound and not isinstance(statement, _Closure):
            for child in children(statement):
                if isinstance(child, ast.stmt):
                    found.append(child)
                elif isinstance(child, ast.ExceptHandler | ast.match_case):
                    found += child.body
    return found
