"""The way out, for names that current TensorFlow has no successor to."""

import re

ESTIMATOR_FIX = (
    "Run this program on TensorFlow 2.15, the last with Estimator: "
    "pip install 'tensorflow==2.15.*' 'tf-keras==2.15.*' (Python 3.11 or older)."
)
_LAST_RESORT = "Copy its code from TensorFlow 1.15 into your project, or remove this use."
_WAYS_OUT = {
    r"contrib\.(distributions|bayesflow)|distributions": (
        "Install tensorflow-probability and use tfp.distributions."
    ),
    r"contrib\.(legacy_)?seq2seq|contrib\.crf|nn\.seq2seq": (
        "It is plain Python on public ops: copy its module from TensorFlow 1.15 into your project "
        "and run tfmigrate on the copy."
    ),
    r"contrib\.cudnn_rnn": "Use tf.keras.layers.LSTM or GRU, which pick the cuDNN kernel.",
    r"contrib\.rnn": "Use a cell of tf.compat.v1.nn.rnn_cell, or copy this one from TF 1.15.",
    r"contrib\.learn\.(python\.learn\.)?preprocessing": "Use tf.keras.layers.TextVectorization.",
    r"contrib\.(learn|estimator|tpu|timeseries)|python\.estimator": (
        "Use tf.estimator on TensorFlow 2.15, or Keras."
    ),
    r"contrib\.(tensor_forest|boosted_trees)": "Use TensorFlow Decision Forests or scikit-learn.",
    r"contrib\.factorization": "Use scikit-learn.",
    r"contrib\.(slim|layers)\.\w*(column|feature)": "Use tf.feature_column.",
    r"contrib\.(session_bundle|predictor)": "Use tf.compat.v1.saved_model.",
    r"contrib\.(quantize|model_pruning)": "Use the TensorFlow Model Optimization Toolkit.",
    r"contrib\.opt": "Use the optimizer of that name in tf.keras.optimizers, if it has one.",
    r"contrib\.(ffmpeg|hadoop|kafka|cloud|bigtable|data\.LMDB)": "Use tensorflow-io.",
    r"contrib\.eager": "Use tf.keras.Model, tf.keras.metrics and tf.train.Checkpoint.",
    r"contrib\.summary": "Use tf.summary.",
    r"keras\.utils\.multi_gpu_model": "Use tf.distribute.MirroredStrategy.",
    r"keras\.wrappers": "Use SciKeras.",
    r"models|examples": "It was a tutorial's file: copy it into your project.",
    r"python|core": "It was private. Use a public name, or copy its code from TensorFlow 1.15.",
    r"contrib": _LAST_RESORT,
}


def way_out(name: str) -> str:
    """`name` starts with `tf.` or `tf_slim.`."""
    rest = name.removeprefix("tf.").removeprefix("compat.v1.")
    fixes = (fix for pattern, fix in _WAYS_OUT.items() if re.match(pattern, rest))
    return next(fixes, "Check the spelling, or use the name that replaced it.")
