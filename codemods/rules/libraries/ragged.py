"""Lists whose items can differ in shape. NumPy made arrays of objects from them until 1.24.

Evidence crosses functions and files as clues, by the function's name. The shim's `array` gives the
usual result for regular data, so a wrong clue costs a longer line and never a value.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import ModuleFacts
from tfmigrate.codemods.analysis.flow.mutation import appended_to
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.origins.targets import fetched_into, iterated_into
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function


class Clue(NamedTuple):
    """That a function's result, or one of its arguments, can be ragged."""

    function: str
    parameter: int | str | None = None  # A position or a keyword; None for the result.


Clues = frozenset[Clue]
SHOWN = Clue("")  # It holds without any other.
_NONE: Clues = frozenset()
_SHOWN: Clues = frozenset({SHOWN})

_ANY_LENGTH = re.compile(r"split|\w*tokeni[sz]e\w*|findall|imread|mfcc|nonzero|argwhere")
_LISTS_OF_ANY_LENGTH = {"get_weights", "texts_to_sequences", "trainable_variables", "gradients"}
# The place of the list among the arguments, and that of the dtype.
_TAKERS: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys(("array", "asarray"), (0, 1)),
    **dict.fromkeys(("reshape", "shape", "transpose", "random.permutation"), (0, None)),
    "save": (1, None),
}


def _union(groups: Iterable[Clues]) -> Clues:
    return _NONE.union(*groups)


def callee_name(call: ast.AST) -> str:
    callee = getattr(call, "func", None)
    return callee.attr if type(callee) is ast.Attribute else getattr(callee, "id", "")


def is_plain_conversion(call: Place) -> bool:
    callee = getattr(call.node, "func", call.node)
    return call.module.library_name(callee) in ("numpy.array", "numpy.asarray")


def answerable(module: Module) -> frozenset[tuple[str, bool]]:
    """The functions of whose result (True) or arguments (False) the file can tell."""
    defined = {(function.name, True) for function in module.tree.nodes(ast.FunctionDef)}
    called = {callee_name(call) for call in module.tree.nodes(ast.Call)}
    return frozenset(defined.union((name, False) for name in called))


