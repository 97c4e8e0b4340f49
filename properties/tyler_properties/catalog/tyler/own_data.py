"""A team's own data sets, judged like ours."""

from collections.abc import Sequence

from tyler_properties.catalog.answers import oriented
from tyler_properties.catalog.tyler.asking import ask_centered, center_of
from tyler_properties.catalog.tyler.existence import must_refuse, refuses_or_solves, verdict_of
from tyler_properties.gate.model import Case, Measurement, Property
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Request


def _is_right(trial: Trial, case: Case) -> Measurement:
    rows = case.x - center_of(case.x, trial.settings.center)
    verdict = verdict_of(rows)
    if verdict == "unique":
        return ask_centered(trial, case.x).solves_equation()
    request = Request("fit", {"x": oriented(case.x, trial.settings)})
    if verdict == "non_unique":
        return refuses_or_solves(trial, request, rows)
    return must_refuse(trial, request, rows, verdict)


def own_data(data: Sequence[Case]) -> Property:
    return Property(
        id="own-data",
        statement="On your data sets it solves the equation, or refuses if there is no solution.",
        hint="`tyler certify existence` shows what is special about these data.",
        measure=_is_right,
        frozen=lambda: data,
        itemized=True,
    )
