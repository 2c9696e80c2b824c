"""The part of name_successors.py that is about Estimators, learn and feature columns."""

from tfmigrate.compat.contrib_learn import HOMES

_LEARN, _OLD = "tfmigrate_compat.contrib_learn", "contrib.learn.python.learn"
_AT_THE_TOP = " ".join(["ModeKeys", *HOMES.values()])
_PACKAGE = "tensorflow_estimator.python.estimator"


def _names(old: str, home: str, names: str) -> dict[str, str]:
    return {f"{old}.{name}": home + name for name in names.split()}


# Modules of learn, each with its module in the shim and the names that only it has.
_OF_LEARN = {
    "datasets": ("datasets", ""),
    "datasets.base": ("datasets", "Dataset load_csv_with_header load_csv_without_header"),
    "graph_actions": ("graph_actions", "run_feeds_iter"),
    "learn_runner": ("learn_runner", "run"),
    "learn_runner_lib": ("learn_runner", "run"),
    "models": (
        "models",
        "linear_regression linear_regression_zero_init logistic_regression "
        "logistic_regression_zero_init",
    ),
    "monitors": (
        "monitors",
        "BaseMonitor CaptureVariable CheckpointSaver EveryN LoggingTrainable NanLoss PrintTensor "
        "RunHookAdapterForMonitors StepCounter StopAtStep SummarySaver ValidationMonitor "
        "replace_monitors_with_hooks",
    ),
    "ops.losses_ops": ("models", "mean_squared_error_regressor softmax_classifier"),
    "utils.saved_model_export_utils": (
        "export",
        "DEFAULT_INPUT_ALTERNATIVE_KEY build_all_signature_defs build_standardized_signature_def "
        "garbage_collect_exports get_input_alternatives get_output_alternatives "
        "get_timestamped_export_dir make_best_model_export_strategy make_parsing_export_strategy",
    ),
}

MODULES = {
    "contrib.learn": f"{_LEARN}:",
    _OLD: f"{_LEARN}:",
    **{f"{_OLD}.{old}": f"{_LEARN}.{new}:" for old, (new, _) in _OF_LEARN.items()},
    "contrib.predictor": "tfmigrate_compat.contrib_predictor:",
    "python.estimator.keras": f"{_PACKAGE}.keras_lib:",
    **{
        f"{old}.{name}": f"{_PACKAGE}.tpu.{name}:"
        for old in ("contrib.tpu.python.tpu", "python.tpu")
        for name in ("tpu_config", "tpu_context", "tpu_estimator")
    },
}

SHIM_FAMILIES = {"columns": "layers", "heads": "estimator", "towers": "estimator"}

NAMES = {
    **_names("contrib.learn", f"{_LEARN}:", _AT_THE_TOP),
    **_names(_OLD, f"{_LEARN}:", _AT_THE_TOP),
    **{
        old_name: target
        for old, (new, names) in _OF_LEARN.items()
        for old_name, target in _names(f"{_OLD}.{old}", f"{_LEARN}.{new}:", names).items()
    },
    **_names(
        "contrib.layers.python.layers.feature_column",
        "tfmigrate_compat.column_types:",
        "_BucketizedColumn _CrossedColumn _EmbeddingColumn _OneHotColumn _RealValuedColumn "
        "_SparseColumn _SparseColumnHashed _SparseColumnIntegerized _SparseColumnKeys "
        "_SparseColumnVocabulary _SparseIdLookupConfig _WeightedSparseColumn",
    ),
    **{
        f"contrib.layers.python.layers.{old}": f"tfmigrate_compat.column_types:{new}"
        for old, new in {
            "feature_column._FeatureColumn": "Column",
            "feature_column._real_valued_var_len_column": "_RealValuedVarLenColumn",
            "feature_column_ops._Transformer": "Transformed",
        }.items()
    },
    **_names(
        "contrib.feature_column",
        "tf:feature_column.",
        "sequence_categorical_column_with_hash_bucket sequence_categorical_column_with_identity "
        "sequence_categorical_column_with_vocabulary_file "
        "sequence_categorical_column_with_vocabulary_list sequence_numeric_column",
    ),
    "contrib.estimator.add_metrics": "tf:estimator.add_metrics",
    "contrib.estimator.SavedModelEstimator": (
        f"{_PACKAGE}.canned.saved_model_estimator:SavedModelEstimator"
    ),
    "contrib.estimator.build_supervised_input_receiver_fn_from_input_fn": (
        f"{_PACKAGE}.export.export:build_supervised_input_receiver_fn_from_input_fn"
    ),
    "contrib.estimator.read_eval_metrics": f"{_PACKAGE}.early_stopping:read_eval_metrics",
    **_names(
        "contrib.estimator",
        "tf:estimator.experimental.",
        "InMemoryEvaluatorHook call_logit_fn make_early_stopping_hook "
        "make_stop_at_checkpoint_step_hook stop_if_higher_hook stop_if_lower_hook "
        "stop_if_no_decrease_hook stop_if_no_increase_hook",
    ),
    **_names(
        "contrib.estimator",
        "tf:estimator.",
        "BaselineEstimator DNNEstimator DNNLinearCombinedEstimator LinearEstimator",
    ),
    "contrib.factorization.KMeansClustering": "tf:estimator.experimental.KMeans",
    "contrib.hooks.ProfilerHook": "tf:train.ProfilerHook",
    "contrib.distribute.DistributeConfig": (
        "tensorflow.python.distribute.distribute_config:DistributeConfig"
    ),
    **{
        f"contrib.distribute.{name}Cross{unit}Ops": (
            f"tensorflow.python.distribute.cross_device_ops:{new}"
        )
        for unit in ("Device", "Tower")
        for name, new in {
            "AllReduce": "AllReduceCrossDeviceOps",
            "ReductionToOneDevice": "ReductionToOneDevice",
        }.items()
    },
}
