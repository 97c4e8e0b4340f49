"""One property on one case: the calls that it makes, and the verdict."""

import contextlib
import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.gate.engine.measurement import (
    Measurement,
    NotJudgedError,
    RefusalError,
    ViolationError,
    worst,
)
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.targets.calls import CrashError, Reply, Request, Runner
from tyler_properties.kinds import Case, FactoredEstimate, Kind, Truth
from tyler_properties.text import printable, stem

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# An error above this is no matter of a loose tolerance: the answer is simply another matrix.
GROSS_ERROR = 0.2
_CLEAR_RATIO = 10

# These make a case hard by its size alone, so rounding has no say in how it fares.
COSTLY, HIGH_DIMENSION = "costly cases", "high dimension"

_MESSAGE_LIMIT = 300  # characters kept of what a target says


def _digest(array: Array) -> int:
    """Unlike the hash of its bytes, the same in every process."""
    return int.from_bytes(hashlib.sha256(array.tobytes()).digest()[:8])


@dataclass(frozen=True)
class Subject:
    """A running target, with what is declared about it."""

    runner: Runner
    settings: Settings
    kind: Kind
    function: str = "fit"  # Which of its functions answers a plain question.
    replies: dict[object, Reply | CrashError] = field(default_factory=dict)
    right_answers: set[int] = field(default_factory=set)  # Their hashes, to know a stale one by.

    def takes(self, dtype: str) -> bool:
        """Undeclared, every NumPy dtype is fair game; other languages get doubles only."""
        if self.settings.dtypes is None:
            if self.settings.arrays != "numpy":  # Their linear algebra is for floats alone.
                return dtype.startswith("float")
            return dtype == "float64" or bool(self.runner.layouts)
        return dtype in self.settings.dtypes

    def call(self, request: Request, *, recall: bool) -> Reply:
        """An input on which it has hung or died is never sent again."""
        arrays = tuple((a.shape, a.dtype, _digest(a)) for a in request.arguments.values())
        key = (request.function, request.layout, arrays)
        if isinstance(known := self.replies.get(key), CrashError):
            raise known
        if known is not None and recall:
            return known
        try:
            reply = self.runner.call(request)
        except CrashError as crash:
            self.replies[key] = crash
            raise
        if recall:
            self.replies[key] = reply
        return reply


@dataclass(eq=False)
class Call:
    """A call of the target, with whatever the property learned about it, for the report."""

    request: Request
    reply: Reply | None = None
    data: Case | None = None  # What the target got, with samples in rows.
    problem: Case | None = None  # The same about the declared centre.
    truth: Truth | None = None  # None if the problem has no unique answer.
    values: Sequence[Array] = ()  # What it returned, in our conventions, if that was usable.
    estimate: FactoredEstimate | None = None
    wrong: bool = False
    residual: float = math.inf
    allowance: float = 0.0

    @property
    def answer_hash(self) -> int:
        """With the size of the input, since a target that drops rows can hit a smaller case."""
        return hash((self.request.arguments["x"].size, *map(_digest, self.values)))


