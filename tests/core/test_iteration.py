from itertools import islice

import numpy as np
import pytest
from scipy import linalg

from tests.core.oracles import heavy_tailed, textbook_tyler
from tyler_core import (
    NoEstimatorError,
    capacity_gradient,
    capacity_objective,
    sample_shape,
    shape_distance,
    tyler,
    tyler_iterates,
    tyler_step,
    whiten,
    whitened_expansion,
    whitened_residual,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=[False, True], ids=["real", "complex"])
def problem(request, rng):
    is_complex = request.param
    return heavy_tailed((20, 3), rng, is_complex), sample_shape(
        3, 10, rng=rng, is_complex=is_complex
    )


def test_iterates_are_the_textbook_ones(problem):
    x, _ = problem
    for steps, shape in enumerate(islice(tyler_iterates(x), 5)):
        np.testing.assert_allclose(shape, textbook_tyler(x, steps=steps), atol=1e-13)


def test_a_step_ignores_scales_and_zero_rows(problem, rng):
    x, shape = problem
    scaled = np.vstack([x * 10 ** rng.uniform(-250, 250, (20, 1)), np.zeros(3)])
    np.testing.assert_allclose(tyler_step(scaled, 5e307 * shape), tyler_step(x, shape), atol=1e-13)


def test_whitening_and_the_residual(problem):
    x, shape = problem
    z = x @ np.linalg.inv(linalg.sqrtm(shape)).T
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    ours = whiten(x, shape)
    np.testing.assert_allclose(ours @ ours.conj().T, z @ z.conj().T, atol=1e-13)
    expected = np.linalg.norm(3 / 20 * z.T @ z.conj() - np.eye(3))
    assert whitened_residual(x, shape) == pytest.approx(expected)


def test_the_objective_matches_its_definition(problem):
    x, z = problem
    forms = np.einsum("ij,jk,ik->i", x.conj(), z, x).real
    expected = 3 * np.log(forms).mean() - np.linalg.slogdet(z)[1]
    assert capacity_objective(x, z) == pytest.approx(expected)
    assert capacity_objective(1e200 * x, 7 * z) == pytest.approx(expected + 6 * np.log(1e200))


def test_the_gradient_is_the_slope_along_geodesics(problem, rng):
    x, z = problem
    root, tangent = linalg.sqrtm(z), sample_shape(3, 5, rng=rng, is_complex=np.iscomplexobj(z))
    ahead, behind = (
        capacity_objective(x, root @ linalg.expm(t * tangent) @ root) for t in (1e-5, -1e-5)
    )
    slope = np.trace(capacity_gradient(x, z) @ tangent).real
    assert slope == pytest.approx((ahead - behind) / 2e-5, abs=1e-8)


def test_bad_input():
    with pytest.raises(NoEstimatorError, match="no nonzero row"):
        whiten(np.zeros((3, 2)), np.eye(2))
    with pytest.raises(NoEstimatorError, match="singular"):
        tyler_step([[1, 0], [2, 0]], np.eye(2))
    with pytest.raises(ValueError, match=r"start must have shape \(2, 2\)"):
        next(tyler_iterates(np.eye(2), np.eye(3)))


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("n", [12, 400], ids=["dense", "lanczos"])
def test_expansion_is_a_norm_on_traceless_matrices(n, is_complex, rng):
    x, shape = heavy_tailed((n, 3), rng, is_complex), sample_shape(3, 4, rng=rng)
    z = whiten(x, shape)
    traceless = np.einsum("ij,ik->ijk", z, z.conj()) - np.eye(3) / 3
    expected = np.linalg.norm(traceless.reshape(n, 9), 2) * (3 / n) ** 0.5
    assert whitened_expansion(x, shape) == pytest.approx(expected)


def test_expansion_in_closed_form():
    assert whitened_expansion([[1, 0], [1, 1], [1, 2]], [[3, 3], [3, 4]]) ** 2 == pytest.approx(0.5)
    assert whitened_expansion(np.tile(np.eye(3), (200, 1)), np.eye(3)) == pytest.approx(1)
    assert whitened_expansion([[1], [-2]], [[1]]) == 0


def test_expansion_squared_is_the_rate_of_the_iteration(rng):
    x = heavy_tailed((9, 3), rng)
    solution = tyler(x, tol=0).matrix
    before, after = (shape_distance(s, solution) for s in islice(tyler_iterates(x), 45, 47))
    assert after / before == pytest.approx(whitened_expansion(x, solution) ** 2, rel=0.01)
