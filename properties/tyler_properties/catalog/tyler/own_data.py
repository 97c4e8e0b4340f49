"""Judge an answer on any data at all, such as a team's own."""

from collections.abc import Sequence

from tyler_core import ConvergenceError, NoEstimatorError, tyler
from tyler_core.linalg import Array
from tyler_properties.catalog.answers import oriented
from tyler_properties.catalog.tyler.asking import ask, center_of
from tyler_properties.catalog.tyler.existence import must_refuse, refuses_or_solves, verdict_of
from tyler_properties.gate.model import Case, Measurement, Property
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Request


def _is_degenerate_within_rounding(rows: Array) -> bool:
    """Such as a column that is the sum of two others, in decimals."""
    try:
        tyler(rows)
    except (ValueError, ConvergenceError) as error:
        return isinstance(error, NoEstimatorError)
    return False


def is_right(trial: Trial, data: Array, rows: Array) -> Measurement:
    """`data` is what the target gets, and `rows` are those data about their centre."""
    verdict = verdict_of(rows)
    if verdict == "unique" and not _is_degenerate_within_rounding(rows):
        return ask(trial, rows, data=data).solves_equation()
    request = Request("fit", {"x": oriented(data, trial.settings)})
    if verdict in ("unique", "non_unique"):
        return refuses_or_solves(trial, request, rows)
    return must_refuse(trial, request, rows, verdict)


def own_data(data: Sequence[Case]) -> Property:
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
