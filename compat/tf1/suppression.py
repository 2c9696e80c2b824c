"""Non-maximum suppression as TF 1.15 did it.

It also dropped a box whose overlap equalled the threshold. It took equal scores in the order of a
binary heap, into which each kept box went back; so a box without area was kept again and again.
Today's kernel answers first. Only where that order can matter does a loop of plain ops replay it.
"""

from functools import cache, partial
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_image_ops, image_ops_impl

from .corrections import one_op, wrap_by_name
from .patching import wrap

_MOST_REPLAYED = 2048  # Candidates. Each costs about half a millisecond.
_LEVELS = np.arange(_MOST_REPLAYED.bit_length() + 1, dtype=np.int32)


def _intersection_over_union(boxes: Any, some: Any, others: Any) -> Any:
    a, b = (tf.reshape(tf.gather(boxes, which), [-1, 2, 2]) for which in (some, others))
    (a_low, b_low), (a_high, b_high) = (
        (bound(a, 1), bound(b, 1)) for bound in (tf.reduce_min, tf.reduce_max)
    )
    sides = tf.minimum(a_high, b_high) - tf.maximum(a_low, b_low)
    shared = tf.reduce_prod(tf.nn.relu(sides), 1)
    areas = tf.reduce_prod(a_high - a_low, 1) + tf.reduce_prod(b_high - b_low, 1)
    return tf.math.divide_no_nan(shared, areas - shared)


def _given_overlap(overlaps: Any, some: Any, others: Any) -> Any:
    return tf.gather(tf.reshape(overlaps, [-1]), some * tf.shape(overlaps)[1] + others)


def _put(vector: Any, places: Any, values: Any) -> Any:
    places, values = tf.reshape(places, [-1, 1]), tf.reshape(values, [-1])
    return tf.tensor_scatter_nd_update(vector, places, values)


def _rise(heap: Any, scores: Any, hole: Any, box: Any) -> Any:
    """Puts a box into the hole of a heap, or above all those ancestors that score less."""
    path = tf.bitwise.right_shift(hole + 1, _LEVELS) - 1
    above = tf.gather(heap, tf.nn.relu(path[1:]))
    is_passed = (path[1:] >= 0) & (tf.gather(scores, above) < scores[box])
    steps = tf.reduce_sum(tf.cast(is_passed, tf.int32))
    return _put(heap, path[: steps + 1], tf.concat([above[:steps], [box]], 0))


def _without_top(heap: Any, scores: Any, size: Any) -> Any:
    """The hole sinks past the better child, or else the right one. The last box fills it."""

    def sink(heap: Any, hole: Any) -> Any:
        left, right = 2 * hole + 1, tf.minimum(2 * hole + 2, size - 1)
        child = tf.where(scores[heap[right]] < scores[heap[left]], left, right)
        return _put(heap, hole, heap[child]), child

    last = heap[size]
    heap, hole = tf.while_loop(lambda _, hole: 2 * hole + 1 < size, sink, (heap, 0))
    return _rise(heap, scores, hole, last)


def _replay(overlap: Any, scores: Any, most: Any, threshold: Any, least: Any, sigma: Any) -> Any:
    def push(heap: Any, size: Any, scores: Any, box: Any) -> Any:
        return _rise(heap, scores, size, box), size + 1

    def take(heap: Any, size: Any, scores: Any, seen: Any, kept: Any, kept_scores: Any) -> Any:
        box, size = heap[0], size - 1
        heap, before = _without_top(heap, scores, size), scores[box]
        overlaps = overlap(box, kept[seen[box] :])
        weights = tf.exp(tf.math.divide_no_nan(-0.5, sigma) * overlaps * overlaps)
        score, survives = before * tf.reduce_prod(weights), ~tf.reduce_any(overlaps >= threshold)
        scores, seen = _put(scores, box, score), _put(seen, box, tf.size(kept))
        count = tf.size(kept) + tf.cast(survives & tf.equal(score, before), tf.int32)
        kept, kept_scores = tf.concat([kept, [box]], 0), tf.concat([kept_scores, [score]], 0)
        back = partial(push, heap, size, scores, box)
        after = tf.cond(survives & (score > least), back, lambda: (heap, size))
        return *after, scores, seen, kept[:count], kept_scores[:count]

    boxes = tf.cast(tf.where(scores > least)[:, 0], tf.int32)
    filled = tf.while_loop(
        lambda _, size: size < tf.size(boxes),
        lambda heap, size: push(heap, size, scores, boxes[size]),
        (boxes, 0),
    )
    state = *filled, scores, tf.zeros_like(scores, tf.int32), boxes[:0], scores[:0]
    shapes = tuple(tf.TensorShape([None] * part.shape.rank) for part in state)
    return tf.while_loop(lambda *s: (s[1] > 0) & (tf.size(s[4]) < most), take, state, shapes)[4:]


