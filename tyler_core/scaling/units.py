"""Take the units out of a map's rows and columns, exactly, by powers of two."""

import numpy as np

from tyler_core.linalg import Array, times_power_of_two
from tyler_core.scaling.maps import CompletelyPositiveMap
from tyler_core.scaling.precision import largest_exponents

# Magnitudes within this many bits of each other count as alike.
_ALIKE = 16


def _fit_exponents(exponents: Array, present: Array) -> tuple[Array, Array]:
    """Row and column terms whose sums fit the present exponents in least squares."""
    counts = np.maximum(present.sum(axis=1), 1)
    shares = present / counts[:, None]
    row_means = (shares * exponents).sum(axis=1)
    laplacian = np.diag(present.sum(axis=0)) - present.T @ shares
    targets = (present * (exponents - row_means[:, None])).sum(axis=0)
    columns = np.linalg.lstsq(laplacian, targets, rcond=1e-10)[0]
    return np.rint(row_means - shares @ columns).astype(int), np.rint(columns).astype(int)


def equilibrate(phi: CompletelyPositiveMap) -> tuple[CompletelyPositiveMap, Array, Array]:
    """The map with entries near one, and the exponents taken from its rows and its columns.

    Dividing by the largest entries does not undo the units of a sparse map. A fit to all the
    magnitudes does, but is misled by rounding residue, so it is used only where it fits well.
    """
    present = np.asarray(phi.entries.any(axis=0))
    exponents = largest_exponents(phi.entries, 0)[0]
    masked = np.ma.masked_array(exponents, ~present)
    rows = masked.max(axis=1).filled(0)
    columns = (masked - rows[:, None]).max(axis=0).filled(0)
    if np.ptp(rows) + np.ptp(columns) > _ALIKE:
        fitted_rows, fitted_columns = _fit_exponents(exponents, present)
        if np.ptp((exponents - fitted_rows[:, None] - fitted_columns)[present]) <= _ALIKE:
            rows, columns = fitted_rows, fitted_columns
    entries = times_power_of_two(phi.entries, -rows[:, None] - columns)
    return phi.with_entries(entries), rows, columns
