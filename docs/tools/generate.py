"""Write the manual's tables of properties, kinds, claims and errata, and its reference pages.

The false twins and the measured constants need a long run, so they are written only if you give
its result:

    tyler claims --full --json claims.json
    python docs/tools/generate.py --json claims.json
"""

import functools
import importlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import click
import griffe

from tyler_cli.main import main as tyler
from tyler_properties.claims import Claim, Source, catalogue
from tyler_properties.gate.catalogue import catalogue_for
from tyler_properties.gate.targets.adapters import ADAPTERS
from tyler_properties.kinds import BUILT_IN, kind_named

DOCS = Path(__file__).parents[1]
SOURCE_ROOTS = [DOCS.parent / folder for folder in (".", "certificates", "properties")]

API_PAGES = {
    "api/core.md": "tyler_core",
    "api/robust.md": "tyler_core.robust",
    "api/sklearn.md": "tyler_core.sklearn",
    "api/certificates.md": "tyler_certificates",
    "api/gate.md": "tyler_properties",
    "api/kinds.md": "tyler_properties.kinds",
    "api/strategies.md": "tyler_properties.strategies",
    "api/claims.md": "tyler_properties.claims",
}

# Each property's allowance, in the words that docs/properties.md defines. A new one is listed here.
ALLOWANCES = {
    "The residual allowance": """
        fixed-point balanced gaussian-error centering complex-data sparse-columns slow-convergence
        large-sample many-columns high-dimension ill-conditioned near-boundary mixed-data few-rows
        flat-data equal-rows close-rows row-at-the-start tyler-maps lopsided-maps tied-values
        singular-spans
        many-solutions many-scalings solves-or-refuses batch-isolation""",
    "The distance allowance": "reference-agreement closed-form",
    "The distance allowances of both answers, added": """
        affine-equivariance scaling-equivariance rotation-equivariance overall-units column-units
        translation row-length row-sign row-phase row-order row-repetition integer-weights
        weight-scale zero-rows repeatable integer-input float32-input memory-layout
        batch-members""",
    "The formula allowance": "symmetric-definite trace-normalization det-normalization",
    "None": """
        no-mutation refuses-low-rank refuses-infeasible refuses-boundary non-finite-input
        invalid-parameters""",
    "It fails if another convention or equation fits the answer far better": "conventions",
    "14.4/√n in the logarithm of the scale, which is six standard errors": "gaussian-scale",
    "About the step allowance times the residual g, plus the rounding floor": "capacity-decrease",
    "The step allowance plus twice the squared distance, or what a textbook step needs": """
        linear-convergence""",
    "Four times the step allowance": "step-convergence",
    "About 0.002 of the gradient, or 0.1 in single precision": "gradient",
    "A bias of 0.015 or 6p/n if more, plus a confidence interval": "gaussian-consistency",
    "Twice the error at the nearest distance, plus six sampling errors; at most 10": "far-outliers",
    "Half their harm to the sample covariance, plus six sampling errors": "near-outliers",
    "The `bound` that you declare": "corruption-error",
}


def plain(text: object) -> str:
    """Text on one line, in which Markdown finds no markup."""
    escaped = re.sub(r"([\\*_`|\[\]])", r"\\\1", " ".join(str(text).split()))
    return escaped.replace("<", "&lt;")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in [header, *rows])
    return "\n".join([head, "|---" * len(header) + "|", *body])


def page(*paragraphs: str) -> str:
    return "\n\n".join(paragraphs) + "\n"


def kinds_in_words(kinds: Sequence[str]) -> str:
    others = [kind for kind in BUILT_IN if kind not in kinds]
    if not others:
        return "All"
    return f"All but {', '.join(others)}" if len(others) < len(kinds) else ", ".join(kinds)


