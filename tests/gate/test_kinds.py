"""Every kind gets every property that applies to it, and each of those can fail."""

import json

import numpy as np
import pytest
from scipy.stats import chi2

import tyler_core
from tests.gate.helpers import EXAMPLES, failed, first_failure, only, report_of, statuses, tyler
from tests.gate.plain import PLAIN, iterate, sinkhorn, trimmed
from tyler_properties import check_tyler
from tyler_properties.gate.catalogue import cases, catalogue_for
from tyler_properties.gate.targets.adapters import ADAPTERS, reference
from tyler_properties.kinds import BUILT_IN, ScatterKind, kind_named, variant_of

KINDS = [kind_named(name) for name in BUILT_IN]
VARIANTS = {
    "pascal": {"kind": "regularized", "form": "pascal"},
    "joint-student": {"kind": "student", "center": "joint"},
    "reported": {"kind": "regularized", "reported": "shrinkage"},
}
CAUCHY = {"weight": lambda t, p: (p + 1) / (1 + t)}
WITH_EQUATION = [kind for kind in KINDS if kind.equation]
each = pytest.mark.parametrize


def named(kinds):
    return each("kind", kinds, ids=lambda kind: kind.name)


def reference_of(kind):
    binding = ADAPTERS["reference"].kinds.get(kind.name)
    return getattr(reference, binding.hooks["fit"]) if binding else kind.reference_fit


def declarations(kind):
    return {"kind": kind.name, **(CAUCHY if kind.name == "m-estimator" else {})}


@pytest.mark.slow
@each("declared", [*map(declarations, KINDS), *VARIANTS.values()], ids=[*BUILT_IN, *VARIANTS])
def test_the_reference_passes_every_property_strictly(declared):
    report = report_of("reference", **declared, strict=True)
    assert report.passed, str(report)
    unjudged = {r.id for r in report.properties if r.status != "passed" and r.frozen}
    assert unjudged <= ({"reference-agreement"} if "reported" in declared else set())


@pytest.mark.slow
@each("name", PLAIN)
def test_plain_code_passes_tier_core(name):
    report = report_of(PLAIN[name], kind=name, tier="core", complex=name == "scaling")
    assert report.passed, str(report)


def on_altered_data(fit, alter):
    return lambda x, *others: fit(alter(x), *others)


def ripple(x):
    return np.sin(1 + np.arange(x.size)).reshape(x.shape)


def with_matrix(fit, change):
    def wrapped(*arguments):
        answer = fit(*arguments)
        return (*answer[:-1], change(answer[-1])) if isinstance(answer, tuple) else change(answer)

    return wrapped


