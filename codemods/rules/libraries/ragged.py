"""Lists whose items can differ in shape, as far as one file shows. NumPy saves them as objects."""

import ast
import re

from tfmigrate.codemods.analysis.facts import ModuleFacts
from tfmigrate.codemods.analysis.flow.mutation import appended_to
from tfmigrate.codemods.analysis.origins.targets import fetched_into, iterated_into
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver

_ANY_LENGTH = re.compile(r"split|\w*tokeni[sz]e\w*|findall|imread|mfcc|nonzero|argwhere")
_LISTS_OF_ANY_LENGTH = {"get_weights", "texts_to_sequences", "trainable_variables", "gradients"}


def _callee_name(call: ast.AST) -> str:
    callee = getattr(call, "func", None)
    return callee.attr if type(callee) is ast.Attribute else getattr(callee, "id", "")


def _keeps_items(call: Place) -> bool:
    is_conversion = call.called_api in ("numpy.array", "numpy.asarray")
    return is_conversion or call.called_builtin in ("list", "tuple", "sorted")


class Raggedness:
    def __init__(self, facts: ModuleFacts) -> None:
        self._facts, self._values, self._module = facts, facts.values, facts.module
        self.holds = Solver().question(self._is_ragged, False, max)
        self._varies = Solver().question(self._can_vary, False, max)
        self._is_array = facts.values.gathering(
            lambda origin: [_callee_name(origin.node) in ("imread", "resize", "reset")]
        )

    def _is_ragged(self, place: Place) -> bool:
        return any(self._varies(place.at(item)) for item in appended_to(*place)) or any(
            self._makes_ragged(p) if p == place else self.holds(p) for p in self._values.step(place)
        )

    def _makes_ragged(self, origin: Place) -> bool:
        match node := origin.node:
            case ast.ListComp() | ast.GeneratorExp():
                return self._varies(origin.at(node.elt))
            case ast.List() | ast.Tuple():
                return self._is_mixed(node.elts)
            case ast.Subscript(whole, ast.Slice()):
                return self.holds(origin.at(whole))
            case ast.BinOp(left, ast.Add(), right):
                return self.holds(origin.at(left)) or self.holds(origin.at(right))
            case ast.Call(args=[_, _, *_]) if origin.called_builtin == "zip":
                return any(self._facts.types_of(given).exact_rank != 1 for given in node.args)
            case ast.Call(args=[first, *_]) if _keeps_items(origin) or _callee_name(node) == "run":
                return self.holds(origin.at(first))
        fetched = fetched_into(origin)
        return self.holds(fetched) if fetched else _callee_name(node) in _LISTS_OF_ANY_LENGTH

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
            case ast.Call(args=[first, *_]) if _keeps_items(origin):
                return self._varies(origin.at(first))
        return bool(_ANY_LENGTH.fullmatch(_callee_name(made)))
