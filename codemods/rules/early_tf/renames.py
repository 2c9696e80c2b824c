"""Names that TensorFlow 1.0 removed, and the parameters that changed with them."""

from typing import NamedTuple

from tfmigrate.codemods.syntax.module import api_name

_UNBATCHED = (
    "cholesky cholesky_solve fft fft2d fft3d ifft ifft2d ifft3d matmul matrix_band_part "
    "matrix_determinant matrix_diag matrix_diag_part matrix_inverse matrix_set_diag matrix_solve "
    "matrix_solve_ls matrix_transpose matrix_triangular_solve self_adjoint_eig svd"
)
RENAMES = {
    "mul": "multiply",
    "sub": "subtract",
    "neg": "negative",
    "inv": "reciprocal",
    "pack": "stack",
    "unpack": "unstack",
    "select": "where",
    "complex_abs": "abs",
    "list_diff": "setdiff1d",
    "listdiff": "setdiff1d",
    "concat_v2": "concat",
    "split_v": "split",
    **{f"batch_{name}": name for name in _UNBATCHED.split()},
    **{f"{kind}_summary": f"summary.{kind}" for kind in ("scalar", "histogram", "image", "audio")},
    "merge_summary": "summary.merge",
    "merge_all_summaries": "summary.merge_all",
    "train.SummaryWriter": "summary.FileWriter",
    "train.SummaryWriterCache": "summary.FileWriterCache",
    "train.SyncReplicasOptimizerV2": "train.SyncReplicasOptimizer",
    "image.per_image_whitening": "image.per_image_standardization",
    "nn.deconv2d": "nn.conv2d_transpose",
    "flags.FlagsError": "flags.Error",
    "app.flags.FlagsError": "app.flags.Error",
    **{
        f"{home}.{old}": f"nn.static_{old}"
        for home in ("nn", "models.rnn.rnn", "python.ops.rnn")
        for old in ("rnn", "bidirectional_rnn", "state_saving_rnn")
    },
    **{
        f"{home}.rnn_cell.{wrapper}Wrapper": f"contrib.rnn.{wrapper}Wrapper"
        for home in ("nn", "models.rnn", "python.ops")
        for wrapper in ("Embedding", "InputProjection", "OutputProjection")
    },
    "python.ops.constant_op": "python.framework.constant_op",
    "models.rnn.rnn_cell": "nn.rnn_cell",
    "models.rnn.rnn": "nn",
    **{f"{home}.seq2seq": "contrib.legacy_seq2seq" for home in ("nn", "models.rnn", "python.ops")},
}


class Signature(NamedTuple):
    """The old parameters, under their new names."""

    parameters: str  # Old order; `old=new` where the name changed, `old=` where it is gone.
    leading: str  # The parameters that stay positional, in the new order.

    @property
    def new_names(self) -> dict[str, str]:
        parts = (parameter.partition("=") for parameter in self.parameters.split())
        return {old: new if is_changed else old for old, is_changed, new in parts}


# For names that are gone: every call has the old meaning.
SIGNATURES = {
    "tf.select": Signature("condition t=x e=y name", "condition x y name"),
    "tf.batch_matmul": Signature("x=a y=b adj_x=adjoint_a adj_y=adjoint_b name", "a b"),
    "tf.split_v": Signature(
        "value size_splits=num_or_size_splits split_dim=axis num name",
        "value num_or_size_splits axis num name",
    ),
    "tf.scalar_summary": Signature("tags=name values=tensor collections name=", "name tensor"),
    "tf.histogram_summary": Signature("tag=name values collections name=", "name values"),
    "tf.image_summary": Signature(
        "tag=name tensor max_images=max_outputs collections name=", "name tensor max_outputs"
    ),
    "tf.audio_summary": Signature(
        "tag=name tensor sample_rate max_outputs collections name=",
        "name tensor sample_rate max_outputs",
    ),
}


def moves(qualified: str) -> str | None:
    name = api_name(qualified)
    new = RENAMES.get(name[3:]) if name.startswith("tf.") else None
    return new and f"tensorflow:{new}"
