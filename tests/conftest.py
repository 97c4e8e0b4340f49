import os

# Before numpy loads: threads only slow down matrices this small.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """Benchmarks need the machine to themselves."""
    return 0 if any("benchmarks" in argument for argument in config.args) else None
