"""Random directions, shapes and elliptical samples, always from an explicit generator."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tyler_core.geometry import cholesky_factor, normalize_trace
from tyler_core.linalg import SMALLEST_NORMAL, Array, adjoint, unit_rows
from tyler_core.validation import as_definite

RadialLaw: TypeAlias = Literal["constant", "gaussian", "student", "cauchy"]


def sample_gaussian(
    size: tuple[int, ...], *, rng: np.random.Generator, is_complex: bool = False
) -> Array:
    """Independent normal entries of variance one, circular if complex."""
    if is_complex:
        return np.asarray((rng.standard_normal(size) + 1j * rng.standard_normal(size)) / 2**0.5)
    return rng.standard_normal(size)


def sample_sphere(n: int, p: int, *, rng: np.random.Generator, is_complex: bool = False) -> Array:
    """n Haar-random unit vectors, in rows."""
    return unit_rows(sample_gaussian((n, p), rng=rng, is_complex=is_complex))


def sample_unitary(p: int, *, rng: np.random.Generator, is_complex: bool = False) -> Array:
    """A Haar-random orthogonal or unitary matrix."""
    q, r = np.linalg.qr(sample_gaussian((p, p), rng=rng, is_complex=is_complex))
    return np.asarray(q * np.sign(np.diagonal(r)))


def sample_shape(
    p: int, condition: float, *, rng: np.random.Generator, is_complex: bool = False
) -> Array:
    """A shape of trace p with random axes and eigenvalues in geometric progression."""
    if not 1 <= condition < np.inf:
        raise ValueError(f"condition must be finite and at least 1; got {condition!r}")
    axes = sample_unitary(p, rng=rng, is_complex=is_complex)
    return normalize_trace((axes * np.geomspace(1, condition, p)) @ adjoint(axes))


def sample_elliptical(
    n: int,
    shape: ArrayLike,
    *,
    rng: np.random.Generator,
    radial: RadialLaw = "gaussian",
    df: float = 3.0,
) -> Array:
    """n rows r · shape^(1/2) · v, with v uniform on the sphere and r from the radial law.

    The rows are complex if `shape` is. `df` is for the Student law. Generators in the same
    state give the same directions under every law.
    """
    definite = as_definite(shape, "shape")
    rows = sample_gaussian((n, len(definite)), rng=rng, is_complex=np.iscomplexobj(definite))
    if radial == "constant":
        rows = unit_rows(rows)
    elif radial in ("student", "cauchy"):
        degrees = 1.0 if radial == "cauchy" else df
        if not 0 < degrees < np.inf:
            raise ValueError(f"df must be positive and finite; got {df!r}")
        # With a small df the draw can underflow to zero.
        squares = np.maximum(rng.chisquare(degrees, (n, 1)), SMALLEST_NORMAL)
        rows = rows / np.sqrt(squares / degrees)
    elif radial != "gaussian":
        raise ValueError(f"radial must be constant, gaussian, student or cauchy; got {radial!r}")
    return np.asarray(rows @ cholesky_factor(definite).T)
