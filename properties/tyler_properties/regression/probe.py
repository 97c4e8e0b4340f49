"""Work out a function's conventions from how it behaves."""

import contextlib
import re
from typing import Any

import numpy as np

from tyler_core import shape_distance
from tyler_core.linalg import Array
from tyler_properties.catalog import cases
from tyler_properties.catalog.common import MismatchError
from tyler_properties.catalog.truth import truth_of
from tyler_properties.catalog.tyler.asking import request_for
from tyler_properties.catalog.tyler.conventions import CONVENTIONS, RECOGNISED_WITHIN, smoke_case
from tyler_properties.gate.model import ViolationError
from tyler_properties.gate.settings import DTYPES, Settings
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import CrashError, Reply, Request, Runner

_NORMALISED_WITHIN = 1e-4  # Loose enough for single precision. The gate then holds it to more.

_WITHOUT_ESTIMATOR = (
    np.array([[1.0, 2], [2, 4], [-3, -6]]),
    np.array([[1.0, 0, 2], [0, 1, 1]]),
    np.array([[1.0, 0], [2, 0], [3, 0], [1, 1]]),
    np.array([[1.0, 0], [2, 0], [1, 1], [1, 2]]),
)


class _Probe:
    def __init__(self, runner: Runner, settings: Settings) -> None:
        self.runner, self.settings = runner, settings
        self.found: dict[str, Any] = {}

    def note(self, **conventions: Any) -> None:
        self.found |= conventions
        self.settings = self.settings.updated(conventions)

    def reply(self, rows: Array, dtype: str | None = None, **overrides: Any) -> Reply:
        x = request_for(rows, self.settings.updated(overrides)).arguments["x"]
        try:
            return Trial(self.runner, self.settings).send(
                Request("fit", {"x": x.astype(dtype or x.dtype)})
            )
        except CrashError as crash:  # The gate will report it.
            return Reply(error=str(crash))

    def layout(self) -> None:
        """Each mismatch that the smoke case reports comes with the declaration that ends it."""
        for _ in ("samples", "center"):
            with contextlib.suppress(ViolationError, CrashError):
                try:
                    CONVENTIONS.measure(Trial(self.runner, self.settings), smoke_case())
                except MismatchError as mismatch:
                    self.note(**mismatch.declare)

    def complex_data(self) -> None:
        x = smoke_case(is_complex=True).x
        values, shape = self.reply(x, complex=True).values, truth_of(x).matrix
        for conjugate, expected in ((False, shape), (True, shape.conj())):
            with contextlib.suppress(ValueError, IndexError):
                if shape_distance(values[0], expected) < RECOGNISED_WITHIN:
                    self.note(complex=True, **{"conjugate": True} if conjugate else {})

    def normalization(self) -> None:
        answers = [self.reply(case.x).values for case in (smoke_case(), cases.student(41, 5))]
        if not all(len(a) == 1 and a[0].ndim == 2 and len(set(a[0].shape)) == 1 for a in answers):
            return
        scales = {
            "trace": [np.trace(matrix) / len(matrix) for (matrix,) in answers],
            "unit-trace": [np.trace(matrix) for (matrix,) in answers],
            "det": [np.linalg.det(matrix) for (matrix,) in answers],
        }
        for name, values in scales.items():
            if np.allclose(values, 1, rtol=0, atol=_NORMALISED_WITHIN):
                self.note(normalization=name)

    def inputs(self) -> None:
        if self.settings.min_dimension == 1 and self.reply(cases.student(9, 1).x).error:
            self.note(min_dimension=2)
        accepted = [d for d in DTYPES if not self.reply(cases.small()[1].x, d).error]
        if self.runner.shares_memory and accepted != list(DTYPES):
            self.note(dtypes=accepted)

    def refusal(self) -> None:
        """Only a signal that was written on purpose: a NaN out of 0/0 is a fault, not a refusal."""
        usual = {_stem(warning) for warning in self.reply(smoke_case().x).warnings}
        signals: list[str] = []
        for reply in map(self.reply, _WITHOUT_ESTIMATOR):
            if reply.error or reply.unusable or any(map(_is_arithmetic, reply.warnings)):
                continue
            if not reply.values:
                signals.append("none")
            elif np.isnan(reply.values[0]).all() and self.runner.shares_memory:
                signals.append("nan")
            signals += [f"warning:{_stem(w)}" for w in reply.warnings if _stem(w) not in usual]
        if signals:
            self.note(refusal=list(dict.fromkeys(signals)))


def _stem(warning: str) -> str:
    """The part of a message that is the same every time."""
    return max(re.split(r"[-+.e]*\d[-+.e\d]*", warning), key=len).strip()


def _is_arithmetic(warning: str) -> bool:
    return bool(
        re.search("encountered in|NaNs produced|singular to machine|[Ii]ll-conditioned", warning)
    )


def probe(runner: Runner, settings: Settings) -> dict[str, Any]:
    """The declarations that fit the target, leaving out those that are the defaults."""
    found = _Probe(runner, settings)
    with np.errstate(all="ignore"):
        for step in (
            found.layout,
            found.complex_data,
            found.normalization,
            found.inputs,
            found.refusal,
        ):
            step()
    return found.found
