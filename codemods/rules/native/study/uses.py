"""Refuses what a program uses that has no meaning, or another one, outside a graph."""

import ast
import re
from collections.abc import Collection

from tfmigrate.codemods.analysis.apis.traits import is_graph_free
from tfmigrate.codemods.analysis.arguments import is_constant, text_of
from tfmigrate.codemods.analysis.place import Place

from .code import ProgramCode
from .obstacles import Why, require
from .roles import GRAPH_ARGUMENTS, Role

# These mean the same when they are passed on as when they are called.
_PASSABLE = {Role.PYTHON, Role.OP, Role.RANDOM, Role.LAYER, Role.NORM, Role.CELL, Role.OPTIMIZER}
_PASSABLE |= {Role.DATA, Role.METRIC, Role.DISTRIBUTION}
_HIDING = {"eval", "exec", "execfile", "globals", "locals", "__import__"}
_LOADERS = re.compile(r"importlib\..*|imp\..*|runpy\..*")
_SHUFFLING = re.compile(r"(?i)shuffle|random|sample|list_files|make_\w+_dataset")
_WORKERS = ("threading.Thread", "multiprocessing.Process")


def check_names(code: ProgramCode, allowed: Collection[Role] = ()) -> None:
    """Needs no more than the roles, and so comes first."""
    for place in code.places:
        role, node = code.role(place), place.node
        if isinstance(node, ast.Call):
            name = place.called_api or place.called_method or place.called_builtin
            is_known = role not in (Role.UNKNOWN, Role.OUTDATED) or role in allowed
            require(is_known, Why.NO_FORM, place, name)
            require(not _hides_code(code, place), Why.REFLECTION, place, name)
        else:
            is_known = role in _PASSABLE or _is_only_named(code, place)
            require(is_known, Why.NO_FORM, place, code.library(place))
        if (word := _setting(code, place)) and not (allowed and word == "run_metadata"):
            require(_is_restored(code, place, word), Why.ARGUMENT, place, word)
        if isinstance(node, ast.alias) and node.name == "*":
            target = place.module.import_target(node)
            require(not target.startswith(("tensorflow", "tf_slim")), Why.NO_FORM, place, target)


def asked_name(call: Place) -> str:
    """`x` for `hasattr(thing, "x")` and for the call in `"x" in globals()`."""
    match call.called_builtin, call.parent:
        case "hasattr", _:
            return text_of(call.arguments[-1].node)
        case "locals" | "globals", ast.Compare(name, [ast.In() | ast.NotIn()]):
            return text_of(name)
    return ""


def _hides_code(code: ProgramCode, call: Place) -> bool:
    if asked_name(call) and not any(map(code.library, call.arguments[:1])):
        return False
    if call.called_api in _WORKERS:  # A thread of its own has no scopes and no names.
        targets = list(code.facts.effects.passed_to(call))
        roles = {role for target in targets for role in code.roles_in(target)}
        return not targets or not roles <= {Role.PYTHON, Role.RUN}
    if call.called_builtin in ("getattr", "setattr", "hasattr", "vars"):
        return any(_is_code(code, owner) for owner in call.arguments[:1])
    if call.called_builtin and not code.sees_tensorflow(call.module.path):
        return call.called_builtin == "__import__"
    if call.called_builtin == "eval" and all(_is_option(code, a) for a in call.arguments):
        return False
    return call.called_builtin in _HIDING or bool(_LOADERS.fullmatch(call.called_api))


def _is_option(code: ProgramCode, value: Place) -> bool:
    """Whether it comes from the command line, as the `"[64, 32]"` that programs evaluate."""
    owner = value.at(getattr(value.node, "value", value.node))
    origins = code.values.origins(owner)
    return all(
        o.called_method == "parse_args" or code.library(o).endswith(".FLAGS") for o in origins
    )


