"""Functions that kept their names in 1.0 and changed their arguments. Which does a call mean?"""

import ast
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cached_property

from tfmigrate.codemods.analysis.arguments import is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.types.domain import SEQUENCES
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.syntax.module import Module

from .renames import Signature

_PREMISES = Premises(is_python2=True)  # An axis or a size that is divided stays an integer.
# What people call things. These match single identifiers.
_LABELS = re.compile(r"(?i)label|target|truth|y_true|^y_$")
_PREDICTIONS = re.compile(r"(?i)logit|pred|score")
_AXIS = re.compile(r"(?i)(?:^|_)(?:axis|dim)$")
_WIDTH = re.compile(r"(?i)width|(?:^|_)w$|cols")
_SHAPE = re.compile("shape")
_BUILDS_GRAPH = re.compile(r"tensorflow\.(placeholder|\w*Session|get_variable|variable_scope)")


class Meaning(Enum):
    OLD = auto()
    NEW = auto()
    SEEMS_OLD = auto()  # By the names of variables, and both orders would run.
    UNKNOWN = auto()
    EITHER = auto()  # The call means the same in both.


def _identifiers(expression: ast.expr) -> Iterator[str]:
    """Its variables, attributes and keys."""
    for node in ast.walk(expression):
        match node:
            case (
                ast.Name(name) | ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name)))
            ):
                yield name


def _mentions(expression: ast.expr, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.search, _identifiers(expression)))


def _by_names(first: ast.expr, second: ast.expr) -> Meaning:
    """Labels came second before 1.0."""
    old = _mentions(first, _PREDICTIONS) + _mentions(second, _LABELS)
    new = _mentions(first, _LABELS) + _mentions(second, _PREDICTIONS)
    return Meaning.UNKNOWN if old == new else Meaning.OLD if old > new else Meaning.NEW


def _has(call: ast.Call, *keywords: str) -> bool:
    return any(keyword.arg in keywords for keyword in call.keywords)


