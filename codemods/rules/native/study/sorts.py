"""Whether a value is the same in every run, and so can be computed once, eagerly."""

import ast
import re
from enum import Enum, auto

from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.syntax.scopes import Function

from .code import ProgramCode
from .roles import UPDATES, Role


class Sort(Enum):
    """What a value is, or holds."""

    CONSTANT = auto()  # A tensor that never changes.
    VARIABLE = auto()
    DRAWN = auto()  # Computed from random ops and constants.
    LIVE = auto()  # Computed from an input or a variable.
    OPERATION = auto()  # An op with no value.
    INITIALIZER = auto()
    RESTART = auto()


Sorts = frozenset[Sort]
CHANGING: Sorts = frozenset([Sort.DRAWN, Sort.LIVE, Sort.OPERATION])
_NONE: Sorts = frozenset()
_SETUP = {Sort.INITIALIZER, Sort.RESTART}
_GIVES = {
    **dict.fromkeys([Role.VARIABLE, Role.LOOKUP], Sort.VARIABLE),
    **dict.fromkeys([Role.INPUT, Role.NEXT, Role.LAYER, Role.NORM, Role.CHANGE], Sort.LIVE),
    **dict.fromkeys([Role.TRACED, Role.GRADIENTS, Role.CALLBACK], Sort.LIVE),
    **dict.fromkeys([Role.ADD, Role.COLLECTION, Role.METRIC], Sort.LIVE),
    Role.DEFAULT: Sort.CONSTANT,
    Role.APPLY: Sort.OPERATION,
    Role.INITIALIZER: Sort.INITIALIZER,
    Role.RESTART: Sort.RESTART,
}
_CONTAINERS = ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp
_LISTING = ("list", "sorted", "tuple", "dict", "set", "zip")
_COMPUTING = re.compile(
    r"sum|abs|pow|map|(functools\.)?reduce|operator\.(?!\w+getter)\w+|numpy\.(sum|mean|dot|add|subtract|multiply|divide)"
)


