"""Names that current TensorFlow lacks: what stands in for them, and what the owner is told."""

import ast
import re

from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor

from .steps import short

REMOVED = "tfmigrate_compat.removed"
# For a family that is used as a value, as in `getattr(tf.contrib.opt, name)`: all of it in one.
WHOLE_FAMILIES = {
    f"tensorflow.contrib.{family}": f"tfmigrate_compat.{prefix}_{family}"
    for prefix, families in (
        ("contrib", "distributions opt"),
        ("whole", "cudnn_rnn image rnn seq2seq"),
    )
    for family in families.split()
}
_COPY = (
    "It is plain Python. Copy {} from TensorFlow 1.15 into your project, point its imports of "
    "itself at the copy, import it from there, and rewrite again."
)
# The first pattern that the name, without `tf.`, starts with gives the advice.
_WAYS_OUT = {
    r"contrib\.(distributions|bayesflow)|distributions": (
        "Install tensorflow-probability, and take it from tfp, with the distributions and "
        "bijectors that it is given. Its seeded samples differ."
    ),
    r"contrib\.(quantize|model_pruning|constrained_optimization)": _COPY.format(
        "its family's folder"
    ),
    r"contrib\.(opt.*Average|training.*(with_states|Sequence|state_saver))": _COPY.format(
        "its module"
    ),
    r"contrib\.opt": "Use an optimizer of tf.compat.v1.train.",
    r"contrib\.(copy_graph|graph_editor)": (
        "Use copy or graph_replace of tf.contrib.graph_editor, and rewrite again."
    ),
    r"contrib\.gan": "Copy the source of tensorflow-gan into your project, and rewrite again.",
    r"contrib\.image\.ops\.gen_": "Use the function of tf.contrib.image, and rewrite again.",
    r"contrib\.(hadoop|ignite|kafka|kinesis|cloud|bigtable|data.*LMDB)": (
        "Its compiled op is gone, and those of tensorflow-io do not load. Read with the source's "
        "Python client, in tf.data.Dataset.from_generator."
    ),
    r"contrib\.eager.*checkpoint": "Use tf.train.Checkpoint.",
    r"contrib\.eager.*(callback|Callback|seterr|errstate)": "Use tf.debugging.check_numerics.",
    r"contrib\.seq2seq.*(decoder_fn|dynamic_rnn_decoder|prepare_attention|DynamicAttention)": (
        "It left in TF 1.2. Use contrib's AttentionWrapper, BasicDecoder and dynamic_decode, and "
        "rewrite again."
    ),
    r"contrib\.learn\.(python\.learn\.)?preprocessing": "Use tf.keras.layers.TextVectorization.",
    r"contrib\.learn.*\.read_": "Use the function of this name without `_shared_queue`.",
    r"contrib\.learn.*\.datasets": "Get the data from sklearn.datasets, or from a file of yours.",
    r"contrib\.learn.*[kK][mM]eans": "Use tf.compat.v1.estimator.experimental.KMeans.",
    r"contrib\.learn.*\.SVM": "Use learn.LinearEstimator with learn.binary_svm_head().",
    r"contrib\.tensor_forest|.*([bB]oosted_?[tT]rees)": (
        "Its compiled ops are gone. Train the trees again with scikit-learn."
    ),
    r"contrib\.(learn|estimator|tpu|timeseries)|python\.estimator": (
        "Write the model as the model_fn of a tf.estimator.Estimator."
    ),
    r"contrib\.factorization": "Use scikit-learn.",
    r"contrib\.session_bundle": "Use tf.compat.v1.saved_model.",
    r"contrib\.summary": "Use tf.summary.",
    r"contrib": (
        "If it is plain Python, copy its module from TensorFlow 1.15 into your project and rewrite "
        "again. If it loads a compiled op, compute it with NumPy in tf.numpy_function."
    ),
    r"keras\.utils\.multi_gpu_model": "Use tf.distribute.MirroredStrategy.",
    r"keras\.wrappers": "Use SciKeras.",
    r"tools\.graph_transforms": (
        "Use tensorflow.python.tools.optimize_for_inference_lib, or the TensorFlow Lite converter."
    ),
    r"models|examples": "It was a tutorial's file: copy it into your project.",
    r"python|core": "It was private. Use a public name, or copy its code from TensorFlow 1.15.",
    r"": "Use the name that replaced it, or remove this use.",
}


def placeholder(editor: Editor, qualified: str, at: ast.AST) -> str:
    """Code that stands for a missing name, and fails only when it is called."""
    return f"{editor.imports.name_for(REMOVED, at)}.name({editor.string(short(qualified), at)})"


def report_missing(editor: Editor, qualified: str, at: ast.AST) -> None:
    name = short(qualified)
    rest = name.removeprefix("tf.").removeprefix("compat.v1.")
    fix = next(fix for pattern, fix in _WAYS_OUT.items() if re.match(pattern, rest))
    message = f"{name} has no successor in current TensorFlow; the code that uses it fails."
    editor.report(at, Status.LEFT, message, fix)


def report_scattered(editor: Editor, qualified: str, at: ast.AST) -> None:
    name = short(qualified)
    message = (
        f"{name} is passed on as a value, and its successor here has only some of its members."
    )
    fix = f"Write {name}.MEMBER where each member is used, and rewrite again."
    editor.report(at, Status.LEFT, message, fix)


def report_placeholder(editor: Editor, callee: ast.expr) -> None:
    """What an earlier run could not migrate is still left."""
    match editor.module.tree.call_of(callee):
        case ast.Call(args=[ast.Constant(str(name))]):
            report_missing(editor, name, callee)