class Judge:
    """Tells a call's meaning from its arguments."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def _is_integer(self, node: ast.expr) -> bool:
        return Facts.of(self._module, _PREMISES).types_of(node).is_integer

    def _is_list(self, node: ast.expr) -> bool:
        return Facts.of(self._module, _PREMISES).types_of(node).kinds <= SEQUENCES

    def _is_axis(self, node: ast.expr) -> bool:
        name = getattr(node, "id", None) or getattr(node, "attr", "")
        return bool(_AXIS.search(name)) or self._is_integer(node)

    @cached_property
    def _builds_graph(self) -> bool:
        return any(_BUILDS_GRAPH.match(qualified) for _, qualified in self._module.references)

    def concat(self, call: ast.Call) -> Meaning:
        if _has(call, "axis"):
            return Meaning.NEW
        if _has(call, "concat_dim") or (_has(call, "values") and call.args):
            return Meaning.OLD
        if len(call.args) < 2:
            return Meaning.EITHER
        first, second = call.args[:2]
        if isinstance(first, ast.List) or self._is_integer(second) or self._is_list(first):
            return Meaning.NEW
        if self._is_list(second) or self._is_axis(first):
            return Meaning.OLD
        return Meaning.NEW if self._is_axis(second) else Meaning.UNKNOWN

    def split(self, call: ast.Call) -> Meaning:
        if _has(call, "split_dim", "num_split") or (_has(call, "value") and call.args):
            return Meaning.OLD
        if len(call.args) < 3 or self._is_axis(call.args[2]) or self._is_list(call.args[1]):
            return Meaning.NEW
        return Meaning.OLD if self._is_axis(call.args[0]) else Meaning.UNKNOWN

    def cross_entropy(self, call: ast.Call) -> Meaning:
        """1.x refused positional arguments; 2.x takes them, labels first."""
        if _has(call, "targets") or (call.args and _has(call, "labels")):
            return Meaning.OLD
        meaning = self.either_runs(call)
        if meaning is Meaning.EITHER or not self._builds_graph:
            return meaning
        return Meaning.UNKNOWN if meaning is Meaning.NEW else Meaning.OLD

    def either_runs(self, call: ast.Call) -> Meaning:
        if len(call.args) < 2:
            return Meaning.OLD if call.args and _has(call, "targets") else Meaning.EITHER
        meaning = _by_names(*call.args[:2])
        return Meaning.SEEMS_OLD if meaning is Meaning.OLD else meaning

    def sampled_loss(self, call: ast.Call) -> Meaning:
        return _by_names(*call.args[2:4]) if len(call.args) > 3 else Meaning.EITHER

    def ctc_loss(self, call: ast.Call) -> Meaning:
        return _by_names(*call.args[:2]) if len(call.args) > 1 else Meaning.EITHER

    def sparse_split(self, call: ast.Call) -> Meaning:
        return Meaning.OLD if call.args else Meaning.EITHER

    def sparse_tensor(self, call: ast.Call) -> Meaning:
        return Meaning.OLD if _has(call, "shape") else Meaning.EITHER

    def cell(self, call: ast.Call) -> Meaning:
        return Meaning.OLD if _has(call, "input_size") and len(call.args) < 2 else Meaning.EITHER

    def has_shape(self, call: ast.Call) -> bool:
        """`zeros_initializer(shape)`, which gave a tensor."""
        return _has(call, "shape") or any(
            _mentions(first, _SHAPE) or self._is_list(first) for first in call.args[:1]
        )

    def has_height_and_width(self, call: ast.Call) -> bool:
        """`resize_images(images, height, width)`, as it was until 0.10."""
        if len(call.args) < 3 or is_spread(call) or self._is_list(call.args[1]):
            return False
        height, width = call.args[1:3]
        is_square = ast.dump(height) == ast.dump(width)
        return is_square or _mentions(width, _WIDTH) or self._is_integer(height)


_SAMPLED = (
    "weights biases inputs labels num_sampled num_classes num_true sampled_values "
    "remove_accidental_hits partition_strategy name"
)
_CTC = "inputs labels sequence_length preprocess_collapse_repeated ctc_merge_repeated time_major"
_CELL = (
    "num_units input_size= activation use_peepholes cell_clip initializer num_proj proj_clip "
    "forget_bias state_is_tuple"
)
_SPLIT = "split_dim=axis num_split=num_or_size_splits value name"
# Each function's judge, and the two parts of its `Signature`.
_ORDERS: dict[str, tuple[Callable[[Judge, ast.Call], Meaning], str, str]] = {
    "concat": (Judge.concat, "concat_dim=axis values name", "values"),
    "split": (Judge.split, _SPLIT, "value num_or_size_splits"),
    "sparse_split": (Judge.sparse_split, "split_dim=axis num_split sp_input name", ""),
    "SparseTensor": (Judge.sparse_tensor, "indices values shape=dense_shape", "indices values"),
    **{
        f"nn.{kind}_cross_entropy_with_logits": (judge, parameters, "")
        for kind, judge, parameters in (
            ("softmax", Judge.cross_entropy, "logits labels dim name"),
            ("sparse_softmax", Judge.cross_entropy, "logits labels name"),
            ("sigmoid", Judge.cross_entropy, "logits targets=labels name"),
            ("weighted", Judge.either_runs, "logits targets=labels pos_weight name"),
        )
    },
    "nn.log_poisson_loss": (Judge.either_runs, "log_input targets compute_full_loss name", ""),
    "nn.nce_loss": (Judge.sampled_loss, _SAMPLED, "weights biases"),
    "nn.sampled_softmax_loss": (Judge.sampled_loss, _SAMPLED, "weights biases"),
    "nn.ctc_loss": (Judge.ctc_loss, _CTC, ""),
    **{
        f"nn.rnn_cell.{cell}Cell": (Judge.cell, _CELL, "num_units")
        for cell in ("BasicRNN", "BasicLSTM", "GRU", "LSTM")
    },
}
JUDGES = {f"tf.{name}": judge for name, (judge, _, _) in _ORDERS.items()}
OLD_ORDERS = {f"tf.{name}": Signature(old, new) for name, (_, old, new) in _ORDERS.items()}