def faulty(kind, property_id):
    """An implementation that this property must catch, with what it would declare."""
    fit = reference_of(kind)
    is_smoke = {kind.smoke(is_complex=c).x.shape for c in (False, True)}.__contains__

    def mutating(x, *others):
        answer = fit(x, *others)
        x *= 2
        return answer

    def never_refusing(x, *others):
        try:
            return fit(x, *others)
        except ValueError:
            shapes = kind.shapes(kind.draw(1, x.shape[-1]).with_x(x))
            values = [np.eye(s[0]) + 0.25 if len(s) == 2 else np.zeros(s) for s in shapes]
            return tuple(values) if len(values) > 1 else values[0]

    def noisy_if(condition, size=0.05 if kind.equation else 3):
        def wrapped(x, *others):
            scale = np.median(np.abs(x[x != 0])) * size * condition(x)
            return fit(x + scale * ripple(x), *others)

        return wrapped

    def remembering(x, *others, seen={}):  # noqa: B006
        return seen[x.shape] if x.shape in seen else seen.setdefault(x.shape, fit(x, *others))

    def lazy_step(x, *rest):
        values = rest[len(kind.parameters) :]
        return values if len(values) > 1 else values[0]

    def if_not_smoke(other):
        return lambda x, *rest: (fit if is_smoke(x.shape) else other)(x, *rest)

    if property_id.startswith(("refuses", "non-finite", "invalid", "many-solutions")):
        return never_refusing, {}
    if property_id in ("capacity-decrease", "linear-convergence", "step-convergence"):
        return fit, {"step": lazy_step}
    sample_covariance = if_not_smoke(lambda x: np.atleast_2d(np.cov(x.T)))
    scaled = with_matrix(fit, lambda matrix: 17 * matrix)
    return {
        "conventions": (lambda *arguments: np.ones(7), {}),
        "centering": (on_altered_data(fit, lambda x: x - np.round(x.mean(0))), {"center": "mean"}),
        "symmetric-definite": (if_not_smoke(with_matrix(fit, np.triu)), {}),
        "trace-normalization": (scaled, {"normalization": "trace"}),
        "det-normalization": (scaled, {"normalization": "det"}),
        "gaussian-scale": (scaled, {"normalization": "normal"}),
        "overall-units": (noisy_if(lambda x: np.abs(x).max() > 1e7), {}),
        "column-units": (noisy_if(lambda x: np.abs(x).max() > 1e7), {}),
        "translation": (noisy_if(lambda x: np.abs(x).min() > 100, 0.01), {}),
        "row-sign": (on_altered_data(fit, lambda x: x + 0.01 * np.abs(x[..., :1])), {}),
        "row-phase": (on_altered_data(fit, lambda x: x + 0.01 * np.abs(x[..., :1])), {}),
        "row-order": (if_not_smoke(on_altered_data(fit, lambda x: x * (1 + x[0] ** 2))), {}),
        "zero-rows": (noisy_if(lambda x: not x.reshape(len(x), -1).any(axis=1).all()), {}),
        "integer-weights": (lambda x, w: fit(x, w**2), {}),
        "weight-scale": (lambda x, w: fit(x, w + 1e-9), {}),
        "no-mutation": (mutating, {}),
        "repeatable": (remembering, {}),
        "integer-input": (noisy_if(lambda x: x.dtype == np.int16), {}),
        "float32-input": (noisy_if(lambda x: x.dtype == np.float32), {}),
        "memory-layout": (noisy_if(lambda x: min(x.strides) < 0), {}),
        "gaussian-consistency": (lambda x: 0.91 * fit(x), {}),
        "far-outliers": (sample_covariance, {}),
        "near-outliers": (sample_covariance, {}),
        "corruption-error": (sample_covariance, {"bound": 0.6}),
    }.get(property_id, (if_not_smoke(noisy_if(lambda x: True)), {}))


@pytest.mark.slow
@each(
    ("kind", "property_id"),
    [
        pytest.param(kind, prop.id, id=f"{kind.name}-{prop.id}")
        for kind in KINDS
        for prop in catalogue_for(kind)
        if prop.topic not in ("batch", "gradient")  # They have their own files.
    ],
)
def test_every_property_fails_on_something(kind, property_id):
    fit, declared = faulty(kind, property_id)
    declared |= {"complex": True} if property_id in ("complex-data", "row-phase") else {}
    declared |= {} if kind.equation else {"equivariant": True, "center": "mean"}
    assert first_failure(fit, property_id, **declarations(kind), **declared).fault == "answer"


@each(
    ("kind", "fit", "property_id"),
    [
        ("weighted", lambda x, w: iterate(x[:200], w[:200]), "large-sample"),
        (
            "weighted",
            lambda x, w: iterate(x, w) if x.shape[1] < 6 else np.eye(x.shape[1]),
            "many-columns",
        ),
        ("weighted", lambda x, w: reference.fit(x * np.sqrt(w)[:, None]), "fixed-point"),
        ("regularized", lambda x, rho: reference.regularized(x, rho / 2), "fixed-point"),
        ("regularized", lambda x, rho: reference.regularized(x, 1 - rho), "conventions"),
        ("symmetrized", lambda x: reference.fit(x - np.roll(x, 1, axis=0)), "conventions"),
        ("symmetrized", lambda x: reference.fit(x[1:] - x[0]), "fixed-point"),
        ("joint", lambda x: (np.median(x, axis=0), reference.joint(x)[1]), "fixed-point"),
        ("scaling", lambda a: sinkhorn(a, 1e-3), "balanced"),
        ("scaling", lambda a: sinkhorn(a[:16]), "large-sample"),
        ("scaling", lambda a: sinkhorn(a)[::-1], "conventions"),
        ("scaling", lambda a: (sinkhorn(a)[0].T, sinkhorn(a)[1]), "conventions"),
    ],
)
def test_realistic_faults_are_caught_and_proved(kind, fit, property_id):
    report = report_of(fit, property_id, kind=kind, tier="core")
    assert failed(report) == {property_id}
    assert property_id == "conventions" or report[property_id].failure.proof


