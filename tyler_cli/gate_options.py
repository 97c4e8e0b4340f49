"""What `check`, `diff` and `init` share: flags for the settings, progress, and errors."""

import contextlib
import functools
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from threadpoolctl import threadpool_limits

from tyler_cli.data_options import DATA_FILE
from tyler_cli.exits import InputError
from tyler_cli.keyword_option import parse_keywords
from tyler_data import ReadOptions
from tyler_properties.documents import DocumentError
from tyler_properties.gate.config import Config, nearest_pyproject
from tyler_properties.gate.engine.trial import Property
from tyler_properties.gate.errors import SettingsError, TargetError
from tyler_properties.gate.formats.text import Line
from tyler_properties.gate.settings import CHOICES, DTYPES, Settings
from tyler_properties.gate.targets.target import COMMAND_PREFIX
from tyler_properties.kinds import BUILT_IN, Case
from tyler_properties.text import printable

_STYLES = {
    "failed": "red",
    "passed": "green",
    "xfailed": "yellow",
    "skipped": "dim",
    "heading": "bold",
}


def _option(flag: str, explanation: str, **details: Any) -> Callable[..., Any]:
    """A flag for the setting of the same name. Left out, it leaves the setting alone."""
    name = flag.partition("/")[0].removeprefix("--").replace("-", "_")
    if name in CHOICES:
        details["type"] = click.Choice(CHOICES[name])
    default = getattr(Settings(), name)
    if default and name != "accuracy" and not details.get("multiple"):
        explanation += f"  [default: {default}]"
    return click.option(flag, name, default=None, help=explanation, **details)


_OPTIONS = [
    _option("--tier", "core is ordinary data; all adds hard data."),
    _option(
        "--accuracy",
        "The whitened residual that it promises, at most 0.1.  [default: 1e-6; 1e-3 in float32]",
        type=float,
    ),
    _option(
        "--strict/--no-strict",
        "Count a refusal of hard data as a failure, if they have a unique answer.",
    ),
    kind_option := _option(
        "--kind", f"What it computes: {', '.join(BUILT_IN)}, or your own.", metavar="NAME|FILE:NAME"
    ),
    precision_option := _option(
        "--precision",
        "The precision that it computes in. It is float32 if that is the only float among the "
        "dtypes.",
    ),
    _option("--samples", "Where it expects samples."),
    _option(
        "--center",
        "What it centres on. The median is that of each column, and a mean or median of "
        "weighted rows is weighted. joint is for kind student.",
    ),
    form_option := _option("--form", "Kind regularized: whose equation it solves."),
    weight_option := _option(
        "--weight",
        "Kind m-estimator: its weight function, u(t) or u(t, p), of an array of squared "
        "distances. If it is plain arithmetic, failures get proofs.",
        metavar="FILE:NAME",
    ),
    _option(
        "--reported",
        "It picks its own parameter, and returns it last or in this field. Each answer is "
        "judged at its own value.",
        metavar="NAME",
    ),
    _option(
        "--normalization",
        "The scale of its answer: any, trace p, trace 1, determinant 1, or that of the "
        "covariance of Gaussian data.",
    ),
    _option(
        "--field",
        "Where in its result the matrix is, by name or by position from 0.",
        metavar="NAME|POSITION",
    ),
    click.option(
        "--arg",
        "args",
        multiple=True,
        metavar="NAME=VALUE",
        callback=parse_keywords,
        help="A keyword argument to call it with, though not its step. VALUE is JSON, a Python "
        "literal or text. In the table these are [tool.tyler.args].",
    ),
    _option("--arrays", "The arrays that it takes."),
    _option("--batched/--no-batched", "It takes a stack of data sets."),
    _option("--differentiable/--no-differentiable", "It has a gradient with respect to the data."),
    _option("--python", "The interpreter or environment to run it in.", metavar="PATH"),
    _option("--complex/--no-complex", "It takes complex data."),
    _option("--conjugate/--no-conjugate", "It returns X†X where we write Σ x x†."),
    _option(
        "--dtypes",
        "A dtype that it takes; repeat for several. By default Python gets all, and may "
        "refuse the narrow ones, and other languages get float64.",
        type=click.Choice(DTYPES),
        multiple=True,
    ),
    _option(
        "--refusal",
        "How else it refuses: nan, none (it returns nothing), warning[:TEXT], or "
        "status:FIELD[=NUMBER], where that field is true, or that number, on success.",
        metavar="HOW",
        multiple=True,
    ),
    _option("--min-dimension", "The least p that it supports.", type=int),
    _option(
        "--max-rows",
        "The most rows that it supports, at least 1,000. Even without this, running out of "
        "memory on over 5,000 rows, or a million pairs, counts as a refusal.",
        type=int,
    ),
    _option("--equivariant/--no-equivariant", "Kind covariance: it is affine equivariant."),
    _option("--eps", "Kind covariance: the share of rows to corrupt.", type=float),
    _option(
        "--bound",
        "Kind covariance: the Mahalanobis error that it stays within under corruption. "
        "Without it, those errors are shown and not judged.",
        type=float,
    ),
    _option(
        "--only",
        "Run only this property, after conventions; repeat for several.",
        metavar="ID",
        multiple=True,
    ),
    _option("--seed", "Seed of the search.  [default: 0]", type=int),
    _option(
        "--examples", "Random cases to try for each property, after the frozen ones.", type=int
    ),
    _option("--suite", "Pin this version of the frozen cases, and do not search.", type=int),
    _option(
        "--timeout",
        "Seconds for a call, granted once more for every 5,000 entries of the input.",
        type=float,
    ),
    _option("--start-timeout", "Seconds for the target to load.", type=float),
    _option(
        "--jobs",
        "Processes to spread the properties over; -1 for all cores. Each loads the target for "
        "itself. The report is the same for any number, unless the target depends on its "
        "earlier calls or on chance.",
        type=int,
    ),
    click.option(
        "--config",
        "config_path",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Where [tool.tyler] is.  [default: the nearest pyproject.toml]",
    ),
]

