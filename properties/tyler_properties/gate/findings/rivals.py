"""Explain a wrong answer by finding the problem that it is the right answer to."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from tyler_core.geometry import factor_log_ratios
from tyler_core.linalg import Array, adjoint
from tyler_properties.gate.catalogue.truth import truth_of
from tyler_properties.gate.engine.measurement import NotJudgedError
from tyler_properties.gate.engine.trial import Call
from tyler_properties.gate.findings.explanation import (
    CONVINCING,
    SAME,
    Explanation,
    distance,
    explainer,
    problem_and_answer,
)
from tyler_properties.gate.precision import PRECISIONS
from tyler_properties.kinds import (
    Case,
    FactoredEstimate,
    Kind,
    Number,
    Rival,
    ScatterKind,
    Symmetry,
)
from tyler_properties.text import count

SINGLE = "single"
_LEAST_RIDGE = 2e-13  # Less is the rounding of a singular matrix.
_TINY_WEIGHT = 1e-4
_THROUGH_SINGLE = (
    "Its answer has passed through float32. If that is meant, declare precision = 'float32'."
)

_BLOCKS = (10, 16, 20, 32, 50, 64, 100, 128, 200, 250, 256, 500, 512, 1000, 1024, 2000, 2048)
_LARGE_BLOCKS = (4096, 5000, 8192, 10_000, 16_384, 20_000, 32_768, 50_000, 65_535, 65_536)


@explainer
def as_single(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    if _is_rounded_to_single(kind, call):
        yield Explanation(SINGLE, _THROUGH_SINGLE)


@explainer
def as_rival(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    problem, _ = problem_and_answer(call)
    for key, rival in _other_problems(kind, problem, is_solvable=call.truth is not None):
        if _solves(rival, call, fits):
            # How many of the shortest or longest rows it loses depends on the data.
            claim = re.sub(r"(shortest|longest) .*", r"\1", rival.description)
            # Advice to declare it is for a target that solves it on all data.
            what = rival.description.partition(". Declare")[0]
            yield Explanation(key, f"It solves {what}.", claim)


def _solves(rival: Rival, call: Call, fits: float) -> bool:
    _, answer = problem_and_answer(call)
    with contextlib.suppress(ValueError):
        residual = rival.residual(call.values)
        return residual < fits <= call.residual / CONVINCING and _is_near(rival, answer)
    return False


@explainer
def as_other_parameter(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    """With one column there is one equation, which some value of a parameter is sure to meet."""
    problem, answer = problem_and_answer(call)
    numbers = (parameter for parameter in kind.parameters if isinstance(parameter, Number))
    for number in numbers if call.truth and problem.p > 1 else ():
        value = _best_value(kind, number, problem, answer)
        how = f"with {value:.3g} in place of {number.name} = {problem.arguments[number.name]:g}"
        other = problem.with_arguments(**{number.name: np.array(value)})
        is_apart = not np.isclose(value, problem.arguments[number.name], rtol=0.01, atol=0)
        if is_apart and _solves(Rival(how, kind, other), call, fits):
            given = (problem.x.shape, float(problem.arguments[number.name]))
            cause = f"It solves the equation {how}."
            yield Explanation("parameter", cause, number.name, fitted=(given, value))


def _best_value(kind: Kind, number: Number, problem: Case, answer: FactoredEstimate) -> float:
    """The value of a parameter for which the answer has the least residual."""

    def misfit(value: float) -> float:
        with contextlib.suppress(ValueError):
            other = problem.with_arguments(**{number.name: np.array(value)})
            return float(np.nan_to_num(kind.residual(other, answer) ** 2, nan=np.inf))
        return np.inf

    low, high = number.limits
    near = problem.arguments[number.name] * np.array([0.25, 0.5, 2, 4])
    tried = np.r_[low, number.values, near, np.geomspace(1e-6, 0.1, 6), np.linspace(0.2, 1, 9)]
    grid = np.unique(tried.clip(low, high).round(12))
    best = int(np.argmin([misfit(value) for value in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-9 * bounds[1]})
    return float(min(grid[best], found.x, key=misfit))


def _is_rounded_to_single(kind: Kind, call: Call) -> bool:
    """Doubles went in, singles came out, and their rounding accounts for the error."""
    assert call.problem is not None
    if call.truth is None or call.request.arguments["x"].real.dtype == np.float32:
        return False
    fractions = np.frexp(np.concatenate([value.real.ravel() for value in call.values]))[0]
    # Short numbers, such as the entries of the identity, show nothing.
    if (fractions * 2**24 % 1).any() or not (fractions * 2**16 % 1).any():
        return False
    return call.residual <= kind.floor(call.problem, call.truth, PRECISIONS["float32"].roundoff)


def _is_near(rival: Rival, estimate: FactoredEstimate) -> bool:
    """Many matrices come close to solving an equation that is flat, here or further out."""
    with contextlib.suppress(NotJudgedError):
        truth = truth_of(rival.kind, replace(rival.case, truth=None))
        solution = FactoredEstimate(truth.factor * rival.scale**0.5)
        return truth.gap > 1 / CONVINCING and distance(rival.kind, estimate, solution) < 1
    return False


def _other_problems(kind: Kind, case: Case, *, is_solvable: bool) -> Iterator[tuple[str, Rival]]:
    def rival(key: str, how: str, other: Case) -> tuple[str, Rival]:
        return key, Rival(f"the equation {how}", kind, other)

    x, n = case.x, len(case.x)
    if is_solvable:
        yield from ((own.description, own) for own in kind.rivals(case))
    if not np.isfinite(x).all():
        finite = np.flatnonzero(np.isfinite(x.reshape(n, -1)).all(axis=1))
        yield rival("non-finite", "without the row that is not finite", case.with_rows(finite))
        zeroed = case.with_x(np.where(np.isfinite(x), x, 0))
        yield rival("non-finite", "with zero for what is not finite", zeroed)
        for how, rows in _subsets(n):
            if np.isfinite(x[rows]).all():
                yield rival("rows", how, case.with_rows(rows))
        return
    sizes = np.abs(x.reshape(n, -1)).max(axis=1)
    if not sizes.all():
        yield rival("zero-rows", "without the zero rows", case.with_rows(np.flatnonzero(sizes)))
    # Before the subsets, since the row that is left out may be just the repeated one.
    distinct = np.unique(x.reshape(n, -1), axis=0, return_index=True)[1]
    yield rival("ties", "with repeated rows counted once", case.with_rows(distinct))
    for how, rows in _subsets(n):
        yield rival("rows", how, case.with_rows(rows))
    if kind.weights and is_solvable and case.p > 1:
        for how, weights in _other_weights(kind.weights, case.arguments[kind.weights]):
            yield rival("parameter", f"with {how}", case.with_arguments(**{kind.weights: weights}))
    for how, rows in _without_extremes(sizes, n - case.p) if is_solvable else ():
        yield rival("magnitude", how, case.with_rows(rows))
    if x.ndim == 2 and Symmetry.SHIFTS not in kind.symmetries:
        for name, center in (("mean", x.mean(axis=0)), ("median", np.median(x.real, axis=0))):
            yield rival("offset", f"about the {name} of the rows", case.with_x(x - center))
    if np.iscomplexobj(x):
        yield rival("complex", "for the real part of the data", case.with_x(x.real))
        yield rival("complex", "for the conjugate of the data", case.with_x(x.conj()))
    else:
        casts = [
            ("cast", "cut to whole numbers", np.trunc(x)),
            (SINGLE, "rounded to float32", x.astype(np.float32).astype(float)),
        ]
        for key, how, cast in casts:
            # Many faults wipe out short rows as a cast does.
            if np.array_equal(cast.reshape(n, -1).any(axis=1), sizes > 0):
                yield rival(key, f"for the data {how}", case.with_x(cast))


def _without_extremes(sizes: Array, spare: int) -> Iterator[tuple[str, Array]]:
    """Without a few of the shortest or longest rows, or all beyond the widest gap in length."""
    order = np.argsort(sizes, kind="stable")
    gaps = np.nan_to_num(np.diff(np.log(sizes[order]), prepend=np.nan), posinf=0)
    for k in sorted({1, 2, 3, int(gaps.argmax()), len(sizes) - int(gaps.argmax())}):
        if 0 < k < spare:
            some = count(k, "row").removeprefix("1 ")
            yield f"without the shortest {some}", order[k:]
            yield f"without the longest {some}", order[:-k]


def _subsets(n: int) -> Iterator[tuple[str, Array]]:
    rows = np.arange(n)
    yield "without the last row", rows[:-1]
    yield "without the first row", rows[1:]
    yield "with the first row counted twice", np.r_[0, rows]
    yield "with the last row counted twice", np.r_[rows, n - 1]
    for size in (size for size in (*_BLOCKS, *_LARGE_BLOCKS)[::-1] if size < n):
        yield f"for the first {size:,} rows alone", rows[:size]
        yield f"for the last {size:,} rows alone", rows[-size:]
        if n % size:
            yield f"without the rows after the last full block of {size:,}", rows[: n - n % size]
    for stride in range(2, min(n // 8, 6)):
        yield f"for one row in every {stride}", rows[::stride]


def _other_weights(name: str, weights: Array) -> Iterator[tuple[str, Array]]:
    nonzero = np.where(weights > 0, weights, 1)
    # First, since squaring all but removes tiny weights too.
    yield f"tiny {name} taken as zero", np.where(weights < _TINY_WEIGHT * weights.max(), 0, weights)
    yield f"the square of {name}", weights**2
    yield f"the square root of {name}", np.sqrt(weights)
    yield f"all {name} equal", np.ones_like(weights)
    yield f"all nonzero {name} equal", np.sign(weights)
    yield f"{name} rounded to whole numbers", np.round(weights)
    yield f"{name} cut to whole numbers", np.trunc(weights)
    yield f"the inverse of {name}", np.sign(weights) / nonzero
    yield f"{name} in reverse order", weights[::-1]
    yield f"{name} of zero taken as one", nonzero


@explainer
def as_multiple(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    """The answer would solve the equation if one side had a constant factor."""
    problem, answer = problem_and_answer(call)
    if not (isinstance(kind, ScatterKind) and kind.has_scale and call.truth and problem.p > 1):
        return
    with contextlib.suppress(ValueError):
        step = kind.moment_at(problem, answer)
        factor = problem.p / np.trace(step).real
        is_all = abs(factor - 1) > fits > np.linalg.norm(factor * step - np.eye(problem.p))
        # An iteration that is stopped early leaves a smaller error in the scale.
        if is_all and abs(factor - 1) > 1 / CONVINCING:
            cause = f"A factor is off: this answer is {factor:.4g} times its own next step."
            yield Explanation("factor", cause)


@explainer
def as_rescaled(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    problem, answer = problem_and_answer(call)
    if kind.has_scale and call.truth and problem.p > 1:
        with contextlib.suppress(ValueError):
            scale = np.exp(factor_log_ratios(answer.factor, call.truth.factor).mean())
            if abs(scale - 1) > 1 / CONVINCING and _solves(
                Rival("", kind, problem, scale), call, fits
            ):
                cause = f"Its shape is right, and its scale is off by a factor, here {scale:.4g}."
                yield Explanation("factor", cause, "afterwards")


@explainer
def as_other_center(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    problem, answer = problem_and_answer(call)
    if answer.center is None or call.truth is None or call.truth.center is None:
        return
    x = problem.x
    points = {
        "the origin": np.zeros((1, problem.p)),
        "the mean of the rows": x.mean(axis=0, keepdims=True),
        "the median of each column": np.median(x.real, axis=0, keepdims=True),
        "one of the rows": x,
    }
    error = np.linalg.norm(np.linalg.solve(call.truth.factor, answer.center - call.truth.center))
    for name, point in points.items():
        offsets = np.linalg.solve(call.truth.factor, (point - answer.center).T)
        if np.linalg.norm(offsets, axis=0).min() < SAME * error and error > fits:
            yield Explanation("center", f"Its centre stays at {name}.", name)


@explainer
def as_ridged(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    """The best fit of the answer by its own next step plus a multiple of a diagonal matrix."""
    problem, answer = problem_and_answer(call)
    if not isinstance(kind, ScatterKind) or problem.p == 1 or not np.isfinite(problem.x).all():
        return
    if kind.ridge(**kind.scalars(problem)):  # Any error in its other term would look like more.
        return
    with contextlib.suppress(ValueError):
        factor = answer.factor / np.abs(answer.factor).max()
        root = np.linalg.inv(factor)
        step = kind.moment_at(problem, answer)
        is_settled = np.linalg.norm(step - np.eye(problem.p)) < fits * CONVINCING / 2
        if answer.center is not None and is_settled:  # The error lies in the centre.
            return
        variances = np.diag((factor @ adjoint(factor)).diagonal())
        for name, target in (("the identity", np.eye(problem.p)), ("its diagonal", variances)):
            ridge = root @ target @ adjoint(root)
            terms = np.stack([step, ridge / np.linalg.norm(ridge)]).reshape(2, -1).T
            terms = np.asarray_chkfinite(terms)
            (own, added), *_ = np.linalg.lstsq(terms, np.eye(problem.p).ravel())
            left = np.linalg.norm(terms @ [own, added] - np.eye(problem.p).ravel())
            size = (added / own).real / np.linalg.norm(ridge)
            # In the plane the fit has one equation to spare, which a gross fault may meet.
            largest = CONVINCING if problem.p > 2 else 0.05
            least_own = 1 / CONVINCING if problem.p > 2 else 0.5
            is_needed = np.linalg.norm(own * step - np.eye(problem.p)) > fits
            if _LEAST_RIDGE < size < largest and own.real > least_own and is_needed and left < fits:
                units = np.abs(answer.factor).max() ** 2 if name == "the identity" else 1
                how = f"by about {size * own.real * units:.0e} times {name}"
                yield Explanation("ridge", f"It adds a ridge or shrinks, {how}.")
