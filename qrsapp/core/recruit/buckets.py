"""The maximum-volume order for a large pool in up to three dimensions.

Cases are sorted into the cells of a grid, 64 cells to a block. A new recruit skips every block and cell
whose box lies farther from it than the widest gap inside. The arithmetic has the precision of the pool.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.progress import Progress

_CELLS = 4096
_FAN = 64
_TICKS = 1024  # of the table that finds a value's slice of the grid
_STRIDE = 8_000_000  # cases updated between returns to the caller


def farthest_first(
    points: Floats, start: list[int], centre: Floats, reach: float, progress: Progress
) -> Iterator[tuple[int, float]]:
    """Each next recruit after `start`, with its gap."""
    if points.shape[1] < 3:
        points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
    scale = 2.0 ** -np.ceil(np.log2(reach))  # a power of two changes no tie, and no square overflows
    columns = np.empty((4, len(points)), points.dtype)  # x, y, z and the squared gap, in order of cell
    rows, bounds = np.empty(len(points), np.int32), np.zeros(_CELLS + 1, np.int64)
    _sort(points, scale, *_grid(points), columns, rows, bounds)
    columns[3] = np.inf
    boxes = _boxes(columns[:3], bounds)
    whole = np.dtype(f"i{points.itemsize}")  # gaps compare as their bits do, and that maximum vectorises
    widest = np.where(np.isfinite(boxes[:, 0]), np.inf, 0).astype(points.dtype)
    taken, gaps = np.empty(256, np.int64), np.empty(256)
    state = (columns, columns[3].view(whole), rows, bounds, boxes, widest, widest.view(whole), taken, gaps)
    for row in start:
        progress.check()
        _advance(points, scale, row, 0, *state)
    while True:
        row, gap = int(taken[0]), float(gaps[0])
        yield row, gap
        progress.check()
        found = _advance(points, scale, row, _STRIDE, *state)
        yield from zip(taken[: found - 1].tolist(), gaps[: found - 1].tolist(), strict=True)
        taken[0], gaps[0] = taken[found - 1], gaps[found - 1]


def _grid(points: Floats) -> tuple[Floats, Floats, Ints]:
    """Sixteen equally full slices an axis: its origin, ticks a unit, and each tick's share of the cell."""
    some = np.sort(points[:: len(points) // 4096 + 1].astype(np.float64), axis=0)
    low, high = some[len(some) // 32], some[-1 - len(some) // 32]
    density = _TICKS / np.where(high > low, high - low, 1)
    tables = np.empty((3, _TICKS), np.int64)
    for axis in range(3):
        ranks = np.searchsorted(some[:, axis], low[axis] + np.arange(_TICKS) / density[axis])
        coarse, fine = np.divmod(np.minimum(16 * ranks // len(some), 15), 4)
        tables[axis] = (coarse * _FAN + fine) * 4**axis
    return low, density, tables


def _boxes(columns: Floats, bounds: Ints) -> Floats:
    """The three lower and three upper limits of each cell, then of each block. An empty box is inside out."""
    filled = np.flatnonzero(np.diff(bounds))
    limits = []
    for extreme, empty in ((np.minimum, np.inf), (np.maximum, -np.inf)):
        cells = np.full((_CELLS, 3), empty, columns.dtype)
        cells[filled] = extreme.reduceat(columns, bounds[filled], axis=1).T
        limits.append(np.vstack([cells, extreme.reduce(cells.reshape(-1, _FAN, 3), axis=1)]))
    return np.hstack(limits)


@njit(nogil=True, cache=True)
def _sort(
    points: Floats,
    scale: float,
    low: Floats,
    density: Floats,
    tables: Ints,
    columns: Floats,
    rows: Ints,
    bounds: Ints,
) -> None:
    """A counting sort by cell, which fills `columns`, `rows` and `bounds`."""
    cells = np.empty(len(points), np.uint16)
    for row in range(len(points)):
        cell = 0
        for axis in range(3):
            cell += tables[
                axis, int(min(max((points[row, axis] - low[axis]) * density[axis], 0.0), _TICKS - 1.0))
            ]
        cells[row] = cell
        bounds[cell] += 1
    for cell in range(_CELLS):
        bounds[cell + 1] += bounds[cell]
    for row in range(len(points) - 1, -1, -1):
        bounds[cells[row]] -= 1
        rows[bounds[cells[row]]] = row
    for place in range(len(points)):
        for axis in range(3):
            columns[axis, place] = points[rows[place], axis] * scale


@njit(nogil=True, cache=True)
def _advance(
    points: Floats,
    scale: float,
    row: int,
    effort: int,
    columns: Floats,
    gap_bits: Ints,
    rows: Ints,
    bounds: Ints,
    boxes: Floats,
    widest: Floats,
    widest_bits: Ints,
    taken: Ints,
    gaps: Floats,
) -> int:
    """Recruit `row`, then each farthest case until `effort` is spent. The last found is not recruited."""
    place = np.empty(3, columns.dtype)
    for found in range(len(taken)):
        for axis in range(3):
            place[axis] = points[row, axis] * scale
        x, y, z = place[0], place[1], place[2]
        for block in range(_CELLS, len(boxes)):
            if _to_box(boxes, block, x, y, z) >= widest[block]:
                continue
            widest_bits[block] = 0
            for cell in range((block - _CELLS) * _FAN, (block - _CELLS + 1) * _FAN):
                if _to_box(boxes, cell, x, y, z) < widest[cell]:
                    start, stop = bounds[cell], bounds[cell + 1]
                    xs, ys, zs = columns[0, start:stop], columns[1, start:stop], columns[2, start:stop]
                    gap, bits = columns[3, start:stop], gap_bits[start:stop]
                    for i in range(len(gap)):
                        a, b, c = xs[i] - x, ys[i] - y, zs[i] - z
                        gap[i] = min(gap[i], a * a + b * b + c * c)
                    most = bits[0]
                    for i in range(len(bits)):
                        most = max(most, bits[i])
                    widest_bits[cell] = most
                    effort -= len(gap)
                widest_bits[block] = max(widest_bits[block], widest_bits[cell])
        farthest, row = widest[_CELLS], len(points)
        for block in range(_CELLS, len(boxes)):
            farthest = max(farthest, widest[block])
        for block in range(_CELLS, len(boxes)):
            if widest[block] == farthest:
                for cell in range((block - _CELLS) * _FAN, (block - _CELLS + 1) * _FAN):
                    if widest[cell] == farthest:
                        for i in range(bounds[cell], bounds[cell + 1]):
                            if columns[3, i] == farthest:
                                row = min(row, rows[i])
                                break
        taken[found], gaps[found] = row, np.sqrt(np.float64(farthest)) / scale
        if effort <= 0 or farthest == 0:
            break
    return found + 1


@njit(nogil=True, cache=True)
def _to_box(boxes: Floats, box: int, x: float, y: float, z: float) -> float:
    """The squared distance to a box: never more than to a case inside it, even after rounding."""
    a = max(boxes[box, 0], min(x, boxes[box, 3])) - x
    b = max(boxes[box, 1], min(y, boxes[box, 4])) - y
    c = max(boxes[box, 2], min(z, boxes[box, 5])) - z
    return float(a * a + b * b + c * c)
