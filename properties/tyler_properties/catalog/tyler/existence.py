"""Data with no unique estimator, or with rows that carry no direction."""

import functools

import numpy as np
from hypothesis import strategies as st

from tyler_certificates import certify_existence
from tyler_core import whitened_residual
from tyler_core.linalg import Array, hermitian_part
from tyler_properties import families, strategies
from tyler_properties.catalog import cases
from tyler_properties.catalog.answers import definite_factor, expect_refusal, in_convention
from tyler_properties.catalog.cases import searching, sized
from tyler_properties.catalog.truth import LARGEST_FLOOR, rounding_floor
from tyler_properties.catalog.tyler.asking import ask, request_for
from tyler_properties.gate.model import (
    REFUSED,
    Case,
    Measurement,
    NotJudgedError,
    Property,
)
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Trial, require_arrays
from tyler_properties.targets.calls import Request

_NO_ESTIMATOR = "data with no unique estimator"

REASONS = {
    "infeasible": "no estimator exists: the rows are too few, or too many lie in a subspace",
    "approximate_only": "no estimator exists: the data are exactly on the existence boundary",
}


def verdict_of(rows: Array) -> str:
    """The exact status of the nonzero rows. Reduction edits cases, so labels would not do."""
    return certify_existence(rows, margin=False).verdict if rows.any() else "infeasible"


def must_refuse(trial: Trial, request: Request, rows: Array, verdict: str) -> Measurement:
    try:
        return expect_refusal(trial, request, _NO_ESTIMATOR, REASONS[verdict])
    finally:
        for call in trial.calls:
            call.rows = rows


def refuses_or_solves(trial: Trial, request: Request, rows: Array) -> Measurement:
    """Where solutions are many, any one of them is right, and so is a refusal."""
    trial.admit(_NO_ESTIMATOR)
    reply = trial.send(request)
    if trial.refusal(reply) or trial.caveat(reply):
        return REFUSED
    (matrix,) = require_arrays(reply, (rows.shape[1],) * 2)
    matrix = hermitian_part(in_convention(matrix, trial.settings))
    # The family of solutions has every condition number, so the floor is that of the one given.
    floor = rounding_floor(definite_factor(matrix)[0])
    residual = whitened_residual(rows, matrix)
    allowance = trial.settings.accuracy + min(floor, LARGEST_FLOOR)
    return Measurement("the whitened residual", residual, allowance)


def _require_verdict(case: Case, verdict: str) -> None:
    # Zero rows are another property's subject, unless there is nothing else.
    if case.x.any() and not case.x.any(axis=1).all():
        raise NotJudgedError("the data have a zero row")
    if verdict_of(case.x) != verdict:
        raise NotJudgedError(f"the data are not {verdict}")


def _refuses(verdict: str, trial: Trial, case: Case, *, full_rank: bool) -> Measurement:
    _require_verdict(case, verdict)
    if (np.linalg.matrix_rank(case.x) == case.x.shape[1]) != full_rank:
        raise NotJudgedError("the rank of the data is not what this property is about")
    return must_refuse(trial, request_for(case.x, trial.settings), case.x, verdict)


def _handles_many_solutions(trial: Trial, case: Case) -> Measurement:
    _require_verdict(case, "non_unique")
    return refuses_or_solves(trial, request_for(case.x, trial.settings), case.x)


def _ignores_zero_rows(trial: Trial, case: Case) -> Measurement:
    nonzero = case.x.any(axis=1)
    if nonzero.all():
        raise NotJudgedError("the data have no zero row")
    without = ask(trial, case.x[nonzero])
    return ask(trial, case.x).agrees_with(
        without, "the distance between the fits with and without them"
    )


def _refuses_non_finite(trial: Trial, case: Case) -> Measurement:
    if np.isfinite(case.x).all() or len(case.x) < case.x.shape[1] + 2:
        raise NotJudgedError("the data must have a non-finite entry, and rows to spare")
    request = request_for(case.x, trial.settings)
    return expect_refusal(trial, request, "non-finite input", "the input is not finite")


def _literal(name: str, rows: list[list[int]]) -> Case:
    return Case(name, np.array(rows, dtype=float))


def _low_rank_cases() -> list[Case]:
    x = cases.student(30, 3).x
    return [
        _literal("one-line", [[1, 2], [2, 4], [-3, -6]]),
        _literal("two-rows-in-three-columns", [[1, 0, 2], [0, 1, 1]]),
        _literal("all-zeros", [[0, 0], [0, 0], [0, 0]]),
        _literal("rows-sum-to-zero", [[1, 2, -3], [2, -5, 3], [4, -1, -3], [-3, 1, 2], [1, 1, -2]]),
        sized("zero-column", x * [1, 0, 1] + 0.0),
        sized("repeated-column", x[:, [0, 1, 2, 0]]),
        sized("too-few-rows", cases.student(12, 10).x[:7]),
        *(sized("flat", families.flat_points(p, p - 1, 3, tilted=True)) for p in (3, 6)),
    ]


