"""`Dataset.padded_batch` rejects sparse tensors, which the queues' `dynamic_pad` took."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def padded_batch(batch_size: Any, drop_remainder: bool = False) -> Callable[[Any], Any]:
    """For `Dataset.apply`: pads the dense tensors, and batches the sparse ones as they are."""

    def pack(spec: Any, tensor: Any) -> Any:
        return tf.io.serialize_sparse(tensor) if isinstance(spec, tf.SparseTensorSpec) else tensor

    def unpack(spec: Any, batch: Any) -> Any:
        if not isinstance(spec, tf.SparseTensorSpec):
            return batch
        rank = None if spec.shape.rank is None else spec.shape.rank + 1
        return tf.io.deserialize_many_sparse(batch, spec.dtype, rank)

    def transform(dataset: Any) -> Any:
        specs = dataset.element_spec

        def on_each(change: Callable[[Any, Any], Any]) -> Callable[..., Any]:
            def changed(*parts: Any) -> Any:
                element = parts if type(specs) is tuple else parts[0]
                return tf.nest.map_structure(change, specs, element)

            return changed

        packed = dataset.map(on_each(pack))
        return packed.padded_batch(batch_size, drop_remainder=drop_remainder).map(on_each(unpack))

    return transform
