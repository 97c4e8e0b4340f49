"""Change the data in a way whose effect is known, and compare the two answers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from tyler_core.linalg import Array
from tyler_properties import families, strategies
from tyler_properties.catalog import cases
from tyler_properties.catalog.cases import THREE_POINTS, power_of_ten
from tyler_properties.catalog.common import requires_complex
from tyler_properties.catalog.tyler.asking import ask
from tyler_properties.gate.model import Case, Measurement, NotJudgedError, Property, Search
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Trial

_PHASES = (1, 1j, -1, -1j, 0.6 + 0.8j, -0.28 + 0.96j)
_MOST_COPIES = 100
_PERIOD = 7


def _compare(
    trial: Trial, x: Array, changed: Array, what: str, mixing: Array | None = None
) -> Measurement:
    if x.any(axis=1).all() and not changed.any(axis=1).all():
        raise NotJudgedError("the change makes a row zero")
    before = ask(trial, x)
    return ask(trial, changed).agrees_with(before, f"the distance between {what}", mixing)


def _under_map(trial: Trial, case: Case) -> Measurement:
    mixing = case.per_column
    assert mixing is not None
    return _compare(trial, case.x, case.x @ mixing.T, "fit(X Aᵀ) and A fit(X) A†", mixing)


def _under_column_units(trial: Trial, case: Case) -> Measurement:
    units = case.per_column
    assert units is not None
    return _compare(trial, case.x, case.x * units, "fit(X D) and D fit(X) D", np.diag(units))


def _under_overall_units(trial: Trial, case: Case) -> Measurement:
    assert case.parameter is not None
    return _compare(trial, case.x, case.x * case.parameter, f"fit({case.parameter:g} X) and fit(X)")


def _under_row_factors(trial: Trial, case: Case) -> Measurement:
    assert case.per_row is not None
    changed = case.x * case.per_row[:, None]
    return _compare(trial, case.x, changed, "the fits before and after rows are multiplied")


def _under_row_order(trial: Trial, case: Case) -> Measurement:
    assert case.per_row is not None
    changed = case.x[np.argsort(case.per_row, kind="stable")]
    return _compare(trial, case.x, changed, "the fits before and after rows are reordered")


def _under_repetition(trial: Trial, case: Case) -> Measurement:
    assert case.parameter is not None
    copies = int(np.clip(case.parameter, 1, _MOST_COPIES))
    changed = np.repeat(case.x, copies, axis=0)
    return _compare(trial, case.x, changed, f"the fits with each row once and {copies} times")


def _map_cases() -> list[Case]:
    shear = replace(
        THREE_POINTS, name="three-points-sheared", per_column=np.array([[1.0, 3], [0, 1]])
    )
    mapped = (
        replace(
            case,
            name=f"{case.name}-condition-{condition:g}",
            per_column=families.mixing_map(
                case.x.shape[1], condition, is_complex=np.iscomplexobj(case.x)
            ),
        )
        for condition in (1, 10, 100, 1e4)
        for case in (*cases.small(), *cases.complex_valued()[2:3])
    )
    return [shear, *mapped]


def _overall_unit_cases() -> list[Case]:
    exponents = [sign * size for size in (8, 4, 12, 20, 50, 100, 160, 200) for sign in (-1, 1)]
    return [
        replace(case, name=f"{case.name}-times-1e{exponent}", parameter=power_of_ten(exponent))
        for case in cases.small()[::2]
        for exponent in exponents
    ]


def _one_changed(size: int, index: int, exponent: int) -> Array:
    return np.where(np.arange(size) == index, power_of_ten(exponent), 1.0)


def _column_unit_cases() -> list[Case]:
    return [
        replace(
            case,
            name=f"{case.name}-column-times-1e{exponent}",
            per_column=_one_changed(case.x.shape[1], 1, exponent),
        )
        for case in cases.small()[::2]
        for exponent in (-2, 2, -5, 5, -9, 9, -12, 12, -50, 50)
    ]


def _row_length_cases() -> list[Case]:
    return [
        replace(
            case,
            name=f"{case.name}-row-times-1e{exponent}",
            per_row=_one_changed(len(case.x), 1, exponent),
        )
        for case in (THREE_POINTS, cases.FOUR_POINTS, cases.small()[1])
        for exponent in (-2, 2, -4, 4, -7, 7, -12, 12, -20, 20, -100, 100, -200, 200)
    ]


def _cycling(values: tuple[complex, ...], *bases: Case) -> list[Case]:
    return [replace(case, per_row=np.resize(values, len(case.x))) for case in bases]


def _varying(part: str, values: Callable[[Array, Settings], st.SearchStrategy[object]]) -> Search:
    """Search over data, and over one further part of the case that may depend on the data."""

    def search(settings: Settings) -> st.SearchStrategy[Case]:
        return cases.unique_cases(settings).flatmap(
            lambda case: st.builds(replace, st.just(case), **{part: values(case.x, settings)})
        )

    return search


def _for_each_row(x: Array, patterns: st.SearchStrategy[Array]) -> st.SearchStrategy[Array]:
    """A short pattern, repeated down the rows. It is quicker to draw and to shrink."""
    return patterns.map(lambda pattern: np.resize(pattern, len(x)))


def _choices(*values: complex) -> st.SearchStrategy[Array]:
    return st.lists(st.sampled_from(values), min_size=_PERIOD, max_size=_PERIOD).map(np.array)


def _units(size: int, settings: Settings, mild: int) -> st.SearchStrategy[Array]:
    """Powers of ten. Those with exponents up to `mild` mostly leave the data ordinary."""
    ordinary = strategies.powers_of_ten(size, mild)
    return ordinary if settings.tier == "core" else ordinary | strategies.powers_of_ten(size)


PROPERTIES = (
    Property(
        id="affine-equivariance",
        statement="Mapping the rows by an invertible A maps the shape S to A S A†.",
        hint="Does the iteration add a ridge, or stop on a test that depends on the coordinates?",
        measure=_under_map,
        frozen=_map_cases,
        search=_varying(
            "per_column",
            lambda x, _: strategies.invertible_maps(x.shape[1], 30, np.iscomplexobj(x)),
        ),
    ),
    Property(
        id="overall-units",
        statement="Multiplying all of the data by a number leaves the shape alone.",
        hint="Is a tolerance or an epsilon absolute, or do squares overflow?",
        measure=_under_overall_units,
        frozen=_overall_unit_cases,
        search=_varying("parameter", lambda *_: st.integers(-12, 12).map(power_of_ten)),
        axis="units of the data",
    ),
    Property(
        id="column-units",
        statement="Changing the units of a column changes only its row and column of the shape.",
        hint="Does a ridge, a pseudo-inverse or the stopping rule ignore a column in small units?",
        measure=_under_column_units,
        frozen=_column_unit_cases,
        search=_varying(
            "per_column",
            lambda x, s: _units(x.shape[1], s, 1),
        ),
    ),
    Property(
        id="row-length",
        statement="The length of a row does not matter.",
        hint="Are short rows dropped or floored, or does one long row dominate the start?",
        measure=_under_row_factors,
        frozen=_row_length_cases,
        search=_varying(
            "per_row",
            lambda x, s: _for_each_row(x, _units(_PERIOD, s, 2)),
        ),
    ),
    Property(
        id="row-sign",
        statement="The sign of a row does not matter.",
        hint="Are the data centred, or is an absolute value missing?",
        measure=_under_row_factors,
        frozen=lambda: _cycling((-1.0, 1.0, -1.0, -1.0), *cases.small()),
        search=_varying("per_row", lambda x, _: _for_each_row(x, _choices(1.0, -1.0))),
    ),
    Property(
        id="row-phase",
        statement="Multiplying a row by a complex number of modulus one does not matter.",
        hint="Is a conjugate missing?",
        measure=_under_row_factors,
        frozen=lambda: _cycling(_PHASES, *cases.small(), *cases.complex_valued()),
        search=_varying("per_row", lambda x, _: _for_each_row(x, _choices(*_PHASES))),
        requires=requires_complex,
    ),
    Property(
        id="row-order",
        statement="The order of the rows does not matter.",
        hint="Is the first or last row skipped, or is the shape updated one row at a time?",
        measure=_under_row_order,
        frozen=lambda: [
            replace(c, per_row=-np.arange(len(c.x), dtype=float)) for c in cases.small()
        ],
        search=_varying("per_row", lambda x, _: _for_each_row(x, _choices(0.0, 1.0, 2.0, 3.0))),
    ),
    Property(
        id="row-repetition",
        statement="Repeating every row equally often does not matter.",
        hint="Does a correction or a tolerance depend on n?",
        measure=_under_repetition,
        frozen=lambda: [
            replace(case, name=f"{case.name}-{copies}-times", parameter=float(copies))
            for copies in (2, 25)
            for case in cases.small()
        ],
        search=_varying("parameter", lambda *_: st.integers(2, 5).map(float)),
    ),
)
