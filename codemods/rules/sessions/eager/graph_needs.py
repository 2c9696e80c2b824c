"""What ties a program to graph mode, apart from its Sessions."""

import ast
import re

from tfmigrate.codemods.analysis.apis.datasets import ONE_SHOT
from tfmigrate.codemods.analysis.apis.graph_api import SESSIONS, needs_graph
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.scopes import Function

from .drains import GRAPH_MAKERS, INITIALIZERS, calls_in

_ALSO_GRAPH = r"tf\.(Graph|Variable|(\w+\.)*set_\w*seed|contrib\.(?!data).*)|slim\..*"
_PARTS_OF_DRAINS = {*SESSIONS, *INITIALIZERS, *GRAPH_MAKERS, f"tf.data.{ONE_SHOT}"}


def _is_graph_name(api: str) -> bool:
    return needs_graph(api) or re.fullmatch(_ALSO_GRAPH, api) is not None


def may_only_drain(project: Project, files: frozenset[str]) -> bool:
    """Whether the names in these files allow it. This spares most programs a parse."""
    outlines = [project.outlines[file] for file in files]
    return (
        any(ONE_SHOT in outline.attributes for outline in outlines)
        and not any(ONE_SHOT in outline.members for outline in outlines)
        and not any(_is_graph_name(use) for o in outlines for use in o.uses - _PARTS_OF_DRAINS)
    )


def keeps_graph(project: Project, path: str) -> bool:
    """Whether anything that needs a graph is left in the file, once the drains are gone."""
    outline = project.outlines[path]
    calls = calls_in(project.module(path)) if "eval" in outline.attributes else []
    return (
        any(map(_is_graph_name, outline.uses))
        or not outline.attributes.isdisjoint([ONE_SHOT, "make_initializable_iterator"])
        or any(call.called_method == "eval" for call in calls)
    )


def differs_eagerly(facts: Facts, project: Project, path: str) -> bool:
    """Whether code of this file would fail, or give other results, without a graph."""
    outline = project.outlines[path]
    uses_tf = any(use.startswith("tf.") for use in outline.uses)
    if not uses_tf and outline.attributes.isdisjoint(["value", "dims"]):
        return False
    module = project.module(path)
    nodes = [*module.tree.nodes(ast.Attribute), *module.tree.nodes(ast.Compare) * uses_tf]
    return any(_differs(facts, Place(module, node)) for node in nodes)


def _differs(facts: Facts, place: Place) -> bool:
    match place.node:
        case ast.Attribute(_, "dims") | ast.Attribute(ast.Subscript(), "value"):
            return True
        case ast.Attribute(size, "value"):  # Eagerly, a size is a plain integer.
            return Kind.DIMENSION in facts.types.of(place.at(size)).kinds
        case ast.Compare(left, operators, others) if {ast.Eq, ast.NotEq} & {*map(type, operators)}:
            # `tensor == 1` was False, and would be elementwise.
            return any(_may_be_tensor(facts, place.at(side)) for side in [left, *others])
    return False


def _may_be_tensor(facts: Facts, value: Place) -> bool:
    """Also true of a callback's parameter, which a dataset may fill, and of an item of one."""
    if Kind.TENSOR in facts.types.of(value).kinds:
        return True
    while isinstance(value.node, ast.Subscript):
        value = value.at(value.node.value)
    parameters = (o for o in facts.values.origins(value) if isinstance(o.node, ast.arg))
    functions = (p.at(p.module.tree.parents[p.module.tree.parents[p.node]]) for p in parameters)
    return any(
        not isinstance(f.node, Function)
        or (f.node.name != "main" and facts.values.callers(f).others)
        for f in functions
    )
