"""Recognises drains: Sessions that do nothing but fetch the elements of one-shot iterators.

This only reads. Where the code is no drain, it raises `NeedsGraph`.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tfmigrate.codemods.analysis.apis.datasets import iterated_dataset
from tfmigrate.codemods.analysis.apis.graph_api import SESSIONS
from tfmigrate.codemods.analysis.arguments import argument_at, given_values
from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.exports import private_reads
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_rebound, is_unconditional, repeats
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.module import Module

T = TypeVar("T")

GRAPH_MAKERS = ("tf.Graph", "tf.reset_default_graph")
INITIALIZERS = (
    *("tf.global_variables_initializer", "tf.initialize_all_variables"),
    *("tf.local_variables_initializer", "tf.initialize_local_variables"),
)


class NeedsGraph(Exception):
    """The program does more than drain data, or may do so."""


def require(value: T | None) -> T:
    if value is None or value is False or value == []:
        raise NeedsGraph
    return value


class Element(NamedTuple):
    """One `get_next()` call."""

    call: Place
    maker: Place  # The call that made the iterator.
    dataset: Place
    target: ast.expr | None  # None if the call stands inside the fetch.
    is_listed: bool  # `target = list(iterator.get_next())`


class Fetch(NamedTuple):
    call: Place
    fetched: ast.expr
    leaves: dict[ast.AST, Element]  # The names and `get_next()` calls in what is fetched.

    @property
    def elements(self) -> list[Element]:
        return list(dict.fromkeys(self.leaves.values()))


@dataclass
class Drain:
    session: Place
    fetches: list[Fetch] = field(default_factory=list)
    needless: list[ast.stmt] = field(default_factory=list)  # Initializers, and `close()`.

    @property
    def elements(self) -> list[Element]:
        return list(dict.fromkeys(e for fetch in self.fetches for e in fetch.elements))


def calls_in(module: Module) -> list[Place]:
    return [Place(module, call) for call in module.tree.nodes(ast.Call)]


def drains_in(facts: Facts, module: Module) -> list[Drain]:
    """Each Session of the module."""
    calls = calls_in(module)
    drains = {call.statement: Drain(call) for call in calls if call.called_api in SESSIONS}
    interactive = {d.session.body: d for s, d in drains.items() if not isinstance(s, ast.With)}
    for drain in drains.values():
        _add_uses(facts, drain)
    for call in calls:
        if is_fetch(call) and _arguments(call) == {}:  # It runs in the default Session.
            around = (drains[a] for a in module.tree.ancestors(call.node) if a in drains)
            if default := next(around, interactive.get(call.body)):
                _add_run(facts, default, call, call.receiver)
    for drain in drains.values():
        _check_elements(facts, drain)
    return list(drains.values())


def graph_statements(module: Module) -> list[ast.stmt]:
    """The statements that only open or reset a Session or a graph."""
    openers = [call for call in calls_in(module) if call.called_api in (*SESSIONS, *GRAPH_MAKERS)]
    for call in openers:
        if isinstance(block := call.statement, ast.With):
            require(all(_is_opener(call.at(item)) for item in block.items))
        else:
            require(call.called_api in SESSIONS or isinstance(call.parent, ast.Expr))
    return list(dict.fromkeys(call.statement for call in openers))


def _is_opener(item: Place) -> bool:
    match item.node:
        case ast.withitem(ast.Call(ast.Attribute(graph, "as_default")), None):
            return item.at(graph).called_api == "tf.Graph"
    return item.at(vars(item.node)["context_expr"]).called_api in SESSIONS


def _arguments(call: Place, *parameters: str) -> dict[str, ast.expr] | None:
    """None if the call has more positional arguments than these, or hides some."""
    if isinstance(call.node, ast.Call) and len(call.node.args) <= len(parameters):
        return given_values(call.node, parameters)
    return None


def _local_reads(facts: Facts, value: Place) -> list[Place]:
    reads = private_reads(facts, value)
    require(reads is not None and all(read.body is value.body for read in reads))
    return reads or []


def _add_uses(facts: Facts, drain: Drain) -> None:
    """Takes in the calls that name the Session."""
    session, parents = drain.session, drain.session.module.tree.parents
    assert isinstance(session.node, ast.Call)
    require(not repeats(session) and not argument_at(session.node, 0, "target"))
    for read in _local_reads(facts, session):
        call = read.at(parents[parents[read.node]])
        match read.parent, call.called_method, _arguments(call, "fetches"):
            case ast.Attribute(), "close", _ if isinstance(call.parent, ast.Expr):
                drain.needless.append(call.statement)
            case ast.Attribute(), "run", {"fetches": fetched, **others} if not others:
                _add_run(facts, drain, call, call.at(fetched))
            case ast.keyword("session"), "run" | "eval", {**given} if len(given) == 1:
                _add_run(facts, drain, call, call.receiver)
            case _:
                raise NeedsGraph


def _add_run(facts: Facts, drain: Drain, call: Place, fetched: Place) -> None:
    require(call.body is drain.session.body)
    assignments = _initializer_assignments(fetched)
    if assignments is not None:
        require(isinstance(call.parent, ast.Expr))
        drain.needless += [call.statement, *assignments]
    elif isinstance(fetched.node, ast.expr):
        require(is_unconditional(call))
        leaves = {leaf.node: _element(leaf) for leaf in require(list(_leaves(facts, fetched)))}
        drain.fetches.append(Fetch(call, fetched.node, leaves))


def _assigned(name: Place) -> Place | None:
    """The right-hand side of the one assignment that reaches a variable."""
    reaching = name.flow.reaching(name.node) if isinstance(name.node, ast.Name) else []
    match [definition.statement for definition in reaching if definition.node]:
        case [ast.Assign(_, value)]:
            return name.at(value)
    return None


def _initializer_assignments(value: Place) -> list[ast.stmt] | None:
    """The assignments behind a value that only initialises variables; None for any other."""
    assignments, pending = [], [value]
    for part in pending:
        items = getattr(part.node, "args" if part.called_api == "tf.group" else "elts", None)
        if items:
            pending += map(part.at, items)
        elif (assigned := _assigned(part)) and assigned not in pending:
            assignments.append(assigned.statement)
            pending.append(assigned)
        elif part.called_api not in INITIALIZERS:
            return None
    return assignments


def _leaves(facts: Facts, fetched: Place) -> Iterator[Place]:
    match fetched.node:
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
            yield from (leaf for part in parts for leaf in _leaves(facts, fetched.at(part)))
        case ast.Subscript(whole, index):
            indices = (n for n in ast.walk(index) if isinstance(n, ast.Name | ast.Call))
            require(all(Kind.TENSOR not in facts.types.of(fetched.at(n)).kinds for n in indices))
            yield from _leaves(facts, fetched.at(whole))
        case _:
            yield fetched


def _element(leaf: Place) -> Element:
    """Any other tensor would be computed once, where the Session computed it at each fetch."""
    value = _assigned(leaf) or leaf
    target = None if value is leaf else vars(value.statement)["targets"][0]
    listed = (_arguments(value, "items") or {}).get("items") if target else None
    call = value.at(listed) if listed and value.called_builtin == "list" else value
    require(call.called_method == "get_next")
    maker = require(_assigned(call.receiver) or (call.receiver if target else None))
    require(not repeats(maker))
    return Element(call, maker, require(iterated_dataset(maker)), target, call is not value)


def _check_elements(facts: Facts, drain: Drain) -> None:
    """Nothing else may use the iterators and elements, and each fetch can take its own."""
    elements = require(drain.elements)
    known = {leaf for fetch in drain.fetches for leaf in fetch.leaves}
    known |= {element.call.receiver.node for element in elements}
    values = [e.maker for e in elements if isinstance(e.maker.parent, ast.Assign)]
    values += [e.call.at(vars(e.call.statement)["value"]) for e in elements if e.target]
    require(all(read.node in known for value in values for read in _local_reads(facts, value)))
    pulls = [
        (f.call.statement, maker) for f in drain.fetches for maker in {e.maker for e in f.elements}
    ]
    require(len(set(pulls)) == len(pulls))
    for fetch in drain.fetches:
        # Taking the next element assigns all of its names again.
        names = (n for e in fetch.elements if e.target for n in ast.walk(e.target))
        used = (fetch.call.at(n) for n in names if isinstance(n, ast.Name) and n.id != "_")
        require(not any(is_rebound(name, fetch.call) for name in used))
