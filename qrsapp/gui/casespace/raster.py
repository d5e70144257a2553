"""Drawing a million points without OpenGL: a depth buffer, which also says which point is at each pixel."""

from typing import NamedTuple

import numpy as np
from numba import njit

from qrsapp.core.arrays import Floats, Ints

HIDDEN = 0  # the style of a point that is not drawn
SHADES = 16
_EMPTY = np.iinfo(np.int64).max


class Styles(NamedTuple):
    """A row for each style that a point can have."""

    layer: Ints  # int64; a lower layer is drawn on top, whatever its depth
    radius: Floats  # float32 pixels
    fill: Ints  # uint32 ARGB (style, shade), from near to far
    rim: Ints  # uint32 ARGB, or 0 for none


def render(
    points: Floats, style: Ints, styles: Styles, matrix: Floats, width: int, height: int
) -> tuple[Ints, Ints]:
    """An ARGB image, clear where there is no point, and the keys that `point_at` reads."""
    centres, keys = np.full((2, height, width), _EMPTY)
    image = np.zeros((height, width), np.uint32)
    _place(points, style, styles.layer, matrix, centres)
    _spread(centres, styles.radius, styles.fill, styles.rim, keys, image)
    return image, keys


def point_at(keys: Ints, x: int, y: int, reach: int) -> int:
    """The point drawn at a pixel, or else the nearest within reach, or -1."""
    top, left = max(y - reach, 0), max(x - reach, 0)
    near = keys[top : max(y + reach + 1, 0), left : max(x + reach + 1, 0)]
    down, across = np.nonzero(near != _EMPTY)
    if not len(down):
        return -1
    nearest = np.hypot(down + top - y, across + left - x).argmin()
    return int(near[down[nearest], across[nearest]] & 0xFFFFFFFF)


def warm_up() -> None:
    """Compile, which takes a moment the first time, so call it on a worker."""
    styles = Styles(
        np.zeros(1, np.int64), np.zeros(1, np.float32), np.zeros((1, 1), np.uint32), np.zeros(1, np.uint32)
    )
    render(np.zeros((3, 0), np.float32), np.zeros(0, np.uint8), styles, np.zeros((3, 4), np.float32), 1, 1)


@njit(nogil=True, cache=True)
def _place(points: Floats, style: Ints, layer: Ints, matrix: Floats, centres: Ints) -> None:
    """Keep at each pixel the least key: layer, then depth, then style, then the point's number."""
    height, width = centres.shape
    ax, ay, az, a0 = matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[0, 3]
    bx, by, bz, b0 = matrix[1, 0], matrix[1, 1], matrix[1, 2], matrix[1, 3]
    cx, cy, cz, c0 = matrix[2, 0], matrix[2, 1], matrix[2, 2], matrix[2, 3]
    for point in range(points.shape[1]):
        x, y, z, kind = points[0, point], points[1, point], points[2, point], np.int64(style[point])
        across, down = ax * x + ay * y + az * z + a0, bx * x + by * y + bz * z + b0
        if kind != HIDDEN and 0 <= across < width and 0 <= down < height:
            depth = np.int64((cx * x + cy * y + cz * z + c0) * 65535)
            key = layer[kind] << 56 | depth << 40 | kind << 32 | point
            centres[int(down), int(across)] = min(centres[int(down), int(across)], key)


@njit(nogil=True, cache=True)
def _spread(centres: Ints, radius: Floats, fill: Ints, rim: Ints, keys: Ints, image: Ints) -> None:
    """Grow each pixel's point into a disc."""
    height, width = centres.shape
    for y in range(height):
        for x in range(width):
            key = centres[y, x]
            if key == _EMPTY:
                continue
            kind = key >> 32 & 0xFF
            size, colour = radius[kind], fill[kind, (key >> 40 & 0xFFFF) * SHADES >> 16]
            inner = (0.68 * size if rim[kind] else size) ** 2
            reach = int(size)
            for down in range(max(y - reach, 0), min(y + reach + 1, height)):
                for across in range(max(x - reach, 0), min(x + reach + 1, width)):
                    apart = (down - y) ** 2 + (across - x) ** 2
                    if apart <= size * size and key < keys[down, across]:
                        keys[down, across] = key
                        image[down, across] = colour if apart <= inner else rim[kind]
