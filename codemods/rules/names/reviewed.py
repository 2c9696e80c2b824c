"""Names whose TF2 callable is another one, and the calls for which it builds the same ops.

Any other such call goes to `compat.v1`. A test builds each entry both ways and compares the graphs.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

Arguments = Mapping[str, ast.expr]


@dataclass(frozen=True)
class Native:
    """A call fits if TF2 has a parameter for each of its arguments, and `holds` is true of them."""

    name: str
    keywords: Mapping[str, str] = field(default_factory=dict)
    holds: Callable[[Arguments], bool] | None = None


def _is_text(node: ast.expr | None) -> bool:
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return True
        case ast.BinOp(left, ast.Mod() | ast.Add(), right):
            return _is_text(left) or (isinstance(node.op, ast.Add) and _is_text(right))
        case ast.Call(ast.Attribute(text, "format")):
            return _is_text(text)
    return False


def _fills_nothing(arguments: Arguments) -> bool:
    """TF1 repeats the last of too few values; TF2 only repeats a single one."""
    value = arguments.get("value")
    value = value.operand if isinstance(value, ast.UnaryOp) else value
    return "shape" not in arguments or isinstance(value, ast.Constant)


def _under(names: str, native: str = "", **keywords: str) -> dict[str, Native]:
    """Without `native`, each name stays."""
    return {name: Native(native or name, keywords) for name in names.split()}


_REDUCTIONS = [
    f"reduce_{op}" for op in ("all", "any", "logsumexp", "max", "mean", "min", "prod", "sum")
]
_REDUCE = {"reduction_indices": "axis", "keep_dims": "keepdims"}

NATIVE = {
    **{name: Native(name, _REDUCE) for op in _REDUCTIONS for name in (op, f"math.{op}")},
    **_under("argmax argmin math.argmax math.argmin", dimension="axis"),
    **_under("boolean_mask gather gather_nd pad shape size transpose"),
    **_under("foldl foldr map_fn scan tuple"),
    **_under("convert_to_tensor", preferred_dtype="dtype_hint"),
    **_under(
        "count_nonzero math.count_nonzero", "math.count_nonzero", input_tensor="input", **_REDUCE
    ),
    **_under("confusion_matrix math.confusion_matrix", "math.confusion_matrix"),
    **_under("expand_dims nn.softmax nn.log_softmax math.softmax math.log_softmax", dim="axis"),
    **_under("norm linalg.norm nn.moments", keep_dims="keepdims"),
    **_under("ones_like zeros_like", tensor="input"),
    **_under("reverse_sequence", seq_dim="seq_axis", batch_dim="batch_axis"),
    **_under("squeeze", squeeze_dims="axis"),
    **_under("set_random_seed random.set_random_seed", "random.set_seed"),
    "constant": Native("constant", holds=_fills_nothing),
    "device": Native(
        "device",
        {"device_name_or_function": "device_name"},
        lambda arguments: _is_text(arguments.get("device_name_or_function")),
    ),
    "name_scope": Native("name_scope", holds=lambda arguments: _is_text(arguments.get("name"))),
    # With three arguments TF1 selects rows where TF2 broadcasts.
    "where": Native("where", holds=lambda arguments: "x" not in arguments),
    "nn.dropout": Native("nn.dropout", holds=lambda arguments: "rate" in arguments),
    **_under("nn.conv2d nn.conv3d", filter="filters"),
    **_under("nn.conv2d_transpose nn.conv3d_transpose", value="input", filter="filters"),
    **_under("nn.conv1d", value="input"),
    **_under("nn.depthwise_conv2d nn.separable_conv2d", rate="dilations"),
    **_under("nn.in_top_k math.in_top_k nn.crelu"),
    **_under("nn.sigmoid_cross_entropy_with_logits nn.sparse_softmax_cross_entropy_with_logits"),
    **_under("nn.weighted_cross_entropy_with_logits", targets="labels"),
    **_under("depth_to_space nn.depth_to_space", "nn.depth_to_space"),
    **_under("space_to_depth nn.space_to_depth", "nn.space_to_depth"),
    **_under("image.crop_and_resize", box_ind="box_indices"),
    **_under("decode_csv io.decode_csv", "io.decode_csv"),
    **_under("decode_raw io.decode_raw", "io.decode_raw", bytes="input_bytes"),
    **_under("parse_example io.parse_example", "io.parse_example"),
    **_under("parse_single_example io.parse_single_example", "io.parse_single_example"),
    **_under("serialize_sparse io.serialize_sparse", "io.serialize_sparse"),
    **_under("serialize_many_sparse io.serialize_many_sparse", "io.serialize_many_sparse"),
    **_under("reduce_join strings.reduce_join", "strings.reduce_join", **_REDUCE),
    **_under("string_to_number strings.to_number", "strings.to_number", string_tensor="input"),
    **_under(
        "string_to_hash_bucket strings.to_hash_bucket",
        "strings.to_hash_bucket",
        string_tensor="input",
    ),
    **_under("substr strings.substr", "strings.substr"),
    **_under("strings.length"),
    **_under("gfile.Copy", "io.gfile.copy", oldpath="src", newpath="dst"),
    **_under("gfile.DeleteRecursively", "io.gfile.rmtree", dirname="path"),
    **_under("gfile.Exists", "io.gfile.exists", filename="path"),
    **_under("gfile.Glob", "io.gfile.glob", filename="pattern"),
    **_under("gfile.IsDirectory", "io.gfile.isdir", dirname="path"),
    **_under("gfile.ListDirectory", "io.gfile.listdir", dirname="path"),
    **_under("gfile.MakeDirs", "io.gfile.makedirs", dirname="path"),
    **_under("gfile.MkDir", "io.gfile.mkdir", dirname="path"),
    **_under("gfile.Remove", "io.gfile.remove", filename="path"),
    **_under("gfile.Rename", "io.gfile.rename", oldname="src", newname="dst"),
    **_under("gfile.Stat", "io.gfile.stat", filename="path"),
}

# Keywords that changed even in `compat.v1`.
RENAMED_IN_V1 = {
    "config.experimental.set_virtual_device_configuration": {"virtual_devices": "logical_devices"},
    "keras.preprocessing.text.one_hot": {"text": "input_text"},
    "keras.preprocessing.text.text_to_word_sequence": {"text": "input_text"},
    "keras.regularizers.l1": {"l": "l1"},
    "keras.regularizers.l2": {"l": "l2"},
    "random.experimental.create_rng_state": {"algorithm": "alg"},
}

# The TF2 classes only lack methods, which the dataset-methods rule rewrites.
DATASETS = {
    *(f"data.{name}Dataset" for name in ("", "FixedLengthRecord", "TFRecord", "TextLine")),
    *(f"data.experimental.{name}Dataset" for name in ("Csv", "Random", "Sql")),
    *(f"data.experimental.{name}_from_datasets" for name in ("choose", "sample")),
    *(f"data.experimental.make_{name}_dataset" for name in ("batched_features", "csv")),
    "data.experimental.Counter",
}

_CAST_TYPES = ("bfloat16", "complex128", "complex64", "int32", "int64")
CASTS = {"to_double": "float64", "to_float": "float32", **{f"to_{t}": t for t in _CAST_TYPES}}
