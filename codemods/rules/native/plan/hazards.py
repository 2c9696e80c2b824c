"""A piece now runs later than it did, and once for each trace. These show that nothing can tell."""

import ast
import re
from collections.abc import Hashable, Iterator

from tfmigrate.codemods.analysis.effects import Effect, is_known_builtin
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.flow.mutation import MUTATORS, is_changed_in_place
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from ..study.builders import body_of, elements, home_of
from ..study.code import ProgramCode, is_mention
from ..study.obstacles import Obstacle, Why, obstacle_at, refuse, require
from ..study.pieces import GraphValue, Piece, Pieces, mentions_in
from ..study.roles import Role
from ..study.timeline import Timeline
from .collections import GraphCollections, makes_variables
from .single_traces import SingleTraces, may_write
from .steps import TracedStep, shared_draws

_REPEATABLE = re.compile(
    r"(numpy(?!\.(save|load|random\.seed))|math|random(?!\.seed)|itertools|functools|collections"
    r"|operator|six|re|copy|os\.path|scipy\.(special|linalg|stats|sparse)|tf|slim|tfmigrate_compat"
    r"|logging|absl\.logging)(\..*)?"
)
# The shim can continue the stream of these in another function.
_STREAMED = re.compile(r"(tf|slim)\.(.*dropout|.*(random[._]|truncated_)(normal|uniform))")
_READING = re.compile(r"numpy\.(load|loadtxt)|scipy\.io\.loadmat")
_WITH_EFFECTS = {"open", "input", "next", "setattr", "delattr"}
_SEEN_FROM_OUTSIDE = {Effect.PYTHON_RANDOM, Effect.STORE, Effect.PRINT, Effect.UNKNOWN}
_USED_UP = ("zip", "map", "filter", "iter", "enumerate", "reversed")
# Of shapes, tensors, scopes, arrays, texts and containers.
_METHODS = {
    *("get_shape", "as_list", "set_shape", "num_elements", "is_compatible_with", "with_rank"),
    *("assert_has_rank", "assert_is_compatible_with", "is_fully_defined", "with_rank_at_least"),
    *("initialized_value", "read_value", "reuse_variables", "astype", "reshape", "transpose"),
    *("tolist", "sum", "mean", "std", "min", "max", "dot", "flatten", "copy", "get", "items"),
    *("keys", "values", "index", "count", "format", "join", "split", "rsplit", "replace", "strip"),
    *("startswith", "endswith", "lower", "upper", "find", "partition", "info", "debug", "warning"),
    *("count_nonzero", "nonzero", "tocoo", "tocsr", "toarray", "todense", "encode", "decode"),
    *("__init__", "_replace", *MUTATORS),
}
_OF_TENSOR_ARRAYS = {"write", "read", "stack", "unstack", "gather", "scatter", "concat", "size"}
_OF_TENSOR_ARRAYS |= {"to_dense"}


class MustMove(Obstacle):
    """It would not stand in the way if these statements moved too."""

    def __init__(self, why: Why, at: Place, name: str, statements: list[Place]) -> None:
        super().__init__(why, at.module.path, at.module.line(at.node), name)
        self.statements = statements


class MustKeep(Obstacle):
    """It may not stand in the way if this class's methods are taken apart."""

    def __init__(self, at: Place, name: str, owner: Place | None) -> None:
        super().__init__(Why.PYTHON_EFFECT, at.module.path, at.module.line(at.node), name)
        self.owner: str = vars(owner.node)["name"] if owner else ""


def definitions_of(pieces: Pieces, mention: Place) -> list[Place]:
    statements = (made.definition.statement for made in pieces.channels.nearest(mention))
    return [mention.at(statement) for statement in statements if statement]


