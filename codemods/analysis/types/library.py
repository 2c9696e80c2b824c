"""What is known of the results of Python, NumPy and TensorFlow, as `Module.api` spells them."""

import re
from functools import cache

from tfmigrate.codemods.analysis.types.domain import (
    FLOAT,
    FLOATING,
    INTEGER,
    INTEGRAL,
    SHAPE,
    UNKNOWN,
    Kind,
    Type,
)


def _names(prefixes: str, names: str) -> list[str]:
    return [f"{prefix}.{name}" for prefix in prefixes.split() for name in names.split()]


MAKES_SPARSE = re.compile(r"VarLen|[sS]parse(?!\w*to_dense|\.to_dense|_softmax)|string_split")
TENSORS = Type(holds=Kind.TENSOR)  # One tensor, or several.
VALUES = {
    **dict.fromkeys([*_names("math", "pi e inf"), *_names("numpy", "pi e inf Inf")], FLOAT),
    "sys.argv": Type(Kind.LIST),
}
BUILTINS = {
    **dict.fromkeys(["list", "sorted"], Type(Kind.LIST)),
    **dict.fromkeys(["len", "int", "long", "ord"], INTEGER),
    **dict.fromkeys(["set", "frozenset"], Type(Kind.SET)),
    "tuple": Type(Kind.TUPLE),
    "dict": Type(Kind.DICT),
    "float": FLOAT,
    "range": Type(Kind.ARRAY),
    "iter": Type(Kind.ITERATOR),
}
FLOATS_ON_PYTHON2 = {"round", "math.floor", "math.ceil"}
METHODS = {
    **dict.fromkeys(["split", "splitlines", "readlines", "tolist"], Type(Kind.LIST)),
    **dict.fromkeys(["make_one_shot_iterator", "make_initializable_iterator"], Type(Kind.ITERATOR)),
    **dict.fromkeys(["get_shape", "with_rank", "with_rank_at_least", "with_rank_at_most"], SHAPE),
    "as_list": Type(Kind.LIST, holds=Kind.INTEGER),
    "total_seconds": FLOAT,
}
# The methods of a dataset that give no dataset.
ENDS_DATASET = {"reduce", "as_numpy_iterator", "cardinality", "options", "get_single_element"}
# Methods that do what NumPy's function of that name does with their object.
ARRAY_METHODS = {"argmax", "argmin", "argsort", "copy", "cumsum", "flatten", "max", "mean", "min"}
ARRAY_METHODS |= {"ravel", "reshape", "std", "sum", "predict", "predict_classes"}

_RESULTS = {
    r"glob\.glob|os\.listdir|.*gfile\.(Glob|glob|ListDirectory)|.*get_data_files": Type(Kind.LIST),
    r"tf\.((io\.)?decode_csv|split|unstack|train\.slice_input_producer)": Type(
        Kind.LIST, holds=Kind.TENSOR
    ),
    r"tf\.(io\.)?parse_(single_)?example": Type(Kind.DICT, holds=Kind.TENSOR),
    r"tf\.(io\.)?parse_single_sequence_example": Type(Kind.TUPLE, holds=Kind.DICT),
    r"collections\.OrderedDict": Type(Kind.DICT),
    r"tf\.(string_split|SparseTensor|sparse\.SparseTensor)": Type(Kind.SPARSE),
    r"tf\.TensorShape": SHAPE,
    r"tf\.(compat\.)?dimension_value": INTEGER,
    r"tf\.(contrib\.)?data\.(make_\w+_iterator|Iterator(\..*)?)": Type(Kind.ITERATOR),
    r"tf\.(contrib\.)?data\.(.*\.)?get_(single_element|output_\w+)": TENSORS,
    r"tf\.(contrib\.)?data\..*": Type(Kind.DATASET),
    r"tf\.(py_func|numpy_function|py_function|cond|case|while_loop|map_fn)": TENSORS,
    r"tf\.(app|flags|nest|train\.\w*batch\w*|contrib\.training)(\..*)?": TENSORS,
    r"tf\.shape": Type(Kind.TENSOR, INTEGRAL, 1),
    r"tf\..*": Type(Kind.TENSOR),
    r"numpy\.shape": Type(Kind.TUPLE, holds=Kind.INTEGER),
    r"numpy\.(array|asarray|arange|concatenate|stack|zeros|ones|load\w*|from\w+|reshape)": Type(
        Kind.ARRAY
    ),
    r"math\.(sqrt|exp|log|log10|pow|sin|cos|tanh?|atan2?|fabs|hypot)": FLOAT,
    r"random\.(random|uniform|gauss)|time\.(time|clock)|cv2\.getTickFrequency": FLOAT,
    r"os\.path\.join": Type(Kind.TEXT),
}


@cache
def public_op(api: str) -> str:
    """`tf.reduce_sum` for the same function in its private module."""
    api = re.sub(r"^tf\.python\.ops\.nn_ops\.", "tf.nn.", api)
    return re.sub(r"^tf\.python\.ops\.(math|array)_ops\.", "tf.", api)


