"""Keeps `type(x) == tf.Tensor` true. A graph's tensors are of a subclass now."""

import ast

from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

_TENSOR = ("tf.Tensor", "tf.python.framework.ops.Tensor")
_MESSAGE = "This test for the class `Tensor` still holds for a graph's tensors."


def keep_class_tests(editor: Editor) -> None:
    module = editor.module
    for node, name in module.references:
        if not (name.endswith(".Tensor") and module.api(node) in _TENSOR):
            continue
        test = module.tree.parents[node]
        is_public = name == "tensorflow.Tensor"  # Another rule renames the others.
        if is_public and isinstance(test, ast.Compare) and (tested := _tested(module, test)):
            is_negated = isinstance(test.ops[0], ast.NotEq | ast.IsNot)
            function = f"{editor.imports.name_for('tensorflow', node)}.is_symbolic_tensor"
            editor.rewrite(test, "not " * is_negated + function + "({})", tested)
        elif _is_compared(module, node):
            shim = editor.imports.name_for("tfmigrate_compat.tf1_private", node)
            editor.rewrite(node, f"{shim}.SymbolicTensor", node)
        else:
            continue
        editor.report(node, Status.CONVERTED, _MESSAGE)


def _tested(module: Module, test: ast.Compare) -> ast.expr | None:
    """The `x` of `type(x)` or `x.__class__`, on either side of one comparison."""
    for side in (test.left, *test.comparators) if _is_equality(test) else ():
        match side:
            case ast.Attribute(value, "__class__"):
                return value
            case ast.Call(args=[value]) if builtin_called(module, side) == "type":
                return value
    return None


def _is_equality(test: ast.Compare) -> bool:
    return len(test.ops) == 1 and isinstance(test.ops[0], ast.Eq | ast.Is | ast.NotEq | ast.IsNot)


def _is_compared(module: Module, node: ast.expr) -> bool:
    """Directly, as one of several, or as the key of a table of classes."""
    outer = module.tree.parents[node]
    if isinstance(outer, ast.Dict):
        return node in outer.keys
    if isinstance(outer, ast.Tuple | ast.List | ast.Set):
        outer = module.tree.parents[outer]
    return isinstance(outer, ast.Compare)