cmd_option = click.option(
    "--cmd",
    metavar='"PROGRAM ARGS"',
    help="A program that speaks the protocol, as the target. Quotes group words, and a "
    "backslash in a path stays.",
)
step_option = click.option(
    "--step",
    metavar="TARGET",
    help="One iteration. It takes the target's arguments and then the current answer, as in "
    "step(x, shape), and returns the next.",
)
data_files_option = click.option(
    "--data", "data_paths", type=DATA_FILE, multiple=True, help="A data set of your own to add."
)


def gate_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which receives those that were given as `declared`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        given = {s.name: arguments.pop(s.name) for s in fields(Settings) if s.name in arguments}
        declared = {name: value for name, value in given.items() if value not in (None, ())}
        try:
            with _interruptible(), threadpool_limits(1):
                command(declared=declared, **arguments)
        except (SettingsError, TargetError, DocumentError) as error:
            raise InputError(printable(str(error))) from error

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_OPTIONS), gathered)


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """A CI job is cancelled by a signal. Unwinding, as on Ctrl-C, is what stops the workers."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def read_config(path: Path | None) -> Config:
    return Config.read(path or nearest_pyproject())


def target_name(target: str | None, cmd: str | None) -> str | None:
    if target is not None and cmd is not None:
        raise InputError("give a TARGET or --cmd, not both")
    return target if cmd is None else COMMAND_PREFIX + cmd


def read_data(
    paths: Sequence[Path], config: Config, options: ReadOptions, console: Console
) -> list[Case]:
    cases = []
    for name, table in config.with_reading(options).tables(paths):
        console.print(printable(table.description))
        cases.append(Case(name, table.values))
    return cases


def print_lines(console: Console, lines: Iterable[Line]) -> None:
    for line, status in lines:
        console.print(line, style=_STYLES.get(status or ""))


def show_progress(properties: Sequence[Property]) -> Iterator[Property]:
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=len(properties))
        for prop in properties:
            bar.update(task, description=prop.id)
            yield prop
            bar.advance(task)
