"""Is the answer Tyler's estimator? On ordinary data first, then on each kind of difficulty."""

from dataclasses import replace

import numpy as np
from scipy.linalg import null_space

from tyler_core.linalg import Array
from tyler_properties import families, strategies
from tyler_properties.catalog import cases
from tyler_properties.catalog.cases import searching, sized, student
from tyler_properties.catalog.common import requires_complex
from tyler_properties.catalog.tyler.asking import ask
from tyler_properties.gate.model import Case, Measurement, NotJudgedError, Property
from tyler_properties.gate.trial import Trial


def solves_equation(trial: Trial, case: Case) -> Measurement:
    return ask(trial, case.x).solves_equation()


def _matches_reference(trial: Trial, case: Case) -> Measurement:
    answer = ask(trial, case.x)
    return answer.matches(answer.truth.factor, "the reference")


def _closed_form_factor(x: Array) -> Array:
    """A factor of the estimator, found without any iteration."""
    n, p = x.shape
    if n == p + 1:
        # With Σ cᵢ xᵢ = 0, the rows cᵢ xᵢ are a linear image of a regular simplex.
        weighted = x * null_space(x.T)[:, :1]
    elif n == p * (p + 1) // 2 and np.array_equal(x, _edges(x[:p])):
        weighted = x
    else:
        raise NotJudgedError("these data have no closed form")
    return np.linalg.qr(weighted).R.T


def _edges(basis: Array) -> Array:
    """The edges of the simplex on 0 and the basis: a linear image of a unit tight frame."""
    later, earlier = np.tril_indices(len(basis), -1)
    return np.vstack([basis, basis[later] - basis[earlier]])


def _matches_closed_form(trial: Trial, case: Case) -> Measurement:
    factor = _closed_form_factor(case.x)
    return ask(trial, case.x).matches(factor, "the closed form")


def _closed_form_cases() -> list[Case]:
    return [
        cases.THREE_POINTS,
        *(sized("simplex", families.integer_points(p, seed=1)) for p in (1, 2, 3, 4, 6)),
        *(sized("edges", _edges(families.integer_points(p)[:p])) for p in (3, 4, 7)),
    ]


def _is_symmetric(trial: Trial, case: Case) -> Measurement:
    answer = ask(trial, case.x)
    return Measurement("the whitened asymmetry", answer.asymmetry, answer.allowance)


def _sparse_cases() -> list[Case]:
    sizes = [(11, 4), (31, 6), (100, 10)]
    return [
        *(sized("thin-column", families.with_zeros(student(n, p).x, 0.52)) for n, p in sizes),
        *(sized("sparse", families.sparse_points(p, k)) for p, k in [(4, 0), (6, 0), (8, 3)]),
    ]


def _slow_cases() -> list[Case]:
    planted = [(2, 1, 4), (3, 1, 6), (3, 2, 10), (2, 1, 12)]
    return [
        *(sized("simplex", families.integer_points(p)) for p in (5, 10, 20, 30)),
        *(sized("one-short", families.near_boundary_points(*r, tilted=True)) for r in planted),
    ]


def _large_cases() -> list[Case]:
    sizes = [(257, 2), (1031, 3), (2000, 20), (5000, 5), (12000, 2)]
    # Sorted rows make any block, head or stride of the data unlike the whole.
    x = student(4099, 3).x
    return [
        *(student(n, p) for n, p in sizes),
        sized("many-copies", np.repeat(cases.FOUR_POINTS.x, [300, 130, 200, 270], axis=0)),
        sized("sorted", x[np.argsort(x[:, 0], kind="stable")]),
    ]


def _ill_conditioned_cases() -> list[Case]:
    conditions = [cases.power_of_ten(exponent) for exponent in range(7)]
    return [
        replace(student(n, p, k), parameter=k) for n, p in [(8, 2), (40, 4)] for k in conditions
    ]


