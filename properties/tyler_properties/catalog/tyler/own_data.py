"""Judge an answer on any data at all, such as a team's own."""

from collections.abc import Sequence

from tyler_core import ConvergenceError, NoEstimatorError, tyler
from tyler_core.linalg import Array
from tyler_properties.catalog.answers import oriented
from tyler_properties.catalog.tyler.asking import ask, center_of
from tyler_properties.catalog.tyler.existence import must_refuse, refuses_or_solves, verdict_of
from tyler_properties.gate.model import Case, Measurement, NotJudgedError, Property
from tyler_properties.gate.settings import SettingsError
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Request

# Data cross to the worker as JSON, and a replay file must stay small enough to read back.
MOST_NUMBERS = 10_000_000


def is_right(trial: Trial, data: Array, rows: Array) -> Measurement:
    """`data` is what the target gets, and `rows` are those data about their centre."""
    try:
        tyler(rows)
    except NoEstimatorError:
        return _without_estimator(trial, data, rows)
    except (ValueError, ConvergenceError) as error:
        raise NotJudgedError(str(error)) from None
    return ask(trial, rows, data=data).solves_equation()


def _without_estimator(trial: Trial, data: Array, rows: Array) -> Measurement:
    request = Request("fit", {"x": oriented(data, trial.settings)})
    try:
        verdict = verdict_of(rows)
    except ValueError as error:  # Too many columns for the exact checker.
        raise NotJudgedError(str(error)) from None
    # Unique here means degenerate to within rounding, as a column of totals in decimals is.
    if verdict in ("unique", "non_unique"):
        return refuses_or_solves(trial, request, rows)
    return must_refuse(trial, request, rows, verdict)


def own_data(data: Sequence[Case]) -> Property:
    for case in data:
        if not 0 < case.x.size <= MOST_NUMBERS:
            size = f"{case.name} has {case.x.size:,} numbers"
            raise SettingsError(f"{size}; the gate takes from 1 to {MOST_NUMBERS:,} in a data set")

    def measure(trial: Trial, case: Case) -> Measurement:
        return is_right(trial, case.x, case.x - center_of(case.x, trial.settings.center))

    return Property(
        id="own-data",
        statement="On your data sets it solves the equation, or refuses if there is no solution.",
        hint="`tyler certify existence` shows what is special about these data.",
        measure=measure,
        frozen=lambda: data,
        itemized=True,
    )
