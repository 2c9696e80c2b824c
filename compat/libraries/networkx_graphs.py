"""Graphs have the methods of networkx 2.3, and give sparse matrices."""

import pickle
from operator import attrgetter
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from .own_code import give_back, intercept

USED_BY = ("networkx",)

_NOW_FUNCTIONS = (
    "add_cycle add_path add_star nodes_with_selfloops number_of_selfloops selfloop_edges"
)


def _as_matrix(present: Any, *args: Any, **options: Any) -> Any:
    """`*` multiplies sparse arrays item by item."""
    result = present(*args, **options)
    return getattr(sparse, f"{result.format}_matrix")(result)


def _normalized_laplacian(
    _present: Any, G: Any, nodelist: Any = None, weight: Any = "weight"
) -> Any:
    """That of networkx 2.8 needs a name that SciPy has lost."""
    laplacian = sparse.csr_matrix(nx.laplacian_matrix(G, nodelist, weight))
    degrees = np.ravel(nx.to_scipy_sparse_array(G, nodelist, weight=weight).sum(1))
    scales = sparse.diags(
        np.divide(1, np.sqrt(degrees), np.zeros(len(degrees)), where=degrees != 0)
    )
    return sparse.csr_matrix(scales @ (laplacian @ scales))


def _read_gpickle(path: Any) -> Any:
    return pickle.load(path)


def _write_gpickle(G: Any, path: Any) -> None:
    pickle.dump(G, path)


def _supply_functions() -> None:
    """For networkx 3, which scikit-image asks for."""
    functions = {
        "adj_matrix": lambda *a, **k: _as_matrix(nx.adjacency_matrix, *a, **k),
        "from_numpy_matrix": lambda A, *a, **k: nx.from_numpy_array(np.asarray(A), *a, **k),
        "from_scipy_sparse_matrix": nx.from_scipy_sparse_array,
        "info": str,
        "read_gpickle": nx.utils.open_file(0, mode="rb")(_read_gpickle),
        "to_numpy_matrix": lambda *a, **k: np.asmatrix(nx.to_numpy_array(*a, **k)),
        "to_scipy_sparse_matrix": lambda *a, **k: _as_matrix(nx.to_scipy_sparse_array, *a, **k),
        "write_gpickle": nx.utils.open_file(1, mode="wb")(_write_gpickle),
    }
    for name, function in functions.items():
        vars(nx).setdefault(name, function)


def _method(function: Any) -> Any:
    return lambda *args, **options: function(*args, **options)


def restore() -> None:
    if nx.__version__.startswith("1."):  # The program has kept its own release.
        return
    _supply_functions()
    intercept(nx, "adjacency_matrix incidence_matrix laplacian_matrix", _as_matrix)
    intercept(nx, "normalized_laplacian_matrix", _normalized_laplacian)
    give_back(nx.Graph, "node", property(attrgetter("nodes")))
    give_back(nx.Graph, "fresh_copy", lambda graph: type(graph)())
    for name in _NOW_FUNCTIONS.split():
        give_back(nx.Graph, name, _method(getattr(nx, name)))
