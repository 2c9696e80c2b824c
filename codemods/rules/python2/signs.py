"""What in a file shows that it runs on Python 2 only, or on Python 3 only."""

import ast
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.flags import FlagDefinition, flags_defined
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.flow.reads import statements_in
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.evidence import Evidence, Weight, shown_by
from tfmigrate.codemods.analysis.programs.usage import STRINGS_START_UP, is_main_guard
from tfmigrate.codemods.analysis.types.domain import FLOAT, INTEGER, UNKNOWN, Kind, Types
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.builtin_names import builtin_called, is_builtin, star_imports
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.shebang import declared_python
from tfmigrate.codemods.syntax.tree import dotted, position, python3_syntax

from .failing_uses import bytes_used_as_text, failing_calls

Division = ast.BinOp | ast.AugAssign

KERNEL, SHEBANG, OLD_SYNTAX = "the kernel", "the shebang", "Python 2 syntax"
BYTES_AS_TEXT = "text in place of TensorFlow's bytes"
OLD_METHODS = {
    "has_key", "iteritems", "iterkeys", "itervalues", "viewitems", "viewkeys", "viewvalues",
}  # fmt: skip
_OLD_BUILTINS = {"xrange", "unicode", "unichr", "basestring", "raw_input", "execfile", "reduce"}
_OLD_FUNCTIONS = {"long", "file", "cmp"}  # These are everyday variables too.
_OLD_MODULES = {
    "cPickle", "cStringIO", "StringIO", "Queue", "ConfigParser", "urllib2", "urlparse", "httplib",
    "Tkinter", "copy_reg", "__builtin__", "SocketServer", "BaseHTTPServer", "HTMLParser",
}  # fmt: skip
# Built-in functions do not list their parameters on Python 2.
_NEW_KEYWORDS = {"open": "encoding errors newline", "max": "default", "min": "default"}
_NEW_MODULES = re.compile(
    r"(?:urllib\.(?:request|parse|error)|queue|pathlib|dataclasses|asyncio|_pickle|tkinter)\b"
)
_MAY_SHOW = {*OLD_METHODS, "keys", "items", "range"}


class VersionSigns(NamedTuple):
    # Each with the name that shows it, which is no evidence if one of the tree's files provides it.
    python2: list[tuple[str, Evidence]]
    python3: list[Evidence]
    divides: bool  # With a `/` that floors integers on Python 2.
    flags: list[tuple[str, Types]]  # Those that it defines.
    assigned: frozenset[str]  # The attributes that it assigns, other than on `self`.
    bases: frozenset[str]  # The names that its classes inherit from.
    defined: frozenset[str]  # The functions and classes of its top level.
    variables: frozenset[str]  # What else its top level assigns.


def signs_in(module: Module) -> VersionSigns:
    tree, declared = module.tree, list(_declared(module))
    top_level = [inner for statement in tree.root.body for inner in statements_in(statement)]
    targets = (target for statement in top_level for target in getattr(statement, "targets", ()))
    old = [("", piece) for piece in declared if piece.dialect is Dialect.PY2]
    signs = sorted(_python2_signs(module), key=lambda sign: position(sign[0]))
    guarded = {node for node, _, _ in signs if is_for_one_python(module, node)}
    for node, name, shown in signs:
        # An old name outlives its use, so none is a proof.
        piece = shown_by(module, node, Dialect.PY2, f"`{shown}`", Weight.SIGN)
        if piece and node not in guarded and not (guarded and _is_in_stand_in(module, node)):
            old.append((name, piece))
    for node, raises in bytes_used_as_text(module):
        weight = Weight.SIGN if raises else Weight.HINT
        piece = shown_by(module, node, Dialect.PY2, BYTES_AS_TEXT, weight)
        if piece and not is_for_one_python(module, node):
            old.append((STRINGS_START_UP, piece))
    new = [piece for piece in declared if piece.dialect is Dialect.PY3]
    is_repaired = module.source.repaired and not module.path.endswith(".ipynb")
    return VersionSigns(
        old,
        [] if is_repaired else [*new, *_python3_signs(module)],
        bool(old_divisions(module)),
        [(flag.name, _flag_types(flag)) for flag in flags_defined(module) if not flag.is_argparse],
        frozenset(
            node.attr
            for node in tree.nodes(ast.Attribute)
            if type(node.ctx) is ast.Store and getattr(node.value, "id", "") != "self"
        ),
        frozenset(
            module.resolve(base) or dotted(base) or ""
            for definition in tree.nodes(ast.ClassDef)
            for base in definition.bases
        ),
        frozenset(s.name for s in top_level if isinstance(s, ast.FunctionDef | ast.ClassDef)),
        frozenset(n.id for t in targets for n in getattr(t, "elts", [t]) if type(n) is ast.Name),
    )


def _is_in_stand_in(module: Module, node: ast.AST) -> bool:
    """Whether its function is only defined under a condition, as code for both Pythons does."""
    outermost = [*module.tree.ancestors(node)][:-1][-2:]
    match outermost:
        case [ast.FunctionDef(), ast.If() as test]:
            return not is_main_guard(test)
    return False


