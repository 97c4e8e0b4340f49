"""Features of the data that implementations mind: how to take each away, and how to plant it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tyler_core.linalg import Array, log_lengths, unit_rows
from tyler_properties import families
from tyler_properties.gate.catalogue.transformations import mapped, shifted
from tyler_properties.kinds import Case, Kind, Symmetry

# A ratio of sizes that no implementation has reason to mind.
_UNREMARKABLE = 16

FAR_ROWS = "far-rows"


@dataclass(frozen=True)
class Feature:
    """One that a failing input has.

    `name` is the same for any input that has it, and `key` for features that one fault may mind.
    A change that also alters the path of an iteration can cure by luck, so the input comes
    `without` it in several versions. `plant` gives it to plain data with as many columns.
    """

    name: str
    key: str
    removal: str | None  # Completes "The failure goes when". None if it says too little.
    without: Sequence[Case]
    plant: Callable[[Case], Case] | None = None


def features_of(kind: Kind, case: Case) -> Iterator[Feature]:
    """The most particular first. The case must carry its answer."""
    size = _typical_size(case.x.reshape(-1, case.p))
    for family in (_of_zero_rows, _of_units, _of_entries, _of_rows, _of_shape):
        yield from family(kind, case, size)


def under(kind: Kind, case: Case, mixing: Array) -> Case:
    """Mapped by a matrix or a number. The answer goes along if the kind follows that."""
    other = mapped(kind, case, mixing)
    symmetry = Symmetry.LINEAR_MAPS if mixing.ndim else Symmetry.OVERALL_UNITS
    return other if symmetry in kind.symmetries else replace(other, truth=None)


def noise_like(x: Array) -> Array:
    """Between -1 and 1, with no two entries equal."""
    return np.sin(1 + np.arange(x.size) ** 1.5).reshape(x.shape)


def nudged(kind: Kind, case: Case, x: Array) -> Case:
    """With other numbers, too near to change the true value of a kind that has one."""
    return case.with_x(x) if kind.equation else replace(case, x=x)


def _typical_size(rows: Array) -> float:
    return float(np.median(np.abs(rows[rows.any(axis=1)]).max(axis=1)))


def _times_rows(case: Case, factors: Array) -> Case:
    return case.with_x((case.x.T * np.resize(factors, len(case.x))).T)


def _of_zero_rows(kind: Kind, case: Case, size: float) -> Iterator[Feature]:
    if not (nonzero := np.count_nonzero(case.x.reshape(len(case.x), -1), axis=1) > 0).all():
        without = [case.with_rows(np.flatnonzero(nonzero))]
        plant = partial(_times_rows, factors=nonzero)
        yield Feature("zero rows", "zero-rows", "the zero rows are removed", without, plant)


def _of_units(kind: Kind, case: Case, size: float) -> Iterator[Feature]:
    assert case.truth is not None
    x, rows = case.x, case.x.reshape(-1, case.p)

    def in_units(units: Array | float) -> Callable[[Case], Case]:
        def plant(plain: Case) -> Case:
            own = _typical_size(plain.x.reshape(-1, case.p))
            return under(kind, plain, np.asarray(units / own))

        return plant

    if not 1 / _UNREMARKABLE < size < _UNREMARKABLE:
        rescaled = [under(kind, case, np.array(new / size)) for new in (1, 0.7, 1.3)]
        how = f"the data are rescaled from about {size:.0e} to about 1"
        yield Feature("size", "magnitude", how, rescaled, in_units(size))
    if x.ndim == 2 and Symmetry.SHIFTS in kind.symmetries:
        middle = np.median(x.real, axis=0)
        if np.abs(middle).max() > 2 * (radius := np.median(np.abs(x - middle).max(axis=1))):
            yield Feature(
                "offset",
                "offset",
                "the data are moved to the origin",
                [shifted(kind, case, -middle)],
                lambda plain: shifted(kind, in_units(radius)(plain), middle),
            )
    units = np.abs(case.truth.factor).max(axis=1)
    if Symmetry.LINEAR_MAPS not in kind.symmetries and rows.any(axis=0).all():
        units = np.abs(rows).max(axis=0)  # Its answer does not show them.
    if units.max() > _UNREMARKABLE * units.min():
        # If like units cure only at a usual size, it is the size of some column that matters.
        sizes = (1, size, size * units.min() / units.max())
        alike = [under(kind, case, np.diag(units.max() / units * (new / size))) for new in sizes]
        plant = in_units(np.diag(units / units.max() * size))
        yield Feature("column units", "conditioning", "the columns get like units", alike, plant)
        yield Feature("size", "magnitude", "each column is rescaled to about 1", alike[:1], plant)


def _of_entries(kind: Kind, case: Case, size: float) -> Iterator[Feature]:
    """Those that a rotation would take away. The slightest that does harm is the one to name."""
    x, rows = case.x, case.x.reshape(-1, case.p)
    if case.p == 1:
        return
    # No entry turns negative, and none moves far in the units of its column.
    noises = [
        np.minimum(size, np.abs(rows).max(axis=0)) * (k + noise_like(x)) / 100 for k in (2, 3)
    ]
    blurred = [nudged(kind, case, x + noise) for noise in noises]
    filled = [nudged(kind, case, x + noise * (x == 0)) for noise in noises]
    commonest = max(np.unique(column, return_counts=True)[1].max() for column in rows.T)
    is_zero = (rows == 0) & (rows.any(axis=1, keepdims=True) | (x.ndim == 3))

    def blurring(
        name: str, result: str, without: list[Case], share: float, value: float
    ) -> Feature:
        def plant(plain: Case) -> Case:
            entries = plain.x.reshape(-1, plain.p).copy()
            entries[: max(int(share * len(entries)), 2 if value else 1), 0] = value
            return plain.with_x(entries.reshape(plain.x.shape))

        how = f"a little noise is added, so that {result}"
        return Feature(name, "axes", how, without, plant)

    if is_zero.any():
        yield blurring("zeros", "no entry is exactly zero", filled, 0.2, 0)
    if commonest > 1:
        yield blurring("tied entries", "no column holds a value twice", blurred, 0.2, 1)
    if 2 * commonest >= len(rows):
        yield blurring("commonest value", "no column is mostly one value", blurred, 0.78, 1)
    if 2 * is_zero.sum(axis=0).max() >= len(rows):
        sparse = blurring("sparse column", "no column is mostly zeros", filled, 0.6, 0)
        yield sparse
        if case.x.ndim == 2:  # It may take several such columns.
            yield replace(sparse, plant=lambda c: c.with_x(c.x * np.resize(~is_zero, c.x.shape)))
    if commonest == len(rows):
        yield blurring("constant column", "no column is constant", blurred, 1, 1)
    if np.isrealobj(x) and (x >= 0).all():
        flipped = [under(kind, case, np.diag(np.resize(s, case.p))) for s in ([1, -1], [-1, 1])]
        how = "a column changes sign, so that some entries are negative"
        yield Feature("no negatives", "axes", how, flipped, lambda c: c.with_x(np.abs(c.x)))
    turned = [under(kind, case, families.mixing_map(case.p, 1, seed)) for seed in (3, 4, 5)]
    yield Feature("axes", "axes", None, turned)


def _of_rows(kind: Kind, case: Case, size: float) -> Iterator[Feature]:
    x, n = case.x, len(case.x)
    flat = x.reshape(n, -1)
    lengths = log_lengths(flat)[flat.any(axis=1)]

    def with_lengths(plain: Case) -> Case:
        return _times_rows(plain.with_x(unit_rows(plain.x)), np.exp(lengths))

    if Symmetry.ROW_LENGTHS in kind.symmetries and np.ptp(lengths) > np.log(_UNREMARKABLE):
        unit = [replace(case, x=unit_rows(x))]
        yield Feature("size", "magnitude", "every row is given length 1", unit, with_lengths)
    elif x.ndim == 2 and len(lengths) == n and np.ptp(lengths) > 3 * np.log(_UNREMARKABLE):
        even = [case.with_x(size * unit_rows(x) * np.linspace(1, 2, n)[:, None])]
        yield Feature("far rows", FAR_ROWS, "the rows get like lengths", even, with_lengths)
    if len(np.unique(flat, axis=0)) < n:

        def with_ties(plain: Case) -> Case:
            return plain.with_x(plain.x[np.arange(len(plain.x)) * 2 // 3])

        apart = [nudged(kind, case, x + 1e-3 * noise_like(x) * np.where(x == 0, size, x))]
        yield Feature("equal rows", "ties", "equal rows are moved a little apart", apart, with_ties)
    order = np.random.RandomState(0).permutation(n)
    shuffled = [replace(case.with_rows(order), truth=case.truth)]
    yield Feature("order", "rows", "the rows are shuffled", shuffled)


def _of_shape(kind: Kind, case: Case, size: float) -> Iterator[Feature]:
    assert case.truth is not None
    rows, factor = case.x.reshape(-1, case.p), case.truth.factor / np.abs(case.truth.factor).max()

    def shaped(plain: Case) -> Case:
        shape = factor
        if Symmetry.LINEAR_MAPS not in kind.symmetries:  # Its answer does not show the shape.
            padded = np.vstack([rows / np.abs(rows).max(), np.zeros((case.p, case.p))])
            shape = np.linalg.qr(padded).R.T
        return under(kind, plain, shape * size)

    if kind.condition(case.truth) > _UNREMARKABLE / 2:
        # Not to the identity, which is where most iterations start.
        first, second = (families.mixing_map(case.p, 2, seed) for seed in (3, 4))
        mild = (first, second, np.resize([1, -1], (case.p, 1)) * first)
        whitened = [under(kind, case, each @ np.linalg.inv(factor) / size) for each in mild]
        how = "the data are made well conditioned"
        yield Feature("conditioning", "conditioning", how, whitened, shaped)
    if Symmetry.ROW_SIGNS in kind.symmetries:
        signed = [replace(_times_rows(case, np.array([1, -1])), truth=case.truth)]
        yield Feature("row signs", "offset", None, signed)
