"""Turns what a caller gives into the arrays that the methods rely on, or says what is wrong with it."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError
from qrsapp.core.kernel import chunks

_TOO_LARGE = 1e100


def as_points(X: ArrayLike) -> Floats:
    """Finite float32 or float64 (case, dimension), copied only if need be. A flat list is one dimension."""
    try:
        points = np.asarray(X)
        if points.dtype.kind in "cmM":
            raise TypeError
        points = np.asarray(points, np.float32 if points.dtype == np.float32 else np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError("The cases must be a table of numbers, with as many in every row.") from None
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2:
        raise InputError(f"The cases must be a table, one row a case, not an array of shape {points.shape}.")
    if not points.size:
        raise InputError("There are no cases, or they have no parameters.")
    largest = 0.0
    for part in chunks(len(points), 4 * points.shape[1]):
        sizes = np.abs(points[part])
        if not (most := float(sizes.max())) < _TOO_LARGE:
            row, column = np.argwhere(~(sizes < np.float64(_TOO_LARGE)))[0]
            fault = "missing (NaN)" if np.isnan(sizes[row, column]) else "infinite or too large"
            raise InputError(f"The value in row {part.start + row}, column {column} (from 0) is {fault}.")
        largest = max(largest, most)
    return points if 1e-9 < largest < 1e15 else points.astype(np.float64, copy=False)  # so that squares fit


def as_codes(labels: ArrayLike | None, cases: int) -> Ints:
    """A code from 0 for each class, in order of first appearance so that names do not matter; -1 for none."""
    if labels is None:
        return np.full(cases, -1, np.int8)
    values = np.asarray(labels, object if isinstance(labels, list | tuple) else None)
    if values.shape not in ((cases,), (cases, 1)):
        raise InputError(f"There are {cases:,} cases but {values.size:,} labels; each case needs one.")
    values = values.ravel()
    if values.dtype.kind in "OT":
        values = np.array([_name(value) for value in values])
    classes, first, codes = np.unique(values, return_index=True, return_inverse=True)
    known = np.array([_name(value) != "" for value in classes.tolist()])
    order = np.argsort(np.argsort(np.where(known, first, cases)))
    return np.where(known, order, -1)[codes]


def _name(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode("latin-1")
    if isinstance(label, str):
        return label
    name = str(label)
    return "" if name in ("None", "nan", "<NA>", "-1", "-1.0") else name.removesuffix(".0")


def as_rows(rows: ArrayLike, cases: int, role: str) -> Ints:
    """Row positions in the order given, each once."""
    given = np.asarray(list(rows) if isinstance(rows, set | frozenset) else rows).ravel()
    if len(given) and given.dtype.kind not in "iu":
        raise InputError(f"The {role} rows must be given as whole row numbers.")
    given = given.astype(np.intp)
    if len(beyond := given[(given < 0) | (given >= cases)]):
        raise InputError(f"Row {beyond[0]} is {role}, but the rows run from 0 to {cases - 1}.")
    return given[np.sort(np.unique(given, return_index=True)[1])]


def as_general(weights: ArrayLike | None, dimensions: int) -> Floats | None:
    """One weight of 0 or more for each dimension, or None where no weight is above 0."""
    if weights is None:
        return None
    general = np.asarray(weights, np.float64)
    if general.shape != (dimensions,) or not (np.isfinite(general) & (general >= 0)).all():
        raise InputError(f"The general weights must be {dimensions} numbers of 0 or more, one a dimension.")
    return general if general.any() else None


def as_whole(value: float, what: str, least: int) -> int:
    """The value as an int, unless it is no whole number of at least `least`."""
    if isinstance(value, bool) or not _is_number(value) or not float(value).is_integer() or value < least:
        raise InputError(f"{what} must be a whole number of {least} or more, not {value}.")
    return int(value)


def check_distance(distance: float) -> None:
    """Refuse a distance that is not a finite number above 0."""
    if not _is_number(distance) or not 0 < distance < np.inf:
        raise InputError(f"The distance must be a number above 0, not {distance}.")


def _is_number(value: object) -> bool:
    return isinstance(value, Real)
