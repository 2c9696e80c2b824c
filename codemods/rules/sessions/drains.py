"""Recognises a Session that does nothing but fetch the elements of one-shot iterators."""

import ast
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.arguments import given_values
from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_unconditional, repeats
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module

_INITIALIZERS = ("_variables_initializer", "initialize_all_variables", "initialize_local_variables")
_PASSES_THROUGH = ast.List | ast.Tuple | ast.Dict | ast.Subscript


class NotADrainError(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise NotADrainError


@dataclass
class Element:
    """One `get_next()` call."""

    call: Place
    maker: Place  # The `make_one_shot_iterator` call.
    dataset: ast.expr
    target: ast.expr | None  # None if the call stands inside the fetch.
    is_listed: bool  # `target = list(iterator.get_next())`


@dataclass
class Fetch:
    call: Place
    fetched: ast.expr
    elements: list[Element] = field(default_factory=list)


@dataclass
class Drain:
    session: Place
    fetches: list[Fetch]
    elements: list[Element]
    needless: set[ast.stmt]  # Initializers, and `close()`.


def iterator_makers(module: Module) -> list[Place]:
    attributes = (a for a in module.tree.nodes(ast.Attribute) if a.attr == "make_one_shot_iterator")
    return [Place(module, call) for a in attributes if (call := module.tree.call_of(a))]


def dataset_of(maker: Place) -> ast.expr:
    call = maker.node
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    dataset = (
        (given_values(call, ["dataset"]) or {}).get("dataset")
        if maker.called_api
        else call.func.value
    )
    require(dataset)
    assert dataset is not None
    return dataset


def uses_of(value: Place) -> list[Place]:
    """The reads of the variables that the value is assigned to, which nothing else may set."""
    statement = value.parent
    if isinstance(statement, ast.withitem):
        statement = value.statement
    require(
        isinstance(statement, ast.Assign | ast.With)
        and len(getattr(statement, "targets", "1")) == 1
    )
    definitions = value.flow.definitions[statement]  # type: ignore[index]
    reads = [read for definition in definitions for read in definition.reads]
    require(all("." not in d.variable and not d.mutates for d in definitions))
    require(all(len(read.definitions) == 1 for read in reads))
    uses = list(dict.fromkeys(value.at(read.node) for read in reads))
    require(all(use.body is value.body for use in uses))
    return uses


def _method_call(use: Place) -> Place:
    call = use.module.tree.call_of(use.parent or use.node)
    require(call and isinstance(use.parent, ast.Attribute))
    return use.at(call or use.node)


def read_drain(session: Place) -> Drain:
    module = session.module
    drain = Drain(session, [], [], set())
    require(not repeats(session) and layout.owns_its_lines(module, session.statement))
    if isinstance(block := session.statement, ast.With):
        require(len(block.items) == 1 and layout.owns_its_lines(module, block.body[0]))
    for use in uses_of(session):
        if isinstance(use.parent, ast.keyword) and use.parent.arg == "session":
            continue
        call = _method_call(use)
        if call.called_method == "close":
            require(isinstance(call.parent, ast.Expr))
            drain.needless.add(call.statement)
        else:
            require(call.called_method == "run")
            arguments = given_values(call.node, ["fetches", "feed_dict"]) or {}  # type: ignore[arg-type]
            require(arguments.keys() == {"fetches"})
            _add_run(drain, call, arguments["fetches"])
    for call in (session.at(node) for node in ast.walk(_reach(session)) if type(node) is ast.Call):
        is_known = any(call == f.call for f in drain.fetches) or call.statement in drain.needless
        if is_fetch(call) and not is_known and not getattr(call.node, "args", None):
            _add_run(drain, call, call.node.func.value)  # type: ignore[attr-defined]
    fetched = {node for fetch in drain.fetches for node in ast.walk(fetch.fetched)}
    for maker in iterator_makers(module):
        if maker.body is session.body and not fetched.isdisjoint(_forward(maker)):
            _add_elements(drain, maker)
    require(drain.fetches and all(fetch.elements for fetch in drain.fetches))
    return drain


def _reach(session: Place) -> ast.AST:
    """The code in which `tensor.eval()` means this Session."""
    return session.statement if isinstance(session.statement, ast.With) else session.body


def _forward(maker: Place) -> list[ast.AST]:
    """The mentions of an iterator, and of whatever is assigned from them."""
    nodes = [maker.node]
    for node in nodes:
        statement = maker.at(node).statement
        if not any(is_fetch(maker.at(outer)) for outer in maker.module.tree.ancestors(node)):
            reads = (read for d in maker.flow.definitions[statement] for read in d.reads)
            nodes += [read.node for read in reads if read.node not in nodes]
    return nodes


def _add_run(drain: Drain, call: Place, fetched: ast.expr) -> None:
    require(call.body is drain.session.body)
    statements = _initializer_statements(call.at(fetched))
    if statements is None:
        require(is_unconditional(call) and layout.owns_its_lines(call.module, call.statement))
        drain.fetches.append(Fetch(call, fetched))
    else:
        require(isinstance(call.parent, ast.Expr))
        drain.needless |= {call.statement, *statements}


def _initializer_statements(value: Place) -> list[ast.stmt] | None:
    """The assignments behind a value that only initialises variables; None for any other."""
    node = value.node
    if value.called_api.endswith(_INITIALIZERS):
        return []
    if isinstance(node, ast.Name):
        reaching = value.flow.reaching(node)
        assigned = (
            value.module.assigned_value(reaching[0].node or node) if len(reaching) == 1 else None
        )
        inner = _initializer_statements(value.at(assigned)) if assigned else None
        return None if inner is None or not assigned else [value.at(assigned).statement, *inner]
    parts = getattr(node, "args" if value.called_api == "tf.group" else "elts", None)
    found = [_initializer_statements(value.at(part)) for part in parts or []]
    return [s for part in found for s in part or []] if found and None not in found else None


def _add_elements(drain: Drain, maker: Place) -> None:
    require(not repeats(maker))
    is_chained = isinstance(maker.parent, ast.Attribute)
    for use in [maker] if is_chained else uses_of(maker):
        call = _method_call(use)
        require(call.called_method == "get_next")
        around = call.at(call.parent or call.node)
        value = around if around.called_builtin == "list" else call
        target = value.parent.targets[0] if isinstance(value.parent, ast.Assign) else None
        element = Element(call, maker, dataset_of(maker), target, is_listed=value is around)
        require(target is not None or not is_chained)
        require(layout.owns_its_lines(call.module, call.statement))
        drain.elements.append(element)
        for mention in uses_of(value) if target else [call]:
            fetch = _fetch_around(drain, mention)
            fetch.elements += [] if element in fetch.elements else [element]


def _fetch_around(drain: Drain, mention: Place) -> Fetch:
    for node in [mention.node, *mention.module.tree.ancestors(mention.node)]:
        require(node is mention.node or isinstance(node, _PASSES_THROUGH))
        for fetch in drain.fetches:
            if fetch.fetched is node:
                return fetch
    raise NotADrainError
