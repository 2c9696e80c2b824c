"""TF 1.15's `shuffle_and_repeat`, which drew for all epochs from one stream of random numbers.

TensorFlow's kernel now starts a new stream for each epoch. So this works out the old order itself,
for a block of elements at a time.
"""

from typing import Any

import tensorflow as tf
from tensorflow.python.data.util import structure

_raw = tf.raw_ops
_PHILOX = 1


def shuffled_epochs(dataset: Any, size: Any, epochs: Any, seed: Any, seed2: Any) -> Any:
    """Each element travels as one variant, whatever its structure and shapes."""
    spec, block = dataset.element_spec, tf.maximum(size // 4, 32)
    no_elements = tf.gather(tf.reshape(_raw.OptionalNone(), [1]), tf.range(0))

    def boxed(*parts: Any) -> Any:
        element = parts if type(spec) is tuple else parts[0]
        return _raw.OptionalFromValue(components=structure.to_tensor_list(spec, element))

    def unboxed(box: Any) -> Any:
        parts = _raw.OptionalGetValue(optional=box, **dataset._flat_structure)
        return structure.from_compatible_tensor_list(spec, parts)

    def step(state: Any, arrived: Any) -> Any:
        held, drawn = state
        # Variants have no `concat`.
        places = tf.range(tf.size(held)), tf.size(held) + tf.range(tf.size(arrived))
        pool, is_end = tf.dynamic_stitch(places, [held, arrived]), tf.equal(tf.size(arrived), 0)
        total = tf.size(pool, tf.int64)
        count = tf.where(is_end, total, tf.maximum(total - size, 0))
        turns = tf.range(count)
        choices = turns + _draws(seed, seed2, drawn, count) % tf.minimum(size, total - turns)
        given, kept = _after_swaps(choices, total)
        is_empty = is_end & tf.equal(drawn + count, 0)
        return (tf.gather(pool, kept), drawn + count), (tf.gather(pool, given), is_empty)

    # Unlike `batch`, a window keeps what it has gathered when an element fails.
    blocks = dataset.map(boxed).group_by_window(
        lambda _: tf.constant(0, tf.int64), lambda _, window: window.batch(block), block
    )
    ends = tf.data.Dataset.from_tensors(no_elements)
    steps = (
        blocks.concatenate(ends).repeat(epochs).scan((no_elements, tf.constant(0, tf.int64)), step)
    )
    steps = steps.take_while(lambda _, is_empty: ~is_empty)
    return steps.map(lambda given, _: given).unbatch().map(unboxed)


def _draws(seed: Any, seed2: Any, start: Any, count: Any) -> Any:
    """So many numbers of the kernel's stream, which come in fours."""
    key, counter = (tf.bitcast(tf.stack(ints), tf.uint64) for ints in ([seed], [start // 4, seed2]))
    draws = _raw.StatelessRandomUniformFullIntV2(
        shape=[start % 4 + count], key=key, counter=counter, alg=_PHILOX, dtype=tf.uint32
    )
    return tf.cast(draws, tf.int64)[start % 4 :]


def _after_swaps(choices: Any, total: Any) -> tuple[Any, Any]:
    """Turn `t` gives out the element at `choices[t]`, and moves the one at `t` there.

    Returns where the elements were at first: those given out, and those that are left.
    """
    count = tf.size(choices, tf.int64)
    turns, places = tf.range(count), tf.range(total)
    last_fill = tf.math.unsorted_segment_max(tf.where(choices > turns, turns, -1), choices, total)
    (origins,) = tf.while_loop(
        lambda origins: tf.reduce_any(tf.not_equal(tf.gather(origins, origins), origins)),
        lambda origins: [tf.gather(origins, origins)],
        [tf.where(last_fill >= 0, last_fill, places)],
    )
    by_choice = tf.cast(tf.argsort(choices * count + turns), tf.int64)
    earlier = tf.gather(tf.roll(by_choice, 1, 0), tf.math.invert_permutation(by_choice))
    was_filled = (earlier < turns) & tf.equal(tf.gather(choices, earlier), choices)
    return tf.where(was_filled, tf.gather(origins, earlier), choices), origins[count:]
