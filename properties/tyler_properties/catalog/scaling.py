"""Kind `scaling`: fit(operators) gives (left, right), with right @ A @ left† balanced."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies as st

from tyler_core import (
    KrausMap,
    NotScalableError,
    factor_distance,
    quantum_expansion,
    scale_operator,
)
from tyler_core.linalg import UNIT_ROUNDOFF, Array, adjoint, unit_rows
from tyler_properties import families
from tyler_properties.catalog import cases
from tyler_properties.catalog.answers import expect_refusal
from tyler_properties.catalog.cases import sized
from tyler_properties.catalog.common import leaves_input_alone, requires_complex
from tyler_properties.catalog.truth import ROUNDING_MARGIN, Truth, hardship_of, require_resolvable
from tyler_properties.gate.model import (
    EXACT,
    Case,
    Catalogue,
    Measurement,
    NotJudgedError,
    Property,
    RefusalError,
    Search,
    ViolationError,
)
from tyler_properties.gate.trial import Trial, require_arrays
from tyler_properties.targets.calls import Request

# A pair of factors that balances the smoke case this well is meant to, however loosely.
_RECOGNISED_WITHIN = 0.1


@dataclass(frozen=True)
class _Scaling:
    left: Array
    imbalance: float
    allowance: float
    truth: Truth  # Its factor is left†: the matrix left† left is unique up to scale.


def _request(trial: Trial, operators: Array) -> Request:
    if np.iscomplexobj(operators) and not trial.settings.complex:
        raise NotJudgedError("complex data is not declared")
    return Request("fit", {"x": operators}, outputs=("left", "right"))


def _imbalance(operators: Array, left: Array, right: Array) -> float:
    try:
        return KrausMap(operators).scaled(left, right).balance
    except (ValueError, np.linalg.LinAlgError):  # The factors annihilate the map, or overflow.
        return np.inf


def _ask(trial: Trial, operators: Array) -> _Scaling:
    request, (_, n, p) = _request(trial, operators), operators.shape
    try:
        solution = scale_operator(KrausMap(operators))
    except ValueError as error:
        raise NotJudgedError(str(error)) from None
    gap = 1 - quantum_expansion(solution.balanced) ** 2
    factors = [adjoint(solution.left), adjoint(solution.right)]
    # Each side may be carried as a dense matrix, which squares its condition number.
    conditions = sum(float(np.linalg.cond(unit_rows(factor))) ** 2 for factor in factors)
    floor = require_resolvable(ROUNDING_MARGIN * (n + p) * UNIT_ROUNDOFF * conditions)
    rows = operators.reshape(-1, p)
    worse = max(factors, key=lambda factor: float(np.linalg.cond(factor)))
    hardship = hardship_of(rows[rows.any(axis=1)], worse, gap)
    trial.admit(hardship)
    reply, allowance = trial.send(request), trial.settings.accuracy + floor
    how, caveat = trial.refusal(reply), trial.caveat(reply)
    if how is None and (caveat is None or all(np.isfinite(v).all() for v in reply.values)):
        left, right = require_arrays(reply, (p, p), (n, n))
        imbalance = _imbalance(operators, left, right)
        if caveat is None or imbalance <= allowance:
            return _Scaling(left, imbalance, allowance, Truth(factors[0], gap, hardship))
    raise RefusalError(how or caveat or "", excuse=hardship)


def _fits_conventions(trial: Trial, case: Case) -> Measurement:
    _, n, p = case.x.shape
    reply = trial.send(_request(trial, case.x))
    if how := trial.refusal(reply):
        raise ViolationError(f"on an easy map {how}")
    if [value.shape for value in reply.values] == [(n, n), (p, p)]:
        raise ViolationError("it returns (right, left); the p x p factor must come first")
    left, right = require_arrays(reply, (p, p), (n, n))
    readings = {
        "": (left, right),
        "it balances right @ A @ left; return the adjoint of left": (adjoint(left), right),
        "it balances right† @ A @ left; return both adjoints": (adjoint(left), adjoint(right)),
    }
    matches = (
        text for text, pair in readings.items() if _imbalance(case.x, *pair) < _RECOGNISED_WITHIN
    )
    if mismatch := next(matches, ""):
        raise ViolationError(mismatch)
    return EXACT


def _balances(trial: Trial, case: Case) -> Measurement:
    scaling = _ask(trial, case.x)
    return Measurement("the imbalance ε of the scaled map", scaling.imbalance, scaling.allowance)


def _is_equivariant(trial: Trial, case: Case) -> Measurement:
    """An imbalance ε on both sides leaves a gradient of at most 2ε√p in the Frobenius norm."""
    mixing = case.per_column
    assert mixing is not None
    before, after = _ask(trial, case.x), _ask(trial, case.x @ mixing)
    slope = 2 * np.sqrt(len(mixing))
    allowance = sum(s.truth.distance_allowance(slope * s.allowance) for s in (before, after))
    distance = factor_distance(mixing @ adjoint(after.left), adjoint(before.left))
    return Measurement("the distance between the left factors for A and A M", distance, allowance)


def _refuses(verdict: str, trial: Trial, case: Case) -> Measurement:
    found = "non-finite"
    if np.isfinite(case.x).all():
        try:
            scale_operator(KrausMap(case.x))
            found = "scalable"
        except NotScalableError as error:
            found = error.verdict
    if found != verdict:
        raise NotJudgedError(f"the map is not {verdict}")
    what = f"the map is {verdict.replace('approximate_only', 'only approximately scalable')}"
    return expect_refusal(trial, _request(trial, case.x), "maps that cannot be balanced", what)


def _random_map(
    r: int, n: int, p: int, seed: int = 0, condition: float = 3, *, is_complex: bool = False
) -> Array:
    rows = families.elliptical_points(
        r * n, p, seed, condition=condition, df=None, is_complex=is_complex
    )
    return np.round(families.mixing_map(n, 2, seed + 1) @ rows.reshape(r, n, p), 3)


def _from_vectors(x: Array) -> Array:
    """Kraus operators eᵢ xᵢᵀ, for which balancing is Tyler's problem."""
    return np.eye(len(x))[:, :, None] * x[:, None, :]


