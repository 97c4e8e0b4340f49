"""Enclose Tyler's estimator: a small gradient and a positive curvature trap the minimiser.

The witness is an invertible matrix A, which stands for the shape (A†A)⁻¹.
"""

import math
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat

from tyler_certificates.checker import vectors
from tyler_certificates.checker.arithmetic import (
    Array,
    Bracket,
    ball,
    blocks,
    bracket,
    identity,
    product,
    real_form,
    require,
    scatter,
    squared_lengths,
    to_flint,
)
from tyler_certificates.checker.data import Points, Rows
from tyler_certificates.checker.eigenvalues import Symmetric, proved_ceiling, root
from tyler_certificates.checker.fields import Field
from tyler_certificates.checker.maps import vector_map


@dataclass(frozen=True, eq=False)
class Enclosure:
    """The estimator exists, is unique, and is within `radius` of the transform's shape."""

    transform: Array
    gradient: arb
    curvature: arb
    radius: arb
    objective: arb


def read_transform(rows: Rows, stated: Field) -> Array:
    return real_form(stated.integer_matrix(rows.p, rows.p * rows.parts), rows.parts)


def whitened(rows: Rows, transform: Array) -> vectors.Vectors:
    return vectors.directions(product(rows.numerators, transform.T), rows.parts)


def enclose(points: Points, witness: Field) -> Enclosure:
    rows = points.rows
    n, p = len(rows), rows.p
    require(n >= p, "there are fewer rows than columns")
    transform = read_transform(rows, witness["transform"])
    sample = witness["sample"].positions(points, n)
    determinant = abs(to_flint(transform).det())
    require(determinant != 0, "the transform is singular")
    curvature = (_least_variance(whitened(rows.take(sample), transform), witness) * p / n).lower()
    gradient, log_lengths = _gradient_and_log_lengths(rows, transform)
    root_two = arb(2).sqrt()
    require(root_two * gradient < curvature, "the gradient is too large for the curvature")
    radius = -(-root_two * gradient / curvature).log1p() / root_two
    objective = log_lengths * p / n - arb(determinant).log() * 2 / rows.parts
    return Enclosure(transform, gradient, curvature, radius, objective)


def _least_variance(sample: vectors.Vectors, witness: Field) -> arb:
    """A lower bound on Σ z†H²z − (z†Hz)² for traceless H of norm one.

    No term is negative, so a sample of the rows gives a bound for them all.
    """
    negated = Symmetric(-scatter(blocks(sample.entries), sample.parts), vectors.SQUARE_UNIT)
    floor = -proved_ceiling(negated, witness["negated_scatter_ceiling"])
    matrix = vector_map(sample)
    norm = root(proved_ceiling(matrix.traceless(), witness["expansion_ceiling"])) + matrix.error
    return floor - len(sample.entries) * sample.square_error - norm * norm


def _gradient_and_log_lengths(rows: Rows, transform: Array) -> tuple[arb, arb]:
    """An upper bound on |(p/n) Σ z z† − I|, and Σ log |Ax|², in one pass."""
    n, p = len(rows), rows.p
    moment, log_lengths = np.zeros_like(transform), -2 * _sum_of_logs(rows.denominators)
    for block in blocks(rows.numerators):
        images = product(block, transform.T)
        log_lengths += _sum_of_logs(squared_lengths(images))
        unit = vectors.directions(images, rows.parts)
        moment += scatter([unit.entries], rows.parts)
    deviation = p * moment - n * 4**vectors.BITS * identity(len(transform))
    norm = (arb((deviation * deviation).sum()) / rows.parts).sqrt() * ball(vectors.SQUARE_UNIT) / n
    return (norm + p * unit.square_error).upper(), log_lengths


def _sum_of_logs(integers: Array) -> arb:
    return math.prod(map(arb, integers), start=arb(1)).log()


def log_capacity(enclosure: Enclosure) -> Bracket:
    """By convexity the objective falls by at most the gradient times the distance."""
    fall = enclosure.gradient * enclosure.radius
    return bracket(enclosure.objective - fall, enclosure.objective, least=-math.inf)


def margin(rows: Rows, enclosure: Enclosure | None, normals: Field) -> Bracket:
    """The least sine within which some subspace of dimension k has kn/p of the rows."""
    low = arb(0) if enclosure is None else _least_margin(len(rows), rows.p, enclosure)
    return bracket(low, arb(1) if normals.is_null else _nearest_share(rows, normals), most=1.0)


def _least_margin(n: int, p: int, enclosure: Enclosure) -> arb:
    least = arb(1)
    for k in range(1, p):
        spread = (arb(k * (p - k)) / p).sqrt()
        slack = spread * (enclosure.curvature * spread - enclosure.gradient)
        least = least.min(slack * n / (2 * p * -(-k * n // p)))
    transform = arb_mat(to_flint(enclosure.transform))
    condition = _norm_above(transform) * _norm_above(transform.inv(nonstop=True))
    return root(least.lower()) / condition.upper() if condition.is_finite() else arb(0)


def _norm_above(matrix: arb_mat) -> arb:
    """The 32-norm of the singular values, which is a little above the largest."""
    power = (matrix.transpose() * matrix) ** 16
    return power.trace().upper().root(32)


def _nearest_share(rows: Rows, normals: Field) -> arb:
    n, p = len(rows), rows.p
    basis = normals.vectors(p - 1, p * rows.parts)
    squares, factor = vectors.projected_squares(rows.numerators, rows.parts, basis)
    # Python rounds a quotient of integers correctly, so the order is kept and one step up is safe.
    ratios = np.sort((squares / squared_lengths(rows.numerators)).astype(np.float64))
    share = -(-(p - len(basis)) * n // p)
    return root(math.nextafter(ratios[share - 1], math.inf) * factor)
