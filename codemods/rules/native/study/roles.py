"""The part that each TensorFlow name plays in a program. A name with no part stops the move."""

import re
from enum import Enum, auto
from functools import cache

from tfmigrate.codemods.analysis.apis.catalog import TF, public_name
from tfmigrate.codemods.analysis.apis.traits import Trait, is_graph_free, traits_of


class Role(Enum):
    PYTHON = auto()  # Not TensorFlow's, or a setting that knows no graph.
    OP = auto()  # Its result depends on its arguments alone.
    RANDOM = auto()
    TRACED = auto()  # An op that only a graph or a function has.
    GRADIENTS = auto()
    CALLBACK = auto()
    INPUT = auto()
    DEFAULT = auto()  # A placeholder with a default.
    VARIABLE = auto()
    LOOKUP = auto()  # Gives a list of variables.
    LAYER = auto()  # Makes variables, and computes with them.
    NORM = auto()  # A layer with moving averages.
    CELL = auto()  # Or another object that makes its variables when it is first called.
    DISTRIBUTION = auto()
    CHANGE = auto()  # An op that changes variables.
    APPLY = auto()  # An optimizer's or an average's change, which makes variables too.
    GROUP = auto()
    AFTER = auto()  # `control_dependencies`
    SCOPE = auto()
    ADD = auto()  # Adds to a collection.
    COLLECTION = auto()  # Reads one.
    OPTIMIZER = auto()
    AVERAGE = auto()
    METRIC = auto()  # One of `tf.metrics`, which gives a value and an update.
    METER = auto()  # The object that keeps such a metric's variables.
    DATA = auto()
    ITERATOR = auto()
    NEXT = auto()
    RESTART = auto()  # An op that starts an iterator.
    SESSION = auto()
    RUN = auto()
    GRAPH = auto()
    RESET = auto()
    INITIALIZER = auto()
    SAVER = auto()
    RESTORER = auto()  # Gives a function that restores variables.
    CHECKPOINT = auto()  # A saver's `save` or `restore`.
    CHECKPOINTER = auto()  # Restores and saves by itself, as a Supervisor did.
    WRITER = auto()
    SEED = auto()
    OUTDATED = auto()  # A move spells it out first.
    UNKNOWN = auto()


