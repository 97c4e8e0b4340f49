"""The spectral filter for the covariance of corrupted Gaussian data."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from tyler_core.linalg import Array, hermitian_part, squared_lengths
from tyler_core.robust.polynomials import centered_polynomial
from tyler_core.robust.shoulders import (
    MILD_EXCESS,
    heaviest_shoulder,
    lower_shoulder,
    shoulder_threshold,
)
from tyler_core.robust.signature import (
    as_real_data,
    signature_threshold,
    top_polynomial,
    whiten_weighted,
)
from tyler_core.validation import as_numbers

LARGEST_EPS = 0.25
# Whitening cannot resolve ordinary rows beside ones much further out than this.
_ABSURD = 1e7


class FilterError(ValueError):
    """No small part of the data accounts for how far it is from a Gaussian."""


@dataclass(frozen=True, eq=False)
class FilterResult:
    """A robust covariance.

    Attributes:
        matrix: The weighted second moment about the centre, or of the pair differences.
        weights: One for each row, from 1 (untouched) to 0 (removed). The rows of a pair share one.
        center: The mean, as given or as estimated; None for pair differences.
        signature: The spectral signature that is left.
        threshold: What clean data of this size can reach; `signature` is at most this.
    """

    matrix: Array
    weights: Array
    center: Array | None
    signature: float
    threshold: float


@dataclass(frozen=True, eq=False)
class _Pass:
    """The state in which a run of down-weighting ends."""

    weights: Array
    mean: Array
    factor: Array
    distances: Array
    signature: float
    threshold: float


def filter_covariance(
    x: ArrayLike, eps: float, *, center: ArrayLike | str | None = None
) -> FilterResult:
    """The covariance of Gaussian rows, of which an adversary has replaced a share of at most eps.

    `center` is the known mean: a vector, or the origin by default. For an unknown mean, "pairs"
    filters differences of rows, which doubles eps, and "mean" follows the weighted mean as the
    weights fall.

    Raises FilterError if the rows do not look Gaussian once 2.75·eps of their weight is gone, and
    ValueError for bad arguments.
    """
    rows = as_real_data(x)
    n, d = rows.shape
    if not (isinstance(eps, Real) and 0 < eps <= LARGEST_EPS):
        raise ValueError(f"eps must be above 0 and at most {LARGEST_EPS}; got {eps!r}")
    rule = center if isinstance(center, str) else None
    if n < (needed := max(5 * d, 20) * (2 if rule == "pairs" else 1)):
        raise ValueError(
            f"too few rows: the filter needs at least {needed} in dimension {d}, and there are "
            f"{n}; are the samples in rows?"
        )
    if rule == "pairs":
        differences, pairs = pair_differences(rows)
        result = _filter(differences, eps * (2 - eps), np.zeros(d), follow_mean=False)
        weights = np.zeros(n)
        weights[pairs] = result.weights
        return replace(result, weights=weights, center=None)
    if rule == "mean":
        return _filter(rows, eps, np.quantile(rows, 0.5, axis=0, method="lower"), follow_mean=True)
    return _filter(rows, eps, _known_mean(center, d), follow_mean=False)


def pair_differences(rows: Array) -> tuple[Array, Array]:
    """(x − y)/√2 over disjoint pairs, and the indices of the pairs in shape (2, n // 2).

    The pairing is a fixed shuffle, because neighbours in a sorted file are not independent.
    """
    count = len(rows) // 2
    pairs = np.random.default_rng(0).permutation(len(rows))[: 2 * count].reshape(2, count)
    with np.errstate(over="ignore"):
        return (rows[pairs[0]] - rows[pairs[1]]) / 2**0.5, pairs


def _known_mean(center: ArrayLike | str | None, d: int) -> Array:
    if center is None or (isinstance(center, str) and center == "origin"):
        return np.zeros(d)
    if not isinstance(center, str):
        mean = as_numbers(center, "center")
        if mean.shape == (d,) and np.isrealobj(mean) and np.isfinite(mean).all():
            return mean
    raise ValueError(
        f"center must be 'origin', 'mean', 'pairs' or {d} finite real numbers; got {center!r}"
    )


@np.errstate(over="ignore", invalid="ignore")
def _filter(rows: Array, eps: float, origin: Array, *, follow_mean: bool) -> FilterResult:
    """A first pass finds the rows that are plainly outliers, and a second starts without them.

    So they cost the good rows nothing, and it does not matter in which coordinates we met them.
    """
    n, d = rows.shape
    scales = np.quantile(np.abs(rows - origin), 0.5, axis=0, method="higher")
    if not scales.all():
        raise ValueError(
            f"column {scales.argmin()} (counting from 0) has one value in most rows, "
            "which is impossible for Gaussian data"
        )
    scaled = (rows - origin) / scales
    kept = np.abs(scaled).max(axis=1) <= _ABSURD
    scaled[~kept] = 0
    last = _down_weight(scaled, kept, eps, follow_mean)
    near = kept & (last.distances <= 3 * chdtri(d, 0.01 / n))
    if (near != kept).any():
        last = _down_weight(scaled, near, eps, follow_mean)
    factor = scales[:, None] * last.factor
    matrix = hermitian_part(factor @ factor.T)
    if not (np.isfinite(matrix).all() and matrix.diagonal().min() >= np.finfo(float).tiny):
        raise ValueError("the covariance is beyond the range of float64; change the units")
    center = origin + scales * last.mean
    return FilterResult(matrix, last.weights, center, last.signature, last.threshold)


def _down_weight(rows: Array, kept: Array, eps: float, follow_mean: bool) -> _Pass:
    """Lower weights until both signatures are clean.

    If a further eps of the weight does not mend a mild shoulder, the state before is the answer.
    """
    n, d = rows.shape
    weights = kept.astype(float)
    # A round can take somewhat more from good rows than from bad, and a false alarm on clean
    # data costs a few rows whatever eps is.
    budget = min(2.75 * eps * n + n**0.5 / 2, 0.6 * n)
    passable = None
    while (size := weights.sum()) >= n - budget:
        mean = weights @ rows / size if follow_mean else np.zeros(d)
        whitened, factor = whiten_weighted(rows - mean, weights)
        threshold = signature_threshold(size, d)
        signature = top_polynomial(whitened, weights, enough=threshold)
        if signature.value > threshold:
            scores = centered_polynomial(whitened, signature.polynomial) ** 2
            weights = _lower_top_scores(scores, weights, eps)
            continue
        height, direction = heaviest_shoulder(whitened, weights, signature.polynomial)
        excess = height - shoulder_threshold(size, d)
        state = _Pass(weights, mean, factor, squared_lengths(whitened), signature.value, threshold)
        if excess <= 0:
            return state
        if excess <= MILD_EXCESS and passable is None:
            passable, budget = state, min(budget, n - size + eps * n)
        weights = lower_shoulder(whitened @ direction, weights)
    if passable:
        return passable
    raise FilterError(
        f"the rows do not look Gaussian even with {budget / n:.1%} of their weight removed, "
        "the most that this eps allows. Likely causes: the data have heavy tails (use Tyler's "
        "estimator), eps is too small, or the centre is not their mean"
    )


def _lower_top_scores(scores: Array, weights: Array, eps: float) -> Array:
    """Lower the 2·eps of the weight that scores highest, in proportion to the score.

    Scores are capped where Gaussian rows end, so that outliers on many scales go together.
    """
    cut = np.quantile(scores, 1 - 2 * eps, weights=weights, method="inverted_cdf")
    log_n = np.log(len(scores))
    top = min((2 * log_n**0.5 + 2 * log_n) ** 2, scores[weights > 0].max())
    return np.where(scores >= cut, weights * (1 - np.minimum(scores / top, 1)), weights)
