"""What each `run` and `eval` fetches and feeds."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import dotted, position

from .code import is_mention
from .iterators import Stream, restarted_by
from .obstacles import Why, refuse, require
from .pieces import GraphValue, Pieces, mentions_in
from .roles import Role
from .sorts import Sort

_IN_PLACE = {Role.PYTHON, Role.OP, Role.RANDOM, Role.CHANGE, Role.LOOKUP, Role.VARIABLE}
_IN_STEP = {Role.PYTHON, Role.OP}


@dataclass(eq=False)
class SessionRun:
    call: Place
    fetches: Place
    leaves: list[Place] = field(default_factory=list)
    reads: dict[Place, GraphValue] = field(default_factory=dict)  # By each mention in a leaf.
    # Each with its expression, if the feeds are written out in the call.
    feeds: dict[GraphValue, Place | None] = field(default_factory=dict)
    mapping: Place | None = None  # The feeds, if they are not.
    keys: dict[Place, GraphValue] = field(default_factory=dict)
    initializers: list[Place] = field(default_factory=list)
    restarts: list[tuple[Stream, Place]] = field(default_factory=list)

    @property
    def is_discarded(self) -> bool:
        return isinstance(self.call.parent, ast.Expr)

    def is_computed(self, leaf: Place) -> bool:
        """Whether a leaf needs a function. Any other is a variable, or can be had eagerly."""
        return any(mention in self.reads for mention in mentions_in(leaf))


def is_loop_variable(mention: Place) -> bool:
    """Whether it starts with a variable of a comprehension or lambda."""
    name = (dotted(mention.node) or "").partition(".")[0]
    return isinstance(mention.module.scopes.owner(name, mention.node), ast.expr)


def is_idle(leaf: Place) -> bool:
    return leaf.called_api == "tf.no_op"


def leaves_of(fetches: Place) -> Iterator[Place]:
    match fetches.node:
        case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
            for item in items:
                require(not isinstance(item, ast.Starred), Why.FETCH, fetches)
                yield from leaves_of(fetches.at(item))
        case _:
            yield fetches


class RunReader:
    def __init__(self, pieces: Pieces, streams: list[Stream]) -> None:
        self._pieces, self._streams, self._builders = pieces, streams, pieces.builders
        self._code, self._sorts = pieces.builders.program, pieces.builders.sorts

    def read(self, call: Place) -> SessionRun:
        fetches, feeds = self._builders.parts_of(call)
        run = SessionRun(call, fetches)
        run.leaves = list(leaves_of(fetches))
        if any(map(self._builders.is_plumbing, run.leaves)):
            require(run.is_discarded, Why.FETCH, call)
            for leaf in filter(self._builders.is_plumbing, run.leaves):
                self._prepare(run, leaf)
            run.leaves = [leaf for leaf in run.leaves if not self._builders.is_plumbing(leaf)]
        if feeds:
            self._read_feeds(run, feeds)
        for leaf in run.leaves:
            self._read_leaf(run, leaf)
        is_mixed = run.leaves and len(run.leaves) < len(list(leaves_of(fetches)))
        require(run.reads or not is_mixed, Why.FETCH, call)
        return run

    def _prepare(self, run: SessionRun, op: Place) -> None:
        sorts = self._sorts.of(op)
        if sorts == {Sort.RESTART}:
            run.restarts.append(restarted_by(self._pieces, self._streams, op))
        else:
            require(sorts == {Sort.INITIALIZER}, Why.FETCH, op)
            is_local = all("local" in o.called_api for o in self._code.values.origins(op))
            run.initializers += [] if is_local else [op]

    def _read_leaf(self, run: SessionRun, leaf: Place) -> None:
        if is_idle(leaf):
            return
        for mention in mentions_in(leaf):
            value = self._pieces.value_of(mention)
            if value and (value.piece.source is not Role.DEFAULT or value in run.feeds):
                run.reads[mention] = value
        allowed = _IN_STEP if run.is_computed(leaf) else _IN_PLACE
        roles = self._code.roles_in(leaf)
        require(
            roles <= allowed and (self._sorts.of(leaf) or run.is_computed(leaf)), Why.FETCH, leaf
        )
        for mention in mentions_in(leaf):
            is_stale = self._sorts.changes(mention) and not run.is_computed(mention)
            require(not is_stale or is_loop_variable(mention), Why.FETCH, mention)

    def _read_feeds(self, run: SessionRun, feeds: Place) -> None:
        if isinstance(feeds.node, ast.Dict):
            run.keys = self._keys(feeds)
            given = map(feeds.at, feeds.node.values)
            run.feeds = dict(zip(run.keys.values(), given, strict=True))
            return
        literals = self._code.values.origins(feeds)
        found = [self._filled(literal) for literal in literals]
        require(len({frozenset(keys.values()) for keys in found}) == 1, Why.FEED, feeds)
        run.mapping, run.feeds = feeds, dict.fromkeys(found[0].values())
        run.keys = {key: value for keys in found for key, value in keys.items()}
        for key in (k for literal in literals for k in self._builders.keys_added_to(literal)):
            run.keys[key] = self._input(key)
            require(run.keys[key] in run.feeds, Why.FEED, key)
        labels = {value.label for value in run.feeds}
        require(len(labels) == len(run.feeds), Why.FEED, feeds)

    def _keys(self, literal: Place) -> dict[Place, GraphValue]:
        if literal.called_builtin == "dict" and not literal.arguments:
            return {}
        require(isinstance(literal.node, ast.Dict), Why.FEED, literal)
        nodes = vars(literal.node)["keys"]
        require(None not in nodes, Why.FEED, literal)
        keys = {key: self._input(key) for key in map(literal.at, nodes)}
        require(len(set(keys.values())) == len(keys), Why.FEED, literal)
        return keys

    def _filled(self, literal: Place) -> dict[Place, GraphValue]:
        """With the items that the statements directly below it add."""
        keys, statement = self._keys(literal), literal.statement
        block, later = literal.module.tree.block(statement), self._builders.keys_added_to(literal)
        for following in (s for s in block if position(s) > position(statement)):
            added = [key for key in later if key.statement is following]
            if not added:
                break
            keys |= {key: self._input(key) for key in added}
        return keys

    def _input(self, key: Place) -> GraphValue:
        value = self._pieces.value_of(key) if is_mention(key) else None
        if value is None:
            refuse(Why.FEED, key)
        require(value.piece.source in (Role.INPUT, Role.DEFAULT), Why.FED_RESULT, key, value.label)
        return value
