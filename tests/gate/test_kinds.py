"""The catalogues for the variants, operator scaling and robust covariance."""

import numpy as np
import pytest
from scipy.stats import chi2

import tyler_core
from tests.gate.helpers import failed, report_of, textbook
from tyler_properties.catalog import cases, catalogue_for, variant
from tyler_properties.catalog.truth import truth_of
from tyler_properties.gate.settings import CHOICES
from tyler_properties.targets.adapters import reference

KINDS = [kind for kind in CHOICES["kind"] if kind != "tyler"]


def iterate(x, weights, shrinkage=0.0):
    """Weighted and regularised Tyler, written without the reference."""
    p = x.shape[1]
    shape = np.eye(p)
    for _ in range(3000):
        forms = np.einsum("ij,ji->i", x, np.linalg.solve(shape, x.T))
        step = p * (x.T * weights / forms) @ x / weights.sum()
        following = (1 - shrinkage) * step + shrinkage * np.eye(p)
        following *= p / np.trace(following)
        if np.abs(np.linalg.eigvals(np.linalg.solve(shape, following)) - 1).max() < 1e-10:
            return following
        shape = following
    raise ValueError("no convergence")


def differences(x):
    later, earlier = np.tril_indices(len(x), -1)
    return x[later] - x[earlier]


def alternate(x):
    center, shape = x.mean(axis=0), np.cov(x.T)
    for _ in range(3000):
        radii = np.sqrt(np.einsum("ij,ji->i", x - center, np.linalg.solve(shape, (x - center).T)))
        units = (x - center) / radii[:, None]
        center, shape = (
            center + units.sum(axis=0) / (1 / radii).sum(),
            x.shape[1] * units.T @ units / len(x),
        )
    return center, shape


def sinkhorn(operators, tolerance=1e-9, ridge=0.0):
    _, n, p = operators.shape
    left, right = np.eye(p), np.eye(n)

    def whitener(gram):
        return np.linalg.inv(np.linalg.cholesky(gram + ridge * np.eye(len(gram))))

    for _ in range(2000):
        scaled = right @ operators @ left.conj().T
        right = whitener(np.einsum("rij,rkj->ik", scaled, scaled.conj())) @ right
        scaled = right @ operators @ left.conj().T
        gram = p / n * np.einsum("rji,rjk->ik", scaled.conj(), scaled)
        if np.linalg.norm(gram * p / np.trace(gram) - np.eye(p)) < tolerance:
            return left, right
        left = whitener(gram) @ left
    raise ValueError("no convergence")


def trimmed(x, corrected=True):
    """The covariance of the rows within the 90% ellipsoid, found from Tyler's shape."""
    d = x.shape[1]
    forms = np.einsum("ij,ji->i", x, np.linalg.solve(textbook(x), x.T))
    kept = x[forms / np.median(forms) * chi2.median(d) < chi2.ppf(0.9, d)]
    return kept.T @ kept / len(kept) * (0.9 / chi2.cdf(chi2.ppf(0.9, d), d + 2) if corrected else 1)


