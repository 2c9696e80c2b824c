"""How many ops TF 1.15 built for a piece of code. That count was the next draw's seed."""

import ast
import math
import re
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.traits import is_graph_free
from tfmigrate.codemods.analysis.arguments import argument_at, given_values, is_constant
from tfmigrate.codemods.analysis.place import Place

from .axes import has_open_batch, is_matrix
from .code import ProgramCode, call_node
from .op_forms import (
    DROPOUT,
    DROPOUT_IN_BRANCH,
    FILLED_FROM,
    FORMS,
    GLOROT,
    INITIALIZER_SETTINGS,
    INITIALIZERS,
    LAYERS,
    OF_VARIABLE,
    UNIFORM,
    CallForm,
    LayerForm,
    OpCount,
)
from .roles import Role
from .sorts import Sorter

_OF_SCOPES = re.compile(r"reuse_variables|set_\w+")  # These change what `get_variable` builds.
_FREE_BUILTINS = {"print", "len", "isinstance", "str", "repr", "int", "range"}
_FREE_METHODS = {"get_shape", "as_list", "set_shape", "append", "format"}
_NO_OPS = (Role.SEED, Role.SESSION, Role.GRAPH, Role.RESET)
_NONE, _UNKNOWN = OpCount(0), OpCount(None)


class FirstValue(NamedTuple):
    """What gives a variable its first value."""

    given: Place | None
    keyword: str
    default: str


