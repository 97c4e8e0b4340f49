"""What the gate finds in shipped libraries, at the versions that the extra `peers` pins."""

import json
import subprocess

import numpy as np
import pytest

from tests.gate.helpers import EVERYTHING, failed, needs, report_of, tyler

pytestmark = pytest.mark.slow


@pytest.fixture
def icsnp():
    has_it = (
        subprocess.run(["Rscript", "-e", "library(ICSNP)"], capture_output=True).returncode == 0
    )
    if not has_it and not EVERYTHING:
        pytest.skip("the R package ICSNP is not installed")


def shown(report, property_id):
    failure = report[property_id].failure
    return failure, failure.outcome.failing_call.request.arguments["x"]


def test_the_reference_passes_strictly_and_the_same_every_time():
    first, second = (tyler("check", "--strict", "--json", "-") for _ in range(2))
    assert first.exit_code == 0
    assert first.stdout == second.stdout
    skipped = [e["id"] for e in json.loads(first.stdout)["properties"] if e["status"] != "passed"]
    assert skipped == ["centering", "batch-members", "batch-isolation", "gradient"]


def test_statsmodels():
    report = report_of("statsmodels", suite=2)
    assert failed(report) == {
        *("overall-units", "row-length", "mixed-data", "sparse-columns"),
        *("slow-convergence", "near-boundary", "high-dimension"),
        *("det-normalization", "gaussian-scale"),
        *("refuses-low-rank", "refuses-infeasible", "refuses-boundary"),
    }
    failure, x = shown(report, "overall-units")
    np.testing.assert_array_equal(x, np.array([[1, 0], [1, 1], [1, 2]]) * 1e-8)
    assert "after 1 step. The failure goes when the data are rescaled" in failure.cause
    assert "distance 1.05 or more" in failure.proof
    failure, x = shown(report, "sparse-columns")
    assert "LinAlgError" in failure.outcome.message
    assert (x == 0).mean(axis=0).max() > 0.5
    assert "all zeros" in report["det-normalization"].failure.outcome.message
    assert not any("ridge" in (finding.cause or "") for finding in report.findings)


def test_statsmodels_regularized_depends_on_column_units_without_shrinkage():
    report = report_of("statsmodels", "column-units", "fixed-point", kind="regularized")
    assert failed(report) == {"column-units"}
    case = report["column-units"].failure.outcome.case
    assert (case.x.shape, case.arguments["shrinkage"]) == ((3, 2), 0)


def test_pyriemann():
    report = report_of("pyriemann", suite=2)
    assert [finding.severity for finding in report.findings] == ["wrong", "wrong", "loose"]
    assert "stops too early" in report["fixed-point"].failure.cause
    failure, x = shown(report, "refuses-boundary")
    assert x.tolist() == [[1, 0], [2, 0], [1, 1], [1, 2]]
    assert "No estimator exists" in failure.proof
    assert report["capacity-decrease"].status == report["linear-convergence"].status == "passed"


def test_pyriemann_is_only_loose_on_ordinary_data():
    from pyriemann.geometry.covariance import covariance_mest

    def tight(x):
        return covariance_mest(x.T, "tyl", assume_centered=True, tol=1e-13, n_iter_max=2000)

    report = report_of(
        tight, tier="core", complex=True, normalization="trace", dtypes=["float64"], suite=1
    )
    assert report.passed, str(report)


def test_pyriemann_gives_real_data_the_complex_weights_of_students_estimator():
    report = report_of("pyriemann", "fixed-point", kind="student")
    assert "complex weights" in report["conventions"].failure.outcome.message


def test_pyriemann_has_other_constants_than_hubers():
    assert report_of("pyriemann", "fixed-point", kind="huber").findings[0].severity == "wrong"


def test_mincovdet_misses_outliers_in_a_column_with_tiny_units():
    assert failed(report_of("mincovdet", "column-units", timeout=60)) == {"column-units"}


def test_robustat():
    report = report_of("robustat", suite=2)
    assert failed(report) == {
        "row-length",
        "overall-units",
        "refuses-infeasible",
        "slow-convergence",
    }
    assert "without the shortest row" in report["row-length"].failure.cause
    assert shown(report, "refuses-infeasible")[1].tolist() == [[1, 1], [2, 2], [3, 3], [1, 0]]


@needs("Rscript")
@pytest.mark.usefixtures("icsnp")
def test_icsnp():
    report = report_of("icsnp", "row-length", "high-dimension", "refuses-infeasible", "row-order")
    assert failed(report) == {"row-length", "high-dimension", "refuses-infeasible"}
    failure, x = shown(report, "row-length")
    assert (x.shape, failure.outcome.error > 1) == ((3, 2), True)
    assert "all zeros" in report["high-dimension"].failure.outcome.message
    assert shown(report, "refuses-infeasible")[1].tolist() == [[1, 0], [2, 0], [1, 1]]


@needs("Rscript")
@pytest.mark.usefixtures("icsnp")
@pytest.mark.parametrize(
    ("kind", "call"),
    [
        ("joint", "HR.Mest(x / 1000, 2000, 1e-11, 1e-11) |> with(list(1000 * center, scatter))"),
        ("symmetrized", "duembgen.shape(x, eps = 1e-11, maxiter = 2000)"),
    ],
)
def test_icsnp_with_tight_tolerances_solves_our_equations_for_the_variants(kind, call, tmp_path):
    (tmp_path / "tight.R").write_text(f"fit <- function(x) ICSNP::{call}\n")
    # Suite 2 also has data too ill-conditioned for such a tolerance to be reached.
    report = report_of("tight.R:fit", "fixed-point", kind=kind, accuracy=1e-8, suite=1)
    assert report.passed, str(report)


def test_mincovdet_passes_and_its_former_bias_would_not():
    from scipy.stats import chi2
    from sklearn.covariance import MinCovDet

    def as_in_1_6(x):
        """Without the factor that makes up for keeping only the 97.5% ellipsoid."""
        d = x.shape[1]
        return (
            MinCovDet(random_state=0).fit(x).covariance_
            * chi2.cdf(chi2.ppf(0.975, d), d + 2)
            / 0.975
        )

    report = report_of(
        "mincovdet", "gaussian-consistency", "affine-equivariance", "far-outliers", timeout=60
    )
    assert report.passed, str(report)
    failure = report_of(as_in_1_6, "gaussian-consistency", kind="covariance")[
        "gaussian-consistency"
    ].failure
    assert "downward bias" in failure.outcome.message
