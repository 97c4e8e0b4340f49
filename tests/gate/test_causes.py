"""A cause is named only if it holds beyond the one input that suggested it."""

import time

import numpy as np
import pytest

import tyler_core
from tests.gate.helpers import report_of, textbook
from tyler_core.linalg import unit_rows
from tyler_properties.gate.check import Check
from tyler_properties.kinds import kind_named

SOME = ("fixed-point", "reference-agreement", "sparse-columns")
huber, student, joint, weighted = (
    kind_named(name).reference_fit for name in ("huber", "student", "joint", "weighted")
)


def right(x):
    return tyler_core.tyler(x).matrix


def wrong_if(condition):
    return lambda x: right(x) + 0.3 * np.diag(right(x).diagonal()) * condition(x)


def causes(fit, *ids, **options):
    return [finding.cause or "" for finding in report_of(fit, *(ids or SOME), **options).findings]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (lambda x: (x == 0).any(), "no entry is exactly zero"),
        (lambda x: len(np.unique(x[:, 0])) < len(x), "no column holds a value twice"),
        (lambda x: (x >= 0).all(), "some entries are negative"),
        (lambda x: len(x) < 2 * x.shape[1], "fails on 3 rows and is right on 4"),
        (lambda x: len(x) < 90, "fails on 89 rows and is right on 90"),
        (lambda x: x.shape[1] > 2, "right with 2 columns, and fails with 3"),
    ],
)
def test_the_trigger_is_told_from_the_other_features_of_a_small_input(condition, words):
    (cause,) = causes(wrong_if(condition), *SOME, "row-sign")
    assert words in cause


def median_for_center(x):
    return np.median(x, axis=0), joint(x)[1]


@pytest.mark.parametrize(
    ("kind", "fit", "words"),
    [
        ("huber", lambda x, q: huber(x, (1 + q) / 2), "in place of q"),
        ("student", lambda x, df: student(x, df + 1), "with 5 in place of df = 4"),
        ("student", lambda x, df: 1.25 * student(x, df), "off by a factor, here 1.25"),
        ("joint", median_for_center, "centre stays at the median"),
    ],
)
def test_the_problem_that_it_solves_is_named(kind, fit, words):
    (cause,) = causes(fit, kind=kind)
    assert words in cause


def test_weights_that_come_out_equal_only_when_tiny_are_not_called_ignored():
    def fit(x, weights):
        return weighted(x, np.where(weights > 0, np.exp(weights - weights.max()), 0))

    (cause,) = causes(fit, *SOME, "weight-scale", kind="weighted")
    assert "It solves" not in cause


def test_a_cutoff_that_no_row_reaches_is_not_taken_for_a_single_step():
    def fit(x, q):
        constant = kind_named("huber").scalars(kind_named("huber").case_of(x, q))["b"]
        return (x.T @ x.conj() / len(x) if len(x) < 12 else huber(x, q**0.5)) / constant

    assert not any("too early" in cause for cause in causes(fit, kind="huber"))


def test_a_loose_tolerance_is_known_whatever_the_start():
    def fit(x):
        mixing = np.eye(x.shape[1]) + 0.3 * np.tri(x.shape[1], k=-1) / x.shape[1]
        return mixing @ textbook(np.linalg.solve(mixing, x.T).T, 1e-4) @ mixing.T

    (cause,) = causes(fit, *SOME[:2])
    assert "stops too early" in cause


def test_a_cap_on_steps_is_told_from_a_tolerance():
    def fit(x):
        shape = np.eye(x.shape[1])
        for _ in range(7):
            shape = (x.T / np.einsum("ij,ji->i", x, np.linalg.solve(shape, x.T))) @ x
        return shape

    assert "at a cap of 7" in causes(fit, *SOME[:2], tier="core")[0]
    assert not any("cap" in c for c in causes(lambda x: textbook(x, 1e-3), *SOME[:2], tier="core"))


