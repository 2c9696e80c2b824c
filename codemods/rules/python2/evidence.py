"""What in a file shows that it runs on Python 2 only, or on Python 3 only."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.builtin_names import builtin_called, is_builtin
from tfmigrate.codemods.analysis.flags import FlagDefinition, flags_defined
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.types.domain import FLOAT, INTEGER, UNKNOWN, Types
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import Tree

# Marks a converted notebook, whose metadata goes on naming a Python 2 kernel.
CONVERTED_NOTEBOOK = "# Converted from Python 2: run this notebook with a Python 3 kernel."
SHEBANG = re.compile(r"#!.*?\bpython(?P<version>[23][\d.]*)")

OLD_BUILTINS = {"xrange", "unicode", "unichr", "basestring", "raw_input", "execfile", "reduce"}
OLD_METHODS = {"iteritems", "iterkeys", "itervalues", "viewitems", "viewkeys", "has_key"}
OLD_MODULES = {
    "cPickle", "cStringIO", "StringIO", "Queue", "ConfigParser", "urllib2", "urlparse", "httplib",
    "Tkinter", "copy_reg", "__builtin__", "SocketServer", "BaseHTTPServer", "HTMLParser",
}  # fmt: skip
_OLD_NAMES = {
    "itertools.izip", "itertools.imap", "itertools.ifilter", "itertools.izip_longest",
    "sys.maxint", "sys.setdefaultencoding", "urllib.urlretrieve", "urllib.urlopen",
}  # fmt: skip
_NEW_MODULES = re.compile(
    r"(?:urllib\.(?:request|parse|error)|queue|pathlib|dataclasses|asyncio|_pickle|tkinter)\b"
)
_GAVE_LISTS = {"keys", "items", "map", "zip", "filter", "range"}


class Sign(NamedTuple):
    """Code that fails on Python 3, unless one of the tree's own files provides `name`."""

    line: int
    name: str
    shown: str
    function: str | None  # The outermost function or method around it.


class VersionSigns(NamedTuple):
    repaired: int | None  # The first line that only Python 2 can parse.
    declared: str  # The major version that the shebang or the notebook's kernel names.
    python2: list[Sign]
    python3: int | None  # A line that fails on Python 2.
    divides: bool  # With a `/` that floors integers on Python 2.
    flags: list[tuple[str, Types]]  # Those that it defines.
    assigned: frozenset[str]  # The attributes that it assigns, other than on `self`.


def scan(module: Module, repaired: int | None) -> VersionSigns:
    declared = match["version"][0] if (match := SHEBANG.match(module.text)) else ""
    python3 = _python3_sign(module, repaired is not None)
    operations: list[ast.BinOp | ast.AugAssign] = [
        *module.tree.nodes(ast.BinOp),
        *module.tree.nodes(ast.AugAssign),
    ]
    return VersionSigns(
        repaired,
        "3" if CONVERTED_NOTEBOOK in module.text else declared,
        [
            Sign(module.line(node), name, f"`{shown or name}`", _enclosing_function(module, node))
            for node, name, shown in _python2_signs(module)
            if not is_for_one_python(module, node)
        ],
        module.line(python3) if python3 else None,
        any(type(node.op) is ast.Div for node in operations) and not has_future(module, "division"),
        [(flag.name, _flag_types(flag)) for flag in flags_defined(module) if not flag.is_argparse],
        frozenset(
            node.attr
            for node in module.tree.nodes(ast.Attribute)
            if type(node.ctx) is ast.Store and getattr(node.value, "id", "") != "self"
        ),
    )


def _flag_types(flag: FlagDefinition) -> Types:
    """A default was never converted to its flag's type, so the two must agree."""
    default = flag.default.operand if isinstance(flag.default, ast.UnaryOp) else flag.default
    given = type(default.value).__name__ if isinstance(default, ast.Constant) else ""
    agreeing = {("integer", "int"): INTEGER, ("float", "float"): FLOAT}
    return Types([agreeing.get((flag.type, given), UNKNOWN)])


