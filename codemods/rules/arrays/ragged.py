"""Lists whose items can differ in shape. NumPy made arrays of objects from them until 1.24.

Evidence crosses functions and files as clues, by the function's name. The shim's `array` gives the
usual result for regular data, so a wrong clue costs a longer line and never a value.
"""

import ast
import re
from collections.abc import Iterable, Iterator

from tfmigrate.codemods.syntax.scopes import Function

from .layouts import Layouts
from .origins import Origins, argument, callee_name

# "f(1)" and "f(data)" stand for an argument of `f`, and "f()" for its result.
Clues = frozenset[str]
SHOWN = "shown"
_NONE: Clues = frozenset()
_SHOWN: Clues = frozenset({SHOWN})

_DEEPEST = 40
_ANY_LENGTH = re.compile(r"split|\w*tokeni[sz]e\w*|findall|imread|mfcc|nonzero|argwhere")
_LISTS_OF_ANY_LENGTH = {"get_weights", "texts_to_sequences", "trainable_variables", "gradients"}
# The place of the list among the arguments, and that of the dtype.
_TAKERS = {
    **dict.fromkeys(("array", "asarray"), (0, 1)),
    **dict.fromkeys(("reshape", "shape", "transpose", "random.permutation"), (0, -1)),
    "save": (1, -1),
}


def _union(groups: Iterable[Clues]) -> Clues:
    return _NONE.union(*groups)


def is_plain_conversion(origins: Origins, call: ast.Call) -> bool:
    return origins.api(call.func) in ("numpy.array", "numpy.asarray")


class Raggedness:
    def __init__(self, origins: Origins, layouts: Layouts) -> None:
        self._origins, self._layouts = origins, layouts
        self._known: dict[ast.AST, Clues] = {}
        self._depth = 0

    def conversions(self) -> Iterator[tuple[ast.Call, ast.expr, Clues]]:
        """Each call that makes an array of a list, the list, and what would make that ragged."""
        module = self._origins.module
        for node, qualified in module.references:
            places = _TAKERS.get(qualified[6:]) if qualified.startswith("numpy.") else None
            call = module.tree.call_of(node) if places else None
            if places and call and not argument(call, places[1], "dtype"):
                data = argument(call, places[0])
                if data and (clues := self.of(data)):
                    yield call, data, clues

    def conditions(self, clue: str) -> Clues:
        """What would make the clue hold, by this file's calls or functions."""
        name, _, place = clue[:-1].partition("(")
        if not place:
            return _union(map(self.of, self._origins.returns.get(name, ())))
        position = int(place) if place.isdigit() else -1
        calls = self._origins.calls.get(name, ())
        return _union(self.of(argument(call, position, place)) for call in calls)

    def of(self, node: ast.expr | None) -> Clues:
        if node is None or type(node) is ast.Constant or self._depth > _DEEPEST:
            return _NONE
        if node not in self._known:
            self._known[node] = _NONE
            self._depth += 1
            self._known[node] = self._infer(node)
            self._depth -= 1
        return self._known[node]

    def _infer(self, node: ast.expr) -> Clues:
        origins = self._origins
        match node:
            case ast.Name() | ast.Attribute():
                if any(map(self._varies, origins.appended(node))):
                    return _SHOWN
                return _union(map(self._bound, origins.binders(node)))
            case ast.ListComp() | ast.GeneratorExp():
                return _SHOWN if self._varies(node.elt) else _NONE
            case ast.List() | ast.Tuple():
                return _SHOWN if self._is_mixed(node.elts) else _NONE
            case ast.Subscript(whole, ast.Slice()):
                return self.of(whole)
            case ast.BinOp(left, ast.Add(), right):
                return self.of(left) | self.of(right)
            case ast.Call():
                return self._result(node)
        return _NONE

    def _result(self, call: ast.Call) -> Clues:
        origins, name = self._origins, callee_name(call)
        if origins.is_builtin(call, "zip"):
            are_flat = all(self._layouts.of(a)[:2] == (1, True) for a in call.args)
            return _SHOWN if len(call.args) > 1 and not are_flat else _NONE
        if origins.is_builtin(call, "list", "tuple", "sorted") or name in ("sample", "run"):
            return self.of(argument(call, 0))
        if name in _LISTS_OF_ANY_LENGTH:
            return _SHOWN
        is_library = origins.api(call.func).startswith(("numpy.", "tf.", "slim."))
        return _NONE if is_library or not name else frozenset({f"{name}()"})

    def _bound(self, binder: ast.AST) -> Clues:
        parents = self._origins.module.tree.parents
        if not isinstance(binder, ast.arg):
            whole = self._origins.module.assigned_value(parents[binder])
            value = self._origins.value(binder)
            if value is None and isinstance(whole, ast.Call):
                returned = self._origins.returned(whole)
                place = getattr(parents[binder], "elts", [binder]).index(binder)
                parts = (r.elts[place : place + 1] for r in returned if isinstance(r, ast.Tuple))
                return _union(self.of(part[0]) for part in parts if part)
            return self.of(value)
        function = parents[parents[binder]]
        if not isinstance(function, Function):
            return _NONE
        parameters = [p for p in function.args.args if p.arg not in ("self", "cls")]
        is_constructor = function.name == "__init__"
        name = getattr(parents[function], "name", "") if is_constructor else function.name
        places = [binder.arg, *([parameters.index(binder)] if binder in parameters else [])]
        return frozenset(f"{name}({place})" for place in places)

    def _is_mixed(self, items: list[ast.expr]) -> bool:
        """A record such as `[image, label]`: an array beside something that need not be one."""
        arrays = [self._is_array(item) for item in items]
        return any(arrays) and not all(arrays)

    def _is_array(self, node: ast.expr) -> bool:
        return bool(self._layouts.of(node).rank) or any(
            isinstance(made, ast.Call) and callee_name(made) in ("imread", "resize", "reset")
            for made in self._made(node)
        )

    def _made(self, node: ast.expr) -> list[ast.expr | None]:
        if isinstance(node, ast.Name):
            return [self._origins.value(binder) for binder in self._origins.binders(node)]
        return [node]

    def _varies(self, item: ast.expr, depth: int = 0) -> bool:
        """Whether the items that this expression gives can differ in shape, or are ragged."""
        origins = self._origins
        if depth > 3:
            return False
        for made in self._made(item):
            match made:
                case ast.List(elts=[]) if made is not item and origins.appended(item):
                    return True
                case ast.List() | ast.Tuple() if self._is_mixed(made.elts):
                    return True
                case ast.ListComp(generators=[loop, *_]):
                    if loop.ifs or self._is_item(loop.iter) or self._varies(loop.iter, depth + 1):
                        return True
                case ast.Call(args=given) if given and (
                    origins.is_builtin(made, "list", "map") or is_plain_conversion(origins, made)
                ):
                    data = given[-1] if callee_name(made) == "map" else given[0]
                    if self._varies(data, depth + 1):
                        return True
                case ast.Call():
                    if _ANY_LENGTH.fullmatch(callee_name(made)) or any(
                        self._varies(value, depth + 1) for value in origins.returned(made)
                    ):
                        return True
        return False

    def _is_item(self, node: ast.expr) -> bool:
        """Whether an outer loop gives this, as it gives a sentence of a text."""
        return any(map(self._origins.iterated, self._origins.binders(node)))
