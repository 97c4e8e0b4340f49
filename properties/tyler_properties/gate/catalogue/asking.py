"""Put a case to the target in its own conventions, and take the reply apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tyler_core.linalg import Array, magnitudes
from tyler_properties.gate.catalogue import centers
from tyler_properties.gate.catalogue.truth import (
    LARGEST_FLOOR,
    NoAnswerError,
    difficulty_of,
    existence_of,
    is_far_off,
    properties_covering,
    require_representable,
    require_resolvable,
    truth_of,
)
from tyler_properties.gate.engine.measurement import (
    REFUSED,
    Measurement,
    NotJudgedError,
    RefusalError,
    ViolationError,
)
from tyler_properties.gate.engine.trial import Call, Subject, Trial, require_arrays
from tyler_properties.gate.precision import PRECISIONS
from tyler_properties.gate.settings import DTYPES, SHARP_ACCURACY, Settings
from tyler_properties.gate.targets.calls import Reply, Request
from tyler_properties.kinds import Case, FactoredEstimate, Kind, Symmetry, Truth

# A form of the call, like a dtype or a layout: fit(x, 3) and not fit(x, 3.0).
INTEGER_PARAMETERS = "integer-parameter"

NO_UNIQUE_ANSWER = "data with no unique answer"

_REASONS = {
    "infeasible": "no answer exists: the rows are too few, or too many lie in a subspace",
    "approximate_only": "no answer exists: the data are exactly on the existence boundary",
}

# An n × n matrix of doubles then takes 200 MB. The words are those of Python, R, Octave and Julia.
MANY_ROWS = 5000
_MANY_PAIRS = 10**6
_OUT_OF_MEMORY = re.compile("MemoryError|cannot allocate|can't allocate|out of memory")


@dataclass(frozen=True)
class Input:
    """A case, rounded to the target's precision, in the form in which it is sent."""

    request: Request
    data: Case  # With samples in rows.
    problem: Case  # The data about the declared centre.
    precision: str


@dataclass(frozen=True)
class Question:
    """An input that has a unique answer."""

    input: Input
    truth: Truth
    floor: float
    difficulty: str | None


@dataclass(frozen=True)
class Answer:
    """A usable reply, in our conventions."""

    question: Question
    reply: Reply
    values: Sequence[Array]
    estimate: FactoredEstimate
    asymmetry: float
    residual: Measurement
    tolerance: float  # The declared accuracy plus the floor.
    sharp_tolerance: float  # The same for what no iteration decides, such as symmetry and scale.

    @property
    def is_right(self) -> bool:
        return self.residual.ratio <= 1


def in_precision(case: Case, precision: str) -> Case:
    """The truth is that of the numbers which the target gets."""
    if precision == "float64":
        return case
    weights = {name: _single(a) for name, a in case.arguments.items() if a.ndim}
    return replace(case, x=_single(case.x)).with_arguments(**weights)


def _single(array: Array) -> Array:
    sizes, limits = magnitudes(array), np.finfo(np.float32)
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if (sizes < limits.tiny).any() or (sizes > limits.max).any():
        raise NotJudgedError("the data are beyond the range of float32")
    return _cast(array, "float32").astype(array.dtype)


def _cast(array: Array, dtype: str) -> Array:
    return array.astype(np.result_type(dtype, np.complex64) if np.iscomplexobj(array) else dtype)


def _holds(array: Array, dtype: str) -> bool:
    return dtype in PRECISIONS or (np.isrealobj(array) and (array.astype(dtype) == array).all())


def input_for(subject: Subject, case: Case, form: str = "C", *, raw: bool = False) -> Input:
    """`form` is a dtype or a layout. Unless it is `raw`, the case is already about its centre."""
    settings, kind = subject.settings, subject.kind
    if form == INTEGER_PARAMETERS:
        return _with_integer_parameters(subject, input_for(subject, case, raw=raw))
    if np.iscomplexobj(case.x) and not settings.complex:
        raise NotJudgedError("complex data is not declared")
    if settings.max_rows and case.x.size > settings.max_rows * case.p:
        raise NotJudgedError(f"there are more rows than the declared {settings.max_rows}")
    if case.p < settings.min_dimension:
        raise NotJudgedError(f"p is below the declared least dimension, {settings.min_dimension}")
    if not (subject.takes(form) if form in DTYPES else form in {"C", *subject.runner.layouts}):
        raise NotJudgedError(f"it does not take {form} arrays")
    is_shifted = case.truth and case.truth.center is not None and case.truth.center.any()
    if is_shifted and "center" in kind.declarations and settings.center == "origin":
        raise NotJudgedError("it works about the origin")
    precision = "float32" if form == "float32" else settings.precision
    case, center = in_precision(case.bare(), precision), centers.declared_center(subject)
    data = case if raw else centers.mirrored(case, center)
    dtype = form if form in DTYPES else precision if subject.takes(precision) else "float64"
    if not _holds(data.x, dtype):
        raise NotJudgedError(f"the data do not fit in {dtype}")
    arguments = {"x": _cast(data.x.T if settings.samples == "columns" else data.x, dtype)}
    for name, value in data.arguments.items():
        arguments[name] = _cast(value, dtype) if value.ndim and _holds(value, dtype) else value
    request = Request(subject.function, arguments, kind.outputs, "C" if form in DTYPES else form)
    return Input(request, data, centers.centred(kind, case, center) if raw else case, precision)


