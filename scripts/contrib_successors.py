"""The entries of name_successors.py for contrib's smaller families."""

_SHIM, _PYTHON = "tfmigrate_compat", "tensorflow.python"


def _in(home: str, family: str, names: str) -> dict[str, str]:
    """Names of a family that another module has under the same name."""
    return {f"contrib.{family}.{name}": f"{home}:{name}" for name in names.split()}


def _for(family: str, shim_modules: str) -> dict[str, str]:
    return dict.fromkeys(shim_modules.split(), family)


# Families that one module of the shim holds whole.
MODULES = {
    **{
        f"contrib.{family}": f"{_SHIM}.contrib_{family}:"
        for family in (
            "ffmpeg",
            "integrate",
            "memory_stats",
            "mixed_precision",
            "resampler",
            "sparsemax",
        )
    },
    "contrib.bayesflow.python.ops.monte_carlo": f"{_SHIM}.contrib_monte_carlo:",
    "contrib.summary.summary": f"{_SHIM}.contrib_summary:",
    "contrib.tfprof.model_analyzer": f"{_SHIM}.contrib_tfprof:",
}

OLDER_PATHS = {
    "contrib.framework.python.ops.audio_ops": "python.ops.gen_audio_ops",
    "contrib.nccl": "python.ops.nccl_ops",
}

SHIM_FAMILIES = {
    **_for("distributions", "categories continuous counts mixtures normals statistics transformed"),
    **_for("distributions.python.ops.bijectors", "bijectors flows"),
    **_for("graph_editor", "graph_copies graph_edits graph_views graph_walks"),
    **_for("image", "matching warps"),
    **_for("opt", "adagrad adam external_optimizer lars optimizer_wrappers sign_optimizers"),
    **_for("training", "placement sampling"),
    "eager_network": "eager",
    "embeddings": "layers.python.layers.embedding_ops",
    "feature_cross": "layers.python.ops.sparse_feature_cross_op",
    "hparam_proto": "training.python.training.hparam_pb2",
    "kmeans": "factorization",
    "monte_carlo": "bayesflow.python.ops.monte_carlo",
    "sign_decay": "opt.python.training.sign_decay",
    "summary": "summary.summary",
    "tfprof": "tfprof.model_analyzer",
    "weight_decay": "opt",
    "yiq": "image.python.ops.distort_image_ops",
}

NAMES = {
    **_in(f"{_PYTHON}.autograph.impl.api", "autograph", "AutoGraphError convert"),
    **_in(f"{_PYTHON}.autograph.lang.directives", "autograph", "set_element_type"),
    **_in(f"{_PYTHON}.autograph.lang.special_functions", "autograph", "stack"),
    "contrib.autograph.to_code": "tf:autograph.to_code",
    "contrib.autograph.to_graph": "tf:autograph.to_graph",
    **_in(f"{_PYTHON}.checkpoint.checkpoint", "checkpoint", "list_objects object_metadata"),
    **_in(f"{_PYTHON}.trackable.data_structures", "checkpoint", "List Mapping NoDependency"),
    "contrib.checkpoint.Checkpointable": f"{_PYTHON}.trackable.autotrackable:AutoTrackable",
    "contrib.checkpoint.CheckpointableBase": f"{_PYTHON}.trackable.base:Trackable",
    **_in(f"{_SHIM}.contrib_continuous", "distributions.python.ops.gumbel", "_Gumbel"),
    **_in(
        f"{_SHIM}.contrib_normals",
        "distributions.python.ops.mvn_linear_operator",
        "MultivariateNormalLinearOperator",
    ),
    "contrib.eager.Checkpointable": f"{_PYTHON}.trackable.autotrackable:AutoTrackable",
    **_in(
        f"{_PYTHON}.eager.context",
        "eager",
        "ASYNC SYNC DEVICE_PLACEMENT_EXPLICIT DEVICE_PLACEMENT_SILENT DEVICE_PLACEMENT_WARN",
    ),
    **_in(
        f"{_SHIM}.contrib_eager",
        "eager.python.metrics",
        "Accuracy BinaryAccuracy CategoricalAccuracy Mean Metric SparseAccuracy",
    ),
    **_in(
        f"{_PYTHON}.ops.clustering_ops",
        "factorization",
        "COSINE_DISTANCE SQUARED_EUCLIDEAN_DISTANCE KMEANS_PLUS_PLUS_INIT RANDOM_INIT",
    ),
    **_in(f"{_PYTHON}.framework.tensor_spec", "framework", "BoundedTensorSpec"),
    "contrib.framework.get_graph_from_inputs": f"{_PYTHON}.framework.ops:_get_graph_from_inputs",
    **_in(f"{_SHIM}.contrib_matching", "image.ops.gen_image_ops", "bipartite_match"),
    "contrib.image.ops.gen_image_ops.image_projective_transform": (
        f"{_SHIM}.contrib_image:transform"
    ),
    **_in(f"{_SHIM}.contrib_warps", "image.python.ops.dense_image_warp", "_interpolate_bilinear"),
    **_in(f"{_SHIM}.contrib_feature_cross", "layers", "SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY"),
    **_in(
        f"{_SHIM}.contrib_embeddings",
        "layers.python.layers.embedding_ops",
        "_sampled_scattered_embedding_lookup _sampled_scattered_embedding_lookup_sparse",
    ),
    **_in(f"{_PYTHON}.ops.lookup_ops", "lookup", "FastHashSpec"),
    # Two packages are hidden by a module of their own, which took their name.
    "contrib.eager.python.tfe.python": ">tensorflow.contrib.eager.python",
    "contrib.summary.summary.summary": ">tensorflow.contrib.summary.summary",
    "contrib.summary.summary.summary_ops": ">tensorflow.contrib.summary.summary",
    "contrib.tfprof.tfprof_logger.write_op_log": "tf:profiler.write_op_log",
    # These left before 1.15.
    "contrib.distributions.kl": "tf:distributions.kl_divergence",
    "contrib.framework.CriticalSection": "tf:CriticalSection",
    "contrib.linalg": "tf:linalg",
    "contrib.lite": "tf:lite",
}
