"""What in a file shows that it runs on Python 2 only, or on Python 3 only."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.flags import FlagDefinition, flags_defined
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.flow.reads import statements_in
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import FLOAT, INTEGER, UNKNOWN, Kind, Types
from tfmigrate.codemods.syntax.builtin_names import builtin_called, is_builtin
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.shebang import declared_python
from tfmigrate.codemods.syntax.tree import position, python3_syntax

Division = ast.BinOp | ast.AugAssign

OLD_METHODS = {
    "has_key", "iteritems", "iterkeys", "itervalues", "viewitems", "viewkeys", "viewvalues",
}  # fmt: skip
_OLD_BUILTINS = {"xrange", "unicode", "unichr", "basestring", "raw_input", "execfile", "reduce"}
_OLD_MODULES = {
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
_MAY_SHOW = {*OLD_METHODS, "keys", "items", "map", "zip", "filter", "range"}


class Sign(NamedTuple):
    """Code that fails on Python 3, unless one of the tree's own files provides `name`."""

    line: int
    name: str
    shown: str
    function: str | None  # The outermost function or method around it.


class VersionSigns(NamedTuple):
    repaired: int | None  # The first line that only Python 2 can parse.
    declared: int | None  # The major version that the shebang or the notebook's kernel names.
    python2: list[Sign]
    python3: int | None  # A line that fails on Python 2.
    divides: bool  # With a `/` that floors integers on Python 2.
    flags: list[tuple[str, Types]]  # Those that it defines.
    assigned: frozenset[str]  # The attributes that it assigns, other than on `self`.
    mentioned: frozenset[str]  # Every variable.
    defined: frozenset[str]  # The functions and classes of its top level.
    variables: frozenset[str]  # What else its top level assigns.


def signs_in(module: Module) -> VersionSigns:
    tree, python3 = module.tree, _python3_sign(module)
    top_level = [inner for statement in tree.root.body for inner in statements_in(statement)]
    targets = (target for statement in top_level for target in getattr(statement, "targets", ()))
    return VersionSigns(
        module.source.repaired,
        declared_python(module),
        [
            Sign(module.line(node), name, f"`{shown}`", _enclosing_function(module, node))
            for node, name, shown in sorted(_python2_signs(module), key=lambda s: position(s[0]))
            if not is_for_one_python(module, node)
        ],
        module.line(python3) if python3 else None,
        bool(old_divisions(module)),
        [(flag.name, _flag_types(flag)) for flag in flags_defined(module) if not flag.is_argparse],
        frozenset(
            node.attr
            for node in tree.nodes(ast.Attribute)
            if type(node.ctx) is ast.Store and getattr(node.value, "id", "") != "self"
        ),
        frozenset({name.id for name in tree.nodes(ast.Name)}),
        frozenset(s.name for s in top_level if isinstance(s, ast.FunctionDef | ast.ClassDef)),
        frozenset(n.id for t in targets for n in getattr(t, "elts", [t]) if type(n) is ast.Name),
    )


def old_divisions(module: Module) -> list[Division]:
    """Each `/` and `/=` that would floor integers on Python 2."""
    nodes: list[Division] = [*module.tree.nodes(ast.BinOp), *module.tree.nodes(ast.AugAssign)]
    return [] if has_future(module, "division") else [n for n in nodes if type(n.op) is ast.Div]


def has_future(module: Module, feature: str) -> bool:
    return any(
        statement.module == "__future__" and any(a.name == feature for a in statement.names)
        for statement in module.tree.nodes(ast.ImportFrom)
    )


def _flag_types(flag: FlagDefinition) -> Types:
    """The flag's type if its default has it too, since a default was never converted."""
    default = flag.default.operand if isinstance(flag.default, ast.UnaryOp) else flag.default
    given = type(default.value).__name__ if isinstance(default, ast.Constant) else ""
    agreeing = {("integer", "int"): INTEGER, ("float", "float"): FLOAT}
    return Types([agreeing.get((flag.type, given), UNKNOWN)])


