"""Where the headline says what is broken, a cause says how, or is left out."""

import numpy as np
import pytest
from scipy.stats import chi2

import tyler_core
from tests.gate.helpers import report_of
from tyler_properties.kinds import kind_named

regularized, weighted = (kind_named(name).reference_fit for name in ("regularized", "weighted"))


def right(x):
    return tyler_core.tyler(x).matrix


def cause(fit, id, **options):
    (finding,) = report_of(fit, id, **options).findings
    return finding.cause


def far_rows(x):
    """By their distance from the median, in the metric of Tyler's shape."""
    centred = x - np.median(x, axis=0)
    shape = tyler_core.tyler(centred + 1e-9, tol=1e-4).matrix
    forms = np.einsum("ij,ji->i", centred, np.linalg.solve(shape, centred.T))
    return forms / np.median(forms) > chi2.isf(1e-9, x.shape[1]) / chi2.median(x.shape[1])


def without(screen):
    return lambda x: np.atleast_2d(np.cov(x[~screen(x)].T))


def by_column(x):
    deviations = np.abs(x - np.median(x, axis=0))
    return (deviations > 10 * np.median(deviations, axis=0)).any(axis=1)


@pytest.mark.parametrize(
    ("screen", "words"),
    [
        (lambda x: far_rows(x) & (far_rows(x).cumsum() <= 20), "withstands 20 such outliers"),
        (by_column, "the columns are uncorrelated"),
    ],
    ids=["budget", "by-column"],
)
def test_what_lets_outliers_through_is_named(screen, words):
    assert words in cause(without(screen), "far-outliers", kind="covariance", max_rows=1000)


def test_a_fit_that_screens_nothing_has_no_limit_on_outliers():
    fit = without(lambda x: np.zeros(len(x), dtype=bool))
    assert cause(fit, "far-outliers", kind="covariance", max_rows=1000) is None


def for_stacks(change):
    def fit(x):
        return right(x) if x.ndim == 2 else change(x, np.array([right(member) for member in x]))

    return fit


def spoiled_if(condition):
    return lambda x, shapes: shapes @ shapes if condition(x) else shapes


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (spoiled_if(lambda x: True), "even for a stack of one"),
        (lambda x, shapes: np.roll(shapes, 1, axis=0), "leaks between the members"),
        (spoiled_if(lambda x: not x.any(axis=2).all()), "another member has zero rows"),
    ],
)
def test_the_company_in_which_a_member_fails_is_named(change, words):
    assert words in cause(for_stacks(change), "batch-members", batched=True, tier="all")


def test_the_scale_that_it_gives_is_named_if_it_is_a_known_one():
    def with_first_entry_one(x):
        return right(x) / right(x)[0, 0]

    options = {"id": "trace-normalization", "normalization": "trace", "tier": "core"}
    assert "first entry of 1" in cause(with_first_entry_one, **options)
    assert cause(lambda x: 1.5 * right(x), **options) is None


@pytest.mark.parametrize(
    ("kind", "fit", "words"),
    [
        ("weighted", lambda x, w: weighted(x, np.abs(w)), "absolute values of the weights"),
        ("weighted", lambda x, w: weighted(x, w.clip(0)), "invalid weights taken as zero"),
        ("regularized", lambda x, s: regularized(x, np.clip(s, 0, 1)), "in place of shrinkage"),
    ],
)
def test_what_it_makes_of_an_invalid_parameter_is_named(kind, fit, words):
    assert words in cause(fit, "invalid-parameters", kind=kind)


def test_a_headline_is_not_repeated_as_a_cause():
    def fit(x):
        shape = right(x)
        x *= 2
        return shape

    (finding,) = report_of(fit, "no-mutation", tier="core").findings
    assert finding.cause is None
    assert "read-only" in finding.failure.evidence
