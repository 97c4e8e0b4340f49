"""Bias and resistance to outliers, for an estimator that has a true value and no equation.

The rows of these cases are standard Gaussian, and `per_column` gives them their covariance.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtri, stdtrit

from tyler_core.linalg import Array
from tyler_core.robust.corruption import CORRUPTIONS
from tyler_properties import families
from tyler_properties.gate.catalogue.asking import input_for, read_reply, send
from tyler_properties.gate.catalogue.cases import in_tier_all
from tyler_properties.gate.engine.measurement import (
    Measurement,
    NotJudgedError,
    RefusalError,
    ViolationError,
)
from tyler_properties.gate.engine.trial import Property, Trial
from tyler_properties.kinds import Case, Kind, Truth
from tyler_properties.kinds.built_in.covariance import (
    BROKEN_DOWN,
    OUTLIER_SHARE,
    sampling_error,
    standard_rows,
)
from tyler_properties.kinds.case import sized

FALSE_ALARM_RATE = 1e-4  # of each case of gaussian-consistency, over the draw of its data

_REPLICATES = 20
# A consistent estimator may still be biased by a few d/n.
_FINITE_SAMPLE_BIAS, _LEAST_BIAS = 6, 0.015
# The raw MCD in the plane, the least efficient estimator in use, has 4 times the sampling error.
_INEFFICIENCY = 6

_DISTANCES = (1e2, 1e4, 1e6)
_REMOTE = "outliers as far out as a code for missing values"
_MOST_REPEATED = 10_000  # entries; a larger case tries one distance


def _standard(n: int, d: int, condition: float = 10) -> Case:
    case = sized("gaussian", standard_rows(n, d))
    return replace(case, per_column=families.mixing_map(d, condition))


def _error(trial: Trial, standard: Array, case: Case) -> Array:
    """The estimate less the truth, in coordinates where the truth is the identity."""
    mixing = case.per_column
    assert mixing is not None
    truth = Truth(mixing, np.zeros(case.p))
    if not np.linalg.cond(mixing) < 1 / trial.settings.limits.roundoff**0.25:
        raise NotJudgedError("rounding alone could explain any answer")
    given = input_for(trial.subject, Case(case.name, standard @ mixing.T, truth=truth))
    call, reply = send(trial, given, truth)
    if how := trial.refusal(reply):
        raise RefusalError(how)
    call.values, call.estimate = read_reply(trial, given.problem, reply)
    relative = np.linalg.solve(mixing, call.estimate.factor)
    return np.asarray(relative @ relative.T - np.eye(case.p))


def _is_consistent(trial: Trial, case: Case) -> list[Measurement]:
    """t-tests over replicates, for the mean variance and for each entry, with Bonferroni's rule."""
    replicates = np.array_split(case.x, _REPLICATES)
    n, d = replicates[-1].shape
    if n <= d:
        raise NotJudgedError("the rows are too few for the replicates")
    errors = np.array([_error(trial, x, case) for x in replicates])
    statistics = {"the mean variance": np.trace(errors, axis1=1, axis2=2) / d}
    statistics |= {
        f"whitened entry ({i}, {j})": errors[:, i, j] for i in range(d) for j in range(i + 1)
    }
    quantile = stdtrit(_REPLICATES - 1, 1 - FALSE_ALARM_RATE / (2 * len(statistics)))
    bias = max(_LEAST_BIAS, _FINITE_SAMPLE_BIAS * d / n)
    measurements = [
        Measurement(
            f"the {'upward' if values.mean() > 0 else 'downward'} bias of {name}",
            abs(float(values.mean())),
            bias + quantile * float(values.std(ddof=1)) / math.sqrt(_REPLICATES),
        )
        for name, values in statistics.items()
    ]
    # Without this, noise would buy an estimator any bias.
    spread = float(np.linalg.norm(errors)) / math.sqrt(_REPLICATES)
    limit = _INEFFICIENCY * sampling_error(n, d)
    return [*measurements, Measurement("the root mean square error", spread, limit)]


