"""Parts the value of a `tf.metrics` call from its update, which needs the batch."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor

from ..study.builders import Builders, elements
from ..study.code import inside
from ..study.obstacles import Why, require
from ..study.roles import Role
from ..study.runs import leaves_of
from ..write.desk import Desk, fitted
from .hoisting import label_of

_LOCAL = {"local_variables", "metric_variables"}
_CONTAINERS = ast.Dict | ast.List | ast.Tuple


def split_metrics(desk: Desk, builders: Builders) -> None:
    calls = builders.program.calls_of(Role.METRIC)
    for statement in dict.fromkeys(call.at(call.statement) for call in calls):
        _split(desk, builders, statement, [c for c in calls if c.statement is statement.node])
    for call in builders.program.calls_of(Role.INITIALIZER) if calls else ():
        _reset_metrics(desk, builders, call)


def _split(desk: Desk, builders: Builders, statement: Place, calls: list[Place]) -> None:
    editor, node, values = desk.editor(statement), statement.statement, Editor(statement.module)
    require(isinstance(node, ast.Assign) and len(node.targets) == 1, Why.METRIC, statement)
    target, whole = vars(node)["targets"][0], vars(node)["value"]
    pair = list(map(statement.at, elements(target))) if whole is calls[0].node else []
    for call in calls:
        around = call.module.tree.ancestors(call.node)
        is_listed = all(isinstance(a, _CONTAINERS) for a in around if isinstance(a, ast.expr))
        require(is_listed, Why.METRIC, call)
        kind = call.called_api.rpartition(".")[2]
        wish = label_of(pair[0], kind) if pair else _key_of(call) or kind
        name, function = desk.local_name(call, f"{wish}_metric"), vars(call.node)["func"]
        made = f"{name} = {desk.support(call)}.Metric({values.preview().expression(function)})"
        editor.statements.before(node, *fitted(made, call))
        editor.replace(function, f"{name}.accumulate")
        values.replace(
            call.node, f"{name}.result()" if len(pair) == 2 else f"({name}.result(), None)"
        )
    results = values.preview().expression(whole)
    if len(pair) == 2:
        editor.statements.after(node, f"{values.preview().expression(pair[0].node)} = {results}")
        editor.replace(pair[0].node, "_")
        return
    require(isinstance(target, ast.Name), Why.METRIC, statement)
    name = desk.local_name(statement, f"{target.id}_values")
    editor.statements.after(node, *fitted(f"{name} = {results}", statement))
    fetched = {leaf for run in builders.runs for leaf in leaves_of(builders.parts_of(run)[0])}
    for read in statement.flow.definition_at[target].reads:
        mention = statement.at(read.node)
        half = _half_taken(mention, statement.at(whole))
        require(mention in fetched or half is not None, Why.METRIC, mention)
        require(len(read.definitions) == 1, Why.METRIC, mention)
        if half == 0:
            editor.replace(read.node, name)


def _key_of(call: Place) -> str:
    if isinstance(call.parent, ast.Dict):
        key = getattr(
            call.parent.keys[list(map(id, call.parent.values)).index(id(call.node))], "value", ""
        )
        return key if str(key).isidentifier() else ""
    return ""


def _half_taken(mention: Place, made: Place) -> int | None:
    """0 or 1 for `pair[0]`, `pairs[key][0]`, or a loop over pairs that uses one of the two."""
    depth, place = int(isinstance(made.node, _CONTAINERS)), mention
    if depth and any(isinstance(p.node, _CONTAINERS) for p in _items(made)):
        return None
    for _ in range(depth + 1):
        if not (isinstance(place.parent, ast.Subscript) and place.parent.value is place.node):
            break
        place = place.at(place.parent)
    else:
        return {0: 0, 1: 1}.get(getattr(vars(place.node)["slice"], "value", -1))
    method, tree = getattr(mention.parent, "attr", ""), mention.module.tree
    call = tree.call_of(mention.parent or mention.node)
    loop = tree.parents[call] if call else mention.parent
    if not (depth and isinstance(loop, ast.comprehension) and method in ("", "items", "values")):
        return None
    pair = elements(elements(loop.target)[-1] if method == "items" else loop.target)
    nodes = ast.walk(tree.parents[loop])
    read = {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Load}
    used = [getattr(half, "id", "") in read for half in pair]
    return used.index(True) if sorted(used) == [False, True] else None


def _items(container: Place) -> list[Place]:
    nodes = getattr(container.node, "values", None) or elements(container.node)
    return list(map(container.at, nodes))


def _reset_metrics(desk: Desk, builders: Builders, call: Place) -> None:
    """Only metrics have local variables here, and those start at zero."""
    code, editor = builders.program, desk.editor(call)
    beside = [place for place in inside(call.at(call.statement)) if place != call]
    if any(code.role(place) in (Role.GROUP, Role.INITIALIZER) for place in beside):
        return
    origins = [origin for given in call.arguments[:1] for origin in code.values.origins(given)]
    is_local = all(
        o.called_api == "tf.local_variables"
        or (o.called_api == "tf.get_collection" and set(code.keys(o)) <= _LOCAL)
        for o in origins
    )
    if origins and is_local:
        editor.rewrite(call.node, desk.support(call) + ".reset_metrics({})", call.arguments[0].node)
    elif "local" in call.called_api:
        editor.replace(call.node, f"{desk.support(call)}.reset_metrics()")
