"""`tyler init`: adopt the gate, known failures and all."""

import os
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tyler_cli import gate_options as gate
from tyler_cli.data import ReadOptions
from tyler_cli.exits import Exit, InputError
from tyler_cli.output import console_for, json_option, save, save_json
from tyler_properties.check import Check
from tyler_properties.config import Config, nearest_pyproject, with_table
from tyler_properties.gate.results import Report
from tyler_properties.regression.probe import probe
from tyler_properties.reports.text import report_lines
from tyler_properties.targets.target import COMMAND_PREFIX
from tyler_properties.text import count, printable

_BYTE_ORDER_MARK = "\ufeff"


@click.command()
@click.argument("target", required=False)
@gate.cmd_option
@gate.step_option
@json_option
@gate.gate_options
def init(
    target: str | None,
    cmd: str | None,
    step: str | None,
    json_path: Path | None,
    declared: dict[str, Any],
    config_path: Path | None,
) -> None:
    """Probe TARGET, and record its conventions and today's failures in pyproject.toml.

    `tyler check` then passes until something gets worse. Run again, it brings the expected
    failures up to date, and keeps the settings and reasons that are there.
    """
    console = console_for(json_path)
    path = config_path or nearest_pyproject() or Path("pyproject.toml")
    config = Config.read(path) if path.exists() else Config(path.parent)
    name = _from_folder(gate.target_name(target, cmd), path.parent) or config.target
    if name is None:
        raise InputError("name the TARGET to probe, such as mypackage:fit")
    if config.target not in (None, name):
        raise InputError(
            f"[tool.tyler] in {path} is about {config.target}; edit or remove it first"
        )
    config = replace(config, target=name, step=_from_folder(step, path.parent) or config.step)
    check = Check.assemble(None, declared, config=config)
    if check.settings.kind == "tyler" and not check.target.conventions:
        with check.target.open(check.settings) as runner:
            found = probe(runner, check.settings)
        declared = {
            key: value for key, value in found.items() if key not in config.settings
        } | declared
    check = Check.assemble(None, {**declared, "expected_failures": {}}, config=config)
    report = replace(check, data=gate.read_data((), config, ReadOptions(), console)).run(
        gate.show_progress
    )
    if report.properties[0].status == "failed":
        gate.print_lines(console, report_lines(report))
        console.print(
            printable(f"{path} is unchanged: wrap the function so that it returns the shape.")
        )
        sys.exit(Exit.FAILED)

    table = _table(config, declared, report)
    _write(path, table)
    failures = count(len(report.failed), "expected failure")
    console.print(with_table("", table))
    console.print(printable(f"Wrote this to {path}, with {failures}. `tyler check` now passes."))
    save_json(json_path, {"file": str(path), "settings": table})


def _from_folder(name: str | None, folder: Path) -> str | None:
    """A name as typed here, with its file given from the folder of pyproject.toml."""
    if name is None or name.startswith(COMMAND_PREFIX):
        return name
    file, colon, function = (name, "", "") if name.endswith(".m") else name.rpartition(":")
    return (
        Path(os.path.relpath(file, folder)).as_posix() + colon + function
        if Path(file).is_file()
        else name
    )


def _table(config: Config, declared: dict[str, Any], report: Report) -> dict[str, Any]:
    name = config.target or ""
    is_command = name.startswith(COMMAND_PREFIX)
    table: dict[str, Any] = (
        {"cmd": name.removeprefix(COMMAND_PREFIX)} if is_command else {"target": name}
    )
    table |= {"step": config.step} if config.step else {}
    table |= {
        key: list(value) if isinstance(value, tuple) else value for key, value in declared.items()
    }
    reasons = config.settings.get("expected_failures", {})
    table["expected_failures"] = {
        result.id: reasons.get(result.id) or printable(result.failure.outcome.message, 120)
        for result in report.failed
        if result.failure
    }
    return table


def _write(path: Path, table: dict[str, Any]) -> None:
    text = path.read_bytes().decode() if path.exists() else ""
    mark = _BYTE_ORDER_MARK * text.startswith(_BYTE_ORDER_MARK)
    try:
        updated = with_table(text.removeprefix(mark), table)
        tomllib.loads(updated)
    except ValueError as error:
        raise InputError(f"cannot add [tool.tyler] to {path}: {error}") from error
    save(path, mark + updated)
