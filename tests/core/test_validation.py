import numpy as np
import pytest

from tyler_core.validation import as_data, as_definite

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[1, 2], [3, np.nan]], "NaN at row 1, column 1"),
        ([[1, -np.inf], [3, 4]], "an infinity at row 0, column 1"),
        ([[1, 2], [complex(0, np.nan), 4]], "NaN at row 1, column 0"),
        ([1, 2, 3], r"shape \(3,\)"),
        (np.zeros((3, 0)), r"shape \(3, 0\)"),
        (np.zeros((2, 3, 2)), r"must have shape \(n, p\),"),
        ([[1, 2], [3]], "rectangular array of numbers"),
        ([["1", "2"]], "rectangular array of numbers"),
        ([[10**400]], "rectangular array of numbers"),
        (np.ma.masked_equal([[1, 2]], 2), "masked entries"),
    ],
)
def test_bad_data(x, message):
    with pytest.raises(ValueError, match=message):
        as_data(x)


def test_data_become_double_precision():
    assert as_data([[True, False]]).dtype == as_data([[10**30, 1]]).dtype == np.float64
    assert as_data(np.ones((2, 3, 2), np.complex64), stacked=True).dtype == np.complex128


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 2], [2, 1]], "not positive definite"),
        ([[1, 1], [1, 1]], "not positive definite"),
        ([[1, 0], [0, 0]], "diagonal is not positive"),
        ([[1e-300, 1e300], [1e300, 1e-300]], "not positive definite"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
        ([[1, 0.5j], [0.5j, 1]], "not Hermitian"),
        ([[1, np.nan], [0, 1]], "NaN at row 0, column 1"),
        ([[1, 0, 0], [0, 1, 0]], r"shape \(2, 3\)"),
        (1.0, r"shape \(\)"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises(ValueError, match=message):
        as_definite(matrix, "shape")


def test_rounding_asymmetry_is_averaged_in_any_units():
    matrix = as_definite([[1e-200, 0.5], [0.5 + 2e-7, 1e200]], "shape")
    assert matrix[0, 1] == matrix[1, 0] == pytest.approx(0.5 + 1e-7, rel=1e-12)
