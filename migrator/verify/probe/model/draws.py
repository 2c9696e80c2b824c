"""A graph's random ops.

An unseeded draw is fetched on the original and fed to the migrated program. What is computed from
it, such as a mask or an initial value, is not, so a changed rate or scale still shows. Nothing
can be fed inside a loop or branch, so there the op gets a seed. A seeded draw is only compared.
"""

from __future__ import annotations

import re
from typing import Any

from tensorflow.core.framework import attr_value_pb2

from ..graphs import (
    called_nodes,
    in_order,
    inputs_of,
    is_dataset,
    is_enclosed,
    is_tap,
    is_variable,
    reach,
    users_of,
)

_GIVEN = "_has_given_seeds"
_KINDS = {"RandomNormal": "RandomStandardNormal"}
_STATELESS = re.compile("Stateless(RandomUniform(?:Int)?|RandomNormal|TruncatedNormal)(?:V2)?$")
_SETTINGS = ("num_true", "num_sampled", "unique", "range_max", "distortion")


def is_draw(op: Any) -> bool:
    return bool(_STATELESS.match(op.type)) or (_has_seeds(op.op_def) and "Queue" not in op.type)


def _has_seeds(op_def: Any) -> bool:
    return any(attr.name == "seed2" for attr in op_def.attr)


def is_unseeded(op: Any) -> bool:
    return seeds_of(op) == [0, 0]


def seeds_of(op: Any) -> list[int] | None:
    """None for a stateless op."""
    return [op.get_attr("seed"), op.get_attr("seed2")] if _has_seeds(op.op_def) else None


def seeded_kind(op: Any) -> list[Any]:
    """Of a draw in a loop or branch: its kind, its seeds, and whether `Seeder` gave those."""
    return [kind_of(op), seeds_of(op), _GIVEN in op.node_def.attr]


def kind_of(op: Any) -> str:
    """The same for two ops that draw from one distribution, given equal parameters."""
    stateless = _STATELESS.match(op.type)
    if stateless:
        return _KINDS.get(stateless.group(1), stateless.group(1))
    attrs = op.node_def.attr
    settings = [f"{name}={float(op.get_attr(name)):g}" for name in _SETTINGS if name in attrs]
    return " ".join([op.type, *settings])


def parameters_of(op: Any) -> list[Any]:
    """The inputs that a fed result would hide."""
    inputs = list(op.inputs)
    if _STATELESS.match(op.type):
        return inputs[:1] + (inputs[-2:] if "Int" in op.type else [])
    return inputs


def hides_unseeded(op: Any) -> bool:
    """Whether it calls a function that draws, where neither a feed nor a seed can reach."""
    return any(
        "seed2" in node.attr and not (node.attr["seed"].i or node.attr["seed2"].i)
        for node in called_nodes(op)
    )


class Seeder:
    """Seeds the model's draws in loops and branches, before a Session first sees them."""

    def __init__(self) -> None:
        self._seen = self._count = 0

    def seed_new(self, graph: Any) -> None:
        if graph.version == self._seen:
            return
        ops = graph.get_operations()
        new = [op for op in ops if op._id > self._seen]
        self._seen = graph.version
        enclosed = [op for op in new if is_enclosed(op) and is_draw(op)]
        if not enclosed:
            return
        # The two sides have different pipelines, so the draws of those must not be counted.
        sinks = [op for op in ops if op.type.startswith("QueueEnqueue") or is_dataset(op)]
        inner = reach(sinks, inputs_of)
        model = reach(filter(is_variable, set(ops) - inner), users_of) - inner
        wanted = reach(model, inputs_of) if any(map(is_tap, ops)) else set(ops)
        for op in enclosed:
            if op in wanted and op not in inner and is_unseeded(op):
                self._count += 1
                op._set_attr("seed", attr_value_pb2.AttrValue(i=1))
                op._set_attr("seed2", attr_value_pb2.AttrValue(i=self._count))
                op._set_attr(_GIVEN, attr_value_pb2.AttrValue(b=True))
            if op in wanted and op not in inner:
                _keep_in_order(op)


def _keep_in_order(draw: Any) -> None:
    """Iterations overlap. So each one's draw waits for a loop variable made from the last."""
    loop = _loop_of(draw)
    later = reach([draw], lambda op: [] if op.type in ("NextIteration", "Exit") else users_of(op))
    ends = [op for op in in_order(later) if op.type == "NextIteration" and _loop_of(op) is loop]
    for merge in users_of(ends[0]) if loop and ends else ():
        switches = [op for op in users_of(merge) if op.type == "Switch"]
        starts = [op for switch in switches for op in switch.outputs[1].consumers()]
        draw._add_control_inputs([op for op in starts if op.type == "Identity"][:1])


def _loop_of(op: Any) -> Any:
    context = op._get_control_flow_context()
    return context and context.GetWhileContext()
