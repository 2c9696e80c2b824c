"""Finds the types of an expression from those of the values that it can have come from."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.constants import Constants
from tfmigrate.codemods.analysis.origins.calls import is_wrapped
from tfmigrate.codemods.analysis.origins.targets import fetched_into, is_count, iterated_into
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.analysis.types import library
from tfmigrate.codemods.analysis.types.array_calls import ArrayCall
from tfmigrate.codemods.analysis.types.domain import (
    FLOAT,
    FLOATING,
    INTEGER,
    SEQUENCES,
    SHAPE,
    UNKNOWN,
    Kind,
    Type,
    Types,
    item_of,
    operation,
)
from tfmigrate.codemods.analysis.values import Values
from tfmigrate.codemods.syntax.tree import dotted

_LITERALS: dict[type, Type] = {
    **dict.fromkeys((ast.List, ast.ListComp), Type(Kind.LIST)),
    **dict.fromkeys((ast.Dict, ast.DictComp), Type(Kind.DICT)),
    **dict.fromkeys((ast.Set, ast.SetComp), Type(Kind.SET)),
    **dict.fromkeys((ast.JoinedStr, str, bytes), Type(Kind.TEXT)),
    **dict.fromkeys((ast.Lambda, ast.FunctionDef, ast.ClassDef), Type(Kind.OBJECT)),
    **dict.fromkeys((int, bool), INTEGER),
    ast.Tuple: Type(Kind.TUPLE),
    float: FLOAT,
    **dict.fromkeys((type(None), ast.Return), Type(Kind.NONE)),
}


@dataclass(eq=False)
class Premises:
    """What a caller knows of a file from outside it."""

    # Of imported constants by their resolved names, and of flags as `FLAGS.name`.
    types: Mapping[str, Types] = field(default_factory=dict)
    is_python2: bool = False
    owns_attributes: bool = False  # No other file assigns the attributes of its objects.


class TypeFinder:
    """Every rule here goes type by type, so that the solver's answers can only grow."""

    def __init__(self, values: Values, constants: Constants, premises: Premises) -> None:
        self._values, self._constants, self._premises = values, constants, premises
        self._ask = Solver().question(self._infer, frozenset[Type](), frozenset.union)
        self._is_changed = values.gathering(lambda origin: [values.may_change(origin)])

    def of(self, place: Place) -> Types:
        return Types(self._ask(place) or [UNKNOWN])

    def before(self, target: Place) -> Types:
        """What the target of `+=` or the like held."""
        return Types(self._before(target) or [UNKNOWN])

    def _before(self, target: Place) -> set[Type]:
        if isinstance(target.node, ast.Subscript):
            return set(self._subscript(target, target.node))
        held = self._values.held(target)
        return {each for p in held for each in ([UNKNOWN] if p == target else self._ask(p))}

    def _infer(self, place: Place) -> frozenset[Type]:
        node = place.node
        if self._premises.types and isinstance(node, ast.Name | ast.Attribute):
            flag = ".".join((dotted(node) or "").split(".")[-2:])
            for name in (place.module.resolve(node) or "", flag):
                if name in self._premises.types:
                    return self._premises.types[name]
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            # What is stored in an array takes the array's type.
            wholes = self._ask(place.at(node.value))
            if not any(whole.kind in (*SEQUENCES, Kind.DICT) for whole in wholes):
                return frozenset(self._subscript(place, node))
        found: set[Type] = set()
        for earlier in self._values.step(place):
            found.update(self._made_at(place) if earlier == place else self._ask(earlier))
        return frozenset(found)

    def _made_at(self, origin: Place) -> Iterable[Type]:
        node = origin.node
        literal = type(node.value) if isinstance(node, ast.Constant) else type(node)
        if literal in _LITERALS and not is_wrapped(node):
            return [_LITERALS[literal]]
        if isinstance(getattr(node, "ctx", None), ast.Store):
            return self._target(origin)
        match node:
            case ast.Call():
                return self._call(origin, node)
            case ast.BinOp():
                return self._operation(self._ask(origin.at(node.left)), origin, node.op, node.right)
            case ast.UnaryOp(ast.USub() | ast.UAdd()):
                return self._ask(origin.at(node.operand))
            case ast.Subscript():
                return self._subscript(origin, node)
            case ast.Name() | ast.Attribute() if api := origin.module.api(node):
                return [library.VALUES.get(api, UNKNOWN)]
            case ast.Attribute(attr="shape"):
                return [SHAPE]
            case ast.Attribute(attr="T" | "value" | "dims"):
                return (_member(whole, node.attr) for whole in self._ask(origin.at(node.value)))
        return [UNKNOWN]

    def _operation(
        self, lefts: Iterable[Type], at: Place, operator: ast.operator, right: ast.expr
    ) -> Iterator[Type]:
        floors = self._premises.is_python2
        # A negative exponent turns integers into a float.
        may_invert = isinstance(operator, ast.Pow) and not isinstance(right, ast.Constant)
        for left in lefts:
            for other in self._ask(at.at(right)):
                result = operation(left, operator, other, floors)
                is_open = may_invert and result.is_integral and result.kind is not Kind.TENSOR
                yield Type(rank=result.rank, is_exact=result.is_exact) if is_open else result
                if UNKNOWN in (left, other):  # Beside a number, it may well be one too.
                    yield from {left, other} & {FLOAT if result.is_floating else INTEGER}

    def _target(self, target: Place) -> Iterable[Type]:
        """A target that gets no expression's whole value."""
        parent = target.parent
        if isinstance(parent, ast.AugAssign):
            return self._operation(self._before(target), target, parent.op, parent.value)
        if source := iterated_into(target):
            return (
                [INTEGER]
                if source.called_builtin in ("range", "xrange")
                else self._unpacked(source)
            )
        if is_count(target):
            return [INTEGER]
        if fetched := fetched_into(target):
            return map(_fetched, self._ask(fetched))
        if isinstance(parent, ast.Tuple | ast.List) and (
            whole := target.module.assigned_value(parent)
        ):
            return self._unpacked(target.at(whole))
        return [UNKNOWN]

    def _unpacked(self, whole: Place) -> Iterator[Type]:
        """The items that iterating gives."""
        for each in self._ask(whole):
            yield UNKNOWN if each.kind is Kind.DICT else self._item(whole, each)

    def _item(self, whole: Place, each: Type) -> Type:
        has_numbers = each.kind is Kind.LIST and each.holds in (Kind.INTEGER, Kind.DIMENSION)
        return UNKNOWN if has_numbers and any(self._is_changed(whole)) else item_of(each)

    def _subscript(self, place: Place, node: ast.Subscript) -> Iterator[Type]:
        whole = place.at(node.value)
        is_where = whole.called_api == "numpy.where" and len(getattr(node.value, "args", ())) == 1
        if is_where or whole.called_api == "numpy.nonzero" or whole.called_method == "nonzero":
            yield Type(Kind.ARRAY, "int64", 1, True)
            return
        for each in self._ask(whole):
            if isinstance(node.slice, ast.Slice):
                is_other_list = (
                    each.holds is not Kind.UNKNOWN and self._item(whole, each) == UNKNOWN
                )
                yield Type(each.kind) if is_other_list else each
            elif each.kind is Kind.DICT and each.holds is Kind.TENSOR:
                yield Type(Kind.SPARSE if self._is_sparse(whole, node.slice) else Kind.TENSOR)
            elif each.rank:
                yield from self._indexed(each, place.at(node.slice))
            else:
                yield self._item(whole, each)

    def _indexed(self, array: Type, indices: Place) -> set[Type]:
        results, node = {array}, indices.node
        for index in node.elts if isinstance(node, ast.Tuple) else [node]:
            literal = index.value if isinstance(index, ast.Constant) else 0
            if literal is None or indices.module.api(index) in ("numpy.newaxis", "tf.newaxis"):
                results = {each.with_rank(each.rank + 1) for each in results}
            elif not isinstance(index, ast.Slice) and literal is not ...:
                results = {
                    each.with_rank(each.rank - 1 + min(given.rank, 1), given.dtype == "int")
                    for each in results
                    for given in self._ask(indices.at(index))
                }
        return results

    def _is_sparse(self, features: Place, key: ast.expr) -> bool:
        """Whether a parsing call behind the features has a `VarLenFeature` under this key."""
        origins = self._values.origins
        for origin in origins(features):
            unpacked = origin.module.assigned_value(origin.parent or origin.node)
            call = unpacked if isinstance(origin.node, ast.Name) else origin.node
            given = (
                [*call.args, *(k.value for k in call.keywords)] if type(call) is ast.Call else []
            )
            for spec in (spec for argument in given for spec in origins(origin.at(argument))):
                if isinstance(spec.node, ast.Dict):
                    for name, feature in zip(spec.node.keys, spec.node.values, strict=True):
                        same = name is None or ast.dump(name) == ast.dump(key)
                        if same and spec.at(feature).called_api.endswith("VarLenFeature"):
                            return True
        return False

    def _call(self, place: Place, call: ast.Call) -> Iterable[Type]:
        builtin, api = place.called_builtin, place.module.library_name(call.func)
        api = library.public_op(api)
        if self._premises.is_python2 and (builtin or api) in library.FLOATS_ON_PYTHON2:
            return [FLOAT]
        if (builtin == "abs" or (builtin in ("min", "max") and len(call.args) > 1)) and call.args:
            return (each for argument in call.args for each in self._ask(place.at(argument)))
        if api in ("numpy.int", "numpy.float"):  # These were Python's own.
            builtin = api.removeprefix("numpy.")
        if builtin in library.BUILTINS:
            return [library.BUILTINS[builtin]]
        if api == "tf.py_func" and len(call.args) > 2:
            is_list = isinstance(call.args[2], ast.List | ast.Tuple)
            return [Type(Kind.LIST, holds=Kind.TENSOR) if is_list else Type(Kind.TENSOR)]
        if api.startswith(("numpy.", "tf.")):
            return ArrayCall(place, api, self._ask, self._constants).results()
        if self._values.classes_of(place):
            return [Type(Kind.OBJECT)]
        return self._method(place, call) if place.called_method else [library.result_of(api)]

    def _method(self, place: Place, call: ast.Call) -> Iterable[Type]:
        method = place.called_method
        if method in library.METHODS:
            return [library.METHODS[method]]
        if method in ("run", "eval", "numpy"):
            fetched = argument_at(call, 0, "fetches") if method == "run" else place.receiver.node
            return map(_fetched, self._ask(place.at(fetched))) if fetched else [UNKNOWN]
        if method in library.ARRAY_METHODS or method == "astype":
            results = ArrayCall(place, f"numpy.{method}", self._ask, self._constants).results()
            return (r._replace(kind=Kind.ARRAY) if method == "astype" else r for r in results)
        takes_values = bool(call.args) and not isinstance(call.args[0], ast.Constant)
        if method == "decode" and takes_values and len(call.args) == 2:  # A slim decoder.
            return [Type(Kind.LIST, holds=Kind.TENSOR)]
        if method == "read" and takes_values:  # A reader takes a queue, and a file a size.
            given = self._ask(place.at(call.args[0]))
            return (UNKNOWN if each.is_integral else library.TENSORS for each in given)
        return (
            each if each.kind is Kind.DATASET and method not in library.ENDS_DATASET else UNKNOWN
            for each in self._ask(place.receiver)
        )


def _member(whole: Type, name: str) -> Type:
    if name == "T":
        return whole if whole.kind in (Kind.ARRAY, Kind.UNKNOWN) else UNKNOWN
    if name == "dims":
        return Type(Kind.LIST, holds=Kind.DIMENSION) if whole.kind is Kind.SHAPE else UNKNOWN
    return INTEGER if whole.kind is Kind.DIMENSION else UNKNOWN


def _fetched(tensor: Type) -> Type:
    return Type(dtype=FLOATING * tensor.is_floating, rank=tensor.rank)
