"""The tensors given to a batching function: dense on the way in, as they were on the way out."""

from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow.python.training.input import _validate_keep_input

from .evaluation import Evaluation
from .handover import NeedsQueue

v1 = tf.compat.v1


class Examples:
    """One input of a batching function. A sparse tensor travels as three strings."""

    def __init__(self, tensors: Any, keep_input: Any, enqueue_many: bool, shapes: Any) -> None:
        self._container = tensors
        self._many = enqueue_many
        self._originals = [v1.convert_to_tensor_or_sparse_tensor(t) for t in as_list(tensors)]
        if not self._originals:
            raise ValueError("A batch needs at least one tensor")
        self.dense = [self._serialized(tensor) for tensor in self._originals]
        keep = _validate_keep_input(keep_input, enqueue_many)
        self.shapes = self._shapes(shapes)
        if keep.shape.rank == 1:
            self.dense = [tf.gather(tensor, tf.where(keep)[:, 0]) for tensor in self.dense]
        self.dense = [
            _with_shape(tensor, tf.TensorShape([None] if enqueue_many else []) + shape)
            for tensor, shape in zip(self.dense, self.shapes, strict=True)
        ]
        self.keep = None if keep.shape.rank == 1 or tf.get_static_value(keep) else keep

    def evaluation(self) -> Evaluation:
        return Evaluation(self.dense if self.keep is None else [self.keep, *self.dense])

    def dataset(self, evaluation: Evaluation, threads: int) -> Any:
        dataset = evaluation.running_ahead(threads)
        if self.keep is not None:
            dataset = dataset.filter(lambda keep, *_: keep).map(lambda _, *example: example)
        return dataset.prefetch(2).unbatch() if self._many else dataset

    def batched(self, dataset: Any, size: Any, allow_smaller: bool) -> Any:
        if all(shape.is_fully_defined() for shape in self.shapes):
            return dataset.batch(size, drop_remainder=not allow_smaller)
        return dataset.padded_batch(size, drop_remainder=not allow_smaller)

    def require_known_shapes(self) -> None:
        if not all(shape.is_fully_defined() for shape in self.shapes):
            raise ValueError(f"All shapes must be fully defined: {self.shapes}")

    def restored(self, batches: list[Any]) -> Any:
        """The batches in the container that the queue returned."""
        values = []
        for original, batch in zip(self._originals, batches, strict=True):
            if isinstance(original, tf.SparseTensor):
                rank = tf.compat.dimension_value(original.dense_shape.shape[0])
                rank = rank + 1 if rank and not self._many else rank
                batch = tf.io.deserialize_many_sparse(batch, original.dtype, rank)
            values.append(batch)
        if any(isinstance(value, tf.SparseTensor) for value in values):
            # Each part then came from an op of this name.
            named = partial(tf.identity, name="control_dependency")
            values = tf.nest.map_structure(named, values, expand_composites=True)
        if isinstance(self._container, dict):
            return dict(zip(sorted(self._container, key=str), values, strict=True))
        return values[0] if len(values) == 1 else values

    def _serialized(self, tensor: Any) -> Any:
        if not isinstance(tensor, tf.SparseTensor):
            return tensor
        return (tf.io.serialize_many_sparse if self._many else tf.io.serialize_sparse)(tensor)

    def _shapes(self, given: Any) -> list[Any]:
        shapes = [tensor.shape[1:] if self._many else tensor.shape for tensor in self.dense]
        if given is not None:
            if isinstance(given, tf.TensorShape) or all(isinstance(d, int | None) for d in given):
                given = [given]  # The shape of a lone tensor needed no list around it.
            if len(given) != len(shapes):
                raise NeedsQueue("it has not one shape for each tensor")
            shapes = [
                own if isinstance(original, tf.SparseTensor) else tf.TensorShape(shape)
                for original, own, shape in zip(self._originals, shapes, given, strict=True)
            ]
        if any(shape.rank is None for shape in shapes):
            raise ValueError(f"Cannot infer Tensor's rank among the shapes {shapes}")
        return shapes


def as_list(tensors: Any) -> list[Any]:
    if isinstance(tensors, dict):
        return [tensors[key] for key in sorted(tensors, key=str)]
    return list(tensors)


def _with_shape(tensor: Any, shape: Any) -> Any:
    """Checked, and exactly as declared, even if the tensor's own static shape says more."""
    if tensor.shape.rank is not None and tensor.shape.as_list() == shape.as_list():
        return tensor
    return v1.placeholder_with_default(tf.ensure_shape(tensor, shape), shape)