class Raggedness:
    def __init__(self, facts: ModuleFacts) -> None:
        self._facts, self._values, self._module = facts, facts.values, facts.module
        self._clues = Solver().question(self._find_clues, _NONE, frozenset.union)
        self._varies = Solver().question(self._can_vary, False, max)
        self._is_array = facts.values.gathering(
            lambda origin: [callee_name(origin.node) in ("imread", "resize", "reset")]
        )

    def conversions(self) -> Iterator[tuple[ast.Call, ast.expr, Clues]]:
        """Each call that makes an array of a list, the list, and what would make that ragged."""
        for node, qualified in self._module.references:
            places = _TAKERS.get(qualified[6:]) if qualified.startswith("numpy.") else None
            call = self._module.tree.call_of(node) if places else None
            if places and call and not argument_at(call, places[1], "dtype"):
                data = argument_at(call, places[0])
                if data and (clues := self._of(data)):
                    yield call, data, clues

    def conditions(self, clue: Clue) -> Clues:
        """What would make the clue hold, by this file's calls or functions."""
        named, parameter = self._named[clue.function], clue.parameter
        if parameter is None:
            functions = (f for f in named if isinstance(f, Function))
            return _union(self._of(result.value) for f in functions for result in returns_of(f))
        position = parameter if isinstance(parameter, int) else None
        calls = (call for call in named if isinstance(call, ast.Call))
        return _union(self._of(argument_at(call, position, str(parameter))) for call in calls)

    @cached_property
    def _named(self) -> dict[str, list[ast.AST]]:
        """The file's functions and calls."""
        named: dict[str, list[ast.AST]] = defaultdict(list)
        for function in self._module.tree.nodes(ast.FunctionDef):
            named[function.name].append(function)
        for call in self._module.tree.nodes(ast.Call):
            named[callee_name(call)].append(call)
        return named

    def _of(self, node: ast.expr | None) -> Clues:
        return self._clues(self._facts.at(node)) if node else _NONE

    def _find_clues(self, place: Place) -> Clues:
        if any(self._varies(place.at(item)) for item in appended_to(*place)):
            return _SHOWN
        steps = self._values.step(place)
        return _union(self._made_at(p) if p == place else self._clues(p) for p in steps)

    def _made_at(self, origin: Place) -> Clues:
        match node := origin.node:
            case ast.ListComp() | ast.GeneratorExp():
                return _SHOWN if self._varies(origin.at(node.elt)) else _NONE
            case ast.List() | ast.Tuple():
                return _SHOWN if self._is_mixed(node.elts) else _NONE
            case ast.Subscript(whole, ast.Slice()):
                return self._of(whole)
            case ast.BinOp(left, ast.Add(), right):
                return self._of(left) | self._of(right)
            case ast.Call():
                return self._result(origin, node)
            case ast.arg():
                return self._parameter(node)
        fetched = fetched_into(origin)
        return self._clues(fetched) if fetched else _NONE

    def _result(self, place: Place, call: ast.Call) -> Clues:
        name = callee_name(call)
        if place.called_builtin == "zip":
            are_flat = all(self._facts.types_of(given).exact_rank == 1 for given in call.args)
            return _SHOWN if len(call.args) > 1 and not are_flat else _NONE
        if place.called_builtin in ("list", "tuple", "sorted") or name in ("sample", "run"):
            return self._of(argument_at(call, 0))
        if name in _LISTS_OF_ANY_LENGTH:
            return _SHOWN
        is_library = self._module.library_name(call.func).startswith(("numpy.", "tf.", "slim."))
        return _NONE if is_library or not name else frozenset({Clue(name)})

    def _parameter(self, parameter: ast.arg) -> Clues:
        parents = self._module.tree.parents
        function = parents[parents[parameter]]
        if not isinstance(function, Function):
            return _NONE
        parameters = [p for p in function.args.args if p.arg not in ("self", "cls")]
        is_constructor = function.name == "__init__"
        name = getattr(parents[function], "name", "") if is_constructor else function.name
        by_position = [Clue(name, i) for i, other in enumerate(parameters) if other is parameter]
        return frozenset([Clue(name, parameter.arg), *by_position])

    def _is_mixed(self, items: list[ast.expr]) -> bool:
        """A record such as `[image, label]`: an array beside something that need not be one."""
        facts = self._facts
        arrays = [
            facts.types_of(item).rank or any(self._is_array(facts.at(item))) for item in items
        ]
        return any(arrays) and not all(arrays)

    def _can_vary(self, item: Place) -> bool:
        """Whether the items that this expression gives can differ in shape, or are ragged."""
        is_filled = getattr(self._module.assigned_value(item.node), "elts", None) == []
        return bool(is_filled and appended_to(*item)) or any(
            self._makes_varying(p) if p == item else self._varies(p)
            for p in self._values.step(item)
        )

    def _makes_varying(self, origin: Place) -> bool:
        match made := origin.node:
            case ast.List() | ast.Tuple():
                return self._is_mixed(made.elts)
            case ast.ListComp(generators=[loop, *_]):
                source = origin.at(loop.iter)
                # An outer loop gives this one's items, as it gives a sentence of a text.
                is_item = any(map(iterated_into, self._values.binders(source)))
                return bool(loop.ifs) or is_item or self._varies(source)
            case ast.Call(args=[*_, last]) if origin.called_builtin == "map":
                return self._varies(origin.at(last))
            case ast.Call(args=[first, *_]) if (
                origin.called_builtin == "list" or is_plain_conversion(origin)
            ):
                return self._varies(origin.at(first))
        return bool(_ANY_LENGTH.fullmatch(callee_name(made)))
