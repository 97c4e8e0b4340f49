"""The three ways to try a claim: a search, a sweep and random trials."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from tyler_core.linalg import Array
from tyler_properties.claims.comparisons import at_most
from tyler_properties.claims.evidence import Evidence, Finding
from tyler_properties.claims.inputs import FAMILIES, Family, recipes
from tyler_properties.claims.statistics import Estimate, slope_of

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Findings: TypeAlias = Iterator[Finding]
Check: TypeAlias = Callable[[Any], Iterable[Evidence] | Evidence]
T = TypeVar("T")

_SEARCH_CASES = 40
# Half the exponent of a forgotten square root, the mildest error that a sweep is meant to catch.
_GROWTH_LIMIT = 0.25


_thread_pools = functools.cache(ThreadpoolController)


@contextlib.contextmanager
def contained() -> Iterator[None]:
    """One thread, so that sums come out the same everywhere, and prints on standard error."""
    with _thread_pools().limit(limits=1), contextlib.redirect_stdout(sys.stderr):
        yield


def _run_trials(
    trial: Callable[..., ArrayLike], seed: int, numbers: range, *args: Any
) -> list[Any]:
    return [trial(np.random.default_rng([seed, number]), *args) for number in numbers]


def _run_batch(*arguments: Any) -> list[Any]:
    with contained():
        return _run_trials(*arguments)


class Lab:
    """What a claim's function is given. Its draws depend only on the seed and the claim's id."""

    def __init__(self, claim_id: str, *, seed: int = 0, full: bool = False, jobs: int = 1) -> None:
        self.full = full
        self._jobs = jobs
        digest = hashlib.sha256(f"{seed} {claim_id}".encode()).digest()
        self.rng = np.random.default_rng(int.from_bytes(digest))

    def pick(self, quick: T, full: T) -> T:
        """The first by default, the second under `--full`."""
        return full if self.full else quick

    def _new_seed(self) -> int:
        return int(self.rng.integers(2**63))

    def search(
        self,
        check: Check,
        *,
        cases: int = _SEARCH_CASES,
        families: tuple[Family, ...] = FAMILIES,
        inputs: "SearchStrategy[Any] | None" = None,
    ) -> list[Evidence]:
        """Search recipes, or other `inputs`, for one that fails the check.

        A check that yields nothing says that the input does not meet the hypotheses.
        """
        from tyler_properties.claims.searching import search_inputs

        strategy = recipes(families) if inputs is None else inputs
        return search_inputs(check, strategy, self.pick(cases, 10 * cases), self._new_seed())

    def trials(self, trial: Callable[..., ArrayLike], count: int, *args: Any) -> Array:
        """The results of `trial(rng, *args)`, one to a row. Each trial has its own generator."""
        seed = self._new_seed()
        if self._jobs == 1:
            return np.array(_run_trials(trial, seed, range(count), *args))
        size = -(-count // (2 * effective_n_jobs(self._jobs)))
        batches = Parallel(n_jobs=self._jobs, batch_size=1)(
            delayed(_run_batch)(trial, seed, range(count)[first : first + size], *args)
            for first in range(0, count, size)
        )
        return np.array([result for batch in batches for result in batch])

    def sweep(
        self,
        title: str,
        ratio: Callable[[np.random.Generator, Any], float],
        *,
        trials: int = 8,
        **parameter: Sequence[float],
    ) -> Evidence:
        """Fit an unnamed constant, and test that it does not grow along one parameter.

        `ratio(rng, value)` is the quantity over its claimed order, or NaN where the hypotheses
        fail. Give three or more values, running towards the limit: `p=(2, 4, 8, 16)`. The constant
        is the largest ratio. Growth is the log-log slope of the mean over the last three values.
        """
        if len(parameter) != 1 or len(set(*parameter.values())) < 3:
            raise TypeError(
                "sweep takes one parameter with three or more values, as in p=(2, 4, 8)"
            )
        ((name, values),) = parameter.items()
        if min(values) <= 0:
            raise ValueError(f"the values of {name} must be positive; got {values}")
        title = f"{title} does not grow along {name}"
        drawn = [self.trials(ratio, self.pick(trials, 5 * trials), value) for value in values]
        ratios = [np.maximum(each[~np.isnan(each)], 0) for each in drawn]
        cases = sum(map(len, ratios))
        for value, each in zip(values, ratios, strict=True):
            if len(each) == 0:
                detail = f"no input met the hypotheses at {name} = {value:g}"
                return Evidence(title, "undecided", detail, cases=cases)
        means = np.array([each.mean() for each in ratios])
        growth, error = _growth(np.array(values[-3:]), ratios[-3:])
        steps = ", ".join(f"{mean:.3g} at {at:g}" for at, mean in zip(values, means, strict=True))
        detail = (
            f"constant {max(map(max, ratios)):.3g}; mean {steps}; "
            f"growth exponent {growth:.2f} against at most {_GROWTH_LIMIT}"
        )
        if not np.isfinite(means).all():
            return Evidence(title, "failed", detail, cases=cases)
        if _GROWTH_LIMIT < growth < _GROWTH_LIMIT + 3 * error:
            return Evidence(title, "undecided", f"{detail}; use more trials", cases=cases)
        return replace(at_most(title, growth, _GROWTH_LIMIT, slack=0), detail=detail, cases=cases)


def _growth(values: Array, ratios: list[Array]) -> tuple[float, float]:
    """The slope of log mean against distance along the sweep, and its standard error."""
    with np.errstate(invalid="ignore"):
        # Means of zero, where a claim holds with no constant at all, count as level.
        means = [
            Estimate(max(each.mean(), 1e-300), each.std() / max(len(each) - 1, 1) ** 0.5, len(each))
            for each in ratios
        ]
        slope = slope_of(np.maximum(values / values[0], values[0] / values), means)
    return slope.value, slope.standard_error


def search(
    *misplaced: object, **options: Any
) -> Callable[[Check], Callable[[Lab], list[Evidence]]]:
    """Turn a check of one input into a claim's function. The options are those of `Lab.search`."""
    if misplaced:
        raise TypeError("write @search() with parentheses, and name any options: @search(cases=10)")

    def decorate(check: Check) -> Callable[[Lab], list[Evidence]]:
        if not callable(check):
            raise TypeError(
                "@search needs a function: put @claim(...) first and @search() below it"
            )
        return functools.wraps(check)(lambda lab: lab.search(check, **options))

    return decorate
