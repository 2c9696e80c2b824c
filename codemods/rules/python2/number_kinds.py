"""Whether an expression holds integers or floats, where the source shows it."""

import ast
import re
from collections.abc import Iterable, Mapping
from enum import Enum

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted, position

from .evidence import builtin_called, has_future


class Kind(Enum):
    """Of a number, an array or a tensor."""

    INT = "int"
    FLOAT = "float"


def _names(prefix: str, names: str) -> set[str]:
    return {f"{prefix}.{name}" for name in names.split()}


_FLOAT_CONSTANTS = _names("math", "pi e") | _names("numpy", "pi e inf")
_FLOAT_CALLS = {
    *_names("math", "sqrt exp log log10 pow sin cos tan tanh atan atan2 floor ceil fabs hypot"),
    *_names("numpy", "sqrt exp log log2 log10 sin cos tan tanh mean std var average median"),
    *_names("numpy", "floor ceil linspace float float16 float32 float64 double linalg.norm"),
    *_names("numpy", "zeros ones empty eye"),
    *_names("numpy.random", "rand randn random uniform normal"),
    *_names("random", "random uniform gauss"),
    *_names("time", "time clock"),
    *_names("tf", "to_float to_double sqrt rsqrt exp log tanh sigmoid norm global_norm"),
    *_names("tf", "random_normal truncated_normal nn.l2_loss nn.softmax nn.sigmoid nn.tanh"),
}
_LIKE_FIRST_ARGUMENT = {
    *_names("numpy", "sum max min abs square array asarray reshape squeeze transpose"),
    *_names("tf", "reduce_sum reduce_mean reduce_max reduce_min abs square reshape matmul"),
    *_names("tf", "constant Variable squeeze transpose expand_dims"),
}
_FLAG = re.compile(r"""DEFINE_(\w+)\(\s*["'](\w+)["']\s*,\s*([^,]*)""")


def flag_kinds(text: str) -> list[tuple[str, Kind | None]]:
    """A default was never converted to its flag's type, so the two must agree."""
    patterns = {"integer": (r"\d+", Kind.INT), "float": (r"-?\d*(\.\d*|e-?\d+)+", Kind.FLOAT)}
    found = []
    for flag_type, name, default in _FLAG.findall(text):
        pattern, kind = patterns.get(flag_type, ("", None))
        found.append((name, kind if re.fullmatch(pattern, default.strip()) else None))
    return found


def _common(kinds: Iterable[Kind | None]) -> Kind | None:
    found = set(kinds)
    return found.pop() if len(found) == 1 else None


def _arithmetic(left: Kind | None, right: Kind | None) -> Kind | None:
    return Kind.FLOAT if Kind.FLOAT in (left, right) else _common((left, right))


