"""Kind `covariance`: fit(x) is a robust estimate of the covariance of centred Gaussian rows."""

import functools
import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from tyler_core import mahalanobis_error
from tyler_core.geometry import factor_log_ratios
from tyler_core.linalg import Array, hermitian_part
from tyler_core.robust.corruption import CORRUPTIONS
from tyler_properties import families
from tyler_properties.catalog.answers import definite_factor, expect_refusal, oriented
from tyler_properties.catalog.common import answers_at_all, leaves_input_alone
from tyler_properties.catalog.truth import rounding_floor
from tyler_properties.gate.model import (
    Case,
    Catalogue,
    Measurement,
    NotJudgedError,
    Property,
    RefusalError,
    ViolationError,
    worst,
)
from tyler_properties.gate.trial import Trial, require_arrays
from tyler_properties.targets.calls import Request

FALSE_ALARM_RATE = 1e-4  # of each case of gaussian-consistency, over the draw of its data

_REPLICATES = 20
# A consistent estimator may still be biased by a few d/n, which is at most 0.0025 here.
_FINITE_SAMPLE_BIAS = 0.015
# The raw MCD in the plane, the least efficient estimator in use, has 4 times the sampling error.
_INEFFICIENCY = 6

_OUTLIER_SHARE = 0.05
_DISTANCES = (1e2, 1e4, 1e6)
# Twice the error of the sample covariance when the outliers are a mere 10 deviations out.
_BROKEN_DOWN = 2 * _OUTLIER_SHARE * 10**2


def _sampling_error(n: int, d: int) -> float:
    """The root mean square Mahalanobis error of the sample covariance."""
    return math.sqrt(d * (d + 1) / n)


def _gaussian(n: int, d: int, condition: float = 10) -> Case:
    """Standard rows, and the map that gives them their covariance."""
    x = np.round(np.random.RandomState(n + d).standard_normal((n, d)), 5)
    return Case(f"gaussian-{n}x{d}", x, per_column=families.mixing_map(d, condition))


def _mixing(case: Case) -> Array:
    assert case.per_column is not None
    return case.per_column


def _ask(trial: Trial, x: Array) -> Array:
    reply = trial.send(Request("fit", {"x": oriented(x, trial.settings)}))
    if how := trial.refusal(reply):
        raise RefusalError(how)
    (matrix,) = require_arrays(reply, (x.shape[1],) * 2)
    definite_factor(matrix)
    return matrix


def _standardized(trial: Trial, standard: Array, mixing: Array) -> Array:
    """The estimate for the mixed rows, in coordinates where the truth is the identity."""
    whitening = np.linalg.inv(mixing)
    return hermitian_part(whitening @ _ask(trial, standard @ mixing.T) @ whitening.T)


def _error(estimate: Array) -> float:
    return (
        mahalanobis_error(np.eye(len(estimate)), estimate)
        if np.isfinite(estimate).all()
        else np.inf
    )


def _allowance(trial: Trial, factor: Array) -> float:
    return trial.settings.accuracy + rounding_floor(factor)


def _is_symmetric(trial: Trial, case: Case) -> Measurement:
    _, asymmetry = definite_factor(_ask(trial, case.x @ _mixing(case).T))
    return Measurement("the whitened asymmetry", asymmetry, _allowance(trial, _mixing(case)))


def _is_equivariant(trial: Trial, case: Case) -> Measurement:
    mixing = _mixing(case)
    before, after = (definite_factor(_ask(trial, x))[0] for x in (case.x, case.x @ mixing.T))
    distance = float(np.linalg.norm(factor_log_ratios(after, mixing @ before)))
    what = "the distance between fit(X Aᵀ) and A fit(X) Aᵀ"
    return Measurement(what, distance, 2 * _allowance(trial, mixing))


def _is_consistent(trial: Trial, case: Case) -> Measurement:
    """t-tests over replicates, for the mean variance and for each entry, with Bonferroni's rule."""
    replicates = np.array_split(case.x, _REPLICATES)
    n, d = replicates[0].shape
    errors = np.array([_standardized(trial, x, _mixing(case)) for x in replicates]) - np.eye(d)
    statistics = {"the mean variance": np.trace(errors, axis1=1, axis2=2) / d}
    statistics |= {
        f"whitened entry ({i}, {j})": errors[:, i, j] for i in range(d) for j in range(i + 1)
    }
    quantile = stdtrit(_REPLICATES - 1, 1 - FALSE_ALARM_RATE / (2 * len(statistics)))
    measurements = [
        Measurement(
            f"the {'upward' if values.mean() > 0 else 'downward'} bias of {name}",
            abs(float(values.mean())),
            _FINITE_SAMPLE_BIAS + quantile * float(values.std(ddof=1)) / math.sqrt(_REPLICATES),
        )
        for name, values in statistics.items()
    ]
    # Without this, noise would buy an estimator any bias.
    spread = float(np.linalg.norm(errors)) / math.sqrt(_REPLICATES)
    limit = _INEFFICIENCY * _sampling_error(n, d)
    return worst([*measurements, Measurement("the root mean square error", spread, limit)])


def _shuffled(x: Array) -> Array:
    return np.asarray(x[np.random.RandomState(0).permutation(len(x))])


