"""Monte Carlo estimates, and tests of them at a stated false-alarm rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from tyler_properties.claims.comparisons import at_most
from tyler_properties.claims.evidence import Evidence, Series

#: The chance that one test fails a true statement: exact for `rarely`, and by Student's
#: approximation for the others.
FALSE_ALARM = 1e-5


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float
    trials: int

    def half_width(self, miss: float = 0.05) -> float:
        """Half of the confidence interval that misses with this probability."""
        return float(stdtrit(self.trials - 1, 1 - miss / 2)) * self.standard_error

    def root(self) -> "Estimate":
        """The square root, which turns a mean square into a root mean square."""
        value = self.value**0.5
        return Estimate(value, self.standard_error / (2 * value), self.trials)

    def __str__(self) -> str:
        width = self.half_width()
        if not 1e-7 < width < np.inf:
            return f"{self.value:.4g} ± {width:.2g}"
        decimals = max(0, 1 - int(np.floor(np.log10(width))))
        return f"{self.value:.{decimals}f} ± {width:.{decimals}f}"


def mean_of(samples: ArrayLike) -> Estimate:
    values = np.asarray(samples, dtype=float)
    if values.ndim != 1 or len(values) < 2:
        raise ValueError(f"a mean needs a list of two or more numbers; got shape {values.shape}")
    return Estimate(
        float(values.mean()), float(values.std(ddof=1)) / len(values) ** 0.5, len(values)
    )


def slope_of(x: ArrayLike, estimates: Sequence[Estimate]) -> Estimate:
    """The least-squares slope of log estimate against log x, for independent estimates."""
    centered = np.log(x) - np.log(x).mean()
    weights = centered / (centered @ centered)
    values, errors = np.array([(item.value, item.standard_error) for item in estimates]).T
    return Estimate(
        float(weights @ np.log(values)),
        float(np.linalg.norm(weights * errors / values)),
        min(item.trials for item in estimates),
    )


def _test(title: str, value: float, bound: float, detail: str, trials: int) -> Evidence:
    return replace(
        at_most(title, value, bound, slack=0), detail=detail, cases=trials, false_alarm=FALSE_ALARM
    )


def agrees(title: str, estimate: Estimate, target: float, *, bias: float = 0.0) -> Evidence:
    """The estimate is within sampling error of the target, plus a known `bias`."""
    allowed = estimate.half_width(FALSE_ALARM) + bias
    detail = f"{estimate} against {target:.4g}, allowed ± {allowed:.2g}"
    return _test(title, abs(estimate.value - target), allowed, detail, estimate.trials)


def reproduces(
    title: str, estimate: Estimate, earlier: float, *, trials: int, rounding: float
) -> Evidence:
    """The estimate matches an earlier mean of so many trials, allowing for the error of both."""
    widened = estimate.standard_error * (1 + estimate.trials / trials) ** 0.5
    found = agrees(title, replace(estimate, standard_error=widened), earlier, bias=rounding)
    return replace(found, detail=f"{estimate} against {earlier:.4g} measured earlier")


def below(title: str, estimate: Estimate, bound: float) -> Evidence:
    """The estimate is not above the bound by more than sampling error."""
    allowed = bound + estimate.half_width(2 * FALSE_ALARM)
    detail = f"{estimate} against at most {bound:.4g}"
    return _test(title, estimate.value, allowed, detail, estimate.trials)


def rarely(title: str, happened: ArrayLike, probability: float) -> Evidence:
    """An event has at most this probability, by the exact test of Clopper and Pearson."""
    count, trials = int(np.count_nonzero(happened)), int(np.size(happened))
    if trials == 0 or probability**trials >= FALSE_ALARM:
        detail = f"no outcome of {trials} trials could have failed this test"
        return Evidence(title, "undecided", detail, cases=0)
    least = float(betaincinv(count, trials - count + 1, FALSE_ALARM)) if count else 0.0
    detail = f"{count} of {trials} trials, against a probability of at most {probability:.3g}"
    return _test(title, least, probability, detail, trials)


def measured(label: str, x: ArrayLike, estimates: Sequence[Estimate]) -> Series:
    """Estimates to plot, with their 95% intervals."""
    values = [item.value for item in estimates]
    return Series(label, x, values, [item.half_width() for item in estimates])