INDEPENDENT = {
    "regularized": lambda x, rho: iterate(x, np.ones(len(x)), rho),
    "weighted": iterate,
    "symmetrized": lambda x: textbook(differences(x)),
    "joint": alternate,
    "scaling": sinkhorn,
    "covariance": trimmed,
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_reference_passes_every_property_strictly(kind):
    report = report_of("reference", kind=kind, strict=True, examples=3)
    assert {result.status for result in report.properties} == {"passed"}, str(report)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_independent_code_passes_tier_core(kind):
    declared = {"complex": kind == "scaling", "equivariant": True}
    report = report_of(INDEPENDENT[kind], kind=kind, tier="core", **declared)
    assert report.passed, str(report)


def mutating(fit):
    def wrapped(x, *others):
        answer = fit(x, *others)
        x *= 2
        return answer

    return wrapped


def never_refusing(fit, fallback):
    def wrapped(x, *others):
        try:
            return fit(x, *others)
        except ValueError:
            return fallback(x)

    return wrapped


def identity(x):
    return np.eye(x.shape[1])


def on_altered_data(fit, alter):
    return lambda x, *others: fit(alter(x), *others)


def faults(kind):
    """For each property of the kind, an implementation that it must catch."""
    fit = getattr(reference, "filtered" if kind == "covariance" else kind)
    fallback = {
        "joint": lambda x: (np.zeros(x.shape[1]), identity(x)),
        "scaling": lambda a: (np.eye(a.shape[2]), np.eye(a.shape[1])),
    }.get(kind, identity)
    noisy = on_altered_data(
        fit, lambda x: x + 0.01 * np.abs(x).max() * np.sin(np.arange(x.size)).reshape(x.shape)
    )
    offset = on_altered_data(fit, lambda x: x + 1e-9 * np.sin(np.arange(x.size)).reshape(x.shape))
    special = {
        "conventions": lambda *arguments: np.ones(7),
        "no-mutation": mutating(fit),
        "overall-units": offset,
        "equal-rows": lambda x: fit(np.unique(x, axis=0)),
        "integer-weights": lambda x, w: fit(x, w**2),
        "weight-scale": lambda x, w: fit(x, w + 1e-9),
        "complex-data": lambda a: fit(a.real),
        "symmetric-definite": lambda x: np.triu(fit(x)),
        "gaussian-consistency": lambda x: 0.91 * fit(x),
        "far-outliers": lambda x: x.T @ x / len(x),
        "corruption-error": lambda x: x.T @ x / len(x),
    }
    for prop in catalogue_for(kind).properties:
        refuses = prop.id.startswith(("refuses", "non-finite"))
        yield pytest.param(
            kind,
            prop.id,
            never_refusing(fit, fallback) if refuses else special.get(prop.id, noisy),
            id=f"{kind}-{prop.id}",
        )


@pytest.mark.parametrize(
    ("kind", "property_id", "fit"), [f for kind in KINDS for f in faults(kind)]
)
def test_every_property_fails_on_something(kind, property_id, fit):
    declared = {"complex": kind == "scaling", "equivariant": True, "bound": 0.6}
    report = report_of(fit, property_id, kind=kind, **declared)
    assert failed(report) == {property_id}
    assert report[property_id].failure.outcome.fault == "answer"


@pytest.mark.parametrize(
    ("kind", "fit", "property_id"),
    [
        ("regularized", lambda x, rho: reference.regularized(x, rho / 2), "fixed-point"),
        ("weighted", lambda x, w: reference.fit(x * np.sqrt(w)[:, None]), "fixed-point"),
        ("symmetrized", lambda x: reference.fit(x - np.roll(x, 1, axis=0)), "fixed-point"),
        ("joint", lambda x: (np.median(x, axis=0), reference.joint(x)[1]), "fixed-point"),
        ("scaling", lambda a: sinkhorn(a, 1e-3), "balanced"),
        ("scaling", lambda a: sinkhorn(a)[::-1], "conventions"),
        ("scaling", lambda a: (sinkhorn(a)[0].T, sinkhorn(a)[1]), "conventions"),
        ("covariance", lambda x: trimmed(x, corrected=False), "gaussian-consistency"),
        ("covariance", lambda x: trimmed(x[:30]), "gaussian-consistency"),
        ("covariance", lambda x: np.cov(x[len(x) // 2 :].T), "far-outliers"),
        ("covariance", lambda x: np.cov(x[np.abs(x).max(axis=1) < 1e4].T), "far-outliers"),
        ("covariance", lambda x: np.cov(x.T) * (x.shape[1] < 8), "symmetric-definite"),
        ("scaling", lambda a: sinkhorn(a[:16]), "balanced"),
    ],
)
def test_realistic_faults(kind, fit, property_id):
    assert failed(report_of(fit, property_id, kind=kind)) == {property_id}


def test_the_error_table_is_shown_but_not_judged_without_a_bound():
    report = report_of(trimmed, "corruption-error", kind="covariance")
    assert report["corruption-error"].status == "skipped"
    assert "far: unjudged; no bound is declared (the Mahalanobis error is" in str(report)
    assert "zeros: unjudged; no bound is declared (it raised" in str(report)


def test_the_measured_gap_is_one_minus_sigma_squared():
    x = cases.student(17, 3).x
    shape_at, dimension = variant.shape_coordinates(truth_of(x).factor)
    gap = variant.measured_gap(lambda at: tyler_core.whitened_residual(x, shape_at(at)), dimension)
    assert gap == pytest.approx(truth_of(x).gap, rel=1e-4)  # Second-order terms of a 1e-6 step.