def huber_without_its_constant(x, q):
    cut = chi2.ppf(q, x.shape[1])
    return tyler_core.m_scatter(x, lambda t: np.minimum(1, cut / t)).matrix


def pascal(x, shrinkage, **options):
    return tyler_core.regularized_tyler(x, shrinkage, form="pascal", **options).matrix


@each(
    ("declared", "fit", "words"),
    [
        ({"kind": "regularized"}, pascal, "Declare form = 'pascal'"),
        (VARIANTS["pascal"], reference.regularized, "Declare form = 'chen'"),
        (VARIANTS["pascal"], lambda x, rho: pascal(x, rho, normalize="det"), "its normalization"),
        ({"kind": "student"}, lambda x, df: reference.student(x, df / 2), "complex weights"),
        ({"kind": "student"}, lambda x, df: reference.student(x, df) * df / (df - 2), "covariance"),
        ({"kind": "huber"}, huber_without_its_constant, "without the consistency constant"),
        (
            {"kind": "matrix-normal"},
            lambda x: reference.matrix_normal_pair(x)[::-1],
            "(column, row)",
        ),
    ],
)
def test_conventions_names_a_rival_equation(declared, fit, words):
    assert words in report_of(fit, **declared)["conventions"].failure.outcome.message


def test_a_rescaled_answer_of_pascals_form_is_judged_with_its_normalization():
    def fit(x, shrinkage):
        return pascal(x, shrinkage, normalize="det")

    ids = ("row-length", "det-normalization")
    assert report_of(fit, *ids, **VARIANTS["pascal"], normalization="det", tier="core").passed


def test_an_estimator_that_picks_its_parameter_is_judged_at_the_value_that_it_reports():
    def misreporting(x):
        result = tyler_core.regularized_tyler(x)
        return result.matrix, result.shrinkage * 0.99

    options = {**VARIANTS["reported"], "tier": "core"}
    assert report_of(tyler_core.regularized_tyler, "fixed-point", "few-rows", **options).passed
    report = report_of(misreporting, "fixed-point", **options)
    assert "ball arithmetic" in report["fixed-point"].failure.proof


def test_the_weight_function_is_named_again_to_replay(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from tyler_core import student_scatter\n"
        "weight = lambda t, p: (p + 3) / (3 + t)\n"
        "fit = lambda x: student_scatter(x, 3.01).matrix\n"
    )
    flags = ("mine.py:fit", "--kind", "m-estimator", *only("fixed-point"))
    assert "needs weight" in tyler("check", *flags).stderr
    result = tyler("check", *flags, "--weight", "mine.py:weight", "--json", "-")
    (finding,) = json.loads(result.stdout)["findings"]
    assert "ball arithmetic" in finding["proof"]
    assert tyler(*finding["command"].split()[1:]).exit_code == 1
    assert tyler("check", "mine.py:fit", "--replay", finding["replay"]).exit_code == 2


def centred(x):
    return trimmed(x - np.median(x, axis=0))


def in_one_pass(x):
    if x.dtype != np.float32:
        return centred(x)
    return x.T @ x / len(x) - np.outer(x.mean(axis=0), x.mean(axis=0))


def by_pseudo_inverse(x):
    return trimmed(x, inverse=np.linalg.pinv)


