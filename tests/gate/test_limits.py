"""What a target may declare that it does not do: converge every time, or take any size."""

from pathlib import Path

import numpy as np
import pytest

import tyler_core
from tests.gate.helpers import failed, needs, report_of
from tyler_properties.gate.errors import SettingsError
from tyler_properties.kinds import kind_named
from tyler_properties.kinds.balls import rounded_down

IDS = ("closed-form", "refuses-infeasible")


def flagged(success, failure):
    def fit(x):
        try:
            return {"matrix": tyler_core.tyler(x).matrix, "flag": success}
        except tyler_core.NoEstimatorError:
            return {"matrix": np.eye(x.shape[1]), "flag": failure}

    return fit


@pytest.mark.parametrize(
    ("fit", "signal"), [(flagged(True, False), "status:flag"), (flagged(0, 3), "status:flag=0")]
)
def test_a_status_field_is_a_refusal_only_if_it_is_declared(fit, signal):
    assert failed(report_of(fit, *IDS)) == {"refuses-infeasible"}
    assert report_of(fit, *IDS, refusal=[signal]).passed


def test_a_status_that_says_success_excuses_nothing():
    report = report_of(flagged(True, True), *IDS, refusal=["status:flag"])
    assert failed(report) == {"refuses-infeasible"}


def test_a_status_that_always_says_failure_does_not_excuse_a_wrong_answer_to_easy_data():
    def fit(x):
        return np.eye(x.shape[1]), False

    assert not report_of(fit, "closed-form", field=0, refusal=["status:1"]).passed


def test_a_status_field_that_is_missing_is_named():
    assert "no field ok" in str(report_of(flagged(1, 0), *IDS, refusal=["status:ok"]))


_CAPPED = {
    "fit.R:fit": """fit <- function(x) {
      s <- diag(ncol(x))
      for (i in 1:60) s <- ncol(x) * crossprod(x / sqrt(mahalanobis(x, FALSE, s))) / nrow(x)
      list(matrix = s, ok = FALSE)
    }""",
    "fit.m": """function [s, ok] = fit(x)
      s = eye(columns(x)); ok = false;
      for i = 1:60, s = columns(x) * (x ./ sum((x / s) .* x, 2))' * x / rows(x); end
    end""",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "target",
    [
        pytest.param("fit.R:fit", marks=needs("Rscript")),
        pytest.param("fit.m", marks=needs("octave")),
    ],
)
def test_a_logical_status_in_other_languages(target):
    Path(target.partition(":")[0]).write_text(_CAPPED[target])
    assert failed(report_of(target, "refuses-boundary")) == {"refuses-boundary"}
    assert report_of(target, "refuses-boundary", refusal=["status:ok"]).passed


def up_to_8000_rows(error):
    def fit(x):
        if len(x) > 8000:
            raise error
        return tyler_core.tyler(x).matrix

    return fit


def test_running_out_of_memory_on_many_rows_is_an_honest_refusal():
    fit = up_to_8000_rows(MemoryError())
    assert report_of(fit, "large-sample")["large-sample"].refusals > 0
    assert failed(report_of(fit, "large-sample", strict=True)) == {"large-sample"}


@pytest.mark.slow
def test_running_out_of_memory_on_millions_of_pairs_is_an_honest_refusal():
    def fit(x):
        if len(x) > 1500:
            raise MemoryError
        return kind_named("symmetrized").reference_fit(x)

    result = report_of(fit, "large-sample", kind="symmetrized")["large-sample"]
    assert (result.status, result.refusals > 0) == ("passed", True)


def test_no_more_rows_are_sent_than_declared():
    fit = up_to_8000_rows(IndexError())
    assert failed(report_of(fit, "large-sample")) == {"large-sample"}
    assert report_of(fit, "large-sample", max_rows=8000)["large-sample"].status == "passed"
    with pytest.raises(SettingsError, match="at least 1000"):
        report_of(fit, max_rows=10)


@pytest.mark.parametrize(("bound", "text"), [(1.0599, "1.05"), (9.999e-7, "9.99e-07"), (2.0, "2")])
def test_a_proved_lower_bound_is_never_rounded_up(bound, text):
    assert rounded_down(bound) == text
