"""Kind `regularized`: fit(x, shrinkage), the trace-normalised shrinkage towards the identity."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from tyler_core import regularized_residual, regularized_tyler
from tyler_core.linalg import Array
from tyler_properties import families, strategies
from tyler_properties.catalog import cases, variant
from tyler_properties.catalog.answers import Question
from tyler_properties.catalog.truth import Truth, truth_of
from tyler_properties.catalog.tyler.existence import verdict_of
from tyler_properties.gate.model import Case, NotJudgedError
from tyler_properties.targets.calls import Request


def _request(case: Case) -> Request:
    return Request("fit", {"x": case.x, "shrinkage": np.array(case.parameter)})


def _truth(x: Array, shrinkage: float) -> Truth:
    if shrinkage == 0:
        return truth_of(x)
    factor = regularized_tyler(x, shrinkage, tol=0).factor
    gap = shrinkage  # A stand-in for large p, where no property takes a distance.
    if x.shape[1] <= variant.MEASURABLE_DIMENSION:
        shape_at, dimension = variant.shape_coordinates(factor)
        gap = variant.measured_gap(
            lambda at: regularized_residual(x, shape_at(at), shrinkage), dimension
        )
    # With the prior's own directions added, too few rows are no hardship.
    with_prior = np.vstack([x, np.abs(x).max() * np.eye(x.shape[1])])
    return Truth.of(with_prior, factor, gap)


def _question(case: Case) -> Question:
    assert case.parameter is not None
    shrinkage, truth = case.parameter, _truth(case.x, case.parameter)
    return Question(
        _request(case),
        truth,
        lambda matrix: regularized_residual(case.x, matrix, shrinkage),
        truth.floor,
        truth.hardship,
    )


def _shrunk(bases: list[Case], *shrinkages: float) -> list[Case]:
    return [
        replace(case, name=f"{case.name}-shrinkage-{rho:g}", parameter=rho)
        for case in bases
        for rho in shrinkages
    ]


def _few_rows() -> list[Case]:
    sizes = [(2, 3), (4, 4), (5, 10), (12, 30)]
    return _shrunk([cases.sized("student", cases.student(40, p).x[:n]) for n, p in sizes], 0.3, 0.9)


def _rotated() -> list[Case]:
    def reflection(p: int) -> Array:
        normal = np.arange(1.0, p + 1)
        return np.eye(p) - 2 * np.outer(normal, normal) / (normal @ normal)

    return [replace(c, per_column=reflection(c.x.shape[1])) for c in _shrunk(_SMALL, 0.3)]


def _rotate(case: Case) -> tuple[Case, Array]:
    changed, rotation = variant.apply_map(case)
    if not np.allclose(rotation @ rotation.T, np.eye(len(rotation)), rtol=0, atol=1e-15):
        raise NotJudgedError("the map is not orthogonal")
    return changed, rotation


def _stretch_rows(case: Case) -> tuple[Case, None]:
    assert case.per_row is not None
    return replace(case, x=case.x * case.per_row[:, None]), None


_SMALL = list(cases.small())
_VARIANT = variant.Variant(_request, _question, _shrunk(_SMALL, 0.3)[2])
_AFFINE, _COLUMN_UNITS = _VARIANT.affine_properties(lambda: _shrunk(_SMALL, 0.0))

CATALOGUE = _VARIANT.catalogue(
    _VARIANT.solves(
        "fixed-point",
        "At trace p, the answer is a multiple of (1 − ρ)·step + ρI.",
        "Does it stop too early, swap ρ and 1 − ρ, or leave the trace free between steps?",
        lambda: _shrunk(_SMALL, 0.0, 0.1, 0.5, 1.0),
        lambda _: st.builds(
            Case,
            st.just(cases.FOUND),
            strategies.elliptical_data(min_p=2, max_p=4, max_condition=10),
            parameter=st.sampled_from([0.5, 0.25, 0.75, 0.125]),
        ),
    ),
    _VARIANT.solves(
        "few-rows",
        "With shrinkage, it solves its equation for n ≤ p too.",
        "Does it start from a singular sample covariance, or insist on n > p?",
        _few_rows,
    ),
    _VARIANT.respects(
        "rotation-equivariance",
        "Rotating the rows rotates the shape.",
        "Is the target of the shrinkage something other than the identity?",
        _rotated,
        _rotate,
    ),
    _VARIANT.respects(
        "row-length",
        "The length and sign of a row do not matter.",
        "Are short rows dropped or floored?",
        lambda: [
            replace(c, per_row=np.resize([1, -1e-3, 100], len(c.x))) for c in _shrunk(_SMALL, 0.3)
        ],
        _stretch_rows,
    ),
    replace(_AFFINE, statement="With no shrinkage it is affine equivariant."),
    replace(_COLUMN_UNITS, statement="With no shrinkage the units of a column do not matter."),
    _VARIANT.refuses(
        "refuses-infeasible",
        "infeasible data and no shrinkage",
        lambda: _shrunk(
            [cases.sized("crowded", families.crowded_points(p, 1, 2)) for p in (2, 3)], 0.0
        ),
        lambda case: case.parameter == 0 and verdict_of(case.x) == "infeasible",
    ),
)
