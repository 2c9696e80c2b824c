"""How learn writes a SavedModel: its inputs, its signatures, and an Experiment's strategies."""

from __future__ import annotations

import os
from collections import namedtuple
from typing import Any

import tensorflow as tf
from tensorflow.python.saved_model.model_utils import export_utils
from tensorflow.python.util.function_utils import fn_args

from ..contrib_columns import create_feature_spec_for_parsing
from .keys import MetricKey, PredictionKey, ProblemType
from .model_fn import scores_and_classes

v1 = tf.compat.v1
DEFAULT_INPUT_ALTERNATIVE_KEY = "default_input_alternative"
InputFnOps = namedtuple("InputFnOps", "features labels default_inputs")


def build_parsing_serving_input_fn(feature_spec: Any, default_batch_size: Any = None) -> Any:
    def serving_input_fn() -> InputFnOps:
        examples = v1.placeholder(tf.string, [default_batch_size], "input_example_tensor")
        return InputFnOps(v1.parse_example(examples, feature_spec), None, {"examples": examples})

    return serving_input_fn


def build_default_serving_input_fn(features: Any, default_batch_size: Any = None) -> Any:
    def serving_input_fn() -> InputFnOps:
        fed = {
            key: v1.placeholder(like.dtype, [default_batch_size, *like.shape[1:]], like.op.name)
            for key, like in features.items()
        }
        return InputFnOps(fed, None, fed)

    return serving_input_fn


def get_input_alternatives(input_ops: Any) -> tuple[dict[str, Any], Any]:
    features, _, *fed = input_ops
    if not features:
        raise ValueError("The serving input has no features.")
    return {DEFAULT_INPUT_ALTERNATIVE_KEY: fed[0]} if fed else {}, features


def get_output_alternatives(
    model_fn_ops: Any, default_output_alternative_key: Any = None
) -> tuple[dict[Any, Any], Any]:
    """Each head's problem type and outputs, and the key of the one to serve by default."""
    outputs, key = model_fn_ops.predictions, default_output_alternative_key
    outputs = outputs if isinstance(outputs, dict) else {PredictionKey.GENERIC: outputs}
    heads = model_fn_ops.output_alternatives or {}
    if key not in heads and (key or len(heads) > 1):
        raise ValueError(f"default_output_alternative_key is {key}, not one of {list(heads)}.")
    heads = heads or {"default_output_alternative": (ProblemType.UNSPECIFIED, outputs)}
    return heads, key or next(iter(heads))


def build_standardized_signature_def(
    input_tensors: Any, output_tensors: Any, problem_type: int
) -> Any:
    if not (input_tensors and output_tensors):
        raise ValueError("A signature needs input_tensors and output_tensors.")
    (examples, *more), (output, *others) = input_tensors.values(), output_tensors.values()
    scores, classes = scores_and_classes(output_tensors)
    if scores is None and classes is None and not others:
        scores, classes = (None, output) if output.dtype == tf.string else (output, None)
    if problem_type == ProblemType.LINEAR_REGRESSION and not (more or others):
        return v1.saved_model.regression_signature_def(examples, output)
    classifies = problem_type in (ProblemType.CLASSIFICATION, ProblemType.LOGISTIC_REGRESSION)
    if classifies and not more and not (scores is None and classes is None):
        return v1.saved_model.classification_signature_def(examples, classes, scores)
    return v1.saved_model.predict_signature_def(input_tensors, output_tensors)


def build_all_signature_defs(
    input_alternatives: Any, output_alternatives: Any, actual_default_output_alternative_key: Any
) -> dict[str, Any]:
    if not input_alternatives.get(DEFAULT_INPUT_ALTERNATIVE_KEY):
        raise ValueError("The serving input must be an InputFnOps with default_inputs.")
    signatures = {
        f"{source}:{head or None}": build_standardized_signature_def(inputs, outputs, problem)
        for source, inputs in input_alternatives.items()
        for head, (problem, outputs) in output_alternatives.items()
    }
    default = f"{DEFAULT_INPUT_ALTERNATIVE_KEY}:{actual_default_output_alternative_key or None}"
    return {**signatures, tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY: signatures[default]}


def get_timestamped_export_dir(export_dir_base: Any) -> bytes:
    return bytes(export_utils.get_timestamped_export_dir(export_dir_base))


def write_saved_model(
    session: Any, base: Any, signatures: Any, extra_assets: Any, as_text: bool, strip: bool
) -> bytes:
    """Writes to a new folder below `base`, which a server sees only once it is complete."""
    folder = get_timestamped_export_dir(base)
    draft = export_utils.get_temp_export_dir(folder)
    builder = v1.saved_model.Builder(draft)
    builder.add_meta_graph_and_variables(
        session,
        [tf.saved_model.SERVING],
        signatures,
        v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
        main_op=tf.group(v1.local_variables_initializer(), v1.tables_initializer()),
        strip_default_attrs=bool(strip),
    )
    builder.save(as_text)
    for name, source in (extra_assets or {}).items():
        target = os.path.join(draft, b"assets.extra", tf.compat.as_bytes(name))
        tf.io.gfile.makedirs(os.path.dirname(target))
        tf.io.gfile.copy(source, target)
    tf.io.gfile.rename(draft, folder)
    return folder


