"""Our own solvers."""

from tyler_core import tyler, tyler_step
from tyler_core.linalg import Array

step = tyler_step


def fit(x: Array) -> Array:
    return tyler(x).matrix


def fit_det(x: Array) -> Array:
    return tyler(x, normalize="det").matrix


def fit_normal(x: Array) -> Array:
    return tyler(x, normalize="normal").matrix
