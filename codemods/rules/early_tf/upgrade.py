"""Brings the names and calls of TensorFlow from before 1.0 to the spelling of 1.15."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from tfmigrate.codemods.analysis.arguments import Argument, argument_at, bind, is_spread
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.moved_names import move_names, spell

from .orders import JUDGES, OLD_ORDERS, Judge, Meaning
from .renames import RENAMES, SIGNATURES, Signature, moves

_INITIALIZERS = {"tf.zeros_initializer": "zeros", "tf.ones_initializer": "ones"}
_RESIZE, _REVERSE = "tf.image.resize_images", "tf.reverse"
_STACKS_CELLS = ".MultiRNNCell"
_CHANGED = {*OLD_ORDERS, *SIGNATURES, *_INITIALIZERS, _RESIZE, _REVERSE}


def _calls(module: Module) -> Iterator[tuple[ast.Call, str]]:
    """The calls of functions that 1.0 changed."""
    for node, qualified in module.references:
        name = api_name(qualified).replace("tf.models.rnn.", "tf.nn.")
        is_changed = name in _CHANGED or name.endswith(_STACKS_CELLS)
        if is_changed and (call := module.tree.call_of(node)):
            yield call, name


def _has_old_calls(module: Module) -> bool:
    judge = Judge(module)
    return any(
        JUDGES[name](judge, call) in (Meaning.OLD, Meaning.SEEMS_OLD)
        if name in JUDGES
        else _has_old_values(judge, call, name)
        for call, name in _calls(module)
    )


def _is_old_name(name: str) -> bool:
    parts = api_name(name).split(".") if name.startswith(("tf.", "tensorflow.")) else []
    return any(".".join(parts[1:end]) in RENAMES for end in range(2, len(parts) + 1))


def _survey(project: Project) -> dict[str, None]:
    files = [path for path, found in project.scanned(_has_old_calls).items() if found]
    return dict.fromkeys(files + project.files_naming(_is_old_name))


def _run(editor: Editor, _: None) -> None:
    renamed = move_names(editor, moves)
    for node, old in renamed:
        editor.report(node, Status.CONVERTED, f"Replaced `{api_name(old)}`.")
    judge, calls = Judge(editor.module), list(_calls(editor.module))
    meanings = {call: JUDGES[name](judge, call) for call, name in calls if name in JUDGES}
    shows_old, shows_new = (each in meanings.values() for each in (Meaning.OLD, Meaning.NEW))
    is_old = shows_old and not shows_new
    # One removed name proves little: 1.x programs often keep one in code that never runs.
    may_be_old = shows_old or (bool(renamed) and not shows_new)
    converts = {Meaning.OLD: True, Meaning.SEEMS_OLD: may_be_old, Meaning.UNKNOWN: is_old}
    reports = {Meaning.SEEMS_OLD: True, Meaning.UNKNOWN: may_be_old}
    for call, name in calls:
        meaning = meanings.get(call, Meaning.EITHER)
        if name in SIGNATURES or converts.get(meaning):
            _convert_order(editor, call, name)
        elif reports.get(meaning):
            _report_order(editor, call, name, OLD_ORDERS[name])
        elif _has_old_values(judge, call, name):
            editor.report(call, Status.CONVERTED, _convert_values(editor, call, name))
        elif name.endswith(_STACKS_CELLS) and may_be_old:
            _report_shared_cell(editor, call)


def _convert_order(editor: Editor, call: ast.Call, name: str) -> None:
    signature = OLD_ORDERS.get(name) or SIGNATURES[name]
    new_names = signature.new_names
    bound = None if is_spread(call) else bind(call, list(new_names))
    if bound is None:
        _report_order(editor, call, name, signature)
        return
    given = {new_names[old]: argument for old, argument in bound.items() if new_names[old]}
    positional = takewhile(lambda n: given.get(n) in call.args, signature.leading.split())
    labels: dict[Argument, str | None] = {given[new]: None for new in positional}
    labels |= {argument: new for new, argument in given.items() if argument not in labels}
    if list(labels.items()) != [(a, getattr(a, "arg", None)) for a in bound.values()]:
        editor.arguments(call).reorder(labels)
        for argument, label in labels.items():
            editor.arguments(call).label(argument, label)
    if name in OLD_ORDERS:
        editor.report(call, Status.CONVERTED, f"Gave `{name}` its 1.0 arguments.")
    elif name == "tf.scalar_summary" and isinstance(argument_at(call, 0, "tags"), ast.List):
        message, fix = "A summary no longer takes a list of tags.", "Make one call for each tag."
        editor.report(call, Status.LEFT, message, fix)


def _report_order(editor: Editor, call: ast.Call, name: str, signature: Signature) -> None:
    order = ", ".join([new or old for old, new in signature.new_names.items()][:4])
    message = f"The arguments of `{name}` changed in 1.0; the source does not show which are meant."
    editor.report(call, Status.LEFT, message, f"Pass them by keyword. The old order was: {order}.")


def _has_old_values(judge: Judge, call: ast.Call, name: str) -> bool:
    """Whether the arguments are of a kind that 1.0 no longer takes."""
    if name == _REVERSE:
        items = getattr(argument_at(call, 1, "dims"), "elts", [])
        return bool(items) and all(type(getattr(item, "value", None)) is bool for item in items)
    if name == _RESIZE:
        return judge.has_height_and_width(call)
    return name in _INITIALIZERS and judge.has_shape(call)


def _convert_values(editor: Editor, call: ast.Call, name: str) -> str:
    if name == _REVERSE and (flags := argument_at(call, 1, "dims")):
        axes = [axis for axis, flag in enumerate(vars(flags)["elts"]) if flag.value]
        editor.replace(flags, str(axes))
        if isinstance(keyword := editor.module.tree.parents[flags], ast.keyword):
            editor.rename(keyword, "axis")
        return "`tf.reverse` takes a list of axes."
    if name == _RESIZE:
        editor.arguments(call).pair_with_next(call.args[1])
        return "`resize_images` takes height and width as one list."
    editor.replace(call.func, spell(editor, f"tensorflow:{_INITIALIZERS[name]}", call))
    return f"`{name}` with a shape gave a tensor."


def _report_shared_cell(editor: Editor, call: ast.Call) -> None:
    cells = argument_at(call, 0, "cells")
    if isinstance(cells, ast.BinOp) and isinstance(cells.op, ast.Mult):
        message = "Until 1.0, `[cell] * n` gave each layer its own weights; now they are shared."
        fix = "Build a new cell for each layer: `[make_cell() for _ in range(n)]`."
        editor.report(cells, Status.LEFT, message, fix)


RULE = FileRule(
    name="before-1.0",
    phase=Phase.OLD_NAMES,
    summary="Update names and argument orders from before TensorFlow 1.0.",
    explanation=(
        "`tf.mul`, `tf.pack`, `tf.scalar_summary` and the like get their 1.x names. `concat`, "
        "`split` and the losses changed their argument order: a call is converted where its "
        "arguments or the file's other calls show the old order, and reported where they do not."
    ),
    before="import tensorflow as tf\n\nboth = tf.concat(1, [a, tf.mul(a, b)])\n",
    after="import tensorflow as tf\n\nboth = tf.concat([a, tf.multiply(a, b)], axis=1)\n",
    run=_run,
    scan=_has_old_calls,
    survey=_survey,
)
