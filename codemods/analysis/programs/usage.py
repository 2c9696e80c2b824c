"""What one file does with TensorFlow: the part of its outline that says how its program starts."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate.codemods.analysis.apis.catalog import is_tensorflow
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children, dotted

START_UP = "tfmigrate_compat.tf1.restore_tf1_behavior"
STRINGS_START_UP = "tfmigrate_compat.python2_tensorflow.restore_python2_strings"
LIBRARY_START_UP = "tfmigrate_compat.libraries.restore_library_behavior"  # The other includes it.

_LOADERS = {"importlib.import_module", "imp.load_source", "imp.load_module", "runpy.run_path"}
_DEFINITIONS = Function | ast.Lambda
_USERS = ast.Call | _DEFINITIONS
_CALL_NOTHING = ast.Name | ast.Constant | ast.Import | ast.ImportFrom
_EAGER_SWITCHES = (".enable_eager_execution", ".enable_v2_behavior")


@dataclass(frozen=True)
class Usage:
    names: frozenset[str]  # As spelled, `compat.v1` included; imported or used.
    applied: frozenset[str]  # Those of `names` that are not just kept in a global or a class.
    keywords: frozenset[tuple[str, str]]  # Each callee among `names`, with a keyword it is given.
    called_on_import: frozenset[str]  # Imported callees; "" for a function or class of the file.
    has_main_guard: bool
    enables_eager: bool  # Under no condition but the main guard.
    starts_eagerly: bool  # It has the start-up call, in the form that leaves the mode alone.
    seeds_estimator: bool  # It gives a `RunConfig` the seed of the Estimator's graphs.
    loads_by_name: bool  # It imports modules whose names are values.


def usage_of(module: Module) -> Usage:
    tree = module.tree
    qualified = {reference.qualified for reference in module.references}
    imported = list(filter(is_tensorflow, map(module.import_target, tree.nodes(ast.alias))))
    names = {*filter(is_tensorflow, qualified), *imported}
    packages = [target[:-1] for target in imported if target.endswith("*")]
    starred = {package + name for package in packages for name in unbound_names(module)}
    names |= starred
    used = [reference for reference in module.references if reference.qualified in names]
    applied = set(starred)
    for node, name in used:
        if name not in applied and not _is_kept(module, node):
            applied.add(name)
    calls = [(name, call) for node, name in used if (call := tree.call_of(node))]
    body = tree.root.body
    return Usage(
        names=frozenset(names),
        applied=frozenset(applied),
        keywords=frozenset((name, k.arg) for name, call in calls for k in call.keywords if k.arg),
        called_on_import=frozenset(
            callee
            for statement in body
            if not is_main_guard(statement)
            for callee in callees(module, statement)
        ),
        has_main_guard=any(map(is_main_guard, body)),
        enables_eager=any(
            name.endswith(_EAGER_SWITCHES) and not _is_conditional(module, call)
            for name, call in calls
        ),
        starts_eagerly=any(
            keyword.arg == "eager"
            for node, name in module.references
            if name == START_UP and (call := tree.call_of(node))
            for keyword in call.keywords
        ),
        seeds_estimator=any(k.arg == "tf_random_seed" for k in tree.nodes(ast.keyword)),
        loads_by_name=not _LOADERS.isdisjoint(qualified) or "__import__" in module.variables,
    )


def _is_kept(module: Module, node: ast.expr) -> bool:
    """Whether this is all or part of a constant, as in `ACTIVATIONS = {"relu": tf.nn.relu}`."""
    for outer in module.tree.ancestors(node):
        if isinstance(outer, _USERS):
            return False
    return isinstance(module.tree.statement(node), ast.Assign | ast.AnnAssign)


def unbound_names(module: Module) -> set[str]:
    """Dotted expressions whose first name can only come from a star import or the builtins."""
    found = set()
    for name in module.tree.nodes(ast.Name):
        if not module.scopes.bindings(name.id, name):
            node: ast.AST = name
            while isinstance(parent := module.tree.parents[node], ast.Attribute):
                node = parent
            found.add(dotted(node) or name.id)
    return found


def is_main_guard(statement: ast.AST) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__")) | ast.Compare(_, _, [ast.Name("__name__")])):
            return True
    return False


def callees(module: Module, statement: ast.stmt) -> Iterator[str]:
    """What running the statement calls, as `Usage.called_on_import` lists it."""
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, _DEFINITIONS):
            defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
            pending += [*defaults, *getattr(node, "decorator_list", ())]
        elif not isinstance(node, _CALL_NOTHING):
            pending += children(node)
        if isinstance(node, ast.Call):
            if callee := module.resolve(node.func):
                yield callee
            elif isinstance(node.func, ast.Name) and _is_own(module, node.func):
                yield ""


def _is_own(module: Module, name: ast.Name) -> bool:
    return module.scopes.is_bound(name.id) or not hasattr(builtins, name.id)


def _is_conditional(module: Module, node: ast.AST) -> bool:
    """Whether it may not run. `if not tf.executing_eagerly():` only skips what is done already."""
    return any(
        isinstance(outer, ast.If)
        and not is_main_guard(outer)
        and not any(module.api(n).endswith(".executing_eagerly") for n in ast.walk(outer.test))
        for outer in module.tree.ancestors(node)
    )
