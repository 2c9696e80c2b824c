"""Code that its owner wrote for another version of Python or of a library."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children, dotted

TF_VERSION_NAMES = ("tf.__version__", "tf.VERSION", "tf.version.VERSION")
# A file without one of these names holds no test that is known here.
_MAY_TEST = re.compile(r"version|VERSION|PY|is_py|\b(hasattr|bytes)\b")
_MISSING_ERRORS = {"AttributeError", "ImportError", "ModuleNotFoundError", "NameError"}
_PYTHON_FLAG = re.compile(r".*\b_?(?:(?:IS_)?PY(?:THON)?|is_py(?:thon)?)_?([23])")
_EXITS = ("exit", "quit", "sys.exit", "os._exit")
_VERSION_PARSERS = re.compile(
    r".*\.(LooseVersion|StrictVersion|Version|parse_version|version\.parse)"
)
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    **dict.fromkeys((ast.Eq, ast.Is), operator.eq),
    **dict.fromkeys((ast.NotEq, ast.IsNot), operator.ne),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}
_BUILTINS: dict[str, Callable[..., Any]] = {"int": int, "float": float, "tuple": tuple}


class Setting(NamedTuple):
    """Versions under which a test may be evaluated."""

    python: tuple[int, int, int]
    tensorflow: str | None


PYTHON2, PYTHON3 = Setting((2, 7, 18), None), Setting((3, 11, 0), None)
# A migrated program sees today's version, or 1.15.5 where its test for TensorFlow 1 is pinned.
TF1, TF2 = (PYTHON3._replace(tensorflow=version) for version in ("1.15.5", "2.16.0"))


def is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether a name that is now missing does no harm here: it is skipped, or has a fallback."""
    return node in _under_guards(module) and (
        _is_attempted(module, node) or all(_is_skipped(module, node, now) for now in (TF1, TF2))
    )


def is_for_one_python(module: Module, node: ast.AST, error: str | None = None) -> bool:
    """Whether the code around the node chooses between Python 2 and 3, so that both can run it.

    Given the `error` that the node raises on Python 3, a `try` only counts if it catches that.
    """
    return node in _under_guards(module) and (
        _is_attempted(module, node, or_fallback=True, error=error)
        or any(_is_skipped(module, node, python) for python in (PYTHON2, PYTHON3))
    )


def is_for_one_tensorflow(module: Module, node: ast.AST) -> bool:
    """Whether the code around the node chooses between TF1 and TF2, so that both can run it."""
    return node in _under_guards(module) and (
        _is_attempted(module, node, or_fallback=True)
        or any(_is_skipped(module, node, version) for version in (TF1, TF2))
        or any(_probes_tensorflow(module, test) for test, _ in _conditions(module, node))
    )


def _probes_tensorflow(module: Module, test: ast.expr) -> bool:
    """Whether it asks for a name that TF2 has lost or gained, as `hasattr(tf, "contrib")` does."""
    for node in ast.walk(test):
        match node:
            case ast.Call(ast.Name("hasattr"), [holder, ast.Constant(str(name))]):
                tested = f"{module.resolve(holder)}.{name}"
                if tested.startswith(f"{catalog.TF}."):
                    return catalog.fate(catalog.public_name(tested)) not in ("same", "differs")
    return False


def outcome(module: Module, test: ast.expr, setting: Setting) -> bool | None:
    """The result of a test, if the versions settle it."""
    return _Evaluation(module, test, setting).truth(test)


def refuses(module: Module, statement: ast.stmt, setting: Setting) -> bool:
    """Whether the statement tests the versions, and stops the program on these."""
    if not isinstance(statement, ast.If | ast.Assert):
        return False
    holds = outcome(module, statement.test, setting)
    if holds is None or isinstance(statement, ast.Assert):
        return holds is False
    match (statement.body if holds else statement.orelse)[-1:]:
        case [ast.Expr(ast.Call(function))]:
            return (module.resolve(function) or dotted(function)) in _EXITS
        case last:
            return any(isinstance(each, ast.Raise) for each in last)


@per_module
def _under_guards(module: Module) -> set[ast.AST]:
    """The nodes that can be guarded. Most files have few, which spares a look at each node."""
    tree, found = module.tree, set()
    pending: list[ast.AST] = [t for t in tree.nodes(ast.Try) if _tests_names(module, t)]
    imported = (name for _, name in module.references)
    if _MAY_TEST.search(" ".join({*module.variables, *module.attributes, *imported})):
        pending += [*tree.nodes(ast.If), *tree.nodes(ast.IfExp), *tree.nodes(ast.BoolOp)]
        pending += {tree.parents[test] for test in tree.nodes(ast.If) if _returns_early(test)}
    for node in pending:
        if node not in found:
            found.add(node)
            pending += children(node)
    return found