def _declared(module: Module) -> Iterator[Evidence]:
    """What the file's syntax, and its shebang or kernel, show."""
    path, is_notebook = module.path, module.path.endswith(".ipynb")
    if line := module.source.repaired:
        weight = Weight.SIGN if is_notebook else Weight.PROOF  # A cell need never be run.
        yield Evidence(Dialect.PY2, weight, OLD_SYNTAX, path, line)
    if major := declared_python(module):
        dialect = Dialect.PY2 if major == 2 else Dialect.PY3
        yield Evidence(dialect, Weight.SIGN, KERNEL if is_notebook else SHEBANG, path)
    if node := python3_syntax(module.tree):
        yield Evidence(Dialect.PY3, Weight.PROOF, "Python 3 syntax", path, module.line(node))


@cache
def _library() -> dict[str, frozenset[str]]:
    """What only one standard library has. scripts/build_python_table.py writes the table."""
    table = json.loads((Path(__file__).parent / "tables/library.json").read_text("ascii"))
    table |= table.pop("python3_keywords")
    return {key: frozenset(names.split()) for key, names in (table | _NEW_KEYWORDS).items()}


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
        if qualified in _library()["python2"]:
            yield node, qualified.partition(".")[0], qualified
    for name in tree.nodes(ast.Name):
        if name.id in _OLD_BUILTINS and is_builtin(module, name.id, name):
            yield name, name.id, name.id
    for shift in tree.nodes(ast.BinOp):
        if type(shift.op) is ast.RShift and getattr(shift.left, "id", "") == "print":
            yield shift, "print", "print >>"
    for bounds in () if has_future(module, "division") else tree.nodes(ast.Slice):
        if any(map(_may_be_whole_quotient, filter(None, (bounds.lower, bounds.upper)))):
            yield bounds, "", "[:a / b]"
    for call in tree.nodes(ast.Call):
        called = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if called in _MAY_SHOW and (shown := _failing_use(module, call, called)):
            yield call, called, shown
        elif called in _OLD_FUNCTIONS and builtin_called(module, call) and not star_imports(module):
            yield call, called, called
    yield from failing_calls(module)


def _failing_use(module: Module, call: ast.Call, called: str) -> str | None:
    """How a message shows the call, if it fails on Python 3."""
    parent = module.tree.parents[call]
    if is_old_method(module, call):
        return f".{called}()" if _is_on_dict(module, call) else None
    if called in ("keys", "items") and isinstance(call.func, ast.Attribute) and not call.args:
        is_indexed = isinstance(parent, ast.Subscript) and parent.value is call
        return f".{called}()[...]" if is_indexed and _is_on_dict(module, call) else None
    if builtin_called(module, call) == "range" and any(map(_may_be_whole_quotient, call.args)):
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


def _python3_signs(module: Module) -> Iterator[Evidence]:
    """The names and arguments that fail on Python 2."""
    for node, shown, weight in _new_uses(module):
        piece = shown_by(module, node, Dialect.PY3, f"`{shown}`", weight)
        if piece and not is_for_one_python(module, node):
            yield piece


def _new_uses(module: Module) -> Iterator[tuple[ast.AST, str, Weight]]:
    tree, library = module.tree, _library()
    for alias in tree.nodes(ast.alias):
        if found := _NEW_MODULES.match(module.import_target(alias)):
            yield alias, found[0], Weight.SIGN  # Python 2 can have these from PyPI.
    for node, qualified in module.references:
        if qualified in library["python3"] and _is_only_meaning(module, node):
            yield node, qualified, Weight.PROOF
    has_print_function = module.source.repaired or has_future(module, "print_function")
    for call in tree.nodes(ast.Call):
        if not call.keywords:
            name = getattr(call.func, "id", "")
            if name == "super" and not call.args and builtin_called(module, call):
                yield call, "super()", Weight.PROOF
            elif name == "print" and len(call.args) > 1 and not has_print_function:
                yield call, "print(a, b)", Weight.HINT  # Python 2 prints a tuple.
            continue
        callee = builtin_called(module, call) or module.resolve(call.func) or ""
        if callee == "print" and not has_print_function:
            yield call, "print(...=)", Weight.PROOF
        for keyword in call.keywords if callee in library else ():
            if keyword.arg in library[callee] and _is_only_meaning(module, call.func):
                # A star import may bring another `open`, as that of `io` or `codecs`.
                weight = Weight.SIGN if star_imports(module) else Weight.PROOF
                yield call, f"{callee}({keyword.arg}=)", weight


def _is_only_meaning(module: Module, node: ast.expr) -> bool:
    """Not so after `try: import subprocess32 as subprocess`, with a fallback."""
    variable = (dotted(node) or "").partition(".")[0]
    return len(set(map(module.imported_by, module.scopes.bindings(variable, node)))) < 2
