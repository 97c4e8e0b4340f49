"""`tyler init`: adopt the gate, known failures and all."""

import os
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tyler_cli import gate_options as gate
from tyler_cli.data import ReadOptions
from tyler_cli.exits import Exit, InputError
from tyler_cli.output import console_for, json_option, refuse_overwriting, save, save_json
from tyler_properties.check import Check
from tyler_properties.config import Config, nearest_pyproject, with_table
from tyler_properties.gate.results import PropertyResult, Report
from tyler_properties.gate.settings import ON_HARD_DATA
from tyler_properties.regression.probe import probe
from tyler_properties.reports.details import headline
from tyler_properties.reports.text import report_lines
from tyler_properties.targets.target import COMMAND_PREFIX
from tyler_properties.text import count, printable

_BYTE_ORDER_MARK = "\ufeff"
_UNCERTAIN_CENTER = (
    "Its centre is near the {} but not on it. If it estimates centre and shape together, that is "
    "no fault: have it return both, and check it with --kind joint."
)


@click.command()
@click.argument("target", required=False)
@gate.cmd_option
@gate.step_option
@json_option
@gate.gate_options
@gate.data_files_option
def init(
    target: str | None,
    cmd: str | None,
    step: str | None,
    json_path: Path | None,
    declared: dict[str, Any],
    config_path: Path | None,
    data_paths: tuple[Path, ...],
) -> None:
    """Probe TARGET, and record its conventions and today's failures in pyproject.toml.

    `tyler check` then passes until something gets worse. Run again, it brings the expected
    failures up to date, and keeps the settings and reasons that are there.
    """
    console = console_for(json_path)
    path = config_path or nearest_pyproject() or Path("pyproject.toml")
    config = _config_for(path, gate.target_name(target, cmd), step, data_paths)
    check = Check.assemble(None, declared, config=config)
    refuse_overwriting([path, *config.data, *check.target.files], [json_path])
    data = gate.read_data((), config, ReadOptions(), console)
    if check.settings.kind == "tyler" and not check.target.conventions:
        with check.target.open(check.settings) as runner:
            found = probe(runner, check.settings)
        declared = {key: found[key] for key in found if key not in config.settings} | declared
    check = Check.assemble(None, {**declared, "expected_failures": {}}, config=config)
    report = replace(check, data=data).run(gate.show_progress)
    if report.properties[0].status != "passed":
        gate.print_lines(console, report_lines(report))
        console.print(printable(f"{path} is unchanged, as the target must first pass conventions."))
        sys.exit(Exit.FAILED)

    table = _table(config, declared, report)
    _write(path, table)
    console.print(with_table("", table))
    failures = count(len(report.failed), "expected failure")
    console.print(printable(f"Wrote this to {path}, with {failures}. `tyler check` now passes."))
    if any(result.id == "centering" for result in report.failed):
        console.print(_UNCERTAIN_CENTER.format(check.settings.center))
    save_json(json_path, {"file": str(path), "settings": table})


def _config_for(path: Path, name: str | None, step: str | None, data: Sequence[Path]) -> Config:
    """The table that is there, if any, with what was named on the command line."""
    config = Config.read(path) if path.exists() else Config(path)
    name = _from_folder(name, path.parent) or config.target
    if name is None:
        raise InputError("name the TARGET to probe, such as mypackage:fit")
    if config.target not in (None, name):
        raise InputError(f"[tool.tyler] in {path} is about {config.target}; edit or remove it")
    files = dict.fromkeys(file.resolve() for file in (*config.data, *data))
    step = _from_folder(step, path.parent) or config.step
    return replace(config, target=name, step=step, data=tuple(files))


def _relative(file: str | Path, folder: Path) -> str:
    return Path(os.path.relpath(file, folder)).as_posix()


def _from_folder(name: str | None, folder: Path) -> str | None:
    """A name as typed here, with its file given from the folder of pyproject.toml."""
    if name is None or name.startswith(COMMAND_PREFIX):
        return name
    file, colon, function = (name, "", "") if name.endswith(".m") else name.rpartition(":")
    return _relative(file, folder) + colon + function if Path(file).is_file() else name


def _table(config: Config, declared: dict[str, Any], report: Report) -> dict[str, Any]:
    name = config.target or ""
    named = {
        "cmd" if name.startswith(COMMAND_PREFIX) else "target": name.removeprefix(COMMAND_PREFIX),
        "step": config.step,
        "data": [_relative(file, config.folder.resolve()) for file in config.data],
    }
    known = config.settings.get("expected_failures", {})
    return {
        **{key: value for key, value in named.items() if value},
        **{key: list(v) if isinstance(v, tuple) else v for key, v in declared.items()},
        "expected_failures": {r.id: known.get(r.id) or _reason(r) for r in report.failed},
    }


def _reason(result: PropertyResult) -> str:
    failures = [o for o in result.frozen + result.searched if o.status == "failed"]
    only_hard = result.prop.tier == "core" and all(failure.hard for failure in failures)
    return f"{ON_HARD_DATA} " * only_hard + printable(headline(result), 120)


def _write(path: Path, table: dict[str, Any]) -> None:
    text = path.read_bytes().decode() if path.exists() else ""
    mark = _BYTE_ORDER_MARK * text.startswith(_BYTE_ORDER_MARK)
    try:
        updated = with_table(text.removeprefix(mark), table)
        tomllib.loads(updated)
    except ValueError as error:
        raise InputError(f"cannot add [tool.tyler] to {path}: {error}") from error
    save(path, mark + updated)
