"""Functions that kept their names in 1.0 and changed their arguments. Which does a call mean?"""

import ast
import re
from collections.abc import Callable
from enum import Enum, auto

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.types.domain import SEQUENCES
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.syntax.module import Module

from .renames import Signature

_PREMISES = Premises(is_python2=True)  # An axis or a size that is divided stays an integer.
_LABELS = re.compile(r"(?i)label|target|truth|y_true|\by_$")
_PREDICTIONS = re.compile(r"(?i)logit|pred|score")
_AXIS = re.compile(r"(?i)(?:^|[._])(?:axis|dim)$")


class Meaning(Enum):
    OLD = auto()
    NEW = auto()
    SEEMS_OLD = auto()  # By the names of variables, and both orders would run.
    UNKNOWN = auto()
    EITHER = auto()  # The call means the same in both.


class Reader:
    """Tells a call's meaning from its arguments."""

    def __init__(self, module: Module) -> None:
        self._module, self._facts = module, Facts.of(module, _PREMISES)

    def _is_integer(self, node: ast.expr) -> bool:
        return self._facts.types_of(node).is_integer

    def _is_axis(self, node: ast.expr) -> bool:
        return self._is_integer(node) or bool(_AXIS.search(self._module.code(node)))

    def is_list(self, node: ast.expr) -> bool:
        return self._facts.types_of(node).kinds <= SEQUENCES

    def concat(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        if "axis" in keywords:
            return Meaning.NEW
        if "concat_dim" in keywords or ("values" in keywords and call.args):
            return Meaning.OLD
        if len(call.args) < 2:
            return Meaning.EITHER
        first, second = call.args[:2]
        if self.is_list(first) or self._is_integer(second):
            return Meaning.NEW
        if self.is_list(second) or self._is_axis(first):
            return Meaning.OLD
        return Meaning.NEW if self._is_axis(second) else Meaning.UNKNOWN

    def split(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        if keywords & {"split_dim", "num_split"} or ("value" in keywords and call.args):
            return Meaning.OLD
        if len(call.args) < 3 or self._is_axis(call.args[2]) or self.is_list(call.args[1]):
            return Meaning.NEW
        return Meaning.OLD if self._is_axis(call.args[0]) else Meaning.UNKNOWN

    def _by_names(self, first: ast.expr, second: ast.expr) -> Meaning:
        """Labels came second before 1.0."""
        one, two = self._module.code(first), self._module.code(second)
        old = bool(_PREDICTIONS.search(one)) + bool(_LABELS.search(two))
        new = bool(_LABELS.search(one)) + bool(_PREDICTIONS.search(two))
        return Meaning.UNKNOWN if old == new else Meaning.OLD if old > new else Meaning.NEW

    def cross_entropy(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        """1.x refused positional arguments; 2.x takes them, labels first."""
        if "targets" in keywords or (call.args and "labels" in keywords):
            return Meaning.OLD
        if len(call.args) < 2:
            return Meaning.EITHER
        meaning = self._by_names(*call.args[:2])
        if self._builds_graph():
            return Meaning.UNKNOWN if meaning is Meaning.NEW else Meaning.OLD
        return Meaning.SEEMS_OLD if meaning is Meaning.OLD else meaning

    def _builds_graph(self) -> bool:
        return any(
            re.match(r"tensorflow\.(placeholder|\w*Session|get_variable|variable_scope)", qualified)
            for _, qualified in self._module.references
        )

    def either_runs(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        if len(call.args) < 2:
            return Meaning.OLD if call.args and "targets" in keywords else Meaning.EITHER
        meaning = self._by_names(*call.args[:2])
        return Meaning.SEEMS_OLD if meaning is Meaning.OLD else meaning

    def sampled_loss(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        return self._by_names(*call.args[2:4]) if len(call.args) > 3 else Meaning.EITHER

    def ctc_loss(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        return self._by_names(*call.args[:2]) if len(call.args) > 1 else Meaning.EITHER

    def sparse_split(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        return Meaning.OLD if call.args else Meaning.EITHER

    def sparse_tensor(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        return Meaning.OLD if "shape" in keywords else Meaning.EITHER

    def cell(self, call: ast.Call, keywords: set[str | None]) -> Meaning:
        return Meaning.OLD if "input_size" in keywords and len(call.args) < 2 else Meaning.EITHER

    def has_height_and_width(self, call: ast.Call) -> bool:
        """`resize_images(images, height, width)`, as it was until 0.10."""
        if len(call.args) < 3 or self.is_list(call.args[1]):
            return False
        height, width = (self._module.code(side) for side in call.args[1:3])
        is_named = re.search(r"(?i)width|(?:^|[._])w$|cols", width)
        return bool(is_named) or height == width or self._is_integer(call.args[1])


_Judge = Callable[[Reader, ast.Call, set[str | None]], Meaning]
_SAMPLED = Signature(
    "weights biases inputs labels num_sampled num_classes num_true sampled_values "
    "remove_accidental_hits partition_strategy name",
    "weights biases",
)
_LSTM = "use_peepholes cell_clip initializer num_proj proj_clip forget_bias state_is_tuple"
ORDERS: dict[str, tuple[_Judge, Signature]] = {
    "tf.concat": (Reader.concat, Signature("concat_dim=axis values name", "values")),
    "tf.split": (
        Reader.split,
        Signature(
            "split_dim=axis num_split=num_or_size_splits value name", "value num_or_size_splits"
        ),
    ),
    "tf.sparse_split": (
        Reader.sparse_split,
        Signature("split_dim=axis num_split sp_input name", ""),
    ),
    "tf.SparseTensor": (
        Reader.sparse_tensor,
        Signature("indices values shape=dense_shape", "indices values"),
    ),
    "tf.nn.softmax_cross_entropy_with_logits": (
        Reader.cross_entropy,
        Signature("logits labels dim name", ""),
    ),
    "tf.nn.sparse_softmax_cross_entropy_with_logits": (
        Reader.cross_entropy,
        Signature("logits labels name", ""),
    ),
    "tf.nn.sigmoid_cross_entropy_with_logits": (
        Reader.cross_entropy,
        Signature("logits targets=labels name", ""),
    ),
    "tf.nn.weighted_cross_entropy_with_logits": (
        Reader.either_runs,
        Signature("logits targets=labels pos_weight name", ""),
    ),
    "tf.nn.log_poisson_loss": (
        Reader.either_runs,
        Signature("log_input targets compute_full_loss name", ""),
    ),
    "tf.nn.nce_loss": (Reader.sampled_loss, _SAMPLED),
    "tf.nn.sampled_softmax_loss": (Reader.sampled_loss, _SAMPLED),
    "tf.nn.ctc_loss": (
        Reader.ctc_loss,
        Signature(
            "inputs labels sequence_length preprocess_collapse_repeated ctc_merge_repeated "
            "time_major",
            "",
        ),
    ),
    **{
        f"tf.nn.rnn_cell.{cell}Cell": (
            Reader.cell,
            Signature(f"num_units input_size= activation {_LSTM}", "num_units"),
        )
        for cell in ("BasicRNN", "BasicLSTM", "GRU", "LSTM")
    },
}
