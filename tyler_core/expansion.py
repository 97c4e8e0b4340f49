"""Quantum expansion of a set of vectors (Definition 2.4 of Franks and Moitra, 2020)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh
from scipy.sparse.linalg import LinearOperator, eigsh

from tyler_core.iteration import whiten
from tyler_core.linalg import Array, adjoint, squared_lengths

# Up to this order a dense eigenvalue problem is quicker than Lanczos.
_DENSE_ORDER = 300


def vector_expansion(rows: Array) -> float:
    """σ = 1 − λ for the map X → diag(v† X v), with the rows v taken as they are."""
    n, p = rows.shape
    if p == 1:
        return 0.0
    lengths = squared_lengths(rows)
    if n <= _DENSE_ORDER:
        gram = np.abs(rows @ adjoint(rows)) ** 2 - np.outer(lengths, lengths) / p
        top = eigvalsh(gram, check_finite=False)[-1]
    else:

        def apply_gram(weights: Array) -> Array:
            moment = (rows.T * weights) @ rows.conj()
            moment[np.diag_indices(p)] -= np.trace(moment) / p
            return np.asarray(np.einsum("ij,ij->i", rows.conj() @ moment, rows).real)

        start = np.random.default_rng(0).standard_normal(n)
        operator = LinearOperator((n, n), matvec=apply_gram, dtype=np.float64)
        top = eigsh(operator, k=1, which="LA", v0=start, tol=1e-12)[0][0]
    return float(np.sqrt(max(top, 0.0) * n * p) / lengths.sum())


def whitened_expansion(x: ArrayLike, shape: ArrayLike) -> float:
    """σ for the rows whitened by `shape`.

    At Tyler's estimator σ² is the rate of the plain iteration, and the *gap* 1 − σ² is the least
    curvature of the capacity objective.
    """
    return vector_expansion(whiten(x, shape))
