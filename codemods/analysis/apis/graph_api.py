"""Which TensorFlow 1 names only work, or only mean the same, while a graph is being built."""

import re
from functools import cache

from tfmigrate.codemods.analysis.apis.catalog import fate, lookup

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
    r"tf\.python\.(client\.session|layers|training|summary|tools\.freeze_graph"
    r"|ops\.(variable|state_ops|rnn|data_flow|lookup|gradients|losses|metrics|array_ops\.placeholder"
    r"|control_flow_ops\.(switch|merge|with_dependencies))"
    r"|framework\.ops\.(Graph|\w*_collection|\w*_default_graph))"
)


@cache
def needs_graph(api_name: str) -> bool:
    """Whether a program that uses this name, as `Module.api` spells it, builds a TF1 graph."""
    root, _, rest = api_name.partition(".")
    if root == "slim":
        return not _PLAIN_SLIM.match(api_name)
    if root != "tf":
        return False
    if rest.startswith("python."):
        return bool(_PRIVATE_GRAPH.match(api_name))
    public = lookup(f"tensorflow.{rest}").public if rest else ""
    if rest.startswith("contrib") and (public is None or rest == "contrib.eager.Iterator"):
        return not _PLAIN_CONTRIB.match(api_name)
    if not public or fate(public) == "new":
        return False
    if public.startswith("train."):
        return fate(public) == "v1" and not _PLAIN_TRAIN.match(public)
    return bool(_GRAPH.match(public))