def _is_skipped(module: Module, node: ast.AST, setting: Setting) -> bool:
    truth = _Evaluation(module, node, setting).truth
    return any(truth(test) is (not needed) for test, needed in _conditions(module, node))


def _conditions(module: Module, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The tests that decide whether the node runs, each with the outcome that it needs."""
    for outer in module.tree.ancestors(node):
        if isinstance(outer, ast.IfExp) and node is not outer.test:
            yield outer.test, node is outer.body
        elif isinstance(outer, ast.If) and isinstance(node, ast.stmt):
            yield outer.test, module.tree.block(node) is outer.body
        elif isinstance(outer, ast.BoolOp):
            for earlier in outer.values[: outer.values.index(node)]:  # type: ignore[arg-type]
                yield earlier, isinstance(outer.op, ast.And)
        elif isinstance(outer, Function) and node in outer.body:
            for before in outer.body[: outer.body.index(node)]:
                if isinstance(before, ast.If) and _returns_early(before):
                    yield before.test, False
        node = outer


def _returns_early(test: ast.If) -> bool:
    """Whether the rest of the function is its `else`. A bare `return` may be a refusal."""
    last = test.body[-1]
    return isinstance(last, ast.Return) and not isinstance(last.value, ast.Constant | None)


class _UnknownError(Exception):
    """The value depends on more than the versions."""


class _Evaluation:
    """Evaluates a test of versions, or of whether the subject's name exists."""

    def __init__(self, module: Module, subject: ast.AST, setting: Setting) -> None:
        self._module, self._subject, self._setting = module, subject, setting
        self._known: dict[ast.AST, Any] = {}  # The values of variables, by origin.
        self._saw_version = False

    def truth(self, test: ast.expr) -> bool | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return None if (inner := self.truth(operand)) is None else not inner
            case ast.BoolOp(op, operands):
                deciding, truths = isinstance(op, ast.Or), set(map(self.truth, operands))
                return deciding if deciding in truths else None if None in truths else not deciding
        self._saw_version, self._known = False, {}
        try:
            value = bool(self._value(test))
        except (_UnknownError, TypeError, ValueError, LookupError, RecursionError, re.error):
            return None
        return value if self._saw_version else None  # The owner may change any other constant.

    def _value(self, node: ast.AST | None) -> Any:
        match node:
            case None:
                return None
            case ast.Constant(value):
                return value
            case ast.Tuple(items) | ast.List(items):
                return tuple(map(self._value, items))
            case ast.Slice(lower, upper, step):
                return slice(*map(self._value, (lower, upper, step)))
            case ast.Subscript(whole, index):
                return self._value(whole)[self._value(index)]
            case ast.UnaryOp(ast.Not(), operand):
                return not self._value(operand)
            case ast.Compare(ast.Name("str"), [op], [ast.Name("bytes")]):
                self._saw_version = True
                return _COMPARISONS[type(op)](self._setting.python[0], 2)
            case ast.Compare(left, ops, others):
                sides = list(map(self._value, (left, *others)))
                return all(_COMPARISONS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops))
            case ast.Call():
                return self._result(node)
            case ast.Name(ctx=ast.Store()):  # As `major` in `major, minor = ...`.
                targets = self._module.tree.parents[node]
                unpacked = self._module.assigned_value(targets)
                if unpacked and isinstance(targets, ast.Tuple):
                    return self._value(unpacked)[targets.elts.index(node)]
            case ast.Name() | ast.Attribute():
                return self._named(node)
        raise _UnknownError

    def _named(self, node: ast.expr) -> Any:
        """The value of a variable, or the result of one of the file's functions."""
        spelled = dotted(node) or ""
        is_unbound = not self._module.scopes.is_bound(spelled.partition(".")[0])
        # A star import may have brought `sys` or `PY2`.
        if api := self._module.api(node) or (spelled if is_unbound else ""):
            return self._version(api)
        if isinstance(node, ast.Attribute):
            raise _UnknownError
        origin = Facts.of(self._module).values.origin(Place(self._module, node))
        if origin is None or origin.node is node:
            raise _UnknownError
        if origin.node not in self._known:
            self._known[origin.node] = self._value(origin.node)
        return self._known[origin.node]

    def _version(self, api: str) -> Any:
        python, tensorflow = self._setting
        self._saw_version = True
        if flag := _PYTHON_FLAG.fullmatch(api):  # As in six, future, or the tree's own module.
            return python[0] == int(flag[1])
        if api in TF_VERSION_NAMES and tensorflow:
            return tensorflow
        return {
            **dict.fromkeys(("sys.version", "platform.python_version"), ".".join(map(str, python))),
            "platform.python_version_tuple": tuple(map(str, python)),
            "sys.version_info": python,
            "sys.version_info.major": python[0],
            "sys.version_info.minor": python[1],
            "sys.hexversion": python[0] << 24 | python[1] << 16,
        }[api]

    def _result(self, call: ast.Call) -> Any:
        builtin, api = builtin_called(self._module, call), self._module.api(call.func)
        if builtin == "hasattr" and len(call.args) == 2:
            return self._exists(call.args[0], self._value(call.args[1]))
        method = getattr(call.func, "attr", "")
        if method in ("startswith", "split") and isinstance(call.func, ast.Attribute):
            result = getattr(str, method)(*map(self._value, (call.func.value, *call.args)))
            return tuple(result) if method == "split" else result
        if builtin in _BUILTINS:
            return _BUILTINS[builtin](*map(self._value, call.args))
        if api in ("re.match", "re.search") and len(call.args) == 2:
            return getattr(re, api.removeprefix("re."))(*map(self._value, call.args))
        if _VERSION_PARSERS.fullmatch(api):
            return tuple(map(int, re.findall(r"\d+", self._value(call.args[0]))))
        if api.startswith("platform.python_version"):
            return self._version(api)
        if call.args or call.keywords:
            raise _UnknownError
        return self._named(call)

    def _exists(self, holder: ast.expr, name: str) -> bool:
        """The subject is taken to be missing on Python 3, which is why it is asked about."""
        module, subject = self._module, self._subject
        self._saw_version = True
        subject = subject.func if isinstance(subject, ast.Call) else subject
        tested = f"{module.resolve(holder) or dotted(holder)}.{name}"
        used = module.import_target(subject) if isinstance(subject, ast.alias) else None
        used = used or module.resolve(subject) or dotted(subject)
        if f"{used}.".startswith(f"{tested}.") or (used == name and "builtin" in tested):
            return self._setting.python[0] == 2
        if tested in ("sys.setdefaultencoding", "sys.maxint"):
            return self._setting.python[0] == 2
        if self._setting.tensorflow and tested.startswith(f"{catalog.TF}."):
            public = tested.removeprefix(f"{catalog.TF}.")
            if catalog.fate(public) in ("same", "differs", "new"):
                return True
        raise _UnknownError