def test_a_ridge_is_given_in_the_units_of_the_answer():
    def fit(x, df):
        return student(x, df) + 1e-12 * np.eye(x.shape[1])

    (cause,) = causes(fit, "column-units", kind="student")
    assert "by about 1e-12 times the identity" in cause


def test_a_slight_error_of_another_sort_is_not_called_a_loose_tolerance():
    def fit(x):
        return weighted(x, 1 + 1e-3 * np.sin(np.arange(len(x))))

    (cause,) = causes(fit, *SOME[:2])
    assert "too early" not in cause


def test_the_solution_of_a_perturbed_equation_is_not_called_unchecked():
    def fit(x):
        axes = np.vstack([np.eye(x.shape[1]), np.ones(x.shape[1])])
        return weighted(np.vstack([x, axes]), np.r_[np.ones(len(x)), np.full(len(axes), 1e-4)])

    found = causes(fit, "fixed-point", "slow-convergence", "refuses-boundary")
    assert found
    assert not any("test of convergence" in cause or "last iterate" in cause for cause in found)


def test_experiments_end_when_the_target_keeps_hanging():
    """It knows the gate's own inputs, and hangs on any other."""
    seen, hangs = set(), []

    def recording(x):
        seen.add(x.tobytes())
        return faulty(x)

    def hanging(x):
        if x.tobytes() not in seen:
            hangs.append(x)
            time.sleep(60)
        return faulty(x)

    faulty = wrong_if(lambda x: (x == 0).any())
    check = Check.assemble(recording, {"only": SOME, "examples": 0})
    with check.gate() as gate:
        gate.results(gate.properties)
    assert report_of(hanging, *SOME, timeout=0.5).findings
    assert 0 < len(hangs) <= 6


def test_a_gross_fault_on_slow_data_is_not_taken_for_a_cap_on_steps():
    def fit(x):
        solution = tyler_core.tyler(x)
        is_slow = (
            tyler_core.spectral_gap(
                tyler_core.VectorMap(unit_rows(x @ np.linalg.inv(solution.factor).T))
            )
            < 0.1
        )
        return np.linalg.inv(solution.matrix) if is_slow else solution.matrix

    (finding,) = report_of(fit, "slow-convergence").findings
    assert "iterate" not in (finding.cause or "")


def test_rows_that_are_lost_for_their_weight_are_not_named_by_their_length():
    def fit(x, weights):
        return tyler_core.tyler(x, weights=weights * (weights > 1e-4 * weights.max())).matrix

    (finding,) = report_of(fit, "large-sample", "fixed-point", kind="weighted").findings
    assert "tiny weights taken as zero" in finding.cause


def test_a_failure_that_any_change_cures_is_not_blamed_on_the_first_one_tried():
    def fit(x):
        return np.eye(x.shape[1]) if x.shape[1] > 1 and (x % 1 == 0).all() else right(x)

    findings = report_of(fit, "closed-form").findings
    assert findings
    assert not any("rotated" in (finding.cause or "") for finding in findings)


def test_sizes_that_fail_in_turn_have_no_edge():
    def fit(x):
        return right(x[1::2] if len(x) > 100 and len(x) % 2 else x)

    findings = report_of(fit, "large-sample").findings
    assert findings
    assert not any("It is right with" in (finding.cause or "") for finding in findings)


def test_no_size_is_called_right_if_all_are_wrong():
    def fit(x):
        return right(x) + np.diag(np.arange(x.shape[1])) * (0.01 if len(x) < 200 else 3)

    findings = report_of(fit, "large-sample").findings
    assert findings
    assert not any("It is right with" in (finding.cause or "") for finding in findings)


def test_with_no_evidence_there_is_no_cause():
    def steady(x):  # Wrong in a way that no change of the data or rival equation accounts for.
        return right(x) @ right(x) if x.shape != (60, 3) else right(x)

    (finding,) = report_of(steady, "fixed-point").findings
    assert (finding.severity, finding.cause) == ("wrong", None)
