"""What the catalogues of the variants are made from. Each supplies its equation and its solver."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies as st

from tyler_core import ConvergenceError
from tyler_core.linalg import UNIT_ROUNDOFF, Array
from tyler_properties import families
from tyler_properties.catalog.answers import Answer, Question, expect_refusal, oriented, pose
from tyler_properties.catalog.cases import FOUND, sized
from tyler_properties.catalog.common import answers_at_all, leaves_input_alone
from tyler_properties.catalog.diagnosis import diagnose
from tyler_properties.catalog.truth import ROUNDING_MARGIN, require_resolvable
from tyler_properties.gate.model import (
    Case,
    Catalogue,
    Measurement,
    NotJudgedError,
    Property,
    Search,
    worst,
)
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Request

# Small enough for the residual to be linear in it, large enough to stand clear of rounding.
_NUDGE = 1e-6

MEASURABLE_DIMENSION = 5  # `measured_gap` takes about p⁴/8 evaluations.


def measured_gap(residual: Callable[[Array], float], dimension: int) -> float:
    """The least slope of a residual that vanishes at the origin of R^dimension.

    Its square is a quadratic form there, which polarisation recovers.
    """
    steps = _NUDGE * np.eye(dimension)
    squares = [residual(step) ** 2 for step in steps]
    form = np.diag(squares)
    for i, j in itertools.combinations(range(dimension), 2):
        form[j, i] = (residual(steps[i] + steps[j]) ** 2 - squares[i] - squares[j]) / 2
    return float(np.sqrt(max(np.linalg.eigvalsh(form)[0], 0)) / _NUDGE) if dimension else 1.0


def shape_coordinates(factor: Array) -> tuple[Callable[[Array], Array], int]:
    """Orthonormal coordinates for the shapes near factor @ factor.T, and their number."""
    p = len(factor)
    units = np.eye(p * p).reshape(-1, p, p)
    spanning = (units + units.transpose(0, 2, 1)) / 2
    spanning -= np.trace(units, axis1=1, axis2=2)[:, None, None] * np.eye(p) / p
    dimension = p * (p + 1) // 2 - 1
    basis = np.linalg.svd(spanning.reshape(p * p, -1))[2][:dimension]
    return lambda at: factor @ (np.eye(p) + (at @ basis).reshape(p, p)) @ factor.T, dimension


def rounding_of(x: Array) -> Array:
    """How far rounding can move, in each coordinate, a point computed from the rows."""
    return np.asarray(ROUNDING_MARGIN * UNIT_ROUNDOFF * np.abs(x).max(axis=0))


def whole_numbers(n: int, p: int, seed: int = 0) -> Array:
    """Heavy-tailed rows in integers, so that shifts, differences and integer maps are exact."""
    return np.asarray(np.round(1000 * families.elliptical_points(n, p, seed)) + 0.0)


def whole_number_cases(rows_per_column: int) -> list[Case]:
    return [sized("student", whole_numbers(rows_per_column * p + 1, p)) for p in (2, 3, 5)]


def whole_number_search(rows_per_column: int) -> Search:
    def build(p: int, more: int, seed: int) -> Case:
        return Case(FOUND, whole_numbers(rows_per_column * p + more, p, seed))

    return lambda _: st.builds(build, st.integers(2, 4), st.integers(1, 20), st.integers(0, 99))


def on_hyperplane() -> list[Case]:
    """Rows on a hyperplane that misses the origin."""
    x = whole_numbers(30, 3)
    return [
        sized("line", np.array([[0.0, 1], [1, 3], [2, 5], [4, 9], [7, 15], [-3, -5]])),
        sized("constant-column", x * [1, 1, 0] + 7),
        sized("constant-sum", np.column_stack([x, 100 - x.sum(axis=1)])),
    ]


@dataclass(frozen=True)
class Variant:
    request: Callable[[Case], Request]  # With samples in rows.
    question: Callable[[Case], Question]  # Raises ValueError if there is no solution.
    easy: Case

    def _oriented(self, trial: Trial, request: Request) -> Request:
        x = oriented(request.arguments["x"], trial.settings)
        return replace(request, arguments={**request.arguments, "x": x})

    def ask(self, trial: Trial, case: Case) -> Answer:
        try:
            question = self.question(case)
        except (ValueError, ConvergenceError) as error:
            raise NotJudgedError(str(error)) from None
        require_resolvable(question.floor)
        return pose(trial, replace(question, request=self._oriented(trial, question.request)))

    def solves(
        self,
        id: str,
        statement: str,
        hint: str,
        frozen: Callable[[], Iterable[Case]],
        search: Search | None = None,
    ) -> Property:
        def measure(trial: Trial, case: Case) -> Measurement:
            return self.ask(trial, case).solves_equation()

        return Property(
            id=id, statement=statement, hint=hint, measure=measure, frozen=frozen, search=search
        )

    def respects(
        self,
        id: str,
        statement: str,
        hint: str,
        frozen: Callable[[], Iterable[Case]],
        change: Callable[[Case], tuple[Case, Array | None]],
    ) -> Property:
        """`change` gives the changed case, and the map that the shape should follow, if any."""

        def measure(trial: Trial, case: Case) -> Measurement:
            changed, mixing = change(case)
            before, after = self.ask(trial, case), self.ask(trial, changed)
            what = "the distance from the fit before the change, carried along,"
            measurements = [after.agrees_with(before, what, mixing)]
            if before.solves_equation().ratio <= 1:  # This also covers a returned centre.
                measurements.append(after.solves_equation())
            return worst(measurements)

        return Property(id=id, statement=statement, hint=hint, measure=measure, frozen=frozen)

    def refuses(
        self,
        id: str,
        what: str,
        frozen: Callable[[], Iterable[Case]],
        holds: Callable[[Case], bool],
    ) -> Property:
        """`holds` confirms that a case, perhaps a reduced one, is still as `what` says."""

        def measure(trial: Trial, case: Case) -> Measurement:
            if not holds(case):
                raise NotJudgedError(f"the input is not {what}")
            request = self._oriented(trial, self.request(case))
            return expect_refusal(trial, request, what, f"it was given {what}")

        hint = "Check the input, stop on the whitened residual, and raise if that stays large."
        statement = f"It refuses {what}."
        return Property(
            id=id, statement=statement, hint=hint, measure=measure, frozen=frozen, tier="all"
        )

    def catalogue(self, *own: Property) -> Catalogue:
        """The variant's own properties, between those that all variants have."""
        spoiled = self.easy.x.copy()
        spoiled[1, 1] = np.nan
        properties = (
            answers_at_all(self.easy, self.request),
            *own,
            self.respects(
                "row-order",
                "The order of the rows does not matter.",
                "Is the first or last row skipped?",
                lambda: [self.easy],
                _reversed,
            ),
            self.respects(
                "overall-units",
                "Multiplying all of the data by a number leaves the shape alone.",
                "Is a tolerance or an epsilon absolute?",
                lambda: with_units(self.easy, (-40, -27, 27), every_column=True),
                change_units,
            ),
            leaves_input_alone(self.ask, self.easy),
            self.refuses(
                "non-finite-input",
                "data with NaN",
                lambda: [replace(self.easy, name="one-nan", x=spoiled)],
                lambda case: bool(np.isnan(case.x).any()) and len(case.x) > case.x.shape[1] + 2,
            ),
        )
        return Catalogue(properties=properties, diagnose=diagnose)

    def affine_properties(self, data: Callable[[], Iterable[Case]]) -> tuple[Property, Property]:
        def mapped() -> list[Case]:
            random = np.random.RandomState(0)
            return [
                replace(c, per_column=families.integer_basis(c.x.shape[1], random)) for c in data()
            ]

        return (
            self.respects(
                "affine-equivariance",
                "Mapping the rows by an invertible A maps the shape S to A S Aᵀ.",
                "Does the iteration add a ridge, or stop on a test that depends on coordinates?",
                mapped,
                apply_map,
            ),
            self.respects(
                "column-units",
                "Changing the units of a column changes only its row and column of the shape.",
                "Does a pseudo-inverse or the stopping rule ignore a column in small units?",
                lambda: [c for base in data() for c in with_units(base, (-30, -7, 7, 30))],
                change_units,
            ),
        )

    def translation_property(self, data: Callable[[], Iterable[Case]]) -> Property:
        def shifted() -> list[Case]:
            return [replace(c, per_column=1e5 * np.arange(1, c.x.shape[1] + 1)) for c in data()]

        return self.respects(
            "translation",
            "Shifting every row by one vector leaves the shape alone.",
            "Does it start from the origin and stop early, or not centre at all?",
            shifted,
            lambda case: (replace(case, x=case.x + case.per_column), None),
        )


def with_units(case: Case, exponents: Iterable[int], *, every_column: bool = False) -> list[Case]:
    """Units that are powers of two, which change no digit."""
    changed = (np.arange(case.x.shape[1]) == 1) | every_column
    return [
        replace(case, name=f"{case.name}-times-2^{k}", per_column=np.where(changed, 2.0**k, 1.0))
        for k in exponents
    ]


def change_units(case: Case) -> tuple[Case, Array]:
    assert case.per_column is not None
    return replace(case, x=case.x * case.per_column), np.diag(case.per_column)


def apply_map(case: Case) -> tuple[Case, Array]:
    assert case.per_column is not None
    return replace(case, x=case.x @ case.per_column.T), case.per_column


def _reversed(case: Case) -> tuple[Case, None]:
    per_row = None if case.per_row is None else case.per_row[::-1]
    return replace(case, x=case.x[::-1], per_row=per_row), None