@cache
def result_of(api: str) -> Type:
    """What a function gives, before its arguments are considered."""
    return next((made for name, made in _RESULTS.items() if re.fullmatch(name, api)), UNKNOWN)


# Element types.

_DTYPE_ALIASES = {"float": FLOATING, "float_": "float64", "double": "float64", "half": "float16"}
_DTYPE_ALIASES |= {"int": INTEGRAL, "int_": INTEGRAL}


def dtype_named(name: str) -> str:
    """The element type that `float32`, `double` or `int` means; empty for any other name."""
    is_sized = re.fullmatch(r"u?int(8|16|32|64)|float(16|32|64)", name)
    return name if is_sized else _DTYPE_ALIASES.get(name, "")


TO_FLOAT = {"ceil", "cos", "exp", "floor", "log", "log10", "log2", "sin", "sqrt", "tanh"}
# Where a function takes its dtype, if not only by keyword.
DTYPE_POSITIONS = {
    **dict.fromkeys(_names("numpy", "zeros ones empty array asarray"), 1),
    **dict.fromkeys(_names("numpy", "frombuffer fromfile fromstring"), 1),
    **dict.fromkeys(_names("tf", "cast saturate_cast constant zeros ones"), 1),
    **dict.fromkeys(_names("tf", "decode_raw io.decode_raw image.convert_image_dtype"), 1),
    **dict.fromkeys(_names("numpy", "full sum mean std var"), 2),
    **dict.fromkeys(["numpy.eye", *_names("tf", "random_normal truncated_normal")], 3),
    "numpy.linspace": 5,
    "tf.placeholder": 0,
}
# These give floats unless they get a dtype.
GIVES_FLOATS = {
    *_names("numpy", " ".join(TO_FLOAT)),
    *_names("numpy", "tan mean std var average median linspace linalg.norm zeros ones empty eye"),
    *_names("numpy.random", "rand randn random uniform normal"),
    *_names("tf", "to_float to_double sqrt rsqrt exp log tanh sigmoid norm global_norm zeros ones"),
    *_names("tf", "random_normal truncated_normal nn.l2_loss nn.softmax nn.sigmoid nn.tanh"),
    *_names("tf.nn", "log_softmax softplus l2_normalize dropout conv1d conv2d batch_normalization"),
    *_names("tf.nn", "sigmoid_cross_entropy_with_logits softmax_cross_entropy_with_logits"),
    *_names("tf.nn", "sparse_softmax_cross_entropy_with_logits"),
    *_names("tf", "sin cos ceil floor reduce_logsumexp layers.dense layers.conv2d"),
    *_names("tf.image", "resize_bilinear resize_bicubic resize_area"),
}
# These give floats if their first argument holds floats.
KEEPS_FLOATS = re.compile(
    r"numpy\.(sum|max|min|abs|square|squeeze|transpose|clip|round|around|rint)"
    r"|tf\.(math\.)?(reduce_(sum|mean|max|min)|abs|square|add|subtract|multiply|div|divide)"
    r"|tf\.(Variable|matmul|clip_by_value|ensure_shape|expand_dims|identity|pad|reshape"
    r"|slice|squeeze|transpose|random_crop|gather|tile|maximum|minimum|pow|stop_gradient|nn\.relu)"
    r"|tf\.image\.(adjust_\w+|random_(brightness|contrast|crop|flip_\w+|hue|saturation)|flip_\w+"
    r"|central_crop|(crop|pad)_to_bounding_box|resize\w*|rot90|transpose\w*|rgb_to_grayscale"
    r"|grayscale_to_rgb)|tfmigrate_compat\.per_example\.(random_\w+|per_image_standardization)"
)
KEEPS_DTYPE = {"numpy.copy", "numpy.reshape"}

# Ranks, by a function's name without its library.

# Where a function takes the shape of its result.
SHAPE_POSITIONS = {
    **dict.fromkeys(("empty", "full", "ones", "zeros", "random.random", "random.random_sample"), 0),
    **dict.fromkeys(("random_normal", "random_uniform", "truncated_normal"), 0),
    **dict.fromkeys(("reshape", "random.choice", "placeholder", "get_variable"), 1),
    **dict.fromkeys(("random.binomial", "random.normal", "random.randint", "random.uniform"), 2),
}
BUFFERS = {"frombuffer", "fromfile", "fromstring"}
LEAST_RANKS = {
    **dict.fromkeys(("arange", "argsort", "flatnonzero", "flatten", "linspace", "ravel"), 1),
    **dict.fromkeys(("concatenate", "hstack", "random.permutation", "cumsum"), 1),
    **dict.fromkeys(("predict", "predict_classes"), 1),
    **dict.fromkeys(("argwhere", "vstack", "layers.dense", "multinomial"), 2),
}
REDUCTIONS = {"argmax", "argmin", "max", "mean", "min", "sum", "std"}
REDUCTIONS |= {f"reduce_{name}" for name in REDUCTIONS}
ELEMENTWISE = {"abs", "clip", "round", "around", "rint", "square", "sigmoid", "nn.sigmoid"}
ELEMENTWISE |= {"nn.softmax", "Variable", "cast", "copy", *TO_FLOAT}
