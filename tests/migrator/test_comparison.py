import json
import random
from collections import namedtuple

import numpy as np
import pytest

from tfmigrate.comparison import Order, describe, first_difference

Sparse = namedtuple("Sparse", "indices values dense_shape")


def difference(expected, actual, order=Order.SEQUENCE):
    sides = (json.loads(json.dumps([describe(x) for x in side])) for side in (expected, actual))
    return first_difference(*sides, order)


@pytest.mark.parametrize(
    ("expected", "actual", "message"),
    [
        ([[1]], [(1,)], "structure of element 0: expected 'list', got 'tuple'"),
        ([[1]], [[1, 2]], "structure of element 0: expected '1 items', got '2 items'"),
        ([{"a": 1}], [{"b": 1}], "structure of element 0: expected ['a'], got ['b']"),
        ([b"a"], ["a"], "structure of element 0: expected 'bytes', got 'str'"),
        ([np.int32(1)], [np.int64(1)], "dtype of element 0: expected 'int32', got 'int64'"),
        ([np.ones(2)], [np.ones((2, 1))], "shape of element 0: expected [2], got [2, 1]"),
        ([1, 2], [1], "count of elements: expected 2, got 1"),
        ([], [], "count of elements: expected 'at least one', got 0"),
        (
            [0, {"x": np.array([1.0, 2.0])}],
            [0, {"x": np.array([1.0, 2.001])}],
            "value of element 1['x'] at flat index 1: expected 2.0, got 2.001",
        ),
    ],
)
def test_names_the_first_difference(expected, actual, message):
    assert str(difference(expected, actual)) == message


def test_rounding_and_nan_are_the_same():
    assert difference([np.array([1.0, np.nan])], [np.array([1.000001, np.nan])]) is None


def test_a_multiset_counts_repeats():
    assert difference([1, 2, 2], [2, 1, 2], Order.MULTISET) is None
    assert difference([1, 2, 2], [2, 1, 1], Order.MULTISET).aspect == "value"


def test_sparse_rows_move_between_batches():
    def batch(*rows):
        indices = [[r, c] for r, row in enumerate(rows) for c in range(len(row))]
        shape = [len(rows), max(map(len, rows))]
        return Sparse(np.array(indices), np.array(sum(rows, [])), np.array(shape))

    expected = [batch([1, 2], []), batch([3], [4])]
    assert difference(expected, [batch([4], [1, 2]), batch([], [3])], Order.ROWS) is None
    assert difference(expected, [batch([4], [1]), batch([], [3, 2])], Order.ROWS) is not None


@pytest.mark.parametrize("seed", range(20))
def test_rows_may_move_only_with_their_labels(seed):
    def batches(images, labels, size=4):
        starts = range(0, len(images), size)
        return [[images[n : n + size], labels[n : n + size]] for n in starts]

    images, labels = np.random.default_rng(seed).random((10, 3)), np.arange(10)
    moved = random.Random(seed).sample(range(10), 10)
    expected = batches(images, labels)
    assert difference(expected, batches(images[moved], labels[moved]), Order.ROWS) is None
    assert difference(expected, batches(images[moved], labels), Order.ROWS).aspect == "value"
    assert difference(expected, batches(images, labels, 5), Order.ROWS).aspect == "count"
