"""Parts of properties that every kind of implementation shares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.catalog.answers import oriented, output_shapes
from tyler_properties.gate.model import EXACT, Case, Measurement, Property, ViolationError
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Trial, require_arrays
from tyler_properties.targets.calls import Request, Runner


class MismatchError(ViolationError):
    """The target follows another convention. `declare` holds the settings that would fit."""

    def __init__(self, observation: str, **declare: str | bool) -> None:
        advice = ", ".join(
            f"{key} = {str(value).lower() if isinstance(value, bool) else repr(value)}"
            for key, value in declare.items()
        )
        super().__init__(f"{observation}. Declare {advice}" if declare else observation)
        self.declare = declare


def call_as_declared(trial: Trial, request: Request) -> Array:
    """The matrix returned for samples `x` in rows, or a ViolationError that says what happened."""
    returned = _attempt(trial, request)
    if not isinstance(returned, str):
        return returned
    other = "columns" if trial.settings.samples == "rows" else "rows"
    if isinstance(
        _attempt(Trial(trial.runner, replace(trial.settings, samples=other)), request), str
    ):
        raise ViolationError(f"on easy data {returned}")
    raise MismatchError(f"it takes samples in {other}", samples=other)


def _attempt(trial: Trial, request: Request) -> Array | str:
    x = request.arguments["x"]
    arguments = {**request.arguments, "x": oriented(x, trial.settings)}
    reply = trial.send(replace(request, arguments=arguments))
    if how := trial.refusal(reply):
        return how
    # What the entries are is for other properties to judge.
    blanks = replace(reply, values=tuple(np.zeros_like(value) for value in reply.values))
    try:
        require_arrays(blanks, *output_shapes(request, x.shape[1]))
    except ViolationError as violation:
        return str(violation)
    return reply.values[-1]


def answers_at_all(case: Case, request: Callable[[Case], Request]) -> Property:
    """The smoke case for kinds whose only convention is the orientation."""

    def measure(trial: Trial, case: Case) -> Measurement:
        call_as_declared(trial, request(case))
        return EXACT

    return Property(
        id="conventions",
        statement="It answers on easy data, with the declared orientation.",
        hint="The target and its declaration disagree. Does it have the signature of this kind?",
        measure=measure,
        frozen=lambda: [case],
        reducible=False,
    )


def leaves_input_alone(
    call: Callable[[Trial, Case], object], *cases: Case, reducible: bool = False
) -> Property:
    def measure(trial: Trial, case: Case) -> Measurement:
        call(trial, case)
        for made in trial.calls:
            if made.reply and made.reply.mutated:
                trial.calls[:] = [replace(made, wrong=False)]  # Its answers are not the point.
                who = "its step" if made.request.function == "step" else "it"
                raise ViolationError(f"{who} changed an array that it was given")
        return EXACT

    return Property(
        id="no-mutation",
        statement="The caller's arrays are left as they were.",
        hint="Is there an in-place operation such as x /= norms, or overwrite_a=True?",
        measure=measure,
        frozen=lambda: cases,
        requires=requires_shared_memory,
        reducible=reducible,
    )


def accepts_dtype(dtype: str, runner: Runner, settings: Settings) -> bool:
    """Undeclared, every NumPy dtype is fair game; other languages get doubles only."""
    return runner.shares_memory if settings.dtypes is None else dtype in settings.dtypes


def requires_shared_memory(runner: Runner, _: Settings) -> str | None:
    return None if runner.shares_memory else "this language passes arrays by value"


def requires_complex(_: Runner, settings: Settings) -> str | None:
    return None if settings.complex else "complex data is not declared"
