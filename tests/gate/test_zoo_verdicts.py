"""The gate against implementations that were written without sight of it."""

import pytest

from tests.gate.helpers import first_failure, report_of
from tests.zoo.correct import CORRECT
from tests.zoo.faulty import FAULTY, describe

CAUGHT_BY = {
    "conventions": "returns-inverse",
    "fixed-point": "loose-tolerance",
    "reference-agreement": "double-counts-first-row",
    "closed-form": "fewest-rows-shortcut",
    "symmetric-definite": "slightly-asymmetric",
    "complex-data": "drops-imaginary-part",
    "sparse-columns": "refuses-sparse-columns",
    "slow-convergence": "refuses-slow-data",
    "large-sample": "subsamples",
    "high-dimension": "loose-in-high-dimension",
    "ill-conditioned": "diagonal-loading",
    "near-boundary": "silent-iteration-cap",
    "trace-normalization": "trace-one",
    "det-normalization": "determinant-square-root",
    "affine-equivariance": "ridge",
    "overall-units": "epsilon-in-denominator",
    "column-units": "eigenvalue-floor",
    "row-length": "drops-relatively-short-rows",
    "row-sign": "jitters",
    "row-phase": "drops-imaginary-part",
    "row-order": "double-counts-first-row",
    "row-repetition": "shrinks-when-rows-are-few",
    "capacity-decrease": "overshooting-step",
    "linear-convergence": "damped-step",
    "no-mutation": "normalises-in-place",
    "repeatable": "reuses-buffer",
    "integer-input": "keeps-input-type",
    "memory-layout": "assumes-row-major",
    "zero-rows": "zero-row-gives-start",
    "refuses-low-rank": "hides-rank-loss",
    "refuses-infeasible": "accepts-collapse",
    "refuses-boundary": "generous-silent-cap",
    "many-solutions": "square-data-gives-identity",
    "non-finite-input": "nan-becomes-zero",
}

# Words of the cause that each must get.
CAUSES = {
    "assumes-row-major": "column-major input",
    "centres-when-offset": "about the median of the rows",
    "determinant-overflow": "determinant overflows",
    "diagonal-loading": "1e-09 times its diagonal",
    "double-counts-first-row": "first row counted twice",
    "drops-duplicate-rows": "repeated rows counted once",
    "drops-imaginary-part": "real part of the data",
    "drops-partial-block": "last full block of 256",
    "drops-short-rows": "without the shortest row",
    "epsilon-in-denominator": "the data are rescaled",
    "fewest-rows-shortcut": "returns the sample covariance",
    "folds-signs": "no entry is exactly zero",
    "jitters": "draws random numbers",
    "loose-in-high-dimension": "right with 50 columns",
    "loose-tolerance": "stops too early",
    "nan-becomes-zero": "zero for what is not finite",
    "passes-through-float32": "passed through float32",
    "refuses-slow-data": "gives up too soon",
    "refuses-sparse-columns": "no column is mostly zeros",
    "ridge": "adds a ridge",
    "silent-iteration-cap": "test of convergence is missing",
    "subsamples": "right with 2,000 rows",
    "trace-one": "trace 1",
    "zero-row-gives-start": "zero rows are removed",
}

ONLY_REFUSES = "rank-test-depends-on-units"

# Neither of a pair hides the other, as a fault that spoils every answer would.
PAIRS = [
    ("assumes-row-major", "silent-iteration-cap"),
    ("clips-infinity", "eigenvalue-floor"),
    ("drops-partial-block", "trace-one"),
    ("drops-short-rows", "reuses-buffer"),
    ("keeps-input-type", "damped-step"),
    ("normalises-in-place", "stops-on-objective"),
    ("refuses-one-column", "loose-in-high-dimension"),
    ("refuses-sparse-columns", "determinant-plus-epsilon"),
    ("subsamples", "failure-gives-nan"),
    ("zero-row-gives-start", "diagonal-loading"),
    ("drops-duplicate-rows", "refuses-slow-data"),
    ("drops-imaginary-part", "generous-silent-cap"),
    ("square-data-gives-identity", "epsilon-in-denominator"),
]


@pytest.mark.parametrize(("property_id", "name"), CAUGHT_BY.items())
def test_each_property_catches_a_fault_of_its_sort(property_id, name):
    assert first_failure(FAULTY[name].function, property_id, **FAULTY[name].declares)


def findings_for(faulty):
    findings = report_of(faulty.function, **faulty.declares, examples=0).findings
    return [(finding.properties, finding.cause) for finding in findings]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in FAULTY if name != ONLY_REFUSES])
def test_one_fault_is_one_finding(name):
    assert len(findings := findings_for(FAULTY[name])) == 1, findings
    assert CAUSES.get(name, "") in (findings[0][1] or "")


@pytest.mark.slow
def test_refusing_hard_data_is_a_fault_only_if_strict():
    assert first_failure(FAULTY[ONLY_REFUSES].function, "column-units", strict=True)
    assert not first_failure(FAULTY[ONLY_REFUSES].function, "column-units")


@pytest.mark.slow
@pytest.mark.parametrize("names", PAIRS, ids="+".join)
def test_two_faults_are_two_findings(names):
    both = type("Both", tuple(type(FAULTY[name].function) for name in names), {})
    assert len(findings := findings_for(describe(both()))) == 2, findings


@pytest.mark.parametrize("name", CORRECT)
def test_correct_code_passes_the_frozen_cases_of_tier_core(name):
    report = report_of(CORRECT[name], tier="core", examples=0)
    assert report.passed, str(report)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_correct_code_passes_tier_core(seed):
    """Every style on one seed in turn, so that they share the reference's solutions."""
    for name in (
        "textbook",
        "cholesky",
        "repeated-whitening",
        "equal-leverages",
        "geodesic-newton",
    ):
        report = report_of(CORRECT[name], tier="core", seed=seed)
        assert report.passed, f"{name}\n{report}"


@pytest.mark.slow
def test_careful_code_passes_tier_all():
    report = report_of(CORRECT["careful"], complex=True, normalization="trace")
    assert report.passed, str(report)
