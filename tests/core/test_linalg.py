import numpy as np
import pytest
from scipy import linalg

from tests.core.oracles import heavy_tailed
from tyler_core.linalg import (
    hermitian_function,
    log_lengths,
    quadratic_forms,
    scatter,
    times_power_of_two,
    unit_rows,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("size", [5e-324, 1e-160, 1, 1e160, 4e307])
@pytest.mark.parametrize("phase", [1, 1j])
def test_lengths_at_any_size(size, phase):
    rows = np.array([[3 * size, 4 * size * phase], [0, 0]])
    np.testing.assert_allclose(unit_rows(rows), [[0.6, 0.8 * phase], [0, 0]], rtol=1e-15)
    np.testing.assert_allclose(unit_rows(rows[:1]), [[0.6, 0.8 * phase]], rtol=1e-15)
    np.testing.assert_allclose(log_lengths(rows), [np.log(5) + np.log(size), -np.inf])


def test_a_power_of_two_that_would_overflow():
    assert times_power_of_two(np.array([3j * 2.0**-1000]), np.array(2000)) == 3j * 2.0**1000


def test_complex_stacks_follow_the_x_x_dagger_convention():
    rows = heavy_tailed((2, 5, 3), np.random.default_rng(0), is_complex=True)
    matrix = scatter(rows)
    np.testing.assert_allclose(matrix[1], sum(np.outer(x, x.conj()) for x in rows[1]))
    expected = [(x.conj() @ matrix[1] @ x).real for x in rows[1]]
    np.testing.assert_allclose(quadratic_forms(rows, matrix)[1], expected)
    np.testing.assert_allclose(hermitian_function(matrix, np.sqrt)[1], linalg.sqrtm(matrix[1]))
