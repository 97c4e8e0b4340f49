"""Witnesses for eigenvalues, from an eigensolver or from a semidefinite program."""

import math
import warnings
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np

from tyler_certificates.checker.arithmetic import Array, identity
from tyler_certificates.checker.eigenvalues import Symmetric, is_surely_semidefinite
from tyler_certificates.checker.fields import fixed_point
from tyler_certificates.errors import UndecidedError

Solver = Literal["eig", "sdp"]

# An interior-point step costs about order⁶; a first-order step costs order³, but many are needed.
_LARGEST_FOR_CLARABEL = 36
MAX_SDP_ORDER = 210
_LARGEST_CEILING = 1e300


def require_practical(solver: str, order: int) -> None:
    if solver not in get_args(Solver):
        raise ValueError(f"solver must be 'eig' or 'sdp'; got {solver!r}")
    if solver == "sdp" and order > MAX_SDP_ORDER:
        raise ValueError(
            f"the semidefinite program would have order {order:,}, and above {MAX_SDP_ORDER} it "
            "takes minutes or hours; use --solver eig (in Python, solver='eig'), which proves "
            "the same bounds"
        )


def largest(matrix: Symmetric, solver: Solver) -> dict[str, Any]:
    """A ceiling on the eigenvalues, and a vector that nearly attains it."""
    order, size = len(matrix.integers), np.abs(matrix.integers).max()
    if size == 0:
        return {"ceiling": 0.0, "vector": np.eye(order)[0].tolist()}
    scaled = (matrix.integers / size).astype(np.float64)
    if solver == "eig":
        values, vectors = np.linalg.eigh(scaled)
        top, vector = float(values[-1]), vectors[:, -1]
    else:
        top, vector = _solve_program(scaled)
        top = _raise_until_true(matrix.integers, size, top)
    # Several times the room that the checker's factorisation needs, so that any BLAS will do.
    top += math.ldexp(order + 8, -48) * max(abs(top), 1.0)
    ceiling = Fraction(top) * size * matrix.unit
    if ceiling > _LARGEST_CEILING:
        raise UndecidedError("the eigenvalue is too large for a bracket of doubles")
    return {"ceiling": float(ceiling), "vector": vector.tolist()}


def second_largest(matrix: Symmetric, solver: Solver) -> dict[str, Any] | None:
    if len(matrix.integers) == 1:
        return None
    normal = np.array(largest(matrix, solver)["vector"])
    witness = largest(matrix.restricted(fixed_point(normal)), solver)
    if abs(normal @ witness["vector"]) > 0.5:  # The rest is zero, and any other vector will do.
        witness["vector"] = np.eye(len(normal))[np.abs(normal).argmin()].tolist()
    return {"normal": normal.tolist(), **witness}


def _solve_program(matrix: Array) -> tuple[float, Array]:
    """Minimise t with tI − G semidefinite. The dual is a mixture of top eigenvectors."""
    import cvxpy

    order = len(matrix)
    level = cvxpy.Variable()
    inequality = level * np.eye(order) - matrix >> 0
    options: dict[str, Any] = {"solver": cvxpy.CLARABEL}
    if order > _LARGEST_FOR_CLARABEL:
        options = {"solver": cvxpy.SCS, "eps": 1e-9, "max_iters": 5000}
    try:
        with warnings.catch_warnings(action="ignore"):  # An inaccurate answer is still a start.
            cvxpy.Problem(cvxpy.Minimize(level), [inequality]).solve(**options)
    except cvxpy.SolverError as error:
        raise UndecidedError(f"the semidefinite solver failed: {error}") from error
    if level.value is None:
        raise UndecidedError("the semidefinite solver gave no answer")
    dual = np.asarray(inequality.dual_value).reshape(order, order)
    column = dual @ dual[:, dual.diagonal().argmax()]
    return float(level.value), column / np.linalg.norm(column)


def _raise_until_true(integers: Array, size: int, level: float) -> float:
    """A solver's own optimum is usually a little too low."""
    slack = 1e-12
    while True:
        ceiling = math.ceil(Fraction(level + slack) * size)
        if is_surely_semidefinite(ceiling * identity(len(integers)) - integers):
            return level + slack
        slack *= 8
