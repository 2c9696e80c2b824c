"""What in a file shows that it runs on Python 2 only, or on Python 3 only."""

import ast
import re
from collections.abc import Collection, Iterator

from codemods.moved_names import is_builtin
from codemods.outline import Outline
from codemods.syntax.module import Module
from codemods.syntax.scopes import Function
from codemods.syntax.tree import Tree

# Marks a converted notebook, whose metadata goes on naming a Python 2 kernel.
CONVERTED_NOTEBOOK = "# Converted from Python 2: run this notebook with a Python 3 kernel."
SHEBANG = re.compile(r"#!.*?\bpython(?P<version>[23][\d.]*)")

OLD_BUILTINS = ("xrange", "unicode", "unichr", "basestring", "raw_input", "execfile", "reduce")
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
_MAY_NEED_LIST = re.compile(
    r"\.(?:keys|values|items)\(\)(?:\[| ?\+)|len\((?:map|zip|filter)\(|range\([^\n#]*[^/\n]/[^/]"
)
_VERSION_TEST = re.compile(r"version|PY[23]|py[23]|hasattr|(?i:python_?[23])")


def may_be_python2(text: str, outline: Outline) -> bool:
    """A cheap test that spares most files the parse."""
    return bool(
        not OLD_METHODS.isdisjoint(outline.attributes)
        or not _OLD_NAMES.isdisjoint(outline.uses)
        or any(target.partition(".")[0] in OLD_MODULES for target in outline.imports)
        or any(
            name not in outline.aliases and name in text and re.search(rf"(?<![\w.]){name}\b", text)
            for name in OLD_BUILTINS
        )
        or "print >>" in text
        or _MAY_NEED_LIST.search(text)
    )


def python2_signs(module: Module, provided: Collection[str]) -> Iterator[tuple[ast.AST, str]]:
    """Code that fails on Python 3. `provided` names come from the tree's other files."""
    for node, sign in _signs(module, provided):
        if not is_guarded(module, node):
            yield node, sign


def _signs(module: Module, provided: Collection[str]) -> Iterator[tuple[ast.AST, str]]:
    tree = module.tree
    for alias in tree.nodes(ast.alias):
        root = module.import_target(alias).partition(".")[0]
        if root in OLD_MODULES and root not in provided:
            yield alias, f"`{root}`"
    for node, qualified in module.references:
        if qualified in _OLD_NAMES:
            yield node, f"`{qualified}`"
    for name in tree.nodes(ast.Name):
        is_old = name.id in OLD_BUILTINS and name.id not in provided
        if is_old and is_builtin(module, name.id, name):
            yield name, f"`{name.id}`"
    for statement in tree.nodes(ast.Expr):
        if module.code(statement).startswith("print >>"):
            yield statement, "`print >>`"
    own = {function.name for function in tree.nodes(ast.FunctionDef)}
    for call in tree.nodes(ast.Call):
        method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
        if is_old_method(call) and method not in own and method not in provided:
            if "pandas" not in module.text:  # Its `iteritems` outlived Python 2.
                yield call, f"`.{method}()`"
        elif sign := _use_as_list(module, call, method):
            yield call, sign


def is_old_method(call: ast.Call) -> bool:
    """`d.iteritems()` or `d.has_key(k)`, but not `six.iteritems(d)`."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in OLD_METHODS:
        return False
    return len(call.args) == (call.func.attr == "has_key") and not call.keywords


def _use_as_list(module: Module, call: ast.Call, method: str) -> str | None:
    parent = module.tree.parents[call]
    name = builtin_called(module, call)
    if method in ("keys", "items") and not call.args and "pandas" not in module.text:
        if isinstance(parent, ast.Subscript) and parent.value is call:
            return f"`.{method}()[...]`"
    elif name in ("map", "zip", "filter"):
        if isinstance(parent, ast.Call) and builtin_called(module, parent) == "len":
            return f"`len({name}(...))`"
    elif name == "range" and not has_future(module, "division"):
        for bound in call.args:
            if isinstance(bound, ast.BinOp) and isinstance(bound.op, ast.Div):
                operands = (bound.left, bound.right)
                if not any(type(getattr(side, "value", 0)) is float for side in operands):
                    return "`range(a / b)`"
    return None


def builtin_called(module: Module, call: ast.AST) -> str:
    """The name of the built-in function, if the node calls one."""
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
        return call.func.id if is_builtin(module, call.func.id, call) else ""
    return ""


def has_future(module: Module, feature: str) -> bool:
    return any(
        statement.module == "__future__" and any(a.name == feature for a in statement.names)
        for statement in module.tree.nodes(ast.ImportFrom)
    )


def is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether the node stands in code that was written to run on both versions."""
    for outer in module.tree.ancestors(node):
        if isinstance(outer, ast.If | ast.IfExp) and _VERSION_TEST.search(module.code(outer.test)):
            return True
        if isinstance(outer, ast.Try) and len(outer.body) <= 3:
            is_simple = not any(hasattr(statement, "body") for statement in outer.body)
            for handler in outer.handlers if is_simple else ():
                caught = module.code(handler.type) if handler.type else "Exception"
                is_import = isinstance(outer.body[0], ast.Import | ast.ImportFrom)
                if re.search("Import|Name|Attribute|NotFound", caught) or is_import:
                    return True
    return False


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


def python3_sign(module: Module, was_repaired: bool) -> ast.AST | None:
    """A node that fails on Python 2."""
    tree = module.tree
    if node := python3_syntax(tree):
        return node
    for alias in tree.nodes(ast.alias):
        if _NEW_MODULES.match(module.import_target(alias)) and not is_guarded(module, alias):
            return alias
    has_print_function = was_repaired or has_future(module, "print_function")
    for call in tree.nodes(ast.Call):
        name = builtin_called(module, call) if call.keywords or not call.args else ""
        if name == "super" or (name == "print" and call.keywords and not has_print_function):
            return call
    return None


def enclosing_function(module: Module, node: ast.AST) -> str | None:
    """The name of the outermost function or method around the node."""
    names = [outer.name for outer in module.tree.ancestors(node) if isinstance(outer, Function)]
    return names[-1] if names else None
