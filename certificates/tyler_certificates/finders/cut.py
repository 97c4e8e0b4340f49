"""A cut of low conductance: some of the vectors, and a subspace of at most half the dimension."""

from typing import NamedTuple

import numpy as np

from tyler_certificates.checker.arithmetic import Array
from tyler_core import VectorMap
from tyler_core.expansion import least_contracted
from tyler_core.linalg import scatter, squared_lengths

_STEPS = 10
_MOST_DIMENSIONS = 4


class Cut(NamedTuple):
    conductance: float
    members: Array
    basis: Array


def low_cut(rows: Array) -> Cut | None:
    """Start from either end of the matrix that the map shrinks least. None if no cut beats 1."""
    half = rows.shape[1] // 2
    if half == 0:
        return None
    axes = np.linalg.eigh(least_contracted(VectorMap(rows))[1]).eigenvectors
    dimensions = set(np.linspace(1, half, _MOST_DIMENSIONS).round().astype(int))
    cuts = [_descend(rows, end[:, :k].T) for end in (axes, axes[:, ::-1]) for k in dimensions]
    best = min(cuts, key=lambda cut: cut.conductance)
    return best if best.conductance < 1 else None


def _descend(rows: Array, basis: Array) -> Cut:
    best, moment = _sweep(rows, basis), scatter(rows)
    for _ in range(_STEPS):
        # The weight that is cut is linear in the projection, so eigenvectors minimise it.
        axes = np.linalg.eigh(moment - 2 * scatter(rows[best.members])).eigenvectors
        cut = _sweep(rows, axes[:, : len(basis)].T)
        if cut.conductance >= best.conductance:
            break
        best = cut
    return best


def _sweep(rows: Array, basis: Array) -> Cut:
    """The best of the cuts that take the vectors in order of nearness to the subspace."""
    lengths, kept = squared_lengths(rows), squared_lengths(rows @ basis.conj().T)
    order = np.argsort(-kept / lengths.clip(min=1e-300))
    crossing = kept.sum() + np.cumsum((lengths - 2 * kept)[order])
    volume = kept.sum() + np.cumsum(lengths[order])
    smaller = np.minimum(volume, 2 * lengths.sum() - volume)
    # A side with next to no volume would be lost in the checker's rounding.
    proper = smaller > 1e-6 * lengths.sum()
    ratios = np.divide(crossing, smaller, out=np.full(len(rows), np.inf), where=proper)
    return Cut(float(ratios.min()), np.sort(order[: ratios.argmin() + 1]), basis)
