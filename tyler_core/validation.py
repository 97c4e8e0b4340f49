"""Turn what a caller passes into finite double-precision arrays, or say what is wrong with it."""

import numpy as np
from numpy.typing import ArrayLike

from tyler_core.linalg import Array, adjoint, hermitian_part, unit_diagonal

# Far above the asymmetry of a product formed in single precision, far below a mistake.
_ASYMMETRY_LIMIT = 1e-5


def as_numbers(values: ArrayLike, name: str) -> Array:
    """A float64 or complex128 array, which may share memory with `values`."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; remove or fill them first")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufcO":
            raise TypeError(f"its dtype is {array.dtype}")
        return array.astype(np.complex128 if np.iscomplexobj(array) else np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from error


def require_finite(array: Array, name: str) -> None:
    """Name the first NaN or infinity in an array of two or more dimensions."""
    finite = np.isfinite(array)
    if finite.all():
        return
    place = np.unravel_index(np.argmin(finite), array.shape)
    *member, row, column = map(int, place)
    raise ValueError(
        f"{name}{member or ''} has {'NaN' if np.isnan(array[place]) else 'an infinity'} "
        f"at row {row}, column {column} (counting from 0)"
    )


def as_data(x: ArrayLike, *, stacked: bool = False, name: str = "x") -> Array:
    """Finite samples in rows: (n, p), or (..., n, p) if `stacked`."""
    data = as_numbers(x, name)
    if data.ndim < 2 or (data.ndim > 2 and not stacked) or data.shape[-1] == 0:
        expected = "(n, p) or (..., n, p)" if stacked else "(n, p)"
        raise ValueError(
            f"{name} must have shape {expected}, with samples in rows and p >= 1; "
            f"it has shape {data.shape}"
        )
    require_finite(data, name)
    return data


def as_definite(matrix: ArrayLike, name: str, order: int | None = None) -> Array:
    """A Hermitian positive definite matrix, with any asymmetry from rounding averaged away."""
    square = as_numbers(matrix, name)
    if square.ndim != 2 or square.size == 0 or square.shape != (order or len(square),) * 2:
        expected = f"({order}, {order})" if order else "(p, p)"
        raise ValueError(f"{name} must have shape {expected}; it has shape {square.shape}")
    require_finite(square, name)
    if not (np.diagonal(square).real > 0).all():
        raise ValueError(f"{name} is not positive definite: its diagonal is not positive")
    with np.errstate(over="ignore", invalid="ignore"):
        scaled, _ = unit_diagonal(square)
    if not np.isfinite(scaled).all():
        raise ValueError(f"{name} is not positive definite")
    if np.abs(scaled - adjoint(scaled)).max() > _ASYMMETRY_LIMIT:
        raise ValueError(f"{name} is not {'Hermitian' if np.iscomplexobj(square) else 'symmetric'}")
    try:
        np.linalg.cholesky(hermitian_part(scaled))
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} is not positive definite") from None
    return hermitian_part(square)
