"""What makes a failure come and go: the form of the call, a parameter, a size or a feature."""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.gate.catalogue import cases
from tyler_properties.gate.catalogue.asking import INTEGER_PARAMETERS
from tyler_properties.gate.catalogue.truth import SLOW_GAP
from tyler_properties.gate.engine.trial import CaseResult
from tyler_properties.gate.findings.experiment import CLEAR, SEEDS, SLIGHT_ERROR, Experiment
from tyler_properties.gate.findings.features import Feature, features_of, under
from tyler_properties.gate.settings import DTYPES
from tyler_properties.kinds import Case, Kind
from tyler_properties.kinds.built_in.covariance import BROKEN_DOWN
from tyler_properties.text import count

# A change of units this slight stirs the rounding, and leaves every feature of the data.
_STIR = 1e-3
_MANY = 301  # rows

EVERYWHERE, SLOW = "everywhere", "slow"

_Sized = Callable[[int, int], Case]  # Plain data, from a size and a seed.


@dataclass(frozen=True)
class Trigger:
    """`key` is equal for triggers that point to one fault."""

    key: str
    observation: str | None
    accounts_for: Callable[[Experiment], bool] = field(repr=False)  # Another failure, that is.
    planted: CaseResult | None = None  # The failure of plain data that were given the trigger.


def triggers_of(experiment: Experiment) -> Iterator[Trigger]:
    """The likeliest first. Any of them may be an accident of this input."""
    if experiment.persists(experiment.plainest):
        yield from _on_plain_data(experiment)
        return
    if experiment.call.truth and (trigger := _by_form(experiment)):
        yield trigger
        return
    twin = experiment.twin
    if experiment.persists(alike := experiment.attempt(twin)):
        # More rows only make a bias easier to see.
        if experiment.kind.equation or (alike.error or np.inf) >= BROKEN_DOWN:
            yield from _by_field(experiment, twin)
            yield from _by_size(experiment, len(twin.x), twin.p)
            yield from _by_arguments(experiment, twin)
    elif experiment.call.truth:
        yield from _by_features(experiment)
        yield from _by_arguments(experiment, experiment.problem)
        yield from _by_gap(experiment, alike)


def _on_plain_data(experiment: Experiment) -> Iterator[Trigger]:
    """Even those have uneven weights, few rows and three columns."""
    if experiment.kind.weights:
        by_weights = _by_arguments(experiment, experiment.problem)
        yield from (replace(trigger, key=EVERYWHERE) for trigger in by_weights)
    if experiment.kind.equation and _has_rows(experiment):
        n, p = experiment.plainest.case.x.shape
        if experiment.attempt(experiment.plain(_MANY, p)).status == "passed":
            yield _by_few_rows(experiment, EVERYWHERE, n, _MANY, p)
        if experiment.attempt(experiment.plain(n, p - 1)).status == "passed":
            yield replace(_by_columns(experiment, p - 1, n, p), key=EVERYWHERE)
    yield Trigger(EVERYWHERE, None, lambda _: True)


def _by_form(experiment: Experiment) -> Trigger | None:
    form = experiment.form
    if (form == "C" and not experiment.is_raw) or not experiment.all_cure([experiment.problem]):
        return None
    if form == INTEGER_PARAMETERS:
        key, what = "dtype", "It is right if the parameter is passed as a float."
    elif form == "C":
        key, what = "centring", "It is right once the data are centred beforehand."
    else:
        key = "mutation" if form == "read-only" else "dtype" if form in DTYPES else "layout"
        name = {"F": "column-major"}.get(form, form)
        what = f"It fails on {name} input, and not on the same numbers in a plain array."
    return Trigger(key, what, lambda other: other.all_cure([other.problem]))


def _by_field(experiment: Experiment, twin: Case) -> Iterator[Trigger]:
    real = experiment.plain(len(twin.x), twin.p).with_arguments(**twin.arguments)
    if np.iscomplexobj(twin.x) and experiment.all_cure([real]):
        what = "It fails on complex data, and not on real data like them."
        yield Trigger("complex", what, lambda other: np.iscomplexobj(other.problem.x))


def _by_arguments(experiment: Experiment, case: Case) -> Iterator[Trigger]:
    for index, (how, changed) in enumerate(_other_arguments(experiment.kind, case)):

        def accounts_for(other: Experiment, index: int = index) -> bool:
            _, same_change = list(_other_arguments(other.kind, other.problem))[index]
            return same_change is not None and other.all_cure([same_change])

        if changed is not None and experiment.all_cure([changed]):
            yield Trigger("parameter", how and f"The failure goes when {how}.", accounts_for)