def _is_only_named(code: ProgramCode, name: Place) -> bool:
    """An alias that is followed, or a function that `arg_scope` or `isinstance` is told of."""
    parent = name.parent
    if code.library(name).endswith("Reader"):  # For a provider, which is gone.
        return True
    if isinstance(parent, ast.Assign) and isinstance(target := parent.targets[0], ast.Name):
        reads = name.module.tree.nodes(ast.Name)
        own = (n for n in reads if n.id == target.id and isinstance(n.ctx, ast.Load))
        return all(name.module.resolve(node) for node in own)
    is_listed = isinstance(parent, ast.List | ast.Tuple)
    call = name.at((name.at(parent).parent if parent and is_listed else parent) or name.node)
    return code.role(call) is Role.SCOPE or call.called_builtin == "isinstance"


def _is_restored(code: ProgramCode, setting: Place, word: str) -> bool:
    node, parent = setting.node, setting.parent
    is_key = isinstance(parent, ast.Dict)
    given = vars(parent)["values"][vars(parent)["keys"].index(node)] if is_key else None
    origins = code.values.origins(setting.at(given or vars(node)["value"]))
    if all(is_constant(origin.node, None, False) for origin in origins):
        return word != "validate_shape"
    if all(origin.called_api.endswith(".get_variable_collections") for origin in origins):
        return True  # It only passes on `variables_collections`.
    if word == "updates_collections":
        keys = {code.library(o) for o in origins if not is_constant(o.node, None)}
        return keys == {"tf.GraphKeys.UPDATE_OPS"}
    if word == "collections" and code.role(setting.at(parent or node)) is Role.VARIABLE:
        keys = {
            code.library(o.at(item)) for o in origins for item in getattr(o.node, "elts", [o.node])
        }
        is_known = all(key.endswith(("VARIABLES", ".GLOBAL_STEP")) for key in keys)
        return is_known and not code.calls_of(Role.METRIC)
    if word == "outputs_collections":  # Only a name that is computed is surely slim's own.
        return not any(text_of(origin.node) or code.library(origin) for origin in origins)
    return word not in GRAPH_ARGUMENTS


def seeds_in_use(code: ProgramCode) -> list[Place]:
    """The calls that set a graph seed which some draw may depend on."""
    seeds = code.calls_of(Role.SEED)
    return seeds if seeds and any(draws(code, call) for call in code.calls) else []


def draws(code: ProgramCode, call: Place) -> bool:
    """A layer or `get_variable` may take a random initializer from anywhere."""
    role, name = code.role(call), call.called_api or call.called_method
    is_started_plainly = name == "tf.Variable" or "global_step" in name or name == "average"
    if role is Role.VARIABLE:
        return not is_started_plainly
    if role is Role.DATA:
        return bool(_SHUFFLING.search(name))
    calls_initializer = any("initializer" in callee.called_api for callee in code.callees(call))
    return calls_initializer or role in (Role.RANDOM, Role.LAYER, Role.NORM)


def _is_code(code: ProgramCode, value: Place) -> bool:
    """Whether it is a module, or an object of the tree, that can hold tensors."""
    is_library = code.library(value).partition(".")[0] in ("tf", "slim")
    origins = code.values.origins(value)
    modules = [origin for origin in origins if isinstance(origin.node, ast.Module)]
    own = [*modules, *(found for origin in origins for found in code.values.classes_of(origin))]
    is_own = any(code.sees_tensorflow(place.module.path) for place in own)
    return is_own or (is_library and "flags" not in code.library(value))


def _setting(code: ProgramCode, place: Place) -> str:
    """A keyword, or a key of a dict, that can reach TensorFlow."""
    if isinstance(place.node, ast.keyword):
        api = code.library(place.at(getattr(place.parent, "func", place.node)))
        is_foreign = api and is_graph_free(api) and api != "functools.partial"
        return "" if is_foreign else place.node.arg or ""
    is_key = place.node in getattr(place.parent, "keys", ())
    return text_of(place.node) if is_key else ""
