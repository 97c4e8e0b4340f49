"""The filter keeps no cache, so every call is a cold start with its threshold included."""

import time

import numpy as np
import pytest

from tests.benchmarks.timing import seconds
from tyler_core import filter_covariance
from tyler_core.robust import CORRUPTIONS, sample_corrupted


def job(model, n):
    rows = sample_corrupted(n, np.eye(20), 0.1, model, rng=np.random.default_rng(0)).rows
    return lambda: filter_covariance(rows, 0.1)


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("model", CORRUPTIONS)
def test_20000_by_20(benchmark, model):
    benchmark.pedantic(job(model, 20_000))


@pytest.mark.parametrize("model", ["shell", "far", "tail"])
def test_ten_times_the_rows(benchmark, model):
    small, large = job(model, 20_000), job(model, 200_000)
    ratio = benchmark.pedantic(lambda: seconds(large)) / min(seconds(small) for _ in range(3))
    benchmark.extra_info["ratio"] = ratio
    print(f"{model}: ten times the rows take {ratio:.1f} times as long")
    assert ratio <= 15
