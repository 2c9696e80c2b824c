"""The members of a tensor or variable that look at the graph behind it."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place

from .builders import Builders, body_of
from .code import call_node, is_mention
from .obstacles import Why, require
from .roles import Role
from .sorts import Sort

_OF_GRAPHS = {"op", "graph", "consumers", "initial_value", "load", "value_index", "device"}


def names_of_variables(builders: Builders) -> list[Place]:
    """Each `.op.name` that may be a variable's. A name must stay the same; the rest is refused."""
    found = []
    for place in filter(is_mention, builders.program.places):
        match place.node:
            case ast.Attribute(node, member) if member in (*_OF_GRAPHS, "name"):
                if not builders.sorts.of(owner := place.at(node)):
                    continue
                is_of_op = member == "op" and getattr(place.parent, "attr", "") == "name"
                is_variable = _is_variable(builders, owner)
                is_same = is_variable or _is_named(builders, owner) or _is_in_error(builders, owner)
                require(is_same and (is_of_op or member == "name"), Why.MEMBER, place, member)
                found += [place.at(place.parent or node)] * (is_of_op and is_variable)
    return found


def _is_variable(builders: Builders, value: Place) -> bool:
    """As the second of each pair in `for gradient, variable in pairs` is."""
    if builders.sorts.of(value) == {Sort.VARIABLE}:
        return True
    bindings = value.module.scopes.bindings(getattr(value.node, "id", ""), value.node)
    targets = [made.node for made in value.flow.reaching(value.node)] or bindings
    pairs = (getattr(value.at(node).parent, "elts", []) for node in targets if node)
    is_second = bool(targets) and [pair[1:] for pair in pairs] == [[node] for node in targets]
    code = builders.program
    return is_second and any(code.role(o) is Role.GRADIENTS for o in code.behind(value))


def _is_named(builders: Builders, tensor: Place) -> bool:
    """Whether a helper gave it a name, which is then the same in a function."""
    code = builders.program
    return builders.sorts.of(tensor) == {Sort.LIVE} and all(
        code.role(origin) in (Role.OP, Role.LAYER, Role.NORM)
        and argument_at(call_node(origin), None, "name", "scope")
        and body_of(origin) not in builders.bodies
        for origin in code.values.origins(tensor)
    )


def _is_in_error(builders: Builders, tensor: Place) -> bool:
    around = map(tensor.at, tensor.module.tree.ancestors(tensor.node))
    is_traced = builders.sorts.of(tensor) == {Sort.LIVE}
    return isinstance(tensor.statement, ast.Raise) or (
        is_traced and any(outer.called_api.endswith(".Assert") for outer in around)
    )
