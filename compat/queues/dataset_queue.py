"""The queue object that a producer or `prefetch_queue` returns."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from ..notices import warn
from ..op_count import counted_as
from .evaluation import Evaluation
from .handover import log_handover
from .streams import Stream

v1 = tf.compat.v1


class DatasetQueue(tf.queue.QueueBase):  # type: ignore[misc]
    """Dequeues from a stream. If something needs a real queue, it fills one from the stream.

    It is a `QueueBase` because `QueueBase.from_list` accepts nothing else.
    """

    def __init__(
        self, stream: Stream, like: list[Any], scope: str, capacity: int, names: Any = None
    ) -> None:
        """`like` gives each component's dtype and shape."""
        self._stream = stream
        self._dtypes = [spec.dtype for spec in like]
        self._shapes = [spec.shape for spec in like]
        self._names = names
        self._name = scope.rstrip("/")
        self._dequeue_name = f"{self._name.rpartition('/')[2]}_Dequeue"
        self._capacity = capacity
        self._has_consumers = False
        self._real: Any = None
        self.strings: Any = None  # All that a producer of file names holds.

    @property
    def name(self) -> str:
        return self._name

    @property
    def is_real(self) -> bool:
        return self._real is not None

    @property
    def queue_ref(self) -> Any:
        return self._real_queue("a real reader or queue operation uses it").queue_ref

    @counted_as(1)
    def dequeue(self, name: str | None = None) -> Any:
        if self.is_real:
            return self._real.dequeue(name)
        self._has_consumers = True
        return self._packed(self._stream.next(name or self._dequeue_name))

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        with counted_as(2 - tf.is_tensor(n)):
            return self._dequeue_several(n, name or f"{self._dequeue_name}Many", exactly=True)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        with counted_as(2 - tf.is_tensor(n)):
            return self._dequeue_several(n, name or f"{self._dequeue_name}UpTo", exactly=False)

    def enqueue(self, vals: Any, name: str | None = None) -> Any:
        return self._queue_to_fill().enqueue(vals, name)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Any:
        return self._queue_to_fill().enqueue_many(vals, name)

    def size(self, name: str | None = None) -> Any:
        return self._state("size", lambda queue: queue.size(name), self._capacity)

    def is_closed(self, name: str | None = None) -> Any:
        return self._state("is_closed", lambda queue: queue.is_closed(name), False)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Any:
        return self._state("close", lambda queue: queue.close(cancel_pending_enqueues, name), None)

    def _dequeue_several(self, n: Any, name: str, exactly: bool) -> Any:
        count = static_int(n)
        if count is None or self.is_real:
            queue = self._real_queue("the number to dequeue is known only at run time")
            return (queue.dequeue_many if exactly else queue.dequeue_up_to)(n, name)
        self._has_consumers = True
        with v1.name_scope(name) as scope:
            with tf.init_scope():
                singles = Evaluation(self._stream.next())
            batches = Stream(lambda: singles.on_demand().batch(count, exactly), True, chunked=False)
            return self._packed(batches.next(scope))

    def _queue_to_fill(self) -> Any:
        if self._has_consumers:
            raise RuntimeError(
                f"{self._name} is already read through tf.data, which would miss what is enqueued."
                " Create the enqueue op before the first read, or use the tf.compat.v1 producer."
            )
        return self._real_queue("the program enqueues to it")

    @counted_as(1)
    def _state(self, method: str, call: Callable[[Any], Any], when_full: Any) -> Any:
        if self.is_real or not self._has_consumers:
            return call(self._real_queue(f"the program calls its {method}()"))
        # A real queue made now would take elements that nobody dequeues.
        warn(f"{self._name} is read through tf.data: {method}() sees a full queue that stays open")
        with v1.name_scope(f"{self._name}_{method}"):
            return tf.no_op() if when_full is None else tf.constant(when_full)

    @counted_as(0)
    def _real_queue(self, reason: str) -> Any:
        if not self.is_real:
            log_handover(self._name, reason)
            # Leave as much as possible to those who already read the stream.
            capacity = 1 if self._has_consumers else self._capacity
            known = all(shape.is_fully_defined() for shape in self._shapes)
            kind = tf.queue.FIFOQueue if known else tf.queue.PaddingFIFOQueue
            with tf.init_scope(), v1.name_scope(f"{self._name}/"):
                self._real = kind(capacity, self._dtypes, self._shapes, self._names)
                enqueue = self._real.enqueue(self._packed(self._stream.next()))
                v1.train.add_queue_runner(v1.train.QueueRunner(self._real, [enqueue]))
        return self._real

    def _packed(self, tensors: tuple[Any, ...]) -> Any:
        if self._names:
            return dict(zip(self._names, tensors, strict=True))
        return tensors[0] if len(tensors) == 1 else list(tensors)


def static_int(value: Any) -> int | None:
    known = tf.get_static_value(value) if tf.is_tensor(value) else value
    return None if known is None else int(known)
