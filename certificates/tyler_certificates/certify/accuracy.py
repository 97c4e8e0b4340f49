"""Prove how far a candidate matrix is from the true estimator."""

import dataclasses
from typing import Any

import numpy as np
from flint import arb_mat

from tyler_certificates.certificate import AccuracyCertificate
from tyler_certificates.certify.existence import enclose, map_order
from tyler_certificates.certify.subject import checking, exact_strings, subject_of
from tyler_certificates.checker import accuracy, estimator
from tyler_certificates.checker.arithmetic import Array, to_flint
from tyler_certificates.checker.data import Rows, exact_rows
from tyler_certificates.checker.fields import Field
from tyler_certificates.errors import UndecidedError
from tyler_certificates.finders import floats, frame, spectrum
from tyler_core.linalg import hermitian_part


def certify_accuracy(
    x: Any, candidate: Any = None, *, center: Any = None, solver: spectrum.Solver = "eig"
) -> AccuracyCertificate:
    """Bracket the distance from a candidate to Tyler's estimator for the rows of x.

    The distance is affine-invariant and ignores scale. `lower` proves a candidate wrong just as
    `upper` proves it right. x and `center` are as for `certify_existence`.

    Args:
        candidate: A positive definite p x p matrix, of which the Hermitian part is measured. By
            default it is the estimator itself, rounded to doubles at trace p.

    Raises:
        UndecidedError: The data have no unique estimator, or it could not be enclosed.
        ValueError: An input is malformed, or the candidate is not positive definite.
    """
    subject = subject_of(x, center)
    p = subject.points.rows.p
    matrix = None if candidate is None else exact_rows(candidate, "the candidate")
    if matrix is not None:
        if (len(matrix), matrix.p) != (p, p):
            raise ValueError(
                f"the candidate must have shape {(p, p)}, as the data have {p} columns; "
                f"it has shape {(len(matrix), matrix.p)}"
            )
        subject = dataclasses.replace(subject, points=subject.points.with_parts(matrix.parts))
    parts = subject.points.rows.parts
    spectrum.require_practical(solver, map_order(subject.points))
    witness, enclosure = enclose(subject, solver)
    if matrix is None:
        matrix = _rounded_estimate(enclosure.transform, parts)
    hermitian, is_skew = accuracy.hermitian_part(matrix.with_parts(parts))
    stated_frame = floats.as_strings(_frame(enclosure.transform, hermitian))
    with checking():
        distance = accuracy.distance(enclosure, hermitian, parts, Field(stated_frame))
        capacity = estimator.log_capacity(enclosure)
    certificate: AccuracyCertificate = subject.certificate(
        "accuracy",
        {"enclosure": witness, "frame": stated_frame},
        main=distance,
        log_capacity=capacity,
        symmetrized=is_skew,
        candidate=exact_strings(matrix),
    )
    return certificate


def _frame(transform: Array, candidate: Array) -> Array:
    relative = accuracy.congruent(transform, candidate)
    start = frame.quick_frame(relative)
    if frame.is_nearly_diagonal(accuracy.congruent(start, relative)):
        return start
    if not frame.is_definite(candidate):
        raise ValueError(
            "the candidate is not positive definite in exact arithmetic, so it is no shape and "
            "has no distance from the estimator"
        )
    return frame.careful_frame(relative, start)


def _rounded_estimate(transform: Array, parts: int) -> Rows:
    """(A†A)⁻¹ at trace p."""
    with checking():
        factor = arb_mat(to_flint(transform)).inv(nonstop=True)
        balls = factor * factor.transpose()
        table = np.array((balls * len(transform) / balls.trace()).tolist(), dtype=np.float64)
    if np.isfinite(table).all():
        shape = floats.joined(table[: len(table) // parts], parts).conj()
        estimate = exact_rows(hermitian_part(shape), "the estimate")
        if frame.is_definite(accuracy.hermitian_part(estimate)[0]):
            return estimate
    raise UndecidedError("the estimator is too ill conditioned to be rounded to doubles")
