"""The expected values are those of TensorFlow 1.15.5 with NumPy 1.18."""

import pickle

import numpy as np
import pytest

from tfmigrate.compat.tf1.promotion import with_old_rules

BYTE, WHOLE, SINGLE = np.uint8(200), np.int32(7), np.float32(0.1)
BYTES = np.array([200, 3], np.uint8)


@pytest.mark.parametrize(
    ("given", "compute", "dtype", "expected"),
    [
        (BYTE, lambda x: x * 2, "int64", 400),
        (BYTE, lambda x: 100 - x, "int64", -100),
        (BYTE, lambda x: (x + x) + 200, "int64", 344),
        (BYTE, lambda x: x.astype("int32") << 30, "int64", 200 * 2**30),
        (WHOLE, lambda x: abs(-x) * 2654435761 % 1000, "int64", 327),
        (WHOLE, lambda x: np.array([1, 2], np.uint8) * x, "uint8", [7, 14]),
        (WHOLE, lambda x: np.ones(1, np.float32) / x, "float32", [np.float32(1 / 7)]),
        (SINGLE, lambda x: x * 10, "float64", 1.0000000149011612),
        (SINGLE, lambda x: x > 0.1, "bool", True),
        (BYTES, lambda x: x * 2, "uint8", [144, 6]),
        (BYTES, lambda x: x * -1, "int16", [-200, -3]),
        (BYTES, lambda x: x[0] + 100, "int64", 300),
        (BYTES, lambda x: np.max(x) * 2, "int64", 400),
        (BYTES, lambda x: [value * 2 for value in x], "int64", [400, 6]),
        (BYTES, lambda x: np.where(x > 3, x, -1), "int16", [200, -1]),
        (BYTES, lambda x: np.concatenate([x, x])[2] * 2, "int64", 400),
    ],
)
def test_values_compute_as_in_numpy_1(given, compute, dtype, expected):
    result = np.asarray(compute(with_old_rules(given)))
    assert (result.dtype.name, result.tolist()) == (dtype, expected)


def test_they_serve_wherever_plain_values_do():
    whole, array = with_old_rules(WHOLE), with_old_rules(BYTES.copy())
    same = array
    array += np.int64(1)
    assert same is array and array.tolist() == [201, 4]
    assert ([0] * whole, {7: "a"}[whole], f"{whole!r}") == ([0] * 7, "a", "7")
    assert repr(array) == repr(BYTES + 1)
    assert list(map(type, pickle.loads(pickle.dumps([whole, array])))) == [np.int32, np.ndarray]
