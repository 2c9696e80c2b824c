"""Which statements care where and when they are first traced, because they take names."""

import ast
import re
from collections import Counter
from functools import cached_property

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place

from ..study.obstacles import Why, require
from ..study.pieces import Piece, Pieces
from ..study.roles import REGULARIZERS, Role
from ..study.timeline import Timeline

_MAKING = {Role.VARIABLE, Role.LAYER, Role.NORM}
_NAMED_FIRST = re.compile(r"tf\.(summary\.(?!merge)\w+|name_scope|variable_scope|get_variable)")
_PYTHON_RANDOM = re.compile(r"(numpy\.)?random\..*")
# What TensorFlow calls the commonest ops that have no name of their own.
_OP_NAMES = {"mean", "sum", "max", "min", "add", "sub", "mul", "neg", "log", "exp", "abs", "sqrt"}
_OP_NAMES |= {"relu", "tanh", "sigmoid", "softmax", "square", "dropout", "gradients", "shape"}
_ANY = "*"  # Ends a name of which the source shows only the start.


def _start(text: ast.AST) -> str:
    """What a computed text surely starts with."""
    match text:
        case (
            ast.BinOp(ast.Constant(str(start)), ast.Add() | ast.Mod())
            | ast.JoinedStr([ast.Constant(str(start)), *_])
            | ast.Call(ast.Attribute(ast.Constant(str(start)), "format"))
        ):
            return re.split(r"[%{/]", start)[0].rstrip("_")
    return ""


def _may_be_same(first: str, second: str) -> bool:
    pairs = (first, second), (second, first)
    return first == second or any(a.endswith(_ANY) and b.startswith(a[:-1]) for a, b in pairs)


class NameOrder:
    def __init__(self, pieces: Pieces, timeline: Timeline) -> None:
        self._pieces, self._code, self._timeline = pieces, pieces.builders.program, timeline
        self._shown: set[str] = set()  # The names that reach a checkpoint or a summary.
        for statement in timeline.of:
            if not pieces.builders.is_fixed(statement) and self._shows_names(statement):
                self._shown |= self._names(statement)
        parts = (part for moment in timeline.moments for part in self._own_parts(moment.statement))
        self._counts = Counter(name for part in parts for name in self._names(part))

    def _own_parts(self, statement: Place) -> list[Place]:
        """The builders that a statement calls have moments of their own."""
        builders = self._pieces.builders
        called = (f for c in self._timeline.calls(statement) for f in builders.functions_run_by(c))
        return self._timeline.header(statement) if builders.bodies.isdisjoint(called) else []

    @property
    def shown(self) -> set[str]:
        return self._shown

    def check(self) -> None:
        """An input or a constant takes no name any more, and an op takes its own late."""
        for statement, moments in self._timeline.of.items():
            piece, roles = self._pieces.around(statement), self._code.roles_in(statement)
            is_gone = piece.source if piece else roles <= {Role.OP, Role.PYTHON}
            if is_gone and not self._pieces.is_opened(statement):
                clashes = {n for n in self._names(statement) & self._shown if not n.endswith(_ANY)}
                require(not clashes, Why.TAG, statement, min(clashes, default=""))
            elif piece and moments and not any(moment.in_scope for moment in moments):
                own = (c for c in self._timeline.calls(statement) if self._is_summary(c))
                clashes = {name for call in own for name in self._names_given(call)} & _OP_NAMES
                is_nested = isinstance(statement.node, ast.With)
                require(is_nested or not clashes, Why.TAG, statement, min(clashes, default=""))

    def _is_summary(self, call: Place) -> bool:
        return self._code.role(call) is Role.ADD and call.called_api.startswith("tf.summary.")

    def _shows_names(self, statement: Place) -> bool:
        calls = self._code.run_by(statement)
        return any(self._code.role(call) in _MAKING or self._is_summary(call) for call in calls)

    @kept
    def _names(self, statement: Place) -> set[str]:
        calls = (p for p in self._code.run_by(statement) if isinstance(p.node, ast.Call))
        return {name for call in calls for name in self._names_given(call)}

    def _names_given(self, call: Place) -> set[str]:
        """In lower case, as TensorFlow compares them."""
        assert isinstance(call.node, ast.Call)
        api = call.called_api
        is_first = _NAMED_FIRST.fullmatch(api)
        given = argument_at(call.node, 0 if is_first else None, "name", "scope", "name_or_scope")
        if not given or self._code.role(call) is Role.PYTHON:
            return set()
        origins = [origin.node for origin in self._code.values.origins(call.at(given))]
        values = {n.value if isinstance(n, ast.Constant) else _start(n) + _ANY for n in origins}
        return {str(value).lower() for value in values if value is not None}

    def is_taken(self, statement: Place) -> bool:
        """Whether it takes a name that something visible may want too."""
        return any(map(self._is_contested, self._names(statement)))

    @kept
    def _is_contested(self, name: str) -> bool:
        takers = sum(count for other, count in self._counts.items() if _may_be_same(name, other))
        is_shown = any(_may_be_same(name, other) for other in self._shown)
        return is_shown and (takers > 1 or name.endswith(_ANY))

    def needs_scope(self, piece: Piece) -> bool:
        """Whether it logs under a name scope that it does not open itself."""
        is_scoped = any(moment.in_scope for moment in self._timeline.of[piece.place])
        return is_scoped and any(map(self._is_summary, self._code.run_by(piece.place)))

    @kept
    def needs_surroundings(self, piece: Piece) -> bool:
        """Whether each trace must see the scopes, the variables and the state of the first."""
        if isinstance(piece.node, ast.FunctionDef | ast.ClassDef):
            return False
        calls = self._code.run_by(piece.place)
        apis = {self._code.library(place) for place in calls}
        blocks = (b for b in piece.place.module.tree.ancestors(piece.node) if type(b) is ast.With)
        placed = (piece.place.at(i.context_expr).called_api for b in blocks for i in b.items)
        roles = self._code.roles_in(piece.place)
        return (
            not _MAKING.isdisjoint(roles)
            or bool(self._code.filtered_reads and Role.ADD in roles)
            or self.is_taken(piece.place)
            or self._uses_python_state(piece)
            or any(api.startswith("slim.") for api in apis)
            or "tf.get_variable_scope" in apis
            or ("tf.variable_scope" in apis and bool(self._shown))
            or "tf.device" in placed
        )

    @cached_property
    def uses_python_state(self) -> bool:
        return any(map(self._uses_python_state, self._pieces.all))

    def _uses_python_state(self, piece: Piece) -> bool:
        """Whether it prints, or draws Python's random numbers."""
        return any(
            place.called_builtin == "print" or _PYTHON_RANDOM.fullmatch(self._code.library(place))
            for place in self._code.run_by(piece.place)
        )

    def looks_back(self, piece: Piece) -> bool:
        """Whether it reads variables that tracing an earlier piece makes."""
        code = self._code
        return any(
            code.role(call) is Role.LOOKUP
            or (code.role(call) is Role.COLLECTION and REGULARIZERS in code.keys(call))
            or code.is_method_of(call, Role.METER)
            or code.is_method_of(call, Role.AVERAGE)
            or call.called_api.endswith("reset_metrics")
            for call in code.run_by(piece.place)
        )

    def makes_slots(self, piece: Piece) -> bool:
        code = self._code
        calls = [call for call in code.run_by(piece.place) if code.role(call) is Role.APPLY]
        makers = (origin for call in calls for origin in code.values.origins(call.receiver))
        return any(maker.called_api != "tf.train.GradientDescentOptimizer" for maker in makers)
