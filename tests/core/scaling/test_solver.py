import json
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest

from tests.core.scaling.test_maps import FIELDS, gaussian
from tyler_core import KrausMap, NotScalableError, VectorMap, scale_operator, shape_distance, tyler
from tyler_core.sampling import sample_unitary


def exact_imbalance(operators, scaling):
    """The imbalance that the returned factors leave, at 50 digits."""
    with mpmath.workdps(50):
        left, right = mpmath.matrix(scaling.left), mpmath.matrix(scaling.right)
        scaled = [(right * mpmath.matrix(a) * left.H).tolist() for a in operators]
    scaled = np.array(scaled, dtype=complex)
    sides = (sum(a @ a.conj().T for a in scaled), sum(a.conj().T @ a for a in scaled))
    return max(np.linalg.norm(s * len(s) / np.trace(s) - np.eye(len(s)), 2) for s in sides)


def blocks(upper, lower, is_complex):
    operators = gaussian(3, 5, 5, is_complex=is_complex)
    operators[:, :2, 2:] *= upper
    operators[:, 2:, :2] *= lower
    return operators


def without(operators, place):
    operators[place] = 0
    return operators


SCALABLE = {
    "generic": lambda c: gaussian(4, 6, 4, is_complex=c),
    "wide": lambda c: gaussian(4, 2, 5, is_complex=c),
    "scalar": lambda c: gaussian(2, 1, 1, is_complex=c),
    "two blocks": lambda c: blocks(0, 0, c),
    "equal blocks": lambda c: np.kron(np.eye(2), gaussian(3, 3, 2, is_complex=c)),
    "weakly joined": lambda c: blocks(1e-3, 1e-3, c),
    "skew": lambda c: np.cross(np.eye(3)[:, None], np.eye(3)),
}
UNSCALABLE = {
    "triangular": (lambda c: blocks(1, 0, c), "approximate_only"),
    "barely triangular": (lambda c: blocks(0.01, 0, c), "approximate_only"),
    "chain": (lambda c: np.triu(gaussian(3, 8, 8, is_complex=c)), "approximate_only"),
    "jordan": (lambda c: np.array([np.eye(3), np.eye(3, k=1)]), "approximate_only"),
    "shrinks": (lambda c: without(gaussian(4, 9, 8, is_complex=c), np.s_[:, 4:, :4]), "infeasible"),
    "kernel": (lambda c: without(gaussian(3, 3, 3, is_complex=c), np.s_[..., 0]), "infeasible"),
    "too few": (lambda c: gaussian(1, 3, 2, is_complex=c), "infeasible"),
    "zero": (lambda c: np.zeros((2, 2, 2)), "infeasible"),
}
DISGUISES = pytest.mark.parametrize(
    ("right", "left", "rotated"),
    [(1, 1, False), (1e3, 1e3, True), (1e6, 1, True), (1, 1e6, True), (1e60, 1e60, False)],
)


def disguised(operators, right, left, rotated):
    rng = np.random.default_rng(0)

    def factor(order, condition):
        scales = np.diag(rng.permutation(np.geomspace(1, condition, order)))
        turns = [sample_unitary(order, rng=rng) if rotated else np.eye(order) for _ in range(2)]
        return turns[0] @ scales @ turns[1]

    return factor(operators.shape[1], right) @ operators @ factor(operators.shape[2], left)


@FIELDS
@DISGUISES
@pytest.mark.parametrize("name", SCALABLE)
def test_a_scalable_map_is_balanced(name, right, left, rotated, is_complex):
    operators = disguised(SCALABLE[name](is_complex), right, left, rotated)
    scaling = scale_operator(KrausMap(operators))
    imbalance = exact_imbalance(operators, scaling)
    assert imbalance <= 1e-10
    assert scaling.balance == pytest.approx(imbalance, abs=1e-14)
    assert np.iscomplexobj(scaling.left) == np.iscomplexobj(operators)


@DISGUISES
@pytest.mark.parametrize("name", UNSCALABLE)
def test_an_unscalable_map_is_refused_with_the_reason(name, right, left, rotated):
    build, verdict = UNSCALABLE[name]
    with pytest.raises(NotScalableError) as caught:
        scale_operator(KrausMap(disguised(build(left > 1), right, left, rotated)))
    assert caught.value.verdict == verdict


def test_both_sides_may_have_condition_number_1e6():
    operators = disguised(gaussian(4, 5, 4), 1e6, 1e6, True)
    assert exact_imbalance(operators, scale_operator(KrausMap(operators))) <= 1e-10


def test_a_nearly_triangular_map_is_still_balanced():
    operators = blocks(1, 1e-7, False)
    assert exact_imbalance(operators, scale_operator(KrausMap(operators))) <= 1e-10


@pytest.mark.parametrize("scale", [1e-310, 1e300])
def test_the_overall_scale_does_not_matter(scale):
    operators = scale * gaussian(3, 3, 2)
    assert exact_imbalance(operators, scale_operator(KrausMap(operators))) <= 1e-10


def test_factors_that_a_double_cannot_hold_are_refused_unless_tol_allows():
    operators = disguised(gaussian(4, 5, 4), 1, 1e10, True)
    with pytest.raises(NotScalableError, match="larger tol") as caught:
        scale_operator(KrausMap(operators))
    assert pickle.loads(pickle.dumps(caught.value)).verdict == "beyond_precision"
    assert exact_imbalance(operators, scale_operator(KrausMap(operators), tol=1e-4)) <= 1e-4


@FIELDS
def test_balancing_vectors_gives_tylers_estimator(is_complex):
    x = gaussian(12, 4, is_complex=is_complex) * np.geomspace(1e-30, 1e30, 12)[:, None]
    scaling = scale_operator(VectorMap(x))
    shape = np.linalg.inv(scaling.left.conj().T @ scaling.left)
    assert shape_distance(shape, tyler(x, tol=0).matrix) < 1e-10
    assert VectorMap(x).scaled(scaling.left, scaling.right).balance < 1e-10


@pytest.mark.parametrize(
    ("degrees", "verdict"),
    [
        ((0, 0, 90, 90), None),
        ((0, 0, 45, 90), "approximate_only"),
        ((0, 0, 0, 45, 90), "infeasible"),
    ],
)
def test_the_three_edges_in_the_plane(degrees, verdict):
    phi = VectorMap([[np.cos(t), np.sin(t)] for t in np.radians(degrees)])
    if verdict is None:
        assert scale_operator(phi).balance < 1e-14
    else:
        with pytest.raises(NotScalableError) as caught:
            scale_operator(phi)
        assert caught.value.verdict == verdict


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="KrausMap"):
        scale_operator(np.ones((1, 2, 2)))
    with pytest.raises(ValueError, match="tol"):
        scale_operator(KrausMap(np.ones((1, 1, 1))), tol=0)


def test_verdicts_match_the_exactly_classified_cases():
    cases = json.loads((Path(__file__).parents[2] / "data" / "existence.json").read_text())
    for case in cases:
        try:
            scale_operator(VectorMap(case["x"]))
        except NotScalableError as error:
            assert error.verdict == case["verdict"], case  # noqa: PT017
        else:
            assert case["verdict"] in ("unique", "non_unique"), case
