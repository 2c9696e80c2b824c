"""Follows per-example values forward to where they are batched, fetched or leave the function."""

import ast
from collections.abc import Iterable

from tfmigrate.codemods.analysis.apis.queue_api import ENQUEUES
from tfmigrate.codemods.analysis.effects import FETCHES, is_static
from tfmigrate.codemods.analysis.flow.reads import flow_of
from tfmigrate.codemods.analysis.flow.versions import Definition, Read, Version, reads_of
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from .context import Context
from .queue_calls import is_sink


class Trace:
    def __init__(self, context: Context, seeds: list[Place]) -> None:
        """`seeds` are expressions of one function."""
        self.context = context
        self.start = seeds[0]
        self.flow = self.start.flow
        self.nodes: set[ast.AST] = set()
        self.definitions: dict[Definition, None] = {}
        self.sinks: list[Place] = []
        self.batching_calls: list[Place] = []  # Calls of the tree's functions that batch.
        self.returns: list[ast.Return] = []
        self.enqueues: list[Place] = []
        self.closure_sinks: list[Place] = []
        self.is_passed_on = False  # To code that is no library's, or into a container.
        self._followed: set[Version] = set()
        pending = [seed.node for seed in seeds]
        for node in pending:
            statement = self._climb(node)
            for read in self._reads_after(statement) if statement else ():
                if self.start.at(read.node).body is self.flow.scope:
                    pending.append(read.node)
                else:
                    pending += self._through_closure(read)

    @property
    def is_batched_here(self) -> bool:
        return bool(self.sinks or self.batching_calls or self.closure_sinks)

    @property
    def attributes(self) -> list[Definition]:
        """Definitions of `self.name` that outlive the method."""
        return [
            d for d in self.definitions if "." in d.variable and d in self.flow.at_exit(d.variable)
        ]

    def _climb(self, node: ast.AST) -> ast.stmt | None:
        """Marks the expressions around the node. Returns the statement, if the value gets there."""
        parents = self.start.module.tree.parents
        while node not in self.nodes:
            self.nodes.add(node)
            if isinstance(node, ast.stmt):
                return node
            child, node = node, parents[node]
            place = self.start.at(node)
            if is_static(place) or (
                isinstance(node, ast.Call) and self._ends_at(place, node, child)
            ):
                break
        return None

    def _ends_at(self, place: Place, call: ast.Call, child: ast.AST) -> bool:
        is_fetch = self.context.values.calls_library(place, FETCHES)
        if is_fetch or child is call.func:
            return is_fetch
        if is_sink(place):
            found = self.sinks
        elif self.context.values.calls_library(place, ENQUEUES):
            found = self.enqueues
        elif self._batches_argument(place, child):
            found = self.batching_calls
        else:
            self.is_passed_on |= not place.called_api.startswith(("tf.", "slim."))
            return False
        if place not in found:
            found.append(place)
        return True

    def _batches_argument(self, call: Place, child: ast.AST) -> bool:
        argument = call.at(child.value if isinstance(child, ast.keyword) else child)
        received = receivers(self.context, argument)
        return any(batches_parameter(self.context, function, name) for function, name in received)

    def _reads_after(self, statement: ast.stmt) -> list[Read]:
        if isinstance(statement, ast.Return):
            self.returns.append(statement)
        new = [d for d in self.flow.definitions[statement] if d not in self.definitions]
        self.definitions.update(dict.fromkeys(new))
        return reads_of(new, self._followed)

    def _through_closure(self, read: Read) -> list[ast.AST]:
        inner = Trace(self.context, [self.start.at(read.node)])
        self.closure_sinks += inner.sinks + inner.batching_calls + inner.closure_sinks
        self.enqueues += inner.enqueues
        uses = self.flow.reads[read.statement] if inner.returns else []
        return [u.node for u in uses if any(isinstance(d.node, Function) for d in u.definitions)]


def functions_run_by(context: Context, call: Place) -> list[Place]:
    functions = []
    for callee in context.values.callees(call):
        if isinstance(callee.node, ast.ClassDef):
            functions += context.values.members([callee], "__init__")
        else:
            functions.append(callee)
    return [function for function in functions if isinstance(function.node, Function)]


def user_of(value: Place) -> Place:
    """The node that takes the value: its parent, or the call that gets it by keyword."""
    parent = value.at(value.parent or value.node)
    return user_of(parent) if isinstance(parent.node, ast.keyword) else parent


