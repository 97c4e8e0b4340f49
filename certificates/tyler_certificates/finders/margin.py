"""Search for a subspace that has its share of the rows close by."""

import numpy as np

from tyler_certificates.checker.arithmetic import Array
from tyler_certificates.finders.transform import Round, principal_axes
from tyler_core.linalg import adjoint, squared_lengths, unit_rows

_REFITS = 4


def nearby_normals(first: Round) -> Array:
    """Orthonormal rows, normal to the best subspace found. This is a heuristic.

    Rows near a subspace stretch the estimator along it, so its axes are the place to start.
    """
    rows, correction = unit_rows(first.seen), first.correction
    n, p = rows.shape
    if correction.crowd is None:
        lengths, axes = principal_axes(correction.matrix.conj())
        lengths, axes = -np.log(lengths[::-1].clip(min=1e-300)), axes[::-1]
    else:
        lengths, axes = principal_axes(rows[correction.crowd])
        lengths = np.log(lengths.clip(min=1e-17))
    beyond = np.cumsum(np.abs(rows @ adjoint(axes))[:, ::-1] ** 2, axis=1)[:, ::-1]
    shares = -(-np.arange(p) * n // p)
    reach = [np.partition(beyond[:, k], shares[k] - 1)[shares[k] - 1] for k in range(1, p)]
    dimensions = {1 + int(np.argmin(reach)), 1 + int(np.diff(lengths).argmin())}
    fits = [_refit(rows, axes[k:], shares[k]) for k in sorted(dimensions)]
    return min(fits, key=lambda fit: fit[0])[1]


def _refit(rows: Array, normals: Array, share: int) -> tuple[float, Array]:
    """Alternate between the nearest rows and the subspace that fits them best."""
    best = (np.inf, normals)
    for _ in range(_REFITS):
        squares = squared_lengths(rows @ adjoint(normals))
        nearest = np.argpartition(squares, share - 1)[:share]
        if squares[nearest[-1]] >= best[0]:
            break
        best = (squares[nearest[-1]], normals)
        normals = principal_axes(rows[nearest])[1][-len(normals) :]
    return best
