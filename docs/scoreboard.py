"""Regenerate scoreboard.md. Needs the extra `peers`, and R with ICSNP and jsonlite."""

import subprocess
from importlib.metadata import version
from pathlib import Path

from tyler_properties.api import CheckFailedError, check_tyler
from tyler_properties.files import write_atomically
from tyler_properties.gate.results import Failure, Report
from tyler_properties.gate.trial import GROSS_ERROR
from tyler_properties.text import format_array

INTRODUCTION = """\
# Scoreboard

What `tyler check ADAPTER` finds in four shipped implementations, at their default settings and an
accuracy of 1e-6. `python docs/scoreboard.py` regenerates this page.

- **Wrong:** with no signal, it returns a matrix far from the estimator, or one where none exists.
- **Refuses:** it raises or signals on ordinary data that have an estimator.
- **Loose by default:** it stops early, short of that accuracy. That is a choice of tolerance.

The adapters also try statsmodels' `normalize` and pyriemann's `norm` options, for the properties
about scale. Inputs are the smallest that the gate found, row by row.
"""

SORTS = ("Wrong", "Refuses", "Loose by default")


def versions() -> dict[str, str]:
    query = ["Rscript", "-e", "cat(packageDescription('ICSNP')$Version)"]
    return {
        "statsmodels": f"statsmodels {version('statsmodels')}",
        "pyriemann": f"pyriemann {version('pyriemann')}",
        "robustat": f"robustat-py {version('robustat-py')}",
        "icsnp": f"ICSNP {subprocess.check_output(query, text=True)}",
    }


def run(adapter: str) -> Report:
    try:
        return check_tyler(adapter, replay_dir=None)
    except CheckFailedError as error:
        return error.report


def sort_of(failure: Failure) -> str:
    if failure.outcome.fault == "refusal":
        return "Refuses"
    error = failure.outcome.error
    is_loose = error is not None and (error <= GROSS_ERROR or "stops too early" in failure.cause)
    return "Loose by default" if is_loose else "Wrong"


def describe_input(failure: Failure) -> str:
    assert failure.outcome.exhibit is not None
    x = failure.outcome.exhibit.request.arguments["x"]
    if x.size > 40:
        return f"{x.shape[0]} × {x.shape[1]}, {failure.outcome.case.name}"
    return " ".join(f"({', '.join(row.split())})" for row in format_array(x))


def main() -> None:
    summary = [f"| Library | Passed | {' | '.join(SORTS)} |", "|---|--:|--:|--:|--:|"]
    sections = []
    for adapter, name in versions().items():
        report = run(adapter)
        failures = {result.id: result.failure for result in report.failed if result.failure}
        sorts = [sort_of(failure) for failure in failures.values()]
        passed = sum(result.status == "passed" for result in report.properties)
        summary.append(f"| {name} | {passed} | {' | '.join(str(sorts.count(s)) for s in SORTS)} |")
        rows = [
            f"## {name}",
            "",
            "| Finding | Property | Input | What happens |",
            "|---|---|---|---|",
        ]
        for sort in SORTS:
            found = [(id, failure) for id, failure in failures.items() if sort_of(failure) == sort]
            if sort == SORTS[-1] and found:  # One cause, so one row.
                found = [("`, `".join(id for id, _ in found), found[0][1])]
            rows += [
                f"| {sort} | `{id}` | {describe_input(failure)} | {failure.outcome.message} |"
                for id, failure in found
            ]
        sections.append("\n".join(rows))
    text = "\n".join([INTRODUCTION, *summary, "", "\n\n".join(sections), ""])
    write_atomically(Path(__file__).with_suffix(".md"), text)


if __name__ == "__main__":
    main()
