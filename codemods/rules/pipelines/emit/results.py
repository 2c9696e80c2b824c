"""A dataset's next element, in the container that the old call gave."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor

from ..analysis.code import INPUTS, V1
from ..facts import Result, Sink
from .style import Style


def next_element(dataset: str, stateful: bool) -> str:
    if stateful:
        return f"{INPUTS}.get_next({dataset})"
    return f"{V1}.data.make_one_shot_iterator({dataset}).get_next()"


def as_before(style: Style, lines: list[str], element: str, sink: Sink) -> str:
    """Code for the batch call's place. Statements that it needs go to `lines`."""
    batch = sink.batch
    if batch and batch.bucket_length and (sink.result is Result.LIST or batch.bucket_count):
        keys = style.fresh("buckets" if batch.bucket_count else "lengths")
        tensors = style.fresh("batch", "batched")
        lines.append(f"{keys}, {tensors} = {element}")
        return f"({keys}{'[0]' if batch.bucket_count else ''}, {_contained(tensors, sink.result)})"
    if sink.result is Result.LIST_OR_ONLY_ITEM:
        tensors = style.fresh("batch", "batched")
        lines.append(f"{tensors} = {element}")
        code = f"list({tensors}) if len({tensors}) > 1 else {tensors}[0]"
        return code if isinstance(style.at.parent, ast.stmt) else f"({code})"
    return _contained(element, sink.result)


def _contained(element: str, result: Result) -> str:
    if result is Result.ONLY_ITEM:
        return f"{element}[0]"
    return element if result is Result.SAME else f"list({element})"


def write_dequeue(editor: Editor, dequeue: Place, result: Result) -> None:
    """`queue.dequeue()` on what is now an iterator."""
    assert isinstance(dequeue.node, ast.Call) and isinstance(dequeue.node.func, ast.Attribute)
    queue = editor.module.code(dequeue.node.func.value)
    editor.replace(dequeue.node, _contained(f"{queue}.get_next()", result))