def _with_outliers(case: Case, distance: float) -> Array:
    """A row for which `per_row` is ±k moves that way along coordinate k, counting from 1."""
    assert case.per_row is not None
    x, rows = case.x.copy(), np.flatnonzero(case.per_row)
    axes = (np.abs(case.per_row[rows]).astype(int) - 1) % case.p
    x[rows, axes] += distance * np.sign(case.per_row[rows].real)
    return x


def _resists_far_outliers(trial: Trial, case: Case) -> list[Measurement]:
    """A robust estimate has stopped following the outliers long before 100 standard deviations."""
    if case.parameter:
        return _resists_remote_outliers(trial, case)
    measurements: list[Measurement] = []
    allowance = BROKEN_DOWN
    # In single precision, a millionfold outlier leaves no digits for the rest of a sum.
    distances = [d for d in _DISTANCES if d**2 * trial.settings.limits.roundoff < 10]
    for distance in distances if case.x.size <= _MOST_REPEATED else distances[1:2]:
        x = _with_outliers(case, distance)
        error = float(np.linalg.norm(_error(trial, x, case)))
        what = f"the error with outliers at {distance:g} standard deviations"
        measurements.append(Measurement(what, error, allowance))
        allowance = min(
            BROKEN_DOWN, 2 * measurements[0].error + _INEFFICIENCY * sampling_error(*x.shape)
        )
    return measurements


def _resists_remote_outliers(trial: Trial, case: Case) -> list[Measurement]:
    """Any sum that holds these has no digits left for the other rows. It may refuse them."""
    assert case.parameter is not None
    trial.admit(_REMOTE)
    try:
        error = float(np.linalg.norm(_error(trial, _with_outliers(case, case.parameter), case)))
    except RefusalError as refusal:
        raise RefusalError(str(refusal), difficulty=_REMOTE) from None
    what = f"the error with outliers at {case.parameter:g} standard deviations"
    return [Measurement(what, error, BROKEN_DOWN)]


def _resists_near_outliers(trial: Trial, case: Case) -> list[Measurement]:
    """At three times the radius that holds 97.5% of the rows, every sound rule discounts them.

    The sample covariance is off by their share times their squared distance. Half is allowed.
    """
    assert case.per_row is not None
    distance = 3 * math.sqrt(chdtri(case.p, 0.025))
    error = float(np.linalg.norm(_error(trial, _with_outliers(case, distance), case)))
    harm = np.count_nonzero(case.per_row) / len(case.x) * distance**2
    what = f"the error with outliers at {distance:.1f} standard deviations"
    return [Measurement(what, error, harm / 2 + _INEFFICIENCY * sampling_error(*case.x.shape))]


