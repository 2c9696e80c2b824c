"""Microseconds of CPU for small NumPy calls, without and with the start-up call.

    python benchmarks/numpy_calls.py

Without tfmigrate installed, as beside NumPy 1.18 on Python 3.7, it gives only the first column.
"""

import time
import timeit
from importlib import import_module
from importlib.util import find_spec

import numpy as np

SINGLES, SCORES = np.ones(8, np.float32), np.random.RandomState(0).rand(1000)
CALLS = [
    *("SINGLES * SINGLES", "SINGLES == SINGLES", "np.array([1, 2, 3])", "np.sum(SINGLES)"),
    *("np.maximum(SINGLES, 0)", "SINGLES[0] + 1.0", "SINGLES / np.sqrt(2.0)", "SCORES.argsort()"),
]


def microseconds(call: str) -> float:
    timer = timeit.Timer(call, timer=time.process_time, globals=globals())
    return min(timer.repeat(repeat=5, number=2000)) / 2000 * 1e6


def main() -> None:
    columns = [list(map(microseconds, CALLS))]
    if find_spec("tfmigrate"):
        import_module("tfmigrate.compat.libraries").restore_library_behavior()
        columns.append(list(map(microseconds, CALLS)))
    print(f"NumPy {np.__version__}")
    for row, call in enumerate(CALLS):
        print(f"{call:25}", *(f"{column[row]:7.1f}" for column in columns))


if __name__ == "__main__":
    main()
