"""Factorizations and solvers raised on a matrix that they could not handle. Now they give NaN."""

from typing import Any

import tensorflow as tf
from tensorflow.python.ops import gen_linalg_ops
from tensorflow.python.ops.linalg import linalg_impl

from .corrections import checked, is_dense, one_op, wrap_op
from .patching import wrap

_NOT_DEFINITE = "Cholesky decomposition was not successful. The input might not be valid."


def _cholesky(original: Any, input: Any, name: Any = None) -> Any:
    if not is_dense(input):
        return original(input, name)
    with one_op(name, "Cholesky", input) as name:
        matrix = tf.convert_to_tensor(input, name="input")
        factor = original(matrix)
        # A NaN or an infinity that was in the matrix only spread.
        has_failed = _is_finite(matrix) & ~_is_finite(factor)
        return checked(factor, ~tf.reduce_any(has_failed), _NOT_DEFINITE, name)


def _is_finite(matrices: Any) -> Any:
    return tf.reduce_all(tf.math.is_finite(tf.math.real(matrices)), [-2, -1])


def _triangular_solve(
    original: Any, matrix: Any, rhs: Any, lower: Any = True, adjoint: Any = False, name: Any = None
) -> Any:
    if not is_dense(matrix, rhs):
        return original(matrix, rhs, lower, adjoint, name)
    with one_op(name, "MatrixTriangularSolve", matrix, rhs) as name:
        matrix = tf.convert_to_tensor(matrix, rhs.dtype.base_dtype if tf.is_tensor(rhs) else None)
        solution = original(matrix, rhs, lower, adjoint)
        is_singular = tf.reduce_any(tf.equal(tf.linalg.diag_part(matrix), 0))
        return checked(solution, ~is_singular, "Input matrix is not invertible.", name)


def _log_determinant(original: Any, matrix: Any, name: Any = None) -> Any:
    """It came from the Cholesky factor, so it read one triangle and needed a definite matrix."""
    with tf.compat.v1.name_scope(name, "logdet", [matrix]):
        diagonal = tf.math.real(tf.linalg.diag_part(tf.linalg.cholesky(matrix)))
        return 2.0 * tf.reduce_sum(tf.math.log(diagonal), [-1])


def restore() -> None:
    wrap(linalg_impl, "logdet", _log_determinant)
    wrap_op(gen_linalg_ops, "cholesky", _cholesky)
    wrap_op(gen_linalg_ops, "matrix_triangular_solve", _triangular_solve)