def _other_arguments(kind: Kind, case: Case) -> Iterator[tuple[str | None, Case | None]]:
    """None stands for a change that would leave this case as it is."""
    kept = replace(case, truth=None if case.x.size < 5000 else case.truth)
    for name, value in case.arguments.items():
        for how, other in _other_values(kind, case, name):
            is_same = np.array_equal(value, other)
            yield how, None if is_same else kept.with_arguments(**{name: other})


def _other_values(kind: Kind, case: Case, name: str) -> Iterator[tuple[str | None, Array]]:
    value = case.arguments[name]
    if value.ndim:
        about_one = value / 2 ** np.round(np.log2(value.max()))
        yield f"the {name} are rescaled to about 1", about_one
        yield f"the {name} are rescaled to about 1,000", 1000.5 * about_one
        yield f"no {name[:-1]} is zero", np.where(value > 0, value, value.max() / 2)
        narrow = (value + value.max()) / 2  # As unequal as before, which is all most faults need.
        yield f"no {name[:-1]} is far smaller than another", np.where(value > 0, narrow, 0)
        yield None, np.full_like(value, value.max())  # Equal ones hide almost any fault.
        return
    usual = cases.usual(kind, [case])[0].arguments[name]
    yield f"{name} is {usual:g} in place of {value:g}", usual


def _by_size(experiment: Experiment, n: int, p: int) -> Iterator[Trigger]:
    def plain(rows: int, columns: int, seed: int = SEEDS[0]) -> Case:
        return experiment.plain(rows, columns, like=experiment.problem, seed=seed)

    least = max(min(p, 2), experiment.subject.settings.min_dimension)
    if p == 1 and experiment.all_cure(plain(n + 1, 2, seed) for seed in SEEDS):
        # A limit on the rows for each column would show with two columns later on.
        is_sharp = _has_rows(experiment) and experiment.all_cure([plain(8 * n + 32, 2)])
        what = "It fails with one column, and not with two."
        yield Trigger("one-column", what if is_sharp else None, lambda other: other.problem.p == 1)
    if n < 4 * p and experiment.all_cure(plain(8 * p + k, p) for k in range(3)):
        yield _by_few_rows(experiment, "few-rows", n, 8 * p, p)
    if p > least and experiment.all_cure([plain(max(n, 4 * least), least)]):
        yield _by_columns(experiment, least, n, p)
    if (few := min(n, 6 * p)) < n and experiment.all_cure([plain(few, p)]):
        height, is_sharp = _edge_in_rows(experiment, few, n, p)
        what = f"It is right with {height - 1:,} rows, and fails with {height:,}."
        yield Trigger("rows", what if is_sharp else None, lambda o: len(o.problem.x) >= height)


def _has_rows(experiment: Experiment) -> bool:
    """Drawn matrices change height and number with their width, so no one size is to blame."""
    return experiment.problem.x.ndim == 2


