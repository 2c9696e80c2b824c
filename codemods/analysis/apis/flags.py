"""The command-line options that a file defines, through TensorFlow's flags or argparse."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import argument_at, text_of
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted, position

_ARGPARSE_TYPES = {"int": "integer", "str": "string"}


class FlagDefinition(NamedTuple):
    name: str  # As an attribute: `batch_size` for `--batch-size`.
    type: str  # What follows `DEFINE_`, also for argparse; empty where that is not shown.
    default: ast.expr | None
    call: ast.Call
    is_argparse: bool


@per_module
def flags_defined(module: Module) -> list[FlagDefinition]:
    """In source order."""
    may_define = "DEFINE_" in module.text or "add_argument" in module.text
    calls = module.tree.nodes(ast.Call) if may_define else []
    found = filter(None, (_definition(module, call) for call in calls))
    return sorted(found, key=lambda flag: position(flag.call))


def _definition(module: Module, call: ast.Call) -> FlagDefinition | None:
    function = getattr(call.func, "attr", None) or module.api(call.func) or dotted(call.func) or ""
    function = function.rpartition(".")[2]
    if function.startswith("DEFINE_") and (
        name := text_of(argument_at(call, 0, "name", "flag_name"))
    ):
        default = argument_at(call, 1, "default", "default_value")
        return FlagDefinition(_attribute(name), function[len("DEFINE_") :], default, call, False)
    if function == "add_argument" and (names := list(filter(None, map(text_of, call.args)))):
        name = next((name for name in names if name.startswith("--")), names[0])
        name = text_of(argument_at(call, None, "dest")) or _attribute(name)
        converter = getattr(argument_at(call, None, "type"), "id", "")
        default = argument_at(call, None, "default")
        return FlagDefinition(name, _ARGPARSE_TYPES.get(converter, converter), default, call, True)
    return None


def _attribute(option: str) -> str:
    return option.lstrip("-").replace("-", "_")
