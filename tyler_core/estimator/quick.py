"""The quick solver: Tyler's iteration with long steps, for ordinary data and stacks of them.

It never refuses. Where it cannot vouch for an answer it says so, and the careful solver decides.
It does not guard against overflow either: a row lost that way leaves the trace of Σ w z z† short
of p, so the iteration does not converge. Leading axes, if any, run over the members of a stack.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tyler_core.estimator.existence import leak_bound
from tyler_core.estimator.triangles import cholesky, inverse, product
from tyler_core.linalg import UNIT_ROUNDOFF, Array, adjoint

# Rows (..., m, p) and their weights (..., m), a block at a time.
Blocks = Callable[[], Iterable[tuple[Array, Array]]]

# Below this tolerance, rounding in a pass may hide the residual.
LEAST_TOLERANCE = 1e-13
_MAX_PASSES = 100
# Newton's method is quicker, and safer, where the objective is flatter than this.
_LEAST_GAP = 1e-3
# The curvature met along the steps can only overstate the gap. Allow for this factor.
_GAP_MARGIN = 3.0
# Below this residual the iteration is nearly linear.
_NEAR = 0.5
_SEEDS = 8


@dataclass(frozen=True)
class Attempt:
    """`whitener` is the inverse of the factor. It means nothing where `solved` is false."""

    whitener: Array
    residual: Array
    iterations: Array
    solved: Array


def solve_quickly(
    blocks: Blocks, probe: tuple[Array, Array], count: int, center: Array, tol: float
) -> Attempt:
    """Try for Tyler's shape of `count` rows. The `probe` is a fair few of them, or all."""
    rows, weights = probe
    size, p = rows.shape[-2:]
    with np.errstate(all="ignore"):
        start = _diagonal_start(rows)
        if size < count:
            shares = weights * (p / weights.sum(axis=-1, keepdims=True))
            rough = _iterate(lambda: [(rows, shares)], start, size, tol=p / size**0.5)
            start = np.where(rough.solved[..., None, None], rough.whitener, start)
        if p < count == size < 2 * p and (weights == weights[..., :1]).all():
            attempt = _solve_dual(rows, start, tol)
        else:
            attempt = _iterate(blocks, start, count, tol)
        return replace(attempt, solved=attempt.solved & _is_well_linked(probe, center, attempt))


def _diagonal_start(rows: Array) -> Array:
    n, p = rows.shape[-2:]
    return np.asarray(np.eye(p, dtype=rows.dtype) * n / (np.ones(n) @ np.abs(rows))[..., None])


def _whiten(rows: Array, whitener: Array) -> tuple[Array, Array]:
    """Whitened rows, laid out as columns for long inner loops, and their squared lengths."""
    columns = product(whitener, rows.mT)
    # The small constant lets zero rows through, and shrinks those whose squares underflow.
    return columns, np.einsum("...ij,...ij->...j", columns, columns.conj()).real + 1e-290


def _moment(blocks: Iterable[tuple[Array, Array]], whitener: Array) -> Array:
    """Σ w z z† over the whitened unit rows z."""
    total = None
    for rows, weights in blocks:
        columns, squares = _whiten(rows, whitener)
        columns *= np.sqrt(weights / squares)[..., None, :]
        part = columns @ columns.mT.conj()
        total = part if total is None else total + part
    return np.asarray(total)


def _iterate(blocks: Blocks, whitener: Array, count: int, tol: float) -> Attempt:
    """In whitened coordinates, move the shape to I + t(M − I). Tyler's step has t = 1.

    The best t is the inverse of the curvature. That is measured along each step and used for the
    next (Barzilai and Borwein, 1988), and its least value stands in for the gap.
    """
    p, stack = whitener.shape[-1], whitener.shape[:-2]
    identity = np.eye(p)
    # Keeps a singular M from stopping a whole stack. Being a multiple of I, it moves no solution.
    base = identity * (1 + 1e-12 * p)
    order = p + (1 if np.iscomplexobj(whitener) else 2)
    expected = max(p / order * (1 - p / count), 0.25)
    curvature = gap = np.full(stack, expected)[()]
    passes = np.zeros(stack, dtype=int)[()]
    active = np.ones(stack, dtype=bool)[()]
    previous, before, length = None, np.inf, 1 / curvature
    for _ in range(_MAX_PASSES):
        error = _moment(blocks(), whitener) - identity
        flat = error.reshape(*stack, -1)
        square = np.vecdot(flat, flat).real
        if previous is not None:
            measured = (1 - np.vecdot(previous, flat).real / before) / length
            curvature = _where(active & (before < _NEAR**2), measured, expected)
            gap = _where(curvature < gap, curvature, gap)
        residual = square**0.5
        passes = passes + active
        solved = (residual <= tol * gap / _GAP_MARGIN) & (gap >= _LEAST_GAP)
        active = ~solved & (gap >= _LEAST_GAP) & (residual < np.inf)
        if not active.any():
            break
        # Any t up to 1/residual keeps the shape positive definite.
        length = _where(residual < 0.9 * curvature, 1 / curvature, 0.9 / residual)
        length = _where(length > 1, length, 1.0)
        if stack:
            step = np.where(
                active[..., None, None], base + length[..., None, None] * error, identity
            )
        else:
            step = base + length * error
        whitener = product(inverse(cholesky(step)), whitener)
        previous, before = flat, square
    return Attempt(whitener, residual, passes, solved)


