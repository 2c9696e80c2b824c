"""Proves that the batch needs a value, whichever way Python goes through the steps.

A graph ran only what the batch needed. A dataset's function also runs each stateful op in it.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from operator import or_

from tfmigrate.codemods.analysis.arguments import bind, positional_parameters, values_of
from tfmigrate.codemods.analysis.effects import is_static
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.flow.mutation import MUTATORS
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.syntax.scopes import Function

from .links import Fallible
from .steps import StepSelection
from .trace import functions_run_by

_ANY = object()  # Stands for an index that the source does not fix.
_DEEPEST = 4
# Where the value lies inside the expression: by index, key or attribute, from the outside in.
_Path = tuple[object, ...]
# With a static shape, these do not run their argument.
_SHAPE_ONLY = ("tf.shape", "tf.size", "tf.rank", "tf.zeros_like", "tf.ones_like")
_NEVER_FAILS = re.compile(
    r"tf\.(cast|to_\w+|identity|constant|convert_to_tensor|shape|size|expand_dims|stack|one_hot"
    r"|(io\.)?\w+Feature|image\.convert_image_dtype)"
)


class _Fate(Enum):
    """What a block does with a variable's value."""

    NEEDED = auto()
    LOST = auto()
    OPEN = auto()


class Demand:
    def __init__(
        self, selection: StepSelection, running: list[Place], *, loops_run: bool = False
    ) -> None:
        """`running` is the code of the steps. With `loops_run`, each loop has a turn."""
        self._context = context = selection.context
        self._needed, self.loops_run = set(selection.sink.per_example), loops_run
        self._ask = Solver().question(self._find_loss, False, or_)
        reached = context.effects.reached(running)
        # A callee stands for its call, without the arguments.
        calls = [code.at(node) for code in reached if (node := code.module.tree.call_of(code.node))]
        calls += [c.at(n) for c in reached for n in ast.walk(c.node) if isinstance(n, ast.Call)]
        self.calls = list(dict.fromkeys(calls))
        self._sites: dict[ast.AST, list[Place]] = defaultdict(list)
        for call in self.calls:
            for function in self._run_by(call):
                self._sites[function.node].append(call)

    def _run_by(self, call: Place) -> Iterable[Place]:
        assert isinstance(call.node, ast.Call)
        yield from self._context.effects.callables(call.at(call.node.func))
        if call.called_api.startswith(("tf.", "slim.")) or call.called_builtin == "map":
            yield from self._context.effects.passed_to(call)

    def needs(self, value: Place, path: _Path = ()) -> bool:
        return len(path) <= _DEEPEST and not self._ask((value, path))

    def _find_loss(self, question: tuple[Place, _Path]) -> bool:
        value, path = question
        if value.node in self._needed:
            return False
        if isinstance(getattr(value.node, "ctx", None), ast.Store) or type(value.node) is ast.arg:
            return not self._is_target_needed(value, path)
        return not self._is_user_needed(value, path)

    def _is_user_needed(self, value: Place, path: _Path) -> bool:
        node, user = value.node, value.at(value.parent or value.node)
        match user.node:
            case ast.Assign(targets):
                return any(self.needs(value.at(target), path) for target in targets)
            case ast.AugAssign(target) | ast.AnnAssign(target):
                return self.needs(value.at(target), _scattered(path))
            case ast.For(target, source) | ast.comprehension(target, source) if source is node:
                return not getattr(user.node, "ifs", ()) and self.needs(value.at(target), path[1:])
            case ast.Tuple(items) | ast.List(items):
                is_fixed = ast.Starred not in map(type, items)
                return self.needs(user, (items.index(node) if is_fixed else _ANY, *path))  # type: ignore[arg-type]
            case ast.Dict(keys, values) if node in values:
                key = keys[values.index(node)]
                return self.needs(user, (getattr(key, "value", _ANY), *path))
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self.needs(user, (_ANY, *path))
            case ast.Subscript(whole, index) if whole is node and path:
                return getattr(index, "value", None) == path[0] and self.needs(user, path[1:])
            case ast.Attribute(_, name) if path and not value.module.tree.call_of(user.node):
                return name == path[0] and self.needs(user, path[1:])
            case ast.Attribute(_, name) if path:
                call = user.at(user.parent or user.node)
                return name in ("items", "values", "copy") and self.needs(call, _scattered(path))
            case ast.Return() | ast.Lambda():
                sites = self._sites[user.node if type(user.node) is ast.Lambda else value.body]
                return bool(sites) and all(self.needs(site, path) for site in sites)
            case ast.Call() | ast.keyword():
                return self._is_argument_needed(value, path)
            case ast.withitem():
                calls = (value.at(n) for s in vars(user.parent)["body"] for n in ast.walk(s))
                return any(c.called_api.startswith("tf.") and self.needs(c) for c in calls)
            case ast.IfExp() | ast.BoolOp():
                return self.needs(user, path)
            case ast.expr() if not is_static(user):
                return self.needs(user, _scattered(path))
        return False

    def _is_argument_needed(self, value: Place, path: _Path) -> bool:
        user = value.at(value.parent or value.node)
        call = user.at(user.parent or user.node) if type(user.node) is ast.keyword else user
        assert isinstance(call.node, ast.Call)
        if value.node is call.node.func:
            return self.needs(call)
        if functions := functions_run_by(self._context, call):
            return all(self._is_parameter_needed(call, f, value, path) for f in functions)
        if call.called_method in MUTATORS - {"set_shape"}:
            return self._is_variable_needed(call.receiver, (_ANY, *path))
        if call.called_api.startswith(("tf.", "slim.")) or call.called_method:
            return call.called_api not in _SHAPE_ONLY and self.needs(call)
        lambdas = [f for f in self._context.values.callees(call) if type(f.node) is ast.Lambda]
        if lambdas:
            return all(self._is_parameter_needed(call, f, value, path) for f in lambdas)
        if self._context.values.is_record(call):
            return self.needs(call, (getattr(user.node, "arg", _ANY), *path))
        return not is_static(call) and self.needs(call, _scattered(path))

    def _is_parameter_needed(self, call: Place, function: Place, value: Place, path: _Path) -> bool:
        assert isinstance(function.node, Function | ast.Lambda) and isinstance(call.node, ast.Call)
        parameters = [n for n in ast.walk(function.node.args) if isinstance(n, ast.arg)]
        if isinstance(function.node, Function):
            bound = self._context.values.bound(call, function) or _leading(call, function)
        else:
            bound = _leading(call, function)
        given = [p for p in parameters if bound.get(p.arg) is value.node]
        return any(self.needs(function.at(parameter), path) for parameter in given)

    def _is_target_needed(self, target: Place, path: _Path) -> bool:
        match node := target.node:
            case ast.Tuple(items) | ast.List(items):
                parts = (self.needs(target.at(item), path[1:]) for item in items)
                if path and type(path[0]) is int and ast.Starred not in map(type, items):
                    return any(self.needs(target.at(i), path[1:]) for i in items[path[0] :][:1])
                return all(parts) if path else any(parts)
            case ast.Subscript(whole, index):
                key = getattr(index, "value", _ANY) if type(index) is ast.Constant else _ANY
                return self._is_variable_needed(target.at(whole), (key, *path))
            case ast.Attribute(whole, name) if not target.flow.variable(node):
                return self._is_variable_needed(target.at(whole), (name, *path))
        return self._is_variable_needed(target, path)

    def _is_variable_needed(self, mention: Place, path: _Path) -> bool:
        """Whether every way on from here reads the variable for the batch."""
        tree, node = mention.module.tree, mention.node
        name = node.arg if isinstance(node, ast.arg) else getattr(node, "id", None)
        for owner in tree.ancestors(node):
            if isinstance(owner, ast.Lambda | ast.ListComp | ast.GeneratorExp | ast.DictComp):
                names = (
                    n for n in ast.walk(owner) if getattr(n, "id", "") == name and n is not node
                )
                return any(self.needs(mention.at(read), path) for read in names)
            if isinstance(owner, ast.stmt):
                break
        statement = mention.statement
        if isinstance(node, ast.arg):
            body = vars(statement)["body"]
            return _Walk(self, mention.at(body[0]), node.arg, path).block(body) is _Fate.NEEDED
        walk = _Walk(self, mention, mention.flow.variable(node), path)
        if isinstance(statement, ast.For):
            return walk.block(statement.body) is _Fate.NEEDED
        return walk.after(statement) is _Fate.NEEDED


