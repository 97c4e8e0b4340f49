"""Random vectors are balanced expanders (Theorems 2.9 and A.13, Corollary 4.7)."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from tyler_core import (
    VectorMap,
    quantum_expansion,
    sample_shape,
    sample_sphere,
    tyler,
    whiten,
)
from tyler_properties.claims import (
    Estimate,
    Evidence,
    Findings,
    Lab,
    Plot,
    Series,
    Table,
    agrees,
    below,
    claim,
    counterexample,
    mean_of,
    measured,
    rarely,
    reproduces,
    slope_of,
)
from tyler_properties.claims.comparisons import coincide

# Means from an independent earlier implementation. Its numbers of trials were not recorded, so
# each is taken to be as uncertain as a mean of three.
_EARLIER_TRIALS = 3
_OVERSAMPLING = (4, 16, 64, 256, 1024)
_EARLIER_EXPANSION = {
    ("real", 2): (0.790, 0.751, 0.733, 0.720, 0.715),
    ("real", 5): (0.876, 0.714, 0.626, 0.580, 0.557),
    ("real", 10): (0.845, 0.626, 0.519, 0.465, 0.437),
    ("real", 20): (0.782, 0.543, 0.423, 0.363, 0.332),
    ("complex", 2): (0.722, 0.647, 0.618, 0.595, 0.588),
    ("complex", 5): (0.795, 0.594, 0.506, 0.455, 0.433),
    ("complex", 10): (0.750, 0.526, 0.417, 0.359, 0.330),
    ("complex", 20): (0.700, 0.460, 0.338, 0.278, 0.249),
}
_EARLIER_WHITENED = {2: 0.859, 4: 0.746, 16: 0.578, 64: 0.498}
_EARLIER_IMBALANCE = {2: 0.62, 5: 1.41, 20: 1.82, 50: 1.96}


def _limit(field: str, p: int) -> float:
    """σ as n grows, from the fourth moments of the sphere."""
    return float(np.sqrt(2 / (p + 2) if field == "real" else 1 / (p + 1)))


def _imbalance(rng: np.random.Generator, n: int, p: int) -> float:
    return VectorMap(sample_sphere(n, p, rng=rng)).balance


def _imbalance_and_expansion(
    rng: np.random.Generator, n: int, p: int, field: str
) -> tuple[float, float]:
    phi = VectorMap(sample_sphere(n, p, rng=rng, is_complex=field == "complex"))
    return phi.balance, quantum_expansion(phi)


def _imbalance_at(n: int, p: int, t: float) -> float:
    """The ε at which c√n ε − C√p = t, for c = 1/2 and C = 1.1."""
    return float((2.2 * p**0.5 + 2 * t) / n**0.5)


def _expansion_row(lab: Lab, field: str, p: int) -> Generator[Evidence, None, dict[int, Estimate]]:
    limit, means = _limit(field, p), {}
    for ratio, earlier in zip(_OVERSAMPLING, _EARLIER_EXPANSION[field, p], strict=True):
        if ratio * p**2 > lab.pick(26000, np.inf):
            break
        n, count = ratio * p, lab.pick(16 if p > 5 else 30, 60)
        mean = means[ratio] = mean_of(
            lab.trials(_imbalance_and_expansion, count, n, p, field)[:, 1]
        )
        yield reproduces(
            "σ matches the earlier table", mean, earlier, trials=_EARLIER_TRIALS, rounding=5e-4
        )
        if p >= 10 and ratio >= 16:
            edge = limit + ((p - 1) / n) ** 0.5
            yield agrees("σ is within 3% of limit + √((p − 1)/n)", mean, edge, bias=0.03 * edge)
    if p == 5:
        excesses = [replace(means[r], value=means[r].value - limit) for r in (16, 64, 256)]
        yield agrees(
            "σ nears its limit as 1/√n", slope_of((16, 64, 256), excesses), -0.5, bias=0.03
        )
    return means


@claim(
    "FM-2.9",
    "For c√n ε ≥ C√p, random unit vectors are an (ε, 1 − λ)-expander with an absolute λ, except "
    "with probability O(exp(−q)), where q = min((c√n ε − C√p)², cn − Cp log p).",
    kind="probabilistic",
    status="corrected",
    note="The square hides the first condition. σ² tends to 2/(p + 2) for real vectors and "
    "1/(p + 1) for complex ones. The tail is checked with c = 1/2, C = 1.1 and λ = 0.2.",
)
def random_vectors_expand(lab: Lab) -> Findings:
    rows, series = [], {"real": list[Series](), "complex": list[Series]()}
    for field, p in _EARLIER_EXPANSION:
        means, limit = (yield from _expansion_row(lab, field, p)), _limit(field, p)
        cells = [str(means.get(ratio, "")) for ratio in _OVERSAMPLING]
        rows.append([f"{field}, p = {p}", *cells, f"{limit:.3f}"])
        series[field] += [
            measured(f"p = {p}", list(means), list(means.values())),
            Series(f"limit {limit:.3f}", [4, max(means)], [limit, limit], predicted=True),
        ]
    yield Table("σ by n/p", ["vectors", *map(str, _OVERSAMPLING), "limit"], rows)
    for field, lines in series.items():
        yield Plot(
            f"Expansion of random {field} vectors, and its limit", "n/p", "σ", lines, log_x=True
        )
    for p in (2, 5):
        n = 128 * p
        eps, sigma = lab.trials(_imbalance_and_expansion, lab.pick(200, 3000), n, p, "real").T
        for t in (1.5, 2):
            failed = (eps > _imbalance_at(n, p, t)) | (sigma > 0.8)
            yield rarely("failures are as rare as exp(−q)", failed, np.exp(-(t**2)))
    imbalance = _imbalance(lab.rng, 2500, 50)
    yield counterexample(
        "without the condition, ε = 0 would be likely",
        imbalance > 0.1,
        f"at p = 50 and n = 2500 the imbalance is {imbalance:.2f}",
    )


@claim(
    "FM-A.13",
    "Random unit vectors have ‖(p/n) Σ v v† − I‖op = O(√(p/n)), with Gaussian tails.",
    kind="probabilistic",
    note="The tail is checked with c = 1/2 and C = 1.1.",
)
def random_vectors_are_balanced(lab: Lab) -> Findings:
    rows = []
    for p, earlier in _EARLIER_IMBALANCE.items():
        n = 64 * p
        values = lab.trials(_imbalance, lab.pick(40 if p == 50 else 200, 1000), n, p)
        mean = mean_of(values * (n / p) ** 0.5)
        yield reproduces(
            "the constant at n = 64p", mean, earlier, trials=_EARLIER_TRIALS, rounding=0.005
        )
        yield below("it stays under the Marchenko–Pastur edge", mean, 2 + (p / n) ** 0.5)
        yield rarely("the tail at t = 2", values > _imbalance_at(n, p, 2), 2 * np.exp(-4))
        rows.append([str(p), str(mean), str(earlier)])
    yield Table("Imbalance over √(p/n), at n = 64p", ["p", "measured", "earlier"], rows)


def _before_and_after_whitening(rng: np.random.Generator, n: int, p: int) -> tuple[float, ...]:
    v = sample_sphere(n, p, rng=rng)
    x = rng.standard_cauchy((n, 1)) * v @ np.linalg.cholesky(sample_shape(p, 100, rng=rng)).T
    whitened = VectorMap(whiten(x, tyler(x, tol=0).matrix))
    return quantum_expansion(VectorMap(v)), quantum_expansion(whitened), whitened.balance


@claim(
    "FM-4.7",
    "Samples whitened by the estimator are balanced and, with high probability, keep half "
    "of the gap λ.",
    kind="probabilistic",
)
def whitened_samples_expand(lab: Lab) -> Findings:
    rows, p = [], 10
    for ratio, earlier in _EARLIER_WHITENED.items():
        before, after, imbalance = lab.trials(
            _before_and_after_whitening, lab.pick(30, 300), ratio * p, p
        ).T
        yield coincide("they are balanced", imbalance.max(), 0)
        yield rarely("half of the gap is kept", 1 - after < (1 - before) / 2, 0.01)
        yield reproduces(
            "σ after whitening", mean_of(after), earlier, trials=_EARLIER_TRIALS, rounding=5e-4
        )
        rows.append([str(ratio), str(mean_of(before)), str(mean_of(after)), str(earlier)])
    yield Table(
        "σ for real vectors at p = 10", ["n/p", "before", "after whitening", "earlier"], rows
    )