class Kinds:
    def __init__(self, module: Module, outside: Mapping[str, Kind]) -> None:
        """`outside` has imported constants by their resolved names, and flags as `FLAGS.name`."""
        self._module, self._outside = module, outside
        self._true_division = has_future(module, "division")
        self._known: dict[ast.AST, Kind | None] = {}

    def of(self, node: ast.AST) -> Kind | None:
        if node not in self._known:
            self._known[node] = None  # A value that depends on itself is unknown.
            self._known[node] = self._infer(node)
        return self._known[node]

    def of_global(self, name: str) -> Kind | None:
        return _common(map(self._bound, self._module.scopes.bindings(name, self._module.tree.root)))

    def _infer(self, node: ast.AST) -> Kind | None:
        match node:
            case ast.Constant(value=float()):
                return Kind.FLOAT
            case ast.Constant(value=int()):
                return Kind.INT
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self.of(node.operand)
            case ast.BinOp():
                return self._operation(node.op, self.of(node.left), node.right)
            case ast.IfExp():
                return _common((self.of(node.body), self.of(node.orelse)))
            case ast.Call():
                return self._call(node)
            case ast.Subscript() if self._is_shape(node.value):
                return None if isinstance(node.slice, ast.Slice) else Kind.INT
            case ast.Subscript():
                return Kind.FLOAT if self.of(node.value) is Kind.FLOAT else None
            case ast.Name() | ast.Attribute():
                return self._named(node)
        return None

    def _operation(self, op: ast.operator, left: Kind | None, right: ast.expr) -> Kind | None:
        if isinstance(op, ast.Div) and self._true_division:
            return Kind.FLOAT
        kind = _arithmetic(left, self.of(right))
        if isinstance(op, ast.Pow) and kind is Kind.INT and not isinstance(right, ast.Constant):
            return None  # A negative exponent gives a float.
        return kind

    def _is_shape(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            return node.func.attr in ("as_list", "get_shape", "shape")
        return isinstance(node, ast.Attribute) and node.attr == "shape"

    def _call(self, call: ast.Call) -> Kind | None:
        builtin, api = builtin_called(self._module, call), self._module.api(call.func)
        method = call.func.attr if isinstance(call.func, ast.Attribute) and not api else ""
        if builtin in ("int", "long", "len", "ord"):
            return Kind.INT
        if builtin in ("float", "round"):
            return Kind.FLOAT
        if builtin == "abs" or (builtin in ("min", "max") and len(call.args) > 1):
            return _common(map(self.of, call.args))
        if api.startswith(("numpy.", "tf.")) or method == "astype":
            types = [keyword.value for keyword in call.keywords if keyword.arg == "dtype"]
            if method == "astype" or api == "tf.placeholder":
                types += call.args[:1]
            elif re.search(r"\.(?:cast|zeros|ones|empty|(?:as)?array|constant)$", api):
                types += call.args[1:2]
            if types:
                spelled = self._module.code(types[0])
                is_float = re.fullmatch(r"""((np|numpy|tf)\.|["'])?float\d*["']?""", spelled)
                return Kind.FLOAT if is_float else None
        if api in _FLOAT_CALLS or method in ("mean", "std", "total_seconds"):
            return Kind.FLOAT
        if api in _LIKE_FIRST_ARGUMENT and call.args and self.of(call.args[0]) is Kind.FLOAT:
            return Kind.FLOAT
        return None

    def _named(self, node: ast.Name | ast.Attribute) -> Kind | None:
        qualified = self._module.resolve(node) or ""
        if qualified in _FLOAT_CONSTANTS:
            return Kind.FLOAT
        flag = ".".join((dotted(node) or "").split(".")[-2:])
        if kind := self._outside.get(qualified) or self._outside.get(flag):
            return kind
        if isinstance(node, ast.Attribute):
            return None
        binders = self._module.scopes.bindings(node.id, node)
        if latest := self._only_reaching(node, binders):
            return self._bound(latest)
        parents = self._module.tree.parents
        updates = [u for b in binders if isinstance(u := parents[b], ast.AugAssign)]
        kind = _common(self._bound(b) for b in binders if parents[b] not in updates)
        return _common([kind, *(self._operation(u.op, kind, u.value) for u in updates)])

    def _only_reaching(self, use: ast.Name, binders: list[ast.AST]) -> ast.AST | None:
        """The assignment that surely ran last before the use."""
        tree, scopes = self._module.tree, self._module.scopes
        if len(binders) < 2 or any(scopes.of(b) is not scopes.of(use) for b in binders[1:]):
            return None
        statement = tree.statement(use)
        earlier = [binder for binder in binders if position(binder) < position(statement)]
        if not earlier or self._module.assigned_value(earlier[-1]) is None:
            return None
        block = tree.block(tree.statement(earlier[-1]))
        later = binders[len(earlier) :]
        for outer in (statement, *tree.ancestors(statement)):
            is_loop = isinstance(outer, ast.For | ast.While)
            if is_loop and later and outer in tree.ancestors(later[0]):
                return None
            if isinstance(outer, ast.stmt) and tree.block(outer) is block:
                return earlier[-1]
        return None

    def _bound(self, binder: ast.AST) -> Kind | None:
        module = self._module
        if value := module.assigned_value(binder):
            return self.of(value)
        parent = module.tree.parents[binder]
        if isinstance(parent, ast.For | ast.comprehension):
            return Kind.INT if builtin_called(module, parent.iter) in ("range", "xrange") else None
        if isinstance(parent, ast.Tuple | ast.List):
            whole = module.tree.parents[parent]
            if isinstance(whole, ast.For | ast.comprehension) and binder is parent.elts[0]:
                return Kind.INT if builtin_called(module, whole.iter) == "enumerate" else None
            values = module.assigned_value(parent)
            if values and self._is_shape(values):
                return Kind.INT
            if isinstance(values, ast.Tuple) and len(values.elts) == len(parent.elts):
                return next(
                    self.of(v) for t, v in zip(parent.elts, values.elts, strict=True) if t is binder
                )
        return None