_INSIDE_SLIM = re.compile(r"^slim(\.(layers|ops|variables|initializers|regularizers))+(?=\.)")
_INSIDE_TF = re.compile(r"^tf\.python\.(ops\.(variable_scope|\w+_ops)|framework\.ops)(?=\.)")
_INSIDE_NN = re.compile(r"^tf\.python\.ops\.(nn(_ops|_impl)?|rnn)(?=\.)")
_INSIDE_CELLS = re.compile(r"^tf\.python\.ops\.rnn_cell(_impl)?(?=\.)")
# The first match counts. What none matches goes by the table of traits.
_BY_NAME = {
    Role.METRIC: r"tf\.metrics\.\w+|slim\.metrics\.streaming_(?!concat)\w+",
    Role.METER: r"tfmigrate_compat\.native\.Metric",
    Role.UNKNOWN: r"tf\.(keras(?!\.(preprocessing|utils|datasets|initializers)\.)"
    r"|estimator(?!\.ModeKeys)|lookup|saved_model|graph_util)\..*"
    r"|tf\.(function|vectorized_map|get_collection_ref|add_check_numerics_ops|Print|print)"
    r"|slim\.(local_variable|recompute_grad)"
    r"|tf\.(get_local_variable|train\.SyncReplicasOptimizer)",
    Role.OUTDATED: r"tf\.train\.((queue_runner\.)?start_queue_runners|Supervisor"
    r"|MonitoredTrainingSession|StopAtStepHook)|tf\.\w+\.match_filenames_once"
    r"|tf\.Run(Options|Metadata)"
    r"|slim\.learning\.(train|create_train_op)|slim\.queues\.QueueRunners"
    r"|tfmigrate_compat\.(queue_seeds\.in_place_of|inputs\.get_next)",
    Role.INPUT: r"tf\.(placeholder|sparse[._]placeholder)",
    Role.DEFAULT: r"tf\.placeholder_with_default",
    Role.SESSION: r"tf\.((Interactive)?Session|get_default_session)",
    Role.GRAPH: r"tf\.(Graph|get_default_graph|disable_(v2_behavior|eager_execution))",
    Role.RESET: r"tf\.reset_default_graph",
    Role.SEED: r"tf\.(random\.)?set_(random_)?seed",
    Role.INITIALIZER: r"tf\.((global_|local_)?variables_initializer|initialize_\w*variables"
    r"|initializers\.\w*variables|tables_initializer)",
    Role.SAVER: r"tf\.train\.Saver",
    Role.RESTORER: r"slim\.assign_from_checkpoint_fn",
    Role.CHECKPOINTER: r"tfmigrate_compat\.native\.(Checkpointer|Monitor|train)",
    Role.WRITER: r"tf\.summary\.FileWriter",
    Role.VARIABLE: r"tf\.(Variable|get_variable)|(tf\.train|slim)\.(get_or_create|create|get)"
    r"_global_step|slim\.(model_)?variable",
    Role.LOOKUP: r"tf\.(trainable|global|all|local|model|moving_average)_variables"
    r"|slim\.get_(\w+_)?variables(_by_name|_by_suffix|_to_restore)?",
    Role.NORM: r"tf\.layers\.batch_normalization|slim\.batch_norm"
    r"|slim\.nets\.\w+\.(?!\w*(arg_scope|_block|Block)$)\w+",
    Role.LAYER: r"tf\.layers\.(separable_)?conv\dd(_transpose)?|slim\.(repeat|stack|group_norm)"
    r"|tf\.nn\.(\w*dynamic_rnn|static_(bidirectional_)?rnn)"
    r"|tfmigrate_compat\.contrib_(layers\.embed_sequence|rnn\.stack_bidirectional_\w*rnn"
    r"|legacy_seq2seq\.rnn_decoder)",
    Role.CELL: r"tf\.nn\.rnn_cell\.(\w+Cell|(Dropout|Residual)Wrapper)"
    r"|tfmigrate_compat\.contrib_rnn\.LayerNormBasicLSTMCell"
    r"|tf\.(python\.)?layers\.(\w+\.)?(Dense|Conv[123]D(Transpose)?)",
    Role.DISTRIBUTION: r"tf\.distributions\.(Normal|Categorical|Bernoulli|Uniform|Laplace)",
    Role.CHANGE: r"tf\.(assign(_add|_sub)?|scatter_(nd_)?(add|sub|update|mul|div|min|max))"
    r"|tfmigrate_compat\.native\.reset_metrics",
    Role.GROUP: r"tf\.(group|no_op)",
    Role.AFTER: r"tf\.control_dependencies",
    Role.SCOPE: r"tf\.(name_scope|variable_scope|get_variable_scope|device)|slim\.arg_scope",
    Role.ADD: r"tf\.(add_to_collection|summary\.(scalar|histogram|image|audio|text))"
    r"|(tf|slim)\.losses\.(?!get_|Reduction)\w+",
    Role.COLLECTION: r"tf\.(get_collection|summary\.merge_all)|(tf|slim)\.losses\.get_\w+",
    Role.GRADIENTS: r"tf\.gradients",
    Role.TRACED: r"tf\.(train\.(\w+_decay\w*|piecewise_constant)|summary\.merge|TensorArray"
    r"|python\.ops\.tensor_array_ops\.TensorArray|(debugging\.)?Assert)|slim\.utils\.(convert_collection_to_dict|collect_named_outputs)",
    Role.CALLBACK: r"tf\.(py_func|numpy_function|py_function)",
    Role.OPTIMIZER: r"tf\.train\.\w+Optimizer",
    Role.AVERAGE: r"tf\.train\.ExponentialMovingAverage",
    Role.ITERATOR: r"tf\.data\.(make_\w+_iterator|Iterator\.from_structure)",
    Role.DATA: r"tf\.data\.(?!Iterator).*|tfmigrate_compat\.(records|padding|pruning)\..*",
    Role.RANDOM: r"tf\.nn\.(nce_loss|sampled_softmax_loss)|(tf\.layers|slim)\.dropout",
    Role.OP: r"tf\.distributions\.kl_divergence"
    r"|tf\.nn\.(\w+_with_logits|\w*conv\w+|\w*pool\dd|pool|in_top_k|xw_plus_b|relu_layer"
    r"|fused_batch_norm|ctc_\w+|swish|rnn_cell\.LSTMStateTuple)|tf\.math\.in_top_k"
    r"|(tf\.layers|slim)\.(flatten|(max|avg|average)_pool\w+)"
    r"|tf\.(IndexedSlices|linalg\.LinearOperator\w+)|tf\.python\.layers\.utils\.smart_cond"
    r"|slim\.learning\.(clip_gradient_norms|multiply_gradients)"
    r"|tfmigrate_compat\.(contrib_seq2seq\.sequence_loss|tf1_(image|shapes)\.\w+"
    r"|contrib_legacy_seq2seq\.sequence_loss(_by_example)?)",
    Role.PYTHON: r"tf|slim|tf\.(\w*_initializer|make_(ndarray|tensor_proto)"
    r"|(keras\.)?initializers\.\w+|(dtypes\.)?(as_dtype"
    r"|bool|string|half|double|(b?float|u?int|complex)\d+)(\.\w+)?|newaxis|AUTO_REUSE"
    r"|__version__|VERSION|(GraphKeys|losses\.Reduction|Summary|ConfigProto|GPUOptions"
    r"|OptimizerOptions|RunOptions\.\w+_TRACE|AggregationMethod|image\.ResizeMethod|estimator\.ModeKeys"
    r"|keras\.preprocessing|python\.lib\.io|python\.client\.device_lib|core\.example"
    r"|core\.framework\.summary_pb2)(\.\w+)*|autograph\.experimental\.do_not_convert"
    r"|train\.(Example|SequenceExample|Features?|FeatureLists?|\w+List|SaverDef)(\.\w+)*"
    r"|data\.(experimental\.)?AUTOTUNE|errors\.\w+|train\.(global_step|Coordinator)"
    r"|train\.(latest_checkpoint|get_checkpoint_state|list_variables|load_(checkpoint|variable)"
    r"|NewCheckpointReader|summary_iterator|checkpoint_exists)|io\.(TFRecord\w+|tf_record_iterator)"
    r"|(io\.)?\w+Feature|TensorShape|Dimension|SparseTensorValue|get_logger.*|Tensor(Spec)?"
    r"|test\.(is_gpu_available|gpu_device_name|is_built_with_cuda))"
    r"|slim\.(\w+_initializer\w*|\w+_regularizer|add_arg_scope|utils\.(last_dimension|get_variable_collections)|nets\..*"
    r"|parallel_reader\.get_data_files|dataset\.Dataset|model_analyzer\.analyze_vars)"
    r"|tensorboard\.plugins\.projector\..*"
    r"|tfmigrate_compat\.(tf1\.restore_tf1_behavior|(python2\w*|libraries|numpy1|old_\w+"
    r"|native(\.dataset|(?!\.))|scipy_misc|mnist|pillow6|generators|contrib_training\.HParams"
    r"|contrib_learn\.ModeKeys)(\..*)?)",
}
_HARMLESS = {Trait.RAISES, Trait.SEVERAL}
_TENSORFLOW = {"tf", "slim", "tfmigrate_compat", "keras", "tf_keras", "tflearn", "tensorlayer"}
_TENSORFLOW |= {"sonnet", "tensorflow_hub", "tensorflow_probability", "tensorpack", "horovod"}
_TENSORFLOW |= {"tensorflow_estimator", "tensorboard", "edward", "prettytensor"}

