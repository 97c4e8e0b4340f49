"""Exact decisions about subspaces: whether one is crowded by rows, or shrunk by operators."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

import tyler_certificates as certificates
from tyler_core.linalg import Array
from tyler_properties.kinds.verdict import Existence

_MOST_COPIES = 5000
_MOST_COORDINATES = 8
# The work grows as this product, and takes a few seconds here.
_MOST_OPERATIONS = 5e7
MOST_ROWS = 150_000  # With few columns, it is the fractions themselves that take as long.

_fractions = np.frompyfunc(Fraction, 1, 1)


def exactly(x: Array) -> Array:
    """Fractions, with a last axis for the real and the imaginary part."""
    parts = (x.real, x.imag) if np.iscomplexobj(x) else (x,)
    return np.asarray(_fractions(np.stack(parts, axis=-1)))


def nonzero(rows: Array) -> Array:
    return np.asarray((rows != 0).any(axis=(1, 2)))


def _certificate(rows: Array) -> certificates.ExistenceCertificate:
    entries = [[tuple(z) if len(z) == 2 else z[0] for z in row] for row in rows.tolist()]
    return certificates.certify_existence(entries, margin=False)


def decide(rows: Array, weights: Array, limits: Sequence[Any], *, is_strict: bool) -> Existence:
    """Whether each subspace of dimension k holds less than the share `limits[k]` of the weight.

    With `is_strict`, there is no answer at the limit itself.
    """
    n, p = rows.shape[:2]
    live = nonzero(rows)
    if not live.any():
        return Existence("infeasible", "No estimator exists: no row has both weight and direction.")
    if min(limits[1:], default=2) > 1 and live.all():
        return Existence("unique", "A unique estimator exists: no subspace can be crowded.")
    if n * p**2 > _MOST_OPERATIONS:
        return Existence("undecided")
    exact = np.asarray(_fractions(weights))
    if all(limit == Fraction(k, p) for k, limit in enumerate(limits)) and live.all():
        common = math.lcm(*(weight.denominator for weight in exact))
        counts = [int(weight * common) for weight in exact]
        divisor = math.gcd(*counts)
        counts = [count // divisor for count in counts]
        if sum(counts) <= max(n, _MOST_COPIES):
            return _by_kings_theorem(np.repeat(rows, counts, axis=0), repeated=sum(counts) > n)
    # The subspace that breaks Tyler's rule most is the one likely to break another.
    certificate = _certificate(rows)
    candidates = [(0, ()), *((s.dimension, s.rows) for s in certificate.subspaces)]
    for k, members in candidates:
        inside = ~live
        inside[list(members)] = True
        held = exact[inside].sum() / exact.sum()
        if inside.any() and k < p and (held > limits[k] or (is_strict and held == limits[k])):
            return Existence(
                "infeasible" if held > limits[k] else "approximate_only",
                f"No estimator exists: a subspace of dimension {k} holds {float(held):.1%} of the "
                f"weight, and must hold less than {float(limits[k]):.1%}.",
            )
    lenient = all(limit >= Fraction(k, p) for k, limit in enumerate(limits))
    if certificate.verdict == "unique" and lenient and live.all() and len(set(exact)) == 1:
        return Existence("unique", "A unique estimator exists.")
    return Existence("undecided")


def _by_kings_theorem(rows: Array, *, repeated: bool) -> Existence:
    certificate = _certificate(rows)
    if certificate.verdict == "unique":
        return Existence("unique", "A unique estimator exists.")
    proof = certificate.explain().splitlines()[0]
    if repeated:
        proof += " Each row counts in proportion to its weight."
    verdict: Any = certificate.verdict
    return Existence(verdict, proof)


def _rank(matrix: Array) -> int:
    """Exact. A complex matrix has half the rank of its real form."""
    if np.iscomplexobj(matrix):
        return _rank(np.block([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]])) // 2
    entries = [fmpq(*value.as_integer_ratio()) for value in matrix.ravel().tolist()]
    return int(fmpq_mat(*matrix.shape, entries).rank())


def is_flat(x: Array) -> bool:
    """Whether the rows lie on a hyperplane, which need not pass through the origin."""
    if x.size * x.shape[1] > _MOST_OPERATIONS / 10:
        return False
    return bool(_rank(np.column_stack([x, np.ones(len(x))])) <= x.shape[1])


def _image_dimension(operators: Array) -> int:
    return _rank(np.hstack(list(operators)))


def decide_scaling(operators: Array) -> Existence:
    """Look for a subspace of dimension k that the operators map into one of at most kn/p."""
    r, n, p = operators.shape
    if operators.size * max(n, p) > _MOST_OPERATIONS / 100:
        return Existence("undecided")
    if _rank(operators.reshape(r * n, p)) < p or _image_dimension(operators) < n:
        return Existence("infeasible", "No balancing exists: Φ(I) or Φ*(I) is exactly singular.")
    if r == n and not operators[~np.eye(n, dtype=bool)].any():
        vectors = operators[np.arange(n), np.arange(n)]
        verdict, proof = _by_kings_theorem(exactly(vectors), repeated=False)
        return Existence(verdict, f"This is Tyler's problem for the operators' rows. {proof}")
    found = Existence("undecided")
    for k in range(1, p if p <= _MOST_COORDINATES else 1):
        for columns in map(list, itertools.combinations(range(p), k)):
            size = _image_dimension(operators[:, :, columns])
            facts = f"the operators map a subspace of dimension {k} into one of dimension {size}"
            if size * p < k * n:
                return Existence(
                    "infeasible", f"No balancing exists: {facts}, below {k * n / p:g}."
                )
            reached = np.asarray(operators[:, :, columns].any(axis=(0, 2)))
            is_tight = size * p == k * n and reached.sum() == size
            if is_tight and not _splits(operators, reached, np.isin(np.arange(p), columns)):
                proof = f"No balancing exists: {facts}, and that pair has no complement."
                found = Existence("approximate_only", proof)
    return found


def _splits(operators: Array, rows: Array, columns: Array) -> bool:
    """Whether X B − A Y = C can be solved for all the block triangles [[A, C], [0, B]] at once.

    A balanced map that takes a subspace into one of the same relative dimension takes their
    orthogonal complements into each other too, so its coupling blocks can be removed.
    """
    equations, sides = [], []
    for operator in operators:
        top, bottom = operator[rows], operator[~rows]
        first, coupling, second = top[:, columns], top[:, ~columns], bottom[:, ~columns]
        on_x, on_y = np.kron(np.eye(len(top)), second.T), np.kron(first, np.eye(second.shape[1]))
        equations.append(np.hstack([on_x, -on_y]))
        sides.append(coupling.reshape(-1, 1))
    system = np.vstack(equations)
    return _rank(np.hstack([system, np.vstack(sides)])) == _rank(system)
