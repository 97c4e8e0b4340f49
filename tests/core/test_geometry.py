import numpy as np
import pytest
from scipy import linalg

from tests.core.oracles import mixing
from tyler_core import (
    affine_distance,
    factor_distance,
    frobenius_error,
    normalize_determinant,
    normalize_trace,
    operator_error,
    shape_distance,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[False, True], ids=["real", "complex"])
def factors(request):
    rng = np.random.default_rng(0)
    return mixing(4, 5, rng, request.param), 3 * mixing(4, 9, rng, request.param)


def test_metrics_match_their_definitions(factors):
    a, b = (factor @ factor.conj().T for factor in factors)
    logs = np.log(linalg.eigvalsh(a, b))
    error = np.eye(4) - linalg.sqrtm(a) @ np.linalg.inv(b) @ linalg.sqrtm(a)
    assert affine_distance(a, b) == pytest.approx(np.linalg.norm(logs))
    assert shape_distance(a, b) == pytest.approx(np.linalg.norm(logs - logs.mean()))
    assert factor_distance(*factors) == pytest.approx(shape_distance(a, b))
    assert operator_error(a, b) == pytest.approx(np.linalg.norm(error, 2))
    assert frobenius_error(a, b) == pytest.approx(np.linalg.norm(error))


def test_units_and_scale_cost_no_accuracy(factors):
    first, second = factors
    units = np.array([[1e-70], [1], [1e30], [1e70]])
    expected = pytest.approx(factor_distance(first, second), rel=1e-12)
    assert factor_distance(1e-200 * units * first, 1e200 * units * second) == expected
    assert shape_distance(*(units * f @ (units * f).conj().T for f in factors)) == expected


def test_very_distant_and_singular_shapes():
    expected = 2**0.5 * np.log(1e200)
    assert shape_distance(np.diag([1, 1e-200]), np.diag([1e-200, 1])) == pytest.approx(expected)
    singular = np.diag([1.0, 0])
    assert factor_distance(singular, np.eye(2)) == factor_distance(np.eye(2), singular) == np.inf
    assert factor_distance(np.zeros((2, 2)), np.eye(2)) == np.inf


@pytest.mark.parametrize("scale", [1e-300, 1, 4e307])
def test_normalisations_at_any_scale(scale):
    matrix = np.kron(np.eye(20), [[3, 3], [3, 4]])
    np.testing.assert_allclose(normalize_trace(scale * matrix), matrix / 3.5)
    np.testing.assert_allclose(normalize_determinant(scale * matrix), matrix / 3**0.5)


def test_orders_must_match():
    with pytest.raises(ValueError, match=r"second matrix must have shape \(2, 2\)"):
        shape_distance(np.eye(2), np.eye(3))