def properties_table() -> str:
    allowance = {id: words for words, ids in ALLOWANCES.items() for id in ids.split()}
    by_id: dict[str, dict[str, Any]] = {}
    for kind in sorted(BUILT_IN, key=lambda name: name != "tyler"):  # Its wording is shown.
        for prop in catalogue_for(kind_named(kind)):
            by_id.setdefault(prop.id, {})[kind] = prop
    if differing := allowance.keys() ^ by_id.keys():
        raise ValueError(f"ALLOWANCES and the gate disagree about {', '.join(sorted(differing))}")
    rows = []
    for id, by_kind in by_id.items():
        first, *_ = by_kind.values()
        name = f"`{id}`" if first.tier == "core" else f"`{id}` (hard)"
        rows.append([name, plain(first.statement), allowance[id], kinds_in_words(list(by_kind))])
    return table(["Property", "What must hold", "Allowance", "Kinds"], rows)


def kinds_table() -> str:
    rows = []
    for name in BUILT_IN:
        kind = kind_named(name)
        call = ", ".join(["x", *(parameter.name for parameter in kind.parameters)])
        adapters = [f"`{id}`" for id, adapter in ADAPTERS.items() if name in adapter.kinds]
        rows.append(
            [
                f"`{name}`",
                f"`fit({call})`",
                " and ".join(f"`{output}`" for output in kind.outputs),
                "Yes" if kind.has_scale else "No",
                ", ".join(adapters),
            ]
        )
    return table(["Kind", "Call", "Returns", "Is its scale judged?", "Adapters"], rows)


def with_table(name: str, make: Callable[[], str]) -> str:
    """The page as it is, with a new table between its markers."""
    text = (DOCS / name).read_text(encoding="utf-8")
    start, end = "<!-- generated -->", "<!-- end of generated -->"
    before, after = text[: text.index(start)], text[text.index(end) :]
    return f"{before}{start}\n\n{make()}\n\n{after}"


def source_section(source: Source, claims: Sequence[Claim]) -> Iterator[str]:
    yield f"## {plain(source.citation)}"
    yield f"*{plain(source.title)}*. {plain(source.published)}. What we read: {source.read}."
    if source.notation:
        yield plain(source.notation)
    rows = [[f"`{claim.id}`", claim.recorded, plain(claim.statement)] for claim in claims]
    yield table(["Claim", "Status", "Statement"], rows)
    if errata := dict.fromkeys(erratum for claim in claims for erratum in claim.errata):
        cells = ((e.where, e.kind, e.printed, e.corrected, e.effect) for e in errata)
        rows = [[*map(plain, row)] for row in cells]
        yield table(["Place", "Erratum", "As printed", "Correction", "Remark"], rows)


def errata_page() -> str:
    claims = catalogue()
    counts = Counter(claim.recorded for claim in claims)
    by_source: dict[Source, list[Claim]] = {}
    for claim in claims:
        assert claim.source is not None
        by_source.setdefault(claim.source, []).append(claim)
    sections = sorted(by_source.items(), key=lambda section: -len(section[1]))
    return page(
        "# Statements and errata",
        f"Of the {len(claims)} statements that [`tyler claims`](claims.md#the-catalogue) checks, "
        f"{counts['holds']} hold, {counts['corrected']} hold once corrected, and "
        f"{counts['refuted']} are refuted. A corrected statement is shown in its corrected form, "
        "and a refuted one as printed. The readings and errata are model-labelled, and the authors "
        "have not confirmed them. That a claim holds is numerical evidence, and not proof. "
        "`python docs/tools/generate.py` writes this page.",
        *(paragraph for section in sections for paragraph in source_section(*section)),
    )


@functools.cache
def sources() -> griffe.ModulesCollection:
    """The packages as text, since only there does a constant have a docstring."""
    loader = griffe.GriffeLoader(search_paths=SOURCE_ROOTS)
    for package in ("tyler_errors", "tyler_core", "tyler_certificates", "tyler_properties"):
        loader.load(package)
    return loader.modules_collection


def api_page(module: str) -> str:
    """The summaries serve a reader of plain Markdown. The site expands the last line."""
    names = sorted(importlib.import_module(module).__all__, key=str.lower)
    rows = [[f"`{name}`", sources()[f"{module}.{name}"].docstring.lines[0]] for name in names]
    return page(
        f"# {module}",
        "The site gives each name in full below. In Python, `help` shows the same text.",
        table(["Name", "Summary"], rows),
        f"::: {module}",
    )


