"""What the generator cannot see for itself: successors that are another object under another name.

A target is `module:attribute`; `tf:name` is that public name of TF 1.15, and `>module` is a
whole module.
"""

import contrib_successors
import estimator_successors
import sequence_successors

_BACKPROP = "tensorflow.python.eager.backprop"
_PRIVATE = "tfmigrate_compat.tf1_private"

# The module that an imported module becomes, where the members' own successors do not say.
MODULES = {
    **estimator_successors.MODULES,
    **contrib_successors.MODULES,
    **sequence_successors.MODULES,
    "contrib.data": "tf:data.experimental",
    "contrib.distributions": "tf:distributions",
    "contrib.framework": "tf_slim:",
    "contrib.framework.python.ops": "tf_slim:",
    "contrib.image": "tfmigrate_compat.contrib_image:",
    "contrib.keras": "tf:keras",
    "contrib.layers": "tf_slim:",
    "contrib.layers.python.layers": "tf_slim:",
    "contrib.legacy_seq2seq": "tfmigrate_compat.contrib_legacy_seq2seq:",
    "contrib.losses": "tf_slim:losses",
    "contrib.metrics": "tf_slim:metrics",
    "contrib.rnn": "tf:nn.rnn_cell",
    "contrib.signal": "tf:signal",
    "contrib.slim": "tf_slim:",
    "contrib.tensorboard.plugins.projector": "tensorboard.plugins.projector:",
}

# Paths of releases before 1.15, and the module of 1.15 that has their members.
OLDER_PATHS = {
    **contrib_successors.OLDER_PATHS,
    "contrib.keras.python.keras": "python.keras",
    "contrib.rnn.python.ops.core_rnn": "contrib.rnn",
    "contrib.rnn.python.ops.core_rnn_cell": "contrib.rnn",
    "contrib.rnn.python.ops.core_rnn_cell_impl": "contrib.rnn",
    "python.keras._impl.keras": "python.keras",
}

# Packages that left before 1.15.
OLDER_PACKAGES = ("tensorflow.models",)

# Packages whose modules tf-slim took over under their own file names.
SLIM_FAMILIES = ("framework", "layers", "losses", "metrics", "slim", "training")

# Modules of compat/ whose own name is not that of the family that they stand in for.
SHIM_FAMILIES = {
    **estimator_successors.SHIM_FAMILIES,
    **contrib_successors.SHIM_FAMILIES,
    **sequence_successors.SHIM_FAMILIES,
    "attention": "seq2seq",
    "bucketing": "training",
    "decoding": "seq2seq",
    "vocabulary": "learn.python.learn.preprocessing",
}

NAMES = {
    **estimator_successors.NAMES,
    **contrib_successors.NAMES,
    **sequence_successors.NAMES,
    **{
        f"python.ops.{name}.LayerRNNCell": "tfmigrate_compat.contrib_rnn:LayerRNNCell"
        for name in ("rnn_cell", "rnn_cell_impl")
    },
    "contrib.eager.Iterator": "tf:data.make_one_shot_iterator",
    "contrib.eager.Variable": "tf:Variable",
    "contrib.eager.defun": "tf:function",
    "contrib.eager.gradients_function": f"{_BACKPROP}:gradients_function",
    "contrib.eager.implicit_gradients": f"{_BACKPROP}:implicit_grad",
    "contrib.eager.implicit_value_and_gradients": f"{_BACKPROP}:implicit_val_and_grad",
    "contrib.eager.make_template": "tf:make_template",
    "contrib.eager.value_and_gradients_function": f"{_BACKPROP}:val_and_grad_function",
    "contrib.framework.init_from_checkpoint": "tf:train.init_from_checkpoint",
    "contrib.framework.list_variables": "tf:train.list_variables",
    "contrib.framework.load_checkpoint": "tf:train.load_checkpoint",
    "contrib.framework.load_variable": "tf:train.load_variable",
    "contrib.metrics.confusion_matrix": "tf:confusion_matrix",
    "contrib.rnn.best_effort_input_batch_size": (
        "tensorflow.python.ops.rnn:_best_effort_input_batch_size"
    ),
    "contrib.tensorboard.plugins.projector.EmbeddingInfo": (
        "tensorboard.plugins.projector:EmbeddingInfo"
    ),
    "contrib.tensorboard.plugins.projector.ProjectorConfig": (
        "tensorboard.plugins.projector:ProjectorConfig"
    ),
    "contrib.tensorboard.plugins.projector.SpriteMetadata": (
        "tensorboard.plugins.projector:SpriteMetadata"
    ),
    "contrib.tensorboard.plugins.projector.visualize_embeddings": (
        "tensorboard.plugins.projector:visualize_embeddings"
    ),
    "contrib.util.loader.load_op_library": "tf:load_op_library",
    **{
        f"python.framework.tensor_shape.{name}": f"tfmigrate_compat.tf1_shapes:{name}"
        for name in ("matrix", "scalar", "vector")
    },
    "python.framework.ops.RegisterShape": "tfmigrate_compat.tf1_shapes:RegisterShape",
    "python.ops.variables.RefVariable": "tensorflow.python.ops.ref_variable:RefVariable",
    **dict.fromkeys(
        ("python.training.training_ops", "python.ops.gen_training_ops.gen_training_ops"),
        ">tensorflow.python.ops.gen_training_ops",
    ),
    **{
        f"python.keras.{old}.{name}": f"tf_keras.src.testing_infra.{new}:{name}"
        for old, new, names in (
            ("keras_parameterized", "test_combinations", "TestCase run_all_keras_modes"),
            ("testing_utils", "test_utils", "get_test_data should_run_eagerly"),
        )
        for name in names.split()
    },
    "python.training.tracking.util.Checkpoint": "tf:train.Checkpoint",
    "python.util.nest.is_sequence": "tf:nest.is_nested",
    # These left before 1.15.
    "contrib.data.Dataset": "tf:data.Dataset",
    "contrib.data.FixedLengthRecordDataset": "tf:data.FixedLengthRecordDataset",
    "contrib.data.Iterator": "tf:data.Iterator",
    "contrib.data.TFRecordDataset": "tf:data.TFRecordDataset",
    "contrib.data.TextLineDataset": "tf:data.TextLineDataset",
    "contrib.rnn.core_rnn_cell": "tf:nn.rnn_cell",
    "python.eager.context.in_graph_mode": f"{_PRIVATE}:in_graph_mode",
    "python.framework.ops.SparseTensor": "tf:SparseTensor",
    "python.ops.constant_op": ">tensorflow.python.framework.constant_op",
    "python.ops.rnn_cell._state_size_with_prefix": f"{_PRIVATE}:state_size_with_prefix",
    "python.ops.rnn_cell_impl._RNNCell": "tf:nn.rnn_cell.RNNCell",
    "python.ops.rnn_cell_impl._like_rnncell": f"{_PRIVATE}:like_rnncell",
    "python.ops.rnn_cell_impl._state_size_with_prefix": f"{_PRIVATE}:state_size_with_prefix",
    "python.ops.rnn_cell._linear": "tfmigrate_compat.contrib_rnn:linear",
    "python.ops.rnn_cell_impl._linear": "tfmigrate_compat.contrib_rnn:linear",
    "contrib.rnn._linear": "tfmigrate_compat.contrib_rnn:linear",
}
