"""Put changed versions of one failing input to the target."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from tyler_properties.gate.catalogue import cases, centers
from tyler_properties.gate.catalogue.asking import INTEGER_PARAMETERS, ask, is_right, read_reply
from tyler_properties.gate.engine.measurement import Measurement, ViolationError
from tyler_properties.gate.engine.trial import (
    GROSS_ERROR,
    Call,
    CaseResult,
    Property,
    Subject,
    Trial,
    judge,
)
from tyler_properties.gate.settings import DTYPES
from tyler_properties.kinds import Case

# A change ends a failure only if it also cuts the error by this factor. Less may be luck.
CLEAR = 30
# No tolerance in use leaves a residual above this.
SLIGHT_ERROR = 0.01
SEEDS = (5, 9, 13)  # Four apart, for which drawn matrices keep their shape.
# Each hang costs a whole timeout, so experiments end after this many.
_CRASH_LIMIT = 3

_Found = TypeVar("_Found")


class Experiment:
    """On one failing call. Experiments that share `known` try no input twice."""

    def __init__(self, subject: Subject, call: Call, known: dict[object, CaseResult]) -> None:
        assert call.problem is not None
        assert call.data is not None
        if call.truth is None and call.estimate is None and call.reply:
            _read_anyway(subject, call)
        self.kind, self.call, self.problem = subject.kind, call, call.problem
        self.subject = replace(subject, settings=replace(subject.settings, tier="all", strict=True))
        if call.request.function != "fit":
            self.subject = replace(self.subject, function=call.request.function)
        dtype = call.request.arguments["x"].real.dtype.name
        is_usual = dtype == subject.settings.precision or not subject.takes("float32")
        is_usual = is_usual and "int" not in dtype
        self.form = call.request.layout if is_usual or dtype not in DTYPES else dtype
        if any(a.ndim == 0 and a.dtype == np.int64 for a in call.request.arguments.values()):
            self.form = INTEGER_PARAMETERS
        self.is_raw = not np.array_equal(
            call.data.x, centers.mirrored(call.problem, centers.declared_center(subject)).x, True
        )
        self.error = call.residual if call.truth and call.estimate else np.inf
        self._known = known
        self._found: dict[object, list[Any]] = {}

    def found_by(self, search: Callable[[Self], Iterable[_Found]]) -> list[_Found]:
        """Each search is made once."""
        if search not in self._found:
            self._found[search] = list(search(self))
        return self._found[search]

    def attempt(self, case: Case, form: str = "C", *, raw: bool = False) -> CaseResult:
        how = (self.subject.function, form, raw, self.call.truth is None)
        key = (*how, case.input_key, case.truth is None)
        if key not in self._known:
            if sum(outcome.fault == "crash" for outcome in self._known.values()) >= _CRASH_LIMIT:
                return CaseResult(case, "unjudged")
            self._known[key] = self._judged(case, form, raw=raw)
        return self._known[key]

    def _judged(self, case: Case, form: str, *, raw: bool) -> CaseResult:
        def measure(trial: Trial, case: Case) -> list[Measurement]:
            if self.call.truth:  # Data with no answer would bring out other faults.
                return [ask(trial, case, form, raw=raw).residual]
            return [is_right(trial, case, form, raw=raw)]

        probe = Property(id="", statement="", measure=measure, frozen=list)
        return judge(probe, replace(case, tier="core"), self.subject)

    @cached_property
    def again(self) -> CaseResult:
        assert self.call.data is not None
        case = self.call.data if self.is_raw else self.problem
        return self._judged(case, self.form, raw=self.is_raw)

    def plain(self, n: int, p: int, *, like: Case | None = None, seed: int = SEEDS[0]) -> Case:
        """Unremarkable data of about that size, with the parameters of `like` or usual ones."""
        is_complex = like is not None and np.iscomplexobj(like.x)
        case = self.kind.draw(n, p, seed, condition=2, df=None, is_complex=is_complex)
        if len(case.x) < n and not is_complex:  # The kind keeps its random data small.
            with contextlib.suppress(ValueError):  # Not every n below p² can be built.
                case = self.kind.build(n, p, seed)
        case = cases.usual(self.kind, [case])[0]
        given = {} if like is None else like.arguments
        # Other data take the weights from another row on, or one odd weight would mark a size.
        rows = np.arange(len(case.x)) + seed - SEEDS[0]
        sized = {k: a.take(rows, mode="wrap") if a.ndim else a for k, a in given.items()}
        return case.with_arguments(**sized)

    @cached_property
    def twin(self) -> Case:
        """Plain data of the size of the failing input."""
        n, p = len(self.problem.x), self.problem.p
        return self.plain(n if self.call.truth else max(n, p + 1), p, like=self.problem)

    @cached_property
    def plainest(self) -> CaseResult:
        return self.attempt(self.plain(24, max(3, self.subject.settings.min_dimension)))

    def is_cured(self, outcome: CaseResult) -> bool:
        """A fault that is everywhere may remain, but no more than that."""
        if outcome.error is None or not outcome.calls or outcome.calls[-1].estimate is None:
            return False
        no_worse = outcome.status == "passed" or outcome.error < 10 * (self.plainest.error or 0.0)
        return no_worse and outcome.error < self.error / CLEAR

    def all_cure(self, versions: Iterable[Case]) -> bool:
        return all(self.is_cured(self.attempt(case)) for case in versions)

    def persists(self, outcome: CaseResult) -> bool:
        if outcome.status != "failed":
            return False
        if outcome.error is None:
            is_asymmetric = bool(outcome.calls) and outcome.calls[-1].estimate is not None
            is_gross = outcome.fault == "answer" and self.error > GROSS_ERROR
            return is_asymmetric or is_gross or self.error == np.inf
        return not outcome.error < min(self.error, 1) / CLEAR


def _read_anyway(subject: Subject, call: Call) -> None:
    """What it returned in place of a refusal may still show what it does."""
    assert call.problem is not None
    assert call.reply is not None
    with contextlib.suppress(ViolationError, ValueError):
        call.values, call.estimate = read_reply(Trial(subject), call.problem, call.reply)
        residual = subject.kind.residual(call.problem, call.estimate)
        call.residual = residual if np.isfinite(residual) else np.inf