def _resists_far_outliers(trial: Trial, case: Case) -> Measurement:
    """A robust estimate has stopped following the outliers long before 100 standard deviations."""
    n, d = case.x.shape
    measurements: list[Measurement] = []
    allowance = _BROKEN_DOWN
    for distance in _DISTANCES:
        x, count = case.x.copy(), int(_OUTLIER_SHARE * n)
        x[:count, 0] += distance * (1 if case.parameter else np.sign(x[:count, 0]))
        error = _error(_standardized(trial, _shuffled(x), _mixing(case)))
        what = f"the error with outliers at {distance:g} standard deviations"
        measurements.append(Measurement(what, error, allowance))
        allowance = min(
            _BROKEN_DOWN, 2 * measurements[0].error + _INEFFICIENCY * _sampling_error(n, d)
        )
    return worst(measurements)


def _works_in_any_units(trial: Trial, case: Case) -> Measurement:
    assert case.parameter is not None
    error = _error(_standardized(trial, case.x, _mixing(case) * case.parameter))
    return Measurement(
        "the Mahalanobis error", error, _INEFFICIENCY * _sampling_error(*case.x.shape)
    )


def _refuses_non_finite(trial: Trial, case: Case) -> Measurement:
    if np.isfinite(case.x).all():
        raise NotJudgedError("the data are finite")
    request = Request("fit", {"x": oriented(case.x, trial.settings)})
    return expect_refusal(trial, request, "non-finite input", "the input has a NaN")


def _meets_bound(trial: Trial, case: Case) -> Measurement:
    if case.name not in CORRUPTIONS:
        raise NotJudgedError("there is no corruption model of that name")
    x, bound = case.x.copy(), trial.settings.bound
    CORRUPTIONS[case.name].attack(x, int(trial.settings.eps * len(x)))
    try:
        error = _error(_standardized(trial, _shuffled(x), _mixing(case)))
    except (RefusalError, ViolationError) as problem:
        if bound is None:
            raise NotJudgedError(f"no bound is declared ({problem})") from None
        raise
    if bound is None:
        raise NotJudgedError(f"no bound is declared (the Mahalanobis error is {error:.3g})")
    return Measurement("the Mahalanobis error", error, bound)


def _with_outliers(case: Case) -> Case:
    x = case.x.copy()
    x[: int(_OUTLIER_SHARE * len(x)), 0] += 10
    return replace(case, name=f"{case.name}-with-outliers", x=x)


_EASY = _gaussian(400, 3)
_property = functools.partial(Property, reducible=False)

CATALOGUE = Catalogue(
    properties=(
        answers_at_all(_EASY, lambda case: Request("fit", {"x": case.x})),
        _property(
            id="symmetric-definite",
            statement="The answer is a finite, symmetric, positive definite matrix.",
            hint="Is it assembled entry by entry, with no step that restores definiteness?",
            measure=_is_symmetric,
            frozen=lambda: [
                _gaussian(200, 2),
                _EASY,
                _with_outliers(_gaussian(500, 6, 300)),
                _gaussian(1000, 20),
            ],
        ),
        _property(
            id="affine-equivariance",
            statement="Mapping the rows by an invertible A maps the estimate S to A S Aᵀ.",
            hint="Does it use coordinatewise medians, a ridge or unseeded random subsets?",
            measure=_is_equivariant,
            frozen=lambda: [_gaussian(200, 2), _EASY, _with_outliers(_gaussian(400, 3, 100))],
            requires=lambda _, settings: (
                None if settings.equivariant else "it is not declared equivariant"
            ),
        ),
        _property(
            id="gaussian-consistency",
            statement=f"It is unbiased on Gaussian data (false alarm rate {FALSE_ALARM_RATE:g}).",
            hint="Is a consistency factor missing after trimming or reweighting?",
            measure=_is_consistent,
            frozen=lambda: [_gaussian(_REPLICATES * 2000, d) for d in (2, 5)],
        ),
        _property(
            id="far-outliers",
            statement="With 5% outliers, the error does not grow as they move further out.",
            hint="Do outliers keep some weight, or does it start from the sample covariance?",
            measure=_resists_far_outliers,
            frozen=lambda: [
                replace(
                    _gaussian(1000, d), name=f"{side}-1000x{d}", parameter=float(side == "one-side")
                )
                for d in (2, 5)
                for side in ("one-side", "both-sides")
            ],
        ),
        _property(
            id="overall-units",
            statement="It is as accurate in units from 1e-12 to 1e12.",
            hint="Is a ridge, a tolerance or an epsilon absolute?",
            measure=_works_in_any_units,
            frozen=lambda: [
                replace(_gaussian(2000, 2), name=f"times-{k:g}", parameter=k)
                for k in (1e-12, 1e-6, 1e6, 1e12)
            ],
            axis="units of the data",
        ),
        _property(
            id="non-finite-input",
            statement="It refuses data with NaN.",
            hint="Check that the input is finite before the iteration starts.",
            measure=_refuses_non_finite,
            frozen=lambda: [Case("one-nan", np.where(_EASY.x == _EASY.x.max(), np.nan, _EASY.x))],
            tier="all",
        ),
        _property(
            id="corruption-error",
            statement="Under each corruption (n = 5,000, d = 10) the error is within the bound.",
            hint="The estimator does not resist this model as well as the declared bound says.",
            measure=_meets_bound,
            frozen=lambda: [replace(_gaussian(5000, 10), name=model) for model in CORRUPTIONS],
            itemized=True,
        ),
        leaves_input_alone(_is_symmetric, _EASY),
    )
)