class OpCounter:
    """Counts a node's own ops: not those of its parts, or of the tree's functions that it calls."""

    def __init__(self, code: ProgramCode) -> None:
        self._code, self._sorts, self._constants = code, Sorter(code), code.facts.constants

    def of(self, place: Place) -> OpCount:
        match node := place.node:
            case ast.Call():
                return self._of_call(place)
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                operands = [place.at(left), place.at(right)]
                is_one_op = isinstance(operator, ast.Add | ast.Sub | ast.Mult | ast.Pow)
            case ast.UnaryOp(operator, operand):
                operands, is_one_op = [place.at(operand)], isinstance(operator, ast.USub)
            case ast.Compare(left, _, others):
                operands, is_one_op = list(map(place.at, [left, *others])), False
            case ast.Subscript(whole) | ast.For(_, whole) | ast.comprehension(_, whole):
                return self._of_items(place.at(whole))
            case ast.Starred(whole) | ast.Assign([*_, ast.Tuple() | ast.List()], whole):
                return self._of_items(place.at(whole))
            case _:
                return _NONE
        if not any(map(self._sorts.of, operands)) or _formats(node):
            return _NONE
        is_op = is_one_op and any(map(self._is_tensor, operands))
        return OpCount(_sum(1, *map(self._converted, operands))) if is_op else _UNKNOWN

    def _of_items(self, whole: Place) -> OpCount:
        is_python = not self._sorts.of(whole) or self._sorts.is_container(whole)
        return _NONE if is_python else _UNKNOWN

    def _of_call(self, call: Place) -> OpCount:
        role, api = self._code.role(call), call.called_api
        if role in _NO_OPS or (role is Role.PYTHON and self._is_free(call)):
            return _NONE
        if api in LAYERS:
            return self._of_layer(call, LAYERS[api])
        match api:
            case "tf.Variable":
                return self._of_variable(call)
            case "tf.get_variable":
                given = _given(call, "name shape dtype initializer", "trainable")
                start = self._of_start(call, self._size(given.get("shape"))) if given else _UNKNOWN
                return start._replace(total=_sum(start.total, OF_VARIABLE))
            case "tf.zeros" | "tf.ones":
                given = _given(call, "shape dtype")
                return OpCount(_filling(self._size(given.get("shape"))))
            case "tf.nn.dropout":
                return self._of_dropout(call)
            case "tf.layers.dropout":
                return self._of_dropout_layer(call)
            case "tf.cast":
                return self._of_cast(call)
        forms = (form for name, form in FORMS.items() if re.fullmatch(rf"tf\.(?:{name})", api))
        return self._of_form(call, form) if (form := next(forms, None)) else _UNKNOWN

    def _is_free(self, call: Place) -> bool:
        """Whether a call that is no op of TensorFlow's builds none in passing."""
        if call.called_builtin in _FREE_BUILTINS or call.called_method in _FREE_METHODS:
            return True
        callees, api = self._code.callees(call), call.called_api
        if all(isinstance(callee.node, ast.FunctionDef) for callee in callees):
            return True
        if _OF_SCOPES.fullmatch(call.called_method):
            return False
        if any(c.called_api.startswith(("tf.", "slim.")) for c in callees):
            return False  # An initializer or regularizer is called.
        is_tensorflows = api.startswith(("tf.", "slim.")) and not is_graph_free(api)
        operands = [*call.arguments, *([call.receiver] if call.called_method else [])]
        return not any(map(self._sorts.of, operands)) and not (
            is_tensorflows and any(map(self._code.values.functions, call.arguments))
        )

    def _of_form(self, call: Place, form: CallForm) -> OpCount:
        given = _given(call, f"{form.operands} {form.settings}", *["dtype", "seed"] * form.draws)
        settings = (given[name] for name in form.settings.split() if name in given)
        if not given or any(map(self._sorts.of, settings)):
            return _UNKNOWN
        if form.draws and not self._is_float(given.get("dtype")):
            return _UNKNOWN
        operands = (given.get(name.partition("|")[0]) for name in form.operands.split())
        converted = _sum(*(self._converted(value) if value else 1 for value in operands))
        return OpCount(_sum(converted, form.ops), converted if form.draws else None)

    def _of_variable(self, call: Place) -> OpCount:
        """A value that reads another variable was put behind a check of that."""
        value = _given(call, "initial_value trainable", "dtype").get("initial_value")
        if not value or self._code.holds_variable(value) or self._code.values.functions(value):
            return _UNKNOWN
        return OpCount(_sum(self._converted(value), OF_VARIABLE))

    def _of_dropout(self, call: Place) -> OpCount:
        is_v1 = ".compat.v1." in (call.module.resolve(call_node(call).func) or "")
        given = _given(call, "x keep_prob" if is_v1 else "x rate", "rate", "seed")
        share = given.get("keep_prob") or given.get("rate")
        if not (share and self._is_tensor(given["x"])):
            return _UNKNOWN
        if self._is_tensor(share):
            if any(self._code.role(o) is not Role.INPUT for o in self._code.values.origins(share)):
                return _UNKNOWN  # A constant that keeps all would leave no op.
            first = 2 * ("keep_prob" in given)
        elif isinstance(number := self._constants.of(share), int | float):
            if number == ("keep_prob" in given):
                return _NONE
            first = 1
        else:
            return _UNKNOWN
        return OpCount(_sum(first, DROPOUT.total), _sum(first, DROPOUT.before_draw))

    def _of_dropout_layer(self, call: Place) -> OpCount:
        """A fed `training` put the dropout in a branch."""
        given = _given(call, "inputs rate", "training", "seed")
        rate, flag = self._constants.of(given.get("rate")), given.get("training")
        if not (flag and isinstance(rate, float) and 0 < rate < 1):
            return _UNKNOWN
        is_fed = all(self._code.role(o) is Role.INPUT for o in self._code.values.origins(flag))
        is_open = has_open_batch(self._code.values, given["inputs"])
        return DROPOUT_IN_BRANCH if is_fed and is_open else _UNKNOWN

    def _of_cast(self, call: Place) -> OpCount:
        """A tensor that has the type already is only passed on."""
        given = _given(call, "x dtype")
        had = given and self._is_tensor(given["x"]) and self._dtype(given["x"])
        wanted = self._constants.dtype(given.get("dtype"))
        are_known = all(re.fullmatch(r"(float|int)(32|64)", str(each)) for each in (had, wanted))
        return OpCount(int(had != wanted)) if are_known else _UNKNOWN

    def _dtype(self, tensor: Place) -> str:
        made, seen = self._code.values.origin(tensor) or tensor, set[Place]()
        while made.called_api == "tf.reshape" and call_node(made).args and made not in seen:
            seen.add(made)
            made = self._code.values.origin(made.arguments[0]) or made.arguments[0]
        is_one_hot = made.called_api == "tf.one_hot" and len(made.arguments) == 2
        return "float32" if is_one_hot else self._code.facts.types.of(tensor).dtype

    def _of_layer(self, call: Place, layer: LayerForm) -> OpCount:
        given = _given(call, layer.parameters, layer.activation, layer.initializer, "scope")
        if not (given and self._is_tensor(given["inputs"])):
            return _UNKNOWN
        kernel = self._of_start(call, None)
        bias = _filling(self._size(given.get(layer.parameters.split()[1])))
        # On more than two axes, a dense layer reshapes.
        is_plain = "conv" in call.called_api or is_matrix(self._code.values, given["inputs"])
        own = _sum(layer.ops, self._of_activation(call, given.get(layer.activation)))
        return kernel._replace(
            total=_sum(kernel.total, bias, 2 * OF_VARIABLE, own) if is_plain else None
        )

    def _of_activation(self, layer: Place, given: Place | None) -> int | None:
        if not given or is_constant(given.node, None):
            return int(not given and layer.called_api.startswith("slim."))
        is_one_op = re.fullmatch(r"tf\.(nn\.)?(relu6?|elu|sigmoid|tanh)", self._code.library(given))
        return 1 if is_one_op else None

    def start_of(self, call: Place) -> FirstValue | None:
        """For `get_variable` and the layers that are counted."""
        if layer := LAYERS.get(call.called_api):
            keyword, default, leading = layer.initializer, layer.default_initializer, ""
        elif call.called_api == "tf.get_variable":
            keyword, default, leading = "initializer", GLOROT, "name shape dtype initializer"
        else:
            return None
        given = (given_values(call_node(call), leading.split()) or {}).get(keyword)
        return FirstValue(call.at(given) if given else None, keyword, default)

    def _of_start(self, call: Place, size: int | None) -> OpCount:
        start = self.start_of(call)
        if not (start and start.given):
            dtype = call.called_api not in LAYERS and argument_at(call_node(call), 2, "dtype")
            return UNIFORM if self._is_float(call.at(dtype) if dtype else None) else _UNKNOWN
        made = start.given
        name = made.called_api.rpartition(".")[2]
        if not (made.called_api.startswith(("tf.", "slim.")) and "_initializer" in name):
            return _UNKNOWN
        if name in ("zeros_initializer", "ones_initializer"):
            return OpCount(_filling(size))
        node = call_node(made)
        is_plain = all(keyword.arg in INITIALIZER_SETTINGS for keyword in node.keywords)
        is_short = len(node.args) <= (0 if re.match("xavier|glorot|variance", name) else 2)
        if not (is_plain and is_short) or any(map(self._sorts.of, made.arguments)):
            return _UNKNOWN
        counts = (count for names, count in INITIALIZERS.items() if re.fullmatch(names, name))
        return next(counts, _UNKNOWN)

    def _is_float(self, dtype: Place | None) -> bool:
        return not dtype or self._constants.dtype(dtype) in ("float32", "float64")

    def _size(self, shape: Place | None) -> int | None:
        sizes = self._constants.shape(shape)
        return None if sizes is None else math.prod(sizes)

    def _converted(self, value: Place) -> int | None:
        """A Python value becomes one constant."""
        if self._is_tensor(value):
            return 0
        return None if self._sorts.of(value) else 1

    def _is_tensor(self, value: Place) -> bool:
        """Whether it surely is one tensor or variable."""
        return all(
            self._sorts.of(origin)
            and (origin.called_api or not self._sorts.is_container(origin))
            and (origin.called_api.startswith(("tf.", "slim.")) or _is_operation(origin))
            for origin in self._code.values.origins(value)
        )


def _given(call: Place, parameters: str, *keywords: str) -> dict[str, Place]:
    """The arguments; none at all if the call has any but these and `name`."""
    names = [name.split("|") for name in parameters.split()]
    node, first = call_node(call), {name: each[0] for each in names for name in each}
    values = given_values(node, [each[0] for each in names]) or {}
    is_plain = len(node.args) <= len(names) and values.keys() <= {*first, *keywords, "name"}
    return {first.get(k, k): call.at(value) for k, value in values.items()} if is_plain else {}


def _is_operation(origin: Place) -> bool:
    return isinstance(origin.node, ast.BinOp | ast.UnaryOp) or type(origin.parent) is ast.AugAssign


def _formats(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(getattr(node.left, "value", None), str)


def _filling(size: int | None) -> int | None:
    return None if size is None else 1 if size < FILLED_FROM else 3


def _sum(*counts: int | None) -> int | None:
    return None if None in counts else sum(filter(None, counts))