def _crowded_cases() -> list[Case]:
    planted = [(2, 1, 3), (3, 1, 2), (3, 2, 3), (5, 2, 4), (2, 1, 25), (8, 7, 6)]
    return [
        _literal("two-of-three-on-a-line", [[1, 0], [2, 0], [1, 1]]),
        _literal("three-of-four-on-a-line", [[1, 1], [2, 2], [3, 3], [1, 0]]),
        _literal("three-of-five-on-a-line", [[1, 1], [2, 2], [3, 3], [1, -1], [1, 2]]),
        sized("thin-column", families.with_zeros(cases.student(40, 4).x, 0.9)),
        *(sized("one-too-many", families.crowded_points(*recipe)) for recipe in planted),
        *(sized("tilted", families.crowded_points(*recipe, tilted=True)) for recipe in planted),
    ]


def _boundary_cases() -> list[Case]:
    planted = [(2, 1, 5), (3, 1, 2), (3, 2, 3), (4, 2, 4)]
    return [
        _literal("two-of-four-on-a-line", [[1, 0], [2, 0], [1, 1], [1, 2]]),
        *(sized("tight", families.boundary_points(*recipe)) for recipe in planted),
        *(sized("tilted", families.boundary_points(*recipe, tilted=True)) for recipe in planted),
    ]


def _split_cases() -> list[Case]:
    planted = [(2, 1, 1), (3, 1, 1), (3, 2, 3), (5, 2, 4)]
    return [
        _literal("two-tight-lines", [[1, 1], [2, 2], [1, -1], [3, -3]]),
        *(sized("split", families.split_points(*recipe, tilted=True)) for recipe in planted),
    ]


def _with_zero_rows(case: Case, place: int, count: int) -> Case:
    zeros = np.zeros((count, case.x.shape[1]))
    return Case(
        f"{case.name}-{count}-zero-rows-at-{place}", np.insert(case.x, [place], zeros, axis=0)
    )


def _zero_row_search(settings: Settings) -> st.SearchStrategy[Case]:
    return st.builds(
        _with_zero_rows, cases.unique_cases(settings), st.integers(0, 2), st.integers(1, 3)
    )


def _non_finite_cases() -> list[Case]:
    def spoiled(case: Case, row: int, value: float) -> Case:
        x = case.x.copy()
        x[row, -1] = value
        return Case(f"{case.name}-{value}-in-row-{row}", x)

    places = [(cases.FOUR_POINTS, 3), (cases.small()[2], 0), (cases.small()[2], 20)]
    return [spoiled(*place, value) for place in places for value in (np.nan, np.inf, -np.inf)]


_STOPS_ON_STEP = (
    "Does it stop on the size of a step? Steps also shrink while the shape collapses. "
    "Stop on the whitened residual, and raise if it stays large."
)

PROPERTIES = (
    Property(
        id="zero-rows",
        statement="Rows equal to the centre are left out.",
        hint="Does 0/0 enter the weights, or do zero rows count towards n?",
        measure=_ignores_zero_rows,
        frozen=lambda: [
            _with_zero_rows(case, place, count)
            for case in cases.small()
            for place, count in ((len(case.x), 1), (0, 1), (1, 20))
        ],
        search=_zero_row_search,
        tier="all",
    ),
    Property(
        id="refuses-low-rank",
        statement="It refuses rows that do not span the space.",
        hint="Does a ridge or a pseudo-inverse hide the loss of rank?",
        measure=functools.partial(_refuses, "infeasible", full_rank=False),
        frozen=_low_rank_cases,
        search=searching(strategies.low_rank_data()),
        tier="all",
    ),
    Property(
        id="refuses-infeasible",
        statement="It refuses data with more than kn/p rows in a subspace of dimension k.",
        hint=_STOPS_ON_STEP,
        measure=functools.partial(_refuses, "infeasible", full_rank=True),
        frozen=_crowded_cases,
        search=searching(strategies.infeasible_data()),
        tier="all",
    ),
    Property(
        id="refuses-boundary",
        statement="It refuses data with exactly kn/p rows in a subspace, and no solution.",
        hint="Here the residual tends to zero while the shape degenerates. Is that tested for?",
        measure=functools.partial(_refuses, "approximate_only", full_rank=True),
        frozen=_boundary_cases,
        search=searching(strategies.boundary_data()),
        tier="all",
    ),
    Property(
        id="many-solutions",
        statement="Where solutions are many, it returns one of them or refuses.",
        hint="Does it stop too early, or add a ridge?",
        measure=_handles_many_solutions,
        frozen=_split_cases,
        search=searching(strategies.non_unique_data()),
        tier="all",
    ),
    Property(
        id="non-finite-input",
        statement="It refuses data with NaN or infinity.",
        hint="Check that the input is finite before the iteration starts.",
        measure=_refuses_non_finite,
        frozen=_non_finite_cases,
        tier="all",
    ),
)