class Hazards:
    def __init__(
        self, pieces: Pieces, timeline: Timeline, collections: GraphCollections, once: SingleTraces
    ) -> None:
        self._once = once
        self._pieces, self._timeline, self._collections = pieces, timeline, collections
        self._builders, self._code = pieces.builders, pieces.builders.program

    def check_pieces(self, fetched: dict[Place, GraphValue]) -> None:
        moving = [piece for piece in self._pieces.all if not piece.source]
        reads = fetched | {m: value for piece in moving for m, value in piece.reads.items()}
        for piece in moving:
            self._check_repeatable(piece)
            self._check_changes(piece, reads)
        cells = {bool(self._pieces.around(cell)) for cell in self._code.calls_of(Role.CELL)}
        if len(cells) > 1:  # A cell that stays takes its default name in the first trace only.
            stay = [c for c in self._code.calls_of(Role.CELL) if not self._pieces.around(c)]
            outside = [c.at(c.statement) for c in stay if body_of(c) in self._builders.bodies]
            if outside:
                raise MustMove(Why.NO_FORM, outside[0], stay[0].called_api, outside)

    def _check_repeatable(self, piece: Piece) -> None:
        code = self._code
        run = code.run_by(piece.place)
        nodes = {place.node for place in run}
        for place in (place for place in run if not code.is_dead(place)):
            node = place.node
            if isinstance(node, ast.Call):
                if code.role(place) is Role.CALLBACK:
                    self._check_callback(piece, place)
                name = place.called_api or place.called_method or place.called_builtin or "a call"
                if _READING.fullmatch(place.called_api):
                    self._once.excuse_read(piece, obstacle_at(Why.PYTHON_EFFECT, place, name))
                elif not isinstance(place.parent, ast.Raise):
                    require(self._is_repeatable(place, nodes), Why.PYTHON_EFFECT, place, name)
            elif isinstance(node, ast.Global | ast.Nonlocal):
                refuse(Why.PYTHON_EFFECT, place, node.names[0])
            elif isinstance(node, ast.Name) and is_mention(place):
                if self._changes_outside(piece, place, nodes):
                    is_self = node.id == self_name(place.module, place.body)
                    obstacle = MustKeep(
                        place, node.id, home_of(body_of(place)) if is_self else None
                    )
                    self._once.excuse_store(piece, place, obstacle)
                for origin in code.values.origins(place):
                    is_lazy = (
                        origin.called_builtin in _USED_UP or type(origin.node) is ast.GeneratorExp
                    )
                    is_outside = origin.node not in nodes and not self._pieces.around(origin)
                    if is_lazy and is_outside and body_of(place) == piece.body:
                        statements = definitions_of(self._pieces, place)
                        raise MustMove(Why.PYTHON_EFFECT, place, node.id, statements)

    def _check_callback(self, piece: Piece, call: Place) -> None:
        """A function runs each one in it. A Session ran only those whose results it needed."""
        if getattr(piece.node, "value", None) is not call.node:
            effects = self._code.facts.effects
            functions = effects.callables(call.arguments[0])
            is_own = all(isinstance(f.node, Function | ast.Lambda) for f in functions)
            found = effects.of_running(functions).keys() & _SEEN_FROM_OUTSIDE
            run = (place for function in functions for place in self._code.run_by(function))
            require(is_own and not (found or any(map(may_write, run))), Why.CALLBACK, call)

    def _is_repeatable(self, call: Place, nodes: set[ast.AST]) -> bool:
        code = self._code
        if code.role(call) is not Role.PYTHON:
            return True
        if call.called_builtin and not code.values.functions(call.at(vars(call.node)["func"])):
            is_own_class = any(code.values.classes_of(o) for o in code.values.origins(call))
            return is_own_class or (
                is_known_builtin(call) and call.called_builtin not in _WITH_EFFECTS
            )
        if call.called_method in _METHODS:
            return True
        if call.called_method:
            origins = code.values.origins(call.receiver)
            if all(isinstance(origin.node, ast.Constant) for origin in origins):
                return True  # Of a text, or of `None` in a branch that is never taken.
            if call.called_method in _OF_TENSOR_ARRAYS:
                return all(_is_tensor_array(code, origin) for origin in origins)
            if all(o.called_api == "numpy.random.RandomState" for o in origins):
                return all(origin.node in nodes and origin.arguments for origin in origins)
        return all(
            isinstance(callee.node, Function | ast.Lambda)
            or _REPEATABLE.fullmatch(code.library(callee) or callee.called_api)
            for callee in code.callees(call)
        )

    def _changes_outside(self, piece: Piece, name: Place, nodes: set[ast.AST]) -> bool:
        """Whether it changes an object that an earlier trace has seen."""
        if not is_changed_in_place(*name) or getattr(name.parent, "attr", "") == "set_shape":
            return False
        if body_of(name) == piece.body:
            is_attribute = name.flow.variable(name.parent or name.node)
            held = name.at(name.parent) if is_attribute and name.parent else name
            made = self._pieces.channels.nearest(held) if is_mention(held) else None
            return made is not None and not (
                any(not m.definition.mutates for m in made)
                and all(self._pieces.around(m.target) for m in made)
            )
        if getattr(name.node, "id", "") == self_name(name.module, name.body):
            classes = self._code.values.classes_of(name.at(vars(name.body)["args"].args[0]))
            calls = (p for p in self._code.run_by(piece.place) if isinstance(p.node, ast.Call))
            made_here = (c for call in calls for c in self._code.values.classes_of(call))
            return set(classes).isdisjoint(made_here) and not self._is_scratch(name)
        keywords = getattr(getattr(name.body, "args", None), "kwarg", None)
        return not all(
            origin.node is keywords or origin.node in nodes or self._pieces.around(origin)
            for origin in self._code.values.origins(name)
        )

    def _is_scratch(self, instance: Place) -> bool:
        """Whether it sets an attribute that only this method reads, and only after setting it."""
        store = instance.parent
        if not (isinstance(store, ast.Attribute) and isinstance(store.ctx, ast.Store)):
            return False
        uses = (p for p in self._code.places if getattr(p.node, "attr", "") == store.attr)
        return all(
            read.body is instance.body and all(d.node for d in read.flow.reaching(read.node))
            for read in filter(is_mention, uses)
        )

    def _check_changes(self, piece: Piece, reads: dict[Place, GraphValue]) -> None:
        """A function makes every assignment in it. A Session made only those that were fetched."""
        sorts = self._builders.sorts
        uses = {mention: value for mention, value in reads.items() if value.piece is piece}
        changes = [call for call in self._builders.changes if self._pieces.around(call) is piece]
        for mention in uses:
            holds = any(origin in self._builders.changes for origin in self._code.behind(mention))
            if holds and (changes or sorts.is_container(mention)):
                is_single = len(changes) == 1 and self._code.is_metric_update(changes[0])
                require(is_single or _takes_all(mention), Why.SOME_CHANGES, mention)
        is_block = self._builders.is_scope(piece.place)  # Its statements were judged one by one.
        if changes and uses and not is_block:
            require(len(set(uses.values())) == 1, Why.SOME_CHANGES, piece.place)
            orderings = [
                p for p in self._code.run_by(piece.place) if self._code.role(p) is Role.AFTER
            ]
            behind = {o for end in (*uses, *orderings) for o in self._code.behind(end)}
            require(behind.issuperset(changes), Why.SOME_CHANGES, piece.place)

    def check_seeds(self, steps: list[TracedStep]) -> None:
        """Steps that share a seeded op take turns on its stream, whenever they pass it."""
        for piece in self._pieces.all:
            for call in shared_draws(self._code, piece, steps):
                is_plain = _STREAMED.fullmatch(call.called_api) and len(piece.defines) == 1
                require(is_plain, Why.SEEDED, call)
                for step in (step for step in steps if piece in step.order and step.answers):
                    behind = (o for p in step.answers[0].run.leaves for o in self._code.behind(p))
                    require(call in behind, Why.SEEDED, call)

    def check_delay(self, step: TracedStep) -> None:
        """Nothing that a piece reads changes between its old place and the step's trace."""
        timeline = self._timeline
        for traced in timeline.of[step.anchor]:
            for piece in step.order:
                stood = timeline.latest(piece.place, traced)
                between = timeline.moments[stood.time + 1 : traced.time + 1] if stood else []
                reads, lists = self._reads(piece), self._collections.lists_variables(piece)
                for moment in (m for m in between if m is traced or m.precedes(traced)):
                    for key in reads.keys() & self._writes(moment.statement):
                        statements = [*definitions_of(self._pieces, reads[key]), moment.statement]
                        raise MustMove(Why.REBOUND, moment.statement, reads[key].code, statements)
                    for part in timeline.header(moment.statement) if lists else ():
                        is_later = makes_variables(self._code, part, piece)
                        require(not is_later, Why.COLLECTION, piece.place)

    @kept
    def _reads(self, piece: Piece) -> dict[Hashable, Place]:
        """The variables and attributes that are no part of the graph."""
        graph = {mention.node for mention in piece.reads}
        mentions = [*mentions_in(piece.place), *filter(is_mention, self._code.run_by(piece.place))]
        return {
            _key(mention): mention
            for mention in mentions
            if mention.node not in graph and not self._is_inner(piece, mention)
        }

    def _is_inner(self, piece: Piece, mention: Place) -> bool:
        made = self._pieces.channels.nearest(mention)
        if made:
            return all(self._pieces.around(each.target) is piece for each in made)
        if isinstance(mention.node, ast.Attribute):
            return self._code.library(mention).startswith(
                ("tf.", "slim.")
            ) and "FLAGS" not in self._code.library(mention)
        owner = mention.module.scopes.owner(vars(mention.node)["id"], mention.node)
        return owner is None or mention.at(owner) not in self._builders.bodies

    @kept
    def _writes(self, statement: Place) -> set[Hashable]:
        piece = self._pieces.around(statement)
        if piece and piece.source is not Role.DEFAULT:
            return set()  # Its variables are now a function's own.
        return set(map(_key, self._written(statement)))

    def _written(self, statement: Place) -> Iterator[Place]:
        for part in self._timeline.header(statement):
            for place in self._code.run_by(part):
                is_own = place.statement is statement.node
                if (is_own or body_of(place) not in self._builders.bodies) and _is_write(place):
                    yield place