def fallible_calls(selection: StepSelection) -> Fallible:
    """For a segment that hands its examples on."""
    parts, found = _parts(selection), defaultdict[Place, set[object]](set)
    upstream = {
        head: given.link.fallible
        for head, given in zip(selection.heads, selection.inputs, strict=True)
        if given.link
    }
    for key, part in parts:
        for origin in selection.context.effects.origins_behind([part]):
            api = origin.called_api
            if api.startswith(("tf.", "slim.")) and not _NEVER_FAILS.fullmatch(api):
                unit = selection.region.unit_of.get(origin.statement, origin.statement)
                is_step = unit in selection.region.index or origin.body is not selection.at.body
                found[origin] |= {key} if is_step else set()
            elif isinstance(origin.node, ast.Name):
                for call in upstream.get(origin.statement, ()):
                    found[call].add(key)
    keys = {key for key, _ in parts}
    return {call: served for call, served in found.items() if served and served != keys}


def _parts(selection: StepSelection) -> list[tuple[object, Place]]:
    """The parts of the element, by index or key, as far as they are written out."""
    outputs = list(map(selection.at.at, selection.sink.outputs))
    if not selection.sink.is_whole:
        return list(enumerate(outputs))
    parts: list[tuple[object, Place]] = []
    for whole in selection.context.values.origins(outputs[0]):
        parts += enumerate(map(whole.at, getattr(whole.node, "elts", ())))
        if isinstance(whole.node, ast.Dict):
            keys = (getattr(key, "value", _ANY) for key in whole.node.keys)
            parts += zip(keys, map(whole.at, whole.node.values), strict=True)
        for store in selection.context.values.item_stores(whole):
            parts.append((getattr(vars(store.node)["slice"], "value", _ANY), store))
    return parts


