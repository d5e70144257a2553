"""A table's columns as parameters and dimensions.

A column of numbers is one parameter. A column of categories is a parameter of 0 or 1 for each category. A
column with filled values has a second parameter that is 1 where the value is filled, and is in no space
unless the user adds it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.space.cases import CATEGORY, FILLED, Parameter, source_column
from qrsapp.core.space.space import Dimension, Space


def table_parameters(keys: Iterable[str]) -> tuple[Parameter, ...]:
    """The parameters with these keys."""
    groups = {
        key: "Filled in" if key.endswith(FILLED) else "Categories" if CATEGORY in key else "" for key in keys
    }
    return tuple(Parameter(key, key, group=group or "Parameters") for key, group in groups.items())


def table_space(keys: Sequence[str]) -> Space:
    """Every column as standard scores. However many categories it has, a column weighs as two numbers do."""
    used = [key for key in keys if not key.endswith(FILLED)]
    sizes = Counter(map(source_column, used))
    weights = (min(1.0, (2 / sizes[source_column(key)]) ** 0.5) for key in used)
    return Space("full", tuple(Dimension(k, w, "standard") for k, w in zip(used, weights, strict=True)))


def in_order_of_appearance(patients: Texts) -> tuple[Texts, Ints]:
    """The distinct keys, and each case's position among them. Keys are random, and must not order a split."""
    names, first, position = np.unique(patients, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return names[order], np.argsort(order)[position]