@pytest.mark.slow
@each(
    ("fit", "property_id"),
    [
        (lambda x: trimmed(x, corrected=False), "gaussian-consistency"),
        (lambda x: trimmed(x, corrected=x.shape[1] != 10), "gaussian-consistency"),
        (lambda x: trimmed(x[:1000]), "far-outliers"),
        (lambda x: trimmed(x[-1000:]), "far-outliers"),
        (lambda x: trimmed(x) if x.dtype != np.int16 else x.T @ x / len(x), "integer-input"),
        (by_pseudo_inverse, "column-units"),
        (in_one_pass, "float32-input"),
        (lambda x: trimmed(x) + 0 * x[20, 0], "few-rows"),
    ],
)
def test_reported_faults_of_robust_covariances(fit, property_id):
    assert first_failure(fit, property_id, kind="covariance")


@pytest.mark.slow
@each("property_id", ["far-outliers", "integer-input", "column-units", "float32-input", "few-rows"])
def test_the_same_code_passes_without_those_faults(property_id):
    fit = centred if property_id == "float32-input" else trimmed
    assert first_failure(fit, property_id, kind="covariance") is None


def test_the_error_table_is_shown_but_not_judged_without_a_bound():
    report = report_of(trimmed, "corruption-error", kind="covariance")
    assert report["corruption-error"].status == "skipped"
    assert "far: unjudged; no bound is declared (the Mahalanobis error is" in str(report)
    assert "correlation: unjudged; no bound is declared (it raised" in str(report)


@each(
    ("kind", "declared"),
    [
        ("scaling", {"normalization": "trace"}),
        ("scaling", {"samples": "columns"}),
        ("symmetrized", {"center": "mean"}),
        ("joint", {"center": "median"}),
        ("covariance", {"complex": True}),
        ("covariance", {"step": np.add}),
        ("regularized", {"equivariant": True}),
        ("tyler", {"bound": 0.5}),
        ("tyler", {"center": "joint"}),
        ("weighted", {"form": "pascal"}),
    ],
)
def test_a_declaration_that_a_kind_cannot_check_is_an_error(kind, declared):
    with pytest.raises(ValueError, match=f"kind {kind} cannot check {next(iter(declared))}"):
        check_tyler(PLAIN[kind], kind=kind, **declared)


CORE_RESIDUALS = {
    "tyler": tyler_core.whitened_residual,
    "weighted": tyler_core.weighted_residual,
    "regularized": lambda x, shape, rho: tyler_core.regularized_residual(x, shape, float(rho)),
    "symmetrized": tyler_core.symmetrized_residual,
}


@each("is_complex", [False, True])
@named(WITH_EQUATION)
def test_the_residual_in_floats_lies_in_its_ball(kind, is_complex):
    (case,) = cases.usual(kind, [kind.draw(12, 3, is_complex=is_complex)])
    values = [value + 0.01 for value in kind.write(kind.solve(case))]
    residual = kind.residual(case, kind.read(values))
    lower, upper = kind.residual_bounds(case, values)
    assert 1e-5 < residual == pytest.approx(lower, rel=1e-9)
    assert lower <= upper
    if kind.name in CORE_RESIDUALS:
        theirs = CORE_RESIDUALS[kind.name](case.x, values[0], *case.arguments.values())
        assert residual == pytest.approx(theirs, rel=1e-9)


@each(("n", "p"), [(17, 3), (60, 12)])
def test_the_gap_is_one_minus_sigma_squared(n, p):
    kind = kind_named("tyler")
    case = cases.student(kind, n, p)
    truth = kind.solve(case)
    sigma = tyler_core.whitened_expansion(case.x, truth.matrix)
    assert truth.gap == pytest.approx(1 - sigma**2, rel=1e-3)  # Arnoldi's tolerance.


@each(("n", "p"), [(64, 2), (101, 3), (67, 33)])
def test_large_cases_are_built_from_their_answer_and_every_stretch_matters(n, p):
    case = kind_named("tyler").build(n, p)
    # Entries are rounded at 1e-4 of a row's length.
    assert tyler_core.whitened_residual(case.x, case.truth.matrix) < 1e-4 * p
    for stretch in np.array_split(np.arange(n), 4):
        rest = np.delete(case.x, stretch, axis=0)
        assert tyler_core.whitened_residual(rest, case.truth.matrix) > 0.05


