"""Kind `scaling`: fit(operators) gives (left, right), with right @ A @ left† balanced.

The operators take the place of rows. The matrix of an answer is the one that left whitens, so it
follows a change of basis as Tyler's shape does.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from tyler_core import (
    KrausMap,
    NoEstimatorError,
    NotScalableError,
    scale_operator,
)
from tyler_core.expansion import least_contracted
from tyler_core.linalg import Array, adjoint, unit_rows
from tyler_properties import families
from tyler_properties.kinds import balls, subspaces
from tyler_properties.kinds.case import Case, FactoredEstimate, Truth, sized
from tyler_properties.kinds.kind import Family, Kind
from tyler_properties.kinds.rounding import ROUNDING_MARGIN
from tyler_properties.kinds.symmetry import AFFINE, EXCHANGEABLE, Symmetry
from tyler_properties.kinds.verdict import Existence

# The map of n vectors has n²p entries.
_MOST_VECTORS, _MOST_OWN_VECTORS = 64, 300

# Below this the least curvature is rounding, and the balancings are many.
_NO_GAP = 1e-9
_GAP_TOLERANCE = 1e-4  # For Lanczos, which only large maps need.


class Scaling(Kind):
    name = "scaling"
    equation = "the equations of a doubly balanced map"
    residual_name = "the imbalance ε of the scaled map"
    outputs: ClassVar[tuple[str, ...]] = ("left", "right")
    symmetries = AFFINE | EXCHANGEABLE | {Symmetry.ROW_SIGNS, Symmetry.ZERO_ROWS}
    is_slow = True
    ids = {  # noqa: RUF012
        "fixed-point": "balanced",
        "affine-equivariance": "scaling-equivariance",
        "many-solutions": "many-scalings",
    }

    @property
    def declarations(self) -> frozenset[str]:
        return frozenset({"complex", "equivariant", "field", "step"})

    def solve(self, case: Case) -> Truth:
        try:
            solution = scale_operator(KrausMap(case.x))
        except NotScalableError as error:
            if error.verdict == "beyond_precision":
                raise
            raise NoEstimatorError(str(error)) from None
        estimate = self.of_factors(solution.left, solution.right)
        gap = self.gap_of(solution.balanced.entries)
        return Truth(estimate.factor, others=estimate.others, gap=gap)

    def gap_of(self, balanced: Array) -> float:
        return 1 - least_contracted(KrausMap(balanced), _GAP_TOLERANCE)[0] ** 2

    def of_factors(self, left: Array, right: Array) -> FactoredEstimate:
        try:
            return FactoredEstimate(np.linalg.inv(left.conj()), others=(left, right))
        except np.linalg.LinAlgError:
            raise np.linalg.LinAlgError("a singular factor") from None

    def residual(self, case: Case, estimate: FactoredEstimate) -> float:
        operators, left, right = (a / np.abs(a).max() for a in (case.x, *estimate.others))
        try:
            return KrausMap(operators).scaled(left, right).balance
        except (ValueError, np.linalg.LinAlgError):  # The factors annihilate the map.
            return math.inf

    def existence(self, case: Case) -> Existence:
        existence = subspaces.decide_scaling(case.x)
        try:
            if existence.verdict == "undecided" and Scaling.solve(self, case).gap < _NO_GAP:
                return Existence("non_unique")
        except ValueError:
            pass
        return existence

    def residual_bounds(self, case: Case, values: Sequence[Array]) -> tuple[float, float] | None:
        with balls.precision():
            fits = case.x.size <= balls.MOST_ENTRIES
            return balls.scaling_imbalance(case.x, *values) if fits else None

    def step(self, case: Case, estimate: FactoredEstimate) -> FactoredEstimate:
        left, right = estimate.others
        right = KrausMap(case.x).scaled(left, right).output_normalizer() @ right
        gram = KrausMap(case.x).scaled(left, right).dual_of_identity()
        return self.of_factors(np.linalg.solve(np.linalg.cholesky(gram), left), right)

    def shapes(self, case: Case) -> list[tuple[int, ...]]:
        return [(case.p, case.p), (case.x.shape[1],) * 2]

    def read(self, values: Sequence[Array]) -> FactoredEstimate:
        return self.of_factors(*values)

    def write(self, estimate: FactoredEstimate) -> tuple[Array, ...]:
        return estimate.others

    def other_conventions(
        self, values: Sequence[Array], truth: Truth
    ) -> Iterator[tuple[str, Sequence[Array]]]:
        left, right = values
        yield "it balances right @ A @ left; return the adjoint of left", (adjoint(left), right)
        yield "it balances right† @ A @ left; return both adjoints", (adjoint(left), adjoint(right))

    def transformed(self, truth: Truth, mixing: Array, shift: Array | float = 0.0) -> Truth:
        left, right = truth.others
        others = (left @ np.linalg.inv(mixing).conj(), right)
        return replace(truth, factor=mixing @ truth.factor, others=others)

    def floor(self, case: Case, estimate: FactoredEstimate, roundoff: float) -> float:
        """Each side may be carried as a dense matrix, which squares its condition number."""
        conditions = sum(np.linalg.cond(unit_rows(adjoint(f))) ** 2 for f in estimate.others)
        return float(ROUNDING_MARGIN * sum(case.x.shape[1:]) * roundoff * conditions)

    def distance_allowance(
        self, case: Case, truth: Truth, tolerance: float, change: Symmetry | None
    ) -> float:
        """An imbalance ε on both sides leaves a gradient of at most 2ε√p in the Frobenius norm."""
        return super().distance_allowance(case, truth, 2 * case.p**0.5 * tolerance, change)

    def spread(self, case: Case, truth: Truth) -> Array:
        rows = case.x.reshape(-1, case.p)
        return np.asarray(rows[rows.any(axis=1)])

    def condition(self, truth: Truth) -> float:
        return max(float(np.linalg.cond(factor)) for factor in truth.others)

    def difficulty(self, case: Case) -> str | None:
        return "high dimension" if case.x.shape[1] > _MOST_VECTORS else None

    def draw(self, n: int, p: int, seed: int = 0, **options: Any) -> Case:
        """About n rows in all, in operators that are square, tall or wide."""
        height = (p, p + 1, max(p // 2, 1), 2 * p)[(n + seed) % 4]
        return Case("", _random_map(max(-(-n // height), 4), height, p, seed, **options))

    def build(self, n: int, p: int, seed: int = 0) -> Case:
        r, height = (n, 2) if p < 30 else (p, 3)
        rows, mixing = families.framed_points(r * height, p, seed)
        others = (np.linalg.inv(mixing), np.eye(height))
        return Case("", rows.reshape(r, height, p), truth=Truth(mixing, others=others, gap=0.2))

    def embed(self, rows: Array) -> Array | None:
        return _map_of_vectors(rows) if len(rows) <= _MOST_VECTORS else None

    def adopt(self, case: Case) -> Case:
        if case.x.ndim == 2 and len(case.x) <= _MOST_OWN_VECTORS:
            return case.with_x(_map_of_vectors(case.x))
        if case.x.ndim != 3:
            raise ValueError(
                f"kind scaling takes operators (r, n, p), or up to {_MOST_OWN_VECTORS} vectors"
            )
        return case

    def easy_cases(self) -> Sequence[Case]:
        maps = [_random_map(*size, df=None) for size in [(3, 2, 2), (4, 2, 3), (6, 6, 5)]]
        return [sized("whole", np.round(100 * operators) + 0.0) for operators in maps]

    def smoke(self, *, is_complex: bool) -> Case:
        return Case("", _random_map(5, 4, 3, condition=10, df=None, is_complex=is_complex))

    def families(self) -> Sequence[Family]:
        def of_vectors() -> list[Case]:
            rows = (families.integer_points(p, 2) for p in (2, 4, 5))
            return [sized("vectors", x) for x in map(_map_of_vectors, rows)]

        def lopsided() -> list[Case]:
            sizes = [(12, 17, 2), (12, 2, 17), (4, 1, 3), (4, 3, 1), (14, 33, 4)]
            x = _random_map(5, 4, 3)
            return [
                *(sized("random", _random_map(*size, df=None)) for size in sizes),
                replace(sized("random", _random_map(130, 257, 4, df=None)), tier="all"),
                *(sized(f"row-times-{k:g}", x * [[1], [k], [1], [1]]) for k in (1e-2, 1e-5, 1e9)),
                sized("operator-times-100", x * np.c_[[1, 100, 1, 1, 1]][:, :, None]),
                sized("operator-times-0.0001", x * np.c_[[1, 1e-4, 1, 1, 1]][:, :, None]),
                sized("one-side-balanced", np.eye(3)[[0, 1, 2, 0, 0, 1, 0, 2]].reshape(4, 2, 3)),
            ]

        def skew_symmetric() -> list[Case]:
            """A skew-symmetric matrix of odd size is singular."""
            maps = (np.round(10 * _random_map(r, n, n, df=None)) for r, n in [(4, 3), (7, 5)])
            return [sized("skew-symmetric", x - x.mT + 0.0) for x in maps]

        return [
            Family("tyler-maps", "It balances maps of vectors: Tyler's problem.", of_vectors),
            Family("lopsided-maps", "It balances maps with very unlike sides or parts.", lopsided),
            Family(
                "singular-spans",
                "It balances operators with no invertible combination.",
                skew_symmetric,
            ),
        ]

    def unanswerable_cases(self) -> Sequence[Case]:
        x = np.round(10 * _random_map(4, 4, 4, df=None)) + 0.0
        rows, columns = np.indices((4, 4))
        return [
            sized("two-into-one", x * ((rows < 1) | (columns >= 2)) + 0.0),
            sized("three-into-two", x * ((rows < 2) | (columns >= 3)) + 0.0),
            sized("common-kernel", x[:, :, [0, 1, 2, 0]]),
            sized("common-cokernel", x[:, [0, 1, 2, 0]]),
            sized("too-few-operators", x[:1, :2]),
            sized("block-triangular", x * ((rows < 2) | (columns >= 2)) + 0.0),
            sized("block-diagonal", x * ((rows < 2) == (columns < 2)) + 0.0),
        ]


def _map_of_vectors(rows: Array) -> Array:
    """Kraus operators eᵢ xᵢᵀ, for which balancing is Tyler's problem."""
    return np.asarray(np.eye(len(rows))[:, :, None] * rows[:, None, :] + 0.0)


def _random_map(r: int, n: int, p: int, seed: int = 0, **options: Any) -> Array:
    """Whole numbers mix the output side, so that rounding to four decimals meets no tie."""
    rows = families.elliptical_points(r * n, p, seed, **options).reshape(r, n, p)
    mixed = 2 * rows + np.roll(rows, 1, axis=1) if n > 1 else 2 * rows
    return np.asarray(np.round(mixed, 4) + 0.0)


KIND = Scaling()
