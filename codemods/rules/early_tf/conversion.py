"""Converts the names and calls of one file."""

import ast
import re
from functools import cache

from tfmigrate.codemods.analysis.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.moved_names import files_naming, move_names, spell, star_imported
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

from . import RULE_NAME
from .calls import convert_arguments
from .orders import ORDERS, Meaning, Reader
from .renames import RENAMES, SIGNATURES, moves

_NO_OLD_ORDER = r"\s*(?:\[|\(|values ?=|axis ?=|value ?=|labels ?=|logits ?=|weights ?=)"
# Most files that call these functions use the new order, and need no parse.
# Each pattern starts with plain text, which is searched for many times faster.
_ORDERED = (
    "concat",
    "_with_logits",
    "nce_loss",
    "sampled_softmax_loss",
    "ctc_loss",
    "poisson_loss",
)
_MAY_BE_OLD = (
    *(rf"{name}\((?!{_NO_OLD_ORDER})(?![\w.]+, ?(?:axis ?= ?)?-?\d\))" for name in _ORDERED),
    r"split\(\s*(?:-?\d+|[\w.]*(?:dim|axis)) ?,",
    r"reverse\([^\n]*(?:True|False)",
    r"s_initializer\((?:(?<=zeros_initializer\()|(?<=ones_initializer\())(?!\)|dtype)",
    r"resize_images\([^\[\n]*,[^\[\n]*,",
)
_OLD_KEYWORDS = {"concat_dim", "split_dim", "num_split", "input_size", "targets", "shape"}
_CALLS = {
    *ORDERS, "tf.reverse", "tf.zeros_initializer", "tf.ones_initializer", "tf.image.resize_images"
}  # fmt: skip


@cache
def _is_old_name(name: str) -> bool:
    parts = api_name(name).split(".") if name.startswith(("tf.", "tensorflow.")) else []
    return any(".".join(parts[1:end]) in RENAMES for end in range(2, len(parts) + 1))


def survey(project: Project) -> dict[str, bool]:
    files = files_naming(project, _is_old_name)
    for path, outline in project.outlines.items():
        if not _CALLS.isdisjoint(outline.uses) and _may_be_old(outline, project.sources[path].text):
            files[path] = star_imported(project, path)
    return files


def _may_be_old(outline: Outline, text: str) -> bool:
    given = (callee for callee, keyword in outline.usage.keywords if keyword in _OLD_KEYWORDS)
    return any(api_name(callee) in _CALLS for callee in given) or any(
        re.search(pattern, text) for pattern in _MAY_BE_OLD
    )


def convert(editor: Editor, is_star_imported: bool) -> None:
    module, reader = editor.module, Reader(editor.module)
    renamed = move_names(editor, moves, is_star_imported)
    for node, old in renamed:
        editor.report(RULE_NAME, node, Status.CONVERTED, f"Replaced `{api_name(old)}`.")
    calls = [
        (call, api_name(qualified).replace("tf.models.rnn.", "tf.nn."))
        for node, qualified in module.references
        if (call := module.tree.call_of(node))
    ]
    judged = [
        (call, name, ORDERS[name][0](reader, call, {keyword.arg for keyword in call.keywords}))
        for call, name in calls
        if name in ORDERS
    ]
    meanings = {meaning for _, _, meaning in judged}
    # One removed name proves little: 1.x programs often keep one in code that never runs.
    is_old = Meaning.OLD in meanings and Meaning.NEW not in meanings
    may_be_old = Meaning.OLD in meanings or (bool(renamed) and Meaning.NEW not in meanings)
    for call, name, meaning in judged:
        is_open = meaning in (Meaning.SEEMS_OLD, Meaning.UNKNOWN)
        if (
            meaning is Meaning.OLD
            or (is_open and is_old)
            or (meaning is Meaning.SEEMS_OLD and may_be_old)
        ):
            _convert_call(editor, call, name)
        elif meaning is Meaning.SEEMS_OLD or (is_open and may_be_old):
            _report_order(editor, call, name)
    for call, name in calls:
        if name[3:] in SIGNATURES:
            _convert_call(editor, call, name)
        elif message := _convert_values(editor, reader, call, name):
            editor.report(RULE_NAME, call, Status.CONVERTED, message)
        elif name.endswith(".MultiRNNCell") and may_be_old and call.args:
            _report_shared_cell(editor, call.args[0])


def _convert_call(editor: Editor, call: ast.Call, name: str) -> None:
    signature = ORDERS[name][1] if name in ORDERS else SIGNATURES[name[3:]]
    if not convert_arguments(editor, call, signature):
        _report_order(editor, call, name)
    elif name in ORDERS:
        editor.report(RULE_NAME, call, Status.CONVERTED, f"Gave `{name}` its 1.0 arguments.")
    elif name == "tf.scalar_summary" and call.args and isinstance(call.args[0], ast.List):
        message, fix = "A summary no longer takes a list of tags.", "Make one call for each tag."
        editor.report(RULE_NAME, call, Status.LEFT, message, fix)


def _report_order(editor: Editor, call: ast.Call, name: str) -> None:
    signature = ORDERS[name][1] if name in ORDERS else SIGNATURES[name[3:]]
    old = ", ".join(p.partition("=")[2] or p.strip("=") for p in signature.parameters.split()[:4])
    message = f"The arguments of `{name}` changed in 1.0; the source does not show which are meant."
    fix = f"Pass them by keyword. The old order was: {old}."
    editor.report(RULE_NAME, call, Status.LEFT, message, fix)


def _convert_values(editor: Editor, reader: Reader, call: ast.Call, name: str) -> str | None:
    """Calls whose arguments changed in kind."""
    module = editor.module
    keywords = {keyword.arg: keyword for keyword in call.keywords}
    if name == "tf.reverse":
        given = (
            keywords["dims"].value if "dims" in keywords else call.args[-1] if call.args else call
        )
        flags = [getattr(item, "value", None) for item in getattr(given, "elts", ())]
        if flags and all(isinstance(flag, bool) for flag in flags):
            axes = str([axis for axis, flag in enumerate(flags) if flag])
            editor.replace(
                keywords.get("dims", given), f"axis={axes}" if "dims" in keywords else axes
            )
            return "`tf.reverse` takes a list of axes."
    elif name in ("tf.zeros_initializer", "tf.ones_initializer"):
        first = call.args[0] if call.args else None
        if "shape" in keywords or (
            first and (reader.is_list(first) or "shape" in module.code(first))
        ):
            editor.replace(call.func, spell(editor, f"tensorflow:{name[3:-12]}", call))
            return f"`{name}` with a shape gave a tensor."
    elif name == "tf.image.resize_images" and reader.has_height_and_width(call):
        editor.replace(call, _with_size)
        return "`resize_images` takes height and width as one list."
    return None


def _with_size(text: str) -> str:
    import libcst as cst

    call = cst.ensure_type(cst.parse_expression(f"({text})"), cst.Call)
    images, height, width, *rest = call.args
    size = cst.List([cst.Element(height.value, height.comma), cst.Element(width.value)])
    call = call.with_changes(args=[images, width.with_changes(value=size), *rest])
    return cst.Module([]).code_for_node(call)[1:-1]


def _report_shared_cell(editor: Editor, cells: ast.expr) -> None:
    if isinstance(cells, ast.BinOp) and isinstance(cells.op, ast.Mult):
        message = "Until 1.0, `[cell] * n` gave each layer its own weights; now they are shared."
        fix = "Build a new cell for each layer: `[make_cell() for _ in range(n)]`."
        editor.report(RULE_NAME, cells, Status.LEFT, message, fix)