def _search(*, is_complex: bool) -> Search:
    sizes = st.integers(1, 5)
    build = functools.partial(_random_map, is_complex=is_complex)
    maps = st.builds(
        build, st.integers(6, 9), sizes, sizes, st.integers(0, 99), st.sampled_from([1, 10, 100])
    )
    return cases.searching(maps)


_SIZES = [(3, 2, 2), (4, 3, 2), (4, 2, 3), (3, 1, 2), (5, 5, 5), (4, 12, 8), (300, 3, 2)]
_EASY = sized("random", _random_map(5, 4, 3))
_TRIANGULAR = np.array([[[1.0, 0], [0, 1]], [[0, 1], [0, 0]]])
_SHRINKING = np.array([[[1.0, 2, 1], [1, 0, 0], [2, 0, 0]], [[0, 1, 3], [2, 0, 0], [-1, 0, 0]]])

_property = functools.partial(Property, reducible=False)
_NO_SIGNAL = "Does it return its last iterate, with no signal, when it runs out of steps?"

CATALOGUE = Catalogue(
    properties=(
        _property(
            id="conventions",
            statement="It returns (left, right) for operators of shape (r, n, p).",
            hint="The operators right @ A @ left† must be balanced, with left p x p.",
            measure=_fits_conventions,
            frozen=lambda: [_EASY],
        ),
        _property(
            id="balanced",
            statement="The scaled map is doubly balanced.",
            hint="Does it stop too early, or accumulate the factors in the wrong order?",
            measure=_balances,
            frozen=lambda: [sized("random", _random_map(*size)) for size in _SIZES],
            search=_search(is_complex=False),
        ),
        _property(
            id="complex-data",
            statement="It balances complex maps.",
            hint="Is a conjugate missing?",
            measure=_balances,
            frozen=lambda: [
                sized("complex", _random_map(*size, is_complex=True)) for size in _SIZES
            ],
            search=_search(is_complex=True),
            requires=requires_complex,
        ),
        _property(
            id="tyler-maps",
            statement="It balances the maps of vectors, which is Tyler's problem.",
            hint="Does it assume that n = p, or that the operators have full rank?",
            measure=_balances,
            frozen=lambda: [sized("vectors", _from_vectors(case.x)) for case in cases.small()[:2]],
        ),
        _property(
            id="slow-convergence",
            statement="It balances maps on which Sinkhorn's iteration needs hundreds of steps.",
            hint="Is the cap on steps too low? A gap of 0.02 needs about 700 steps for 1e-6.",
            measure=_balances,
            frozen=lambda: [
                sized("vectors", _from_vectors(x))
                for x in (families.near_boundary_points(2, 1, 4), families.integer_points(20))
            ],
        ),
        _property(
            id="scaling-equivariance",
            statement="Multiplying every operator by M on the right is undone by the left factor.",
            hint="Does the iteration add a ridge, or stop on a test that depends on coordinates?",
            measure=_is_equivariant,
            frozen=lambda: [
                replace(_EASY, name=f"condition-{k}", per_column=families.mixing_map(3, k))
                for k in (1, 10, 100)
            ],
        ),
        _property(
            id="overall-units",
            statement="It balances a map in any units.",
            hint="Is a tolerance or an epsilon absolute, or do squares overflow?",
            measure=_balances,
            frozen=lambda: [
                Case(f"times-{k:g}", _EASY.x * k, parameter=k)
                for k in (1e-100, 1e-12, 1e-6, 1e6, 1e12, 1e100)
            ],
            axis="units of the operators",
        ),
        leaves_input_alone(_balances, _EASY),
        _property(
            id="ill-conditioned",
            statement="It balances a map whose factors have condition up to 1e5.",
            hint="Is there a ridge, a floor on eigenvalues or a pseudo-inverse?",
            measure=_balances,
            frozen=lambda: [
                Case(f"condition-{k:g}", _random_map(5, 4, 3, condition=k), parameter=k)
                for k in (10.0, 1e2, 1e3, 1e4, 1e5)
            ],
            tier="all",
            axis="condition number of the mixing",
        ),
        _property(
            id="many-scalings",
            statement="Where balancings are many, it returns one of them or refuses.",
            hint=_NO_SIGNAL,
            measure=_balances,
            frozen=lambda: [
                Case("one-operator", np.array([[[2.0, 1], [1, 3]]])),
                Case("diagonal", np.array([np.diag([1.0, 2, 3]), np.diag([2.0, -1, 1])])),
            ],
            tier="all",
        ),
        _property(
            id="refuses-infeasible",
            statement="It refuses a map that shrinks a subspace.",
            hint=_NO_SIGNAL,
            measure=functools.partial(_refuses, "infeasible"),
            frozen=lambda: [
                Case("singular", np.array([[[1.0, 0], [2, 0]], [[3, 0], [1, 0]]])),
                Case("shrinking", _SHRINKING),
                Case("crowded-vectors", _from_vectors(families.crowded_points(2, 1, 2))),
            ],
            tier="all",
        ),
        _property(
            id="refuses-boundary",
            statement="It refuses a map that can be balanced only approximately.",
            hint="Here the imbalance tends to zero while the factors blow up. Is that tested for?",
            measure=functools.partial(_refuses, "approximate_only"),
            frozen=lambda: [
                Case("triangular", _TRIANGULAR),
                Case("tight-vectors", _from_vectors(families.boundary_points(2, 1))),
            ],
            tier="all",
        ),
        _property(
            id="non-finite-input",
            statement="It refuses operators with NaN.",
            hint="Check that the input is finite before the iteration starts.",
            measure=functools.partial(_refuses, "non-finite"),
            frozen=lambda: [Case("one-nan", np.where(_EASY.x == _EASY.x.max(), np.nan, _EASY.x))],
            tier="all",
        ),
    )
)
