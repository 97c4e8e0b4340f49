"""Quantum expansion and spectral gap (Definitions 2.4 and B.1 of Franks and Moitra, 2020).

Singular values are in units of s / √(np), so that a balanced map has top singular value one.
Small maps are solved densely and large ones by Lanczos, without forming a matrix.
"""

import numpy as np
from numpy.typing import ArrayLike

from tyler_core.iteration import whiten
from tyler_core.linalg import Array
from tyler_core.scaling.eigen import LANCZOS_TOLERANCE, top_eigenpair
from tyler_core.scaling.maps import CompletelyPositiveMap, VectorMap


def _top_singular_pair(
    phi: CompletelyPositiveMap, orthogonal_to: Array | None, tol: float = LANCZOS_TOLERANCE
) -> tuple[float, Array]:
    unit, order = phi.with_unit_size(), phi.n * phi.p
    _, direction = top_eigenpair(
        unit,
        lambda matrices: order * unit.dual(unit(matrices)),
        orthogonal_to=orthogonal_to,
        tol=tol,
    )
    # The root of the eigenvalue would have half the digits near zero.
    return float(order**0.5 * np.linalg.norm(unit(direction))), direction


def least_contracted(
    phi: CompletelyPositiveMap, tol: float = LANCZOS_TOLERANCE
) -> tuple[float, Array]:
    """σ, and a traceless Hermitian matrix of norm one that attains it (zero, if p = 1)."""
    if phi.p == 1:
        return 0.0, np.zeros((1, 1))
    return _top_singular_pair(phi, np.eye(phi.p) / phi.p**0.5, tol)


def quantum_expansion(phi: CompletelyPositiveMap) -> float:
    """σ = 1 − λ, the norm of the map on traceless Hermitian matrices.

    These are complex even for a real map. An unbalanced map can have σ above one.
    """
    return least_contracted(phi)[0]


def top_singular_values(phi: CompletelyPositiveMap) -> tuple[float, float]:
    """The two largest singular values, counted with multiplicity."""
    first, direction = _top_singular_pair(phi, None)
    return first, (_top_singular_pair(phi, direction)[0] if phi.p > 1 else 0.0)


def spectral_gap(phi: CompletelyPositiveMap) -> float:
    """One minus the second singular value. It is 1 − σ for a balanced map."""
    return 1 - top_singular_values(phi)[1]


def whitened_expansion(x: ArrayLike, shape: ArrayLike, *, tol: float = LANCZOS_TOLERANCE) -> float:
    """σ for the rows whitened by `shape`.

    At Tyler's estimator σ² is the rate of the plain iteration, and the *gap* 1 − σ² is the least
    curvature of the capacity objective. For large p, a looser `tol` on σ² saves time.
    """
    return least_contracted(VectorMap(whiten(x, shape)), tol)[0]
