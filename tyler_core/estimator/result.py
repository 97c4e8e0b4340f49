"""What a fit returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tyler_core.linalg import Array, adjoint, hermitian_part

SMALLEST_NORMAL = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, eq=False)
class TylerResult:
    """An estimate of shape. For a stack, each field gains the stack's leading axes.

    Attributes:
        factor: Lower triangular, with matrix = factor @ factor†. It keeps twice as many digits
            of the short axes as `matrix` can.
        residual: The norm of the defining equation at the whitened rows.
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
        """The estimate as a dense matrix. Raises ValueError if its entries are out of range."""
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = hermitian_part(self.factor @ adjoint(self.factor))
        diagonal = np.einsum("...ii->...i", matrix).real
        if not (np.isfinite(matrix).all() and (diagonal >= SMALLEST_NORMAL).all()):
            raise ValueError(
                "the entries of the matrix are beyond the range of float64; "
                "use .factor, or change the units of the columns"
            )
        return matrix
