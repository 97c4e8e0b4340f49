from itertools import islice

import numpy as np
import pytest
from scipy.linalg import expm, sqrtm

from tests.core.scaling.test_maps import FIELDS, MERCEDES, as_kraus, gaussian
from tyler_core import (
    KrausMap,
    NotScalableError,
    VectorMap,
    capacity,
    capacity_objective,
    least_curvature,
    log_capacity,
    normalize_trace,
    sample_shape,
    scaling_gradient,
    scaling_hessian,
    scaling_objective,
    sinkhorn_iterates,
    tyler,
    tyler_iterates,
)
from tyler_core.linalg import hermitian_part


@FIELDS
def test_derivatives_match_differences_of_the_defining_formula(is_complex):
    phi = KrausMap(gaussian(3, 5, 4, is_complex=is_complex))
    point = sample_shape(4, 50, rng=np.random.default_rng(0), is_complex=is_complex)
    direction, root, step = hermitian_part(gaussian(4, 4, is_complex=True)), sqrtm(point), 1e-4

    def f(time):
        z = root @ expm(time * direction) @ root
        return 4 / 5 * np.linalg.slogdet(phi(z))[1] - np.linalg.slogdet(z)[1]

    gradient = scaling_gradient(phi, point)
    assert scaling_objective(phi, point) == pytest.approx(f(0))
    assert np.trace(gradient) == pytest.approx(0, abs=1e-13)
    assert np.vdot(gradient, direction) == pytest.approx((f(step) - f(-step)) / (2 * step))
    # Rounding of 1e-15 in f is divided by step².
    second = (f(step) - 2 * f(0) + f(-step)) / step**2
    assert np.vdot(direction, scaling_hessian(phi, point)(direction)) == pytest.approx(second, 1e-5)


@pytest.mark.parametrize("p", [3, 11])
def test_least_curvature_is_the_second_eigenvalue_of_the_hessian(p):
    phi = KrausMap(gaussian(3, p + 1, p, is_complex=True))
    matrix = scaling_hessian(phi)(np.eye(p * p).reshape(-1, p, p)).reshape(p * p, -1)
    assert np.linalg.eigvalsh(matrix)[:2] == pytest.approx([0, least_curvature(phi)], abs=1e-10)


@FIELDS
@pytest.mark.parametrize("build", [VectorMap, as_kraus])
def test_tylers_iteration_is_the_special_case_step_by_step(build, is_complex):
    x = gaussian(9, 4, is_complex=is_complex)
    for shape, point in islice(
        zip(tyler_iterates(x), sinkhorn_iterates(build(x)), strict=True), 20
    ):
        assert np.allclose(shape, normalize_trace(np.linalg.inv(point)), rtol=0, atol=1e-12)


def test_a_sinkhorn_step_follows_its_definition():
    phi, start = KrausMap(gaussian(3, 5, 2, is_complex=True)), np.array([[2, 1j], [-1j, 1]])
    first, second = islice(sinkhorn_iterates(phi, start), 2)
    assert np.allclose(first, start)
    assert np.allclose(second, np.linalg.inv(2 / 5 * phi.dual(np.linalg.inv(phi(start)))))


def test_capacities_with_closed_forms():
    a = gaussian(1, 3, 3)
    assert capacity(KrausMap(a)) == pytest.approx(np.linalg.det(a[0]) ** 2)
    assert log_capacity(VectorMap(1e200 * MERCEDES)) == pytest.approx(4 * np.log(1e200))
    x = gaussian(8, 3) * [1e-9, 1, 1e5]
    least = capacity_objective(x, np.linalg.inv(tyler(x).matrix))
    assert log_capacity(VectorMap(x)) == pytest.approx(least)


def test_the_infimum_of_a_triangular_map_is_that_of_its_diagonal():
    operators = np.triu(gaussian(3, 2, 2))
    expected = np.prod((np.diagonal(operators, axis1=1, axis2=2) ** 2).sum(axis=0))
    assert capacity(KrausMap(operators)) == pytest.approx(expected, rel=1e-10)


def test_maps_without_capacity():
    assert capacity(VectorMap([[1, 0], [1, 0], [1, 0], [1, 1], [0, 1]])) == 0
    singular = KrausMap(gaussian(1, 3, 2))
    assert log_capacity(singular) == scaling_objective(singular) == -np.inf
    with pytest.raises(NotScalableError, match="singular"):
        list(islice(sinkhorn_iterates(KrausMap(gaussian(1, 2, 3))), 2))
