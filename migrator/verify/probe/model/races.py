"""Reads that a run may make before or after it updates the same variable.

`tf.group(train, averages)` is such a race, and so is a loss with a weight decay that is fetched
beside the training op. Where it can be, the read is fed the value from before the step: an order
that TensorFlow was free to choose. What remains can differ between two runs of one program.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ..graphs import in_order, is_enclosed, reach
from .graph_variables import variable_behind, written_by

_NO_VALUE = ("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "VariableShape")
_NO_READ = ("IsVariableInitialized", "VarIsInitializedOp", "RefEnter", "RefSwitch", "RefIdentity")
_SUMMING = ("Add", "Sub", "ApplyGradientDescent")  # Their order makes no difference.


class Races:
    def __init__(self, ops: set[Any], sources: dict[Any, list[Any]], users: dict[Any, Any]) -> None:
        """`sources` and `users` are each op's neighbours within the run."""
        self.early: dict[Any, Any] = {}  # From a read to feed, to its variable.
        self.copied_early: set[Any] = set()  # Variables that an update reads in such a race.
        self.copied_late: dict[Any, Any] = {}  # Reads between two updates, with their variables.
        writes: dict[Any, int] = {}  # A bit for each op that writes it.
        bits = {op: 1 << index for index, op in enumerate(filter(written_by, in_order(ops)))}
        for op, bit in bits.items():
            for variable in written_by(op):
                writes[variable] = writes.get(variable, 0) | bit
        after = _spread(bits, users.__getitem__, in_order(ops))
        before = _spread(bits, sources.__getitem__, in_order(ops)[::-1])
        # Writers that share a variable with another, as two optimizers do, in no fixed order.
        self.contested = [
            op
            for op in bits
            if not (is_enclosed(op) or any(part in op.type for part in _SUMMING))
            and any(writes[variable] & ~(before[op] | after[op]) for variable in written_by(op))
        ]
        racing = list(self.contested)
        for op in ops:
            for variable in _read_by(op):
                own = writes.get(variable, 0)
                # A reference variable's snapshot shares its memory, so its users are the readers.
                is_shared = op.type == "Identity"
                takers = [u for u in users[op] if is_shared and _takes_value(u, op)] or [op]
                loose = [taker for taker in takers if own & ~(before[taker] | after[taker])]
                can_feed = op.type in ("Identity", "ReadVariableOp") and not is_enclosed(op)
                if loose and can_feed and not any(own & after[taker] for taker in takers):
                    self.early[op] = variable
                    self.copied_early.update(variable for taker in loose if before[taker])
                else:
                    racing += loose
                if can_feed and own & after[op] and before[op]:
                    self.copied_late[op] = variable
        self.unsteady = reach(racing, lambda op: [u for u in users[op] if _takes_value(u, op)])
        self.after_update = {op for op in ops if after[op]}


def _read_by(op: Any) -> list[Any]:
    if op.type in _NO_VALUE + _NO_READ or any(t.dtype.name == "resource" for t in op.outputs):
        return []
    direct = [t for t in op.inputs if not written_by(t.op)]  # An update's result comes after it.
    found = [variable for variable in map(variable_behind, direct) if variable is not None]
    return [variable for variable in found if variable not in written_by(op)]


def _takes_value(user: Any, op: Any) -> bool:
    return user.type not in _NO_VALUE and any(tensor.op is op for tensor in user.inputs)


def _spread(bits: dict[Any, int], onward: Callable[[Any], Iterable[Any]], order: list[Any]) -> Any:
    """For each op, the bits that reach it. Only a loop needs more than one pass."""
    reached = {op: bits.get(op, 0) for op in order}
    is_growing = True
    while is_growing:
        is_growing = False
        for op in order:
            for other in onward(op):
                if reached[op] & ~reached[other]:
                    reached[other] |= reached[op]
                    is_growing = True
    return reached
