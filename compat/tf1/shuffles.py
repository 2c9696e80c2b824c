"""tf.data's shuffles pair the branches, and give the seeded orders, that they did in TF 1.15."""

from typing import Any

import tensorflow as tf
from tensorflow.python.data.experimental.ops import readers, shuffle_ops
from tensorflow.python.data.ops import dataset_ops, iterator_ops, repeat_op, shuffle_op
from tensorflow.python.data.util import random_seed, traverse
from tensorflow.python.framework import ops

from ..op_count import uncounted
from .other_orders import check_repeated, check_unfused
from .patching import wrap
from .shuffled_epochs import shuffled_epochs

# Steps that TF 1.15 removed before it looked for a shuffle and a repeat, by their count.
_IDLE = {"TakeDataset": -1, "SkipDataset": 0, "RepeatDataset": 1}


def _shared_seeds(original: Any, seed: Any) -> Any:
    """An unseeded dataset drew its seed once, for all that read it. Now each reader draws."""
    first, second = original(seed)
    is_unseeded = seed is None and tf.compat.v1.get_default_graph().seed is None
    if is_unseeded and not tf.executing_eagerly():
        with uncounted(), tf.name_scope("tf1_shuffle"):
            first = _drawn_seed()
    return first, second


def _drawn_seed() -> Any:
    bounds = tf.constant(1, tf.int64), tf.constant(2**62, tf.int64)
    return tf.raw_ops.RandomUniformInt(
        shape=tf.zeros([0], tf.int32), minval=bounds[0], maxval=bounds[1], name="drawn_seed"
    )


def _is_drawn(op: Any) -> bool:
    return bool(op.type == "RandomUniformInt" and "drawn_seed" in op.name)


def _copied_by_one_shot(original: Any, dataset: Any) -> Any:
    """A one-shot iterator copies the draw for each branch, so there they are not paired."""
    return original(dataset) + traverse._traverse(dataset, _is_drawn)


def _shuffle(
    original: Any, dataset: Any, size: Any, seed: Any = None, *args: Any, **kw: Any
) -> Any:
    """Eagerly too, each pass over a dataset starts from its seed."""
    shuffled = original(dataset, size, seed, *args, **kw)
    if tf.executing_eagerly():
        shuffled._variant_tensor_attr = tf.raw_ops.ShuffleDataset(
            input_dataset=dataset._variant_tensor,
            buffer_size=shuffled._buffer_size,
            seed=shuffled._seed if shuffled._seed2 or shuffled._seed else _drawn_seed(),
            seed2=shuffled._seed2,
            reshuffle_each_iteration=shuffled._reshuffle_each_iteration is not False,
            **dataset._flat_structure,
        )
    return shuffled


def _anew(original: Any, iterator: Any, dataset: Any) -> Any:
    """A dataset now keeps its running copy, and with it the state of its shuffles."""
    return original(iterator, dataset.skip(0))


def _eager_repeat(original: Any, dataset: Any, count: Any, *args: Any, **kwargs: Any) -> Any:
    """What `_fused` does in a graph."""
    before = _repeated_shuffle(dataset, count)
    if before is None:
        return original(dataset, count, *args, **kwargs)
    epochs = tf.convert_to_tensor(-1 if count is None else count, tf.int64)
    return shuffled_epochs(
        before._input_dataset, before._buffer_size, epochs, before._seed, before._seed2
    )


def _repeated_shuffle(dataset: Any, count: Any) -> Any:
    """The seeded shuffle that was one step with a repeat of the dataset, if there is one."""
    if count is not None and tf.get_static_value(count) == 1:
        return None
    before = getattr(dataset, "_dataset", dataset)
    while _changes_nothing(before):
        before = before._input_dataset
        before = getattr(before, "_dataset", before)
    is_fused = getattr(before, "repeats_by_seed", False)
    check_repeated(before._input_dataset if is_fused else before)
    return before if is_fused else None


def _changes_nothing(dataset: Any) -> bool:
    kind = type(dataset).__name__.lstrip("_")
    return kind in _IDLE and bool(tf.get_static_value(dataset._count) == _IDLE[kind])


def _seeded_shuffle(
    original: Any, dataset: Any, size: Any, seed: Any = None, *args: Any, **kw: Any
) -> Any:
    if seed is None or not tf.executing_eagerly():
        return original(dataset, size, seed, *args, **kw)
    shuffled = _shuffle(original, dataset, size, seed, *args, **kw)
    shuffled.repeats_by_seed = shuffled._reshuffle_each_iteration is not False
    return shuffled


def _graph_shuffle(original: Any, *args: Any, **kwargs: Any) -> Any:
    shuffled = original(*args, **kwargs)
    if not tf.executing_eagerly() and not _is_drawn(shuffled._seed.op):
        shuffled.repeats_by_seed = shuffled._reshuffle_each_iteration is not False
    return shuffled


def restore_without_graph() -> None:
    """For a native program, whose seeded shuffles give what they gave in its graph."""
    wrap(shuffle_op, "_shuffle", _seeded_shuffle)
    wrap(repeat_op, "_repeat", _eager_repeat)
    wrap(iterator_ops.OwnedIterator, "_create_iterator", _anew)


