"""Run the quick solver on everything, and the careful one on whatever it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from numbers import Real

import numpy as np

from tyler_core.errors import ConvergenceError, NoEstimatorError
from tyler_core.estimator.newton import solve_carefully
from tyler_core.estimator.observations import Member, Observations
from tyler_core.estimator.quick import LEAST_TOLERANCE, Attempt, solve_quickly
from tyler_core.estimator.result import Solution
from tyler_core.estimator.sample import BLOCK_ENTRIES, row_slices
from tyler_core.estimator.triangles import inverse
from tyler_core.linalg import Array

DEFAULT_TOLERANCE = 1e-9


def check_options(normalize: str, choices: tuple[str, ...], tol: float) -> None:
    if not (isinstance(normalize, str) and normalize in choices):
        raise ValueError(f"normalize must be one of {choices}; got {normalize!r}")
    if not (isinstance(tol, Real) and 0 <= tol < np.inf):
        raise ValueError(f"tol must be a finite number, zero or more; got {tol!r}")


@contextmanager
def naming(member: Member) -> Iterator[None]:
    """Say which member of a stack a failure belongs to."""
    try:
        yield
    except (NoEstimatorError, ConvergenceError) as error:
        if member:
            error.args = (f"x{list(member)}: {error}",)
            error.index = member
        raise


def solve(observations: Observations, tol: float) -> Solution:
    """Tyler's shape for a data set, or for each member of a stack."""
    *stack, n, p = observations.data.shape
    dtype = np.result_type(observations.data, observations.center)
    solution = Solution.blank(tuple(stack), p, dtype)
    solved = np.zeros(stack, dtype=bool)
    if tol >= LEAST_TOLERANCE and n > p:
        for members in _batches(tuple(stack), n * p):
            attempt = _attempt(observations[members], tol)
            solved[members] = attempt.solved
            solution.put(members, solution_from(attempt))
    if not solved.all():
        for member in map(tuple, np.argwhere(~solved).tolist()):
            with naming(member):
                solution.put(member, solve_carefully(observations[member].sample()))
    return solution


def solution_from(attempt: Attempt) -> Solution:
    with np.errstate(all="ignore"):
        factor = inverse(attempt.whitener)
    exponents = np.zeros(factor.shape[:-1], dtype=np.int32)
    return Solution(factor, exponents, attempt.residual, attempt.iterations)


def probe_stride(count: int, p: int) -> int:
    """Every so many rows give a good start at a small part of the cost of a pass."""
    stride = count // max(8 * p, 2048)
    # An odd stride does not fall into step with data that alternate.
    return stride | 1 if stride >= 4 else 1


def _batches(stack: Member, entries: int) -> Iterator[tuple[int | slice, ...]]:
    """Indices of as many members at a time as stay in cache."""
    size = 2 * BLOCK_ENTRIES // entries
    if size < 4 or prod(stack) <= 1:
        yield from np.ndindex(stack) if stack else [()]
        return
    axis = int(np.argmax(stack))
    for others in np.ndindex(stack[:axis] + stack[axis + 1 :]):
        for start in range(0, stack[axis], size):
            yield (*others[:axis], slice(start, start + size), *others[axis:])


def _attempt(observations: Observations, tol: float) -> Attempt:
    data, center, weights = observations.data, observations.center, observations.weights
    n, p = data.shape[-2:]
    is_shifted = center.any() or center.dtype != data.dtype

    def take(part: slice) -> tuple[Array, Array]:
        rows = data[..., part, :]
        return rows - center[..., None, :] if is_shifted else rows, weights[..., part] * scale

    with np.errstate(all="ignore"):
        scale = p / weights.sum(axis=-1, keepdims=True)
        stride = probe_stride(n, p)
        probe = take(slice(None, None, stride))
    if stride == 1 and n * p <= 4 * BLOCK_ENTRIES:
        return solve_quickly(lambda: [probe], probe, n, center, tol)
    return solve_quickly(lambda: map(take, row_slices(n, p)), probe, n, center, tol)
