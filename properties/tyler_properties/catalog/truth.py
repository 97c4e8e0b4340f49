"""The right answer for a data set, how hard it is to find, and how far rounding can move it."""

import functools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tyler_core import ConvergenceError, tyler, whitened_expansion
from tyler_core.linalg import UNIT_ROUNDOFF, Array, adjoint, unit_rows
from tyler_properties.gate.model import NotJudgedError

# LAPACK's test suite accepts an error of up to 30 times what rounding alone would explain.
ROUNDING_MARGIN = 30

# Where rounding alone may move the residual this far, right and wrong look alike.
LARGEST_FLOOR = 0.05

# The limits of ordinary data, which is all that tier core holds.
_ORDINARY_CONDITION = 1e3
_ORDINARY_DATA_CONDITION = 1e5
_ORDINARY_GAP = 0.02
_ORDINARY_DIMENSION = 30
_ORDINARY_MAGNITUDE = 1e15  # Units of 1e12, times entries of up to 1e3.

# For Lanczos, which only large data need. The error in the gap is about its square.
_GAP_TOLERANCE = 1e-3

# Below this gap, the usual cap of 100 steps no longer reaches full accuracy.
_SLOW_GAP = 0.25
_PLAIN_UNITS = 1e5


@dataclass(frozen=True, eq=False)
class Truth:
    factor: Array
    gap: float  # 1 − σ², the least curvature of the objective at the solution.
    hardship: str | None  # What makes the data hard, or None if they are ordinary.
    owners: tuple[str, ...] = ()  # See RefusalError.

    @classmethod
    def of(cls, rows: Array, factor: Array, gap: float) -> Self:
        return cls(factor, gap, hardship_of(rows, factor, gap), _owners(rows, gap))

    @property
    def matrix(self) -> Array:
        return np.asarray(self.factor @ adjoint(self.factor))

    @functools.cached_property
    def floor(self) -> float:
        return rounding_floor(self.factor)

    def turning_floor(self, rows: Array, error: Array) -> float:
        """What an error of this size in each coordinate of the centre can add to the residual.

        An error δ turns a whitened row z by up to |L⁻¹δ| / |z|, and each row enters the residual
        twice, with weight p/n.
        """
        if not error.any():
            return 0.0
        whitening = np.linalg.inv(self.factor)
        lengths = np.linalg.norm(rows / error.max() @ whitening.T, axis=1)
        turns = np.linalg.norm(np.abs(whitening) @ (error / error.max())) / lengths
        return 2 * len(whitening) * float(turns.mean())

    def distance_allowance(self, residual: float) -> float:
        """The largest distance from the solution at which the residual can be this small.

        Along a unit geodesic the curvature starts at `gap` or more and decays no faster than
        exp(−√2 t), so the slope at distance t is at least gap · (1 − exp(−√2 t)) / √2.
        """
        if math.sqrt(2) * residual >= self.gap:
            raise NotJudgedError("the gap is too small for the declared accuracy to fix a shape")
        return -math.log1p(-math.sqrt(2) * residual / self.gap) / math.sqrt(2)


def rounding_floor(factor: Array) -> float:
    """The whitened residual that rounding alone can cause in a solution with this factor.

    Rounding each entry changes a matrix with unit diagonal by at most p·u in the Frobenius norm,
    and whitening multiplies that by at most its condition number.
    """
    condition = np.linalg.cond(unit_rows(factor)) ** 2
    return float(ROUNDING_MARGIN * len(factor) * UNIT_ROUNDOFF * condition)


def require_resolvable(floor: float) -> float:
    if not floor <= LARGEST_FLOOR:
        raise NotJudgedError("rounding alone could explain any answer")
    return floor


def truth_of(rows: Array) -> Truth:
    """Raises NotJudgedError unless the rows have a unique estimator that doubles can hold."""
    truth = _solve(rows.tobytes(), rows.shape, rows.dtype)
    if isinstance(truth, str):
        raise NotJudgedError(truth)
    return truth


@functools.lru_cache(maxsize=1024)
def _solve(entries: bytes, shape: tuple[int, int], dtype: np.dtype[np.generic]) -> Truth | str:
    rows = np.frombuffer(entries, dtype).reshape(shape)
    try:
        solution = tyler(rows, tol=0)
        require_resolvable(rounding_floor(solution.factor))
        gap = 1 - whitened_expansion(rows, solution.matrix, tol=_GAP_TOLERANCE) ** 2
    except (ConvergenceError, NotJudgedError, ValueError) as error:
        return str(error)
    return Truth.of(rows, solution.factor, gap)


def hardship_of(rows: Array, factor: Array, gap: float) -> str | None:
    n, p = rows.shape
    sizes = np.abs(rows).max(axis=1)
    if not sizes.all():
        return "zero rows"
    if sizes.max() > _ORDINARY_MAGNITUDE or sizes.min() < 1 / _ORDINARY_MAGNITUDE:
        return "extreme scales"
    if p > _ORDINARY_DIMENSION:
        return "high dimension"
    if n <= p:
        return "as few rows as columns"
    if gap < _ORDINARY_GAP:
        return "data near the existence boundary"
    if np.linalg.cond(factor) > _ORDINARY_CONDITION:
        return "ill-conditioned data"
    # Past this, the sample covariance is no longer a safe place to start the iteration.
    if np.linalg.cond(rows) > _ORDINARY_DATA_CONDITION:
        return "rows of very different lengths"
    return None


def _owners(rows: Array, gap: float) -> tuple[str, ...]:
    sizes = np.abs(rows).max(axis=1)
    topics = {
        "sparse-columns": ((rows == 0).mean(axis=0) > 0.5).any(),
        "slow-convergence": gap < _SLOW_GAP,
        "overall-units": not 1 / _PLAIN_UNITS < sizes.max() < _PLAIN_UNITS,
    }
    return tuple(topic for topic, applies in topics.items() if applies)