@cache
def _corrector(overlap_of: Any) -> Any:
    """One function for all calls, so that each adds a single op to its graph."""

    def correct(kept: Any, kept_scores: Any, boxes: Any, scores: Any, *limits: Any) -> Any:
        (_, threshold, least, sigma), overlap = limits, partial(overlap_of, boxes)

        def if_it_matters() -> Any:
            _, groups, sizes = tf.unique_with_counts(scores)
            is_tied = tf.gather(sizes, tf.gather(groups, kept)) > 1
            comes_back = overlap(kept, kept) < threshold
            matters = tf.reduce_any(is_tied | comes_back) | (sigma > 0) | (threshold <= 0)
            return tf.cond(matters, lambda: _replay(overlap, scores, *limits), lambda: found)

        found, count = (kept, kept_scores), tf.math.count_nonzero(scores > least)
        return tf.cond(count <= _MOST_REPLAYED, if_it_matters, lambda: found)

    vector, matrix, number = (tf.TensorSpec([None] * rank) for rank in (1, 2, 0))
    specs = [tf.TensorSpec([None], tf.int32), vector, matrix, vector, tf.TensorSpec([], tf.int32)]
    return tf.function(correct, autograph=False).get_concrete_function(*specs, *[number] * 3)


def _suppress(op: str, original: Any, /, name: Any, **given: Any) -> Any:
    pads = given.pop("pad_to_max_output_size", False)
    boxes, scores, most, *rest = given.values()
    with one_op(name, op, *given.values()) as name:
        boxes, scores = (tf.convert_to_tensor(v, dtype_hint=tf.float32) for v in (boxes, scores))
        most = tf.convert_to_tensor(most, tf.int32)
        dtype, is_overlaps = scores.dtype, op.endswith("Overlaps")
        floats = (boxes, scores, *rest, *(-np.inf, 0.0)[len(rest) - 1 :])
        boxes, scores, threshold, least, sigma = (
            tf.stop_gradient(tf.cast(v, tf.float32)) for v in floats
        )
        just_below = tf.math.nextafter(threshold, tf.where(tf.equal(threshold, 0), 0.0, -np.inf))
        found = tf.nest.flatten(
            original(boxes, scores, most, *(just_below, least, sigma)[: len(rest)])
        )
        kept, kept_scores = found[0], found[1] if op.endswith("V5") else tf.gather(scores, found[0])
        correct = _corrector(_given_overlap if is_overlaps else _intersection_over_union)
        kept, kept_scores = correct(kept, kept_scores, boxes, scores, most, threshold, least, sigma)
        if op[-2:] not in ("V4", "V5"):
            return tf.identity(kept, name)
        results = [kept, tf.cast(tf.stop_gradient(kept_scores), dtype)][: 1 + op.endswith("V5")]
        if pads:
            results = [tf.pad(part, [[0, most - tf.size(kept)]]) for part in results]
            results = [tf.reshape(part, [most]) for part in results]
        outputs = getattr(gen_image_ops, f"_{op}Output")
        return outputs(*tf.identity_n([*results, tf.size(kept)], name))


def _padded(original: Any, *args: Any, **kwargs: Any) -> Any:
    """It is now another algorithm, for batches."""
    if len(args) > 7 or kwargs.keys() & {"sorted_input", "canonicalized_coordinates", "tile_size"}:
        return original(*args, **kwargs)
    return image_ops_impl.non_max_suppression_padded_v1(*args, **kwargs)


def restore() -> None:
    for version in ("v2", "v3", "v4", "v5", "with_overlaps"):
        op = "NonMaxSuppression" + version.title().replace("_", "")
        wrap_by_name(gen_image_ops, f"non_max_suppression_{version}", partial(_suppress, op))
    wrap(image_ops_impl, "non_max_suppression_padded", _padded)
