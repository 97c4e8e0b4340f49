"""One run of the gate, as every front door assembles it."""

import contextlib
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tyler_properties.catalog import catalogue_for
from tyler_properties.config import Config
from tyler_properties.gate.documents import DocumentError
from tyler_properties.gate.engine import Gate, select
from tyler_properties.gate.model import Case, Property
from tyler_properties.gate.replay import Replay, require_like
from tyler_properties.gate.results import PropertyResult, Report
from tyler_properties.gate.settings import Settings
from tyler_properties.targets.adapters import ADAPTERS
from tyler_properties.targets.calls import TargetError
from tyler_properties.targets.target import Target, from_functions, from_name

REPLAY_FOLDER = Path("tyler-replays")

Implementation = str | Callable[..., Any]
Progress = Callable[[Sequence[Property]], Iterator[Property]]

# These choose what to run. A replay needs only the declarations that decide a verdict.
_NOT_REPLAYED = ("only", "expected_failures", "tier", "suite", "seed", "examples")


@dataclass(frozen=True)
class Check:
    target: Target
    settings: Settings
    declared: Mapping[str, Any]
    config: Config  # Empty if the user's table is about another target.
    data: Sequence[Case] = ()
    replay_folder: Path | None = None

    @classmethod
    def assemble(
        cls,
        implementation: Implementation | None,
        declared: Mapping[str, Any],
        *,
        step: Implementation | None = None,
        config: Config | None = None,
        replay: Replay | None = None,
    ) -> Self:
        """What is `declared` overrides an adapter's conventions, and those override `config`."""
        config = config or Config()
        if "" in (implementation, config.target):  # Such as a shell variable that is not set.
            raise TargetError("the name of the target is empty")
        name = implementation or config.target or "reference"
        if isinstance(name, str) and name in ADAPTERS and config.target not in (None, name):
            config = Config()  # It describes the user's own function.
        kind = replay.kind if replay else declared.get("kind", config.settings.get("kind"))
        target = _resolve(implementation, step, config, kind)
        layers = [config.settings, target.conventions, declared]
        if replay:
            # The flags of the recorded run do not redescribe another library's adapter.
            layers.insert(2 if replay.target == target.name else 1, replay.declared)
            layers.append({"kind": kind, "tier": "all", "only": (), "expected_failures": {}})
        settings = Settings()
        for layer in layers:
            settings = settings.updated(layer)
        return cls(target, settings, declared, config)

    @property
    def properties(self) -> list[Property]:
        return select(catalogue_for(self.settings.kind), self.settings, self.data)

    @contextlib.contextmanager
    def gate(self) -> Iterator[Gate]:
        properties = self.properties  # A misspelt id should not wait for the worker to start.
        with self.target.open(self.settings) as runner:
            yield Gate(catalogue_for(self.settings.kind), properties, runner, self.settings)

    def run(self, progress: Progress = iter) -> Report:
        with self.gate() as gate:
            results = tuple(self.saved(gate.result(prop)) for prop in progress(gate.properties))
        return Report(self.target.name, self.settings, results)

    def rerun(self, replay: Replay, path: Path) -> Report:
        prop = replace(
            self, settings=replace(self.settings, only=(replay.property_id,))
        ).properties[-1]
        model = next(iter(prop.frozen()), Case("own data", replay.case.x.reshape(1, -1)))
        try:
            require_like(replay.case, model)
        except DocumentError as error:
            raise DocumentError(f"{path} is not a valid replay file: {error}") from None
        with self.gate() as gate:
            result = self._with_replay(gate.replay(prop, replay.case), path)
        return Report(self.target.name, self.settings, (result,))

    def saved(self, result: PropertyResult) -> PropertyResult:
        """Write the replay file of a failure."""
        if result.failure is None or self.replay_folder is None:
            return result
        folder = re.sub(r"[^A-Za-z0-9_]+", "-", self.target.name).strip("-")[-60:] or "target"
        kind = "" if self.settings.kind == "tyler" else f"{self.settings.kind}-"
        path = self.replay_folder / folder / f"{kind}{result.id}.json"
        declared = {key: v for key, v in self.declared.items() if key not in _NOT_REPLAYED}
        outcome = result.failure.outcome
        replay = Replay(self.target.name, self.settings.kind, result.id, declared, outcome.case)
        try:
            replay.write(path, outcome)
        except OSError as error:  # A read-only checkout must not cost the user the verdict.
            note = f"none; cannot write {path} ({error.strerror})"
            return replace(result, failure=replace(result.failure, command=note))
        return self._with_replay(result, path)

    def _with_replay(self, result: PropertyResult, path: Path) -> PropertyResult:
        if result.failure is None:
            return result
        if self.target.words is None:
            step = ", step=step" * ("step" in self.target.functions)
            command = f"check_tyler(fit{step}, replay={str(path)!r})"
        else:
            command = shlex.join(["tyler", "check", *self.target.words, "--replay", str(path)])
        return replace(result, failure=replace(result.failure, replay=path, command=command))


def _resolve(
    implementation: Implementation | None,
    step: Implementation | None,
    config: Config,
    kind: str | None,
) -> Target:
    if callable(implementation) and (step is None or callable(step)):
        return from_functions(implementation, step)
    if not isinstance(implementation, str | None) or not isinstance(step, str | None):
        raise TargetError("the target and its step must both be functions, or both be names")
    if config.target is not None and implementation in (None, config.target):
        return from_name(config.target, kind=kind, step=step or config.step, folder=config.folder)
    name = implementation or "reference"
    if step is None and config.target is None and name not in ADAPTERS:
        step = config.step
    return from_name(name, kind=kind, step=step)