@named(WITH_EQUATION)
def test_accepting_data_with_no_answer_is_proved_wrong(kind):
    for prop in (p for p in catalogue_for(kind) if p.id.startswith("refuses-")):
        for case in prop.frozen():
            proof = kind.existence(case).proof
            if kind.name == "m-estimator":  # Its weight is a black box.
                assert proof is None
            else:
                assert proof.startswith(("No ", "This is Tyler's"))
            with pytest.raises(ValueError):  # noqa: PT011
                kind.solve(case)


OWN = ("--kind", f"{EXAMPLES}/my_kind.py:SmoothHuber")


def test_a_kind_from_outside_gets_the_catalogue_proofs_and_replay(tmp_path):
    ids = only("fixed-point", "overall-units", "refuses-infeasible")
    result = tyler("check", f"{EXAMPLES}/my_kind.py:fit", *OWN, *ids, "--json", "-")
    assert (result.exit_code, set(statuses(result).values())) == (0, {"passed"})
    (tmp_path / "scaled.py").write_text(
        f"import runpy\nright = runpy.run_path({str(EXAMPLES / 'my_kind.py')!r})['fit']\n"
        "fit = lambda x, cap: 1.01 * right(x, cap)\n"
    )
    result = tyler("check", "scaled.py:fit", *OWN, *only("fixed-point"), "--json", "-")
    (finding,) = json.loads(result.stdout)["findings"]
    assert "ball arithmetic" in finding["proof"]
    assert tyler(*finding["command"].split()[1:]).exit_code == 1
    assert tyler("check", "reference", *OWN, "--replay", finding["replay"]).exit_code == 0
    unnamed = tyler("check", "scaled.py:fit", "--replay", finding["replay"])
    assert (unnamed.exit_code, "name its file with --kind" in unnamed.stderr) == (2, True)


@each("name", PLAIN)
def test_own_data_are_judged_for_every_kind(name):
    data = {"mine": np.random.default_rng(0).standard_normal((60, 3))}
    assert report_of(PLAIN[name], "own-data", kind=name, data=data).passed
    wrong = on_altered_data(PLAIN[name], lambda x: x + ripple(x) * (len(x) == 60 and x.flat[0] < 1))
    assert first_failure(wrong, "own-data", kind=name, data=data)


def test_a_share_that_contradicts_the_weight_is_an_error_and_proves_nothing():
    class Miscounted(type(kind_named("student"))):
        def share(self, k, p, df):
            return (k + 1) / (p + 1)

    with pytest.raises(ValueError, match=r"share\(0, 3\) is 0.25, .* K = 7, .* = 0.571429"):
        check_tyler(reference.student, kind=Miscounted(), replay_dir=None)


@each(
    ("name", "altered", "words"),
    [
        ("huber", {"is_strict": True}, "reaches its limit"),
        ("weighted", {"is_strict": True}, "reaches its limit"),
        ("weighted", {"share": lambda self, k, p: k / (p + 1)}, r"share\(1, 3\) is 0.25"),
        ("student", {"share": lambda self, k, p, df: (k + 4) / (p + 4)}, "K = 4,"),  # Right at 4.
        ("student", {"weight": lambda self, t, p, df: 9 / (1 + t) ** 2}, "falls"),
        ("student", {"weight": lambda self, t, p, df: 1 / np.sqrt(1 + t)}, "= 1 or more"),
        ("student", {"weight": lambda self, t, p, df: np.log1p(t) / t}, "or more"),
        ("student", {"ridge": lambda self, df: 0.1}, "ridge it must be inf"),
        ("weighted", {"ridge": lambda self: 0.1}, "ridge it must be inf"),
        ("regularized", {"has_scale": True}, "ridge it must be 0"),
    ],
)
def test_other_contradictions_are_errors(name, altered, words):
    with pytest.raises(ValueError, match=words):
        type("Altered", (type(kind_named(name)),), altered)().require_consistent()


