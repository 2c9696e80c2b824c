"""The names of learn's predictions and metrics, and its error."""


class NotFittedError(ValueError, AttributeError):
    """The model folder holds no checkpoint yet."""


class ProblemType:
    UNSPECIFIED, CLASSIFICATION, LINEAR_REGRESSION, LOGISTIC_REGRESSION = range(4)


class PredictionKey:
    CLASSES = "classes"
    GENERIC = "output"
    LOGISTIC = "logistic"
    LOGITS = "logits"
    PROBABILITIES = "probabilities"
    SCORES = "scores"
    TOP_K = "top_k"


class MetricKey:
    ACCURACY = "accuracy"
    ACCURACY_BASELINE = "accuracy/baseline_label_mean"
    ACCURACY_MEAN = "accuracy/threshold_%f_mean"
    AUC = "auc"
    AUC_PR = "auc_precision_recall"
    CLASS_AUC = f"{AUC}/class%d"
    CLASS_AUC_PR = f"{AUC_PR}/class%d"
    LABEL_MEAN = "labels/actual_label_mean"
    CLASS_LABEL_MEAN = f"{LABEL_MEAN}/class%d"
    CLASS_LOGITS_MEAN = "labels/logits_mean/class%d"
    CLASS_PROBABILITY_MEAN = "labels/probability_mean/class%d"
    LOSS = "loss"
    PRECISION_MEAN = "precision/positive_threshold_%f_mean"
    PREDICTION_MEAN = "labels/prediction_mean"
    CLASS_PREDICTION_MEAN = f"{PREDICTION_MEAN}/class%d"
    RECALL_MEAN = "recall/positive_threshold_%f_mean"
