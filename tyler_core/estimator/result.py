"""What a fit returns."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tyler_core.linalg import (
    SMALLEST_NORMAL,
    UNIT_ROUNDOFF,
    Array,
    adjoint,
    hermitian_part,
    unit_rows,
)

# Past this condition number of the factor, the dense matrix misses a short axis ten thousandfold.
_DENSE_CONDITION = 1e10


@dataclass(frozen=True)
class Solution:
    """A shape F F† at any scale, where row j of F is row j of `factor` times 2**exponents[j]."""

    factor: Array
    exponents: Array
    residual: Array
    iterations: Array

    @classmethod
    def blank(cls, stack: tuple[int, ...], p: int, dtype: DTypeLike) -> "Solution":
        """Room for the solutions of a stack."""
        factor, exponents = np.zeros((*stack, p, p), dtype), np.zeros((*stack, p), np.int32)
        return cls(factor, exponents, np.zeros(stack), np.zeros(stack, dtype=int))

    @property
    def progress(self) -> tuple[Any, Any]:
        """The residual and the number of iterations, as plain numbers unless for a stack."""
        if self.residual.ndim:
            return self.residual, self.iterations
        return float(self.residual), int(self.iterations)

    def __getitem__(self, member: tuple[int, ...]) -> "Solution":
        fields = self.factor, self.exponents, self.residual, self.iterations
        return Solution(*(field[member] for field in fields))

    def __setitem__(self, members: tuple[int | slice, ...], part: "Solution") -> None:
        self.factor[members], self.exponents[members] = part.factor, part.exponents
        self.residual[members], self.iterations[members] = part.residual, part.iterations


@dataclass(frozen=True, eq=False)
class TylerResult:
    """An estimate of shape. For a stack, each field gains the stack's leading axes.

    Attributes:
        factor: Lower triangular, with matrix = factor @ factor†. It keeps twice as many digits
            of the short axes as `matrix` can.
        residual: The norm of the error in the defining equation, at the whitened rows.
        iterations: The number of steps taken.
        center: The point from which directions were measured.
        dropped: Indices of the rows equal to the centre, which have no direction. For a stack,
            each is a tuple (*member, row).
    """

    factor: Array
    residual: Any
    iterations: Any
    center: Array
    dropped: tuple[Any, ...]

    @cached_property
    def matrix(self) -> Array:
        """The estimate as a positive definite matrix, with each entry right to rounding.

        Raises ValueError if the entries are beyond the range of float64, and warns if rounding
        them swamps the shortest axis. In both cases `factor` is still accurate.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = hermitian_part(self.factor @ adjoint(self.factor))
        diagonal = matrix.diagonal(0, -2, -1).real
        if not ((diagonal >= SMALLEST_NORMAL) & (diagonal < np.inf)).all():
            raise ValueError(
                "the entries of the matrix are beyond the range of float64; "
                "use .factor, or change the units of the data"
            )
        try:
            # This fails only if an axis is short enough to be at risk.
            np.linalg.cholesky(_lift_diagonal(matrix, -1))
        except np.linalg.LinAlgError:
            return self._keep_definite(matrix)
        return matrix

    def _keep_definite(self, matrix: Array) -> Array:
        widths = np.linalg.svd(unit_rows(self.factor), compute_uv=False)
        if (widths[..., 0] > _DENSE_CONDITION * widths[..., -1]).any():
            warnings.warn(
                "the shortest axis of this shape is lost when its entries are rounded to float64; "
                "use .factor, which keeps it",
                RuntimeWarning,
                stacklevel=4,
            )
        at_risk = widths[..., -1] ** 2 < 4 * matrix.shape[-1] * UNIT_ROUNDOFF
        return np.where(at_risk[..., None, None], _lift_diagonal(matrix, 1), matrix)


def _lift_diagonal(matrix: Array, sign: int) -> Array:
    """Move the diagonal by as much as rounding the entries can move an eigenvalue."""
    p = matrix.shape[-1]
    return np.asarray(matrix * (1 + sign * 4 * p * UNIT_ROUNDOFF * np.eye(p)))