def _is_attempted(
    module: Module, node: ast.AST, or_fallback: bool = False, error: str | None = None
) -> bool:
    """Whether it stands in a `try` that tests for names; with `or_fallback`, in any part of it."""
    for outer in module.tree.ancestors(node):
        if isinstance(outer, Function | ast.Lambda) and not or_fallback:
            break
        if isinstance(outer, ast.Try) and node not in outer.finalbody:
            is_tried = isinstance(node, ast.stmt) and module.tree.block(node) is outer.body
            if (is_tried or or_fallback) and _tests_names(module, outer, error):
                return True
        node = outer
    return False


def _tests_names(module: Module, attempt: ast.Try, error: str | None = None) -> bool:
    """Whether a `try` does little but look names up, and goes on if one is missing."""
    work = 0
    for statement in attempt.body:
        value = getattr(statement, "value", None)
        is_lookup = isinstance(statement, ast.Import | ast.ImportFrom) or (
            isinstance(statement, ast.Assign | ast.Expr)
            and (isinstance(value, ast.Constant) or (value and dotted(value)))
        )
        work += not is_lookup
        if work > 3 or hasattr(statement, "body"):
            return False
    # A handler for everything may be meant for the errors of that work.
    catches_all = not work or isinstance(attempt.body[0], ast.Import | ast.ImportFrom)
    for handler in attempt.handlers:
        classes = getattr(handler.type, "elts", [handler.type])
        caught = {dotted(each) if each else "Exception" for each in classes}
        is_meant = caught & ({error} if error else _MISSING_ERRORS) or (
            catches_all and "Exception" in caught
        )
        if is_meant and _is_fallback(module, handler):
            return True
    return False


def _is_fallback(module: Module, handler: ast.ExceptHandler) -> bool:
    imports = (node for node in ast.walk(handler) if isinstance(node, ast.alias))
    return not isinstance(handler.body[-1], ast.Raise) and not any(
        module.import_target(alias).startswith(f"{catalog.TF}.contrib") for alias in imports
    )
