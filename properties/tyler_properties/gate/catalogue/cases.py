"""Frozen inputs that several properties share, for any kind, and the values of its parameters.

The *neutral* value of a parameter is the one at which the kind is Tyler's estimator, such as a
shrinkage of zero. The *usual* value is the first that the kind lists.
"""

import bisect
import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tyler_core.linalg import Array
from tyler_properties import families
from tyler_properties.gate.catalogue.truth import existence_of
from tyler_properties.kinds import Case, Kind
from tyler_properties.kinds.case import sized
from tyler_properties.kinds.parameters import Parameter

_STAR = np.array([[1.0, 0], [0, 1], [1, 1], [1, -1]])  # Its shape is the identity.


def power_of_ten(exponent: int) -> float:
    """Correctly rounded, which 10.0 ** exponent need not be."""
    return float(f"1e{exponent}")


def literal(name: str, rows: list[list[Any]]) -> Case:
    return Case(name, np.array(rows) + 0.0)


def renamed(case: Case, suffix: str, **changes: Any) -> Case:
    return replace(case, name=f"{case.name}-{suffix}", **changes)


def in_tier_all(cases: Iterable[Case]) -> list[Case]:
    """Kept out of tier core for the time that they take, however ordinary they are."""
    return [replace(case, tier="all") for case in cases]


def drawn(kind: Kind, family: str, n: int, p: int, seed: int = 0, **options: Any) -> Case:
    case = kind.draw(n, p, seed, **options)
    return sized(family, case.x, case.truth)


def student(kind: Kind, n: int, p: int, condition: float = 3.0) -> Case:
    usual = "student" if kind.equation else "normal"
    family = usual if condition == 3 else f"condition-{condition:g}"
    return drawn(kind, family, n, p, n + p, condition=condition)


def built(kind: Kind, sizes: Iterable[tuple[int, int]]) -> list[Case]:
    cases = (kind.build(n, p) for n, p in sizes if n <= kind.most_rows and p <= kind.most_columns)
    return [sized("built", case.x, case.truth) for case in cases]


def embedded(kind: Kind, cases: Iterable[Case]) -> list[Case]:
    """Cases of Tyler's problem, as inputs of this kind."""
    return [replace(case, x=x) for case in cases if (x := kind.embed(case.x)) is not None]


def _with_parameters(kind: Kind, case: Case, index: int, *, is_neutral: bool = False) -> Case:
    for parameter in kind.parameters:
        choices = parameter.neutral_choices(len(case.x)) if is_neutral else {}
        labelled = list((choices or parameter.choices(len(case.x))).items())
        case = with_choice(case, parameter, *labelled[index % len(labelled)])
    return case


def with_choice(case: Case, parameter: Parameter, label: str, value: Array) -> Case:
    return renamed(case.with_arguments(**{parameter.name: value}), f"{parameter.name}-{label}")


def choice_count(kind: Kind) -> int:
    return max((len(parameter.choices(1)) for parameter in kind.parameters), default=1)


def chosen(kind: Kind, cases: Iterable[Case], index: int) -> list[Case]:
    """With each parameter at the value that has this place in its list."""
    return [_with_parameters(kind, case, index) for case in cases]


def usual(kind: Kind, cases: Iterable[Case]) -> list[Case]:
    """With each parameter at its usual value."""
    return chosen(kind, cases, 0)


def varied(kind: Kind, cases: Iterable[Case]) -> list[Case]:
    """With the values of each parameter taken in turn."""
    return [_with_parameters(kind, case, index) for index, case in enumerate(cases)]


def every(kind: Kind, cases: Iterable[Case]) -> list[Case]:
    """Each case once for every value of the parameters."""
    return [
        _with_parameters(kind, case, index) for case in cases for index in range(choice_count(kind))
    ]


def neutral(kind: Kind, cases: Iterable[Case]) -> list[Case]:
    """With each parameter at its neutral value, or at its usual one if it has none."""
    return [_with_parameters(kind, case, 0, is_neutral=True) for case in cases]


def is_neutral(kind: Kind, case: Case) -> bool:
    return case.input_key == _with_parameters(kind, case, 0, is_neutral=True).input_key


def neutral_and_varied(kind: Kind, cases: Iterable[Case]) -> list[Case]:
    """Cases of Tyler's problem that other values may spoil, so the neutral one is tried too."""
    inputs = embedded(kind, cases)
    return [*neutral(kind, inputs), *in_tier_all(varied(kind, inputs) if kind.parameters else ())]


