"""Kind `joint`: fit(x) gives (center, matrix), as in Hettmansperger and Randles (2002)."""

import numpy as np

from tyler_core import joint_residual, tyler
from tyler_core.linalg import Array
from tyler_properties.catalog import variant
from tyler_properties.catalog.answers import Question
from tyler_properties.catalog.truth import Truth
from tyler_properties.catalog.tyler.existence import verdict_of
from tyler_properties.gate.model import Case, NotJudgedError
from tyler_properties.targets.calls import Request

# With fewer rows for each column, the equations often have no solution or several.
_ROWS_PER_COLUMN = 15

# A row nearer than this to the centre, in typical radii, makes the equations too steep to judge.
_NEAREST_ROW = 0.05


def _request(case: Case) -> Request:
    return Request("fit", {"x": case.x}, outputs=("center", "matrix"))


def _question(case: Case) -> Question:
    x, p = case.x, case.x.shape[1]
    if len(x) < _ROWS_PER_COLUMN * p / 3:
        raise NotJudgedError("with so few rows the solution may not be unique")
    solution = tyler(x, center="joint", tol=0)
    rows, factor = x - solution.center, solution.factor
    radii = np.linalg.norm(np.linalg.solve(factor, rows.T), axis=0)
    if radii.min() < _NEAREST_ROW * np.median(radii):
        raise NotJudgedError("the centre is on or next to a row")
    shape_at, dimension = variant.shape_coordinates(factor)

    def nearby(at: Array) -> float:
        center = solution.center + np.median(radii) * factor @ at[:p]
        return joint_residual(x, center, shape_at(at[p:]))

    gap = variant.measured_gap(nearby, p + dimension)
    truth = Truth.of(rows, factor, gap)
    return Question(
        _request(case),
        truth,
        lambda center, matrix: joint_residual(x, center, matrix),
        truth.floor + truth.turning_floor(rows, variant.rounding_of(x)),
        truth.hardship,
    )


def _data() -> list[Case]:
    return variant.whole_number_cases(_ROWS_PER_COLUMN)


def _is_flat(case: Case) -> bool:
    """Then the centre, a weighted mean, lies on the hyperplane too, and so no shape exists."""
    rank = np.linalg.matrix_rank(case.x - case.x[0])
    return bool(rank < case.x.shape[1]) and verdict_of(case.x - case.x[0]) == "infeasible"


_VARIANT = variant.Variant(_request, _question, _data()[1])

CATALOGUE = _VARIANT.catalogue(
    _VARIANT.solves(
        "fixed-point",
        "The whitened directions from the centre have mean zero and solve Tyler's equation.",
        "Does it stop too early, or take the spatial median without whitening first?",
        _data,
        variant.whole_number_search(_ROWS_PER_COLUMN),
    ),
    _VARIANT.translation_property(_data),
    *_VARIANT.affine_properties(lambda: _data()[:2]),
    _VARIANT.refuses("refuses-infeasible", "rows on a hyperplane", variant.on_hyperplane, _is_flat),
)