def test_with_a_ridge_and_a_bounded_weight_any_rows_have_an_answer():
    altered = {"ridge": lambda self, df: 0.1, "share": lambda self, k, p, df: np.inf}
    kind = type("Ridged", (type(kind_named("student")),), altered)()
    kind.require_consistent()
    on_a_line = kind.case_of(np.outer(np.arange(1.0, 9), [1, 2, 3]), 4)
    assert not kind.existence(on_a_line).has_no_answer
    assert kind.residual(on_a_line, ScatterKind.reference(kind, on_a_line)) < 1e-11


def test_a_weight_that_fractions_cannot_follow_may_be_strict():
    def weight(self, t, p, df):
        return (p + df) / (1 + t**8) ** 0.125

    type("Rooted", (type(kind_named("student")),), {"weight": weight})().require_consistent()


@each("declared", [*map(declarations, KINDS), *VARIANTS.values()], ids=[*BUILT_IN, *VARIANTS])
def test_each_description_is_consistent(declared):
    variant_of(kind_named(declared["kind"]), declared).require_consistent()


@each(("name", "is_fault"), [("huber", True), ("student", True), ("tyler", False)])
def test_refusing_a_zero_row_is_a_fault_where_the_equation_counts_it(name, is_fault):
    def fit(x, *arguments):
        return kind_named(name).reference_fit(x, *arguments) if x.any(axis=1).all() else 1 / 0

    assert bool(first_failure(fit, "mixed-data", kind=name)) == is_fault


def test_a_fit_that_watches_only_its_centre_fails_on_symmetric_data():
    joint = kind_named("joint").reference_fit

    def fit(x):
        center, shape = joint(x)
        return center, np.atleast_2d(np.cov(x.T)) if np.allclose(center, x.mean(axis=0)) else shape

    failures = report_of(fit, "reference-agreement", kind="joint")["reference-agreement"].failures
    assert any(outcome.case.name.startswith("symmetric") for outcome in failures)


@pytest.mark.parametrize("kind", ["scaling", "matrix-normal"])
def test_a_test_by_the_rank_of_a_sum_refuses_operators_that_can_be_balanced(kind):
    def fit(x):
        if np.linalg.matrix_rank(np.random.RandomState(0).rand(len(x)) @ x.swapaxes(0, 1)) < 3:
            raise ValueError("it decreases rank")
        return kind_named(kind).reference_fit(x)

    assert report_of(kind_named(kind).reference_fit, "singular-spans", kind=kind).passed
    assert [r.id for r in report_of(fit, "singular-spans", kind=kind).failed] == ["singular-spans"]


@pytest.mark.slow
def test_a_refusal_of_the_largest_data_is_proved_wrong():
    def fit(x):
        return kind_named("tyler").reference_fit(x) if len(x) <= 100_000 else 1 / 0

    failure = report_of(fit, "large-sample")["large-sample"].failure
    assert failure.proof == "A unique estimator exists."


def test_two_million_pairs_are_too_many_to_decide_exactly():
    kind = kind_named("symmetrized")
    assert kind.existence(kind.build(2049, 2)).verdict == "undecided"


def test_a_shortcut_for_whitened_data_is_caught():
    def fit(x, df):
        is_white = x.shape[1] > 2 and np.allclose(x.T @ x / len(x), np.eye(x.shape[1]))
        return np.eye(x.shape[1]) if is_white else kind_named("student").reference_fit(x, df)

    assert not report_of(fit, "reference-agreement", kind="student").passed


def test_a_screen_that_trusts_repeated_rows_is_caught():
    def fit(x):
        is_repeated = len(np.unique(x, axis=0)) < len(x)
        return np.cov(x.T) if is_repeated else tyler_core.filter_covariance(x, eps=0.1).matrix

    failures = report_of(fit, "far-outliers", kind="covariance", max_rows=1000)["far-outliers"]
    assert any(outcome.case.name.startswith("at-one-point") for outcome in failures.failures)
