"""`tyler vectors`: the frozen cases as JSON."""

from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from tyler_cli.exits import InputError
from tyler_cli.output import console_for, json_option, save, save_json
from tyler_properties.gate.settings import SUITE, Settings, SettingsError
from tyler_properties.regression import vectors as suite
from tyler_properties.text import printable


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--accuracy",
    type=float,
    default=Settings().accuracy,
    show_default=True,
    help="The whitened residual from which the tolerances follow.",
)
@click.option(
    "--suite",
    "version",
    type=int,
    default=SUITE,
    show_default=True,
    help="The version of the cases.",
)
@json_option
def vectors(folder: Path, accuracy: float, version: int, json_path: Path | None) -> None:
    """Write vectors.json and schema.json into DIR, for tests in any language."""
    try:
        Settings(accuracy=accuracy, suite=version)
    except SettingsError as error:
        raise InputError(str(error)) from error
    paths = [folder / "schema.json", folder / "vectors.json"]
    save(paths[0], suite.schema_text())
    with threadpool_limits(1):
        entries = list(suite.vectors(accuracy))
    save(paths[1], suite.vectors_text(entries, accuracy))
    core = sum(entry["tier"] == "core" for entry in entries)
    console_for(json_path).print(
        printable(
            f"Wrote {len(entries)} vectors of suite {version} ({core} in tier core) to {paths[1]}"
        )
    )
    save_json(
        json_path, {"suite": version, "vectors": len(entries), "files": list(map(str, paths))}
    )
