"""Bounds on the two largest eigenvalues of an exact symmetric matrix."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import arb

from tyler_certificates.checker.arithmetic import Array, ball, gram, identity, require
from tyler_certificates.checker.fields import Field

_FACTOR_BITS = 55


@dataclass(frozen=True, eq=False)
class Symmetric:
    """The matrix `unit` × `integers`, with a positive unit."""

    integers: Array
    unit: Fraction

    def restricted(self, normal: Array) -> "Symmetric":
        """QGQ, where Q projects on the hyperplane orthogonal to a nonzero vector."""
        square, image = normal @ normal, self.integers @ normal
        cross = np.outer(normal, 2 * square * image - (normal @ image) * normal)
        factor = 2 * square**2
        return Symmetric(factor * self.integers - cross - cross.T, self.unit / factor)

    def quotient(self, left: Array, right: Array) -> arb:
        """The bilinear form at the unit vectors along two nonzero vectors."""
        lengths = arb((left @ left) * (right @ right)).sqrt()
        return ball(self.unit * (left @ self.integers @ right)) / lengths


def is_surely_semidefinite(matrix: Array) -> bool:
    """Whether the matrix is RRᵀ plus a diagonally dominant one. Any R will do, so we guess it."""
    order = len(matrix)
    excess = np.abs(matrix).max().bit_length() - 2 * _FACTOR_BITS
    # Rounding every entry down adds less than `order` to any eigenvalue.
    scaled = (matrix >> excess) - order * identity(order) if excess > 0 else matrix << -excess
    room = math.ldexp(order + 8, 2 * _FACTOR_BITS - 51)
    try:
        guess = np.linalg.cholesky(scaled.astype(np.float64) - room * np.eye(order))
    except np.linalg.LinAlgError:
        guess = np.zeros((order, order))
    rest = scaled - gram([guess.T.astype(np.int64)])
    return bool((2 * rest.diagonal() >= np.abs(rest).sum(axis=1)).all())


def proved_ceiling(matrix: Symmetric, stated: Field) -> arb:
    """The stated number, a hair larger, once no eigenvalue can be above it."""
    level = math.ceil(Fraction(stated.number()) / matrix.unit)
    gap = level * identity(len(matrix.integers)) - matrix.integers
    require(is_surely_semidefinite(gap), f"{stated.path} is not above the eigenvalues")
    return ball(level * matrix.unit)


def _direction(matrix: Symmetric, stated: Field) -> Array:
    vector = stated.vector(len(matrix.integers))
    require(vector.any(), f"{stated.path} is zero")
    return vector


def largest_eigenvalue(matrix: Symmetric, witness: Field) -> tuple[arb, arb]:
    vector = _direction(matrix, witness["vector"])
    return matrix.quotient(vector, vector), proved_ceiling(matrix, witness["ceiling"])


def second_eigenvalue(matrix: Symmetric, witness: Field) -> tuple[arb, arb]:
    """By Courant and Fischer: at least the least on a plane, at most the largest on a hyperplane.

    A matrix of order 1 is taken to have the second eigenvalue 0.
    """
    if len(matrix.integers) == 1:
        return arb(0), arb(0)
    first, other = _direction(matrix, witness["normal"]), _direction(matrix, witness["vector"])
    second = (first @ first) * other - (first @ other) * first
    require(second.any(), f"the vectors of {witness.path} are parallel")
    a, d = matrix.quotient(first, first), matrix.quotient(second, second)
    b = matrix.quotient(first, second)
    least = (a + d - root((a - d) * (a - d) + 4 * b * b)) / 2
    return least, proved_ceiling(matrix.restricted(first), witness["ceiling"])


def root(square: arb) -> arb:
    """The square root of the positive part."""
    return square.nonnegative_part().sqrt()
