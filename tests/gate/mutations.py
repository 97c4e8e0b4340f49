"""Strategies for JSON documents that are nearly valid."""

import copy

from hypothesis import strategies as st

_leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
_leaves |= st.sampled_from(
    [0, 0.0, -1, 1e308, 1e-320, 10**400, "NaN", "Infinity", "scaling", "failed"]
)

json_values = st.recursive(
    _leaves,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=4,
)


def _places(value, path=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield (*path, key)
        yield from _places(value[key], (*path, key))


@st.composite
def mutated(draw, document):
    """The document with one value replaced or removed."""
    parent = edited = copy.deepcopy(document)
    *path, last = draw(st.sampled_from(list(_places(document))))
    for key in path:
        parent = parent[key]
    if draw(st.integers(0, 4)) == 0:
        del parent[last]
    else:
        parent[last] = draw(json_values)
    return edited