@dataclass
class Trial:
    """A property's view of the target."""

    subject: Subject
    calls: list[Call] = field(default_factory=list)
    hard: bool = False
    delicate: bool = False
    # The input whose answer the property is waiting to build on. If none comes, that breaks the
    # equation and not this property.
    prerequisite: Case | None = None
    _recall: bool = False

    @property
    def settings(self) -> Settings:
        return self.subject.settings

    @property
    def kind(self) -> Kind:
        return self.subject.kind

    def send(self, request: Request) -> Reply:
        self.calls.append(Call(request))
        names = self.kind.returns
        statuses = {} if request.function in ("step", "gradient") else self.settings.statuses
        sent = replace(request, outputs=(*self.settings.fields_for(names), *statuses))
        reply = self.subject.call(sent, recall=self._recall)
        if statuses and len(reply.values) == len(sent.outputs):
            reported = zip(statuses.items(), reply.values[len(names) :], strict=True)
            failures = (
                f"its {name} is not {good}" for (name, good), v in reported if (v != good).any()
            )
            reply = replace(reply, values=reply.values[: len(names)], status=next(failures, None))
        if len(reply.values) == len(names):
            ordered = (reply.values[names.index(name)] for name in request.outputs)
            reply = replace(reply, values=tuple(ordered))
        self.calls[-1].reply = reply
        return reply

    @contextlib.contextmanager
    def building_on(self, case: Case, *, afresh: bool = False) -> Iterator[None]:
        """Unless `afresh`, an earlier reply to the same request will do."""
        self.prerequisite, self._recall = case.bare(), not afresh
        yield
        # Not after an exception, so that the verdict can tell.
        self.prerequisite, self._recall = None, False

    def admit(self, difficulty: str | None) -> None:
        """Keep hard inputs out of tier `core`."""
        if difficulty is not None and self.settings.tier == "core":
            raise NotJudgedError(f"tier core leaves out {difficulty}")
        self.hard |= difficulty is not None
        self.delicate |= difficulty not in (None, COSTLY, HIGH_DIMENSION)

    def refusal(self, reply: Reply) -> str | None:
        """How the target declined to answer, by raising or by a signal that it declared."""
        signals = self.settings.refusal
        if reply.error is not None:
            return f"it raised {printable(reply.error, _MESSAGE_LIMIT)}"
        if "none" in signals and not reply.values and reply.unusable is None:
            return "it returned nothing"
        if "nan" in signals and any(np.isnan(value).any() for value in reply.values):
            return "it returned NaN"
        return None

    def declared_warning(self, reply: Reply) -> str | None:
        """A declared warning or status makes a wrong answer a refusal, and spares a right one."""
        if reply.status:
            return reply.status
        texts = [s.partition(":")[2] for s in self.settings.refusal if s.startswith("warning")]
        matches = (w for w in reply.warnings if any(text in w for text in texts))
        return next((f"it warned: {printable(w, _MESSAGE_LIMIT)}" for w in matches), None)


def require_arrays(reply: Reply, *shapes: tuple[int, ...]) -> list[Array]:
    """The values of a reply, which must be finite and have these shapes."""
    if len(reply.values) != len(shapes):
        what = reply.unusable or (f"{len(reply.values)} arrays" if reply.values else "nothing")
        raise ViolationError(f"it returned {printable(what, _MESSAGE_LIMIT)}")
    for value, shape in zip(reply.values, shapes, strict=True):
        # Languages disagree on whether a vector has a second axis.
        if (np.atleast_1d(np.squeeze(value)) if len(shape) == 1 else value).shape != shape:
            raise ViolationError(f"it returned shape {value.shape}, not {shape}")
        if not np.isfinite(value).all():
            raise ViolationError(f"it returned {'NaN' if np.isnan(value).any() else 'infinity'}")
    return [value.reshape(shape) for value, shape in zip(reply.values, shapes, strict=True)]


# Gives the reason why a property does not apply to a target, or None if it does.
Requirement: TypeAlias = Callable[[Subject], str | None]
Search: TypeAlias = Callable[[Subject], "SearchStrategy[Case]"]
Measure: TypeAlias = Callable[[Trial, Case], Iterable[Measurement]]


@dataclass(frozen=True, kw_only=True)
class Property:
    id: str
    statement: str
    measure: Measure
    frozen: Callable[[], Iterable[Case]]
    search: Search | None = None
    tier: str = "core"
    requires: Requirement | None = None
    reducible: bool = True  # Whether a failing case keeps its meaning when it loses rows.
    axis: str | None = None  # What `Case.parameter` means, if the frozen cases sweep it.
    itemized: bool = False  # Whether reports list every frozen case.
    is_about_the_answer: bool = False  # Then getting none fails it, if the equation is not run.
    topic: str | None = None  # What a failure is about, if not about the answer being wrong.
    # The measurements that count, by symbol, with a factor for each allowance. None means all.
    allowances: Mapping[str, float] | None = None


