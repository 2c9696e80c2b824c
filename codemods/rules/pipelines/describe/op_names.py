"""A queue took up a name in the graph. Some programs depend on that."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import cast

from tfmigrate.codemods.analysis.apis.queue_api import PRODUCERS
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.module import Module

from .context import Context
from .queue_calls import arguments_of
from .refusal import Refusal
from .trace import user_of

_TENSOR_NAME = re.compile(r"(?:.*/)?([^/]+):\d+")


def check_name_is_unused(context: Context, call: Place) -> None:
    given = context.constants.of(arguments_of(call).get("name"))
    default = "input_producer" if call.called_api in PRODUCERS else call.called_api.split(".")[-1]
    name = given if isinstance(given, str) else default
    outlines = context.outlines(call).values()
    if any(name.rpartition("/")[2] in _ops_named(outline.strings) for outline in outlines):
        raise Refusal(call, "the batch is looked up by its name", "Use the tensor that it returns.")
    check_names_no_variable(context, call, name)


@lru_cache(maxsize=1024)
def _ops_named(strings: frozenset[str]) -> set[str]:
    """`batch_1` and `batch` for the string `input/batch_1:0`."""
    names = [match[1] for text in strings if (match := _TENSOR_NAME.fullmatch(text))]
    return {*names, *(re.sub(r"_\d+$", "", name) for name in names)}


def check_names_no_variable(
    context: Context, at: Place, name: str, apart_from: Collection[ast.AST] = ()
) -> None:
    """With the name free, a variable saved as `batch_1` would be looked for as `batch`."""
    for path in (path for path, outline in context.outlines(at).items() if name in outline.strings):
        module = context.project.module(path)
        for constant in _constants(module)[name]:
            is_other = module.tree.statement(constant) not in apart_from
            if is_other and _names_variable(context, Place(module, constant)):
                cause = "a variable's name in checkpoints depends on the queue's"
                raise Refusal(Place(module, constant), cause, "Name it as the checkpoints do.")


def _constants(module: Module) -> dict[object, list[ast.Constant]]:
    """By value."""
    if _constants not in module.analyses:
        module.analyses[_constants] = defaultdict(list)
        for constant in module.tree.nodes(ast.Constant):
            module.analyses[_constants][constant.value].append(constant)
    return cast(dict[object, list[ast.Constant]], module.analyses[_constants])


def _names_variable(context: Context, name: Place) -> bool:
    call = user_of(name)
    if call.called_api.endswith("name_scope") and isinstance(call.parent, ast.withitem):
        return Effect.VARIABLE in context.effects.of_running([name.at(name.statement)])
    return call.called_api in ("tf.Variable", "tf.get_variable")
