"""The owner's expressions as text that can stand somewhere else."""

import ast
import re

from tfmigrate.codemods.analysis.flags import flags_defined, may_define_flags
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax import layout

from ..context import Context
from ..facts import Flag

_BARE = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant | ast.List | ast.ListComp


def code_of(place: Place) -> str:
    """The expression on one line, valid as an argument."""
    code = place.code
    if "\n" not in code:
        return code
    if layout.comments_in(code) or re.search(r"\"\"\"|'''|\\\n", code):
        return ast.unparse(place.node)
    code = re.sub(r"(?<=[(\[{])\s*\n\s*|\s*\n\s*(?=[)\]}])", "", code)
    return re.sub(r"\s*\n\s*", " ", code)


def operand(code: str) -> str:
    """The code, in parentheses unless it binds tightly."""
    tree = ast.parse(code.replace("\0", ""), mode="eval")
    return code if isinstance(tree.body, _BARE) else f"({code})"


def flag_of(call: Place, value: ast.expr | None, default: bool) -> Flag:
    if value is None:
        return default
    return bool(value.value) if isinstance(value, ast.Constant) else code_of(call.at(value))


def count_of(context: Context, place: Place) -> str:
    """A size for tf.data, which unlike the queues takes neither floats nor int32 tensors."""
    code, kinds = code_of(place), context.kinds(place)
    if Kind.TENSOR in kinds:
        return f"{TF}.cast({code}, {TF}.int64)"
    if any(each.is_floating for each in context.types.of(place)):
        kinds.add(Kind.FLOAT)
    if _is_float_option(context, place):
        kinds |= {Kind.FLOAT, Kind.NONE}
    if Kind.FLOAT in kinds:
        return f"{operand(code)} and int({code})" if Kind.NONE in kinds else f"int({code})"
    return code


def _is_float_option(context: Context, place: Place) -> bool:
    """`FLAGS.epochs` or `args.epochs`, declared as a float."""
    origins = context.values.origins(place)
    names = {origin.node.attr for origin in origins if isinstance(origin.node, ast.Attribute)}
    texts = (
        (path, context.project.sources[path].text)
        for path in (context.values.symbols.related(place.module.path) if names else ())
    )
    paths = (path for path, text in texts if "float" in text and may_define_flags(text))
    flags = (flag for path in paths for flag in flags_defined(context.project.module(path)))
    return any(flag.name in names and flag.type == "float" for flag in flags)


# Stand for the module's spellings until the emitter knows them. No source text holds a NUL.
TF, V1, SLIM, INPUTS, RECORDS = "\0tf", "\0v1", "\0slim", "\0inputs", "\0records"
PADDING = "\0padding"
