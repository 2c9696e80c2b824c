"""Sparse matrices have `A` and `H`, and list their entries in the order of SciPy 1.2.

Summing duplicates sorted a COO matrix by column, and now sorts it by row. TensorFlow's sparse ops
take the entries as they come.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .own_code import give_back, intercept

USED_BY = ("scipy", "networkx", "sklearn")

_SUM_DUPLICATES = (
    "__abs__ arcsin arctan ceil count_nonzero expm1 floor log1p max min power rint sign sin sqrt "
    "sum_duplicates tan tanh trunc"
)


def _sort_by_column(matrix: Any) -> Any:
    matrix.sum_duplicates()
    order = np.lexsort((matrix.row, matrix.col))
    matrix.row, matrix.col, matrix.data = matrix.row[order], matrix.col[order], matrix.data[order]
    matrix.has_canonical_format = False  # To SciPy, that now means sorted by row.
    return matrix


def _summing_duplicates(present: Any, matrix: Any, *args: Any, **options: Any) -> Any:
    """A matrix that was made from a dense one counted as summed, and kept its order."""
    was_summed = matrix.has_canonical_format
    result = present(matrix, *args, **options)
    has_its_entries = isinstance(result, sparse.coo_matrix) and result.shape == matrix.shape
    if has_its_entries:
        result.has_canonical_format = False
    if not was_summed:
        for each in (matrix, result) if has_its_entries else (matrix,):
            _sort_by_column(each)
    return result


def _astype(present: Any, matrix: Any, dtype: Any, *args: Any, **options: Any) -> Any:
    if matrix.dtype == dtype:
        return present(matrix, dtype, *args, **options)
    if matrix.format == "dok":
        return _todok(None, matrix.tocsr().astype(dtype))
    return _summing_duplicates(present, matrix, dtype, *args, **options)


def _sum(present: Any, matrix: Any, *args: Any, **options: Any) -> Any:
    """It left the entries where they were."""
    return present(matrix.copy(), *args, **options)


def _tocoo(present: Any, matrix: Any, *args: Any, **options: Any) -> Any:
    result = present(matrix, *args, **options)
    result.has_canonical_format = False
    return result


def _entries(matrix: Any) -> Any:
    """A new COO matrix, in the order that summing its duplicates gave."""
    is_coo = not sparse.issparse(matrix) or matrix.format in ("coo", "dok")
    entries = sparse.coo_matrix(matrix, copy=True)
    return entries if is_coo and entries.has_canonical_format else _sort_by_column(entries)


def _todok(_present: Any, matrix: Any, copy: bool = False) -> Any:
    entries = _entries(matrix)
    entries.has_canonical_format = True  # So that it is taken as it is.
    return entries.todok()


def _new_dok(present: Any, matrix: Any, arg1: Any, *args: Any, **options: Any) -> None:
    is_other_format = sparse.issparse(arg1) and arg1.format != "dok"
    present(matrix, _todok(None, arg1) if is_other_format else arg1, *args, **options)


def _add_to_dok(present: Any, matrix: Any, other: Any) -> Any:
    is_other_format = sparse.issparse(other) and other.format != "dok"
    return matrix.tocsc() + other if is_other_format else present(matrix, other)


def _divided(present: Any, matrix: Any, other: Any) -> Any:
    """By a dense divisor, the quotient was dense."""
    is_dense = isinstance(other, np.ndarray) and other.ndim
    return np.true_divide(matrix.todense(), other) if is_dense else present(matrix, other)


def _find(_present: Any, A: Any) -> Any:
    entries = (
        _sort_by_column(sparse.coo_matrix(A, copy=True)) if sparse.issparse(A) else _entries(A)
    )
    return tuple(part[entries.data != 0] for part in (entries.row, entries.col, entries.data))


def _stacking(kept_format: str) -> Any:
    """Blocks kept their format along one axis only, and else gave a COO matrix."""

    def stack(present: Any, blocks: Any, *args: Any, **options: Any) -> Any:
        formats = {getattr(block, "format", None) for block in blocks}
        if formats <= {"csr", "csc"} and formats != {kept_format}:
            blocks = [block.tocoo() for block in blocks]
        return present(blocks, *args, **options)

    return stack


def restore() -> None:
    give_back(sparse.spmatrix, "A", property(lambda matrix: matrix.toarray()))
    give_back(sparse.spmatrix, "H", property(lambda matrix: matrix.conjugate().transpose()))
    intercept(sparse.coo_matrix, _SUM_DUPLICATES, _summing_duplicates)
    intercept(sparse.coo_matrix, "mean sum", _sum)
    for matrix in (sparse.coo_matrix, sparse.dok_matrix):
        intercept(matrix, "astype", _astype)
    for matrix in (sparse.csr_matrix, sparse.csc_matrix, sparse.lil_matrix):
        intercept(matrix, "tocoo", _tocoo)
    for matrix in (sparse.coo_matrix, sparse.csr_matrix, sparse.csc_matrix, sparse.lil_matrix):
        intercept(matrix, "todok", _todok)
    intercept(sparse.dok_matrix, "__init__", _new_dok)
    intercept(sparse.dok_matrix, "__add__", _add_to_dok)
    give_back(sparse.lil_matrix, "getrow", lambda matrix, i: matrix[i, :])
    for matrix in (sparse.coo_matrix, sparse.csr_matrix, sparse.csc_matrix):
        intercept(matrix, "__truediv__", _divided)
    intercept(sparse, "find", _find)
    intercept(sparse, "vstack", _stacking("csr"))
    intercept(sparse, "hstack", _stacking("csc"))
