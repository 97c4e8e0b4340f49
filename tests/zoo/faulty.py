"""Faulty implementations of Tyler's estimator, each `Careful` with one realistic fault.

To add one, subclass `Careful` in one of the modules below. Its docstring describes the fault, and
the attributes `normalization`, `complex` and `step` are what its author would declare. Some keep
state between calls, so their answers depend on what they were asked before.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.zoo import input_faults, iteration_faults, output_faults, step_faults

DECLARATIONS = ("normalization", "complex", "step")


@dataclass(frozen=True)
class Faulty:
    function: Callable
    description: str
    declares: dict


def describe(function):
    declares = {key: getattr(function, key) for key in DECLARATIONS if hasattr(function, key)}
    return Faulty(function, function.__doc__, declares)


FAULTY = {
    re.sub(r"(?<!^)(?=[A-Z])", "-", name).lower(): describe(fault())
    for module in (input_faults, iteration_faults, output_faults, step_faults)
    for name, fault in inspect.getmembers(module, inspect.isclass)
    if fault.__module__ == module.__name__ and not inspect.isabstract(fault)
}
