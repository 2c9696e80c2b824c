"""The ops that TF 1.15 built for a call. The native cases hold each entry against TF 1.15.5."""

from typing import NamedTuple


class OpCount(NamedTuple):
    total: int | None  # None if it is not known.
    before_draw: int | None = None  # For a call that makes one random op.


class CallForm(NamedTuple):
    ops: int  # Without those that turn its operands into tensors.
    operands: str = ""  # Its first parameters. `a|b` has both names.
    settings: str = ""  # The next ones, if they make no difference.
    draws: bool = False


_WINDOW = "ksize strides padding data_format"
FORMS = {
    "placeholder": CallForm(1, "", "dtype shape"),
    "constant": CallForm(1, "", "value dtype shape"),
    "placeholder_with_default": CallForm(1, "input", "shape"),
    r"(random[._]|random\.truncated_|truncated_)normal": CallForm(3, "shape mean stddev", "", True),
    "random[._]uniform": CallForm(4, "shape minval maxval", "", True),
    "matmul": CallForm(1, "a b", "transpose_a transpose_b"),
    "add|subtract|multiply|maximum|minimum": CallForm(1, "x y"),
    r"(nn\.)?(sigmoid|tanh)|square|sqrt|exp": CallForm(1, "x"),
    r"nn\.(relu|relu6|elu)": CallForm(1, "features"),
    r"nn\.leaky_relu": CallForm(1, "features", "alpha"),
    r"nn\.softmax": CallForm(1, "logits"),
    r"nn\.l2_loss": CallForm(1, "t"),
    r"nn\.bias_add": CallForm(1, "value bias"),
    r"nn\.xw_plus_b": CallForm(2, "x weights biases"),
    r"nn\.conv2d": CallForm(1, "input filter|filters", "strides padding"),
    r"nn\.(max|avg)_pool(2d)?": CallForm(1, "value|input", _WINDOW),
    r"nn\.(lrn|local_response_normalization)": CallForm(1, "input", "depth_radius bias alpha beta"),
    r"nn\.embedding_lookup": CallForm(3, "params ids"),
    "reshape": CallForm(1, "tensor shape"),
    "expand_dims": CallForm(1, "input axis"),
    r"layers\.(max|average)_pooling2d": CallForm(1, "inputs", "pool_size strides padding"),
    "one_hot": CallForm(3, "indices depth"),
    r"summary\.(scalar|histogram|image)": CallForm(1, "name tensor|values", "max_outputs"),
    "name_scope|variable_scope": CallForm(0, "", "name_or_scope"),
    "device": CallForm(0, "", "device_name_or_function"),
}

_NORMAL, UNIFORM = OpCount(6, 3), OpCount(7, 3)
INITIALIZERS = {
    r"(random|truncated|glorot)_normal_initializer|variance_scaling_initializer": _NORMAL,
    r"(random|glorot)_uniform_initializer|xavier_initializer(_conv2d)?": UNIFORM,
    "constant_initializer": OpCount(1),
}
INITIALIZER_SETTINGS = {"mean", "stddev", "minval", "maxval", "value", "scale", "factor", "seed"}
OF_VARIABLE = 3  # The variable, its assignment and its read.
FILLED_FROM = 1000  # A smaller tensor of zeros or ones is one constant.
DROPOUT, DROPOUT_IN_BRANCH = OpCount(15, 3), OpCount(24, 9)


class LayerForm(NamedTuple):
    parameters: str  # The first ones, in order.
    activation: str
    initializer: str
    default_initializer: str
    ops: int  # Besides the variables and the activation.


GLOROT, _XAVIER = "glorot_uniform_initializer", "xavier_initializer"
LAYERS = {
    "tf.layers.dense": LayerForm("inputs units", "activation", "kernel_initializer", GLOROT, 2),
    "tf.layers.conv2d": LayerForm(
        "inputs filters kernel_size strides padding", "activation", "kernel_initializer", GLOROT, 3
    ),
    "slim.fully_connected": LayerForm(
        "inputs num_outputs", "activation_fn", "weights_initializer", _XAVIER, 2
    ),
    "slim.conv2d": LayerForm(
        "inputs num_outputs kernel_size stride padding",
        "activation_fn",
        "weights_initializer",
        _XAVIER,
        3,
    ),
}