@functools.cache
def easy(kind: Kind) -> tuple[Case, ...]:
    return tuple(usual(kind, kind.easy_cases()))


@functools.cache
def ordinary(kind: Kind) -> tuple[Case, ...]:
    sizes = [(9, 1), (8, 2), (17, 3), (64, 8), (129, 13), (200, 30)]
    conditions = [(20, 2, 30), (30, 3, 300), (100, 5, 700)]
    few_rows = [
        literal("one-column", [[2], [-3], [5]]),
        *(sized("simplex", families.integer_points(p)) for p in (1, 2, 3, 4)),
        *(sized("integers", families.integer_points(p, 2, seed=p)) for p in (2, 4, 6)),
        *(sized("repeats", families.repeated_points(p, 2)) for p in (2, 3)),
        *(sized(f"isotropic-within-{k:g}", _STAR * [1, 1 + k]) for k in (0, 2e-5, 2e-4)),
    ]
    skewed = [
        sized("positive", np.abs(families.elliptical_points(25, 3))),
        sized("far-from-origin", families.elliptical_points(30, 3) + 100),
    ]
    random = [
        *(student(kind, n, p) for n, p in sizes),
        *(student(kind, *recipe) for recipe in conditions),
        drawn(kind, "gaussian", 100, 4, df=None),
        *([drawn(kind, "cauchy", 75, 3, df=1.0)] if kind.equation else []),
    ]
    inputs = [*embedded(kind, few_rows), *random, *embedded(kind, skewed)]
    return (*easy(kind), *usual(kind, [*inputs, *embedded(kind, _prepared(kind))]))


def _prepared(kind: Kind) -> list[Case]:
    """On these a usual start has the right centre, or looks right, but has the wrong shape."""
    x = families.elliptical_points(50, 3)
    white = np.linalg.qr(x - x.mean(axis=0)).Q * len(x) ** 0.5
    whitened = sized("whitened", np.round(white, 9) + 0.0)  # The same on any machine.
    if "center" not in kind.outputs:
        return in_tier_all([whitened])
    half = families.whole_points(32, 3)
    paired = np.vstack([half, 0 - half])
    symmetric = sized("symmetric", paired + np.array([3, -1, 2]))
    return [symmetric, *in_tier_all([whitened, sized("in-opposite-pairs", paired)])]


@functools.cache
def complex_valued(kind: Kind) -> tuple[Case, ...]:
    if "complex" not in kind.declarations:
        return ()
    sizes = [(3, 1), (4, 2), (12, 3), (60, 6), (150, 24)]
    cases = [
        *embedded(kind, [literal("complex-three-points", [[1, 0], [1, 1j], [1, 1 + 2j]])]),
        *(drawn(kind, "complex", n, p, is_complex=True) for n, p in sizes),
    ]
    return (*usual(kind, cases[:-1]), *in_tier_all(usual(kind, cases[-1:])))


def crowding(kind: Kind, recipe: tuple[int, int, int], past: Sequence[int]) -> list[Case]:
    """Rows in a subspace, so many past the least number that leaves no unique answer.

    The recipe is p, k and n. The kind's own rule finds that number, at neutral and at usual
    parameters. Where the rule cannot tell, Tyler's stands in.
    """
    further = _crowding(kind, usual, recipe, past) if kind.parameters else []
    return [*_crowding(kind, neutral, recipe, past), *in_tier_all(further)]


def _crowding(
    kind: Kind,
    set_parameters: Callable[[Kind, list[Case]], list[Case]],
    recipe: tuple[int, int, int],
    past: Sequence[int],
) -> list[Case]:
    p, k, n = recipe
    counts = range(k, n - (p - k) + 1)

    def at(inside: int) -> Case:
        rows = families.crowding_points(p, k, n, inside)
        case = Case(f"{inside}-of-{n}-rows-in-{k}-of-{p}-dimensions", rows)
        return set_parameters(kind, embedded(kind, [case]))[0]

    def is_past(inside: int) -> bool:
        return existence_of(kind, at(inside)).verdict not in ("unique", "undecided")

    index = bisect.bisect_left(counts, True, key=is_past)
    edge = counts[index] if index < len(counts) else -(-k * n // p)
    return [at(edge + step) for step in past if edge + step in counts]