# Keywords, or keys of a dict, that give a call a behaviour which nothing here restores.
GRAPH_ARGUMENTS = {
    *("collections", "variables_collections", "loss_collection", "activity_regularizer"),
    *("partitioner", "custom_getter", "renorm", "zero_debias_moving_mean", "batch_weights"),
    *("variational_recurrent", "run_metadata", "caching_device", "zero_debias"),
    "output_collections",
}

SUMMARIES, LOSSES, UPDATES = "summaries", "losses", "update_ops"
REGULARIZERS = "regularization_losses"
VARIABLE_KEYS = {"variables", "global_variables", "trainable_variables", "model_variables"}
VARIABLE_KEYS |= {"moving_average_variables", "local_variables", "metric_variables"}


def plain_name(api: str) -> str:
    """Without the inner modules that only say where a function is defined."""
    is_private = api.startswith("tf.python.")
    public = public_name(TF + api.removeprefix("tf")) if is_private else ""
    if public:
        return f"tf.{public}"
    api = _INSIDE_CELLS.sub(
        "tf.nn.rnn_cell", api.replace("tf_keras.datasets.", "tf.keras.datasets.")
    )
    return _INSIDE_TF.sub("tf", _INSIDE_NN.sub("tf.nn", _INSIDE_SLIM.sub("slim", api)))


@cache
def role_of(api: str) -> Role:
    """`api` is spelled as `Module.api` does."""
    plain = plain_name(api)
    for role, pattern in _BY_NAME.items():
        if re.fullmatch(pattern, plain):
            return role
    if is_graph_free(plain) or api.partition(".")[0] not in _TENSORFLOW:
        return Role.PYTHON
    traits = traits_of(api)
    traits = traits_of(plain) if traits is None else traits
    if traits is None or plain.startswith("tf.distributions."):
        return Role.UNKNOWN
    if Trait.VARIABLE in traits:
        return Role.LAYER
    rest = traits - _HARMLESS
    return Role.RANDOM if rest == {Trait.RANDOM} else Role.UNKNOWN if rest else Role.OP


def fixed_keys(api: str) -> tuple[str, ...]:
    """The collections that a function adds to or reads without being told."""
    if api.startswith("tf.summary."):
        return (SUMMARIES,)
    if "regularization" in api:
        return (REGULARIZERS,)
    if api.endswith(".losses.get_total_loss"):
        return LOSSES, REGULARIZERS
    return (LOSSES,) if ".losses." in api else ()