def _enable_eager(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Only in such a program. Keras started a dataset anew for each epoch, in a graph."""
    wrap(shuffle_op, "_shuffle", _shuffle)
    wrap(iterator_ops.OwnedIterator, "_create_iterator", _anew)
    return original(*args, **kwargs)


def _shuffle_and_repeat(original: Any, self: Any, dataset: Any, *args: Any, **kwargs: Any) -> None:
    original(self, dataset, *args, **kwargs)
    if not tf.executing_eagerly() and not _is_drawn(self._seed.op):
        with uncounted(), tf.name_scope("tf1_shuffle"):
            exact = shuffled_epochs(
                dataset, self._buffer_size, self._count, self._seed, self._seed2
            )
        self._variant_tensor_attr = exact._variant_tensor


def _reader_epochs(
    original: Any, dataset: Any, epochs: Any, shuffle: Any, size: Any, seed: Any
) -> Any:
    """Of `make_batched_features_dataset` and `make_csv_dataset`."""
    if shuffle and epochs != 1:
        return dataset.apply(shuffle_ops.shuffle_and_repeat(size, epochs, seed))
    return original(dataset, epochs, shuffle, size, seed)


def _is_idle(op: Any) -> bool:
    return op.type in _IDLE and bool(tf.get_static_value(op.inputs[1]) == _IDLE[op.type])


def _fused(variant: Any, done: dict[Any, Any]) -> Any:
    """The tensor; for a dataset, a copy in which each seeded shuffle and repeat is one step."""
    op = variant.op
    if variant.dtype != tf.variant or "Dataset" not in op.type:
        return variant
    if op not in done:
        before = op.inputs[0].op if op.type == "RepeatDataset" and not _is_idle(op) else op
        while before is not op and _is_idle(before):
            before = before.inputs[0].op
        is_pair = before is not op and before.type == "ShuffleDataset"
        if (
            is_pair
            and not _is_drawn(before.inputs[2].op)
            and before.get_attr("reshuffle_each_iteration")
        ):
            source, size, *seeds = (_fused(tensor, done) for tensor in before.inputs)
            shapes, types = op.get_attr("output_shapes"), op.get_attr("output_types")
            flat = tf.data.experimental.from_variant(
                source, tuple(map(tf.TensorSpec, shapes, types))
            )
            done[op] = shuffled_epochs(flat, size, op.inputs[1], *seeds)._variant_tensor
        else:
            inputs = [_fused(tensor, done) for tensor in op.inputs]
            is_same = all(new is old for new, old in zip(inputs, op.inputs, strict=True))
            attrs = dict(op.node_def.attr)
            copy = op if is_same else op.graph.create_op(op.type, inputs, attrs=attrs)
            done[op] = copy.outputs[0]
    return done[op]


def _iterator(original: Any, dataset: Any, *args: Any, **kwargs: Any) -> Any:
    """These iterators optimised their dataset, which gave a seeded shuffle other orders."""
    chosen = dataset.options().experimental_optimization
    fuses = chosen.shuffle_and_repeat_fusion
    if (
        tf.executing_eagerly()
        or (chosen.apply_default_optimizations if fuses is None else fuses) is False
    ):
        return original(dataset, *args, **kwargs)
    with uncounted(), tf.name_scope("tf1_shuffle"):
        variant = _fused(dataset._variant_tensor, {})
    if variant is not dataset._variant_tensor:
        fused = tf.data.experimental.from_variant(variant, dataset.element_spec)
        dataset = dataset_ops.DatasetV1Adapter(fused)
    return original(dataset, *args, **kwargs)


def _repeat(original: Any, dataset: Any, count: Any, *args: Any, **kwargs: Any) -> Any:
    """A dataset that is made in another's function is out of an iterator's reach."""
    repeated = original(dataset, count, *args, **kwargs)
    if not tf.executing_eagerly():
        repeated.is_fused = _repeated_shuffle(dataset, count) is not None
    if tf.inside_function():
        if repeated.is_fused:
            tf.compat.v1.get_default_graph().fuses_shuffle = True
        with uncounted(), tf.name_scope("tf1_shuffle"):
            repeated._variant_tensor_attr = _fused(repeated._variant_tensor, {})
    return repeated


def _initializer(original: Any, iterator: Any, dataset: Any, *args: Any, **kwargs: Any) -> Any:
    """This way to start an iterator fused nothing."""
    check_unfused(dataset)
    options = tf.data.Options()
    options.experimental_optimization.shuffle_and_repeat_fusion = False
    with uncounted(), tf.name_scope("tf1_shuffle"):
        dataset = dataset.with_options(options)
    return original(iterator, dataset, *args, **kwargs)


def restore() -> None:
    wrap(random_seed, "get_seed", _shared_seeds)
    wrap(traverse, "obtain_capture_by_value_ops", _copied_by_one_shot)
    wrap(iterator_ops.Iterator, "make_initializer", _initializer)
    wrap(shuffle_op, "_shuffle", _graph_shuffle)
    wrap(repeat_op, "_repeat", _repeat)
    wrap(ops, "enable_eager_execution", _enable_eager)
    wrap(shuffle_ops._ShuffleAndRepeatDataset, "__init__", _shuffle_and_repeat)
    wrap(readers, "_maybe_shuffle_and_repeat", _reader_epochs)
    wrap(dataset_ops.DatasetV1, "_make_one_shot_iterator", _iterator)
    wrap(dataset_ops.DatasetV1, "_make_initializable_iterator", _iterator)
