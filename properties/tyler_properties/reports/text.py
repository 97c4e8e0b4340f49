"""The report for a terminal or an assertion message."""

import textwrap
from collections.abc import Iterator

from tyler_properties.gate.results import PropertyResult, Report
from tyler_properties.reports import details
from tyler_properties.text import printable

_WIDTH = 100
_LABEL = 16

# A line, and the status whose colour it takes, if any.
Line = tuple[str, str | None]


def labelled(label: str, lines: list[str]) -> Iterator[str]:
    if label in details.PROSE:
        lines = textwrap.wrap(lines[0], _WIDTH - _LABEL, break_on_hyphens=False)
    for index, line in enumerate(lines):
        yield f"  {label if index == 0 else ''}".ljust(_LABEL) + line


def _failure_lines(result: PropertyResult) -> Iterator[Line]:
    yield f"{result.id} failed: {details.headline(result)}", "failed"
    for label, lines in details.facts(result.failure) if result.failure else ():
        yield from ((line, None) for line in labelled(label, lines))


def failure_text(result: PropertyResult) -> str:
    return "\n".join(line for line, _ in _failure_lines(result))


def _table(report: Report) -> Iterator[Line]:
    shown = [result for result in report.properties if result.status != "skipped"]
    width = max(len(name) for name in ("property", *(result.id for result in shown)))
    layout = f"{{:{width}}}  {{:7}}  {{:>5}}  {{:>7}}  {{:>11}}"
    yield layout.format(*details.COLUMNS), "heading"
    yield from ((layout.format(*details.cells(result)), result.status) for result in shown)
    remarks = [
        *(
            (f"xfailed {r.id}: {printable(r.reason or '')}", r.status)
            for r in shown
            if r.status == "xfailed"
        ),
        *(
            (f"skipped, as {reason}: {', '.join(ids)}", "skipped")
            for reason, ids in details.skipped_by_reason(report).items()
        ),
    ]
    for text, status in remarks:
        wrapped = textwrap.wrap(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        yield from ((line, status) for line in wrapped)


def report_lines(report: Report) -> Iterator[Line]:
    yield details.title(report), "heading"
    yield "", None
    yield from _table(report)
    for name, lines in details.notes(report):
        yield from (("", None), (name, "heading"), *((f"  {line}", None) for line in lines))
    for first, *others in details.by_cause(report):
        yield "", None
        yield from _failure_lines(first)
        if others:
            also = [f"{result.id}: {details.headline(result)}" for result in others]
            yield from ((line, None) for line in labelled("same cause", also))
    yield "", None
    yield report.summary, "passed" if report.passed else "failed"


def report_text(report: Report) -> str:
    return "\n".join(line for line, _ in report_lines(report))