def garbage_collect_exports(export_dir_base: Any, exports_to_keep: int | None) -> None:
    base = tf.compat.as_str(export_dir_base)
    names = [] if exports_to_keep is None else [n.rstrip("/") for n in tf.io.gfile.listdir(base)]
    newest_first = sorted((n for n in names if n.isdigit() and len(n) == 10), reverse=True)
    for name in newest_first[exports_to_keep:]:
        tf.io.gfile.rmtree(os.path.join(base, name))


class ExportStrategy(
    namedtuple("ExportStrategy", "name export_fn strip_default_attrs", defaults=[None])
):
    def export(
        self, estimator: Any, export_path: Any, checkpoint_path: Any = None, eval_result: Any = None
    ) -> Any:
        offered = {"checkpoint_path": checkpoint_path, "eval_result": eval_result}
        offered["strip_default_attrs"] = self.strip_default_attrs
        taken = {name: offered[name] for name in fn_args(self.export_fn) if name in offered}
        if "eval_result" in taken and "checkpoint_path" not in taken:
            raise ValueError("An export_fn that takes eval_result needs checkpoint_path too.")
        return self.export_fn(estimator, export_path, **taken)


def make_export_strategy(
    serving_input_fn: Any,
    default_output_alternative_key: Any = None,
    assets_extra: Any = None,
    as_text: bool = False,
    exports_to_keep: int | None = 5,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    options = {"assets_extra": assets_extra, "as_text": as_text}
    if default_output_alternative_key is not None:  # Only learn's Estimator takes it.
        options["default_output_alternative_key"] = default_output_alternative_key

    def export_fn(
        estimator: Any, base: Any, checkpoint_path: Any = None, strip_default_attrs: Any = False
    ) -> Any:
        given = {"checkpoint_path": checkpoint_path, "strip_default_attrs": strip_default_attrs}
        folder = estimator.export_savedmodel(base, serving_input_fn, **options, **given)
        garbage_collect_exports(base, exports_to_keep)
        return folder

    return ExportStrategy("Servo", export_fn, strip_default_attrs)


def make_parsing_export_strategy(
    feature_columns: Any,
    default_output_alternative_key: Any = None,
    assets_extra: Any = None,
    as_text: bool = False,
    exports_to_keep: int | None = 5,
    target_core: bool = False,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    for_core = v1.estimator.export.build_parsing_serving_input_receiver_fn
    build = for_core if target_core else build_parsing_serving_input_fn
    return make_export_strategy(
        build(create_feature_spec_for_parsing(feature_columns)),
        default_output_alternative_key, assets_extra, as_text, exports_to_keep, strip_default_attrs,
    )  # fmt: skip


def _has_lower_loss(best: dict[str, Any], other: dict[str, Any]) -> bool:
    return bool(other[MetricKey.LOSS] < best[MetricKey.LOSS])


def make_best_model_export_strategy(
    serving_input_fn: Any,
    exports_to_keep: int | None = 1,
    model_dir: str | None = None,
    event_file_pattern: str | None = None,
    compare_fn: Any = None,
    default_output_alternative_key: Any = None,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    """Exports a checkpoint only if it evaluates better than all before, earlier runs' included."""
    strategy = make_export_strategy(
        serving_input_fn, default_output_alternative_key, None, False, exports_to_keep,
        strip_default_attrs,
    )  # fmt: skip
    best: list[Any] = []

    def is_record(result: Any) -> bool:
        if is_better := not best or (compare_fn or _has_lower_loss)(best[-1], result):
            best.append(result)
        return is_better

    if model_dir and event_file_pattern:
        for path in tf.io.gfile.glob(os.path.join(model_dir, event_file_pattern)):
            for values in (event.summary.value for event in v1.train.summary_iterator(path)):
                if result := {v.tag: v.simple_value for v in values if v.HasField("simple_value")}:
                    is_record(result)

    def export_fn(estimator: Any, base: Any, checkpoint_path: Any, eval_result: Any = None) -> Any:
        checkpoint_path = checkpoint_path or tf.train.latest_checkpoint(estimator.model_dir)
        if not is_record(eval_result):
            return ""
        folder = os.path.join(tf.compat.as_str(base), os.path.basename(checkpoint_path))
        return strategy.export(estimator, folder, checkpoint_path, eval_result)

    return ExportStrategy("best_model", export_fn)