def _by_columns(experiment: Experiment, least: int, n: int, p: int) -> Trigger:
    def plain(columns: int, seed: int) -> Case:
        rows = max(n * columns // p, columns + 1)
        return experiment.plain(rows, columns, like=experiment.problem, seed=seed)

    width, is_sharp = _edge(experiment, least, p, plain)
    what = f"It is right with {count(width - 1, 'column')}, and fails with {width}."
    shown = what if is_sharp and _has_rows(experiment) else None
    return Trigger("columns", shown, lambda other: other.problem.p >= width)


def _by_few_rows(experiment: Experiment, key: str, n: int, enough: int, p: int) -> Trigger:
    """The limit may be a number of rows, or grow with the columns."""
    edge, is_sharp = _edge_in_rows(experiment, enough, n, p)
    # Data with the fewest rows are far the slowest, which is enough to leave a slight error.
    if edge == p + 1 and _is_slow(experiment) and experiment.error < SLIGHT_ERROR:
        is_sharp = False
    columns, rows, most = count(p, "column"), count(edge, "row"), edge + 1 if is_sharp else enough
    what = f"With {columns}, it fails on {rows} and is right on {edge + 1}." if is_sharp else None
    return Trigger(key, what, lambda o: len(o.problem.x) <= most * max(1, o.problem.p / p))


def _edge_in_rows(experiment: Experiment, good: int, bad: int, p: int) -> tuple[int, bool]:
    def plain(rows: int, seed: int = SEEDS[0]) -> Case:
        return experiment.plain(rows, p, like=experiment.problem, seed=seed)

    edge, is_sharp = _edge(experiment, good, bad, plain)
    # A kind cannot make data of every size, and drawn matrices change shape with their number.
    sizes = (edge, edge - 1 if good < bad else edge + 1)
    return len(plain(edge).x), is_sharp and all(plain(n).x.shape == (n, p) for n in sizes)


def _edge(experiment: Experiment, good: int, bad: int, sized: _Sized) -> tuple[int, bool]:
    """A size that fails next to one that does not, and whether the error jumps there on any data.

    A search also ends somewhere if the error grows gradually, or if sizes fail by chance.
    """
    way = 1 if bad > good else -1
    between = range(good + way, bad, way)
    index = bisect.bisect_left(
        between, True, key=lambda size: not experiment.all_cure([sized(size, SEEDS[0])])
    )
    edge = good + way * (index + 1)
    sides = []
    for k, seed in enumerate(SEEDS[::-1]):
        beyond, within = max(edge + way * k, 1), edge - way * min(k + 1, index + 1)
        sides.append([experiment.attempt(sized(size, seed)) for size in (beyond, within)])
    return edge, sides[0][0].status == "failed" and all(
        wrong.status != "passed"
        and right.error is not None
        and CLEAR * right.error < (wrong.error or np.inf)
        and (right.status == "passed" or CLEAR**2 * right.error < min(experiment.error, 1))
        for wrong, right in sides
    )


def _features(experiment: Experiment) -> Iterator[Feature]:
    if truth := experiment.call.truth:
        yield from features_of(experiment.kind, replace(experiment.problem, truth=truth))


def _curing(experiment: Experiment, name: str | None = None) -> Iterator[Feature]:
    named = (each for each in experiment.found_by(_features) if name in (None, each.name))
    return (feature for feature in named if experiment.all_cure(feature.without))


def _by_features(experiment: Experiment) -> Iterator[Trigger]:
    for feature in _curing(experiment):

        def accounts_for(other: Experiment, name: str = feature.name) -> bool:
            return any(_curing(other, name)) and not _is_erratic(other)

        planted = _planted(experiment, feature)
        if feature.key == "axes" and feature.plant and not planted:  # Noise cures much else.
            continue
        is_shown = feature.removal and (planted or not feature.plant)
        is_shown = is_shown and not _is_erratic(experiment)
        observation = f"The failure goes when {feature.removal}." if is_shown else None
        yield Trigger(feature.key, observation, accounts_for, planted)


def _planted(experiment: Experiment, feature: Feature) -> CaseResult | None:
    """Taking a feature away alters much else, so giving it to plain data must do harm too."""
    if feature.plant is None:
        return None
    twin, problem = experiment.twin, experiment.problem
    n = max(len(twin.x), 16 * twin.p)
    plain = [twin, *(experiment.plain(n, twin.p, like=problem, seed=seed) for seed in SEEDS)]
    if feature.key == "axes":  # With few columns, a column of mostly zeros leaves no answer.
        plain.append(experiment.plain(36, 6, like=problem))
    for case in plain[::-1]:
        if not experiment.persists(experiment.attempt(case)):
            outcome = experiment.attempt(feature.plant(case))
            if outcome.fault:
                return outcome
    return None


def _is_erratic(experiment: Experiment) -> bool:
    """If a change that takes nothing away cures it too, any cure may be luck."""
    kind, case = experiment.kind, replace(experiment.problem, truth=experiment.call.truth)
    units = (1 + _STIR * np.sin(k * np.arange(1, case.p + 1)) for k in (1, 2))
    return any(experiment.all_cure([under(kind, case, np.diag(each))]) for each in units)


def _is_slow(experiment: Experiment) -> bool:
    return experiment.call.truth is not None and experiment.call.truth.gap < SLOW_GAP


def _by_gap(experiment: Experiment, alike: CaseResult) -> Iterator[Trigger]:
    """Slowness is blamed only for want of anything else."""
    assert experiment.call.truth is not None
    if not _is_slow(experiment):
        return
    is_size_wrong = alike.status == "failed" and experiment.plainest.status == "passed"
    if is_size_wrong and experiment.call.estimate is None:  # This size fails even when quick.
        yield from _by_size(experiment, len(experiment.twin.x), experiment.problem.p)
    gap = f"{max(experiment.call.truth.gap, 0):.2g}"
    what = f"It copes with data of this size unless, as here, the gap is small ({gap})."
    yield Trigger(SLOW, what if experiment.is_cured(alike) else None, _is_slow)
