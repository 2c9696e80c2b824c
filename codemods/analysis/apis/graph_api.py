"""What a TensorFlow 1 name needs of its process: graph mode, Keras 2, or nothing at all."""

import re
from functools import cache

from tfmigrate.codemods.analysis.apis.catalog import (
    ESTIMATOR,
    fate,
    is_tensorflow,
    lookup,
    public_name,
)
from tfmigrate.codemods.syntax.module import api_name

SESSIONS = ("tf.Session", "tf.InteractiveSession")
_GRAPH = re.compile(
    r"""
    (Interactive)?Session$ | Graph$ | GraphKeys | Variable(Scope)?$ | Print$
    | gradients$ | hessians$
    | \w*placeholder | (sparse|ragged)\.placeholder | \w*Reader(Base)?$ | (queue\.)?\w*Queue(Base)?$
    | \w*Accumulator | \w*_collections?(_ref)?$ | \w*_default_(graph|session)$ | \w*_session_\w+$
    | \w*variables?(_initializer|_scope|_op_scope|_initialized)?$ | \w*tables(_initializer)?$
    | assign | scatter_(nd_)?(add|div|max|min|mul|sub|update)$ | count_up_to$ | make_template$
    | container$ | colocate_with$ | import_graph_def$ | graph_util\.(import|convert)
    | add_check_numerics_ops$ | initializers\.\w*(variables|tables_initializer)$
    | (layers|losses|metrics|summary|estimator|tpu)(\.|$) | lookup\.Static | profiler\.
    | nn\.(rnn_cell|\w*_rnn$) | feature_column\.(input_layer|linear_model)$
    | data\.(Iterator|make_\w+_iterator|experimental\.make_saveable_from_iterator)$
    | saved_model\.(Builder|builder|load|simple_save|main_op|\w*build_tensor_info|utils)
    | keras\.backend\.([gs]et_session|placeholder|gradients|function|learning_phase)$
    | test\.(TestCase|compute_gradient)
    """,
    re.VERBOSE,
)
_PLAIN_TRAIN = re.compile(r"train\.(\w*[cC]heckpoint\w*|summary_iterator|SaverDef)$")
_PLAIN_SLIM = re.compile(
    r"slim(\.(dataset|tfexample_decoder|data_decoder)(\..*)?|\.parallel_reader(\.get_data_files)?"
    r"|\.one_hot_encoding)?$"
)
_PLAIN_CONTRIB = re.compile(
    r"tf\.contrib(\.(data|eager|image|signal|util|keras|training\.HParams|learn\.(\w*datasets|preprocessing)"
    r"|learn\.python\.learn\.datasets|framework\.nest|layers\.one_hot_encoding)(\..*)?|\.\w+)?$"
)
_PRIVATE_GRAPH = re.compile(
    r"tf\.python\.(client\.session|estimator|layers|training|summary|tools\.freeze_graph"
    r"|ops\.(variable|state_ops|rnn|data_flow|lookup|gradients|losses|metrics|array_ops\.placeholder"
    r"|control_flow_ops\.(switch|merge|with_dependencies))"
    r"|framework\.(test_util\.TensorFlowTestCase|ops\.(Graph|\w*_collection|\w*_default_graph)))"
)

# Settings, files and plain data. Any other name may build an op.
_BUILDS_NOTHING = re.compile(
    r"""
    (app|flags|logging|gfile|errors|python_io|sysconfig|version|resource_loader|nest)(\.|$)
    | io\.(gfile|TFRecord|tf_record_iterator) | (io\.)?\w+Feature$ | compat\.(as_|path_|\w+_types)
    | __\w+__ | \w*VERSION$ | get_logger$ | test\.main$
    | disable_(v2_behavior|eager_execution)$
    | (dtypes\.)?(as_dtype|DType|bool|string|half|double|(b?float|q?u?int|complex)\d+)(\.|$)
    | train\.(Example|SequenceExample|Feature|\w+List$|summary_iterator|NewCheckpointReader)
    | train\.(latest_checkpoint|get_checkpoint_state|list_variables|load_(checkpoint|variable))
    | (ConfigProto|GPUOptions|GraphDef|GraphKeys|Summary|Event|estimator\.ModeKeys)\b
    """,
    re.VERBOSE,
)
_PLAIN_ELSEWHERE = re.compile(
    r"\.(HParams|python\.platform\.(?!(google)?test\.(Test|Bench))\w+|device_lib|core\.\w+\.\w+_pb2"
    r"|pywrap_tensorflow|learn\.(\w*datasets|preprocessing|python\.learn\.datasets)|tutorials)\b"
)
_OF_KERAS = re.compile(r"(keras|layers|nn\.rnn_cell)\b")
_PRIVATELY_OF_KERAS = re.compile(r"\.python\.(keras|layers\.\w+\.|ops\.rnn_cell(_impl)?\.)")


@cache
def may_build(qualified: str) -> bool:
    """Whether using this name can make an op, a variable, a dataset or a Session."""
    if not is_tensorflow(qualified) or _PLAIN_ELSEWHERE.search(qualified):
        return False
    return not _BUILDS_NOTHING.match(
        public_name(qualified) or api_name(qualified).partition(".")[2]
    )


@cache
def is_from_keras(qualified: str) -> bool:
    """Whether what this name gives depends on the Keras that TensorFlow has chosen."""
    return is_tensorflow(qualified) and bool(
        _OF_KERAS.match(public_name(qualified)) or _PRIVATELY_OF_KERAS.search(qualified)
    )


@cache
def needs_graph(api: str) -> bool:
    """Whether a program that uses this name, as `Module.api` spells it, builds a TF1 graph."""
    root, _, rest = api.partition(".")
    if root == "slim":
        return not _PLAIN_SLIM.match(api)
    if root != "tf":
        return root == ESTIMATOR
    if rest.startswith("python."):
        return bool(_PRIVATE_GRAPH.match(api))
    public = lookup(f"tensorflow.{rest}").public if rest else ""
    if rest.startswith("contrib") and (public is None or rest == "contrib.eager.Iterator"):
        return not _PLAIN_CONTRIB.match(api)
    if not public or fate(public) == "new":
        return False
    if public.startswith("train."):
        return fate(public) == "v1" and not _PLAIN_TRAIN.match(public)
    return bool(_GRAPH.match(public))
