"""Does the estimator exist, and if not, which rows are to blame?

It exists and is unique exactly when no subspace is *crowded*: none of dimension k, 0 < k < p,
holds k/p of the weight or more. A small residual does not show this. Near a subspace that holds
exactly k/p, the residual tends to zero while the rows part into orthogonal groups.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

import numpy as np

from tyler_core.errors import NoEstimatorError
from tyler_core.estimator.sample import Block, Sample, Whitened, scatter_factor, weighted_scatter
from tyler_core.linalg import UNIT_ROUNDOFF, Array, quadratic_forms, unit_rows

# Rows this close to a subspace are in it to within the rounding of a few matrix products.
_FLAT = 256 * UNIT_ROUNDOFF
# Squared cosines below which two groups of rows may be parting, from cautious to bold.
_PARTED = (1e-5, 1e-2)


def residual_noise(p: int) -> float:
    """A generous bound on the rounding in Σ w z z† − I: a few hundred terms add up in a run."""
    return 256 * UNIT_ROUNDOFF * sqrt(p)


def direction_noise(factor: Array, cancellation: Array) -> float:
    """The angle by which rounding the data can turn a whitened row. Units do not enter."""
    least = np.linalg.svd(unit_rows(factor) / cancellation[:, None], compute_uv=False)[-1]
    return 4 * UNIT_ROUNDOFF / max(float(least), UNIT_ROUNDOFF)


def leak_bound(p: int, residual: Array | float, noise: Array | float) -> Array:
    """The most that w z†Sz can be, for a row z and a group S on two sides of a crowded subspace.

    Let P project on the subspace. The trace of P (Σ w z z† − I) is at most residual · √p/2, and the
    rows inside, each within `noise` of it, supply all but p · noise² of the trace of P. So the rows
    outside have Σ w |Pz|² below the sum of these two. The factor 4 covers the seed of the group
    and the cross terms.
    """
    return np.asarray(4 * (p**0.5 / 2 * (residual + residual_noise(p)) + p * noise**2))


def is_linked(whitened: Whitened, leak: float) -> bool:
    """Prove that no subspace is crowded, in these data or in any within the noise.

    A group that takes in only rows that overlap it by more than `leak` never crosses a crowded
    subspace. Either side of one lacks a whole dimension, so a group with nearly all the weight
    rules them all out.
    """
    p = whitened.sample.p
    heaviest = max(whitened, key=lambda block: block.weights.max())
    seed = heaviest.rows[heaviest.weights.argmax()]
    group = _grow(whitened, seed, leak, by_weight=True)
    return bool(np.trace(group).real > p - 0.5)


def _grow(whitened: Whitened, seed: Array, overlap: float, *, by_weight: bool) -> Array:
    """The scatter of the rows that chains of overlaps join to the seed."""
    start = np.outer(seed, seed.conj())
    group = np.zeros_like(start)
    while True:
        reach, before = start + group, np.trace(group).real
        group = weighted_scatter(
            Block(z, w * (quadratic_forms(z, reach) * (w if by_weight else 1) > overlap), sources)
            for z, w, sources in whitened
        )
        weight = np.trace(group).real
        if weight <= before or (by_weight and weight > len(seed) - 0.5):
            return group


@dataclass(frozen=True)
class Crowd:
    """Rows with at least their share of weight, within `thickness` of a subspace."""

    sources: Array
    count: int
    weight: float
    dimension: int
    thickness: float

    @property
    def is_flat(self) -> bool:
        return self.thickness <= _FLAT


def flattest_crowd(whitened: Whitened) -> Crowd | None:
    """Of the groups into which the whitened rows have parted, the one nearest to a subspace."""
    best = None
    for overlap in _PARTED:
        for span in _group_spans(whitened, overlap):
            crowd = _measure(whitened, span)
            if crowd and crowd.is_flat:
                return crowd
            if crowd and (best is None or crowd.thickness < best.thickness):
                best = crowd
    return best


def _group_spans(whitened: Whitened, overlap: float) -> Iterator[Array]:
    """Orthonormal bases for the groups that have at least their share of weight."""
    p = whitened.sample.p
    rest = np.eye(p)
    while np.trace(rest).real > 0.5:
        seeds = np.array([z[quadratic_forms(z, rest).argmax()] for z, _, _ in whitened])
        seed = seeds[quadratic_forms(seeds, rest).argmax()]
        values, vectors = np.linalg.eigh(
            rest @ _grow(whitened, seed, overlap, by_weight=False) @ rest
        )
        span = vectors[:, values > values[-1] * overlap]
        if not 0 < span.shape[1] < p or values[-1] < overlap:
            return
        if values.sum() > span.shape[1] * (1 - overlap):
            yield span
        rest = rest - span @ span.conj().T


def _measure(whitened: Whitened, span: Array) -> Crowd | None:
    """Go back to the data for the rows in a span: whitening can make any group look flat."""
    p, dimension = span.shape
    units = np.abs(whitened.factor).max(axis=1)
    projector = span @ span.conj().T

    def members() -> Iterator[Block]:
        for (rows, weights, sources), (z, _, _) in zip(whitened.sample.blocks(), whitened):  # noqa: B905
            inside = quadratic_forms(z, projector) > 0.5
            yield Block(rows[inside] / units, weights[inside], sources[inside])

    sources, count, weight = _census(members())
    if weight < dimension * (1 - _FLAT):
        return None
    widths = _widths(scatter_factor(members(), p), whitened.sample.cancellation)
    return Crowd(sources, count, weight, dimension, float(widths[dimension]))


def _census(blocks: Iterator[Block]) -> tuple[Array, int, float]:
    parts = [(np.unique(sources), len(w), w.sum()) for _, w, sources in blocks]
    sources, counts, weights = zip(*parts, strict=True)
    return np.unique(np.concatenate(sources)), sum(counts), float(np.sum(weights))


def _widths(factor: Array, cancellation: Array) -> Array:
    """How far rows with this scatter factor extend along each axis, from widest to thinnest."""
    return np.asarray(np.linalg.svd(unit_rows(factor) / cancellation[:, None], compute_uv=False))


def require_enough_data(sample: Sample) -> None:
    """Refuse for the two reasons that need no arithmetic."""
    if sample.count < sample.p + (sample.p > 1):
        raise NoEstimatorError(
            f"no unique estimator: too few {sample.noun}. {sample.p} "
            f"{'columns need' if sample.p > 1 else 'column needs'} at least "
            f"{sample.p + (sample.p > 1)} that are not zero after centring, and x has "
            f"{sample.count}"
        )
    used = np.any([rows.any(axis=0) for rows, _, _ in sample.blocks()], axis=0)
    if not used.all():
        unused = np.flatnonzero(~used)
        subject = "column {} is" if len(unused) == 1 else "columns {} are"
        raise NoEstimatorError(
            f"no estimator: {subject.format(_listing(unused))} constant (zero after centring), so "
            f"all {sample.count} {sample.noun} lie in a subspace of dimension {used.sum()}",
            rows=_census(sample.blocks())[0],
            dimension=int(used.sum()),
        )


def require_full_rank(sample: Sample, factor: Array) -> None:
    """Refuse if all the rows, whose scatter has this factor, lie in a subspace."""
    rank = max(1, int((_widths(factor, sample.cancellation) > _FLAT).sum()))
    if rank < sample.p:
        raise NoEstimatorError(
            f"no estimator: the {sample.p} columns are linearly dependent, to within rounding, so "
            f"all {sample.count} {sample.noun} lie in a subspace of dimension {rank}",
            rows=_census(sample.blocks())[0],
            dimension=rank,
        )


def refusal(sample: Sample, crowd: Crowd | None) -> NoEstimatorError:
    """The error that explains a crowded subspace."""
    if crowd is None:
        return NoEstimatorError(
            f"no unique estimator, to within rounding: the {sample.noun} are so near a subspace "
            "that their last digits would decide the answer"
        )
    share, limit = crowd.weight / sample.p, crowd.dimension / sample.p
    tight = share < limit * (1 + _FLAT)
    weighted = abs(share - crowd.count / sample.count) > _FLAT
    return NoEstimatorError(
        f"no {'unique ' if tight else ''}estimator: {crowd.count} of the {sample.count} "
        f"{sample.noun}{f', with {share:.4g} of the weight,' if weighted else ''} lie "
        f"{'in' if crowd.is_flat else f'within {crowd.thickness:.0e} of'} a subspace of dimension "
        f"{crowd.dimension}, which must hold less than {crowd.dimension}/{sample.p} of "
        f"{'the weight' if weighted else 'them'} (see row{'s' * (len(crowd.sources) > 1)} "
        f"{_listing(crowd.sources)}, counting from 0)",
        rows=crowd.sources,
        dimension=crowd.dimension,
    )


def _listing(indices: Array) -> str:
    return ", ".join(map(str, indices[:8])) + (", ..." if len(indices) > 8 else "")
