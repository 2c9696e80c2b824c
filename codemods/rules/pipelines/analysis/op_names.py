"""A queue took up a name in the graph. Some programs depend on that."""

import ast
import re
from collections.abc import Collection

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import PRODUCERS

from ..context import Context
from ..legacy_calls import arguments_of
from ..refusal import Refusal


def check_name_is_unused(context: Context, call: Place) -> None:
    given = arguments_of(call).get("name")
    default = "input_producer" if call.called_api in PRODUCERS else call.called_api.split(".")[-1]
    name = str(given.value) if isinstance(given, ast.Constant) else default
    if context.mentions_text(call, re.compile(rf"""["'/]{re.escape(name)}(_\d+)?:\d+["']""")):
        raise Refusal(call, "the batch is looked up by its name", "Use the tensor that it returns.")
    check_names_no_variable(context, call, name)


def check_names_no_variable(
    context: Context, at: Place, name: str, apart_from: Collection[ast.AST] = ()
) -> None:
    """With the name free, a variable saved as `batch_1` would be looked for as `batch`."""
    quoted = re.compile(rf"""["']{re.escape(name)}["']""")
    for path in context.values.symbols.related(at.module.path):
        if not context.text_matches(path, quoted):
            continue
        module = context.project.module(path)
        for constant in module.tree.nodes(ast.Constant):
            is_other = constant.value == name and module.tree.statement(constant) not in apart_from
            if is_other and _names_variable(context, Place(module, constant)):
                cause = "a variable's name in checkpoints depends on the queue's"
                raise Refusal(Place(module, constant), cause, "Name it as the checkpoints do.")


def _names_variable(context: Context, name: Place) -> bool:
    parents = name.module.tree.parents
    holder = parents[name.node]
    call = name.at(parents[holder] if isinstance(holder, ast.keyword) else holder)
    if call.called_api.endswith("name_scope") and isinstance(call.parent, ast.withitem):
        return Effect.VARIABLE in context.effects.of_running([name.at(name.statement)])
    return call.called_api in ("tf.Variable", "tf.get_variable")
