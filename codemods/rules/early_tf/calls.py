"""Rewrites the arguments of a call from an old signature to the new one."""

import ast

from tfmigrate.codemods.analysis.arguments import bind, is_spread
from tfmigrate.codemods.syntax.editor import Editor

from .renames import Signature


def convert_arguments(editor: Editor, call: ast.Call, signature: Signature) -> bool:
    """False if the call does not fit the old signature."""
    parts = [parameter.partition("=") for parameter in signature.parameters.split()]
    renamed = {old: new if changed else old for old, changed, new in parts}
    bound = None if is_spread(call) else bind(call, list(renamed))
    if bound is None:
        return False
    names = [renamed[old] for old in bound]
    positional: list[str] = []
    for name in signature.leading.split():
        if name not in names[: len(call.args)]:
            break
        positional.append(name)
    order = positional + [name for name in names if name and name not in positional]
    plan = [(names.index(name), None if name in positional else name) for name in order]
    labels = [*(None for _ in call.args), *(keyword.arg for keyword in call.keywords)]
    if plan != list(enumerate(labels)):
        editor.replace(call, lambda text: _rearranged(text, plan))
    return True


def _rearranged(text: str, plan: list[tuple[int, str | None]]) -> str:
    """`plan` has each new argument's old index and its keyword. Commas and line breaks stay."""
    import libcst as cst

    call = cst.ensure_type(cst.parse_expression(f"({text})"), cst.Call)
    tight = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
    slots = [*call.args[: len(plan) - 1], call.args[-1]]
    arguments = [
        slot.with_changes(
            value=call.args[index].value,
            keyword=keyword and cst.Name(keyword),
            equal=tight if keyword else cst.MaybeSentinel.DEFAULT,
        )
        for slot, (index, keyword) in zip(slots, plan, strict=True)
    ]
    return cst.Module([]).code_for_node(call.with_changes(args=arguments))[1:-1]
