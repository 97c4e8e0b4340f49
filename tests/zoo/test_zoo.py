"""The correct implementations are correct, by closed forms alone."""

import numpy as np
import pytest

from tests.zoo.correct import CORRECT

ROWS = np.array([[1, 0], [1, 1], [1, 2]])
SHAPE = np.array([[3, 3], [3, 4]])


@pytest.mark.parametrize("name", CORRECT)
@pytest.mark.parametrize("units", [(1, 1), (1e-12, 1e12)])
def test_closed_form(name, units):
    shape = CORRECT[name](ROWS * units) / np.outer(units, units)
    # The promised residual of 1e-6, over this instance's gap of 1/2.
    np.testing.assert_allclose(3 * shape / shape[0, 0], SHAPE, rtol=2e-6)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([[1, 0], [1, 1]], "too few"),
        ([[1, 1], [2, 2], [3, 3], [1, 0]], "subspace"),
        ([[1, 0], [2, 0], [1, 1], [1, 2]], "boundary"),
        ([[1, 0], [2, 0], [0, 1], [0, 2]], "no unique"),
        # Rounding turns this boundary case into a nearby one that has an estimator.
        ([[7, 0, 0, 0], [-4, 0, 3, 7], [1, 7, 5, -6], [2, 0, 0, 4], [0, 0, -1, 0]], "subspace"),
        ([[1, 0], [1, 1], [1, np.nan]], "NaN"),
    ],
)
def test_careful_refuses(rows, reason):
    with pytest.raises(ValueError, match=reason):
        CORRECT["careful"](rows)
