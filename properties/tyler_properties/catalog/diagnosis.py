"""Find the likely cause of a wrong answer, by asking what it would be the right answer to."""

import itertools
from collections.abc import Iterator

import numpy as np

from tyler_core import NoEstimatorError, shape_distance, tyler_iterates, tyler_step
from tyler_core.linalg import Array, scatter, unit_rows
from tyler_properties.catalog.truth import truth_of
from tyler_properties.gate.model import Diagnosis, NotJudgedError
from tyler_properties.gate.trial import Call, Outcome
from tyler_properties.text import count, printable

# A rival explains an answer if it is this many times closer to it than the truth is.
_CONVINCING = 1000
_MOST_STEPS = 1000
_MOST_ENTRIES = 20_000

_TOO_EARLY = "It stops too early. Is the tolerance loose, or the cap on steps low and silent?"
_SLOW = "Is the cap on steps too low? The plain iteration is slow on these data."


def diagnose(outcome: Outcome) -> Diagnosis:
    call = outcome.exhibit
    if call is None or call.reply is None:
        return Diagnosis()
    if outcome.fault == "refusal":
        return Diagnosis(cause=_SLOW if outcome.owners == ("slow-convergence",) else None)
    found = _recognise(call) if call.wrong else Diagnosis()
    if found.evidence is None:
        return _undeclared_signal(call)
    # If the first call was right or nearly so, then what the property changed is the better clue.
    return found if call is outcome.calls[0] else Diagnosis(found.evidence)


def _undeclared_signal(call: Call) -> Diagnosis:
    assert call.reply is not None
    values, warnings = call.reply.values, call.reply.warnings
    if call.rows is not None and not call.wrong and call.expected is not None:
        return Diagnosis()
    if any(np.isnan(value).any() for value in values):
        return Diagnosis("If NaN is how it refuses, declare refusal = ['nan'].")
    if "with fields" in (call.reply.unusable or ""):
        return Diagnosis(
            cause="Declare which of them is the matrix: field = 'NAME', or --field NAME."
        )
    if call.reply.error is not None:
        return Diagnosis()
    if not values and call.reply.unusable is None:
        return Diagnosis("If returning nothing is how it refuses, declare refusal = ['none'].")
    if warnings:
        said = printable(warnings[0], 100)
        return Diagnosis(f"It warned: {said}. If that is a refusal, declare refusal = ['warning'].")
    return Diagnosis()


def _recognise(call: Call) -> Diagnosis:
    assert call.reply is not None
    if any(not value.any() or np.isinf(value).all() for value in call.reply.values):
        cause = "Does a determinant overflow or underflow? Normalise through its logarithm."
        return Diagnosis("The whole matrix is out of range.", cause)
    if call.answer is None or call.rows is None or call.rows.size > _MOST_ENTRIES:
        return Diagnosis()
    error = shape_distance(call.answer, truth_of(call.rows).matrix)
    rivals = (
        _starts(call.rows),
        _other_data(call.rows),
        _iterates(call.rows, error),
        _ridge(call.rows, call.answer),
    )
    for rival, diagnosis in itertools.chain(*rivals):
        if _distance(call.answer, rival) < error / _CONVINCING:
            return diagnosis
    return Diagnosis()


def _distance(first: Array, second: Array) -> float:
    try:
        return shape_distance(first, second)
    except ValueError:  # A rival may be singular or overflow.
        return np.inf


def _starts(rows: Array) -> Iterator[tuple[Array, Diagnosis]]:
    cause = "It returns its starting value. Does a NaN or a threshold end the loop at once?"
    yield np.eye(rows.shape[1]), Diagnosis("The answer is the identity.", cause)
    yield scatter(rows), Diagnosis("The answer is the sample covariance.", cause)


def _other_data(rows: Array) -> Iterator[tuple[Array, Diagnosis]]:
    by_length = rows[np.argsort(np.abs(rows).max(axis=1), kind="stable")]
    dropped = "Rows are dropped. Does a threshold on length or weight discard them?"
    skipped = "A row is skipped. Is a loop bound or a slice off by one?"
    rows_of = {1: "row", 2: "two rows", 3: "three rows"}
    variants = [
        *((by_length[k:], f"without the shortest {rows_of[k]}", dropped) for k in rows_of),
        *((by_length[:-k], f"without the longest {rows_of[k]}", dropped) for k in rows_of),
        (rows[:-1], "without the last row", skipped),
        (rows[1:], "without the first row", skipped),
        (np.unique(rows, axis=0), "without repeated rows", "Repeated rows must count each time."),
        (rows - rows.mean(axis=0), "about the mean", "The data are centred, at least sometimes."),
        (
            rows.real,
            "of the real part",
            "The imaginary part is discarded. Is there a cast to float?",
        ),
        (np.trunc(rows.real), "of the integer part", "Is there a cast to an integer type?"),
    ]
    for variant, how, cause in variants:
        try:
            yield truth_of(variant).matrix, Diagnosis(f"The answer is the estimator {how}.", cause)
        except NotJudgedError:
            continue


def _iterates(rows: Array, error: float) -> Iterator[tuple[Array, Diagnosis]]:
    solution = truth_of(rows).matrix
    scaled = rows / np.abs(rows).max()
    medians = np.diag(np.median(np.abs(scaled), axis=0) ** 2)
    for start in (None, scatter(scaled), medians, scatter(unit_rows(rows))):
        try:
            for step, shape in enumerate(
                itertools.islice(tyler_iterates(rows, start), _MOST_STEPS)
            ):
                evidence = f"The answer is the plain iteration after {count(step, 'step')}."
                yield shape, Diagnosis(evidence, _TOO_EARLY)
                if _distance(shape, solution) < error / 2:
                    break
        except (NoEstimatorError, ValueError):  # That start is singular for these data.
            continue


def _ridge(rows: Array, answer: Array) -> Iterator[tuple[Array, Diagnosis]]:
    """The best fit of the answer by its own next step plus a multiple of the identity."""
    try:
        terms = np.stack([tyler_step(rows, answer), np.eye(len(answer))])
    except NoEstimatorError:
        return
    scaled = answer / np.abs(answer).max()
    weights = np.linalg.lstsq(terms.reshape(2, -1).T, scaled.ravel())[0].real
    if not weights[1] / weights[0] > 0:
        return
    evidence = (
        f"The answer is its own next step plus {weights[1] / weights[0]:.1e} times the identity."
    )
    yield (
        np.tensordot(weights, terms, 1),
        Diagnosis(evidence, "Does the iteration add a ridge or shrink?"),
    )
