"""One fault is one finding, with a cause only where an experiment shows one."""

import json
import zlib

import numpy as np
import pytest

import tyler_core
from tests.gate.helpers import failed, only, report_of, statuses, textbook, tyler, write_target
from tyler_properties.gate.formats import details

IDS = (
    *("fixed-point", "closed-form", "large-sample", "overall-units", "row-length", "row-sign"),
    *("zero-rows", "no-mutation", "integer-input", "refuses-infeasible", "non-finite-input"),
)


def right(x):
    return tyler_core.tyler(x).matrix


def mutating(fit):
    def faulty(x):
        answer = fit(x)
        x[...] = 0
        return answer

    return faulty


def raising_on_a_constant_column(fit):
    return lambda x: fit(x) if x.shape[1] == 1 or np.ptp(x, axis=0).all() else 1 / 0


def nan_on_zero_rows(fit):
    return lambda x: fit(x) * (1 if x.any(axis=1).all() else np.nan)


def reading_200_rows(fit):
    return lambda x: fit(x[:200])


def accepting_anything(fit):
    def faulty(x):
        try:
            return fit(x)
        except tyler_core.NoEstimatorError:
            return np.diag(1e-9 ** np.arange(x.shape[1]).clip(max=1))  # As an iterate collapses.

    return faulty


def wrapping_in_int16(fit):
    return lambda x: fit(x * 3 if x.dtype == np.int16 else x)


FAULTS = {
    mutating: ("wrong", "changed an array"),
    raising_on_a_constant_column: ("refuses", "no column is constant"),
    nan_on_zero_rows: ("wrong", "zero rows are removed"),
    reading_200_rows: ("wrong", "first 200 rows"),
    accepting_anything: ("wrong", "test of convergence is missing"),
    wrapping_in_int16: ("wrong", "int16 input"),
}


def findings_for(*faults):
    fit = right
    for fault in faults:
        fit = fault(fit)
    return report_of(fit, *IDS, suite=2, tier="all").findings


def said(finding):
    return finding.cause or finding.failure.outcome.message


def assert_found(faults):
    findings = findings_for(*faults)
    assert len(findings) == len(faults), [(f.properties, f.cause) for f in findings]
    for severity, words in map(FAULTS.get, faults):
        assert any(f.severity == severity and words in said(f) for f in findings)
    order = ["wrong", "crash", "refuses", "loose"]
    assert [f.severity for f in findings] == sorted((f.severity for f in findings), key=order.index)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_one_fault_is_one_finding(fault):
    assert_found([fault])


@pytest.mark.slow
@pytest.mark.parametrize(
    "faults",
    [(a, b) for i, a in enumerate(FAULTS) for b in list(FAULTS)[:i]],
    ids=lambda pair: "+".join(fault.__name__ for fault in pair),
)
def test_two_faults_are_two_findings(faults):
    assert_found(faults)


def test_the_failure_that_matters_comes_before_a_loose_tolerance():
    def fit(x):
        try:
            return textbook(x, 3e-6, steps=300)
        except (ValueError, np.linalg.LinAlgError):
            return np.eye(x.shape[1]) + 0.5

    report = report_of(fit, "fixed-point", "closed-form", "refuses-infeasible", suite=1)
    assert [(f.severity, set(f.properties)) for f in report.findings] == [
        ("wrong", {"refuses-infeasible"}),
        ("loose", {"fixed-point", "closed-form"}),
    ]
    text = str(report)
    assert text.index("[wrong]") < text.index("[loose]") < text.index("worst ratio")


def test_a_failure_is_charged_to_the_property_that_it_breaks():
    ids = ("fixed-point", "row-sign", "no-mutation", "zero-rows", "trace-normalization")
    fit = raising_on_a_constant_column(nan_on_zero_rows(right))
    assert failed(report_of(fit, *ids, normalization="trace")) == {"fixed-point", "zero-rows"}


def test_a_failure_that_only_another_property_meets_is_not_lost():
    def fit(x):
        return 1 / 0 if x.shape == (300, 4) else right(x)

    assert failed(report_of(fit, "fixed-point", "repeatable")) == {"fixed-point"}


def test_a_fault_that_no_experiment_explains_is_still_one_finding():
    def fit(x):  # It fails on a fixed third of all inputs, whatever they are like.
        return right(x) @ right(x) if zlib.crc32(x.tobytes()) % 3 == 0 else right(x)

    (finding,) = report_of(fit, *IDS[:6], "slow-convergence").findings
    assert finding.cause is None


def test_the_input_shown_is_the_one_that_the_headline_speaks_of():
    def fit(x):
        return x.T @ x if np.abs(x).max() < 1e50 else np.full((x.shape[1],) * 2, np.inf)

    failure = report_of(lambda x: fit(x) if len(x) < 50 else right(x), "overall-units")[
        "overall-units"
    ].failure
    assert "infinity" in failure.outcome.message
    assert np.isinf(failure.outcome.failing_call.reply.values[0]).all()


@pytest.mark.parametrize("size", [1e-5, 1e-9, 1e-12])
def test_returned_and_expected_never_print_alike(size):
    def fit(x):
        matrix = tyler_core.tyler(x, tol=0).matrix
        return matrix + size * np.diag(np.arange(len(matrix)) == 0)

    report = report_of(fit, "closed-form", accuracy=1e-15)
    facts = dict(details.facts(report.kind, report["closed-form"].failure))
    assert facts["returned"] != facts["expected"]
    assert "the variance is" in facts["differs"][0]


def test_a_property_whose_every_case_was_refused_is_not_passed():
    result = report_of(textbook, "zero-rows")["zero-rows"]
    assert (result.status, result.refusals) == ("skipped", 9)


def test_deaths_in_some_properties_leave_the_others_tried():
    target = write_target(
        """
        import os
        def fit(x):
            sizes = np.abs(x).max(axis=1)
            if sizes.max() > 1e7 * np.clip(sizes.min(), 1e-3, 1):
                os._exit(1)
            return np.eye(x.shape[1]) if np.isnan(x).any() else textbook(x / sizes.max())
        """
    )
    dying = ("overall-units", "column-units", "row-length", "mixed-data")
    result = tyler("check", target, *only(*dying, "non-finite-input"), "--json", "-")
    assert {id for id, status in statuses(result).items() if status == "failed"} == {
        *dying,
        "non-finite-input",
    }
    assert [f["severity"] for f in json.loads(result.stdout)["findings"]] == ["wrong", "crash"]


def test_passes_are_folded_away_unless_asked_for():
    flags = ("check", "reference", *only("closed-form", "row-sign"))
    assert "3 properties passed" in tyler(*flags).stdout
    assert "row-sign " in tyler(*flags, "-v").stdout


def test_a_cap_that_raises_and_a_loose_tolerance_are_two_findings():
    report = report_of(lambda x: textbook(x, 1e-5, steps=100), *IDS[:4], "slow-convergence")
    assert [finding.severity for finding in report.findings] == ["refuses", "loose"]