def help_texts(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"## {context.command_path}"
    yield f"```text\n{context.get_help()}\n```"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            subcommand = command.get_command(context, name)
            yield from help_texts(click.Context(subcommand, parent=context, info_name=name))


def commands_page() -> str:
    context = click.Context(tyler, info_name="tyler", terminal_width=88, **tyler.context_settings)
    return page(
        "# Commands",
        "This is what each command prints for `--help`. `python docs/tools/generate.py` writes it.",
        *help_texts(context),
    )


def provenance(run: dict[str, Any]) -> str:
    """Which run a page is from, and where that run went against the record."""
    surprises = "".join(
        f" **In this run `{claim['id']}` came out {claim['status']}, against the record.**"
        for claim in run["claims"]
        if claim["status"] != claim["recorded"]
    )
    command = f"tyler claims{' --full' if run['full'] else ''} --seed {run['seed']}"
    return (
        f"This page covers {len(run['claims'])} claims, as run by `{command} --json claims.json`. "
        "`python docs/tools/generate.py --json claims.json` writes it. "
        f"[Statements and errata](errata.md) gives each claim and its notation.{surprises}"
    )


def twins_page(run: dict[str, Any]) -> str:
    by_source: dict[str, list[list[str]]] = {}
    for claim in run["claims"]:
        citation = Source(**claim["source"]).citation if claim["source"] else "No source"
        cells = [
            [plain(twin["twin"]), "Yes" if twin["verdict"] == "failed" else "No"]
            for twin in claim["twins"]
        ]
        for each in cells or [["It has no twin.", ""]]:
            by_source.setdefault(citation, []).append([f"`{claim['id']}`", claim["status"], *each])
    verdicts = [twin["verdict"] for claim in run["claims"] for twin in claim["twins"]]
    header = ["Claim", "Status", "False twin", "Ruled out?"]
    return page(
        "# False twins",
        "A [twin](claims.md#twins) is a claim made wrong on purpose, and tested in the same way. "
        f"The checks ruled out {verdicts.count('failed')} of these {len(verdicts)} twins.",
        provenance(run),
        *(f"## {plain(name)}\n\n{table(header, rows)}" for name, rows in by_source.items()),
    )


def constants_page(run: dict[str, Any]) -> str:
    tables, fitted = [], []
    for claim in run["claims"]:
        id = claim["id"]
        for each in claim["tables"]:
            rows = [[*map(plain, row)] for row in each["rows"]]
            tables.append(f"### `{id}`: {plain(each['title'])}")
            tables.append(table([*map(plain, each["header"])], rows))
        for evidence in claim["evidence"]:
            if constant := re.search(r"\bconstant (\S+); mean ", evidence["detail"]):
                ratio, _, along = evidence["title"].rpartition("does not grow along ")
                ratio = re.sub(r"^(the constant|C)$", "as in the statement", ratio.rstrip(", "))
                fitted.append([f"`{id}`", plain(ratio), plain(along), constant[1]])
    return page(
        "# Measured constants",
        f"These figures are measurements, and not proved bounds. {provenance(run)}",
        "## Constants that the sources leave unnamed",
        "Where a statement says that a quantity is at most of some order, its constant is the "
        "largest ratio of the two that was seen along a [sweep](claims.md#sweeps).",
        table(["Claim", "Ratio", "Swept along", "Constant"], fitted),
        "## Tables",
        *tables,
    )


PAGES: dict[str, Callable[[], str]] = {
    "properties.md": functools.partial(with_table, "properties.md", properties_table),
    "kinds.md": functools.partial(with_table, "kinds.md", kinds_table),
    "errata.md": errata_page,
    "commands.md": commands_page,
    **{name: functools.partial(api_page, module) for name, module in API_PAGES.items()},
}
PAGES_OF_A_RUN = {"twins.md": twins_page, "constants.md": constants_page}


@click.command(help="Write the generated pages of the manual.")
@click.option("--json", "file", type=click.File(encoding="utf-8"), help="From `tyler claims`.")
def main(file: TextIO | None) -> None:
    pages = {name: make() for name, make in PAGES.items()}
    if file:
        run = json.load(file)
        pages |= {name: make(run) for name, make in PAGES_OF_A_RUN.items()}
    for name, text in pages.items():
        (DOCS / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