def _near_boundary_cases() -> list[Case]:
    planted = [(2, 1, 1), (2, 1, 3), (2, 1, 10), (2, 1, 30), (2, 1, 100), (3, 2, 50), (10, 3, 98)]
    data = (families.near_boundary_points(*recipe, tilted=True) for recipe in planted)
    return [sized("one-short", x, parameter=1 / len(x)) for x in data]


PROPERTIES = (
    Property(
        id="fixed-point",
        statement="The answer solves Tyler's equation.",
        hint="Does it stop too early, or iterate a different formula?",
        measure=solves_equation,
        frozen=cases.ordinary,
        search=searching(strategies.unique_data(max_p=10)),
    ),
    Property(
        id="reference-agreement",
        statement="The answer has the same shape as the reference solver's.",
        hint="Does it stop too early, or iterate a different formula?",
        measure=_matches_reference,
        frozen=cases.ordinary,
        search=searching(strategies.elliptical_data(max_p=12, max_condition=1e3)),
    ),
    Property(
        id="closed-form",
        statement="The answer matches the formula for n = p + 1 and for the edges of a simplex.",
        hint="Does it stop too early, or iterate a different formula?",
        measure=_matches_closed_form,
        frozen=_closed_form_cases,
        search=searching(strategies.integer_data(max_p=8, max_bases=0)),
    ),
    Property(
        id="symmetric-definite",
        statement="The answer is a finite, symmetric, positive definite p x p matrix.",
        hint="Is only one triangle filled in, or is a transpose missing?",
        measure=_is_symmetric,
        frozen=cases.small,
        search=cases.unique_cases,
    ),
    Property(
        id="complex-data",
        statement="The answer solves Tyler's equation for complex data.",
        hint="Is a conjugate missing?",
        measure=solves_equation,
        frozen=cases.complex_valued,
        search=searching(strategies.unique_data(is_complex=True)),
        requires=requires_complex,
    ),
    Property(
        id="sparse-columns",
        statement="It solves the equation when a column is mostly zeros.",
        hint="Does it scale or start by a column's median absolute value, which is zero here?",
        measure=solves_equation,
        frozen=_sparse_cases,
        search=searching(strategies.sparse_data()),
    ),
    Property(
        id="slow-convergence",
        statement="It solves the equation where the plain iteration needs hundreds of steps.",
        hint="Is the cap on steps too low? A gap of 0.02 needs about 700 steps for 1e-6.",
        measure=solves_equation,
        frozen=_slow_cases,
        search=searching(strategies.near_boundary_data(max_bases=8)),
    ),
    Property(
        id="large-sample",
        statement="It solves the equation with up to 12,000 rows.",
        hint="Does it subsample, skip a last partial block, or loosen its tolerance with n?",
        measure=solves_equation,
        frozen=_large_cases,
    ),
    Property(
        id="high-dimension",
        statement="It solves the equation with up to 200 columns.",
        hint="Does a determinant overflow, or does the tolerance loosen with p?",
        measure=solves_equation,
        frozen=lambda: [student(n, p) for n, p in [(41, 40), (260, 65), (450, 150), (600, 200)]],
        tier="all",
    ),
    Property(
        id="ill-conditioned",
        statement="It solves the equation when the columns are mixed with condition up to 1e6.",
        hint="Is there a ridge, a floor on eigenvalues, or a step in single precision?",
        measure=solves_equation,
        frozen=_ill_conditioned_cases,
        search=searching(strategies.elliptical_data(min_p=2, max_p=5, max_condition=1e5)),
        tier="all",
        axis="condition number of the mixing",
    ),
    Property(
        id="near-boundary",
        statement="It solves the equation one row short of the existence boundary.",
        hint="Does it return its last iterate, with no signal, when it runs out of steps?",
        measure=solves_equation,
        frozen=_near_boundary_cases,
        search=searching(strategies.near_boundary_data()),
        tier="all",
        axis="distance to the boundary, 1/n",
    ),
)
