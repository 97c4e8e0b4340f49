"""Explain a wrong answer as the start of an iteration, or as one of its iterates."""

import contextlib
from collections.abc import Iterator

import numpy as np

from tyler_core.geometry import cholesky_factor
from tyler_core.linalg import hermitian_part, scatter, unit_rows
from tyler_properties.gate.engine.trial import Call
from tyler_properties.gate.findings.experiment import Experiment
from tyler_properties.gate.findings.explanation import (
    CONVINCING,
    SAME,
    Explanation,
    distance,
    explainer,
    problem_and_answer,
)
from tyler_properties.kinds import (
    Case,
    FactoredEstimate,
    Kind,
    ScatterKind,
)
from tyler_properties.text import count

_FEW_STEPS, _MOST_STEPS = 4, 1000
_STEADY = 1.1
_MOST_WORK = 2e7  # n p² times steps

EARLY, SHORTCUT = "early", "shortcut: "


@explainer
def as_shortcut(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    problem, answer = problem_and_answer(call)
    if problem.x.ndim == 3 and not is_trivial(call):  # The distance sees one of two factors.
        return
    for name, start in _starts(kind, problem) if problem.p > 1 else ():
        if distance(kind, answer, start) < fits and _is_as_far_off(kind, call, start):
            # One target's diagonal start can match any of ours, depending on the data.
            is_diagonal = not np.tril(start.factor, -1).any()
            cause = f"It returns {name}, as if it had not iterated at all."
            yield Explanation(SHORTCUT + ("diagonal" if is_diagonal else name), cause, name)


@explainer
def as_iterate(kind: Kind, call: Call, fits: float) -> Iterator[Explanation]:
    problem, answer = problem_and_answer(call)
    if call.truth is None:
        return
    work = len(kind.spread(problem, call.truth)) * problem.p**2
    for _, estimate in _starts(kind, problem):
        with contextlib.suppress(ValueError, NotImplementedError):
            for steps in range(1, int(np.clip(_MOST_WORK / work, 3, _MOST_STEPS)) + 1):
                estimate = kind.step(problem, estimate)
                is_near = distance(kind, answer, estimate) < min(fits, SAME)
                if is_near and _is_as_far_off(kind, call, estimate):
                    what = f"the textbook iteration after {count(steps, 'step')}"
                    yield Explanation(EARLY, f"It stops too early: this is {what}.", steps=steps)
                    return
                if steps % 4 == 0 and kind.residual(problem, estimate) < fits * CONVINCING / 4:
                    break


def is_unconverged(experiment: Experiment) -> bool:
    return bool(experiment.found_by(as_iterate)) or _is_like_a_late_iterate(experiment)


def _is_like_a_late_iterate(experiment: Experiment) -> bool:
    """Whatever its start, all that is left of an iterate's error is the part that dies last.

    A further step then gains no more than later ones do. Any other error has quicker parts.
    """
    kind, call = experiment.kind, experiment.call
    if call.estimate is None:
        return False
    problem, answer = problem_and_answer(call)
    with contextlib.suppress(ValueError, NotImplementedError, StopIteration):
        residuals = [call.residual]
        for _ in range(_FEW_STEPS):
            answer = kind.step(problem, answer)
            residuals.append(kind.residual(problem, answer))
        gains = -np.diff(np.log(residuals))
        _, early = next(_starts(kind, problem))
        for _ in range(_FEW_STEPS):
            early = kind.step(problem, early)
        is_late = call.residual < kind.residual(problem, early)
        return bool(is_late and 0 < gains[0] < _STEADY * gains[-1])
    return False


def is_trivial(call: Call) -> bool:
    """Many faults return the identity, which some earlier input is sure to have had for answer."""
    matrices = (value for value in call.values if value.ndim == 2)
    return all(np.allclose(m, m[0, 0] * np.eye(len(m)), atol=1e-9 * abs(m[0, 0])) for m in matrices)


def _is_as_far_off(kind: Kind, call: Call, estimate: FactoredEstimate) -> bool:
    """The distance may leave out part of the answer, which the residual does not."""
    if call.truth is None or call.problem is None or not np.isfinite(call.residual):
        return True
    return abs(kind.residual(call.problem, estimate) - call.residual) < 0.1 * call.residual


def _starts(kind: Kind, problem: Case) -> Iterator[tuple[str, FactoredEstimate]]:
    """Where iterations usually begin."""
    center = problem.x.mean(axis=0) if "center" in kind.outputs else None
    if not isinstance(kind, ScatterKind):
        with contextlib.suppress(ValueError):
            yield "the identity", kind.read([np.eye(shape[0]) for shape in kind.shapes(problem)])
        return
    yield "the identity", FactoredEstimate(np.eye(problem.p), center)
    if not np.isfinite(problem.x).all() or not problem.x.any():
        return
    with contextlib.suppress(ValueError):
        rows, weights = kind.terms(problem, center)
        size = np.abs(rows).max()
        weighted = rows / size * np.sqrt(weights)[:, None]
        matrices = {
            "the sample covariance": scatter(weighted),
            "the covariance of the rows at unit length": scatter(
                unit_rows(rows) * weights[:, None] ** 0.5
            ),
            "the squared medians": np.diag(np.median(np.abs(rows / size), axis=0) ** 2),
            "the variances": np.diag(scatter(weighted).diagonal()),
        }
        for name, matrix in matrices.items():
            with contextlib.suppress(ValueError):
                factor = cholesky_factor(hermitian_part(matrix))
                yield name, FactoredEstimate(factor * size if kind.has_scale else factor, center)