def _python2_signs(module: Module) -> Iterator[tuple[ast.AST, str, str]]:
    tree = module.tree
    for alias in tree.nodes(ast.alias):
        if (root := module.import_target(alias).partition(".")[0]) in OLD_MODULES:
            yield alias, root, ""
    for node, qualified in module.references:
        if qualified in _OLD_NAMES:
            yield node, qualified, ""
    for name in tree.nodes(ast.Name):
        if name.id in OLD_BUILTINS and is_builtin(module, name.id, name):
            yield name, name.id, ""
    for statement in tree.nodes(ast.Expr) if "print >>" in module.text else ():
        if module.code(statement).startswith("print >>"):
            yield statement, "print >>", ""
    own = {function.name for function in tree.nodes(ast.FunctionDef)}
    libraries = (module.import_target(alias).partition(".")[0] for alias in tree.nodes(ast.alias))
    has_pandas = "pandas" in libraries  # Its `iteritems` outlived Python 2.
    for call in tree.nodes(ast.Call):
        called = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if called in OLD_METHODS and is_old_method(call) and called not in own and not has_pandas:
            yield call, called, f".{called}()"
        elif called in _GAVE_LISTS and (shown := _use_as_list(module, call, has_pandas)):
            yield call, called, shown


def is_old_method(call: ast.Call) -> bool:
    """`d.iteritems()` or `d.has_key(k)`, but not `six.iteritems(d)`."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in OLD_METHODS:
        return False
    return len(call.args) == (call.func.attr == "has_key") and not call.keywords


def _use_as_list(module: Module, call: ast.Call, has_pandas: bool) -> str | None:
    parent = module.tree.parents[call]
    name, method = builtin_called(module, call), getattr(call.func, "attr", "")
    if method in ("keys", "items") and not call.args and not has_pandas:
        if isinstance(parent, ast.Subscript) and parent.value is call:
            return f".{method}()[...]"
    elif name in ("map", "zip", "filter"):
        if isinstance(parent, ast.Call) and builtin_called(module, parent) == "len":
            return f"len({name}(...))"
    elif name == "range" and not has_future(module, "division"):
        for bound in call.args:
            if isinstance(bound, ast.BinOp) and isinstance(bound.op, ast.Div):
                operands = (bound.left, bound.right)
                if not any(type(getattr(side, "value", 0)) is float for side in operands):
                    return "range(a / b)"
    return None


def has_future(module: Module, feature: str) -> bool:
    return any(
        statement.module == "__future__" and any(a.name == feature for a in statement.names)
        for statement in module.tree.nodes(ast.ImportFrom)
    )


def python3_syntax(tree: Tree) -> ast.AST | None:
    """A node that Python 2 cannot parse."""
    kinds: tuple[type[ast.AST], ...] = (
        ast.JoinedStr, ast.AnnAssign, ast.Nonlocal, ast.AsyncFunctionDef, ast.YieldFrom,
        ast.NamedExpr, ast.Match,
    )  # fmt: skip
    found: list[ast.AST] = [node for kind in kinds for node in tree.nodes(kind)]
    found += [node for node in tree.nodes(ast.arg) if node.annotation]
    found += [f for f in tree.nodes(ast.FunctionDef) if f.returns or f.args.kwonlyargs]
    found += [node for node in tree.nodes(ast.BinOp) if isinstance(node.op, ast.MatMult)]
    found += [node for node in tree.nodes(ast.Dict) if None in node.keys]
    found += [n for n in tree.nodes(ast.Starred) if not isinstance(tree.parents[n], ast.Call)]
    return found[0] if found else None


def _python3_sign(module: Module, was_repaired: bool) -> ast.AST | None:
    """A node that fails on Python 2."""
    tree = module.tree
    if node := python3_syntax(tree):
        return node
    for alias in tree.nodes(ast.alias):
        if _NEW_MODULES.match(module.import_target(alias)) and not is_for_one_python(module, alias):
            return alias
    has_print_function = was_repaired or has_future(module, "print_function")
    for call in tree.nodes(ast.Call):
        name = builtin_called(module, call) if call.keywords or not call.args else ""
        if name == "super" or (name == "print" and call.keywords and not has_print_function):
            return call
    return None


def _enclosing_function(module: Module, node: ast.AST) -> str | None:
    """The name of the outermost function or method around the node."""
    names = [outer.name for outer in module.tree.ancestors(node) if isinstance(outer, Function)]
    return names[-1] if names else None
