"""Sliding windows over a signal, and what stands in for samples that it lacks."""

import numpy as np

from qrsapp.core.arrays import Floats, Ints


def sliding(values: Floats, width: int, step: int = 1) -> Floats:
    """(..., window, width): a view of every `step`th window along the last axis.

    NumPy's `sliding_window_view` takes longer than the work on a short signal, and other threads wait for it.
    """
    values = np.ascontiguousarray(values)
    *outer, length = values.shape
    shape = (*outer, (length - width) // step + 1, width)
    strides = (*values.strides[:-1], step * values.itemsize, values.itemsize)
    return np.ndarray(shape, values.dtype, values, strides=strides)


def mirrored(values: Floats, reach: int) -> Floats:
    """The values with `reach` more at either end, as in a mirror."""
    if reach <= len(values):
        return np.concatenate([values[:reach][::-1], values, values[::-1][:reach]])
    return np.pad(values, reach, "symmetric")


def extended(values: Floats, reach: int) -> Floats:
    """The values with their first and last repeated `reach` times along the last axis."""
    return np.concatenate([values[..., :1].repeat(reach, -1), values, values[..., -1:].repeat(reach, -1)], -1)


def sliding_product(values: Floats, matrix: Floats, step: int) -> Floats:
    """(lead, window, column): every `step`th window of (lead, time) values, times a matrix.

    BLAS reads rows in place only if they do not overlap, so the windows are taken in sets that do not.
    """
    windows, sets = sliding(values, len(matrix), step), -(-len(matrix) // step)
    product = np.empty((*windows.shape[:2], matrix.shape[1]), np.result_type(values, matrix))
    for first in range(sets):
        np.matmul(windows[:, first::sets], matrix, out=product[:, first::sets])
    return product


def bridge(lead: Floats) -> Ints:
    """Draw straight lines across the lead's missing samples, in place, and say which they were."""
    present = np.isfinite(lead)
    missing = np.empty(0, np.intp) if present.all() else np.flatnonzero(~present)
    if len(missing) == len(lead):
        lead[:] = 0
    elif len(missing):
        neighbours = np.setdiff1d(np.clip(np.r_[missing - 1, missing + 1], 0, len(lead) - 1), missing)
        lead[missing] = np.interp(missing, neighbours, lead[neighbours])
    return missing
