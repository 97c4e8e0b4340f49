"""Send a question whose answer is a shape matrix, and take the reply apart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from tyler_core import factor_distance
from tyler_core.geometry import cholesky_factor
from tyler_core.linalg import Array, adjoint, hermitian_part
from tyler_properties.catalog.truth import Truth
from tyler_properties.gate.model import (
    REFUSED,
    Measurement,
    NotJudgedError,
    RefusalError,
    ViolationError,
)
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Trial, require_arrays
from tyler_properties.targets.calls import Reply, Request


@dataclass(frozen=True)
class Question:
    request: Request
    truth: Truth
    residual: Callable[..., float]  # Takes the outputs of the request, in order.
    floor: float  # What rounding adds to the declared accuracy.
    hardship: str | None
    rows: Array | None = None  # Rows whose Tyler estimator about the origin is the answer.


@dataclass(frozen=True)
class Answer:
    """A positive definite matrix from the target, in our conventions."""

    matrix: Array
    factor: Array
    asymmetry: float
    residual: float
    allowance: float  # On the residual: the declared accuracy plus the rounding floor.
    truth: Truth
    reply: Reply

    @property
    def distance_allowance(self) -> float:
        return self.truth.distance_allowance(self.allowance)

    def solves_equation(self) -> Measurement:
        return Measurement("the whitened residual", self.residual, self.allowance)

    def matches(self, factor: Array, what: str) -> Measurement:
        distance = factor_distance(self.factor, factor)
        return Measurement(f"the distance from {what}", distance, self.distance_allowance)

    def agrees_with(self, other: "Answer", what: str, mixing: Array | None = None) -> Measurement:
        """Each may be off by its own allowance. `mixing` maps the other's data to this one's."""
        factor = other.factor if mixing is None else mixing @ other.factor
        allowance = self.distance_allowance + other.distance_allowance
        return Measurement(what, factor_distance(self.factor, factor), allowance)


def oriented(x: Array, settings: Settings) -> Array:
    """Samples in rows, turned the way that the target takes them."""
    if np.iscomplexobj(x) and not settings.complex:
        raise NotJudgedError("complex data is not declared")
    if x.shape[1] < settings.min_dimension:
        raise NotJudgedError(f"p is below the declared least dimension, {settings.min_dimension}")
    return x.T if settings.samples == "columns" else x


def output_shapes(request: Request, p: int) -> list[tuple[int, ...]]:
    return [(p,) if name == "center" else (p, p) for name in request.outputs]


def in_convention(matrix: Array, settings: Settings) -> Array:
    """Convert between Σ x x† and the target's convention, in either direction."""
    return matrix.conj() if settings.conjugate else matrix


def definite_factor(matrix: Array) -> tuple[Array, float]:
    """The Cholesky factor of the Hermitian part, and the whitened norm of what is left over."""
    if not matrix.any():
        raise ViolationError("it returned all zeros")
    try:
        factor = cholesky_factor(hermitian_part(matrix))
    except np.linalg.LinAlgError:
        factor = np.full_like(matrix, np.nan)
    if not np.isfinite(factor).all():
        raise ViolationError("it returned a matrix that is not positive definite")
    half = solve_triangular(factor, matrix - hermitian_part(matrix), lower=True, check_finite=False)
    skew = solve_triangular(factor, adjoint(half), lower=True, check_finite=False)
    return factor, float(np.linalg.norm(skew))


def pose(trial: Trial, question: Question) -> Answer:
    """Raises RefusalError or ViolationError unless the target returns a usable shape."""
    trial.admit(question.hardship)
    reply = trial.send(question.request)
    call = trial.calls[-1]
    call.rows, call.expected = question.rows, in_convention(question.truth.matrix, trial.settings)
    call.allowance = trial.settings.accuracy + question.floor
    call.wrong = True  # Until it is seen to be right.
    how = trial.refusal(reply)
    if how is None:
        try:
            answer = _read(trial, question, reply)
        except ViolationError:
            if trial.caveat(reply) is None:
                raise
        else:
            call.residual, call.wrong = answer.residual, not answer.residual <= answer.allowance
            if not call.wrong or trial.caveat(reply) is None:
                return answer
    raise RefusalError(
        how or trial.caveat(reply) or "", excuse=question.hardship, owners=question.truth.owners
    )


def _read(trial: Trial, question: Question, reply: Reply) -> Answer:
    call, p = trial.calls[-1], len(question.truth.factor)
    *others, matrix = require_arrays(reply, *output_shapes(question.request, p))
    matrix = in_convention(matrix, trial.settings)
    factor, asymmetry = definite_factor(matrix)
    if not asymmetry <= call.allowance:
        raise ViolationError(f"it returned a matrix that is not symmetric (by {asymmetry:.1e})")
    call.answer = hermitian_part(matrix)
    residual = question.residual(*others, call.answer)
    return Answer(matrix, factor, asymmetry, residual, call.allowance, question.truth, reply)


def expect_refusal(trial: Trial, request: Request, hardship: str, reason: str) -> Measurement:
    """The input has no answer, so anything but a refusal is wrong."""
    trial.admit(hardship)
    reply = trial.send(request)
    if trial.refusal(reply) or trial.caveat(reply):
        return REFUSED
    returned = "a matrix" if reply.values else "nothing"
    if any(np.isnan(value).any() for value in reply.values):
        returned = "NaN"
    raise ViolationError(f"it returned {returned} and did not refuse, although {reason}")