def _placed(
    name: str, base: Case, start: float, moves: tuple[int, ...], share: float = OUTLIER_SHARE
) -> Case:
    """A run of outliers that starts that far through the rows, or is spread if negative."""
    n, count = len(base.x), int(share * len(base.x))
    first = int(start * (n - count))
    rows = np.arange(first, first + count) if start >= 0 else np.arange(count) * (n // count)
    per_row = np.zeros(n)
    per_row[rows] = np.resize(moves, count)
    return replace(base, name=f"{name}-{n}x{base.p}", per_row=per_row)


def _thin(n: int, d: int) -> Case:
    """No single column shows outliers in the first coordinate, which is far thinner."""
    return replace(_standard(n, d), per_column=families.mixing_map(d, 3) * [1, *[64] * (d - 1)])


def _near_cases() -> list[Case]:
    further = [
        _placed("one-side", _standard(4000, 2), 0.5, (2,)),
        _placed("both-sides", _standard(3000, 8), -1, (8, -8)),
        _placed("a-tenth", _standard(3000, 3), 0, (1, -1), 0.1),
        _placed("a-tenth-first", _standard(2000, 16), 0, (1,), 0.1),
        _placed("a-tenth-hidden-in-columns", _thin(2000, 16), -1, (1,), 0.1),
    ]
    return [_placed("one-side", _standard(2000, 5), -1, (1,)), *in_tier_all(further)]


def _far_cases() -> list[Case]:
    small, large, few = _standard(600, 3), _standard(24_000, 2), _standard(60, 2)
    # The first coordinate is far thinner than the rest, so no single column shows its outliers.
    thin = replace(small, per_column=np.array([[1.0, 300, 0], [-1, 300, 200], [1, 0, 200]]))
    at_one_point = _placed("at-one-point", small, -1, (2,))
    assert at_one_point.per_row is not None
    first = [
        _placed("first-rows", small, 0, (2,)),
        _placed("last-rows", small, 1, (-3,)),
        _placed("evenly-spread", small, -1, (1, -2, 3)),
    ]
    further = [
        _placed("first-rows", large, 0, (1,)),
        _placed("last-rows", _standard(66_000, 2), 1, (1,)),
        _placed("middle-rows", large, 0.5, (2,)),
        _placed("evenly-spread", large, -1, (-1,)),
        _placed("a-tenth-first", _standard(1000, 2), 0, (1,), 0.1),
        _placed("a-tenth-last", _standard(1000, 4), 1, (-4,), 0.1),
        _placed("a-tenth-on-every-axis", _standard(2000, 12), 0.5, tuple(range(1, 13)), 0.1),
        _placed("first-rows", few, 0, (1,)),
        _placed("one-row", few, 1, (2,), 0.02),
        _placed("one-column", _standard(500, 1), 0.3, (1,)),
        _placed("last-axis", _standard(2000, 12), 0.5, (12, -12)),
        _placed("every-axis", _standard(2000, 33), -1, tuple(range(1, 34))),
        _placed("hidden-in-columns", thin, -1, (1, -1)),
        replace(at_one_point, x=np.where(at_one_point.per_row[:, None], 0, small.x)),
        replace(_placed("remote", small, 0.5, (1, -2, 3)), parameter=1e10),
    ]
    return [*first, *in_tier_all(further)]


def _meets_bound(trial: Trial, case: Case) -> list[Measurement]:
    if case.name not in CORRUPTIONS:
        raise NotJudgedError("there is no corruption model of that name")
    x, bound = case.x.copy(), trial.settings.bound
    CORRUPTIONS[case.name].attack(x, int(trial.settings.eps * len(x)))
    shuffled = x[np.random.RandomState(0).permutation(len(x))]
    try:
        error = float(np.linalg.norm(_error(trial, shuffled, case)))
    except (RefusalError, ViolationError) as problem:
        if bound is None:
            raise NotJudgedError(f"no bound is declared ({problem})") from None
        raise
    if bound is None:
        raise NotJudgedError(f"no bound is declared (the Mahalanobis error is {error:.3g})")
    return [Measurement("the Mahalanobis error", error, bound)]


def properties(kind: Kind) -> Iterator[Property]:
    if kind.equation:
        return
    sizes = [(2000, 5), (2000, 1), (1000, 3), (2000, 10), (3300, 33)]
    models = [replace(_standard(5000, 10), name=model) for model in CORRUPTIONS]
    yield Property(
        id="gaussian-consistency",
        topic="bias",
        statement=f"It is unbiased on Gaussian data (false alarm rate {FALSE_ALARM_RATE:g}).",
        measure=_is_consistent,
        frozen=lambda: [
            _standard(_REPLICATES * 2000, 2),
            *in_tier_all(_standard(_REPLICATES * n, d) for n, d in sizes),
        ],
    )
    yield Property(
        id="far-outliers",
        topic="outliers",
        statement="With 5% or 10% outliers, the error does not grow as they move further out.",
        measure=_resists_far_outliers,
        frozen=_far_cases,
    )
    yield Property(
        id="near-outliers",
        topic="outliers",
        statement="Outliers some 10 deviations out do at most half their harm.",
        measure=_resists_near_outliers,
        frozen=_near_cases,
    )
    yield Property(
        id="corruption-error",
        topic="outliers",
        statement="Under each corruption (n = 5,000, p = 10) the error is within the bound.",
        measure=_meets_bound,
        frozen=lambda: [*models[:1], *in_tier_all(models[1:])],
        itemized=True,
    )
