"""One property on one case: the calls that it makes, and the verdict."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.gate.model import (
    Case,
    NotJudgedError,
    Property,
    RefusalError,
    ViolationError,
)
from tyler_properties.gate.settings import Settings
from tyler_properties.targets.calls import CrashError, Reply, Request, Runner
from tyler_properties.text import printable

# An error above this is no matter of a loose tolerance: the answer is simply another matrix.
GROSS_ERROR = 0.2
_CLEAR_RATIO = 10

_MESSAGE_LIMIT = 300  # characters kept of what a target says


@dataclass(eq=False)
class Call:
    """A call of the target, with whatever the property learned about it, for the report."""

    request: Request
    reply: Reply | None = None
    expected: Array | None = None
    wrong: bool = False
    residual: float = math.inf
    rows: Array | None = None  # The samples about their centre, if Tyler's estimator is wanted.
    answer: Array | None = None  # The matrix returned for `rows`, in our conventions.
    allowance: float = 0.0  # On the whitened residual of `answer`.


@dataclass
class Trial:
    """A property's view of the target."""

    runner: Runner
    settings: Settings
    calls: list[Call] = field(default_factory=list)
    hard: bool = False

    def send(self, request: Request) -> Reply:
        self.calls.append(Call(request))
        outputs = tuple(
            self.settings.field if name == "matrix" else name for name in request.outputs
        )
        self.calls[-1].reply = reply = self.runner.call(replace(request, outputs=outputs))
        return reply

    def admit(self, hardship: str | None) -> None:
        """Keep hard inputs out of tier `core`."""
        if hardship is not None and self.settings.tier == "core":
            raise NotJudgedError(f"tier core leaves out {hardship}")
        self.hard |= hardship is not None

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

    def caveat(self, reply: Reply) -> str | None:
        """A declared warning. It turns a wrong answer into a refusal, and spares a right one."""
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


@dataclass(frozen=True)
class Outcome:
    case: Case
    status: Literal["passed", "refused", "unjudged", "failed"]
    message: str = ""
    ratio: float | None = None
    error: float | None = None
    fault: Literal["answer", "refusal", "crash"] | None = None
    owners: tuple[str, ...] = ()  # See RefusalError.
    calls: tuple[Call, ...] = ()
    hard: bool = False  # Whether any input was outside tier core.

    @property
    def exhibit(self) -> Call | None:
        """The call that best shows what went wrong."""
        wrong = [call for call in self.calls if call.wrong and self.fault == "answer"]
        gross = [call for call in wrong if call.residual > GROSS_ERROR]
        return next(iter([*gross, *wrong, *self.calls[-1:]]), None)

    @property
    def severity(self) -> int:
        """For a failure: 2 if it is gross, 1 if it is clear, 0 if it is barely over the line."""
        if (self.ratio or 0) < _CLEAR_RATIO:
            return 0
        return 1 if self.error is not None and self.error <= GROSS_ERROR else 2


def judge(prop: Property, case: Case, runner: Runner, settings: Settings) -> Outcome:
    """Frozen cases, search, reduction and replay all come through here."""
    trial = Trial(runner, settings)
    # A wrong answer may overflow our arithmetic. The NaN that results fails.
    with np.errstate(all="ignore"):
        outcome = _verdict(prop, case, trial)
    return replace(outcome, calls=tuple(trial.calls), hard=trial.hard)


def _verdict(prop: Property, case: Case, trial: Trial) -> Outcome:
    try:
        measured = prop.measure(trial, case)
    except NotJudgedError as reason:
        return Outcome(case, "unjudged", str(reason))
    except ViolationError as violation:
        return Outcome(case, "failed", str(violation), math.inf, fault="answer")
    except np.linalg.LinAlgError:
        if not trial.calls:
            raise
        message = "it returned a matrix too near to singular to compute with"
        return Outcome(case, "failed", message, math.inf, fault="answer")
    except CrashError as crash:
        return Outcome(case, "failed", printable(str(crash)), math.inf, fault="crash")
    except RefusalError as refusal:
        message = f"it refused {refusal.excuse or 'ordinary data'}; {refusal}"
        if refusal.excuse and not trial.settings.strict:
            return Outcome(case, "refused", message)
        owners = () if refusal.excuse else refusal.owners
        return Outcome(case, "failed", message, math.inf, fault="refusal", owners=owners)
    passed = measured.ratio <= 1
    return Outcome(
        case,
        "passed" if passed else "failed",
        str(measured),
        measured.ratio,
        measured.error,
        fault=None if passed else "answer",
    )
