"""The linear operators that the `scale_...` arguments of distributions and bijectors stand for."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .distribution_base import optional

_linalg = tf.linalg
_DIAGONAL = (
    _linalg.LinearOperatorDiag,
    _linalg.LinearOperatorIdentity,
    _linalg.LinearOperatorScaledIdentity,
)


def is_diagonal(operator: Any) -> bool:
    return isinstance(operator, _DIAGONAL)


def scale_operator(
    vector: Any,
    multiplier: Any = None,
    diag: Any = None,
    tril: Any = None,
    is_positive: bool = False,
) -> Any:
    """The sum of the parts that are given, else the identity of the size of `vector`."""
    multiplier, diag, tril = map(optional, (multiplier, diag, tril))
    hints = {"is_non_singular": True, "is_self_adjoint": True, "is_positive_definite": is_positive}
    if tril is not None:
        diag = _linalg.diag_part(tril) + (0 if diag is None else diag)
    if diag is not None and multiplier is not None:
        diag += multiplier[..., None]
    if tril is not None:
        return _linalg.LinearOperatorLowerTriangular(
            _linalg.set_diag(tril, diag), is_non_singular=True
        )
    if diag is not None:
        return _linalg.LinearOperatorDiag(diag, **hints)
    if vector is None:
        raise ValueError("Cannot infer the size of an event without a location or a scale.")
    size = tf.compat.dimension_value(vector.shape[-1]) or tf.shape(vector)[-1]
    if multiplier is None:
        return _linalg.LinearOperatorIdentity(size, dtype=vector.dtype.base_dtype)
    return _linalg.LinearOperatorScaledIdentity(size, multiplier, **hints)


def perturbed(operator: Any, factor: Any, diag: Any) -> Any:
    """`operator + factor @ diag @ factor.T`."""
    if factor is None:
        return operator
    return _linalg.LinearOperatorLowRankUpdate(
        *(operator, optional(factor), optional(diag)),
        is_diag_update_positive=diag is None,
        is_non_singular=True,
        is_self_adjoint=True,
        is_positive_definite=True,
        is_square=True,
    )


def applied(operator: Any, vectors: Any) -> Any:
    return operator.diag_part() * vectors if is_diagonal(operator) else operator.matvec(vectors)


def solved(operator: Any, vectors: Any) -> Any:
    return vectors / operator.diag_part() if is_diagonal(operator) else operator.solvevec(vectors)