class _Walk:
    """Follows one variable through the statements of its function."""

    def __init__(self, demand: Demand, at: Place, variable: str | None, path: _Path) -> None:
        self._demand, self._at, self._variable, self._path = demand, at, variable, path
        self._outcomes: dict[str, bool] = {}  # Of the tests that the start is under.

    def after(self, start: ast.stmt) -> _Fate:
        tree, statement = self._at.module.tree, start
        for inner, outer in zip(
            [start, *tree.ancestors(start)], tree.ancestors(start), strict=False
        ):
            if isinstance(outer, ast.If) and self._is_settled(outer.test):
                self._outcomes[ast.dump(outer.test)] = inner in outer.body
        while True:
            block, parent = tree.block(statement), tree.parents[statement]
            fate = self.block(block[block.index(statement) + 1 :])
            if (
                fate is not _Fate.OPEN
                or not isinstance(parent, ast.stmt)
                or parent is self._at.body
            ):
                return fate
            if isinstance(parent, ast.For | ast.While) and self.block(parent.body) is _Fate.LOST:
                return _Fate.LOST
            statement = parent

    def _is_settled(self, test: ast.expr) -> bool:
        """Whether it gives the same wherever this function asks."""
        scopes = self._at.module.scopes
        return not any(
            isinstance(node, ast.Call)
            or (isinstance(node, ast.Name) and len(scopes.bindings(node.id, node)) > 1)
            for node in ast.walk(test)
        )

    def block(self, statements: list[ast.stmt]) -> _Fate:
        fates = map(self._statement, statements)
        return next((fate for fate in fates if fate is not _Fate.OPEN), _Fate.OPEN)

    def _statement(self, node: ast.stmt) -> _Fate:
        flow = self._at.flow
        reads = {read.node for read in flow.reads[node] if read.variable == self._variable}
        if not isinstance(node, Function) and reads and self._is_read(node, reads):
            return _Fate.NEEDED
        if any(d.variable == self._variable and not d.mutates for d in flow.definitions[node]):
            return _Fate.LOST
        match node:
            case ast.Raise():
                return _Fate.NEEDED
            case ast.Return() | ast.Break() | ast.Continue():
                return _Fate.LOST
            case ast.With():
                return self.block(node.body)
            case ast.If() if (outcome := self._outcomes.get(ast.dump(node.test))) is not None:
                return self.block(node.body if outcome else node.orelse)
            case ast.If():
                fates = {self.block(node.body), self.block(node.orelse)}
                return (
                    _Fate.LOST
                    if _Fate.LOST in fates
                    else fates.pop()
                    if len(fates) == 1
                    else _Fate.OPEN
                )
            case ast.For() | ast.While():
                fate = self.block(node.body)
                return fate if fate is _Fate.LOST or self._demand.loops_run else _Fate.OPEN
            case ast.Try() | ast.Match():
                inner = (d for d in flow.definitions_in(node) if not d.mutates)
                return (
                    _Fate.LOST if any(d.variable == self._variable for d in inner) else _Fate.OPEN
                )
        return _Fate.OPEN

    def _is_read(self, statement: ast.stmt, reads: set[ast.expr]) -> bool:
        needed = {read for read in reads if self._demand.needs(self._at.at(read), self._path)}
        # A nested function's reads count for the statement that names it.
        return not needed <= set(ast.walk(statement)) or _is_sure(statement, needed)


def _is_sure(node: ast.AST, reads: set[ast.expr]) -> bool:
    """Whether evaluating the node takes one of the reads, whatever its conditions give."""
    match node:
        case ast.IfExp(_, body, orelse):
            return _is_sure(body, reads) and _is_sure(orelse, reads)
        case ast.BoolOp():
            return False
    return node in reads or any(_is_sure(child, reads) for child in ast.iter_child_nodes(node))


def _scattered(path: _Path) -> _Path:
    """The path after an operation that may put a container's items anywhere."""
    return (_ANY, *path[1:]) if path else ()


def _leading(call: Place, function: Place) -> dict[str, ast.expr]:
    """The arguments that stand before any `*`, and those with keywords."""
    assert isinstance(function.node, Function | ast.Lambda) and isinstance(call.node, ast.Call)
    names = [parameter.arg for parameter in positional_parameters(function.node)]
    has_self = self_name(function.module, function.node) is not None
    return values_of(bind(call.node, [*names[has_self:], "*", "**"]) or {})
