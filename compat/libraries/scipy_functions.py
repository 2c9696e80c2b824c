"""SciPy's functions take the arguments, and give the types, of its release 1.2."""

from typing import Any

import numpy as np

from .own_code import intercept_when_imported

USED_BY = ("scipy",)

_DISTANCES = (
    "chebyshev cityblock correlation cosine euclidean hamming jaccard minkowski sqeuclidean"
)


def _of_vectors(present: Any, u: Any, v: Any, *args: Any, **options: Any) -> Any:
    """One row, or one column, was a vector."""
    return present(*(np.atleast_1d(np.asarray(x).squeeze()) for x in (u, v)), *args, **options)


def _from_flat_start(present: Any, fun: Any, x0: Any, *args: Any, **options: Any) -> Any:
    return present(fun, np.ravel(x0), *args, **options)


def _square_root(present: Any, A: Any, disp: bool = True, blocksize: int = 64) -> Any:
    root = present(A)
    return root if disp else (root, np.linalg.norm(root @ root - A) ** 2 / np.linalg.norm(A))


def _in_double(present: Any, volume: Any, *args: Any, **options: Any) -> Any:
    return present(np.asarray(volume, float), *args, **options)


def _mode(present: Any, a: Any, *args: Any, **options: Any) -> Any:
    """It also took text."""
    if np.asarray(a).dtype.kind not in "OSU":
        return present(a, *args, **options)
    values, numbers = np.unique(a, return_inverse=True)
    found = present(numbers.reshape(np.shape(a)), *args, **options)
    return found._replace(mode=values[found.mode])


def restore() -> None:
    intercept_when_imported("scipy.linalg", "sqrtm", _square_root)
    intercept_when_imported("scipy.optimize", "minimize", _from_flat_start)
    intercept_when_imported("scipy.signal", "medfilt", _in_double)
    intercept_when_imported("scipy.spatial.distance", _DISTANCES, _of_vectors)
    intercept_when_imported("scipy.stats", "mode", _mode)
    from scipy import fft

    # `scipy.fft` was NumPy's function, and is now a module.
    call = staticmethod(lambda a, *args, **options: np.fft.fft(a, *args, **options))
    fft.__class__ = type("module", (type(fft),), {"__call__": call})
