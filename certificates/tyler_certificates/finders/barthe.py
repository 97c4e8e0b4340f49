"""Barthe's (1998) criterion as a linear program over all bases: a cross-check, not a proof."""

import math
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from tyler_certificates.checker.arithmetic import Array, rank
from tyler_certificates.checker.data import Rows

MAX_SUBSETS = 3000
MAX_COLUMNS = 12
# The program is scaled so that a positive optimum is near one; the solver is good to 1e-8.
_ZERO = 1e-6


def is_small(n: int, p: int) -> bool:
    return p <= MAX_COLUMNS and math.comb(n, p) <= MAX_SUBSETS


def linear_program_verdict(rows: Rows) -> str:
    """Weigh the bases so that every point has the share p/n, and the least weight is largest."""
    import cvxpy

    n, p = len(rows), rows.p
    subsets = map(list, combinations(range(n), p))
    bases = [s for s in subsets if rank(rows.numerators[s], rows.parts) == p]
    if not bases:
        return "infeasible"
    members = np.array([np.isin(range(n), basis) for basis in bases])
    weights = cvxpy.Variable(len(bases), nonneg=True)
    shares: Any = members.T.astype(float) @ weights == len(bases) * p / n
    program = cvxpy.Problem(cvxpy.Maximize(cvxpy.min(weights)), [shares])
    program.solve(solver=cvxpy.CLARABEL)
    if program.status == cvxpy.INFEASIBLE:
        return "infeasible"
    if program.status != cvxpy.OPTIMAL:
        return "undecided"
    if program.value < _ZERO:
        return "approximate_only"
    return "unique" if _is_connected(members) else "non_unique"


def _is_connected(members: Array) -> bool:
    """Whether single exchanges with the first basis join all the points."""
    changed = members != members[0]
    exchanges = changed[changed.sum(axis=1) == 2].astype(int)
    return bool(connected_components(exchanges.T @ exchanges)[0] == 1)
