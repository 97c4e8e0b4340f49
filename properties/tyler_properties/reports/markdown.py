"""A summary for a CI job page. Whatever a target or a user wrote goes inside code, as text."""

import re

from tyler_properties.gate.results import Report
from tyler_properties.reports import details
from tyler_properties.reports.text import failure_text
from tyler_properties.text import printable


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    return f"{_fence(text, 1)} {text} {_fence(text, 1)}"


def _block(text: str) -> str:
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def markdown_summary(report: Report) -> str:
    rows: list[tuple[str, ...]] = [details.COLUMNS, (":--", ":--", "--:", "--:", "--:")]
    for result in report.properties:
        name, status, *figures = details.cells(result)
        if status != "skipped":
            rows.append((name, f"**{status}**" if status == "failed" else status, *figures))
    remarks = [
        f"- Expected failure: {result.id}, {_code(printable(result.reason or ''))}"
        for result in report.properties
        if result.status == "xfailed"
    ]
    for reason, ids in details.skipped_by_reason(report).items():
        remarks.append(f"- Skipped: {', '.join(ids)}, as {_code(reason)}")
    parts = [
        f"## tyler check {_code(details.title(report))}",
        report.summary,
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        "\n".join(remarks),
        *(f"### {name}\n\n" + _block("\n".join(lines)) for name, lines in details.notes(report)),
        *(f"### {result.id}\n\n{_block(failure_text(result))}" for result in report.failed),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
