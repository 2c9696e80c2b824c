"""Functions that can give other results than in TF 1.15, even after the start-up call."""

import re

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor

_SUPPRESSIONS = " ".join(
    f"non_max_suppression{kind}" for kind in ("", "_overlaps", "_padded", "_with_scores")
)
_NOT_FINITE = """
    CategoricalHinge LinearOperatorFullMatrix categorical_hinge cumulative_logsumexp det expm
    matrix_determinant matrix_rank max_pool3d max_pooling3d pinv pool3d quantize quantize_v2 slogdet
    svd unsorted_segment_max unsorted_segment_min
"""
_DIFFERENCES = {
    _SUPPRESSIONS: "Among more than 2,048 candidates, equal scores are taken in another order",
    "combined_non_max_suppression": "Equal scores are taken in another order",
    "bipartite_match": "Equal distances are matched in another order",
    "rejection_resample": "A seed selects other elements",
    "ctc_loss_v2": "Steps beyond a sequence's length get another gradient",
    "tridiagonal_solve": "A singular matrix raises no error, and so ends in another way",
    _NOT_FINITE: "An input that holds NaN or infinity gives another result",
}
_BY_NAME = {name: text for names, text in _DIFFERENCES.items() for name in names.split()}
_CUDNN_LAYER = re.compile(
    r"tf\.contrib\.cudnn_rnn\.(python\.layers\..*)?Cudnn(LSTM|GRU|RNN(Tanh|Relu))"
)
_ON_CANONICAL_VARIABLES = (
    "It now runs without cuDNN, on the canonical variables that its checkpoints hold. Each pair of "
    "cuDNN's biases is one variable, which learns half as fast, and dropout draws other masks."
)
_OPAQUE_SLOTS = (
    "To go on training from an old checkpoint, restore it with a Saver made before the optimizer, "
    "whose state for `opaque_kernel` no longer fits."
)
_IGNORED_K = "TF 1.15 ignored `k`, and always took the main diagonal."
# Those that differ only with an argument: its place and keyword, and the message.
_WITH_ARGUMENT = {
    **{
        prefix + name: (place, "k", _IGNORED_K)
        for prefix in ("", "matrix_")
        for name, place in (("diag", 2), ("diag_part", 2), ("set_diag", 3))
    },
}


def report_unrestored(editor: Editor) -> None:
    module = editor.module
    for node, qualified in module.references:
        name, message = qualified.rpartition(".")[2], ""
        if name.startswith("Cudnn") and _CUDNN_LAYER.fullmatch(module.api(node)):
            editor.report(node, Status.CHANGED, _ON_CANONICAL_VARIABLES, _OPAQUE_SLOTS)
        elif name in _BY_NAME:
            message = f"{_BY_NAME[name]} than in TF 1.15."
        elif name in _WITH_ARGUMENT and (call := module.tree.call_of(node)):
            place, keyword, text = _WITH_ARGUMENT[name]
            message = text if argument_at(call, place, keyword) else ""
        if message and module.api(node).startswith("tf."):
            editor.report(node, Status.CHANGED, message)