def _python2_signs(module: Module) -> Iterator[tuple[ast.AST, str, str]]:
    """Each sign's node, its name, and how a message shows it."""
    tree = module.tree
    for alias in tree.nodes(ast.alias):
        if (root := module.import_target(alias).partition(".")[0]) in _OLD_MODULES:
            yield alias, root, root
    for node, qualified in module.references:
        if qualified in _OLD_NAMES:
            yield node, qualified, qualified
    for name in tree.nodes(ast.Name):
        if name.id in _OLD_BUILTINS and is_builtin(module, name.id, name):
            yield name, name.id, name.id
    for shift in tree.nodes(ast.BinOp):
        if type(shift.op) is ast.RShift and getattr(shift.left, "id", "") == "print":
            yield shift, "print", "print >>"
    for call in tree.nodes(ast.Call):
        called = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if called in _MAY_SHOW and (shown := _failing_use(module, call, called)):
            yield call, called, shown


def _failing_use(module: Module, call: ast.Call, called: str) -> str | None:
    """How a message shows the call, if it fails on Python 3."""
    parent = module.tree.parents[call]
    if is_old_method(module, call):
        return f".{called}()" if _is_on_dict(module, call) else None
    if called in ("keys", "items") and isinstance(call.func, ast.Attribute) and not call.args:
        is_indexed = isinstance(parent, ast.Subscript) and parent.value is call
        return f".{called}()[...]" if is_indexed and _is_on_dict(module, call) else None
    builtin = builtin_called(module, call)
    if builtin in ("map", "zip", "filter") and builtin_called(module, parent) == "len":
        return f"len({builtin}(...))"
    if builtin == "range" and any(map(_may_be_whole_quotient, call.args)):
        return None if has_future(module, "division") else "range(a / b)"
    return None


def _may_be_whole_quotient(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left, ast.Div(), right):
            return not any(type(getattr(side, "value", 0)) is float for side in (left, right))
    return False


def is_old_method(module: Module, call: ast.Call) -> bool:
    """`d.iteritems()` or `d.has_key(k)`, but not `six.iteritems(d)` or `curses.has_key(k)`."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in OLD_METHODS:
        return False
    bindings = module.scopes.bindings(getattr(call.func.value, "id", ""), call)
    is_module = any(isinstance(module.tree.parents[each], ast.Import) for each in bindings)
    return len(call.args) == (call.func.attr == "has_key") and not (call.keywords or is_module)


def _is_on_dict(module: Module, call: ast.Call) -> bool:
    """Whether the method's object is a dict, or nothing else in sight has such a method."""
    facts = Facts.of(module)
    if facts.types.of(Place(module, call).receiver).kinds == {Kind.DICT}:
        return True
    libraries = {module.import_target(a).partition(".")[0] for a in module.tree.nodes(ast.alias)}
    # pandas kept `iteritems`, and its `keys()` takes an index.
    return "pandas" not in libraries and not facts.values.own_members(facts.at(call.func))


def _python3_sign(module: Module) -> ast.AST | None:
    """A node that fails on Python 2."""
    tree = module.tree
    if node := python3_syntax(tree):
        return node
    for alias in tree.nodes(ast.alias):
        if _NEW_MODULES.match(module.import_target(alias)) and not is_for_one_python(module, alias):
            return alias
    has_print_function = module.source.repaired or has_future(module, "print_function")
    for call in tree.nodes(ast.Call):
        name = builtin_called(module, call) if call.keywords or not call.args else ""
        if name == "super" or (name == "print" and call.keywords and not has_print_function):
            return call
    return None


def _enclosing_function(module: Module, node: ast.AST) -> str | None:
    """The name of the outermost function or method around the node."""
    names = [outer.name for outer in module.tree.ancestors(node) if isinstance(outer, Function)]
    return names[-1] if names else None
