"""gym 0.17, which has the old seeds and steps, finds the names of NumPy 1 that it uses."""

import numpy as np

USED_BY = ("gym",)


def restore() -> None:
    vars(np).setdefault("float_", np.float64)
    vars(np).setdefault("float", float)
