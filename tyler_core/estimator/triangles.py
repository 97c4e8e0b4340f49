"""Lower triangular matrices, one or a stack, without the overhead of the general routines.

Nothing here raises on a singular or non-finite matrix. The caller checks what comes out.
"""

import numpy as np
from scipy.linalg import blas, lapack

from tyler_core.linalg import Array

# From this order, skipping the zeros of a triangle repays the copy that it needs.
_LARGE_ORDER = 40


def cholesky(matrix: Array) -> Array:
    """The factor of a positive definite matrix."""
    if matrix.ndim > 2:
        return np.linalg.cholesky(matrix)
    routine = lapack.zpotrf if matrix.dtype.kind == "c" else lapack.dpotrf
    factor: Array = routine(matrix, 1)[0]
    return factor


def inverse(triangle: Array) -> Array:
    if triangle.ndim == 2:
        routine = lapack.ztrtri if triangle.dtype.kind == "c" else lapack.dtrtri
        result: Array = routine(triangle, 1)[0]
        return result
    # Forward substitution, a row at a time for the whole stack.
    result = np.zeros_like(triangle)
    for row in range(triangle.shape[-1]):
        known = triangle[..., row, None, :row] @ result[..., :row, :row]
        result[..., row, row] = 1 / triangle[..., row, row]
        result[..., row, :row] = -known[..., 0, :] * result[..., row, row, None]
    return result


def product(triangle: Array, matrix: Array) -> Array:
    """triangle @ matrix."""
    if triangle.ndim > 2 or len(triangle) < _LARGE_ORDER:
        result: Array = triangle @ matrix
        return result
    routine = blas.get_blas_funcs("trmm", (triangle, matrix))
    return np.asarray(routine(1.0, triangle, matrix, lower=1))
