"""Distances and polynomials, against closed forms and quadrature."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import fractional_matrix_power
from scipy.stats import chi2

from tyler_core import sample_shape
from tyler_core.robust import (
    flatten,
    gaussian_moments,
    mahalanobis_error,
    mahalanobis_norm,
    total_variation,
    unflatten,
)


def test_mahalanobis_norm_against_the_matrix_root():
    rng = np.random.default_rng(0)
    covariance, matrix = sample_shape(4, 100, rng=rng), rng.standard_normal((4, 4))
    root = fractional_matrix_power(covariance, -0.5)
    assert mahalanobis_norm(matrix, covariance) == pytest.approx(
        np.linalg.norm(root @ matrix @ root)
    )


def test_mahalanobis_error_is_relative_and_does_not_overflow():
    assert mahalanobis_error(np.diag([1e-20, 1e20]), np.diag([4e-20, 5e20])) == pytest.approx(5)
    assert mahalanobis_error(np.eye(2), np.diag([1e200, 0])) == pytest.approx(1e200)
    with pytest.raises(ValueError, match="shape"):
        mahalanobis_error(np.eye(2), np.eye(3))


@pytest.mark.parametrize("d", [1, 2, 3, 200])
@pytest.mark.parametrize("a", [1e-12, 0.9, 1.001, 2, 1e3])
def test_total_variation_of_multiples(d, a):
    crossing = d * np.log(a) / (1 - 1 / a)
    expected = abs(chi2.cdf(crossing, d) - chi2.cdf(crossing / a, d))
    assert total_variation(np.eye(d), a * np.eye(d)) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("variances", [(2, 0.5), (3, 0.9), (0.1, 1.5)])
def test_total_variation_in_the_plane(variances):
    """Along each ray the two densities cross at most once, so the radial integral is closed."""
    ratio = np.prod(variances) ** -0.5

    def along(angle):
        q = np.cos(angle) ** 2 / variances[0] + np.sin(angle) ** 2 / variances[1]
        crossing = max(np.log(ratio) / (q - 1), 0)
        outer = np.exp(-crossing) - ratio / q * np.exp(-q * crossing)
        return abs(outer) + abs(1 - ratio / q - outer)

    expected = quad(along, 0, np.pi / 2, limit=500)[0] / np.pi
    assert total_variation(np.eye(2), np.diag(variances)) == pytest.approx(expected, rel=1e-6)


def test_total_variation_of_equals():
    assert total_variation(np.eye(3), np.eye(3)) == 0


def test_flattening_by_hand():
    matrix = np.array([[1.0, 2], [2, 3]])
    assert flatten(matrix) == pytest.approx([1, 2 * 2**0.5, 3])
    assert unflatten(flatten(matrix)) == pytest.approx(matrix)


def test_moments_by_hand():
    assert gaussian_moments(np.array([[1, 2], [2, -3]]), np.array([[2, 0.5], [0.5, 1]])) == (1, 51)