def _with_integer_parameters(subject: Subject, given: Input) -> Input:
    arguments = given.request.arguments
    whole = {name: a.astype(np.int64) for name, a in arguments.items() if not (a.ndim or a % 1)}
    if not (whole and subject.takes("int64")):
        raise NotJudgedError("no parameter can be sent as an integer")
    return replace(given, request=replace(given.request, arguments={**arguments, **whole}))


def question_for(subject: Subject, case: Case, form: str = "C", *, raw: bool = False) -> Question:
    """Raises NotJudgedError unless there is one right answer, and rounding would not hide it."""
    given, kind = input_for(subject, case, form, raw=raw), subject.kind
    problem, roundoff = given.problem, PRECISIONS[given.precision].roundoff
    if not np.isfinite(problem.x).all():
        raise NotJudgedError("the data are not finite")
    truth = truth_of(kind, problem)
    require_representable(kind, truth, given.precision)
    try:
        floor = kind.floor(problem, truth, roundoff)
        floor += centers.centering_floor(subject, given.data, problem.x, truth, roundoff)
        require_resolvable(floor)
        difficulty = difficulty_of(kind, problem, truth, subject.settings.limits)
    except ValueError as error:
        raise NotJudgedError(str(error)) from None
    if raw and difficulty is None and problem.x.ndim == 2:
        far = is_far_off(given.data.x, np.abs(problem.x).max(axis=1), subject.settings.limits)
        difficulty = "a large offset" if far else None
    return Question(given, truth, floor, difficulty)


def ask(trial: Trial, case: Case, form: str = "C", *, raw: bool = False) -> Answer:
    return pose(trial, question_for(trial.subject, case, form, raw=raw))


def send(trial: Trial, given: Input, truth: Truth | None = None) -> tuple[Call, Reply]:
    try:
        reply = trial.send(given.request)
    finally:  # The report wants to know what it hung on, too.
        call = trial.calls[-1]
        call.data, call.problem, call.truth = given.data, given.problem, truth
    return call, reply


def pose(trial: Trial, question: Question) -> Answer:
    """Raises RefusalError or ViolationError unless the target returns a usable answer."""
    trial.admit(question.difficulty)
    call, reply = send(trial, question.input, question.truth)
    call.wrong = True  # Until it is seen to be right.
    how = trial.refusal(reply)
    if how is None:
        try:
            answer = _read(trial, question, call, reply)
        except ViolationError:
            if trial.declared_warning(reply) is None:
                raise
        else:
            call.wrong = not answer.is_right
            if answer.is_right:
                trial.subject.right_answers.add(call.answer_hash)
            if not call.wrong or trial.declared_warning(reply) is None:
                return answer
    covered_by = properties_covering(question.input.problem, question.truth)
    difficulty = question.difficulty
    if _OUT_OF_MEMORY.search(reply.error or "") and _has_many_terms(trial.kind, question):
        difficulty = "more rows than it has memory for"
    raise RefusalError(
        how or trial.declared_warning(reply) or "", difficulty=difficulty, covered_by=covered_by
    )


def _has_many_terms(kind: Kind, question: Question) -> bool:
    """Pairs of rows count, where the equation sums over those."""
    problem = question.input.problem
    return len(problem.x) > MANY_ROWS or len(kind.spread(problem, question.truth)) > _MANY_PAIRS


def in_convention(values: Sequence[Array], settings: Settings) -> list[Array]:
    """Convert between Σ x x† and the target's convention, in either direction."""
    return [v.conj() if settings.conjugate and v.ndim == 2 else v for v in values]


