"""The draws of a native program that cannot be fed: eager ones, and those in loops and branches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context, lift_to_graph
from tensorflow.python.framework import tensor_util
from tensorflow.python.ops import control_flow_v2_func_graphs, gen_random_ops

from ..graphs import called_nodes
from ..model import closeness, draws
from ..model.steps import Step, Steps
from ..patching import replace

_FLOATS = {
    "random_uniform": "RandomUniform",
    "random_standard_normal": "RandomStandardNormal",
    "truncated_normal": "TruncatedNormal",
}
_OTHERS = {
    "random_uniform_int": "RandomUniformInt",
    "parameterized_truncated_normal": "ParameterizedTruncatedNormal",
    "random_gamma": "RandomGamma",
    "random_poisson_v2": "RandomPoissonV2",
    "random_shuffle": "RandomShuffle",
    "multinomial": "Multinomial",
}


@dataclass
class _Site:
    """A draw in a loop or branch."""

    number: int
    kind: str
    seeds: list[int]
    followed: Any = None  # The seeds of the original's op, while it draws as that did.


class NativeDraws:
    def __init__(self, steps: Steps, can_call_back: Callable[[], bool]) -> None:
        """`can_call_back` says that a step is being traced, and may run Python."""
        self._steps, self._can_call_back = steps, can_call_back
        self._sites: dict[bytes, _Site] = {}  # By the token of its `py_func`.
        self._streams: dict[Any, Any] = {}

    def install(self) -> None:
        for name, kind in {**_FLOATS, **_OTHERS}.items():
            replace(gen_random_ops, name, self._drawing(kind))
        replace(lift_to_graph, "lift_to_graph", self._lift)

    def notice_seed(self) -> None:
        self._steps.chance.may_redraw |= context.global_seed() is not None

    def _drawing(self, kind: str) -> Any:
        def draw(real: Any, *args: Any, **keywords: Any) -> Any:
            seeds = [keywords.get("seed") or 0, keywords.get("seed2") or 0]
            graph = tf.compat.v1.get_default_graph()
            is_enclosed = isinstance(graph, control_flow_v2_func_graphs.ControlFlowFuncGraph)
            is_enclosed = is_enclosed and not tf.executing_eagerly()  # As for a cell's variables.
            if is_enclosed and kind in _FLOATS.values() and self._can_call_back():
                return self._enclosed(_Site(len(self._sites), kind, seeds), *args, **keywords)
            result = real(*args, **keywords)
            return self._start(kind, seeds, result) if tf.executing_eagerly() else result

        return draw

    def _start(self, kind: str, seeds: Any, own: Any) -> Any:
        """Outside a step, a draw is for an initial value."""
        self.notice_seed()
        is_known = own.shape.is_fully_defined()
        arrays = is_known and self._steps.starts.guess(
            kind, seeds, own.dtype.name, own.shape.as_list()
        )
        return tf.constant(arrays[0]) if arrays else own

    def _lift(self, real: Any, *args: Any, **keywords: Any) -> Any:
        """An initial value that a traced function holds is computed by a copy of its ops."""
        copies = real(*args, **keywords)
        for op in tf.compat.v1.get_default_graph().get_operations():
            if draws.is_draw(op) and len(op.outputs) == 1:
                own = op.outputs[0]
                given = self._start(draws.kind_of(op), draws.seeds_of(op), own)
                for user in own.consumers():
                    for index in [i for i, tensor in enumerate(user.inputs) if tensor is own]:
                        user._update_input(index, given)
                for tensor in [tensor for tensor in args[0] if copies[tensor] is own]:
                    copies[tensor] = given
        return copies

    def _enclosed(self, site: _Site, shape: Any, dtype: Any, **_: Any) -> Any:
        """One op of the original served all its runs, so here the steps share a stream."""

        def draw(sizes: Any) -> Any:
            key = site.kind, dtype, tuple(site.followed or [site.number])
            if key not in self._streams:
                self._streams[key] = _stream(site.kind, dtype, site.followed or site.seeds)
            return self._streams[key](tf.cast(sizes, tf.int64)).numpy()

        result = tf.numpy_function(draw, [shape], dtype)
        result.set_shape(tensor_util.constant_value_as_shape(tf.convert_to_tensor(shape)))
        self._sites[result.op.get_attr("token")] = site
        return result

    def follow(self, step: Step, ops: Any) -> None:
        """Gives the draws inside these ops the seeds that the original's had in this step."""
        tokens = {n.attr["token"].s for op in ops for n in called_nodes(op) if "token" in n.attr}
        sites = [site for token, site in self._sites.items() if token in tokens]
        expected = [old for old in step.fact("enclosed") or [] if old[0] in _FLOATS.values()]
        if [old[0] for old in expected] != [site.kind for site in sites]:
            if any(old[2] for old in expected) or self._steps.chance.may_redraw:
                self._report(step, expected, sites)
            return
        for index, site in enumerate(sites):
            _, seeds, were_given = expected[index]
            is_taken = step.takes_draw([0, 0] if were_given else seeds, site.seeds)
            site.followed = seeds if is_taken else None

    def _report(self, step: Step, expected: list[Any], sites: list[_Site]) -> None:
        if step.is_replayed:
            gap = closeness.mismatch("number in loops and branches", len(expected), len(sites))
            step.report("random draw", "", None, gap)


def _stream(kind: str, dtype: Any, seeds: list[int]) -> Any:
    def draw(shape: Any) -> Any:
        return getattr(tf.raw_ops, kind)(shape=shape, dtype=dtype, seed=seeds[0], seed2=seeds[1])

    return tf.function(draw, autograph=False).get_concrete_function(tf.TensorSpec([None], tf.int64))
