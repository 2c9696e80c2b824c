"""Refuses what a program uses that has no meaning, or another one, outside a graph."""

import ast
import re

from tfmigrate.codemods.analysis.arguments import text_of
from tfmigrate.codemods.analysis.place import Place

from .builders import Builders
from .code import ProgramCode, is_mention
from .obstacles import Why, refuse, require
from .roles import GRAPH_ARGUMENTS, Role
from .sorts import Sort

# These mean the same when they are passed on as when they are called.
_PASSABLE = {Role.PYTHON, Role.OP, Role.RANDOM, Role.LAYER, Role.NORM, Role.CELL, Role.OPTIMIZER}
_PASSABLE |= {Role.DATA, Role.METRIC}
_HIDING = {"eval", "exec", "execfile", "globals", "locals", "__import__"}
_LOADERS = re.compile(r"importlib\..*|imp\..*|runpy\..*|threading\.Thread|multiprocessing\.Process")
_OF_GRAPHS = {"op", "graph", "consumers", "initial_value", "load", "value_index", "device"}


def check_names(code: ProgramCode) -> None:
    """Needs no more than the roles, and so comes first."""
    for place in code.places:
        role, node = code.role(place), place.node
        if isinstance(node, ast.Call):
            name = place.called_api or place.called_method or place.called_builtin
            require(role is not Role.UNKNOWN, Why.NO_FORM, place, name)
            hides = place.called_builtin in _HIDING or _LOADERS.fullmatch(place.called_api)
            is_by_name = place.called_builtin in ("getattr", "setattr", "hasattr", "vars")
            is_own = is_by_name and node.args and _is_code(code, place.at(node.args[0]))
            require(not hides and not is_own, Why.REFLECTION, place, name)
        else:
            require(role in _PASSABLE, Why.NO_FORM, place, code.library(place))
        if word := _setting(place):
            require(word not in GRAPH_ARGUMENTS, Why.ARGUMENT, place, word)
        if isinstance(node, ast.alias) and node.name == "*":
            target = place.module.import_target(node)
            require(not target.startswith(("tensorflow", "tf_slim")), Why.NO_FORM, place, target)


def check_seeds(code: ProgramCode, may_redraw: bool) -> list[Place]:
    """The calls that set a graph seed which some draw depends on."""
    seeds = code.calls_of(Role.SEED) if any(_draws(code, call) for call in code.calls) else []
    for call in seeds:
        require(may_redraw, Why.GRAPH_SEED, call)
    return seeds


def _draws(code: ProgramCode, call: Place) -> bool:
    """A layer or `get_variable` may take a random initializer from anywhere."""
    role, name = code.role(call), call.called_api or call.called_method
    is_started_plainly = name == "tf.Variable" or "global_step" in name or name == "average"
    if role is Role.VARIABLE:
        return not is_started_plainly
    return role in (Role.RANDOM, Role.LAYER, Role.NORM) or (role is Role.DATA and "shuffle" in name)


def _is_code(code: ProgramCode, value: Place) -> bool:
    """Whether it is a module, or an object of the tree that can hold tensors."""
    is_library = code.library(value).partition(".")[0] in ("tf", "slim")
    origins = code.values.origins(value)
    is_own = any(isinstance(o.node, ast.Module) or code.values.classes_of(o) for o in origins)
    return is_own or (is_library and "flags" not in code.library(value))


def _setting(place: Place) -> str:
    if isinstance(place.node, ast.keyword):
        return place.node.arg or ""
    is_key = place.node in getattr(place.parent, "keys", ())
    return text_of(place.node) if is_key else ""


def names_of_variables(builders: Builders) -> list[Place]:
    """Each `variable.op.name`. Any other look at the graph behind a tensor is refused."""
    found = []
    for place in builders.program.places:
        node = place.node
        if isinstance(node, ast.Attribute) and node.attr in (*_OF_GRAPHS, "name"):
            sorts = builders.sorts.of(place.at(node.value)) if is_mention(place) else frozenset()
            is_variable = sorts == {Sort.VARIABLE}
            if is_variable and node.attr == "op" and getattr(place.parent, "attr", "") == "name":
                found.append(place.at(place.parent or node))
            elif sorts and not (is_variable and node.attr == "name"):
                refuse(Why.MEMBER, place, node.attr)
    return found