def receivers(context: Context, argument: Place) -> list[tuple[Place, str]]:
    """The tree's functions that get this value from a call, each with its parameter's name."""
    call = user_of(argument)
    return [
        (function, name)
        for function in (functions_run_by(context, call) if type(call.node) is ast.Call else ())
        for name, value in (context.values.bound(call, function) or {}).items()
        if value is argument.node
    ]


def target_reads(target: Place) -> list[Place]:
    """Where its own function reads what an assignment's target is given."""
    definition = target.flow.definition_at.get(target.node)
    return list(dict.fromkeys(target.at(r.node) for r in definition.reads)) if definition else []


def assignment_reads(value: Place) -> list[Place]:
    """Where the function reads any variable that the value's statement assigns."""
    definitions = value.flow.definitions[value.statement]
    return [value.at(read.node) for definition in definitions for read in definition.reads]


def parameter_reads(function: Place, name: str) -> list[Place]:
    assert isinstance(function.node, Function)
    flow = flow_of(function.module, function.node)
    for node in ast.walk(function.node.args):
        if isinstance(node, ast.arg) and node.arg == name and node in flow.definition_at:
            return list(dict.fromkeys(function.at(r.node) for r in flow.definition_at[node].reads))
    return []


def batches_parameter(context: Context, function: Place, name: str) -> bool:
    reads = [read for read in parameter_reads(function, name) if read.body is function.node]
    return _is_batched(context, reads, follow_results=False)


def _is_batched(context: Context, seeds: list[Place], *, follow_results: bool) -> bool:
    key = tuple(seed.node for seed in seeds)
    if seeds and key not in context.batched:
        context.batched[key] = False
        trace = Trace(context, seeds)
        context.batched[key] = (
            trace.is_batched_here
            or bool(trace.enqueues or attribute_consumers(trace))
            or (follow_results and result_is_batched(trace))
        )
    return context.batched.get(key, False)


def result_is_batched(trace: Trace) -> bool:
    """Whether a caller batches what the function returns."""
    if not trace.returns:
        return False
    calls = trace.context.values.callers(trace.start.at(trace.flow.scope)).calls
    return any(_is_batched(trace.context, [call], follow_results=True) for call in calls)


def outside_loads(context: Context, store: Place) -> list[Place]:
    """Where other functions read the attribute that a method assigns as `self.name`."""
    return [*_dotted_loads(context, store), *_loads_by_name(context, store)]


def _dotted_loads(context: Context, store: Place) -> list[Place]:
    assert isinstance(store.node, ast.Attribute)
    classes, body = _classes_of(context, store.at(store.node.value)), store.body
    loads = _open_loads(context, store.module.path, store.node.attr, tuple(classes))
    return [load for load, reader in loads if reader is not body]


@kept
def _open_loads(
    context: Context, path: str, name: str, classes: tuple[Place, ...]
) -> list[tuple[Place, ast.AST | None]]:
    """The reads that can see another function's store; with their method, if they are on `self`."""
    return [
        (place, place.body if place.flow.variable(place.node) else None)
        for place in context.values.symbols.named(path, name)
        if isinstance(place.node, ast.Attribute)
        and isinstance(place.node.ctx, ast.Load)
        and not place.flow.is_assigned(place.node)
        and context.values.may_be_on(place, list(classes))
    ]


def _loads_by_name(context: Context, store: Place) -> list[Place]:
    """The calls of `getattr` and `hasattr` that can ask for the attribute."""
    assert isinstance(store.node, ast.Attribute)
    values, path = context.values, store.module.path
    classes = _classes_of(context, store.at(store.node.value))
    found = []
    for mention in [*values.symbols.named(path, "getattr"), *values.symbols.named(path, "hasattr")]:
        call = mention.module.tree.call_of(mention.node)
        if call and mention.at(call).called_builtin and len(call.args) > 1:
            name = context.constants.of(mention.at(call.args[1]))
            is_own = not set(_classes_of(context, mention.at(call.args[0]))).isdisjoint(classes)
            found += [mention] if name == store.node.attr or (name is None and is_own) else []
    return found


def _classes_of(context: Context, value: Place) -> list[Place]:
    values = context.values
    return [known for origin in values.origins(value) for known in values.classes_of(origin)]


def attribute_loads(trace: Trace) -> Iterable[Place]:
    stores = {d.variable: d.node for d in trace.attributes if d.node}
    return [
        load for s in stores.values() for load in _dotted_loads(trace.context, trace.start.at(s))
    ]


def attribute_consumers(trace: Trace) -> list[Place]:
    """Reads of the method's per-example attributes that go on to a batch."""
    loads = attribute_loads(trace)
    return [load for load in loads if _is_batched(trace.context, [load], follow_results=True)]
