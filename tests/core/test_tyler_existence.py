"""`tyler` answers exactly when there is one answer, and otherwise names the rows to blame."""

import pickle

import numpy as np
import pytest

from tests.core.oracles import (
    crowded_data,
    exact_rank,
    has_unique_estimator,
    load_cases,
    load_table,
    mixing,
    small_configuration,
)
from tyler_core import NoEstimatorError, tyler

pytestmark = pytest.mark.filterwarnings("error")

WITH_VERDICT = [c for c in load_cases("fit.json") + load_cases("existence.json") if "verdict" in c]


def refusal(x, **options):
    with pytest.raises(NoEstimatorError) as caught:
        tyler(x, **options)
    return caught.value


def assert_names_a_crowd(error, integers):
    """The rows that the error names do crowd a subspace of its dimension, exactly."""
    x = np.asarray(integers)
    count = x.any(axis=1).sum()
    if count:
        assert exact_rank(x[list(error.rows)]) == error.dimension < x.shape[1]
        assert len(error.rows) * x.shape[1] >= error.dimension * count


@pytest.mark.parametrize("case", WITH_VERDICT, ids=lambda case: case["verdict"])
def test_shared_verdicts(case):
    assert has_unique_estimator(case["x"]) == (case["verdict"] == "unique")
    if case["verdict"] == "unique":
        assert tyler(case["x"]).residual < 1e-9
    else:
        assert_names_a_crowd(refusal(case["x"]), case["x"])


@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=pytest.mark.slow)])
def test_agrees_with_brute_force_in_any_coordinates(count):
    rng = np.random.default_rng(count)
    unique = 0
    for trial in range(count):
        x = small_configuration(rng)
        n, p = x.shape
        forms = [
            x,
            x * 10 ** rng.uniform(-50, 50, p) * 10 ** rng.uniform(-200, 200, (n, 1)),
            x @ mixing(p, rng.choice([1, 1e8]), rng, is_complex=trial % 2),
        ]
        if has_unique_estimator(x):
            unique += 1
            assert all(tyler(form).residual < 1e-9 for form in forms)
        else:
            for form in forms:
                assert_names_a_crowd(refusal(form), x)
    assert count / 4 < unique < 3 * count / 4


@pytest.mark.parametrize("tol", [0, 1e-9, 0.1])
@pytest.mark.parametrize("condition", [1, 1e8])
@pytest.mark.parametrize("inside", [300, 301, 800])
def test_a_crowd_up_to_rounding(inside, condition, tol):
    rng = np.random.default_rng(inside)
    error = refusal(crowded_data(1000, 10, 3, inside, rng) @ mixing(10, condition, rng), tol=tol)
    assert (error.rows, error.dimension) == (tuple(range(inside)), 3)
    assert f"dimension 3 holds {inside} of the 1000 rows" in str(error)


@pytest.mark.parametrize("condition", [1, 1e4, 1e8])
@pytest.mark.parametrize(("n", "p", "k"), [(6, 4, 2), (60, 6, 2), (12_000, 4, 1)])
def test_complementary_subspaces_have_many_solutions(n, p, k, condition):
    rng = np.random.default_rng(n)
    x = crowded_data(n, p, k, n * k // p, rng)
    x[n * k // p :, :k] = 0
    assert "no unique estimator" in str(refusal(x @ mixing(p, condition, rng)))


def test_a_shape_that_only_rounding_holds_up_is_refused():
    # Each subspace of this flag is a fraction of a point short. The axes span 1e40, which a
    # triangular factor can hold but rotated data cannot.
    rng = np.random.default_rng(0)
    x = rng.standard_normal((601, 30))
    for k in range(1, 30):
        x[: 20 * k, k:] = 0
    assert tyler(x).residual < 1e-9
    assert "to within rounding" in str(refusal(x @ mixing(30, 1, rng)))


@pytest.mark.parametrize("n", [0, 1, 3, 4])
def test_too_few_rows(n):
    assert "too few rows. For p = 4 it takes 5" in str(refusal(np.eye(4)[:n]))


def test_zero_rows_do_not_count():
    assert "x has 2" in str(refusal([[1, 0], [0, 1], [0, 0]]))
    assert "x has 0" in str(refusal(np.zeros((5, 1))))


@pytest.mark.parametrize("center", ["mean", "median", "joint"])
def test_a_constant_column_whose_mean_rounds(center):
    x = np.random.default_rng(0).standard_normal((47, 3))
    x[:, 1] = 0.1
    assert "column 1 is constant" in str(refusal(x, center=center))


@pytest.mark.parametrize("offset", [0, 1e6, 1e12])
def test_centring_does_not_turn_rounding_into_a_dimension(offset):
    x = np.random.default_rng(0).standard_normal((50, 3))
    assert tyler(x + offset, center="mean").residual < 1e-9
    x[:, 2] = x[:, 0] + x[:, 1]
    error = refusal(x + offset, center="mean")
    assert "linearly dependent" in str(error)
    assert error.dimension == 2


def test_digits():
    x = load_table("digits.csv")
    assert "columns 0, 32, 39 are constant" in str(refusal(x))
    varying = x[:, x.any(axis=0)]
    assert np.linalg.matrix_rank(varying) == 61
    assert_names_a_crowd(refusal(varying), varying)


def test_rows_are_numbered_as_in_the_input():
    assert refusal([[0, 0], [1, 2], [1, 1], [0, 0], [2, 2], [3, 3], [1, 0]]).rows == (2, 4, 5)


def test_the_error_survives_a_trip_between_processes():
    error = refusal([[[1, 0], [1, 1], [1, 2]], [[1, 0], [2, 0], [1, 1]]])
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.rows, copy.dimension, copy.index) == (str(error), (0, 1), 1, (1,))