@dataclass(frozen=True)
class CaseResult:
    case: Case
    status: Literal["passed", "refused", "unjudged", "failed"]
    message: str = ""
    ratio: float | None = None
    error: float | None = None
    fault: Literal["answer", "refusal", "crash"] | None = None
    covered_by: tuple[str, ...] = ()  # See RefusalError.
    calls: tuple[Call, ...] = ()
    hard: bool = False  # Whether any input was outside tier core.
    delicate: bool = False  # Whether that was for more than its size.
    prerequisite: Case | None = None  # The input that failed, if the property only built on it.

    @property
    def failing_call(self) -> Call | None:
        """The call that best shows what went wrong."""
        wrong = [call for call in self.calls if call.wrong and self.fault == "answer"]
        # What is no answer at all ends the trial, and is what the message speaks of.
        unusable = [call for call in wrong if call.estimate is None]
        gross = [call for call in wrong if call.residual > GROSS_ERROR]
        return next(iter([*unusable, *gross, *wrong, *self.calls[-1:]]), None)

    @property
    def symptom(self) -> tuple[str | None, str]:
        """Equal for failures that look alike, whatever their sizes."""
        if self.error is not None:
            return self.fault, ""
        said = self.message.partition("; ")[2] if self.fault == "refusal" else self.message
        return self.fault, stem(said.partition(", although")[0].partition("; it last")[0])

    @property
    def severity(self) -> int:
        """For a failure: 2 if it is gross, 1 if it is clear, 0 if it is barely over the line."""
        if (self.ratio or 0) < _CLEAR_RATIO:
            return 0
        return 1 if self.error is not None and self.error <= GROSS_ERROR else 2


def judge(prop: Property, case: Case, subject: Subject) -> CaseResult:
    """Frozen cases, search, reduction and replay all come through here."""
    trial = Trial(subject)
    # A wrong answer may overflow our arithmetic. The NaN that results fails.
    with np.errstate(all="ignore"):
        outcome = _verdict(prop, case, trial)
    prerequisite = trial.prerequisite if outcome.status == "failed" else None
    outcome = replace(outcome, hard=trial.hard, delicate=trial.delicate)
    return replace(outcome, calls=tuple(trial.calls), prerequisite=prerequisite)


def _counted(prop: Property, measurements: Iterable[Measurement]) -> Measurement:
    if (factors := prop.allowances) is not None:
        listed = (m for m in measurements if m.symbol in factors)
        measurements = [replace(m, allowance=m.allowance * factors[m.symbol]) for m in listed]
    if not (counted := list(measurements)):
        raise NotJudgedError("the gap is too small for the declared accuracy to fix a shape")
    return worst(counted)


def _verdict(prop: Property, case: Case, trial: Trial) -> CaseResult:
    try:
        trial.admit(COSTLY if case.tier == "all" else None)
        measured = _counted(prop, prop.measure(trial, case))
    except NotJudgedError as reason:
        return CaseResult(case, "unjudged", str(reason))
    except ViolationError as violation:
        return CaseResult(case, "failed", str(violation), math.inf, fault="answer")
    except np.linalg.LinAlgError:
        if not trial.calls:
            raise
        message = "it returned a matrix too near to singular to compute with"
        return CaseResult(case, "failed", message, math.inf, fault="answer")
    except CrashError as crash:
        return CaseResult(case, "failed", printable(str(crash)), math.inf, fault="crash")
    except RefusalError as refusal:
        message = f"it refused {refusal.difficulty or 'ordinary data'}; {refusal}"
        if refusal.difficulty and not trial.settings.strict:
            return CaseResult(case, "refused", message)
        covered_by = () if refusal.difficulty else refusal.covered_by
        return CaseResult(case, "failed", message, math.inf, fault="refusal", covered_by=covered_by)
    passed = measured.ratio <= 1
    return CaseResult(
        case,
        "passed" if passed else "failed",
        str(measured),
        measured.ratio,
        measured.error,
        fault=None if passed else "answer",
    )
