"""Methods and attributes that TF1 datasets had and TF2 datasets lack."""

import ast

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.analysis.usage import DATASET_MEMBERS
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from .methods import attribute_to_call, method_to_function
from .programs import FileFacts


def rewrite_members(editor: Editor, facts: FileFacts) -> None:
    module = editor.module
    for node in module.tree.nodes(ast.Attribute):
        if node.attr in DATASET_MEMBERS and _is_dataset_member(module, facts, node):
            _rewrite_member(editor, node)
        elif node.attr == "map" and (call := module.tree.call_of(node)):
            _rewrite_old_map(editor, call)
        elif node.attr == "from_sparse_tensor_slices" and _is_plain_class(module, node.value):
            _rewrite_class(editor, node.value)


def _rewrite_class(editor: Editor, node: ast.expr) -> None:
    name = f"{editor.imports.v1(node)}.data.Dataset"
    editor.replace(node, lambda _: name)  # A function overrides another rule's rename.


def _is_plain_class(module: Module, node: ast.expr) -> bool:
    return module.resolve(node) in ("tensorflow.data.Dataset", "tensorflow.contrib.data.Dataset")


def _is_dataset_member(module: Module, facts: FileFacts, node: ast.Attribute) -> bool:
    if not isinstance(node.ctx, ast.Load) or module.api(node.value).startswith("tf."):
        return False
    kinds = Facts.of(module).types_of(node.value).kinds
    if kinds & {Kind.DATASET, Kind.ITERATOR}:
        return Kind.DATASET in kinds
    looks_like_iterator = "iter" in module.code(node.value).rpartition(".")[2].lower()
    return node.attr not in facts.own_members and not (
        looks_like_iterator and node.attr.startswith("output_")
    )


def is_dataset(module: Module, node: ast.expr) -> bool:
    return Kind.DATASET in Facts.of(module).types_of(node).kinds


def _rewrite_member(editor: Editor, node: ast.Attribute) -> None:
    module = editor.module
    end = module.span(node)[1]
    if node.attr.endswith("_with_legacy_function"):
        editor.replace((end - len(node.attr), end), node.attr.partition("_")[0])
        return
    data = f"{editor.imports.v1(node)}.data"
    if node.attr.startswith("output_"):
        attribute_to_call(editor, node, f"{data}.get_{node.attr}(")
    else:
        method_to_function(editor, node, f"{data}.{node.attr}")


def _rewrite_old_map(editor: Editor, call: ast.Call) -> None:
    """Before TF 1.4, `map` took `num_threads` and prefetched `output_buffer_size` elements."""
    module = editor.module
    given = {keyword.arg: keyword for keyword in call.keywords}
    threads, buffer = given.get("num_threads"), given.get("output_buffer_size")
    if buffer is None and not (threads and is_dataset(module, call)):
        return
    if threads:
        start = module.span(threads)[0]
        editor.replace((start, start + len("num_threads")), "num_parallel_calls")
    if buffer:
        start, end = module.span(buffer)
        previous = max(e for a in (*call.args, *call.keywords) if (e := module.span(a)[1]) < start)
        editor.replace((module.text.index(",", previous), end), "")
        size = module.code(buffer.value)
        if size != "None":
            editor.replace(call, lambda text: f"{text}.prefetch({size})")