class Sorter:
    def __init__(self, code: ProgramCode) -> None:
        self._code = code
        solver = Solver()
        self.of = solver.question(self._of_origins, _NONE, frozenset.union)
        self._made = solver.question(self._of_origin, _NONE, frozenset.union)

    def changes(self, value: Place) -> bool:
        return not CHANGING.isdisjoint(self.of(value))

    def _of_origins(self, value: Place) -> Sorts:
        return _NONE.union(*map(self._made, self._code.values.origins(value)))

    def _of_origin(self, origin: Place) -> Sorts:
        node, code = origin.node, self._code
        if isinstance(node, Function | ast.Lambda) or code.values.classes_of(origin):
            return _NONE
        if is_fetch(origin) or code.library(origin):
            return _NONE
        if isinstance(node, ast.Attribute) and node.attr == "initializer":
            is_iterator = Role.ITERATOR in code.makers(origin.at(node.value))
            is_variable = Sort.VARIABLE in self.of(origin.at(node.value))
            return frozenset([Sort.RESTART] * is_iterator + [Sort.INITIALIZER] * is_variable)
        if isinstance(node, ast.Attribute) and node.attr == "global_step":
            is_held = Role.CHECKPOINTER in code.makers(origin.at(node.value))
            if is_held:
                return frozenset([Sort.VARIABLE])
        role = code.role(origin) if isinstance(node, ast.Call) else Role.PYTHON
        if role is Role.COLLECTION and UPDATES in code.keys(origin):
            return frozenset([Sort.OPERATION])
        if role in _GIVES:
            return frozenset([_GIVES[role]])
        if role not in (Role.PYTHON, Role.OP, Role.RANDOM, Role.GROUP, Role.DISTRIBUTION):
            return _NONE
        given = _NONE.union(*map(self.of, self._inputs(origin)))
        if role is Role.GROUP:
            return given if given and given <= _SETUP else frozenset([Sort.OPERATION])
        if origin.called_method == "initialized_value":
            return frozenset([Sort.DRAWN])
        if role is Role.PYTHON and not (given and self._computes(origin)):
            return _NONE if _is_plain(origin) else given
        if given & {Sort.VARIABLE, Sort.LIVE, Sort.OPERATION}:
            return frozenset([Sort.LIVE])
        is_drawn = role is Role.RANDOM or Sort.DRAWN in given
        return frozenset([Sort.DRAWN if is_drawn else Sort.CONSTANT])

    def _inputs(self, origin: Place) -> list[Place]:
        node, effects = origin.node, self._code.facts.effects
        if isinstance(node, ast.ListComp | ast.GeneratorExp | ast.SetComp):
            return [origin.at(node.elt)]
        inputs = list(effects.inputs(origin))
        if isinstance(node, ast.Dict):  # The keys of a feed are not what it holds.
            return [given for given in inputs if given.node not in node.keys]
        if self._code.is_method_of(origin, Role.DISTRIBUTION):
            inputs.append(origin.receiver)
        if isinstance(node, ast.Call) and self._code.role(origin) is not Role.PYTHON:
            functions = (given for given in inputs if self._code.values.functions(given))
            inputs += [r for function in functions for r in self._code.values.results(function)]
        return inputs

    def _computes(self, origin: Place) -> bool:
        """Whether Python's own syntax builds an op here."""
        match node := origin.node:
            case ast.BinOp(left, _, right):
                listed = next(filter(self.is_container, map(origin.at, (left, right))), None)
                return not (listed and self._joins(origin, listed))
            case ast.Subscript(value, ctx=ast.Load()):
                return not self.is_container(origin.at(value))
            case ast.Compare(_, operators):
                return isinstance(operators[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            case ast.UnaryOp(operator):
                return not isinstance(operator, ast.Not)
            case ast.Call():
                reads = origin.called_method in ("read_value", "value", "sparse_read")
                return reads or _applies_operators(origin)
        parent = origin.parent
        if isinstance(parent, ast.AugAssign) and parent.target is node:
            given = origin.at(parent.value)
            return not (self.is_container(given) and type(parent.op) is ast.Add and self.of(given))
        return False

    def _joins(self, operation: Place, listed: Place, seen: frozenset[Place] = frozenset()) -> bool:
        """Whether it repeats, joins or formats this operand, which is a container.

        With a tensor, a list of numbers is only a number.
        """
        node = operation.node
        assert isinstance(node, ast.BinOp)
        is_left = listed.node is node.left
        other = operation.at(node.right if is_left else node.left)
        is_extended = isinstance(node.op, ast.Add) and bool(self.of(listed))
        is_formatted = isinstance(node.op, ast.Mod) and is_left
        return is_extended or is_formatted or self.is_container(other, seen) or not self.of(other)

    def is_container(self, value: Place, seen: frozenset[Place] = frozenset()) -> bool:
        """Whether it surely is a list, tuple, dict or string."""
        return all(
            origin in seen or self._makes_container(origin, seen | {origin})
            for origin in self._code.values.origins(value)
        )

    def is_flat_list(self, value: Place) -> bool:
        """Whether it surely is a list that was looked up, filtered or written out flat."""
        for origin in self._code.values.origins(value):
            items = getattr(origin.node, "elts", [getattr(origin.node, "elt", None)])
            is_flat = not any(self.is_container(origin.at(item)) for item in items if item)
            is_listed = isinstance(origin.node, ast.List | ast.ListComp)
            if not (is_flat and (is_listed or self._code.role(origin) is Role.LOOKUP)):
                return False
        return True

    def may_be_container(self, value: Place) -> bool:
        origins = self._code.values.origins(value)
        return any(self._code.role(o) not in (Role.APPLY, Role.GROUP) for o in origins)

    def _makes_container(self, origin: Place, seen: frozenset[Place]) -> bool:
        match node := origin.node:
            case ast.BinOp(left) if self.is_container(origin.at(left), seen):
                return self._joins(origin, origin.at(left), seen)
            case ast.Subscript(left, ast.Slice()):
                return self.is_container(origin.at(left), seen)
            case ast.Constant(str()):
                return True
        is_lookup = isinstance(node, ast.Call) and self._code.role(origin) is Role.LOOKUP
        return isinstance(node, _CONTAINERS) or is_lookup or origin.called_builtin in _LISTING


def _applies_operators(call: Place) -> bool:
    """Or a function that it is given, unless that only reads an attribute."""
    first = call.arguments[0].node if call.arguments else None
    is_reading = isinstance(first, ast.Lambda) and isinstance(first.body, ast.Attribute)
    return not is_reading and bool(_COMPUTING.fullmatch(call.called_builtin or call.called_api))


def _is_plain(origin: Place) -> bool:
    """Text and truth values hold no tensor, whatever they were made from."""
    match origin.node:
        case ast.JoinedStr() | ast.Compare() | ast.BinOp(ast.Constant(str()), ast.Mod()):
            return True
    return origin.called_method == "format" or origin.called_builtin in ("print", "isinstance")
