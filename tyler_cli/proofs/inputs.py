"""The numbers that a certificate is about, and how to read the same ones again."""

import dataclasses
import json
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import click
import numpy as np

from tyler_certificates.checker.data import Data, exact_data
from tyler_certificates.checker.fields import Field
from tyler_cli.data import ReadOptions, Table, data_options, load_array, load_table
from tyler_cli.exits import InputError
from tyler_core.linalg import Array

doubles_option = click.option(
    "--doubles",
    is_flag=True,
    help="Round the numbers of the file to doubles first, as a library would see them.",
)


@dataclass(frozen=True)
class Reading:
    """How a file is turned into exact numbers. A certificate carries it as a list of options."""

    options: ReadOptions
    doubles: bool

    def as_arguments(self) -> list[str]:
        defaults = dataclasses.asdict(ReadOptions())
        arguments = ["--doubles"] if self.doubles else []
        for name, value in dataclasses.asdict(self.options).items():
            flag = name.replace("_", "-")
            if value == defaults[name]:
                continue
            if isinstance(value, bool):
                arguments.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                arguments.append(f"--{flag}={value}")
        return arguments


@click.command(add_help_option=False)
@data_options
@doubles_option
def _parse_reading(read_options: ReadOptions, doubles: bool) -> Reading:
    return Reading(read_options, doubles)


def stored_reading(document: dict[str, Any]) -> Reading:
    """It chooses which of the file's numbers the proof is about, so it must be shown."""
    witness = document["witness"]
    stored = Field(
        witness.get("reading", []) if isinstance(witness, dict) else [], "witness.reading"
    )
    arguments = [item.value for item in stored.items(20)]
    if not all(isinstance(argument, str) for argument in arguments):
        stored.refuse("a list of strings")
    try:
        reading: Reading = _parse_reading.invoke(_parse_reading.make_context("", arguments))
    except click.UsageError:
        stored.refuse("a list of the options that say how to read a file")
    return reading


@dataclass(frozen=True, eq=False)
class Source:
    """A data file as exact numbers. Kraus operators have no table."""

    data: Data
    table: Table | None
    description: str
    is_decimal: bool


def load_source(path: Path, reading: Reading, *, allow_operators: bool = False) -> Source:
    try:
        table = load_table(path, reading.options)
    except InputError:
        if not (allow_operators and path.suffix.lower() in (".npy", ".mat")):
            raise
        operators = load_array(path, reading.options)
        if operators.ndim != 3:
            raise
        return _operator_source(path, operators, reading)
    data = _exact(_numbers(path, table, reading.doubles), path)
    return Source(data, table, table.description, table.is_text and not reading.doubles)


def _numbers(path: Path, table: Table, doubles: bool) -> Any:
    if doubles:
        return table.values
    return table.exact() if table.is_text else _unrounded(path, table.values)


def _unrounded(path: Path, values: Array) -> Array:
    """The reader gives doubles. Where that may have rounded, a proof would be of other data."""
    suffix, is_long = path.suffix.lower(), np.abs(values.real).max() >= 2**53
    is_rounded = False
    if suffix == ".npy":
        stored = np.load(path, mmap_mode="r").dtype
        is_rounded = is_long if stored.kind in "iu" else not np.can_cast(stored, complex)
    elif suffix == ".mat" and is_long:
        from scipy.io import whosmat

        is_rounded = any(kind.endswith("int64") for _, _, kind in whosmat(path))
    if is_rounded:
        raise InputError(
            f"{path} holds numbers with more digits than a double; save them as text to have "
            "them taken exactly, or add --doubles to round them"
        )
    return values


def _operator_source(path: Path, operators: Array, reading: Reading) -> Source:
    if reading.options != ReadOptions(sheet=reading.options.sheet):
        raise InputError(f"{path} holds Kraus operators; the options for tables do not apply")
    description = "{}: {} Kraus operators of {} x {}".format(path, *operators.shape)
    numbers = operators if reading.doubles else _unrounded(path, operators)
    return Source(_exact(numbers, path), None, description, False)


def _exact(numbers: Any, path: Path) -> Data:
    try:
        return exact_data(numbers)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def parse_center(text: str | None, source: Source) -> Any:
    """A rule by name, or a point in the same kind of number as the data."""
    if text is None or text.isalpha():
        return text
    try:
        return [_like_data(entry, source) for entry in text.split(",")]
    except (InvalidOperation, ValueError):
        raise InputError(
            f"--center must be origin, mean, median or numbers with commas between; got {text!r}"
        ) from None


def _like_data(text: str, source: Source) -> Any:
    """So that a row that is written like the centre is at the centre."""
    if "j" in text:
        number = complex(text)
        return _like_data(repr(number.real), source), _like_data(repr(number.imag), source)
    return Decimal(text) if source.is_decimal else float(text)


def load_candidate(path: Path, source: Source, doubles: bool) -> tuple[Any, Any]:
    """A matrix from a table or from JSON, with the centre if `tyler fit` wrote the JSON."""
    if path.suffix.lower() != ".json":
        return _numbers(path, load_table(path), doubles), None
    try:
        document = json.loads(path.read_bytes())
        fit = document if isinstance(document, dict) else {"matrix": document}
        matrix = [[_from_json(entry) for entry in row] for row in fit["matrix"]]
        center = [_like_data(repr(_from_json(entry)), source) for entry in fit.get("center") or []]
    except (OSError, ValueError, RecursionError, OverflowError) as error:
        raise InputError(f"{path}: {error}") from error
    except (KeyError, TypeError):
        raise InputError(
            f'{path}: expected a list of rows, or an object that has them under "matrix"'
        ) from None
    return matrix, center or None


def _from_json(entry: Any) -> float | complex:
    """A complex number is the pair [real, imaginary]."""
    return complex(*entry) if isinstance(entry, list) else float(entry)
