"""Under a graph seed, ops in and after a dataset keep the seeds that they had around the queues.

An op's seed is the number of ops built before it, and the queues took other ops than tf.data does.
"""

import io
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np
import tensorflow as tf

from .op_count import count_more, op_count, op_seeds, uncounted


class Queues:
    def __init__(self, start: int, before: int, has_batch: bool) -> None:
        self._start, self._has_batch = start, has_batch
        self.count = start + before

    def seed(self, position: int, own: int | None = None) -> int | None:
        """The seed of the queues' op at this position, unless that had its own."""
        is_derived = own is None and tf.compat.v1.get_default_graph().seed is not None
        return self._start + position if is_derived else own

    def steps(self, function: Callable[..., Any], copies: int = 1) -> Any:
        """A map function whose ops count, as they did when they stood in the graph itself."""
        first = self.count

        def counted(*element: Any) -> Any:
            with op_seeds() as seeds:
                ops = _rehearse(function, element, first, self._has_batch)
            self.count = first + copies * ops
            with op_seeds(seeds):
                return function(*element)

        return tf.autograph.experimental.do_not_convert(counted)


@contextmanager
def in_place_of(before: int, after: int = 0, converting: Sequence[Any] = ()) -> Iterator[Queues]:
    """The block counts as the queues' ops before the steps, the steps, and those after them.

    The queues also made a tensor of each value in `converting`.
    """
    queues = Queues(
        op_count() + sum(not tf.is_tensor(value) for value in converting), before, after > 0
    )
    yield queues
    count_more(queues.count + after - op_count())


class _Rehearsal(tf.__internal__.FuncGraph):  # type: ignore[misc]
    """A graph that is thrown away. It may use the tensors of others."""

    _captured = True  # This asks for TF1's control flow.

    def capture(self, *args: Any, **kwargs: Any) -> Any:
        with self.as_default(), uncounted():
            return super().capture(*args, **kwargs)

    def _create_op_internal(self, op_type: str, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Captures first, or a branch would switch both the tensor and its stand-in."""
        return super()._create_op_internal(
            op_type, list(map(self.capture, inputs)), *args, **kwargs
        )


def _rehearse(
    function: Callable[..., Any], element: Sequence[Any], first: int, has_batch: bool
) -> int:
    """How many ops the function builds, with those that make tensors of its results."""
    states = random.getstate(), np.random.get_state()
    with _Rehearsal("rehearsal").as_default(), redirect_stdout(io.StringIO()):
        count_more(first)
        whole = function(*element)
        parts = list(whole.values()) if isinstance(whole, dict) else whole
        results = parts if isinstance(parts, list | tuple) else [parts]
        for result in results:
            for part in tf.nest.flatten(result) if isinstance(result, dict) else [result]:
                tf.compat.v1.convert_to_tensor_or_sparse_tensor(part)
        ops = op_count() - first
    random.setstate(states[0])
    np.random.set_state(states[1])
    sparse = sum(isinstance(result, tf.SparseTensor) for result in results)
    # A batch stored and restored each sparse tensor, and made all others wait for that.
    return ops + (has_batch and sparse and 7 * sparse + len(results))