def read_reply(trial: Trial, case: Case, reply: Reply) -> tuple[list[Array], FactoredEstimate]:
    values = in_convention(require_arrays(reply, *trial.kind.shapes(case)), trial.settings)
    try:
        return values, trial.kind.read(values)
    except np.linalg.LinAlgError as what:
        raise ViolationError(f"it returned {what}") from None


def _residual(trial: Trial, call: Call, reply: Reply) -> float:
    assert call.problem is not None
    call.values, call.estimate = read_reply(trial, call.problem, reply)
    try:
        call.residual = trial.kind.residual(call.problem, call.estimate)
    except ValueError:  # Such as a centre so far off that the rows all look alike from it.
        call.residual = np.inf
    return call.residual


def _read(trial: Trial, question: Question, call: Call, reply: Reply) -> Answer:
    kind, problem, accuracy = trial.kind, question.input.problem, trial.settings.accuracy
    tolerance, sharp = accuracy + question.floor, min(accuracy, SHARP_ACCURACY) + question.floor
    call.allowance = kind.allowance(problem, question.truth, tolerance)
    residual = Measurement(kind.residual_name, _residual(trial, call, reply), call.allowance)
    assert call.estimate is not None
    asymmetry = kind.asymmetry(call.values)
    if not asymmetry <= sharp:
        raise ViolationError(f"it returned a matrix that is not symmetric (by {asymmetry:.1e})")
    return Answer(
        question, reply, call.values, call.estimate, asymmetry, residual, tolerance, sharp
    )


def distance_allowance(trial: Trial, answer: Answer, change: Symmetry | None = None) -> float:
    problem, truth = answer.question.input.problem, answer.question.truth
    return trial.kind.distance_allowance(problem, truth, answer.tolerance, change)


def compare(
    trial: Trial,
    before: Answer,
    after: Answer,
    what: str,
    change: Symmetry | None = None,
    mixing: Array | None = None,
) -> list[Measurement]:
    """The second answer is the first, carried along by `mixing`, and is right if that one was."""
    factor = before.estimate.factor if mixing is None else mixing @ before.estimate.factor
    distance = trial.kind.distance(after.estimate.factor, factor)
    allowance = sum(distance_allowance(trial, answer, change) for answer in (before, after))
    # Two answers that both solve the equation are right, wherever the gap lets them lie.
    if trial.kind.equation and before.is_right and after.is_right and allowance < np.inf:
        allowance = max(allowance, distance)
    apart = Measurement(f"the distance between {what}", distance, allowance, "D")
    residual = replace(after.residual, what=f"{after.residual.what} after the change")
    return [m for m, counts in ((apart, allowance < np.inf), (residual, before.is_right)) if counts]


def expect_refusal(trial: Trial, given: Input, difficulty: str, reason: str) -> Measurement:
    """The input has no answer, so anything but a refusal is wrong."""
    trial.admit(difficulty)
    _, reply = send(trial, given)
    if trial.refusal(reply) or trial.declared_warning(reply):
        return REFUSED
    returned = "a matrix" if reply.values else "nothing"
    if any(np.isnan(value).any() for value in reply.values):
        returned = "NaN"
    raise ViolationError(f"it returned {returned} and did not refuse, although {reason}")


def without_unique_answer(trial: Trial, given: Input) -> Measurement:
    """Where none exists it must refuse. Otherwise any solution is right, and so is a refusal."""
    existence = existence_of(trial.kind, given.problem)
    if existence.has_no_answer:
        return expect_refusal(trial, given, NO_UNIQUE_ANSWER, _REASONS[existence.verdict])
    trial.admit(NO_UNIQUE_ANSWER)
    call, reply = send(trial, given)
    if trial.refusal(reply) or trial.declared_warning(reply):
        return REFUSED
    residual = _residual(trial, call, reply)
    assert call.estimate is not None
    # The family of solutions has every condition number, so the floor is that of the one given.
    floor = trial.kind.floor(given.problem, call.estimate, PRECISIONS[given.precision].roundoff)
    call.allowance = trial.settings.accuracy + min(LARGEST_FLOOR, floor)
    call.wrong = not residual <= call.allowance
    return Measurement(trial.kind.residual_name, residual, call.allowance)


def is_right(trial: Trial, case: Case, form: str = "C", *, raw: bool = False) -> Measurement:
    """On any finite input at all."""
    try:
        return ask(trial, case, form, raw=raw).residual
    except NoAnswerError:
        return without_unique_answer(trial, input_for(trial.subject, case, form, raw=raw))