def _where(condition: Any, yes: Any, no: Any) -> Any:
    """`np.where`, without its cost for a single number."""
    stacked = isinstance(condition, np.ndarray)
    return np.where(condition, yes, no) if stacked else yes if condition else no


def _solve_dual(rows: Array, start: Array, tol: float) -> Attempt:
    """With n < 2p rows, solve in the n − p dimensions orthogonal to the columns (the Gale dual).

    The shape is Σ d² x x† for the row scales d that make all leverages p/n. The dual rows then have
    leverages 1 − p/n under the scales 1/d. The dual is smaller, and its gap p/(n − p) times wider.
    """
    n, p = rows.shape[-2:]
    rows = rows / np.sqrt(_whiten(rows, start)[1])[..., None]
    dual = np.linalg.qr(rows, mode="complete").Q[..., p:].copy()
    shares = np.full(n, 1 - p / n)
    # An error in the dual shape grows by at most √(p/(n − p)) on the way back.
    found = _iterate(lambda: [(dual, shares)], _diagonal_start(dual), n, tol * (n / p - 1) ** 0.5)
    scales = np.sqrt(_whiten(dual, found.whitener)[1])
    triangle: Any = np.linalg.qr(rows * scales[..., None], mode="r")
    whitener = inverse(triangle.mT * np.sign(triangle.diagonal(0, -2, -1).real)[..., None, :])
    error = _moment([(rows, 1 - shares)], whitener) - np.eye(p)
    residual = np.linalg.norm(error, axis=(-2, -1))
    return Attempt(whitener, residual, found.iterations, found.solved & (residual <= tol))


def _is_well_linked(probe: tuple[Array, Array], center: Array, attempt: Attempt) -> Array:
    """A short form of `existence.is_linked`, that also shuns data which are nearly split.

    A few seeds are linked to the first, and the rows to the seeds. If the linked rows have more
    than the leak in every direction, they cannot all be on one side of a crowded subspace.
    """
    rows, weights = probe
    size, p = rows.shape[-2:]
    columns, squares = _whiten(rows, attempt.whitener)
    columns *= squares[..., None, :] ** -0.5
    # Rounding in a row, and in the centre taken from it, turns its direction by about this angle.
    blur = _whiten(np.abs(rows) + np.abs(center)[..., None, :], np.abs(attempt.whitener))[1]
    noise = 4 * UNIT_ROUNDOFF * np.sqrt(np.where(weights > 0, blur / squares, 0).max(axis=-1))
    leak = leak_bound(p, attempt.residual, noise)[..., None]
    bar = np.maximum(leak / weights, 1e-4 / p)
    picks = slice(None, None, max(size // _SEEDS, 1))
    overlaps = np.abs(adjoint(columns[..., picks]) @ columns) ** 2
    # Whichever of two rows is outside the subspace, the lighter one's bar bounds their overlap.
    links = overlaps > np.maximum(bar[..., picks, None], bar[..., None, :])
    first = links.sum(axis=-1).argmax(axis=-1)[..., None, None]
    seeds = np.take_along_axis(links[..., picks], first, axis=-2)
    linked = weights * (seeds @ links)[..., 0, :]
    least = linked.sum(axis=-1) - (p - 1) - p**0.5 * attempt.residual
    if not (least > 0.25).all():
        moment = (columns * linked[..., None, :]) @ adjoint(columns)
        least = np.linalg.eigvalsh(np.nan_to_num(moment, posinf=0, neginf=0))[..., 0]
    return np.asarray(least > leak[..., 0])
