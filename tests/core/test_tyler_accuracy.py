"""`tyler` against closed forms, 60-digit solutions and real data."""

import numpy as np
import pytest

from tests.core.oracles import (
    crowded_data,
    exact_error,
    heavy_tailed,
    load_cases,
    load_table,
    mixing,
    textbook_tyler,
)
from tyler_core import (
    factor_distance,
    shape_distance,
    tyler,
    whiten,
    whitened_expansion,
    whitened_residual,
)
from tyler_core.linalg import UNIT_ROUNDOFF

pytestmark = pytest.mark.filterwarnings("error")

SOLVABLE = [case for case in load_cases("fit.json") if "proportional_to" in case]
# The default, and the careful solver.
both_solvers = pytest.mark.parametrize("options", [{}, {"tol": 0}], ids=["default", "full"])


@both_solvers
@pytest.mark.parametrize("case", SOLVABLE, ids=lambda case: case["id"])
def test_shared_cases(case, options):
    result = tyler(case["x"], **options)
    assert shape_distance(result.matrix, case["proportional_to"]) < (1e-13 if options else 1e-9)
    assert list(result.dropped) == case.get("dropped", [])


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("condition", [1, 1e4, 1e8])
@pytest.mark.parametrize(("n", "p", "inside"), [(4, 3, 0), (8, 4, 0), (30, 3, 0), (30, 3, 19)])
def test_full_accuracy_is_at_the_rounding_floor(n, p, inside, condition, is_complex):
    rng = np.random.default_rng(n + inside)
    x = crowded_data(n, p, 2, inside, rng) @ mixing(p, condition, rng, is_complex)
    error, gap = exact_error(x, tyler(x, tol=0).factor)
    assert error < 100 * UNIT_ROUNDOFF * condition / gap


def test_the_sixty_digit_oracle_measures_a_known_error():
    x = np.array([[1.0, 0], [1, 1], [1, 2]])
    factor = np.linalg.cholesky([[3.0, 3], [3, 4]]) * np.exp([1e-6, -1e-6])
    error, gap = exact_error(x, factor)
    assert error == pytest.approx(8**0.5 * 1e-6)
    assert gap == pytest.approx(0.5)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(("n", "p"), [(3, 2), (9, 6), (12, 6), (60, 4)])
def test_default_accuracy(n, p, is_complex):
    x = heavy_tailed((n, p), np.random.default_rng(n), is_complex)
    assert exact_error(x, tyler(x).factor)[0] < 1e-9


