"""Estimators that solve S = Σ w u(x† S⁻¹ x) x x† + ρI, where the weights w add up to one."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import solve_triangular

from tyler_core import NoEstimatorError
from tyler_core.linalg import Array, adjoint, hermitian_part, squared_lengths, unit_rows
from tyler_properties.kinds import balls, subspaces
from tyler_properties.kinds.case import Case, FactoredEstimate, Truth
from tyler_properties.kinds.gap import Coordinates, least_slope
from tyler_properties.kinds.kind import Kind
from tyler_properties.kinds.rounding import rounding_of_a_point, turning_floor
from tyler_properties.kinds.symmetry import Symmetry
from tyler_properties.kinds.verdict import Existence

# Enough for the plain iteration to settle at a gap of 0.005.
_MOST_STEPS = 6000
_SETTLED = 1e-12
# Where t·u(t) is sampled for its limits: far out, but where t¹⁰ does not yet overflow.
_DISTANCES = np.logspace(-10, 30, 41)
# How far rounding may part `weight` from `share`.
_SAME = 1e-6


class ScatterKind(Kind):
    """An estimator that solves S = Σ w u(x† S⁻¹ x) x x† + ρI, where the weights w add up to one.

    A subclass sets the attributes of `Kind`, and gives `weight` and `share`. The solver, the gap
    and the proofs follow from those. The methods that take `**arguments` get the scalar parameters
    by name. They should use plain arithmetic, since proofs call them with balls and with fractions.

    Attributes
    ----------
    is_strict : bool
        Whether data that hold exactly their share in a subspace never have an answer. That is
        so if t·u(t) never reaches its limit.

    Examples
    --------
    >>> from tyler_properties.kinds import AFFINE, ScatterKind
    >>> class Cauchy(ScatterKind):
    ...     name, symmetries, has_scale, is_strict = "cauchy", AFFINE, True, True
    ...
    ...     def weight(self, t, p):
    ...         return (p + 1) / (1 + t)
    ...
    ...     def share(self, k, p):
    ...         return (k + 1) / (p + 1)
    >>> kind = Cauchy()
    >>> case = kind.draw(20, 2)
    >>> kind.existence(case).verdict, kind.residual(case, kind.solve(case)) < 1e-9
    ('unique', True)
    """

    is_strict: ClassVar[bool] = False

    def weight(self, t: Any, p: int, **arguments: Any) -> Any:
        """u(t), for an array of squared distances t. The product t·u(t) must not fall."""
        return p / t

    def ridge(self, **arguments: Any) -> Any:
        """ρ. For a kind with no scale, S is taken at trace p."""
        return 0

    def share(self, k: Any, p: int, **arguments: Any) -> Any:
        """A subspace of dimension k < p must hold less than this share of the weight.

        With no ridge it is 1 − (p − k)/K, where t·u(t) rises to K. With a ridge it is k/K₀, where
        t·u(t) starts from K₀, and it is infinite if K₀ is zero or the kind has no scale.
        """
        return k / p

    def require_consistent(self) -> None:
        """Proofs trust `share` and `is_strict`, so both are compared with what `weight` implies."""
        case = self.smoke(is_complex=False)
        names = [each.name for each in self.parameters]
        for values in product(*(each.choices(len(case.x)).values() for each in self.parameters)):
            scalars = self.scalars(case.with_arguments(**dict(zip(names, values, strict=True))))
            pulls = self._pulls(case.p, scalars)
            if self.ridge(**scalars):
                self._require_shares_with_ridge(case.p, scalars, start=pulls[0] * self.has_scale)
            else:
                self._require_shares(case.p, scalars, pulls)

    def _pulls(self, p: int, scalars: dict[str, float]) -> Array:
        """t·u(t). With no scale the rows count at unit length, as they do under Tyler's weight."""
        with np.errstate(all="ignore"):
            weights = self.weight(_DISTANCES, p, **scalars) if self.has_scale else p / _DISTANCES
            pulls = np.asarray(_DISTANCES * weights)
        if (pulls[1:] < pulls[:-1] * (1 - _SAME)).any():
            raise ValueError(
                f"kind {self.name}: t·u(t) falls, so the equation can have several solutions and "
                "`share` does not decide whether it has any; subclass Kind instead"
            )
        return pulls

    def _require_shares(self, p: int, scalars: dict[str, float], pulls: Array) -> None:
        limit = np.nanmax(pulls)
        is_level = pulls[-10] > limit * (1 - _SAME / 10)
        for k in range(p):
            stated, implied = float(self.share(k, p, **scalars)), 1 - (p - k) / limit
            if stated < implied - _SAME or (is_level and stated > implied + _SAME):
                raise ValueError(
                    f"kind {self.name}: share({k}, {p}) is {stated:.6g}, but t·u(t) rises to "
                    f"K = {limit:.6g}, so it must be 1 − (p − k)/K = {implied:.6g}"
                    + ("" if is_level else " or more")
                )
        if self.is_strict and (not self.has_scale or self._reaches_its_limit(p, scalars)):
            raise ValueError(f"kind {self.name}: t·u(t) reaches its limit, so is_strict is false")

    def _require_shares_with_ridge(self, p: int, scalars: dict[str, float], start: float) -> None:
        """S cannot collapse, and it can grow along a subspace only if t·u(t) starts above zero."""
        for k in range(p):
            stated = float(self.share(k, p, **scalars))
            implied = k / start if start > _SAME else np.inf
            if min(stated, implied) <= 1 and abs(stated - implied) > _SAME:
                raise ValueError(
                    f"kind {self.name}: share({k}, {p}) is {stated:.6g}, but with this weight and "
                    f"a ridge it must be {implied:.6g}"
                )

    def _reaches_its_limit(self, p: int, scalars: dict[str, float]) -> bool:
        """Floats reach every limit, so only a weight that keeps fractions exact can show this."""
        t = np.array([Fraction(10**4), Fraction(10**5)])
        with contextlib.suppress(TypeError, ValueError, ArithmeticError):
            near, far = t * self.weight(t, p, **{k: Fraction(v) for k, v in scalars.items()})
            return isinstance(far, Fraction) and near == far
        return False

    def pull(self, t: Any, p: int, **arguments: Any) -> Any:
        """If a centre is among the outputs, the rows about it have mean zero with these weights."""
        return self.weight(t, p, **arguments)

    def points(self, x: Array, center: Array | None) -> Array:
        """The vectors that the equation sums over."""
        return x if center is None else x - center

    def reference(self, case: Case) -> FactoredEstimate:
        """The solution, to rounding. The plain iteration serves until there is a better solver."""
        if (existence := self.existence(case)).verdict not in ("unique", "undecided"):
            raise NoEstimatorError(existence.proof or "no unique estimator")
        rows = self.terms(case, None)[0]
        estimate = FactoredEstimate(np.diag(np.abs(rows).max(axis=0)).astype(rows.dtype))
        for _ in range(_MOST_STEPS):
            if self.residual(case, estimate := self.step(case, estimate)) < _SETTLED:
                return estimate
        raise ValueError(f"the plain iteration did not settle in {_MOST_STEPS} steps")

    def scalars(self, case: Case) -> dict[str, float]:
        return {name: float(a) for name, a in case.arguments.items() if name != self.weights}

    def terms(self, case: Case, center: Array | None) -> tuple[Array, Array]:
        """The points that count, and their weights."""
        rows = self.points(case.x, center)
        weights = self._weights(case, len(rows))
        kept = (weights > 0) & (rows.any(axis=1) | self._counts_zero_rows)
        if not kept.any():
            raise NoEstimatorError("no row counts")
        weights = weights[kept] / weights.max()
        return rows if kept.all() else rows[kept], weights / weights.sum()

    def _weights(self, case: Case, count: int) -> Array:
        return case.arguments[self.weights] if self.weights else np.ones(count)

    @property
    def _counts_zero_rows(self) -> bool:
        return self.has_scale and Symmetry.ZERO_ROWS not in self.symmetries

    def whitened(self, rows: Array, factor: Array) -> Array:
        """Where lengths do not matter they are set to one, so that none overflows."""
        if self._counts_zero_rows:
            return np.asarray(solve_triangular(factor, rows.T, lower=True, check_finite=False).T)
        factor = factor / np.abs(factor).max()
        solved = solve_triangular(factor, unit_rows(rows).T, lower=True, check_finite=False)
        return unit_rows(solved.T)

    def moment(self, whitened: Array, weights: Array, factor: Array, case: Case) -> Array:
        """The right side of the equation, in the coordinates in which S is the identity."""
        p, scalars = len(factor), self.scalars(case)
        shares = weights * self.weight(squared_lengths(whitened), p, **scalars)
        moment = (whitened.T * shares) @ whitened.conj()
        if ridge := self.ridge(**scalars):
            if not self.has_scale:
                factor = factor / np.abs(factor).max()
                ridge *= np.linalg.norm(factor) ** 2 / p
            root = np.linalg.inv(factor)
            moment = moment + ridge * root @ adjoint(root)
        return np.asarray(moment if self.has_scale else moment * (p / moment.trace().real))

    def moment_at(self, case: Case, estimate: FactoredEstimate) -> Array:
        rows, weights = self.terms(case, estimate.center)
        return self.moment(self.whitened(rows, estimate.factor), weights, estimate.factor, case)

    def about_center(self, case: Case, estimate: FactoredEstimate) -> tuple[Array, Array]:
        """The whitened rows at their own lengths, and the factor that whitens them."""
        rows, factor = case.x - estimate.center, estimate.factor
        return solve_triangular(factor, rows.T, lower=True, check_finite=False).T, factor

    def _force(self, case: Case, whitened: Array) -> tuple[Array, float]:
        """What pulls the centre away, and how fast that falls as it follows."""
        rows = whitened[whitened.any(axis=1) | self._counts_zero_rows]
        pulls = self.pull(squared_lengths(rows), case.p, **self.scalars(case))
        return pulls @ rows / len(rows), float(pulls.mean())

    def residual(self, case: Case, estimate: FactoredEstimate) -> float:
        residual = np.linalg.norm(self.moment_at(case, estimate) - np.eye(case.p))
        if estimate.center is None:
            return float(residual)
        force = self._force(case, self.about_center(case, estimate)[0])[0]
        return float(np.hypot(residual, np.linalg.norm(force)))

    def step(self, case: Case, estimate: FactoredEstimate) -> FactoredEstimate:
        root = np.linalg.cholesky(hermitian_part(self.moment_at(case, estimate)))
        stepped = replace(estimate, factor=estimate.factor @ root)
        if estimate.center is None:
            return stepped
        whitened, factor = self.about_center(case, estimate)
        force, stiffness = self._force(case, whitened)
        return replace(stepped, center=estimate.center + factor @ force / stiffness)

    def solve(self, case: Case) -> Truth:
        solution = self.reference(case)
        return Truth(solution.factor, solution.center, gap=self.gap(case, solution))

    def gap(self, case: Case, solution: FactoredEstimate) -> float:
        """The unknowns are the change of the matrix and then, if there is one, of the centre."""
        rows, weights = self.terms(case, solution.center)
        coordinates, identity = self.coordinates(case), np.eye(case.p)
        if solution.center is None:
            whitened, shifts = self.whitened(rows, solution.factor), 0
        else:
            whitened = self.about_center(case, solution)[0]
            shifts = case.p * (2 if np.iscomplexobj(whitened) else 1)

        def imbalance(at: Array) -> Array:
            half = coordinates.matrix(at[: coordinates.order]) / 2
            shift = at[coordinates.order :].view(whitened.dtype) if shifts else 0
            moved = (whitened - shift) @ (identity - half).T
            moment = self.moment(moved, weights, solution.factor @ (identity + half), case)
            force = self._force(case, moved)[0].view(np.float64) if shifts else np.zeros(0)
            return np.concatenate([coordinates.of(moment - identity), force])

        return least_slope(imbalance, coordinates.order + shifts)

    def coordinates(self, case: Case) -> Coordinates:
        return Coordinates(case.p, is_complex=np.iscomplexobj(case.x), traceless=not self.has_scale)

    def floor(self, case: Case, estimate: FactoredEstimate, roundoff: float) -> float:
        floor = super().floor(case, estimate, roundoff)
        if Symmetry.SHIFTS not in self.symmetries:
            return floor
        # A target may whiten first and subtract afterwards, which rounds as a shift of each point.
        rows, error = self.terms(case, estimate.center)[0], rounding_of_a_point(case.x, roundoff)
        return floor + turning_floor(estimate.factor, rows, error)

    def spread(self, case: Case, truth: Truth) -> Array:
        return self.points(case.x, truth.center)

    def existence(self, case: Case) -> Existence:
        if len(self.points(case.x, None)) > subspaces.MOST_ROWS:
            return Existence("undecided")
        scalars = {name: Fraction(value) for name, value in self.scalars(case).items()}
        limits = [self.share(Fraction(k), case.p, **scalars) for k in range(case.p)]
        rows = self.points(subspaces.exactly(case.x), None)
        weights = self._weights(case, len(rows))
        kept = (weights > 0) & (subspaces.nonzero(rows) | self._counts_zero_rows)
        return subspaces.decide(rows[kept], weights[kept], limits, is_strict=self.is_strict)

    def exact_shape(self, matrix: Array) -> Array:
        """What `read` makes of the matrix, in balls."""
        return balls.hermitian_part(matrix)

    def residual_bounds(self, case: Case, values: Sequence[Array]) -> tuple[float, float] | None:
        named = dict(zip(self.outputs, values, strict=True))
        center = named.get("center")
        rows = self.points(case.x, center)
        if rows.size > balls.MOST_ENTRIES:
            return None
        weights = self._weights(case, len(rows))
        kept = (weights > 0) & (rows.any(axis=1) | self._counts_zero_rows)
        scalars = {name: balls.exact(value) for name, value in self.scalars(case).items()}
        with balls.precision():
            points = self.points(balls.of(case.x), None if center is None else balls.of(center))
            return balls.scatter_residual(
                points[kept],
                weights[kept],
                self.exact_shape(named["matrix"]),
                lambda t: self.weight(t, case.p, **scalars),
                self.ridge(**scalars),
                has_scale=self.has_scale,
                pull=None if center is None else lambda t: self.pull(t, case.p, **scalars),
            )
