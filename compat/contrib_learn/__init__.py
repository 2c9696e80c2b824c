"""`tf.contrib.learn`. A tree gets only the modules whose names it uses."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

HOMES = {
    "canned": """DNNClassifier DNNEstimator DNNRegressor LinearClassifier LinearEstimator
        LinearRegressor DNNLinearCombinedClassifier DNNLinearCombinedEstimator
        DNNLinearCombinedRegressor""",
    "estimator": """BaseEstimator Estimator Evaluable SKCompat Trainable
        infer_real_valued_columns_from_input infer_real_valued_columns_from_input_fn""",
    "experiment": "Experiment",
    "export": """ExportStrategy InputFnOps build_default_serving_input_fn
        build_parsing_serving_input_fn make_export_strategy""",
    "graph_actions": "infer run_feeds run_n",
    "head": """Head binary_svm_head multi_class_head multi_head multi_label_head no_op_train_fn
        poisson_regression_head regression_head""",
    "keys": "MetricKey NotFittedError PredictionKey ProblemType",
    "metric_spec": "MetricSpec",
    "model_fn": "ModelFnOps",
    "monitors": "NanLossDuringTrainingError",
    "numpy_io": "generator_input_fn numpy_input_fn pandas_input_fn",
    "readers": """queue_parsed_features read_batch_examples read_batch_features
        read_batch_record_features read_keyed_batch_examples read_keyed_batch_features""",
    "run_config": "ClusterConfig Environment RunConfig TaskType",
}


class ModeKeys:
    TRAIN = "train"
    EVAL = "eval"
    INFER = "infer"

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in (cls.TRAIN, cls.EVAL, cls.INFER):
            raise ValueError(f"Invalid mode {key}.")


def __getattr__(name: str) -> Any:
    for home, names in HOMES.items():
        if name in names.split():
            return getattr(import_module(f".{home}", __name__), name)
    if name.isidentifier() and find_spec(f".{name}", __name__):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
