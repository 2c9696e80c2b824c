"""Whether the source shows that a tensor holds floating-point numbers."""

import ast
from bisect import bisect_left

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import position

_DEPTH = 40
_FLOATS = {"tf.float16", "tf.float32", "tf.float64", "tf.double", "tf.half"}
_TAKES_DTYPE = {"cast", "convert_image_dtype", "placeholder", "decode_raw", "saturate_cast"}
_YIELDS_FLOAT = {"to_float", "to_double", "resize_bilinear", "resize_bicubic", "resize_area"}
_KEEPS_DTYPE = (
    *(
        "adjust_",
        "random_brightness",
        "random_contrast",
        "random_crop",
        "random_flip_",
        "random_hue",
    ),
    *(
        "random_saturation",
        "central_crop",
        "crop_to_bounding_box",
        "flip_",
        "pad",
        "resize",
        "rot90",
    ),
    *("clip_by_value", "ensure_shape", "expand_dims", "identity", "reshape", "slice", "squeeze"),
    *("transpose", "add", "subtract", "multiply", "div", "rgb_to_grayscale", "grayscale_to_rgb"),
)


def is_float(module: Module, node: ast.expr, depth: int = _DEPTH) -> bool:
    if depth == 0:
        return False
    match node:
        case ast.Constant(float()):
            return True
        case ast.BinOp(left, _, right):
            return is_float(module, right, min(depth - 1, 1)) or is_float(module, left, depth - 1)
        case ast.Subscript(whole):
            return isinstance(node.slice, ast.Tuple) and is_float(module, whole, depth - 1)
        case ast.Call(callee, arguments, keywords) if module.api(callee).startswith("tf."):
            function = module.api(callee).rpartition(".")[2]
            if function in _TAKES_DTYPE:
                given = [*arguments, *(keyword.value for keyword in keywords)]
                return any(module.api(argument) in _FLOATS for argument in given)
            if function.startswith(_KEEPS_DTYPE) and function not in _YIELDS_FLOAT:
                return bool(arguments) and is_float(module, arguments[0], depth - 1)
            return function in _YIELDS_FLOAT
        case ast.Name():
            sources = _reaching_values(module, node)
            # Halving keeps a chain of `if`s from being followed along every path.
            depth = depth - 1 if len(sources) == 1 else depth // max(len(sources), 1)
            return bool(sources) and all(is_float(module, value, depth) for value in sources)
    return False


def _reaching_values(module: Module, use: ast.Name) -> list[ast.expr]:
    """Every value that the variable can hold here; empty if one of them is not shown."""
    tree = module.tree
    statement = tree.statement(use)
    around = {statement, *tree.ancestors(statement)}
    blocks = {id(tree.block(node)) for node in around if isinstance(node, ast.stmt)}
    loops = {node for node in around if isinstance(node, ast.For | ast.While)}
    bindings = module.scopes.bindings(use.id, use)
    found: list[ast.expr] = []
    end = len(bindings) if loops else bisect_left(bindings, position(statement), key=position)
    for binder in (bindings[index] for index in reversed(range(end))):
        value, place = module.assigned_value(binder), tree.statement(binder)
        later = position(place) >= position(statement)
        if later and loops.isdisjoint(tree.ancestors(binder)):
            continue
        if value is None or module.scopes.of(binder) is not module.scopes.of(use):
            return []
        found.append(value)
        if not later and id(tree.block(place)) in blocks:
            return found
    return []
