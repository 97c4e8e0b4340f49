import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from tyler_core import (
    KrausMap,
    VectorMap,
    least_curvature,
    quantum_expansion,
    round_to_bits,
    sample_sphere,
    scale_operator,
    spectral_gap,
)
from tyler_core.expansion import top_singular_values
from tyler_core.sampling import sample_gaussian
from tyler_core.scaling.precision import extended_product

MERCEDES = np.array([[np.cos(t), np.sin(t)] for t in np.radians([0, 60, 120])])
FIELDS = pytest.mark.parametrize("is_complex", [False, True])


def gaussian(*size, is_complex=False, seed=0):
    return sample_gaussian(size, rng=np.random.default_rng([seed, *size]), is_complex=is_complex)


def as_kraus(vectors):
    return KrausMap(np.eye(len(vectors))[:, :, None] * vectors.conj()[:, None, :])


@FIELDS
def test_a_kraus_map_and_its_dual_follow_their_definitions(is_complex):
    operators = gaussian(3, 4, 2, is_complex=is_complex)
    phi, x, y = KrausMap(operators), gaussian(2, 2, is_complex=True), gaussian(4, 4)
    assert np.allclose(phi(x), sum(a @ x @ a.conj().T for a in operators))
    assert np.allclose(phi.dual(y), sum(a.conj().T @ y @ a for a in operators))
    assert phi.size == pytest.approx(np.trace(phi(np.eye(2))).real)
    assert np.allclose(phi.scaled(x, y).operators, y @ operators @ x.conj().T)


@FIELDS
def test_a_vector_map_is_the_diagonal_kraus_map(is_complex):
    v = gaussian(6, 3, is_complex=is_complex)
    x, y = gaussian(3, 3, is_complex=True), gaussian(6)
    phi, twin = VectorMap(v), as_kraus(v)
    assert np.allclose(phi(x), np.diag(twin(x)))
    assert np.allclose(phi.dual(y), twin.dual(np.diag(y)))
    assert np.allclose(phi.scaled(x, y)(x), np.diag(twin.scaled(x, np.diag(y))(x)))
    assert np.allclose(phi.scaled(x).vectors, v @ x.T)
    for measure in (lambda m: m.balance, quantum_expansion, spectral_gap, least_curvature):
        assert measure(phi) == pytest.approx(measure(twin))


def test_a_vector_map_needs_no_square_matrix_of_its_rows():
    phi = VectorMap(sample_sphere(20000, 3, rng=np.random.default_rng(0)))
    tracemalloc.start()
    for function in (scale_operator, quantum_expansion, spectral_gap, least_curvature):
        function(phi)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20000**2 * 8 / 100


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_the_mercedes_frame_at_any_scale(scale):
    phi = VectorMap(scale * MERCEDES)
    assert phi.balance < 1e-15
    assert quantum_expansion(phi) ** 2 == pytest.approx(0.5)
    assert spectral_gap(phi) == pytest.approx(1 - 0.5**0.5)
    assert least_curvature(phi) == pytest.approx(0.5)


def test_balance_is_the_worse_of_the_two_sides():
    assert VectorMap([[1, 0], [1, 0], [0, 1]]).balance == pytest.approx(1 / 3)
    assert VectorMap([[1, 0], [1, 0], [0, 2**0.5]]).balance == pytest.approx(1 / 2)


@FIELDS
@pytest.mark.parametrize(("n", "p"), [(5, 3), (2, 4), (13, 12)])
def test_singular_values_match_the_kronecker_matrix(n, p, is_complex):
    operators = gaussian(3, n, p, is_complex=is_complex)
    phi = KrausMap(operators)
    matrix = sum(np.kron(a, a.conj()) for a in operators) * (n * p) ** 0.5 / phi.size
    identity = np.eye(p).ravel() / p**0.5
    traceless = matrix - np.outer(matrix @ identity, identity)
    assert quantum_expansion(phi) == pytest.approx(np.linalg.norm(traceless, 2), rel=1e-10)
    expected = np.linalg.svd(matrix, compute_uv=False)[:2]
    assert top_singular_values(phi) == pytest.approx(expected, rel=1e-10)


def test_a_real_map_is_tried_on_complex_matrices():
    # Both operators fix the Hermitian matrix i × quarter turn, and cancel on symmetric ones.
    assert quantum_expansion(KrausMap([np.eye(2), [[0, -1], [1, 0]]])) == pytest.approx(1)


@pytest.mark.parametrize("p", [3, 14])
def test_the_extremes_of_expansion(p):
    assert quantum_expansion(VectorMap(np.eye(p))) == pytest.approx(1)
    assert spectral_gap(VectorMap(np.eye(p))) == pytest.approx(0, abs=1e-12)
    depolarizing = KrausMap(np.eye(p * p).reshape(-1, p, p))
    assert quantum_expansion(depolarizing) < 1e-12
    assert spectral_gap(depolarizing) == pytest.approx(1)


def test_a_map_keeps_its_own_copy():
    for kind, array in ((KrausMap, np.ones((1, 2, 2))), (VectorMap, np.ones((2, 2)))):
        phi = kind(array)
        array[:] = 0
        assert phi.size == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KrausMap(np.eye(2)), r"shape \(r, n, p\)"),
        (lambda: KrausMap(np.zeros((0, 2, 2))), "at least 1"),
        (lambda: KrausMap([[[1, np.nan]]]), "NaN"),
        (lambda: KrausMap([np.eye(2), np.eye(3)]), "rectangular"),
        (lambda: VectorMap(np.zeros((0, 2))), "at least one row"),
        (lambda: VectorMap(MERCEDES)(np.eye(3)), r"shape \(2, 2\)"),
        (lambda: VectorMap(MERCEDES).scaled(right=np.eye(3)), r"shape \(3,\)"),
        (lambda: KrausMap(np.zeros((1, 2, 2))).balance, "zero"),
        (lambda: round_to_bits(MERCEDES, 2.5), "integer"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_rounding_keeps_bits_after_the_point():
    x = [[0.3 + 0.7j, 1e300], [0.3, -5.3]]
    assert (round_to_bits(x, 2) == [[0.25 + 0.75j, 1e300], [0.25, -5.25]]).all()
    assert (round_to_bits(x, [100, -1]) == [x[0], [0, -6]]).all()


def test_an_extended_product_has_about_thirty_digits():
    a, b = gaussian(3, 40), gaussian(40, 3)
    exact = np.vectorize(Fraction, otypes=[object])
    rounded, remainder = extended_product(a, b)
    assert np.abs(exact(rounded) + exact(remainder) - exact(a) @ exact(b)).max() < 1e-27
