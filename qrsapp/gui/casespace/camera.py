"""Where the case space is seen from."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats

_STRETCH = 1.3  # how far the picture may be stretched to fill its panel


@dataclass(frozen=True)
class Camera:
    """A parallel projection of a unit box whose third axis is upright. A flat one looks down that axis."""

    turn: float = 0.6  # radians about the upright axis
    tilt: float = 0.36
    zoom: float = 1.0
    pan: tuple[float, float] = (0.0, 0.0)  # pixels
    flat: bool = False

    def matrix(self, width: float, height: float) -> Floats:
        """Takes (x, y, z, 1) to pixels across, pixels down, and a depth from 0 (near) to 1."""
        if self.flat:
            size = self.zoom * max(min(width - 72, height - 50), 10)
            rows = [[size, 0, 0, width / 2 + 22], [0, -size, 0, height / 2 - 16], [0, 0, 0, 0]]
        else:
            wide, tall = max((width - 110) / 1.42, 10), max((height - 44) / 1.44, 10)
            wide, tall = self.zoom * min(wide, _STRETCH * tall), self.zoom * min(tall, _STRETCH * wide)
            right = np.array([np.cos(self.turn), np.sin(self.turn), 0])
            away = np.array([-np.sin(self.turn), np.cos(self.turn), 0])
            upright = np.array([0, 0, 1])
            up = away * np.sin(self.tilt) + upright * np.cos(self.tilt)
            depth = away * np.cos(self.tilt) - upright * np.sin(self.tilt)
            rows = [
                [*(wide * right), width / 2 + 12],
                [*(-tall * up), height / 2 - 16],
                [*(depth / 1.8), 0.5],
            ]
        matrix = np.array(rows, np.float32)
        matrix[:2, 3] += self.pan
        return matrix


def project(matrix: Floats, points: Floats) -> Floats:
    """Points (3, n) as pixels (2, n)."""
    pixels: Floats = matrix[:2, :3] @ points + matrix[:2, 3:]
    return pixels
