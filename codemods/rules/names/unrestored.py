"""Functions that can give other results than in TF 1.15, even after the start-up call."""

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor

_SUPPRESSIONS = " ".join(
    f"non_max_suppression{kind}" for kind in ("", "_overlaps", "_padded", "_with_scores")
)
_DIFFERENCES = {
    _SUPPRESSIONS: "Among more than 2,048 candidates, equal scores are taken in another order",
    "combined_non_max_suppression": "Equal scores are taken in another order",
    "rejection_resample": "A seed selects other elements",
    "ctc_loss_v2": "Steps beyond a sequence's length get another gradient",
    "tridiagonal_solve": "A singular matrix raises no error, and so ends in another way",
    "cumulative_logsumexp det expm matrix_determinant matrix_rank max_pool3d pinv quantize "
    "quantize_v2 slogdet svd unsorted_segment_max unsorted_segment_min": (
        "An input that holds NaN or infinity gives another result"
    ),
}
_BY_NAME = {name: text for names, text in _DIFFERENCES.items() for name in names.split()}
# The place of `k`, which TF 1.15 took and ignored.
_DIAGONALS = {"diag": 2, "diag_part": 2, "set_diag": 3}
_DIAGONALS |= {f"matrix_{name}": place for name, place in _DIAGONALS.items()}


def report_unrestored(editor: Editor) -> None:
    module = editor.module
    for node, qualified in module.references:
        name = qualified.rpartition(".")[2]
        if name in _BY_NAME and module.api(node).startswith("tf."):
            editor.report(node, Status.CHANGED, f"{_BY_NAME[name]} than in TF 1.15.")
        elif name in _DIAGONALS and module.api(node).startswith("tf."):
            call = module.tree.call_of(node)
            if call and argument_at(call, _DIAGONALS[name], "k"):
                message = "TF 1.15 ignored `k`, and always took the main diagonal."
                editor.report(node, Status.CHANGED, message, "Drop `k` to get the old result.")
