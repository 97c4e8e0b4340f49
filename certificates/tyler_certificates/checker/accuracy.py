"""The distance from a candidate matrix to the enclosed estimator."""

import numpy as np
from flint import arb

from tyler_certificates.checker.arithmetic import (
    Array,
    Bracket,
    bracket,
    gram,
    product,
    real_form,
    require,
)
from tyler_certificates.checker.data import Rows
from tyler_certificates.checker.eigenvalues import root
from tyler_certificates.checker.estimator import Enclosure
from tyler_certificates.checker.fields import Field


def hermitian_part(candidate: Rows) -> tuple[Array, bool]:
    """A positive multiple of S + S† in real form, and whether S differs from S†."""
    matrix = real_form(candidate.over_one_denominator()[0], candidate.parts)
    return matrix + matrix.T, bool((matrix != matrix.T).any())


def congruent(transform: Array, matrix: Array) -> Array:
    return product(product(transform, matrix), transform.T)


def distance(enclosure: Enclosure, candidate: Array, parts: int, stated_frame: Field) -> Bracket:
    """The frame V makes both shapes nearly diagonal, and there the distance can be read off."""
    frame = stated_frame.integer_matrix(len(candidate), len(candidate))
    ours, our_error = _near_diagonal(gram([frame.T]))
    theirs, their_error = _near_diagonal(
        congruent(frame, congruent(enclosure.transform, candidate))
    )
    logs = [(a / b).log() for a, b in zip(theirs, ours, strict=True)]
    mean = sum(logs) / len(logs)
    length = root(sum((value - mean) * (value - mean) for value in logs))
    # The real form of a complex matrix has every eigenvalue twice.
    doubling = arb(parts).sqrt()
    error = (our_error + their_error) / doubling + enclosure.radius
    return bracket(length / doubling - error, length / doubling + error)


def _near_diagonal(matrix: Array) -> tuple[list[arb], arb]:
    """The diagonal, and a bound on the distance to it. Shows that the matrix is definite."""
    require((matrix.diagonal() > 0).all(), "the candidate or the frame is not positive definite")
    diagonal = [arb(entry) for entry in matrix.diagonal()]
    pairs = zip(*np.triu_indices(len(matrix), 1), strict=True)
    squares = (arb(matrix[i, j] ** 2) / (diagonal[i] * diagonal[j]) for i, j in pairs)
    skew = root(2 * sum(squares, start=arb(0)))
    require(skew < 1, "the frame does not make the matrices nearly diagonal")
    return diagonal, skew / (1 - skew)