def _is_tensor_array(code: ProgramCode, origin: Place) -> bool:
    """Or another of TensorFlow's values, such as a loop gives to its body and back."""
    is_passed = isinstance(origin.node, ast.arg | ast.Name | ast.Subscript)
    is_derived = origin.called_method in _OF_TENSOR_ARRAYS
    return is_passed or is_derived or code.role(origin) in (Role.TRACED, Role.OP)


def _is_write(place: Place) -> bool:
    if not isinstance(node := place.node, ast.Name | ast.Attribute):
        return False
    is_self = getattr(node, "id", "") == self_name(place.module, place.body)
    return not is_self and (type(node.ctx) is not ast.Load or is_changed_in_place(*place))


def _takes_all(container: Place) -> bool:
    tree, parent = container.module.tree, container.parent
    if isinstance(parent, ast.Attribute):
        call = tree.call_of(parent)
        is_listed = call and parent.attr in ("values", "items") and _takes_all(container.at(call))
        return bool(is_listed) or parent.attr in ("append", "extend", "run", "eval")
    is_unpacked = isinstance(parent, ast.Assign) and len(elements(parent.targets[0])) > 1
    is_filtered = getattr(parent, "ifs", None)
    return not (is_unpacked or is_filtered or isinstance(parent, ast.Subscript))


def _key(place: Place) -> Hashable:
    """An attribute goes by its name alone, since any object may be another's alias."""
    if isinstance(place.node, ast.Attribute):
        return place.node.attr
    name = vars(place.node)["id"]
    return name, place.module.scopes.owner(name, place.node)
