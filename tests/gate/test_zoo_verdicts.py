"""The gate against implementations that were written without sight of it."""

import numpy as np
import pytest

import tyler_core
from tests.gate.helpers import failed, report_of
from tests.zoo.correct import CORRECT
from tests.zoo.faulty import FAULTY
from tyler_properties.catalog import catalogue_for
from tyler_properties.check import Check
from tyler_properties.gate.trial import judge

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


def fit(x, **options):
    return tyler_core.tyler(x, **options).matrix


# The zoo declares no centre or Gaussian scale, and has no fault that is special to float32.
FURTHER_FAULTS = {
    "centering": (lambda x: fit(x, center=np.round(x.mean(axis=0), 3)), {"center": "mean"}),
    "gaussian-scale": (lambda x: 1.5 * fit(x, normalize="normal"), {"normalization": "normal"}),
    "float32-input": (lambda x: fit(x + np.finfo(x.dtype).eps ** 0.25 * (x.itemsize == 4)), {}),
}

# Its one fault is to refuse hard data, which only `strict` forbids.
STRICT = ("rank-test-depends-on-units",)


@pytest.mark.parametrize("prop", catalogue_for("tyler").properties, ids=lambda prop: prop.id)
def test_every_property_fails_on_something(prop):
    if prop.id in FURTHER_FAULTS:
        function, declares = FURTHER_FAULTS[prop.id]
    else:
        function, declares = (
            FAULTY[CAUGHT_BY[prop.id]].function,
            FAULTY[CAUGHT_BY[prop.id]].declares,
        )
    assert failed(report_of(function, prop.id, **declares)) == {prop.id}


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTY)
def test_the_frozen_cases_alone_catch_every_fault(name):
    declared = {**FAULTY[name].declares, "strict": name in STRICT}
    step = declared.pop("step", None)
    with Check.assemble(FAULTY[name].function, declared, step=step).gate() as gate:
        runner, settings = gate.runner, gate.settings
        applicable = (
            p for p in gate.properties if not (p.requires and p.requires(runner, settings))
        )
        work = sorted(
            ((p, case) for p in applicable for case in p.frozen()), key=lambda pair: pair[1].x.size
        )
        assert any(judge(prop, case, runner, settings).status == "failed" for prop, case in work)


@pytest.mark.parametrize("name", CORRECT)
def test_correct_code_passes_the_frozen_cases_of_tier_core(name):
    report = report_of(CORRECT[name], tier="core", suite=1)
    assert report.passed, str(report)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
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
