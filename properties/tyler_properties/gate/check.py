"""One run of the gate, as every front door assembles it."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self

from tyler_properties.documents import DocumentError
from tyler_properties.gate.baseline.expectations import Expectations
from tyler_properties.gate.baseline.records import RunRecord
from tyler_properties.gate.catalogue import equation_id
from tyler_properties.gate.catalogue.batches import with_stacks
from tyler_properties.gate.catalogue.conventions import with_observed_center
from tyler_properties.gate.catalogue.own_data import own_data
from tyler_properties.gate.catalogue.proofs import prove
from tyler_properties.gate.config import Config
from tyler_properties.gate.engine.gate import Gate
from tyler_properties.gate.engine.jobs import JobPool, ParallelGate, extra_processes
from tyler_properties.gate.engine.results import Failure, PropertyResult
from tyler_properties.gate.engine.trial import Property, Subject
from tyler_properties.gate.errors import SettingsError, TargetError
from tyler_properties.gate.findings.assembly import with_findings
from tyler_properties.gate.report import Report
from tyler_properties.gate.settings import (
    KIND_DEPENDENT,
    SHARP_ACCURACY,
    SUITE,
    Settings,
    unknown_name,
)
from tyler_properties.gate.storage.replay import Replay, require_like
from tyler_properties.gate.suites import suite_for
from tyler_properties.gate.targets.adapters import ADAPTERS
from tyler_properties.gate.targets.command_line import join_command
from tyler_properties.gate.targets.declarations import (
    CALLING,
    replay_flags,
    replayed,
    require_usable,
)
from tyler_properties.gate.targets.target import Target, from_functions, from_name
from tyler_properties.kinds import BUILT_IN, Case, Kind, kind_named, variant_of

REPLAY_FOLDER = Path("tyler-replays")


class Estimator(Protocol):
    def fit(self, x: Any, /) -> Any: ...


Implementation = str | Callable[..., Any] | Estimator
Progress = Callable[[Sequence[Property]], Iterator[Property]]

# These choose what to run. A replay needs only the declarations that decide a verdict.
_NOT_REPLAYED = ("only", "expected_failures", "tier", "suite", "seed", "examples", "jobs")
# These name code to run, which a file must not choose.
_NAMING_CODE = ("kind", "weight")

_SUITE_1_REMARK = (
    "The expected failures in [tool.tyler] were listed for suite 1, so that is what ran, and a "
    "listed failure can get worse unseen. Run tyler init again."
)


@dataclass(frozen=True)
class Check:
    target: Target
    kind: Kind
    settings: Settings
    declared: Mapping[str, Any]
    config: Config  # Empty if the user's table is about another target.
    data: Sequence[Case] = ()
    replay_folder: Path | None = None
    baseline: Path | None = None
    _results: dict[str, PropertyResult] = field(default_factory=dict, init=False, repr=False)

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
        name = (config.target or "reference") if implementation is None else implementation
        if isinstance(name, str) and name in ADAPTERS and config.target not in (None, name):
            config = Config()  # It describes the user's own function.
        elif isinstance(name, str) and name in ADAPTERS and config.target is None:
            kept = {key: v for key, v in config.settings.items() if key not in CALLING}
            config = replace(config, settings=kept)
        kind = _kind(name, declared, config, replay)
        target = _resolve(implementation, step, config, kind)
        layers = [config.settings, target.conventions, declared, {"kind": kind.name}]
        if callable(weight := declared.get("weight")):
            layers[-1] = {"kind": kind.name, "weight": getattr(weight, "__name__", "a function")}
        layers.insert(0, target.defaults)
        if config.is_for_suite_1:
            layers.insert(0, {"suite": 1})
        if replay:
            checkable = {*replay.declared} - ({*KIND_DEPENDENT} - kind.declarations)
            checkable |= {"center"} if "joint" in kind.declarations else set()
            checkable &= {*replay.declared} - {*_NAMING_CODE}
            recorded = replayed(
                {key: replay.declared[key] for key in checkable}, config.settings, declared
            )
            # The flags of the recorded run do not redescribe another library's adapter.
            layers.insert(-2 if replay.target == target.name else -3, recorded)
            layers.append(
                {"tier": "all", "only": (), "expected_failures": {}, "suite": replay.suite}
            )
        settings = Settings.declared(*layers)
        hooks = ["step"] if step or config.step else []
        settings.require_checkable(kind.name, kind.declarations, *hooks)
        require_usable(target, kind, settings)
        target = replace(target, is_timed=any("timeout" in layer for layer in layers))
        return cls(target, kind, settings, declared, config, baseline=config.baseline)

    @property
    def properties(self) -> list[Property]:
        """Raises SettingsError if the settings name an unknown one."""
        settings = self.settings
        properties = [
            *suite_for(self.kind, settings.suite or SUITE),
            own_data(self.kind, self.data),
        ]
        ids = [prop.id for prop in properties]
        for name in (*settings.expected_failures, *settings.only):
            if name not in ids:
                raise unknown_name("property", name, ids)
        if ids[0] in settings.expected_failures:
            raise SettingsError(
                f"{ids[0]} cannot be expected to fail: nothing else would be judged"
            )
        if not self.data and ids[-1] not in settings.only:
            properties.pop()
        return [p for p in properties if not settings.only or p.id in (ids[0], *settings.only)]

    @functools.cached_property
    def expectations(self) -> Expectations:
        baseline = None if self.baseline is None else RunRecord.read(self.baseline)
        return Expectations(self.settings, baseline, self._is_from_suite_1)

    @property
    def _is_from_suite_1(self) -> bool:
        return self.config.is_for_suite_1 and self.settings.suite == 1

    @contextlib.contextmanager
    def gate(self) -> Iterator[Gate]:
        properties = self.properties  # A misspelt id should not wait for the worker to start.
        with self._pool() as pool, self.target.open(self.settings, self.kind) as runner:
            subject = with_observed_center(with_stacks(Subject(runner, self.settings, self.kind)))
            proof = functools.partial(prove, self.kind)
            parts = properties, subject, equation_id(self.kind), proof, self._results
            yield ParallelGate(*parts, pool=pool) if pool else Gate(*parts)

    def _pool(self) -> contextlib.AbstractContextManager[JobPool | None]:
        # This process takes the first property and at least one more.
        count = min(extra_processes(self.settings.jobs), len(self.properties) - 2)
        # Another can find only what has a name, and a second pass has little left to do.
        is_named = all(isinstance(self.declared.get(key, ""), str) for key in _NAMING_CODE)
        if count < 1 or not self.target.command or not is_named or self._results:
            return contextlib.nullcontext()
        given = self.target, self.settings, self.declared, self.config, self.data
        return JobPool.started(functools.partial(_gate_for_job, *given), count)

    def run(self, progress: Callable[[Sequence[Property]], Iterable[Property]] = iter) -> Report:
        """Of the properties that `progress` passes on, and of any that they show to be broken."""
        expectations = self.expectations
        with self.gate() as gate:
            found = gate.results(progress(gate.properties))
            held = expectations.apply(found, gate)
            return self._report(gate, [held[p.id] for p in gate.properties if p.id in held])

    def rerun(self, replay: Replay, path: Path) -> Report:
        only = replace(self, settings=replace(self.settings, only=(replay.property_id,)))
        prop = only.properties[-1]
        model = next(iter(prop.frozen()), None)
        try:
            stand_in = next(iter(suite_for(self.kind, SUITE)[0].frozen()))
            require_like(replay.case, model or stand_in, varied=model is not None and not prop.axis)
        except DocumentError as error:
            raise DocumentError(f"{path} is not a valid replay file: {error}") from None
        with only.gate() as gate:
            return self._report(gate, [gate.replay(prop, replay.case)], path)

    def _report(
        self, gate: Gate, results: Sequence[PropertyResult], replayed: Path | None = None
    ) -> Report:
        results, findings = with_findings(gate, results)
        paths: dict[int, Failure] = {}
        taken: list[str] = []

        def saved(property_id: str, failure: Failure) -> Failure:
            if id(failure.outcome) not in paths:
                taken.append(property_id)
                name = f"{property_id}-{taken.count(property_id)}".removesuffix("-1")
                paths[id(failure.outcome)] = self._saved(failure, property_id, name, replayed)
            known = paths[id(failure.outcome)]
            return replace(failure, replay=known.replay, command=known.command)

        return Report(
            self.target.name,
            self.settings,
            self.kind,
            tuple(replace(r, failure=r.failure and saved(r.id, r.failure)) for r in results),
            tuple(replace(f, failure=saved(f.properties[0], f.failure)) for f in findings),
            tuple(self._remarks()),
        )

    def _remarks(self) -> Iterator[str]:
        if self._is_from_suite_1:
            yield _SUITE_1_REMARK
        if (accuracy := self.settings.accuracy) > SHARP_ACCURACY and self.kind.equation:
            yield (
                f"At accuracy {accuracy:g} the gate cannot tell the estimator from a matrix "
                f"off by about {2 * accuracy:.1%} on easy data, such as that of a slight ridge or "
                f"of one row in {1 / accuracy:.0f} left out. Where the gap is below "
                f"{2**0.5 * accuracy:.2g}, it bounds no distance at all."
            )

    def _saved(self, failure: Failure, property_id: str, name: str, path: Path | None) -> Failure:
        """With its replay file, which is written unless it is the one being replayed."""
        if path is None:
            if self.replay_folder is None:
                return failure
            folder = re.sub(r"[^A-Za-z0-9_]+", "-", self.target.name).strip("-")[-60:] or "target"
            kind = re.sub(r"\W+", "-", self.kind.name) + "-" if self.kind.name != "tyler" else ""
            path = self.replay_folder / folder / f"{kind}{name}.json"
            skipped = (*_NOT_REPLAYED, *_NAMING_CODE)
            given = {key: v for key, v in self.declared.items() if key not in skipped}
            plain = vars(Settings().updated(given))  # A set, say, cannot be written as JSON.
            declared = {key: plain[key.replace("-", "_")] for key in given}
            case, suite = failure.outcome.case, self.settings.suite or SUITE
            replay = Replay(self.target.name, self.kind.name, property_id, declared, case, suite)
            try:
                replay.write(path, failure.outcome, with_truth=not self.kind.equation)
            except OSError as error:  # A read-only checkout must not cost the user the verdict.
                return replace(failure, command=f"none; cannot write {path} ({error.strerror})")
        return replace(failure, replay=path, command=self._replay_command(path))

    def _replay_command(self, path: Path) -> str:
        given = ((key, self.declared.get(key)) for key in _NAMING_CODE)
        own = {key: value for key, value in given if value is not None and value not in BUILT_IN}
        if self.target.words is None or not all(isinstance(value, str) for value in own.values()):
            names = [*own, *(["step"] if "step" in self.target.functions else [])]
            names += ["args"] if replay_flags(self.declared) else []
            keywords = "".join(f", {name}={name}" for name in names)
            return f"check_tyler(fit{keywords}, replay={str(path)!r})"
        flags = [word for key, value in own.items() for word in (f"--{key}", value)]
        flags += replay_flags(self.declared)
        return join_command(["tyler", "check", *self.target.words, *flags, "--replay", str(path)])


def _gate_for_job(
    target: Target,
    settings: Settings,
    declared: Mapping[str, Any],
    config: Config,
    data: Sequence[Case],
) -> contextlib.AbstractContextManager[Gate]:
    kind = _kind(target.name, declared, config, None)
    return Check(target, kind, replace(settings, jobs=1), declared, config, data).gate()


def _kind(
    name: Implementation, declared: Mapping[str, Any], config: Config, replay: Replay | None
) -> Kind:
    adapter = ADAPTERS.get(name) if isinstance(name, str) else None
    named = declared.get("kind", config.settings.get("kind"))
    if replay and replay.kind in BUILT_IN and (named is None or named in BUILT_IN):
        named = replay.kind
    named = named or (next(iter(adapter.kinds)) if adapter else "tyler")
    try:
        folder = Path() if "kind" in declared else config.folder
        kind = named if isinstance(named, Kind) else kind_named(str(named), folder)
        recorded = {k: v for k, v in replay.declared.items() if k != "weight"} if replay else {}
        folder = Path() if "weight" in declared else config.folder
        kind = variant_of(kind, {**config.settings, **recorded, **declared}, folder)
    except ValueError as error:
        raise SettingsError(str(error)) from None
    if replay and replay.kind != kind.name:
        raise SettingsError(f"the case is of kind {replay.kind!r}; name its file with --kind")
    return kind


def _resolve(
    implementation: Implementation | None, step: Implementation | None, config: Config, kind: Kind
) -> Target:
    if not isinstance(implementation, str | None) and (step is None or callable(step)):
        return from_functions(implementation, step)
    if not isinstance(implementation, str | None) or not isinstance(step, str | None):
        raise TargetError("the target and its step must both be functions, or both be names")
    if config.target is not None and implementation in (None, config.target):
        name, step, folder = config.target, step or config.step, config.folder
    else:
        name, folder = implementation or "reference", Path()
        if step is None and config.target is None and name not in ADAPTERS:
            step = config.step
    is_adapted = kind.name in ADAPTERS["reference"].kinds and kind is kind_named(kind.name)
    if name == "reference" and not is_adapted:
        conventions = {"complex": "complex" in kind.declarations}
        return Target(name, (name,), functions={"fit": kind.reference_fit}, conventions=conventions)
    return from_name(name, kind=kind.name, step=step, folder=folder)