@pytest.mark.parametrize("count", [150, pytest.param(3000, marks=pytest.mark.slow)])
def test_tolerance_bounds_the_distance_whatever_the_gap(count):
    rng = np.random.default_rng(count)
    for trial in range(count):
        p = rng.choice([2, 3, 5, 10])
        n, k = rng.choice([p + 1, 2 * p, 3 * p, 30 * p]), rng.integers(1, p)
        x = rng.standard_normal((n, p))
        # A subspace nearly crowded, from one side or from both.
        x[: int(k * n / p * rng.uniform(0.7, 1)), k:] *= rng.choice([1, 0.1, 1e-3])
        x[k * n // p :, :k] *= rng.choice([1, 0.1, 0.01])
        tol = [1e-9, 1e-6, 1e-3][trial % 3]
        x = x @ mixing(p, 10, rng)
        assert factor_distance(tyler(x, tol=tol).factor, tyler(x, tol=0).factor) < tol


def test_a_tiny_gap_cannot_hide_behind_a_small_residual():
    # Two nearly orthogonal groups, almost balanced from the start. The iteration sees nothing of
    # the scale of one against the other.
    rng = np.random.default_rng(0)
    for _ in range(20):
        x = rng.standard_normal((900, 3))
        x[:300, 1:] *= 1e-5
        x[300:, 0] *= 1e-5
        x[0] = [1, 0.01, 0]
        x = whiten(x, tyler(x, tol=0).matrix)
        start = np.abs(x).mean(axis=0)
        x[:300] *= start[1:].mean() / start[0]
        exact = tyler(x, tol=0)
        gap = 1 - whitened_expansion(x, exact.matrix) ** 2
        assert gap < 1e-5
        assert factor_distance(tyler(x).factor, exact.factor) < 100 * UNIT_ROUNDOFF / gap


def test_a_start_that_is_almost_the_answer():
    rng = np.random.default_rng(0)
    angles = np.array([0.03, -0.03, np.pi / 2 + 0.03, np.pi / 2 - 0.03])
    for _ in range(20):
        x = np.column_stack([np.cos(angles), np.sin(angles)]) + 1e-9 * rng.standard_normal((4, 2))
        assert factor_distance(tyler(x).factor, tyler(x, tol=0).factor) < 1e-9


@pytest.mark.parametrize("tol", [1e-12, 1e-15, 1e-300])
def test_a_tolerance_out_of_reach_means_full_accuracy(tol):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((40, 3)) @ mixing(3, 1e6, rng)
    error, gap = exact_error(x, tyler(x, tol=tol).factor)
    assert error < 100 * UNIT_ROUNDOFF * 1e6 / gap


@pytest.mark.parametrize("p", [1, 2, 30, 500])
def test_one_more_row_than_columns_has_a_closed_form(p):
    # If Σ c x = 0, the shape is Σ c² x x†. Here c = (1, ..., 1, −1).
    basis = mixing(p, 10, np.random.default_rng(p))
    x = np.vstack([basis, basis.sum(axis=0)])
    lengths = np.geomspace(0.1, 10, p + 1)[:, None]
    assert shape_distance(tyler(x * lengths).matrix, x.T @ x) < 1e-9


def _patterns(rng):
    p = 8
    flag = rng.standard_normal((5 * p + 1, p))
    for k in range(1, p):
        flag[: 5 * k, k:] = 0
    dense = rng.standard_normal((20 * p, p))
    return {
        "dense": dense,
        "complex": dense + 1j * rng.standard_normal(dense.shape),
        "sparse": dense * (rng.random(dense.shape) < 0.25),
        "specks": dense * np.where(rng.random(dense.shape) < 0.3, 1e-40, 1),
        "chain": np.eye(p + 1, p) + 3 * np.eye(p + 1, p, -1),
        "star": np.vstack([np.eye(p), np.ones(p)]),
        "one-short": crowded_data(200, p, 2, 49, rng),
        "flag": flag,
    }


@pytest.mark.parametrize("pattern", _patterns(np.random.default_rng(0)))
def test_extreme_units_with_extreme_row_lengths(pattern):
    rng = np.random.default_rng(0)
    x = _patterns(rng)[pattern]
    expected = tyler(x, tol=0).factor
    for _ in range(3):
        units = 10 ** rng.uniform(-50, 50, x.shape[1])
        scaled = x * units * 10 ** rng.uniform(-200, 200, (len(x), 1))
        assert factor_distance(tyler(scaled).factor / units[:, None], expected) < 1e-9


@pytest.mark.parametrize(
    "x",
    [
        [[5e-324, 0], [5e-324, 5e-324], [5e-324, 1e-323]],
        [[1.7e308, 0], [1.7e308, 1.7e308], [0.85e308, 1.7e308]],
        [[1, 1e-300], [1, 1], [1, 2]],
        [[1e-160, 0], [1, 1], [1e160, 2e160]],
    ],
)
def test_the_ends_of_the_range(x):
    assert shape_distance(tyler(x).matrix, [[3, 3], [3, 4]]) < 1e-9


@pytest.mark.parametrize(("n", "p", "k"), [(1000, 10, 3), (1000, 2, 1), (20_000, 5, 2)])
def test_one_point_short_of_the_boundary_and_badly_mixed(n, p, k):
    rng = np.random.default_rng(n)
    x, mix = crowded_data(n, p, k, n * k // p - 1, rng), mixing(p, 1e8, rng)
    plain = tyler(x)
    assert whitened_residual(x, plain.matrix) < 1e-12
    unmixed = np.linalg.solve(mix.T, tyler(x @ mix).factor)
    # The gap is of the order of 1/n.
    assert factor_distance(unmixed, plain.factor) < 100 * UNIT_ROUNDOFF * 1e8 * n


@pytest.mark.parametrize(
    "change",
    [
        lambda x, rng: x,
        lambda x, rng: x * np.exp(1j * rng.random(x.shape)),
        lambda x, rng: x * 10 ** rng.uniform(-30, 30, (len(x), 1)),
        lambda x, rng: x * 10 ** rng.uniform(-45, 45, x.shape[1]),
        lambda x, rng: x * (rng.random((len(x), 1)) < 0.9),
        lambda x, rng: x * (rng.random(x.shape) < 0.1),
        lambda x, rng: x[np.argsort(x[:, 0])],
    ],
    ids=["plain", "complex", "long-rows", "units", "zero-rows", "sparse", "sorted"],
)
def test_data_large_enough_for_blocks_a_probe_and_single_precision(change):
    rng = np.random.default_rng(0)
    x = change(heavy_tailed((13_000, 20), rng), rng)
    result = tyler(x)
    assert result.residual < 1e-9
    assert whitened_residual(x, result.matrix) == pytest.approx(result.residual, abs=1e-12)


@pytest.mark.parametrize("condition", [1e3, 1e5, 1e8])
def test_large_data_that_single_precision_cannot_resolve(condition):
    rng = np.random.default_rng(0)
    x, mix = rng.standard_normal((2000, 50)), mixing(50, condition, rng)
    unmixed = np.linalg.solve(mix.T, tyler(x @ mix).factor)
    assert factor_distance(unmixed, tyler(x).factor) < 2e-9 + 100 * UNIT_ROUNDOFF * condition


@both_solvers
@pytest.mark.parametrize("center", ["origin", "mean", "median"])
def test_wine(center, options):
    x = load_table("wine.csv")
    point = {"origin": 0, "mean": x.mean(axis=0), "median": np.median(x, axis=0)}[center]
    result = tyler(x, center=center, **options)
    assert shape_distance(result.matrix, textbook_tyler(x - point, steps=200)) < 1e-9
